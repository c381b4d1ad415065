//===- RecurrentCell.cpp - One step of a recurrent layer ------------------===//

#include "TFImport/Codegen/Analysis/RecurrentCell.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;
using namespace mlir::tfimp;

/// Returns the length of `value` if it is a tensor of one row, or else 0.
static int64_t getRowLength(Value value) {
  auto type = dyn_cast<RankedTensorType>(value.getType());
  bool isRow = type && type.hasStaticShape() && type.getRank() > 0 &&
               type.getShape().back() == type.getNumElements();
  return isRow ? type.getNumElements() : 0;
}

std::optional<RecurrentCell> RecurrentCell::matchProduct(Operation *op) {
  std::optional<Contraction> form = Contraction::match(op);
  if (!form || form->depth.size() != 1 || form->columns.empty())
    return std::nullopt;
  auto [lhs, rhs, sum] = form->getTypes();
  int64_t units = getRowLength(form->lhs->get());
  int64_t columns = getRowLength(op->getResult(0));
  if (!lhs.isF32() || !rhs.isF32() || !sum.isF32() || units == 0 ||
      columns == 0 || columns % units != 0 ||
      form->op.getMatchingIndexingMap(form->lhs).getResults().back() !=
          getAffineDimExpr(form->depth.front(), op->getContext()))
    return std::nullopt;
  return RecurrentCell{*form, units, columns / units};
}

std::optional<RecurrentCell> RecurrentCell::match(kernel::CellOp op) {
  auto stage = op.getSums().getDefiningOp<kernel::StageOp>();
  std::optional<RecurrentCell> cell =
      stage ? matchProduct(stage.getSource().getDefiningOp()) : std::nullopt;
  if (!cell || !llvm::all_of(op.getStates(), [&](Value state) {
        return cell->follow(stage, state);
      }))
    return std::nullopt;
  return cell;
}

/// Tells whether `op` is in a slice of `numUnits` that starts where a gate
/// does.
static bool readsGate(tensor::ExtractOp op, int64_t numUnits) {
  auto slice = dyn_cast<linalg::GenericOp>(op->getParentOp());
  if (!slice || !isView(slice) ||
      getRowLength(slice.getResult(0)) != numUnits ||
      !slice.getIndexingMapsArray().back().isIdentity())
    return false;
  Value index = op.getIndices().back();
  APInt start(64, 0);
  if (auto shifted = index.getDefiningOp<arith::AddIOp>();
      shifted && matchPattern(shifted.getRhs(), m_ConstantInt(&start)))
    index = shifted.getLhs();
  auto unit = index.getDefiningOp<linalg::IndexOp>();
  return unit && unit.getDim() == slice.getNumLoops() - 1 &&
         start.getSExtValue() % numUnits == 0;
}

/// Tells whether the op of `use` makes each unit from the same unit there.
static bool keepsUnits(OpOperand &use, int64_t numUnits) {
  Operation *op = use.getOwner();
  if (auto generic = dyn_cast<linalg::GenericOp>(op))
    return isReadInPlace(generic, use);
  if (auto extract = dyn_cast<tensor::ExtractOp>(op))
    return readsGate(extract, numUnits);
  return isReshape(op) && use.getOperandNumber() == 0;
}

bool RecurrentCell::follow(Value sums, Value state) {
  Block *block = sums.getParentBlock();
  SetVector<Value> dependents;
  dependents.insert(sums);
  for (size_t i = 0; i < dependents.size(); ++i)
    for (Operation *user : dependents[i].getUsers())
      dependents.insert_range(
          block->findAncestorOpInBlock(*user)->getResults());
  if (!dependents.contains(state) || getRowLength(state) != numUnits)
    return false;

  bool isByUnit = true;
  tensors.insert(state);
  for (size_t i = 0; isByUnit && i < tensors.size(); ++i) {
    if (tensors[i] == sums)
      continue;
    Operation *op = tensors[i].getDefiningOp();
    isByUnit = op->getNumResults() == 1 && getRowLength(tensors[i]) > 0 &&
               (isa<linalg::GenericOp>(op) || isReshape(op));
    op->walk([&](Operation *nested) {
      for (OpOperand &use : nested->getOpOperands()) {
        if (!dependents.contains(use.get()))
          continue;
        isByUnit = isByUnit && getRowLength(use.get()) > 0 &&
                   keepsUnits(use, numUnits);
        tensors.insert(use.get());
      }
    });
  }
  return isByUnit;
}

kernel::CellOp tfimp::findCellOf(Operation *product) {
  for (Operation *stage : product->getUsers())
    if (isa<kernel::StageOp>(stage))
      for (Operation *user : stage->getUsers())
        if (auto cell = dyn_cast<kernel::CellOp>(user))
          return cell;
  return nullptr;
}
