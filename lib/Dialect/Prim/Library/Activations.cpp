//===- Activations.cpp - Activation functions and gradients ---------------===//

#include "TFImport/Dialect/Prim/Library/Activations.h"

#include "TFImport/Dialect/Prim/Builder/Gradients.h"

using namespace mlir;
using namespace mlir::tfimp;
using namespace mlir::tfimp::prim;

static constexpr double kSeluScale = 1.0507009873554805;
static constexpr double kSeluAlpha = 1.6732632423543772;

/// Gives `y` a gradient that is computed from it, so that `x` need not be kept.
static Tensor withGradientFromResult(Tensor x, Tensor y,
                                     Tensor (*rule)(Tensor, Tensor)) {
  return withGradient(x, y, [&](Tensor y, Tensor g) { return rule(g, y); });
}

Tensor tfimp::relu(Tensor x) {
  return withGradientFromResult(x, maximum(x, 0), reluGradient);
}

Tensor tfimp::reluGradient(Tensor gradient, Tensor x) {
  return gradient * convert(x > 0, x.type());
}

Tensor tfimp::relu6(Tensor x) {
  return withGradientFromResult(x, clip(x, 0, 6), relu6Gradient);
}

Tensor tfimp::relu6Gradient(Tensor gradient, Tensor x) {
  return gradient * convert((x > 0) & (x < 6), x.type());
}

Tensor tfimp::elu(Tensor x) {
  return withGradientFromResult(x, select(x < 0, expm1(x), x), eluGradient);
}

Tensor tfimp::eluGradient(Tensor gradient, Tensor y) {
  return select(y < 0, (y + 1) * gradient, gradient);
}

Tensor tfimp::selu(Tensor x) {
  Tensor wide = widen(x);
  Tensor y =
      select(x < 0, kSeluScale * kSeluAlpha * expm1(wide), kSeluScale * wide);
  return withGradientFromResult(x, convert(y, x.type()), seluGradient);
}

Tensor tfimp::seluGradient(Tensor gradient, Tensor y) {
  Tensor slope = select(y < 0, widen(y) + kSeluScale * kSeluAlpha, kSeluScale);
  return convert(widen(gradient) * slope, y.type());
}

Tensor tfimp::softplus(Tensor x) {
  Tensor wide = widen(x);
  Tensor y = convert(maximum(wide, 0) + log1p(exp(-abs(wide))), x.type());
  return withGradient(x, y,
                      [&](Tensor, Tensor g) { return softplusGradient(g, x); });
}

Tensor tfimp::softplusGradient(Tensor gradient, Tensor x) {
  return gradient * logistic(x);
}

Tensor tfimp::softsign(Tensor x) {
  Tensor wide = widen(x);
  Tensor y = convert(wide / (abs(wide) + 1), x.type());
  return withGradient(x, y,
                      [&](Tensor, Tensor g) { return softsignGradient(g, x); });
}

Tensor tfimp::softsignGradient(Tensor gradient, Tensor x) {
  Tensor divisor = abs(widen(x)) + 1;
  return convert(widen(gradient) / (divisor * divisor), x.type());
}
