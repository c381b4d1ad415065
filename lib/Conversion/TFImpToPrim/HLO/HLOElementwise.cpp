//===- HLOElementwise.cpp - Functions of each element ---------------------===//

#include "HLOExpansion.h"

#include "TFImport/Dialect/Prim/Evaluate.h"
#include "TFImport/Dialect/Prim/Library/Bits.h"
#include "TFImport/Dialect/Prim/Library/Matrices.h"
#include "TFImport/Dialect/Prim/Library/Quantized.h"

using namespace mlir;
using namespace mlir::tfimp;
using namespace mlir::tfimp::prim;
using namespace mlir::tfimp::hlo;

/// StableHLO does not broadcast: this checks that the shapes are equal.
static void align(Tensor &x, Tensor &y) {
  y = ensureShape(y, x.shape(), "an operand");
  x = withShape(x, y.shape());
}

static Tensor apply(BinaryKind kind, Tensor x, Tensor y) {
  align(x, y);
  return binary(kind, x, y);
}

/// Returns an operand that is a scalar, or else has the shape of `x`.
static Tensor alignUnlessScalar(Tensor operand, Tensor &x) {
  if (operand.rank() > 0)
    align(x, operand);
  return operand;
}

#define TFIMP_UNARY(Op, kind)                                                  \
  static Tensor expand(Expander &, Op, Tensor x) {                             \
    return unary(UnaryKind::kind, x);                                          \
  }
TFIMP_UNARY(AbsOp, Abs)
TFIMP_UNARY(NegateOp, Neg)
TFIMP_UNARY(CeilOp, Ceil)
TFIMP_UNARY(FloorOp, Floor)
TFIMP_UNARY(RoundNearestEvenOp, RoundEven)
TFIMP_UNARY(SqrtOp, Sqrt)
TFIMP_UNARY(RsqrtOp, Rsqrt)
TFIMP_UNARY(ExponentialOp, Exp)
TFIMP_UNARY(ExponentialMinusOneOp, Expm1)
TFIMP_UNARY(LogOp, Log)
TFIMP_UNARY(LogPlusOneOp, Log1p)
TFIMP_UNARY(LogisticOp, Logistic)
TFIMP_UNARY(SineOp, Sin)
TFIMP_UNARY(CosineOp, Cos)
TFIMP_UNARY(TanOp, Tan)
TFIMP_UNARY(TanhOp, Tanh)
TFIMP_UNARY(NotOp, Not)
TFIMP_UNARY(RealOp, Real)
TFIMP_UNARY(ImagOp, Imag)
#undef TFIMP_UNARY

#define TFIMP_BINARY(Op, kind)                                                 \
  static Tensor expand(Expander &, Op, Tensor x, Tensor y) {                   \
    return apply(BinaryKind::kind, x, y);                                      \
  }
TFIMP_BINARY(AddOp, Add)
TFIMP_BINARY(SubtractOp, Sub)
TFIMP_BINARY(MultiplyOp, Mul)
TFIMP_BINARY(MaximumOp, Max)
TFIMP_BINARY(MinimumOp, Min)
TFIMP_BINARY(Atan2Op, Atan2)
TFIMP_BINARY(AndOp, And)
TFIMP_BINARY(OrOp, Or)
TFIMP_BINARY(XorOp, Xor)
#undef TFIMP_BINARY

//===----------------------------------------------------------------------===//
// Arithmetic
//===----------------------------------------------------------------------===//

static Tensor expand(Expander &, SignOp, Tensor x) {
  if (x.isComplex()) {
    Tensor norm = abs(x);
    return select(x == 0, x, makeComplex(real(x) / norm, imag(x) / norm));
  }
  if (x.isFloat())
    return select(x > 0, 1, select(x < 0, -1, x));
  return x.isUnsigned() ? minimum(x, 1) : clip(x, -1, 1);
}

static Tensor expand(Expander &, DivideOp, Tensor x, Tensor y) {
  align(x, y);
  return x.isInteger() ? select(y == 0, -1, x / y) : x / y;
}

static Tensor expand(Expander &, RemainderOp, Tensor x, Tensor y) {
  align(x, y);
  return x.isInteger() ? select(y == 0, x, x % y) : x % y;
}

static Tensor expand(Expander &, PowerOp, Tensor x, Tensor y) {
  align(x, y);
  if (!x.isInteger() || x.isUnsigned())
    return pow(x, y);
  // Only 1 and -1 have negative powers other than 0.
  return pow(x, select(abs(x) == 1, y & 1, y));
}

static Tensor expand(Expander &, FmaOp, Tensor x, Tensor y, Tensor z) {
  align(x, y);
  align(x, z);
  return convert(toDouble(x) * toDouble(y) + toDouble(z), x.type());
}

static Tensor expand(Expander &, RoundNearestAfzOp, Tensor x) {
  return select(x == 0, x, roundHalfAway(x));
}

