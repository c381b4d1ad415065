//===- Elementary.cpp - Elementary functions on vectors -------------------===//
//
// A library's vector functions are calls, around which a kernel must save its
// registers, and they come in only a few widths. These are plain arithmetic.
//
// The polynomials interpolate at Chebyshev's points on the intervals that their
// comments give. The lowest power comes first.
//
//===----------------------------------------------------------------------===//

#include "Elementary.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/Matchers.h"
#include "llvm/ADT/TypeSwitch.h"

#include <numbers>

using namespace mlir;
using std::numbers::pi;
using Predicate = arith::CmpFPredicate;

namespace {

/// A vector of floats, integers or flags, whose operators build ops.
class Lanes : public Value {
public:
  Lanes(ImplicitLocOpBuilder &b, Value value) : Value(value), b(&b) {}

  ImplicitLocOpBuilder &getBuilder() const { return *b; }
  VectorType getType() const { return cast<VectorType>(Value::getType()); }
  unsigned getWidth() const { return getType().getElementTypeBitWidth(); }
  bool isDouble() const { return getWidth() == 64; }

  /// Returns `number` in each lane of this type.
  Lanes splat(double number) const {
    Type type = getType().getElementType();
    Attribute element = type.isInteger()
                            ? Attribute(b->getIntegerAttr(type, number))
                            : b->getFloatAttr(type, number);
    return {*b, arith::ConstantOp::create(
                    *b, DenseElementsAttr::get(getType(), element))};
  }

  /// Builds the op with this as its first operand.
  template <typename OpTy, typename... Others>
  Lanes apply(Others... others) const {
    return {*b, OpTy::create(*b, *this, others...)};
  }
  template <typename OpTy>
  Lanes applyToNumber(double number) const {
    return apply<OpTy>(splat(number));
  }
  template <typename OpTy>
  Lanes convert(Type element) const {
    return {*b, OpTy::create(*b, getType().clone(element), *this)};
  }
  Lanes compare(Predicate predicate, Lanes y) const {
    return {*b, arith::CmpFOp::create(*b, predicate, *this, y)};
  }
  Lanes equals(double y) const { return compare(Predicate::OEQ, splat(y)); }

  Lanes operator-() const { return apply<arith::NegFOp>(); }
  Lanes operator+(Lanes y) const { return apply<arith::AddFOp>(y); }
  Lanes operator-(Lanes y) const { return apply<arith::SubFOp>(y); }
  Lanes operator*(Lanes y) const { return apply<arith::MulFOp>(y); }
  Lanes operator/(Lanes y) const { return apply<arith::DivFOp>(y); }
  Lanes operator&(Lanes y) const { return apply<arith::AndIOp>(y); }
  Lanes operator|(Lanes y) const { return apply<arith::OrIOp>(y); }
  Lanes operator+(double y) const { return *this + splat(y); }
  Lanes operator-(double y) const { return *this - splat(y); }
  Lanes operator*(double y) const { return *this * splat(y); }
  Lanes operator<(double y) const { return compare(Predicate::OLT, splat(y)); }
  Lanes operator>(double y) const { return compare(Predicate::OGT, splat(y)); }

private:
  ImplicitLocOpBuilder *b;
};

} // namespace

static Lanes select(Lanes condition, Lanes x, Lanes y) {
  return condition.apply<arith::SelectOp>(x, y);
}
static Lanes select(Lanes condition, double x, Lanes y) {
  return select(condition, y.splat(x), y);
}
static Lanes abs(Lanes x) { return x.apply<math::AbsFOp>(); }
static Lanes sqrt(Lanes x) { return x.apply<math::SqrtOp>(); }
static Lanes copySign(Lanes x, Lanes y) { return x.apply<math::CopySignOp>(y); }
/// A NaN stays.
static Lanes clamp(Lanes x, double low, double high) {
  x = select(x < low, low, x);
  return select(x > high, high, x);
}

static Lanes toBits(Lanes x) {
  return x.convert<arith::BitcastOp>(
      x.getBuilder().getIntegerType(x.getWidth()));
}
static Lanes fromBits(Lanes bits) {
  Builder &b = bits.getBuilder();
  return bits.convert<arith::BitcastOp>(bits.isDouble() ? Type(b.getF64Type())
                                                        : b.getF32Type());
}
static Lanes isBitSet(Lanes bits, unsigned bit) {
  ImplicitLocOpBuilder &b = bits.getBuilder();
  Lanes top = bits.applyToNumber<arith::ShLIOp>(bits.getWidth() - 1 - bit);
  return {b, arith::CmpIOp::create(b, arith::CmpIPredicate::slt, top,
                                   bits.splat(0))};
}
static Lanes widen(Lanes x) {
  return x.isDouble() ? x
                      : x.convert<arith::ExtFOp>(x.getBuilder().getF64Type());
}
static Lanes narrow(Lanes x) {
  return x.convert<arith::TruncFOp>(x.getBuilder().getF32Type());
}

