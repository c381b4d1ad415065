//===- Comparison.cpp - Ops that compare and classify elements ------------===//

#include "TFImport/Dialect/TFImp/Ops/Comparison.h"

#include "Expansion.h"

#include <cmath>

using namespace mlir;
using namespace mlir::tfimp;
using namespace mlir::tfimp::prim;

static Cond canBroadcast(ShapeRef lhs, ShapeRef rhs) {
  Cond result = true;
  for (auto [x, y] : llvm::zip(llvm::reverse(lhs), llvm::reverse(rhs)))
    result = result && (x == y || x == 1 || y == 1);
  return result;
}

template <OneOf<EqualOp, NotEqualOp> Op>
static Tensor expand(Expander &b, Op op, Tensor x, Tensor y) {
  constexpr bool isNegated = std::is_same_v<Op, NotEqualOp>;
  if (!op.getIncompatibleShapeError() &&
      canBroadcast(x.shape(), y.shape()).isFalse())
    return b.scalar(isNegated, b.boolType());
  return isNegated ? x != y : x == y;
}

static Tensor expand(Expander &, LessOp, Tensor x, Tensor y) { return x < y; }

static Tensor expand(Expander &, LessEqualOp, Tensor x, Tensor y) {
  return x <= y;
}

static Tensor expand(Expander &, GreaterOp, Tensor x, Tensor y) {
  return x > y;
}

static Tensor expand(Expander &, GreaterEqualOp, Tensor x, Tensor y) {
  return x >= y;
}

static Tensor expand(Expander &, ApproximateEqualOp op, Tensor x, Tensor y) {
  y = ensureShape(y, x.shape(), "'y'");
  Tensor distance =
      x.isUnsigned() ? maximum(x, y) - minimum(x, y) : abs(widen(x) - widen(y));
  return distance <= op.getTolerance();
}

//===----------------------------------------------------------------------===//
// Extrema
//===----------------------------------------------------------------------===//

static Tensor expand(Expander &, MaximumOp, Tensor x, Tensor y) {
  return maximum(x, y);
}

static Tensor expand(Expander &, MinimumOp, Tensor x, Tensor y) {
  return minimum(x, y);
}

/// Unlike `clip`, ignores a bound that is NaN.
static Tensor limit(Tensor x, Tensor low, Tensor high) {
  if (x.isInteger())
    return clip(x, low, high);
  x = select(high < x, high, x);
  return select(x < low, low, x);
}

static Tensor expand(Expander &, ClipByValueOp, Tensor x, Tensor low,
                     Tensor high) {
  if (low.rank() > 0)
    low = ensureShape(low, x.shape(), "'clip_value_min'");
  if (high.rank() > 0)
    high = ensureShape(high, x.shape(), "'clip_value_max'");
  if (!x.isComplex())
    return limit(x, low, high);
  return makeComplex(limit(real(x), real(low), real(high)),
                     limit(imag(x), imag(low), imag(high)));
}

//===----------------------------------------------------------------------===//
// NaN and infinity
//===----------------------------------------------------------------------===//

static Tensor expand(Expander &, IsNanOp, Tensor x) { return x != x; }

static Tensor expand(Expander &, IsInfOp, Tensor x) {
  return abs(x) == INFINITY;
}

static Tensor expand(Expander &, IsFiniteOp, Tensor x) {
  return abs(x) < INFINITY;
}

static Tensor expand(Expander &b,
                     OneOf<CheckNumericsOp, CheckNumericsV2Op> auto op,
                     Tensor x) {
  Tensor largest = reduceAll(Combiner::Max, abs(x));
  b.checkAll(largest <= INFINITY, "{0}: the tensor has NaN values",
             op.getMessage());
  b.checkAll(largest < INFINITY, "{0}: the tensor has infinite values",
             op.getMessage());
  return x;
}

#include "TFImport/Conversion/TFImpToPrim/Comparison.inc"
