//===- ScalarProduct.cpp - A warp's product without tensor cores ----------===//
//
// The threads of a warp form a grid. Each reads whole vectors of both tiles,
// and adds their outer products to its sums.
//
//===----------------------------------------------------------------------===//

#include "WarpProduct.h"

#include "mlir/Dialect/Vector/IR/VectorOps.h"

#include <numeric>

using namespace mlir;
using namespace mlir::tfimp;
using namespace mlir::tfimp::cuda;

static constexpr int64_t kGridRows = 4, kGridColumns = 8;

namespace {
class ScalarProduct : public WarpProduct {
public:
  ScalarProduct(KernelBuilder &b, const Plan &plan);

  int64_t getThreadsPerRow() const override { return kGridColumns; }
  /// The registers that loading ahead would take hold more warps instead.
  Values loadAhead(const Index &) override { return {}; }
  Values multiply(const Index &slot, ValueRange sums, Values &ahead,
                  Advance advance) override;
  Values multiplyResult(const WarpProduct &source, ValueRange lhs,
                        ValueRange sums) override;

private:
  SmallVector<Values> load(const SharedTile &tile, ArrayRef<Index> lines,
                           const Index &slot, const Index &depth);
  Value multiplyAdd(Value factor, Value others, Value sums);
};
} // namespace

/// Returns how many of a thread's `count` lines are neighbours in `tile`.
static int64_t getRunSize(const SharedTile &tile, int64_t count) {
  return tile.isDepthInner ? 1 : std::gcd(tile.getVectorSize(), count);
}

ScalarProduct::ScalarProduct(KernelBuilder &b, const Plan &plan)
    : WarpProduct(b, plan) {
  // Threads take turns at runs of lines, which spreads them over the banks.
  auto listLines = [](const Strip &strip, const Index &place, int64_t threads) {
    int64_t count = strip.lines / threads, run = getRunSize(strip.tile, count);
    return llvm::map_to_vector<4>(llvm::seq(count), [&](int64_t line) {
      return strip.first + (place + line / run * threads) * run + line % run;
    });
  };
  rows = listLines(left, b.floorDiv(thread, kGridColumns), kGridRows);
  columns = listLines(right, b.mod(thread, kGridColumns), kGridColumns);
}

/// Returns a thread's elements, by depth and line, for one vector of the depth.
SmallVector<Values> ScalarProduct::load(const SharedTile &tile,
                                        ArrayRef<Index> lines,
                                        const Index &slot, const Index &depth) {
  int64_t size = tile.getVectorSize(), run = getRunSize(tile, lines.size());
  Value buffer = tile.view(b, slot);
  // A vector runs along the depth or along the lines, as the tile does.
  KernelBuilder::LaneScope scope(b, tile.isDepthInner ? size : run);
  SmallVector<Values> elements(size, Values(lines.size()));
  for (size_t line = 0; line < lines.size(); line += run) {
    for (int64_t step : llvm::seq(tile.isDepthInner ? 1 : size)) {
      Index offset = tile.locate(b, lines[line], depth + step);
      Value vector = b.load(buffer, offset + b.getLane(), tile.type);
      for (auto [lane, element] : llvm::enumerate(b.split(vector)))
        (tile.isDepthInner ? elements[lane][line]
                           : elements[step][line + lane]) = element;
    }
  }
  return elements;
}

Value ScalarProduct::multiplyAdd(Value factor, Value others, Value sums) {
  factor = vector::BroadcastOp::create(b, others.getType(), factor);
  if (left.tile.type.isInteger())
    return b.add(sums, arith::MulIOp::create(b, factor, others));
  return vector::FMAOp::create(b, factor, others, sums);
}

Values ScalarProduct::multiply(const Index &slot, ValueRange sums, Values &,
                               Advance advance) {
  int64_t size = left.tile.getVectorSize();
  Values results = b.repeat(
      left.tile.depth / size, sums, [&](const Index &step, Values next) {
        SmallVector<Values> lhs = load(left.tile, rows, slot, step * size);
        SmallVector<Values> rhs = load(right.tile, columns, slot, step * size);
        // Each element of the depth adds an outer product.
        for (auto [factors, others] : llvm::zip_equal(lhs, rhs)) {
          Value vector = b.join(others);
          for (auto [factor, sum] : llvm::zip_equal(factors, next))
            sum = multiplyAdd(factor, vector, sum);
        }
        return next;
      });
  if (advance)
    advance();
  return results;
}

/// A thread needs its rows whole, so they go through shared memory.
Values ScalarProduct::multiplyResult(const WarpProduct &source, ValueRange lhs,
                                     ValueRange sums) {
  SharedTile &tile = left.tile;
  tile.start = b.reserveShared(tile.getBytes());
  source.getSums(lhs).store(b, tile.view(b, /*slot=*/0), tile.getStride());
  b.barrier();
  return multiplyOnce(sums);
}

std::unique_ptr<WarpProduct>
cuda::createScalarProduct(KernelBuilder &b, const WarpProduct::Plan &plan) {
  return std::make_unique<ScalarProduct>(b, plan);
}