/// Fused where the target can, without the libm call of `math.fma`.
static Lanes mulAdd(Lanes x, Lanes y, Lanes z) {
  auto fusable = arith::FastMathFlags::contract;
  return x.apply<arith::MulFOp>(y, fusable).apply<arith::AddFOp>(z, fusable);
}

static Lanes polynomial(Lanes x, ArrayRef<double> coefficients) {
  Lanes sum = x.splat(coefficients.back());
  for (double coefficient : llvm::reverse(coefficients.drop_back()))
    sum = mulAdd(sum, x, x.splat(coefficient));
  return sum;
}

/// Returns `x + x^3 P(x^2)`, with the coefficients for the type of `x`.
static Lanes oddSeries(Lanes x, ArrayRef<double> forSingle,
                       ArrayRef<double> forDouble) {
  Lanes square = x * x;
  Lanes cube = x * square;
  return mulAdd(cube, polynomial(square, x.isDouble() ? forDouble : forSingle),
                x);
}

/// Adding this to a number rounds it to an integer, in the low bits of the sum.
static double getShifter(Lanes x) { return x.isDouble() ? 0x1.8p52 : 0x1.8p23; }

/// Returns `x - n c`. The `parts` add up to `c`, and small multiples of all but
/// the last are exact.
static Lanes reduce(Lanes x, Lanes n, ArrayRef<double> parts) {
  for (double part : parts)
    x = mulAdd(n, x.splat(-part), x);
  return x;
}

//===----------------------------------------------------------------------===//
// Exponentials and logarithms of doubles
//===----------------------------------------------------------------------===//

static constexpr double kLog2[] = {0x1.62e42ff000000p-1,
                                   -0x1.718432a1b0e26p-35};
static constexpr int kMantissaBits = 52, kExponentBias = 1023;

/// Returns the integer `n` and the small `p` for `exp(x) = 2^n (1 + p)`.
static std::pair<Lanes, Lanes> splitExp(Lanes x) {
  Lanes shifted = polynomial(x, {getShifter(x), std::numbers::log2e});
  Lanes r = reduce(x, shifted - getShifter(x), kLog2);
  // (exp(r) - 1 - r) / r^2 on [-0.3475, 0.3475].
  Lanes tail = polynomial(r, {0.50000000000000011, 0.16666666666666669,
                              0.041666666666623192, 0.0083333333333294145,
                              0.0013888888917679509, 0.00019841269865414126,
                              2.4801520574166234e-05, 2.7557265378980474e-06,
                              2.7620430833974699e-07, 2.5101694380582922e-08});
  Lanes bits = toBits(shifted);
  Lanes n = bits.apply<arith::SubIOp>(toBits(x.splat(getShifter(x))));
  return {n, mulAdd(r * r, tail, r)};
}

static Lanes powerOfTwo(Lanes biased) {
  return fromBits(biased.applyToNumber<arith::ShLIOp>(kMantissaBits));
}

static Lanes exp(Lanes x) {
  if (!x.isDouble())
    return x.apply<math::ExpOp>();
  // Underflowing by arithmetic is slow, and masked logits do it all the time.
  Lanes vanishes = x < -746;
  x = select(vanishes, 0, x);
  auto [n, p] = splitExp(select(x > 710, 710, x));
  // 2^n comes in two factors, so that each is a normal number.
  Lanes both = n.applyToNumber<arith::AddIOp>(2 * kExponentBias);
  Lanes first = both.applyToNumber<arith::ShRUIOp>(1);
  Lanes result = (p + 1) * powerOfTwo(first);
  return select(vanishes, 0,
                result * powerOfTwo(both.apply<arith::SubIOp>(first)));
}

static Lanes expm1(Lanes x) {
  auto [n, p] = splitExp(clamp(x, -40, 710));
  // Half of 2^n does not overflow before the result does.
  Lanes half = powerOfTwo(n.applyToNumber<arith::AddIOp>(kExponentBias - 1));
  Lanes result = mulAdd(half, p, half - 0.5) * 2;
  return select(abs(x) < 0x1p-54, x, result);
}

static Lanes tanh(Lanes x) {
  Lanes power = expm1(clamp(abs(x), 0, 20) * 2);
  return copySign(power / (power + 2), x);
}

