//===- TiledProduct.cpp - A block's tile of a product ---------------------===//

#include "TiledProduct.h"

#include <numeric>

using namespace mlir;
using namespace mlir::tfimp;
using namespace mlir::tfimp::cuda;

/// What is unknown is taken to be large, since a tile that is too small loses
/// more than one that is too large.
static constexpr double kMinUnknownSize = 1024;
/// An epilogue reads its operands for so many rows before it writes any, so
/// that it waits for memory once for them all.
static constexpr int64_t kRowsAtOnce = 4;

//===----------------------------------------------------------------------===//
// Types
//===----------------------------------------------------------------------===//

Type cuda::getTileType(const Contraction &form) {
  auto [lhs, rhs, sum] = form.getTypes();
  bool areBytes = lhs.isInteger(8) && rhs.isInteger(8);
  bool areHalves = lhs == rhs && (lhs.isF16() || lhs.isBF16()) && sum.isF32();
  return areBytes || areHalves ? getElementTypeOrSelf(form.lhs->get()) : sum;
}

bool cuda::usesTensorCores(Type type, bool allowTF32) {
  return type.getIntOrFloatBitWidth() < 32 || (type.isF32() && allowTF32);
}

LogicalResult cuda::verifyTensorCores(const KernelBody &body, Type type,
                                      bool areUsed) {
  if (usesTensorCores(type, /*allowTF32=*/areUsed) == areUsed)
    return success();
  return body.refuseSchedule()
         << "products of " << type << (areUsed ? " cannot use" : " need")
         << " tensor cores";
}

SharedTile cuda::describeTile(const Contraction &form, OpOperand *operand,
                              int64_t lines, int64_t depth,
                              bool usesTensorCores) {
  SharedTile tile{getTileType(form), lines, depth};
  ProductTypes types = form.getTypes();
  bool isRight = operand == form.rhs;
  tile.isUnsigned = (isRight ? types.rhs : types.lhs).isUnsignedInteger();
  tile.isSwizzled = usesTensorCores;
  tile.needsRounding = usesTensorCores && tile.type.isF32() &&
                       !(isRight && form.op->hasAttr(kTF32RhsAttr));
  return tile;
}

//===----------------------------------------------------------------------===//
// Tiles
//===----------------------------------------------------------------------===//

TiledProduct::TiledProduct(Kernel &kernel, const Contraction &form)
    : kernel(kernel), form(form), reduced(form.op->getResult(0)),
      loopSizes(kernel.getLoopSizes(form.op)),
      batch(kernel.b, loopSizes, form.batch),
      rows(kernel.b, loopSizes, form.rows),
      columns(kernel.b, loopSizes, form.columns),
      depth(kernel.b, loopSizes, form.depth), iteration(loopSizes.size()),
      b(kernel.b) {}

double TiledProduct::estimateSize(const LoopGroup &group) {
  return std::max(estimate(group.sizes),
                  group.count.getConstant() ? 0 : kMinUnknownSize);
}

Indices TiledProduct::countTiles(int64_t tileRows, int64_t tileColumns) const {
  return {batch.count, b.ceilDiv(rows.count, tileRows),
          b.ceilDiv(columns.count, tileColumns)};
}

void TiledProduct::launch(int64_t tileRows, int64_t tileColumns,
                          const Index &repeats, int64_t blockThreads,
                          function_ref<void(const Index &)> body) {
  height = tileRows;
  width = tileColumns;
  threads = blockThreads;
  Indices grid = {repeats};
  grid.append(countTiles(height, width));
  b.launch(b.product(grid), threads, [&](const Index &block) {
    Indices place = b.delinearize(block, grid);
    // The bounds of a remainder keep what follows in 32 bits.
    for (auto [index, size] : llvm::zip_equal(place, grid))
      index = b.getIndex(getAsOpFoldResult(b.materialize(index)),
                         {0, std::min(b.getBounds(size).max, kMaxBlocks) - 1});
    batch.set(b, iteration, place[1]);
    firstRow = place[2] * height;
    firstColumn = place[3] * width;
    body(place[0]);
  });
}

