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

#include "llvm/ADT/MapVector.h"

using namespace mlir;
using namespace mlir::tfimp;

/// A longer row should be shared by more threads than one kernel gives it.
static constexpr int64_t kMaxRowSize = 16384;
static constexpr size_t kMaxOps = 96;

/// Returns how many elements of `use` lie in each row, if `op` reads only the
/// row that it writes. The rows of its result have `length` elements.
static std::optional<int64_t> getRowLength(OpOperand &use, int64_t length) {
  if (isReshape(use.getOwner()))
    return use.getOperandNumber() == 0 ? std::optional(length) : std::nullopt;
  auto op = cast<linalg::GenericOp>(use.getOwner());
  auto getAxes = [&](OpOperand *operand) {
    SmallVector<std::pair<AffineExpr, int64_t>> axes;
    for (auto [expr, size] :
         llvm::zip(op.getMatchingIndexingMap(operand).getResults(),
                   op.getShape(operand)))
      if (size != 1)
        axes.emplace_back(expr, size);
    return axes;
  };

  auto outer = getAxes(op.getDpsInitOperand(0)), axes = getAxes(&use);
  while (length > 1) {
    if (outer.empty() || outer.back().second <= 0 ||
        length % outer.back().second != 0)
      return std::nullopt;
    length /= outer.pop_back_val().second;
  }
  if (axes.size() < outer.size() ||
      !llvm::equal(
          llvm::make_first_range(outer),
          llvm::make_first_range(ArrayRef(axes).take_front(outer.size()))))
    return std::nullopt;
  for (auto [expr, size] : llvm::drop_begin(axes, outer.size())) {
    if (size <= 0)
      return std::nullopt;
    length *= size;
  }
  return length;
}

/// Tells whether threads can share the `count` contiguous terms of `op`.
static bool reducesRows(linalg::GenericOp op, int64_t count) {
  SmallVector<unsigned> depth;
  op.getReductionDims(depth);
  SmallVector<int64_t> sizes = op.getStaticLoopRanges();
  int64_t terms = 1;
  for (unsigned loop : depth)
    terms *= std::max<int64_t>(sizes[loop], 0);
  return terms == count && getCombiner(op) && findContiguousReductionLoop(op);
}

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

void FusionPlan::fuseRows() {
  // Not all of `fused`: a generated tensor is also stored if host code uses it.
  DenseSet<Value> absorbed;
  for (OpResult root : llvm::reverse(roots)) {
    auto type = cast<ShapedType>(root.getType());
    std::optional<unsigned> axis = getInnerAxis(type.getShape());
    int64_t rowSize = axis ? type.getDimSize(*axis) : 0;
    if (fused.contains(root) || !isa<linalg::GenericOp>(root.getOwner()) ||
        root.getOwner()->getNumResults() != 1 ||
        !isa<FloatType>(type.getElementType()) || rowSize <= 0 ||
        rowSize > kMaxRowSize)
      continue;
    RowKernel kernel(*this, root, rowSize);
    if (kernel.reductions.empty())
      continue;
    rowReductions.append(kernel.reductions);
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