static Lanes log(Lanes x) {
  Lanes isDenormal = x < std::numeric_limits<double>::min();
  Lanes normal = toBits(select(isDenormal, x * 0x1p52, x));
  // x = 2^n (1 + f), with 1 + f between the roots of 1/2 and 2.
  Lanes lowest = toBits(x.splat(std::numbers::sqrt2 / 2));
  Lanes exponent =
      normal.apply<arith::SubIOp>(lowest).applyToNumber<arith::ShRSIOp>(
          kMantissaBits);
  Lanes f = fromBits(normal.apply<arith::SubIOp>(
                exponent.applyToNumber<arith::ShLIOp>(kMantissaBits))) -
            1;
  Lanes n = exponent.convert<arith::TruncIOp>(x.getBuilder().getI32Type())
                .convert<arith::SIToFPOp>(x.getType().getElementType());
  n = select(isDenormal, n - kMantissaBits, n);

  // log(1 + f) = 2 atanh(s), and 2 s = f - s f.
  Lanes s = f / (f + 2);
  Lanes square = s * s;
  // (atanh(s) - s) / s^3, for s^2 on [0, 0.0295].
  Lanes tail = polynomial(square, {0.33333333333333348, 0.19999999999949095,
                                   0.14285714313285103, 0.11111105518908294,
                                   0.090914480917415427, 0.076657436179328672,
                                   0.073096717267563074});
  Lanes result = n * kLog2[1];
  result = mulAdd(s, mulAdd(square * 2, tail, -f), result) + f;
  result = mulAdd(n, x.splat(kLog2[0]), result);

  result = select(x < INFINITY, result, x);
  result = select(x.equals(0), -INFINITY, result);
  return select(x < 0, NAN, result);
}

static Lanes log1p(Lanes x) {
  if (!x.isDouble())
    return x.apply<math::Log1pOp>();
  // The logarithm's slope carries over what rounding the sum has lost.
  Lanes sum = x + 1;
  Lanes lost = x - (sum - 1);
  Lanes isExact = lost.compare(Predicate::UEQ, x.splat(0));
  Lanes result = log(sum);
  result = result + select(isExact, 0, lost / sum);
  return select(sum.equals(1), x, result);
}

/// For `f32`, by way of doubles. The special cases are those of C.
static Lanes pow(Lanes x, Lanes y) {
  Lanes logarithm = log(widen(abs(x)));
  Lanes result = narrow(exp(logarithm * widen(y)));
  Lanes whole = y.apply<math::FloorOp>();
  Lanes isFraction = whole.compare(Predicate::UNE, y);
  Lanes isOdd =
      ((whole * 0.5).apply<math::FloorOp>() * 2).compare(Predicate::ONE, whole);
  // 1 to any power is 1, and so is -1 to an infinite one.
  result = select(abs(x).equals(1), 1, result);
  result =
      select(isFraction, result, select(isOdd, copySign(result, x), result));
  Lanes isNegative = x < 0;
  isNegative = isNegative & (x > -INFINITY);
  result = select(isNegative & isFraction, NAN, result);
  return select(y.equals(0), 1, result);
}

//===----------------------------------------------------------------------===//
// Hyperbolic functions
//===----------------------------------------------------------------------===//

/// Returns `exp(|x|) / 2`, which does not overflow before the result does.
static Lanes halfExp(Lanes x) {
  Lanes size = abs(x);
  Lanes isLarge = size > (x.isDouble() ? 709 : 88);
  Lanes power = exp(select(isLarge, size * 0.5, size));
  Lanes half = power * 0.5;
  return select(isLarge, half * power, half);
}

static Lanes cosh(Lanes x) {
  Lanes half = halfExp(x);
  return half + x.splat(0.25) / half;
}

static Lanes sinh(Lanes x) {
  Lanes half = halfExp(x);
  Lanes large = half - x.splat(0.25) / half;
  // On [0, 1].
  Lanes small = oddSeries(
      abs(x), {0.166666666, 0.00833333968, 0.00019838102, 2.80628026e-06},
      {0.16666666666666666, 0.0083333333333332985, 0.00019841269841324198,
       2.7557319191381816e-06, 2.5052117695907823e-08, 1.6057679623801638e-10,
       7.7461785930188273e-13});
  return copySign(select(abs(x) < 1, small, large), x);
}

/// Returns `log1p(excess)`, or `log(2 x)` for an `x` whose square may overflow.
static Lanes logOfHyperbolic(Lanes x, Lanes excess) {
  Lanes isLarge = x > 0x1p28;
  Lanes result = log1p(select(isLarge, x - 1, excess));
  return select(isLarge, result + std::numbers::ln2, result);
}