void TiledProduct::shareSums(const ThreadSums &sums) {
  b.barrier();
  b.releaseShared();
  int64_t stride = width + kBankPadding;
  sharedSums = b.allocateShared(getElementTypeOrSelf(reduced), height * stride);
  sums.store(b, sharedSums, stride);
  b.barrier();
}

/// The threads form a grid. Each keeps to one vector of columns while it goes
/// down the rows, so it loads a bias only once.
void TiledProduct::forEachSum(
    function_ref<Value(Value, const Position &)> compute,
    function_ref<void(Value, const Position &)> write) {
  int64_t lanes = kernel.pickLanes(kernel.result, columns.sizes.back());
  // Each thread gets at least one vector.
  lanes = std::gcd(lanes, height * width / threads);
  int64_t across = std::gcd(width / lanes, threads), down = threads / across;
  int64_t atOnce = lanes > 1 ? std::gcd(height / down, kRowsAtOnce) : 1;
  Index top = b.floorDiv(b.getThread(), across);
  Index count = height / down / atOnce;
  bool isWhole = rows.count.getDivisor() % height == 0;
  if (!isWhole)
    count = b.min(
        count, b.ceilDiv(b.max(rows.count - firstRow - top, 0), down * atOnce));

  auto locate = [&](const Index &row, const Index &column) {
    Indices loops = iteration;
    rows.set(b, loops, row);
    columns.set(b, loops, b.floorDiv(column, lanes), lanes);
    Index &inner = loops[columns.loops.back()];
    inner = inner + b.getLane();
    return Position{kernel.getIndices(*form.op.getDpsInitOperand(0), loops),
                    kernel.getSizes(reduced)};
  };
  auto visitRows = [&](const Index &first, const Index &column) {
    KernelBuilder::LaneScope scope(b, lanes);
    SmallVector<std::tuple<Value, Position, Value>, kRowsAtOnce> results;
    for (int64_t number : llvm::seq(atOnce)) {
      Index line = first + number * down, row = firstRow + line;
      Value sum = b.load(sharedSums,
                         line * (width + kBankPadding) + column + b.getLane(),
                         getElementTypeOrSelf(reduced));
      // Rows past the end repeat the last one, and are not written.
      bool isSure = isWhole || number == 0;
      Position position = locate(isSure ? row : b.min(row, rows.count - 1),
                                 firstColumn + column);
      results.emplace_back(compute(sum, position), position,
                           isSure ? b.getBool(true)
                                  : b.isInRange(row, rows.count));
    }
    for (const auto &[element, position, isInside] : results)
      b.when(isInside, [&] { write(element, position); });
  };
  b.repeat(width / lanes / across, [&](const Index &pass) {
    Index column = (pass * across + b.mod(b.getThread(), across)) * lanes;
    Value isInside = columns.count.getDivisor() % width == 0
                         ? b.getBool(true)
                         : b.isInRange(firstColumn + column, columns.count);
    b.when(isInside, [&] {
      b.repeat(count, [&](const Index &step) {
        visitRows(top + step * (down * atOnce), column);
      });
    });
  });
}

void TiledProduct::finishSums() {
  forEachSum(
      [&](Value sum, const Position &position) {
        return kernel.readGiven(kernel.result, position, reduced,
                                kernel.addInitial(reduced, sum, position));
      },
      [&](Value element, const Position &position) {
        kernel.write(element, position);
      });
}

void TiledProduct::storeSums(Value buffer, const Index &start) {
  forEachSum([](Value sum, const Position &) { return sum; },
             [&](Value sum, const Position &position) {
               b.store(sum, buffer,
                       start + kernel.getOffset(reduced, position));
             });
}
