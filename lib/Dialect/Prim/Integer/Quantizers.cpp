//===- Quantizers.cpp - Inputs that the graph itself quantises ------------===//

#include "Quantizers.h"

#include "Chains.h"

using namespace mlir;
using namespace mlir::tfimp;
using namespace mlir::tfimp::prim;

/// Returns the conversion to integers that all uses of `argument` end in.
static ConvertOp findOnlyEnd(Value argument, const Chains &chains) {
  ConvertOp end;
  SetVector<Value> reached;
  reached.insert(argument);
  for (size_t index = 0; index < reached.size(); ++index) {
    for (Operation *user : Value(reached[index]).getUsers()) {
      if (chains.continues(user) &&
          chains.find(user->getResult(0)).source == argument)
        reached.insert(user->getResult(0));
      else if (isa<ConvertOp>(user) && !end)
        end = cast<ConvertOp>(user);
      else if (!isa<DimOp>(user))
        return nullptr;
    }
  }
  return end;
}

/// Returns the scale that the first op on `argument` divides by.
static std::optional<double> findScale(Value argument) {
  for (Operation *user : argument.getUsers()) {
    auto op = dyn_cast<BinaryOp>(user);
    std::optional<double> value = op ? matchUniform(op.getRhs()) : std::nullopt;
    if (value > 0 && op.getKind() == BinaryKind::Div)
      return value;
    if (value > 0 && op.getKind() == BinaryKind::Mul)
      return float(1 / *value);
  }
  return std::nullopt;
}

std::optional<Encoding> prim::bypassQuantizer(BlockArgument argument) {
  std::optional<double> scale =
      holdsFloats(argument) ? findScale(argument) : std::nullopt;
  if (!scale || !std::isnormal(float(*scale)))
    return std::nullopt;
  Chains chains(argument.getOwner()->getParentOp());
  ConvertOp first = findOnlyEnd(argument, chains), last = first;
  if (!first)
    return std::nullopt;
  if (first.getType().getElementType().isInteger(32) && first->hasOneUse() &&
      isa<ConvertOp>(*first->user_begin()))
    last = cast<ConvertOp>(*first->user_begin());
  Type storage = last.getType().getElementType();
  if (!storage.isInteger(8) && !storage.isInteger(16))
    return std::nullopt;

  // The ops must give each integer for the numbers around its value, and
  // saturate beyond.
  auto evaluate = [&](ArrayRef<double> reals) {
    return Chains::evaluate(first.getInput(), argument, reals);
  };
  unsigned bits = storage.getIntOrFloatBitWidth();
  int64_t lowest = storage.isUnsignedInteger() ? 0 : llvm::minIntN(bits);
  int64_t count = int64_t(1) << bits;
  double zero = evaluate(0.0).front();
  if (!(zero >= double(lowest) && zero < double(lowest + count)))
    return std::nullopt;
  Encoding encoding{storage, *scale, int64_t(zero), lowest, lowest + count - 1};
  SmallVector<double> reals;
  for (int64_t integer : llvm::seq(lowest - 2, lowest + count + 2))
    for (double offset : {-0.4, 0.4})
      reals.push_back((double(integer - encoding.zero) + offset) * *scale);
  for (auto [real, integer] : llvm::zip_equal(reals, evaluate(reals)))
    if (integer != double(encoding.encode(real)))
      return std::nullopt;

  argument.setType(getType(argument).clone(storage));
  last.replaceAllUsesWith(Value(argument));
  return encoding;
}
