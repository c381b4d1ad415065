//===- RowFusion.cpp - Softmax and normalisation as one kernel ------------===//
//
// A tensor is seen as rows of equal length, in the order of its elements. A
// kernel grows backwards from its result, over the ops that make each row from
// the same row of their operands. It may so take in several reductions that
// leave one number for each row, and the tensors between them.
//
//===----------------------------------------------------------------------===//

#include "Fusion.h"
#include "TFImport/Codegen/Analysis/LinalgForms.h"
#include "TFImport/Codegen/Analysis/Rows.h"

#include "llvm/ADT/MapVector.h"

using namespace mlir;
using namespace mlir::tfimp;

/// A longer row should be shared by more threads than one kernel gives it.
static constexpr int64_t kMaxRowSize = 16384;
/// On a CPU, shorter rows are better side by side in the lanes.
static constexpr int64_t kMinCPURowSize = 8;
static constexpr size_t kMaxOps = 96;

namespace {

/// The ops of a kernel that works row by row.
class RowKernel {
public:
  RowKernel(const FusionPlan &plan, OpResult root, int64_t rowSize);

  /// Empty if the kernel is not worth making.
  SmallVector<Operation *> reductions;
  /// The length of the rows of each op's result.
  llvm::MapVector<Operation *, int64_t> lengths;

private:
  std::optional<int64_t> getLengthToJoin(Operation *op) const;
  /// Returns the reductions that computing `op` involves.
  SetVector<Operation *> findReductions(Operation *op, bool isMerged) const;

  const FusionPlan &plan;
  int64_t rowSize;
};

} // namespace

SetVector<Operation *> RowKernel::findReductions(Operation *op,
                                                 bool isMerged) const {
  SetVector<Operation *> ops;
  ops.insert(op);
  for (size_t i = 0; i < ops.size(); ++i)
    ops[i]->walk([&](Operation *nested) {
      for (Value operand : nested->getOperands())
        if (plan.fused.contains(operand) ||
            (isMerged && lengths.contains(operand.getDefiningOp())))
          ops.insert(operand.getDefiningOp());
    });
  ops.remove_if(std::not_fn(isReduction));
  return ops;
}

std::optional<int64_t> RowKernel::getLengthToJoin(Operation *op) const {
  if (op->getNumResults() != 1 ||
      !(isa<linalg::GenericOp>(op) || isReshape(op)) || loadsItsSizes(op))
    return std::nullopt;
  // A transposition would be gathered again for each reduction.
  Value tensor = op->getResult(0);
  if (!plan.fused.contains(tensor) && !isReduction(op) &&
      findMovedInnerAxis(tensor))
    return std::nullopt;

  std::optional<int64_t> common;
  for (OpOperand &use : op->getUses()) {
    const auto *reader = lengths.find(use.getOwner());
    if (reader == lengths.end())
      return std::nullopt;
    std::optional<int64_t> length = getRowLength(use, reader->second);
    if ((length != 1 && length != rowSize) || (common && common != length))
      return std::nullopt;
    common = length;
  }
  for (Operation *reduction : findReductions(op, /*isMerged=*/false))
    if (common != 1 ||
        !reducesRows(cast<linalg::GenericOp>(reduction), rowSize))
      return std::nullopt;
  return common;
}

RowKernel::RowKernel(const FusionPlan &plan, OpResult root, int64_t rowSize)
    : plan(plan), rowSize(rowSize) {
  Operation *last = root.getOwner();
  if (!findReductions(last, /*isMerged=*/false).empty())
    return;
  // An op joins when the last of its readers has.
  lengths[last] = rowSize;
  for (size_t i = 0; i < lengths.size() && i < kMaxOps; ++i) {
    for (Value operand : lengths.begin()[i].first->getOperands()) {
      Operation *op = operand.getDefiningOp();
      if (!op || op->getBlock() != last->getBlock() || lengths.contains(op))
        continue;
      if (std::optional<int64_t> length = getLengthToJoin(op))
        lengths[op] = *length;
    }
  }

  SetVector<Operation *> found = findReductions(last, /*isMerged=*/true);
  if (llvm::all_of(found, [&](Operation *op) { return lengths.contains(op); }))
    reductions.assign(found.begin(), found.end());
}

void FusionPlan::fuseRows(bool forGPU) {
  // Not all of `fused`: a generated tensor is also stored if host code uses it.
  DenseSet<Value> absorbed;
  for (OpResult root : llvm::reverse(roots)) {
    int64_t rowSize = getRowSize(root);
    bool isSuitable =
        ShapedType::isDynamic(rowSize) ||
        (rowSize >= (forGPU ? 1 : kMinCPURowSize) && rowSize <= kMaxRowSize);
    if (fused.contains(root) || !isa<linalg::GenericOp>(root.getOwner()) ||
        root.getOwner()->getNumResults() != 1 ||
        !isa<FloatType>(getElementTypeOrSelf(root)) || !isSuitable)
      continue;
    RowKernel kernel(*this, root, rowSize);
    if (kernel.reductions.empty())
      continue;
    for (Operation *reduction : kernel.reductions)
      stages[reduction->getResult(0)] = /*tileRank=*/0;
    for (auto [op, length] : llvm::drop_begin(kernel.lengths)) {
      fused.insert(op->getResult(0));
      absorbed.insert(op->getResult(0));
      if (auto reshape = dyn_cast<tensor::ReshapeOp>(op))
        if (reshape.getShape().getDefiningOp<tensor::FromElementsOp>())
          fused.insert(reshape.getShape());
    }
  }
  llvm::erase_if(roots, [&](OpResult root) { return absorbed.contains(root); });
}