static Tensor expand(Expander &, CbrtOp, Tensor x) {
  Tensor root = convert(pow(abs(widen(x)), 1.0 / 3), x.type());
  return select(x > 0, root, select(x < 0, -root, x));
}

static Tensor expand(Expander &, Exp2Op, Tensor x) { return pow(2, x); }

/// Double precision makes it exact for the powers of 2.
static Tensor expand(Expander &, Log2Op, Tensor x) {
  return convert(log(toDouble(x)) / llvm::numbers::ln2, x.type());
}

//===----------------------------------------------------------------------===//
// Bits
//===----------------------------------------------------------------------===//

static int64_t getWidth(const Tensor &x) {
  return x.type().getIntOrFloatBitWidth();
}

static Tensor expand(Expander &, PopcntOp, Tensor x) {
  return bitcast(countOnes(x), x.type());
}

static Tensor expand(Expander &, CountLeadingZerosOp, Tensor x) {
  // This sets all the bits below the highest one.
  Tensor bits = getBits(x, /*isUnsigned=*/true);
  for (int64_t shift = 1; shift < getWidth(x); shift *= 2)
    bits = bits | (bits >> shift);
  return bitcast(countOnes(~bits), x.type());
}

template <OneOf<ShiftLeftOp, ShiftRightLogicalOp> Op>
static Tensor expand(Expander &, Op, Tensor x, Tensor y) {
  align(x, y);
  Tensor bits = getBits(x, /*isUnsigned=*/true);
  Tensor amount = getBits(y, /*isUnsigned=*/true);
  bits = OneOf<Op, ShiftLeftOp> ? bits << amount : bits >> amount;
  return bitcast(select(amount < getWidth(x), bits, 0), x.type());
}

static Tensor expand(Expander &, ShiftRightArithmeticOp, Tensor x, Tensor y) {
  align(x, y);
  Tensor amount = minimum(getBits(y, /*isUnsigned=*/true), getWidth(x) - 1);
  return bitcast(getBits(x, /*isUnsigned=*/false) >>
                     getBits(amount, /*isUnsigned=*/false),
                 x.type());
}

//===----------------------------------------------------------------------===//
// Comparisons and choices
//===----------------------------------------------------------------------===//

static Tensor expand(Expander &b, CompareOp op, Tensor x, Tensor y) {
  align(x, y);
  Predicate predicate =
      *symbolizePredicate(op.getComparisonDirection().lower());
  bool isOrder = predicate != Predicate::EQ && predicate != Predicate::NE;
  if (x.isComplex() && isOrder) {
    return select(real(x) == real(y), compare(predicate, imag(x), imag(y)),
                  compare(predicate, real(x), real(y)));
  }
  if (x.isBool() && isOrder)
    return compare(predicate, convert(x, b.i32()), convert(y, b.i32()));
  if (op.getCompareType() == "TOTALORDER")
    return compare(predicate, getTotalOrder(x), getTotalOrder(y));
  return compare(predicate, x, y);
}

static Tensor expand(Expander &, IsFiniteOp, Tensor x) {
  return abs(x) < INFINITY;
}

static Tensor expand(Expander &, SelectOp, Tensor condition, Tensor x,
                     Tensor y) {
  align(x, y);
  condition = alignUnlessScalar(condition, x);
  return select(condition, x, y);
}

static Tensor expand(Expander &, ClampOp, Tensor low, Tensor x, Tensor high) {
  low = alignUnlessScalar(low, x);
  high = alignUnlessScalar(high, x);
  return minimum(maximum(x, low), high);
}

//===----------------------------------------------------------------------===//
// Conversions
//===----------------------------------------------------------------------===//

static Tensor expand(Expander &b, ConvertOp op, Tensor x) {
  auto type = dyn_cast<IntegerType>(b.typeOf(op));
  if (!type || type.isInteger(1) || isa<IntegerType>(x.type()))
    return convert(x, b.typeOf(op));
  x = widen(real(x));
  double limit = std::ldexp(1.0, type.getWidth() - !type.isUnsigned());
  Tensor within = maximum(select(x == x, x, 0), type.isUnsigned() ? 0 : -limit);
  return select(x >= limit, b.constant(getIdentity(Combiner::Min, type)),
                convert(within, type));
}

static Tensor expand(Expander &b, BitcastConvertOp op, Tensor x) {
  return reinterpret(x, b.typeOf(op));
}

static Tensor expand(Expander &b, ComplexOp, Tensor x, Tensor y) {
  if (x.type().getIntOrFloatBitWidth() < 32)
    return b.fail("the parts must be float32 or float64");
  return apply(BinaryKind::Complex, x, y);
}

static Tensor expand(Expander &, ReducePrecisionOp op, Tensor x) {
  return reducePrecision(x, op.getExponentBits(), op.getMantissaBits());
}

#include "TFImport/Conversion/TFImpToPrim/HLOElementwise.inc"
