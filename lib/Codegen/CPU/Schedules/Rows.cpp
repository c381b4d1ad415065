//===- Rows.cpp - Softmax and normalisation, a row at a time --------------===//
//
// Each reduction walks the row, and so does the result at last. The row comes
// from memory once, and then stays in cache.
//
//===----------------------------------------------------------------------===//

#include "TFImport/Codegen/Analysis/Rows.h"
#include "Schedules.h"
#include "TFImport/Codegen/Analysis/LinalgForms.h"

using namespace mlir;
using namespace mlir::tfimp;
using namespace mlir::tfimp::cpu;

/// So many registers hide the latency of a sum.
static constexpr int64_t kAccumulators = 4;
/// Terms that cost this much are stored, and not computed a second time.
static constexpr int64_t kMinStoredCost = 8;

/// Returns the terms of `reduction`, if the result needs them too and they are
/// worth storing in its place meanwhile, as a softmax's exponentials are.
static OpOperand *findTermsToStore(Kernel &kernel,
                                   linalg::GenericOp reduction) {
  OpOperand *terms = &reduction->getOpOperand(0);
  Operation *op = terms->get().getDefiningOp();
  if (!op || terms->get().getType() != kernel.result.getType() ||
      Evaluator::estimateCost(op) < kMinStoredCost ||
      !kernel.listEpilogue(kernel.result).contains(terms->get()) ||
      !reduction.getMatchingIndexingMap(terms).isPermutation())
    return nullptr;
  return terms;
}

RowsSchedule cpu::selectRows(Kernel &kernel) {
  if (!findRowLengths(kernel.body))
    return nullptr;
  KernelBuilder &b = kernel.b;
  Index size = getInnerSize(kernel.getSizes(kernel.result));
  // Masked lanes are wasted, so short rows get fewer registers.
  int64_t vectors = llvm::bit_floor<uint64_t>(std::clamp<int64_t>(
      b.getBounds(size).max / b.processor.getLanes(b.getF32Type()), 1,
      size.getConstant() ? kAccumulators : kAccumulators / 2));
  return RowsSchedule::get(b.getContext(), kernel.pickLanes(size, vectors));
}

LogicalResult cpu::emitRows(Kernel &kernel, RowsSchedule schedule) {
  std::optional<DenseMap<Value, int64_t>> lengths = findRowLengths(kernel.body);
  if (!lengths)
    return kernel.body.refuseSchedule()
           << "its stages do not each reduce a row to one number";
  int64_t lanes = schedule.getLanes();
  if (failed(kernel.checkLanes(lanes)))
    return failure();

  KernelBuilder &b = kernel.b;
  const Indices &sizes = kernel.getSizes(kernel.result);
  unsigned axis =
      *getInnerAxis(cast<ShapedType>(kernel.result.getType()).getShape());
  Index numRows = b.product(ArrayRef(sizes).take_front(axis));
  Index cost = b.ceilDiv(sizes[axis], kernel.getMaxLanes()) * kernel.getCost();
  kernel::StageOp lastStage = kernel.body.stages.back();
  OpOperand *stored = findTermsToStore(
      kernel, lastStage.getSource().getDefiningOp<linalg::GenericOp>());

  b.distribute(numRows, cost, [&](const Index &row) {
    Position position{{row}, {{numRows}}};
    auto storeTerms = [&](const Indices &loops) {
      kernel.write(
          kernel.read(*stored, loops),
          {kernel.getIndices(*stored, loops), kernel.getSizes(stored->get())});
    };
    // What is the same all along the row is computed once.
    for (Operation *op : kernel.body.ops) {
      if (op->getNumResults() != 1 || lengths->lookup(op->getResult(0)) != 1)
        continue;
      OpResult tensor = op->getResult(0);
      if (!isReduction(op)) {
        kernel.give(tensor, kernel.read(tensor, position));
        continue;
      }
      bool stores = stored && stored->getOwner() == op;
      kernel.give(tensor,
                  reduceRow(kernel, tensor, kernel.resolve(tensor, position),
                            lanes,
                            stores ? storeTerms
                                   : function_ref<void(const Indices &)>()));
    }
    b.repeatVectors(sizes[axis], lanes, [&](const Index &column) {
      Position element{{row, column}, {{numRows, sizes[axis]}}};
      if (stored)
        kernel.give(stored->get(), kernel.readBack(element));
      kernel.write(kernel.read(kernel.result, element), element);
    });
  });
  return success();
}
