//===- Special.cpp - The error, gamma, beta and zeta functions ------------===//

#include "TFImport/Dialect/TFImp/Ops/Special.h"

#include "Expansion.h"

#include "TFImport/Dialect/Prim/Builder/Adjoints.h"
#include "TFImport/Dialect/Prim/Builder/Gradients.h"
#include "TFImport/Support/RuntimeFunctions.h"

#include <cmath>
#include <numbers>

using namespace mlir;
using namespace mlir::tfimp;
using namespace mlir::tfimp::prim;

using std::numbers::pi;

static Tensor erf(Tensor x) { return unary(UnaryKind::Erf, x); }
static Tensor lgamma(Tensor x) { return unary(UnaryKind::Lgamma, x); }
static Tensor erfc(Tensor x) { return unary(UnaryKind::Erfc, x); }

static Tensor expand(Expander &, ErfOp, Tensor x) { return erf(x); }

static Tensor expand(Expander &, ErfcOp, Tensor x) { return erfc(x); }

static Tensor expand(Expander &, ErfinvOp, Tensor input) {
  // S. Winitzki's approximation has two or three digits.
  constexpr double kShape = 0.147;
  Tensor x = abs(widen(input));
  Tensor depth = -log1p(-x * x);
  Tensor middle = 2 / (pi * kShape) - depth / 2;
  Tensor y =
      sqrt(depth / kShape / (sqrt(middle * middle + depth / kShape) + middle));

  // Each step of Halley's method triples them. Near 1, only `erfc` has the
  // precision to tell how far off `y` is.
  for (int steps = x.type().isF64() ? 3 : 2; steps > 0; --steps) {
    Tensor error = select(x < 0.5, erf(y) - x, (1 - x) - erfc(y));
    Tensor newton = error * exp(y * y) * (std::sqrt(pi) / 2);
    y = y - newton / (1 + y * newton);
  }
  y = select(x == 1, INFINITY, y);
  y = convert(select(input < 0, -y, y), input.type());
  return withGradient(input, y, [](Tensor y, Tensor gradient) {
    return gradient * exp(y * y) * (std::sqrt(pi) / 2);
  });
}

static Tensor expand(Expander &, LgammaOp, Tensor x) { return lgamma(x); }

static Tensor expand(Expander &, DigammaOp, Tensor x) { return digamma(x); }

/// Calls a runtime function on `operands`, after broadcasting them together. It
/// has a gradient only for the last of them, whose `derivative` may be null.
static Tensor
callElementwise(RuntimeFunction function, TensorList operands,
                function_ref<Tensor(ArrayRef<Tensor>)> derivative) {
  TensorBuilder &b = operands.front().builder();
  Type type = operands.front().type();
  Shape shape;
  for (const Tensor &operand : operands)
    shape = broadcastShapes(b, shape, operand.shape());
  for (Tensor &operand : operands)
    operand = broadcastTo(widen(operand), shape);
  Tensor y = b.call(function, operands, {{operands[0].type(), shape}})[0];
  if (derivative)
    y = withGradient(operands.back(), y, [&](Tensor, Tensor gradient) {
      return gradient * derivative(operands);
    });
  return convert(preventGradient(ArrayRef(operands).drop_back(), y,
                                 "this op has a gradient only for its last "
                                 "operand"),
                 type);
}

/// Returns `log(pow(base, exponent))`, given the `logarithm` of the base.
static Tensor logOfPower(Tensor logarithm, Tensor exponent) {
  return select(exponent == 0, 0, exponent * logarithm);
}

template <OneOf<IgammaOp, IgammacOp> Op>
static Tensor expand(Expander &, Op, Tensor a, Tensor x) {
  bool isLower = OneOf<Op, IgammaOp>;
  return callElementwise(
      isLower ? RuntimeFunction::Igamma : RuntimeFunction::Igammac, {a, x},
      [&](ArrayRef<Tensor> operands) {
        const Tensor &a = operands[0], &x = operands[1];
        Tensor density = exp(logOfPower(log(x), a - 1) - x - lgamma(a));
        return isLower ? density : -density;
      });
}

/// The derivative of both is the same function of the next order.
static Tensor callSeries(bool isZeta, Tensor order, Tensor x,
                         int orders = kCallGradientOrders) {
  auto derivative = [&](ArrayRef<Tensor> operands) {
    Tensor next = callSeries(isZeta, operands[0] + 1, operands[1], orders - 1);
    return isZeta ? -operands[0] * next : next;
  };
  RuntimeFunction function =
      isZeta ? RuntimeFunction::Zeta : RuntimeFunction::Polygamma;
  return orders > 0 ? callElementwise(function, {order, x}, derivative)
                    : callElementwise(function, {order, x}, nullptr);
}

template <OneOf<PolygammaOp, ZetaOp> Op>
static Tensor expand(Expander &, Op, Tensor order, Tensor x) {
  return callSeries(OneOf<Op, ZetaOp>, order, x);
}

static Tensor getBetaDensity(ArrayRef<Tensor> operands) {
  const Tensor &alpha = operands[0], &beta = operands[1], &x = operands[2];
  return exp(logOfPower(log(x), alpha - 1) + logOfPower(log1p(-x), beta - 1) +
             lgamma(alpha + beta) - lgamma(alpha) - lgamma(beta));
}

static Tensor expand(Expander &, BetaincOp, Tensor alpha, Tensor beta,
                     Tensor x) {
  TensorList operands = {alpha, beta, x};
  Shape shape;
  for (Tensor &operand : operands) {
    if (shape.empty())
      shape.assign(operand.shape());
    else if (operand.rank() > 0)
      operand = ensureShape(operand, shape, "an operand that is no scalar");
  }
  return callElementwise(RuntimeFunction::Betainc, operands, getBetaDensity);
}

#include "TFImport/Conversion/TFImpToPrim/Special.inc"
