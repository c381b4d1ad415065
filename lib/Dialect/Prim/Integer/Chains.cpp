//===- Chains.cpp - Elementwise functions of one tensor -------------------===//

#include "Chains.h"

#include <cmath>

using namespace mlir;
using namespace mlir::tfimp;
using namespace mlir::tfimp::prim;

/// Chains are followed by recursion.
static constexpr int kMaxLength = 48;

Chains::Link Chains::classify(Operation *op) {
  using enum UnaryKind;
  if (auto unary = dyn_cast<UnaryOp>(op))
    return {.needsTable = !llvm::is_contained(
                {Neg, Abs, Not, Floor, Ceil, RoundEven}, unary.getKind()),
            .isSteep =
                llvm::is_contained({Sqrt, Rsqrt, Log, Log1p}, unary.getKind())};
  auto binary = dyn_cast<BinaryOp>(op);
  bool isPower = binary && binary.getKind() == BinaryKind::Pow;
  bool isAngle = binary && binary.getKind() == BinaryKind::Atan2;
  return {.needsTable = isPower || isAngle, .isSteep = isPower};
}

/// Returns the chain that `user` would be in through its operand `tensor`.
Chains::Link Chains::enter(Value tensor, Operation *user) const {
  Link link = find(tensor);
  if (link.source && link.length < kMaxLength &&
      tensor.getParentBlock() == user->getBlock())
    return link;
  return {tensor};
}

bool Chains::continues(Operation *user) const {
  return user->getNumResults() == 1 && find(user->getResult(0)).source;
}

void Chains::add(Operation *op) {
  auto isRealOrBool = [](Value value) {
    return holdsFloats(value) || getElementTypeOrSelf(value).isInteger(1);
  };
  if (!isa<UnaryOp, BinaryOp, CompareOp, SelectOp, ConvertOp>(op) ||
      !llvm::all_of(op->getOperands(), isRealOrBool) ||
      !isRealOrBool(op->getResult(0)))
    return;
  Link link = classify(op);
  for (Value operand : op->getOperands()) {
    if (matchUniform(operand))
      continue;
    Link before = enter(operand, op);
    if (!holdsFloats(before.source) ||
        (link.source && link.source != before.source))
      return;
    link = {before.source, std::max(link.length, before.length + 1),
            link.needsTable || before.needsTable,
            link.isSteep || before.isSteep};
  }
  if (link.source)
    links[op->getResult(0)] = link;
}

Chains::Chains(Operation *root) {
  root->walk([&](Operation *op) { add(op); });
}

static double applyFunction(UnaryKind kind, double x) {
  switch (kind) {
#define TFIMP_FUNCTION(name, value)                                            \
  case UnaryKind::name:                                                        \
    return value;
    TFIMP_FUNCTION(Neg, -x)
    TFIMP_FUNCTION(RoundEven, std::nearbyint(x))
    TFIMP_FUNCTION(Rsqrt, 1 / std::sqrt(x))
    TFIMP_FUNCTION(Logistic, 1 / (1 + std::exp(-x)))
    TFIMP_FUNCTION(Abs, std::abs(x))
    TFIMP_FUNCTION(Floor, std::floor(x))
    TFIMP_FUNCTION(Ceil, std::ceil(x))
    TFIMP_FUNCTION(Sqrt, std::sqrt(x))
    TFIMP_FUNCTION(Exp, std::exp(x))
    TFIMP_FUNCTION(Expm1, std::expm1(x))
    TFIMP_FUNCTION(Log, std::log(x))
    TFIMP_FUNCTION(Log1p, std::log1p(x))
    TFIMP_FUNCTION(Sin, std::sin(x))
    TFIMP_FUNCTION(Cos, std::cos(x))
    TFIMP_FUNCTION(Tan, std::tan(x))
    TFIMP_FUNCTION(Asin, std::asin(x))
    TFIMP_FUNCTION(Acos, std::acos(x))
    TFIMP_FUNCTION(Atan, std::atan(x))
    TFIMP_FUNCTION(Sinh, std::sinh(x))
    TFIMP_FUNCTION(Cosh, std::cosh(x))
    TFIMP_FUNCTION(Tanh, std::tanh(x))
    TFIMP_FUNCTION(Asinh, std::asinh(x))
    TFIMP_FUNCTION(Acosh, std::acosh(x))
    TFIMP_FUNCTION(Atanh, std::atanh(x))
    TFIMP_FUNCTION(Erf, std::erf(x))
    TFIMP_FUNCTION(Erfc, std::erfc(x))
    TFIMP_FUNCTION(Lgamma, std::lgamma(x))
#undef TFIMP_FUNCTION
  default:
    llvm_unreachable("not a function of floats");
  }
}

/// Folding leaves most of these functions to the compiled code.
static Folded evaluateFunction(UnaryKind kind, const Literal &input) {
  if (!input.getElementType().isF64())
    return evaluateUnary(kind, input);
  return combine(input, input,
                 [&](double x, double) { return applyFunction(kind, x); });
}

/// Computes in `f64`, whatever the type of the floats is.
static Literal evaluateOp(Value tensor, int64_t count,
                          DenseMap<Value, Literal> &known) {
  if (auto found = known.find(tensor); found != known.end())
    return found->second;
  Type type = holdsFloats(tensor) ? Float64Type::get(tensor.getContext())
                                  : getElementTypeOrSelf(tensor);
  if (std::optional<double> constant = matchUniform(tensor))
    return getScalar(type, *constant).broadcast(count, {});
  Operation *op = tensor.getDefiningOp();
  SmallVector<Literal> in;
  for (Value operand : op->getOperands())
    in.push_back(evaluateOp(operand, count, known));
  Folded result =
      TypeSwitch<Operation *, Folded>(op)
          .Case(
              [&](UnaryOp op) { return evaluateFunction(op.getKind(), in[0]); })
          .Case([&](BinaryOp op) {
            return evaluateBinary(op.getKind(), in[0], in[1]);
          })
          .Case([&](CompareOp op) {
            return evaluateCompare(op.getPredicate(), in[0], in[1]);
          })
          .Case([&](SelectOp) { return evaluateSelect(in[0], in[1], in[2]); })
          .Case([&](ConvertOp) { return evaluateConvert(in[0], type); });
  return known.try_emplace(tensor, *result).first->second;
}

SmallVector<double> Chains::evaluate(Value result, Value source,
                                     ArrayRef<double> elements) {
  // So few elements are always folded.
  constexpr size_t kBatch = 1024;
  Type f64 = Float64Type::get(result.getContext());
  SmallVector<double> values;
  while (!elements.empty()) {
    ArrayRef<double> batch = elements.take_front(kBatch);
    elements = elements.drop_front(batch.size());
    DenseMap<Value, Literal> known;
    known.try_emplace(source, Literal::get(f64, std::ssize(batch), batch));
    values.append(getFloats(evaluateOp(result, std::ssize(batch), known)));
  }
  return values;
}
