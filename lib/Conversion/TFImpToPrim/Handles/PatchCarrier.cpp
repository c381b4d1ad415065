//===- PatchCarrier.cpp - Carries only the rows that change ---------------===//

#include "Handles/PatchCarrier.h"

#include "TFImport/Dialect/Prim/PrimOps.h"
#include "TFImport/Support/RuntimeFunctions.h"

#include "mlir/Dialect/SCF/IR/SCF.h"

using namespace mlir;
using namespace mlir::tfimp;
using namespace mlir::tfimp::prim;

bool PatchCarrier::admit(Expander &b, const Binding &value, unsigned) {
  if (isWhole)
    return false;
  std::optional<Patch> patch =
      value.isHandle() ? std::nullopt : b.getCells().findPatch(value.read(b));
  isWhole = !patch || patch->getName() != name;
  if (isWhole)
    return true;
  if (!first)
    first = patch;
  return std::exchange(depth, std::max(depth, patch->getDepth())) != depth;
}

void PatchCarrier::pack(Expander &b, const Binding &value,
                        TensorList &parts) const {
  if (isWhole)
    parts.push_back(value.read(b));
  else if (std::optional<Patch> patch = b.getCells().findPatch(value.read(b)))
    patch->pack(depth, parts);
}

Binding PatchCarrier::unpack(Expander &b, ArrayRef<Tensor> &parts) const {
  if (isWhole)
    return parts.consume_front();
  Patch patch = first->unpack(depth, parts);
  // This is dead, unless something needs more than rows.
  Tensor whole = patch.applyToBase();
  b.getCells().notePatch(whole, std::move(patch));
  return whole;
}

static bool isRemovedIfUnused(Operation *op) {
  if (auto call = dyn_cast<CallOp>(op))
    return !lookUpRuntimeFunction(call.getCallee())->hasEffects;
  return wouldOpBeTriviallyDead(op);
}

/// Tells whether any of `values` leads to an effect, or to a loop's variable.
static bool isAnyUsed(ArrayRef<Value> values) {
  SetVector<Value> reached(values.begin(), values.end());
  for (size_t next = 0; next < reached.size(); ++next) {
    for (OpOperand &use : reached[next].getUses()) {
      Operation *user = use.getOwner();
      if (isa<scf::YieldOp>(user) && isa<scf::IfOp>(user->getParentOp()))
        reached.insert(user->getParentOp()->getResult(use.getOperandNumber()));
      else if (user->getNumRegions() == 0 && isRemovedIfUnused(user))
        reached.insert_range(user->getResults());
      else
        return true;
    }
  }
  return false;
}

bool PatchCarrier::review(Expander &b) {
  if (isWhole || !first)
    return false;
  // These are what `Patch::applyToBase` has built.
  Value base = b.getValue(first->getBase());
  SmallVector<Value> wholes;
  b.getOpBuilder().getInsertionBlock()->walk([&](ScatterOp op) {
    Value source = op->getOperand(0);
    while (isa_and_present<ReshapeOp, PadOp>(source.getDefiningOp()))
      source = source.getDefiningOp()->getOperand(0);
    if (source == base)
      wholes.push_back(op);
  });
  isWhole = isAnyUsed(wholes);
  return isWhole;
}