static Lanes asinh(Lanes x) {
  Lanes size = abs(x), square = x * x;
  return copySign(logOfHyperbolic(size, size + square / (sqrt(square + 1) + 1)),
                  x);
}

static Lanes acosh(Lanes x) {
  Lanes t = x - 1;
  Lanes result = logOfHyperbolic(x, t + sqrt(t * (t + 2)));
  return select(x < 1, NAN, result);
}

static Lanes atanh(Lanes x) {
  Lanes size = abs(x);
  Lanes twice = size * 2;
  Lanes result = log1p(twice / (-size + 1)) * 0.5;
  return copySign(select(size > 1, NAN, result), x);
}

//===----------------------------------------------------------------------===//
// Circular functions
//===----------------------------------------------------------------------===//

/// Larger arguments need more digits of pi, and are left to the C library.
static constexpr double kMaxAngle = 0x1p17;

/// Expands the sine, the cosine or the tangent that `op` is.
static Lanes circular(Operation *op, Lanes x) {
  // x = n pi / 2 + r. Near a multiple, r needs more digits than x has.
  Lanes shifted = polynomial(x, {getShifter(x), 2 / pi});
  Lanes n = widen(shifted - getShifter(x));
  Lanes r = x.isDouble()
                ? reduce(x, n,
                         {0x1.921fb54400000p+0, 0x1.0b4611a600000p-34,
                          0x1.3198a2e000000p-69, 0x1.b839a252049c1p-104})
                : narrow(reduce(widen(x), n,
                                {0x1.921fb54400000p+0, 0x1.0b4611a626331p-34}));
  // Both are for r^2 on [0, 0.64].
  Lanes sine = oddSeries(r, {-0.166666644, 0.00833270372, -0.00019578444},
                         {-0.16666666666666663, 0.0083333333333304675,
                          -0.00019841269836043575, 2.7557315738586845e-06,
                          -2.5051057394492127e-08, 1.5912864224903485e-10});
  static constexpr double kSingleCosine[] = {1, -0.5, 0.0416666488,
                                             -0.00138874902, 2.44511954e-05};
  static constexpr double kDoubleCosine[] = {1,
                                             -0.5,
                                             0.04166666666666663,
                                             -0.0013888888888879136,
                                             2.4801587292442382e-05,
                                             -2.7557315139865052e-07,
                                             2.0875820392919242e-09,
                                             -1.1364159788213591e-11};
  Lanes cosine = polynomial(r * r, x.isDouble() ? ArrayRef(kDoubleCosine)
                                                : ArrayRef(kSingleCosine));

  Lanes quarters = toBits(shifted);
  if (isa<math::CosOp>(op))
    quarters = quarters.applyToNumber<arith::AddIOp>(1);
  Lanes isOdd = isBitSet(quarters, 0);
  Lanes result = select(isOdd, cosine, sine);
  if (isa<math::TanOp>(op)) {
    result = result / select(isOdd, -sine, cosine);
  } else {
    Lanes negated = -result;
    result = select(isBitSet(quarters, 1), negated, result);
  }
  // The sums lose the sign of a zero.
  if (!isa<math::CosOp>(op))
    result = select(x.equals(0), x, result);

  // Only such lanes take the library's results, so no lane affects another.
  ImplicitLocOpBuilder &b = x.getBuilder();
  Lanes isLarge = abs(x) > kMaxAngle;
  auto branch = scf::IfOp::create(
      b, x.getType(),
      vector::ReductionOp::create(b, vector::CombiningKind::OR, isLarge),
      /*withElseRegion=*/true);
  OpBuilder::InsertionGuard guard(b);
  b.setInsertionPointToStart(branch.thenBlock());
  Lanes exact(b, b.clone(*op)->getResult(0));
  scf::YieldOp::create(b, Value(select(isLarge, exact, result)));
  b.setInsertionPointToStart(branch.elseBlock());
  scf::YieldOp::create(b, Value(result));
  return {b, branch.getResult(0)};
}

