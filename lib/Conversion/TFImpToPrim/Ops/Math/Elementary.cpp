//===- Elementary.cpp - Roots, exponentials and trigonometry --------------===//

#include "TFImport/Dialect/TFImp/Ops/Elementary.h"

#include "Expansion.h"

using namespace mlir;
using namespace mlir::tfimp;
using namespace mlir::tfimp::prim;

static Tensor expand(Expander &, SqrtOp, Tensor x) { return sqrt(x); }

static Tensor expand(Expander &, RsqrtOp, Tensor x) { return rsqrt(x); }

static Tensor expand(Expander &, ExpOp, Tensor x) { return exp(x); }

static Tensor expand(Expander &, Expm1Op, Tensor x) { return expm1(x); }

static Tensor expand(Expander &, LogOp, Tensor x) { return log(x); }

static Tensor expand(Expander &, Log1pOp, Tensor x) { return log1p(x); }

static Tensor expand(Expander &, SinOp, Tensor x) { return sin(x); }

static Tensor expand(Expander &, CosOp, Tensor x) { return cos(x); }

static Tensor expand(Expander &, TanOp, Tensor x) {
  return unary(UnaryKind::Tan, x);
}

static Tensor expand(Expander &, AsinOp, Tensor x) {
  return unary(UnaryKind::Asin, x);
}

static Tensor expand(Expander &, AcosOp, Tensor x) {
  return unary(UnaryKind::Acos, x);
}

static Tensor expand(Expander &, AtanOp, Tensor x) {
  return unary(UnaryKind::Atan, x);
}

static Tensor expand(Expander &, SinhOp, Tensor x) {
  return unary(UnaryKind::Sinh, x);
}

static Tensor expand(Expander &, CoshOp, Tensor x) {
  return unary(UnaryKind::Cosh, x);
}

static Tensor expand(Expander &, TanhOp, Tensor x) { return tanh(x); }

static Tensor expand(Expander &, AsinhOp, Tensor x) {
  return unary(UnaryKind::Asinh, x);
}

static Tensor expand(Expander &, AcoshOp, Tensor x) {
  return unary(UnaryKind::Acosh, x);
}

static Tensor expand(Expander &, AtanhOp, Tensor x) {
  return unary(UnaryKind::Atanh, x);
}

static Tensor expand(Expander &, Atan2Op, Tensor y, Tensor x) {
  return binary(BinaryKind::Atan2, y, x);
}

/// Where `x` is 0, `y` is replaced, so that the gradients are 0 too.
static Tensor timesLogarithm(UnaryKind logarithm, Tensor x, Tensor y) {
  Tensor factor = unary(logarithm, widen(select(x == 0, 1, y)));
  return select(x == 0, 0, convert(widen(x) * factor, x.type()));
}

static Tensor expand(Expander &, XlogyOp, Tensor x, Tensor y) {
  return timesLogarithm(UnaryKind::Log, x, y);
}

static Tensor expand(Expander &, Xlog1pyOp, Tensor x, Tensor y) {
  return timesLogarithm(UnaryKind::Log1p, x, y);
}

#include "TFImport/Conversion/TFImpToPrim/Elementary.inc"
