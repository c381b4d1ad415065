//===- Transposition.cpp - Moving the inner axis without gathers ----------===//
//
// A square block is read as vectors along one axis, and shuffled into vectors
// along the other.
//
//===----------------------------------------------------------------------===//

#include "Schedules.h"
#include "TFImport/Codegen/Analysis/LinalgForms.h"

#include "mlir/Dialect/Vector/IR/VectorOps.h"

using namespace mlir;
using namespace mlir::tfimp;
using namespace mlir::tfimp::cpu;

/// The kernel's ops are emitted once for each row of a block.
static constexpr int64_t kMaxCost = 12;
static constexpr int64_t kMinBlockSize = 4;

Values cpu::transposeBlock(KernelBuilder &b,
                           function_ref<Value(int64_t)> getRow) {
  int64_t size = b.getNumLanes();
  Values rows = llvm::map_to_vector(
      llvm::seq(size), [&](int64_t row) { return b.vary(getRow(row)); });
  // Each round rotates the bits of an element's row and column by one.
  for (int64_t round = 1; round < size; round *= 2) {
    Values previous = rows;
    for (int64_t row : llvm::seq(size)) {
      auto lanes = llvm::map_to_vector(llvm::seq(size), [&](int64_t lane) {
        return lane % 2 * size + row % 2 * size / 2 + lane / 2;
      });
      rows[row] = vector::ShuffleOp::create(b, previous[row / 2],
                                            previous[(row + size) / 2], lanes);
    }
  }
  return rows;
}

TranspositionSchedule cpu::selectTransposition(Kernel &kernel) {
  std::optional<MovedAxis> moved = findMovedInnerAxis(kernel.result);
  if (!moved || kernel.getCost() > kMaxCost)
    return nullptr;
  const Indices &sizes = kernel.getSizes(kernel.result);
  int64_t lanes = std::min(kernel.pickLanes(sizes[moved->from]),
                           kernel.pickLanes(sizes[moved->to]));
  if (lanes < kMinBlockSize)
    return nullptr;
  return TranspositionSchedule::get(kernel.b.getContext(), lanes);
}

LogicalResult cpu::emitTransposition(Kernel &kernel,
                                     TranspositionSchedule schedule) {
  std::optional<MovedAxis> moved = findMovedInnerAxis(kernel.result);
  if (!moved)
    return kernel.body.refuseSchedule() << "it does not move the inner axis";
  int64_t lanes = schedule.getLanes();
  if (failed(kernel.checkLanes(lanes)))
    return failure();
  KernelBuilder &b = kernel.b;
  const Indices &sizes = kernel.getSizes(kernel.result);
  auto [from, to] = *moved;

  // The outer loops see the two axes swapped, and leave `to` to the inner one.
  Indices outer = sizes;
  outer[to] = std::exchange(outer[from], 1);
  Index cost = sizes[to] * (kernel.getCost() + llvm::Log2_64(lanes));
  forEachElement(b, outer, lanes, cost, [&](Indices indices) {
    Index row = indices[to];
    Value rowMask = b.getMask();
    b.repeatVectors(sizes[to], lanes, [&](const Index &column) {
      bool isPartial = b.getMask() != nullptr;
      Values vectors = transposeBlock(b, [&](int64_t number) {
        KernelBuilder::LaneScope scope(b, lanes, rowMask);
        Index one = column - b.getLane() + number;
        indices[from] = row;
        indices[to] = isPartial ? b.min(one, sizes[to] - 1) : one;
        return kernel.read(kernel.result, {indices});
      });
      indices[to] = column;
      for (auto [number, vector] : llvm::enumerate(vectors)) {
        indices[from] = row - b.getLane() + number;
        auto write = [&] { kernel.write(vector, {indices}); };
        if (rowMask)
          b.when(b.isInRange(indices[from], sizes[from]), write);
        else
          write();
      }
    });
  });
  return success();
}