static Lanes atan2(Lanes y, Lanes x) {
  Lanes height = abs(y), width = abs(x);
  Lanes isSteep = height.compare(Predicate::OGT, width);
  Lanes smaller = select(isSteep, width, height);
  Lanes ratio = smaller / select(isSteep, height, width);
  // Two zeros or two infinities have no quotient.
  Lanes ofEquals = select(width.equals(0), 0, x.splat(1));
  ratio = select(height.compare(Predicate::OEQ, width), ofEquals, ratio);
  // On [0, 1].
  Lanes angle = oddSeries(
      ratio,
      {-0.333333317, 0.199997393, -0.142785687, 0.110337641, -0.0865688043,
       0.0625016944, -0.035871539, 0.0135077714, -0.00238699732},
      {-0.33333333333333331,    0.19999999999997531,    -0.14285714285384132,
       0.11111111093490827,     -0.090909085908919343,  0.076922989710332165,
       -0.066665646992891042,   0.058815068777936561,   -0.052579733342841106,
       0.047377495795277787,    -0.042603566326016522,  0.037494868125352472,
       -0.031277189066996385,   0.023696731580048619,   -0.015535152475414175,
       0.0083689311784501605,   -0.0034958859739163089, 0.0010496035084968513,
       -0.00019996189377901376, 1.8061954618612144e-05});
  angle = select(isSteep, -angle + pi / 2, angle);
  Lanes isLeft = isBitSet(toBits(x), x.getWidth() - 1);
  return copySign(select(isLeft, -angle + pi, angle), y);
}

/// Returns `asin(|x|)`, or `acos(|x|) / 2` where `x` is `isOuter`.
static Lanes innerArcsine(Lanes x, Lanes isOuter) {
  Lanes size = abs(x);
  // On [0, 0.5].
  return oddSeries(
      select(isOuter, sqrt(polynomial(size, {0.5, -0.5})), size),
      {0.166666724, 0.0749885507, 0.0450013801, 0.0265545422, 0.0380850236},
      {0.16666666666666669, 0.074999999999984329, 0.044642857146355429,
       0.030381944138531247, 0.022372172942149889, 0.017352392720869973,
       0.013971212973552933, 0.011479177415184906, 0.010322814350185779,
       0.0054575067186403573, 0.017400879442694025, -0.014851887071247207,
       0.028757851367421566});
}

static Lanes asin(Lanes x) {
  Lanes isOuter = abs(x) > 0.5;
  Lanes angle = innerArcsine(x, isOuter);
  return copySign(select(isOuter, polynomial(angle, {pi / 2, -2}), angle), x);
}

static Lanes acos(Lanes x) {
  Lanes isOuter = abs(x) > 0.5;
  Lanes angle = innerArcsine(x, isOuter);
  Lanes outer = angle * 2;
  Lanes reflected = -outer + pi;
  outer = select(x < 0, reflected, outer);
  return select(isOuter, outer, -copySign(angle, x) + pi / 2);
}

/// LLVM turns these powers into a product, a quotient or a root.
static bool isSimplePower(math::PowFOp op) {
  APFloat exponent(0.0);
  return matchPattern(op.getRhs(), m_ConstantFloat(&exponent)) &&
         llvm::is_contained({-1.0, 0.0, 0.5, 1.0, 2.0},
                            exponent.convertToDouble());
}

Value tfimp::expandElementary(Operation *op) {
  if (!isa<math::MathDialect>(op->getDialect()))
    return {};
  auto type = dyn_cast<VectorType>(op->getResultTypes()[0]);
  if (!type || type.getRank() != 1 ||
      !isa<Float32Type, Float64Type>(type.getElementType()))
    return {};
  ImplicitLocOpBuilder b(op->getLoc(), op);
  Lanes x(b, op->getOperand(0));
  auto ifDouble = [&](Lanes (*function)(Lanes)) {
    return x.isDouble() ? Value(function(x)) : Value();
  };
  return TypeSwitch<Operation *, Value>(op)
      .Case([&](math::ExpOp) { return ifDouble(exp); })
      .Case([&](math::ExpM1Op) { return ifDouble(expm1); })
      .Case([&](math::LogOp) { return ifDouble(log); })
      .Case([&](math::Log1pOp) { return ifDouble(log1p); })
      .Case([&](math::TanhOp) { return ifDouble(tanh); })
      .Case([&](math::PowFOp op) {
        return x.isDouble() || isSimplePower(op)
                   ? Value()
                   : Value(pow(x, {b, op.getRhs()}));
      })
      .Case([&](math::SinhOp) { return sinh(x); })
      .Case([&](math::CoshOp) { return cosh(x); })
      .Case([&](math::AsinhOp) { return asinh(x); })
      .Case([&](math::AcoshOp) { return acosh(x); })
      .Case([&](math::AtanhOp) { return atanh(x); })
      .Case<math::SinOp, math::CosOp, math::TanOp>(
          [&](Operation *) { return circular(op, x); })
      .Case([&](math::AsinOp) { return asin(x); })
      .Case([&](math::AcosOp) { return acos(x); })
      .Case([&](math::AtanOp) { return atan2(x, x.splat(1)); })
      .Case([&](math::Atan2Op op) { return atan2(x, {b, op.getRhs()}); })
      .Default(Value());
}
