//===- SpelledAttention.cpp - An attention, as primitives -----------------===//

#include "SpelledAttention.h"
#include "../../Canonicalize/Constants.h"

using namespace mlir;
using namespace mlir::tfimp;
using namespace mlir::tfimp::prim;

/// The most ops between the two products.
static constexpr size_t kMaxOps = 48;

/// Follows the scores, and tells whether they all end in one product.
static bool findOutput(SpelledAttention &form) {
  form.ops.insert(form.scores);
  for (size_t i = 0; i < form.ops.size(); ++i) {
    for (Operation *user : form.ops[i]->getUsers()) {
      if (user->getBlock() != form.scores->getBlock() ||
          form.ops.size() > kMaxOps)
        return false;
      if (isa<ContractOp>(user) && (!form.output || form.output == user))
        form.output = cast<ContractOp>(user);
      else if (isa<UnaryOp, BinaryOp, CompareOp, SelectOp, ConvertOp, ReduceOp,
                   BroadcastOp, ReshapeOp>(user))
        form.ops.insert(user);
      else
        return false;
    }
  }
  return bool(form.output);
}

/// Returns the operand of `op` that follows from the scores, if just one does.
static OpOperand *findScoresOperand(const SpelledAttention &form,
                                    Operation *op) {
  auto found =
      llvm::make_filter_range(op->getOpOperands(), [&](OpOperand &operand) {
        return form.ops.contains(operand.get().getDefiningOp());
      });
  return llvm::hasSingleElement(found) ? &*found.begin() : nullptr;
}

/// Goes back from `tensor` through elementwise ops, and returns where they end.
static Value findPath(const SpelledAttention &form, Value tensor,
                      SmallVector<OpOperand *> &path) {
  while (isa<UnaryOp, BinaryOp, SelectOp, ConvertOp>(tensor.getDefiningOp()) &&
         !SpelledSoftmax::match(tensor)) {
    OpOperand *use = findScoresOperand(form, tensor.getDefiningOp());
    if (!use)
      break;
    path.push_back(use);
    tensor = use->get();
  }
  return tensor;
}

/// An infinite logit gives a NaN in its own place under a logarithm, but in all
/// its row once that is rewritten. Tells whether the output is a NaN either
/// way, because nothing drops such a place after the softmax alone.
static bool keepsNaN(const SpelledAttention &form) {
  auto isMaskedAlike = [&](OpOperand *after) {
    return llvm::any_of(form.beforeSoftmax, [&](OpOperand *before) {
      auto mask = dyn_cast<SelectOp>(before->getOwner());
      unsigned number = before->getOperandNumber();
      return mask && number == after->getOperandNumber() &&
             mask.getCondition() == after->getOwner()->getOperand(0) &&
             matchUniform(mask->getOperand(3 - number)).value_or(NAN) <= 0 &&
             mask == form.softmax.logits.getDefiningOp();
    });
  };
  return llvm::all_of(form.afterSoftmax, [&](OpOperand *use) {
    Operation *op = use->getOwner();
    if (auto binary = dyn_cast<BinaryOp>(op))
      return binary.getKind() == BinaryKind::Mul;
    if (auto convert = dyn_cast<ConvertOp>(op))
      return isa<FloatType>(convert.getType().getElementType());
    return isa<ContractOp>(op) || (isa<SelectOp>(op) && isMaskedAlike(use));
  });
}

/// Finds the axes to merge, and tells whether each group is whole in any tensor
/// that has some of it.
static bool findAxes(SpelledAttention &form) {
  int64_t rank = form.scores.getType().getRank();
  int64_t firstKey = rank - form.softmax.numAxes;
  unsigned keysNumber =
      llvm::is_contained(form.scores.getRhsLabels(), rank - 1) ? 1 : 0;
  unsigned weightsNumber = form.afterSoftmax.front()->getOperandNumber();
  auto isOnlyOn = [&](unsigned operand, int64_t axis) {
    return !llvm::is_contained(getLabels(form.scores, 1 - operand), axis);
  };
  auto getOutputLabel = [&](int64_t axis) {
    return getLabels(form.output, weightsNumber)[axis];
  };

  form.keys = llvm::to_vector(llvm::seq(firstKey, rank));
  for (int64_t axis : form.keys)
    if (!isOnlyOn(keysNumber, axis) ||
        getOutputLabel(axis) < form.output.getType().getRank())
      return false;
  for (int64_t axis : llvm::reverse(llvm::seq(firstKey))) {
    if (!isOnlyOn(1 - keysNumber, axis) ||
        llvm::is_contained(getLabels(form.output, 1 - weightsNumber),
                           getOutputLabel(axis)))
      break;
    form.queries.insert(form.queries.begin(), axis);
  }
  return !form.queries.empty();
}

std::optional<SpelledAttention> SpelledAttention::match(ContractOp scores) {
  SpelledAttention form{.scores = scores};
  OpOperand *weights =
      findOutput(form) ? findScoresOperand(form, form.output) : nullptr;
  if (!weights)
    return std::nullopt;
  form.afterSoftmax = {weights};
  form.probabilities = findPath(form, weights->get(), form.afterSoftmax);
  std::optional<SpelledSoftmax> softmax =
      SpelledSoftmax::match(form.probabilities);
  if (!softmax || (softmax->numAxes == 1 && !softmax->isLogarithmic))
    return std::nullopt;
  form.softmax = *softmax;
  if (findPath(form, softmax->logits, form.beforeSoftmax) != scores ||
      (softmax->isLogarithmic && !keepsNaN(form)) || !findAxes(form))
    return std::nullopt;
  return form;
}
