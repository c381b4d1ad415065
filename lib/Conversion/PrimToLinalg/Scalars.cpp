//===- Scalars.cpp - The primitives on single elements --------------------===//

#include "Scalars.h"

#include "Formulas.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Complex/IR/Complex.h"
#include "mlir/Dialect/Math/IR/Math.h"

#include <cmath>

using namespace mlir;
using namespace mlir::arith;
using namespace mlir::tfimp;
using namespace mlir::tfimp::prim;

/// Bools order and widen as unsigned integers do.
static bool isUnsigned(Type type) {
  return type.isUnsignedInteger() || type.isInteger(1);
}

Type prim::getSignless(Type type) {
  if (auto tensor = dyn_cast<RankedTensorType>(type))
    return tensor.clone(getSignless(tensor.getElementType()));
  if (auto integer = dyn_cast<IntegerType>(type))
    return IntegerType::get(type.getContext(), integer.getWidth());
  return type;
}

Type prim::getArithmeticType(Type type) {
  if (type.isF16() || type.isBF16())
    return Float32Type::get(type.getContext());
  return type;
}

Value prim::buildConstant(ImplicitLocOpBuilder &b, Attribute value, Type type) {
  if (auto parts = dyn_cast<ArrayAttr>(value))
    return complex::ConstantOp::create(b, type, parts);
  return arith::ConstantOp::create(b, cast<TypedAttr>(value));
}

Value prim::buildInteger(ImplicitLocOpBuilder &b, int64_t value, Type type) {
  if (auto complex = dyn_cast<ComplexType>(type)) {
    Type part = complex.getElementType();
    return buildConstant(
        b, b.getArrayAttr({b.getFloatAttr(part, value), b.getZeroAttr(part)}),
        type);
  }
  if (isa<FloatType>(type))
    return buildConstant(b, b.getFloatAttr(type, value), type);
  return buildConstant(b, b.getIntegerAttr(getSignless(type), value), type);
}

//===----------------------------------------------------------------------===//
// Conversions
//===----------------------------------------------------------------------===//

static Value resizeFloat(ImplicitLocOpBuilder &b, Value x, Type to) {
  if (x.getType() == to)
    return x;
  if (x.getType().getIntOrFloatBitWidth() < to.getIntOrFloatBitWidth())
    return b.createOrFold<ExtFOp>(to, x);
  return TruncFOp::create(b, to, x);
}

static Value resizeInteger(ImplicitLocOpBuilder &b, Value x, Type from,
                           Type to) {
  to = getSignless(to);
  if (x.getType() == to)
    return x;
  if (from.getIntOrFloatBitWidth() > to.getIntOrFloatBitWidth())
    return TruncIOp::create(b, to, x);
  if (isUnsigned(from))
    return ExtUIOp::create(b, to, x);
  return ExtSIOp::create(b, to, x);
}

/// Truncates as x86 does: NaN and what is out of range give the lowest integer.
static Value truncateToSigned(ImplicitLocOpBuilder &b, Value x, Type to) {
  Real value(b, x);
  double limit = std::ldexp(1.0, to.getIntOrFloatBitWidth() - 1);
  return FPToSIOp::create(
      b, to, select(abs(value) < limit, value, value.constant(-limit)));
}

/// Gives what TensorFlow gives on x86, which has only signed conversions to 32
/// and 64 bits: other types take the low bits of one that holds their range.
static Value floatToInteger(ImplicitLocOpBuilder &b, Value x, Type to) {
  unsigned width = to.getIntOrFloatBitWidth();
  bool fitsInI32 = width < 32 || to.isSignlessInteger(32);
  Type wide = b.getIntegerType(fitsInI32 ? 32 : 64);
  Value result = truncateToSigned(b, x, wide);
  if (!to.isUnsignedInteger(64))
    return resizeInteger(b, result, wide, to);
  Real value(b, x);
  Value high = XOrIOp::create(b, truncateToSigned(b, value - 0x1p63, wide),
                              buildInteger(b, INT64_MIN, wide));
  return arith::SelectOp::create(b, value < 0x1p63, result, high);
}

/// Converts to or from a 16-bit float by way of f32, as TensorFlow does.
Value prim::buildConvert(ImplicitLocOpBuilder &b, Type from, Type to, Value x) {
  if (from == to)
    return x;
  auto toComplex = dyn_cast<ComplexType>(to);
  if (auto fromComplex = dyn_cast<ComplexType>(from)) {
    Type part = fromComplex.getElementType();
    Value real = complex::ReOp::create(b, x);
    if (!toComplex)
      return buildConvert(b, part, to, real);
    Type toPart = toComplex.getElementType();
    real = buildConvert(b, part, toPart, real);
    Value imag = buildConvert(b, part, toPart, complex::ImOp::create(b, x));
    return complex::CreateOp::create(b, to, real, imag);
  }
  if (toComplex) {
    Type part = toComplex.getElementType();
    Value real = buildConvert(b, from, part, x);
    return complex::CreateOp::create(b, to, real, buildInteger(b, 0, part));
  }
  if (to.isInteger(1))
    return buildCompare(b, Predicate::NE, from, x, buildInteger(b, 0, from));
  if (isa<FloatType>(from))
    x = resizeFloat(b, x, getArithmeticType(from));
  if (isa<IntegerType>(to))
    return isa<FloatType>(from) ? floatToInteger(b, x, to)
                                : resizeInteger(b, x, from, to);
  Type wide = getArithmeticType(to);
  if (isa<FloatType>(from))
    x = resizeFloat(b, x, wide);
  else if (isUnsigned(from))
    x = UIToFPOp::create(b, wide, x);
  else
    x = SIToFPOp::create(b, wide, x);
  return resizeFloat(b, x, to);
}

//===----------------------------------------------------------------------===//
// Integer functions that no `arith` op defines for all operands
//===----------------------------------------------------------------------===//

static Value isEqualTo(ImplicitLocOpBuilder &b, Value x, int64_t value) {
  return b.createOrFold<CmpIOp>(CmpIPredicate::eq, x,
                                buildInteger(b, value, x.getType()));
}

static Value replaceIf(ImplicitLocOpBuilder &b, Value condition, int64_t value,
                       Value x) {
  return b.createOrFold<arith::SelectOp>(
      condition, buildInteger(b, value, x.getType()), x);
}

static Value negate(ImplicitLocOpBuilder &b, Value x) {
  return SubIOp::create(b, buildInteger(b, 0, x.getType()), x);
}

static Value absolute(ImplicitLocOpBuilder &b, Value x) {
  return MaxSIOp::create(b, x, negate(b, x));
}

static Value identity(ImplicitLocOpBuilder &, Value x) { return x; }

static Value invert(ImplicitLocOpBuilder &b, Value x) {
  return XOrIOp::create(b, x, buildInteger(b, -1, x.getType()));
}

/// Replaces the divisors that can trap, 0 and a signed -1, by 1.
static Value getSafeDivisor(ImplicitLocOpBuilder &b, Value y, bool isSigned) {
  Value traps = isEqualTo(b, y, 0);
  if (isSigned)
    traps = b.createOrFold<OrIOp>(traps, isEqualTo(b, y, -1));
  return replaceIf(b, traps, 1, y);
}

template <typename DivOp>
static Value divide(ImplicitLocOpBuilder &b, Value x, Value y) {
  constexpr bool isSigned = std::is_same_v<DivOp, DivSIOp>;
  Value quotient = DivOp::create(b, x, getSafeDivisor(b, y, isSigned));
  if (isSigned) {
    Value negates = isEqualTo(b, y, -1);
    quotient = b.createOrFold<arith::SelectOp>(negates, negate(b, x), quotient);
  }
  return replaceIf(b, isEqualTo(b, y, 0), 0, quotient);
}

template <typename RemOp>
static Value remainder(ImplicitLocOpBuilder &b, Value x, Value y) {
  return RemOp::create(b, x,
                       getSafeDivisor(b, y, std::is_same_v<RemOp, RemSIOp>));
}

/// Squares and multiplies, unrolled so that the body has no loop.
static Value powerUnsigned(ImplicitLocOpBuilder &b, Value x, Value y) {
  Type type = x.getType();
  Value one = buildInteger(b, 1, type);
  Value result = one;
  for (unsigned bit = 0; bit < type.getIntOrFloatBitWidth(); ++bit) {
    Value isSet = b.createOrFold<TruncIOp>(b.getI1Type(), y);
    result = b.createOrFold<MulIOp>(
        result, b.createOrFold<arith::SelectOp>(isSet, x, one));
    x = MulIOp::create(b, x, x);
    y = b.createOrFold<ShRUIOp>(y, one);
  }
  return result;
}

static Value powerSigned(ImplicitLocOpBuilder &b, Value x, Value y) {
  Value isNegative = b.createOrFold<CmpIOp>(CmpIPredicate::slt, y,
                                            buildInteger(b, 0, y.getType()));
  return replaceIf(b, isNegative, 0, powerUnsigned(b, x, y));
}

static Value highProduct(ImplicitLocOpBuilder &b, Value x, Value y) {
  return MulSIExtendedOp::create(b, x, y).getHigh();
}

template <typename ShiftOp, bool IsSigned>
static Value shift(ImplicitLocOpBuilder &b, Value x, Value y) {
  Type type = y.getType();
  if (IsSigned)
    y = b.createOrFold<MaxSIOp>(y, buildInteger(b, 0, type));
  Value limit = buildInteger(b, type.getIntOrFloatBitWidth() - 1, type);
  return ShiftOp::create(b, x, b.createOrFold<MinUIOp>(y, limit));
}

//===----------------------------------------------------------------------===//
// The tables
//===----------------------------------------------------------------------===//

namespace {
/// A function for each kind of element. The verifiers rule out the null ones.
template <typename... Values>
struct ByElementKind {
  using Function = Value (*)(ImplicitLocOpBuilder &, Values...);
  Function forFloat, forComplex, forSigned, forUnsigned;

  Value operator()(ImplicitLocOpBuilder &b, Type type, Values... values) const {
    if (isa<IntegerType>(type))
      return (isUnsigned(type) ? forUnsigned : forSigned)(b, values...);
    if (isa<ComplexType>(type))
      return forComplex(b, values...);
    Type wide = getArithmeticType(type);
    if (wide == type)
      return forFloat(b, values...);
    return resizeFloat(b, forFloat(b, resizeFloat(b, values, wide)...), type);
  }
};
} // namespace

template <typename OpTy, typename... Values>
static Value op(ImplicitLocOpBuilder &b, Values... values) {
  return OpTy::create(b, values...);
}

template <Real (*Formula)(Real)>
static Value real(ImplicitLocOpBuilder &b, Value x) {
  return Formula(Real(b, x));
}

template <Complex (*Formula)(Complex)>
static Value parts(ImplicitLocOpBuilder &b, Value z) {
  Complex result = Formula({Real(b, complex::ReOp::create(b, z)),
                            Real(b, complex::ImOp::create(b, z))});
  return complex::CreateOp::create(b, z.getType(), result.re, result.im);
}

static Value complexLogistic(ImplicitLocOpBuilder &b, Value z) {
  Value one = buildInteger(b, 1, z.getType());
  Value power = complex::ExpOp::create(b, complex::NegOp::create(b, z));
  return complex::DivOp::create(b, one, complex::AddOp::create(b, one, power));
}

static Value join(ImplicitLocOpBuilder &b, Value re, Value im) {
  return complex::CreateOp::create(b, ComplexType::get(re.getType()), re, im);
}

static ByElementKind<Value> getFunction(UnaryKind kind) {
  using enum UnaryKind;
  // clang-format off
  switch (kind) {
  case Neg:       return {op<NegFOp>, op<complex::NegOp>, negate, negate};
  case Abs:       return {op<math::AbsFOp>, op<complex::AbsOp>, absolute, identity};
  case Not:       return {nullptr, nullptr, invert, invert};
  case Floor:     return {op<math::FloorOp>};
  case Ceil:      return {op<math::CeilOp>};
  case RoundEven: return {op<math::RoundEvenOp>};
  case Sqrt:      return {op<math::SqrtOp>, parts<prim::sqrt>};
  case Rsqrt:     return {op<math::RsqrtOp>, op<complex::RsqrtOp>};
  case Exp:       return {op<math::ExpOp>, op<complex::ExpOp>};
  case Expm1:     return {op<math::ExpM1Op>, op<complex::Expm1Op>};
  case Log:       return {op<math::LogOp>, op<complex::LogOp>};
  case Log1p:     return {op<math::Log1pOp>, parts<prim::log1p>};
  case Sin:       return {op<math::SinOp>, parts<prim::sin>};
  case Cos:       return {op<math::CosOp>, parts<prim::cos>};
  case Tan:       return {op<math::TanOp>, op<complex::TanOp>};
  case Asin:      return {op<math::AsinOp>, parts<prim::asin>};
  case Acos:      return {op<math::AcosOp>, parts<prim::acos>};
  case Atan:      return {op<math::AtanOp>, parts<prim::atan>};
  case Sinh:      return {op<math::SinhOp>, parts<prim::sinh>};
  case Cosh:      return {op<math::CoshOp>, parts<prim::cosh>};
  case Tanh:      return {op<math::TanhOp>, op<complex::TanhOp>};
  case Asinh:     return {op<math::AsinhOp>, parts<prim::asinh>};
  case Acosh:     return {op<math::AcoshOp>, parts<prim::acosh>};
  case Atanh:     return {op<math::AtanhOp>, parts<prim::atanh>};
  case Erf:       return {op<math::ErfOp>};
  case Erfc:      return {op<math::ErfcOp>};
  case Lgamma:    return {real<prim::lgamma>};
  case Logistic:  return {real<logistic>, complexLogistic};
  case Real:      return {nullptr, op<complex::ReOp>};
  case Imag:      return {nullptr, op<complex::ImOp>};
  }
  // clang-format on
  llvm_unreachable("not a unary kind");
}

static ByElementKind<Value, Value> getFunction(BinaryKind kind) {
  using enum BinaryKind;
  // clang-format off
  switch (kind) {
  case Add:     return {op<AddFOp>, op<complex::AddOp>, op<AddIOp>, op<AddIOp>};
  case Sub:     return {op<SubFOp>, op<complex::SubOp>, op<SubIOp>, op<SubIOp>};
  case Mul:     return {op<MulFOp>, op<complex::MulOp>, op<MulIOp>, op<MulIOp>};
  case Div:     return {op<DivFOp>, op<complex::DivOp>, divide<DivSIOp>, divide<DivUIOp>};
  case Rem:     return {op<RemFOp>, nullptr, remainder<RemSIOp>, remainder<RemUIOp>};
  case Pow:     return {op<math::PowFOp>, op<complex::PowOp>, powerSigned, powerUnsigned};
  case Max:     return {op<MaximumFOp>, nullptr, op<MaxSIOp>, op<MaxUIOp>};
  case Min:     return {op<MinimumFOp>, nullptr, op<MinSIOp>, op<MinUIOp>};
  case Atan2:   return {op<math::Atan2Op>};
  case And:     return {nullptr, nullptr, op<AndIOp>, op<AndIOp>};
  case Or:      return {nullptr, nullptr, op<OrIOp>, op<OrIOp>};
  case Xor:     return {nullptr, nullptr, op<XOrIOp>, op<XOrIOp>};
  case Shl:     return {nullptr, nullptr, shift<ShLIOp, true>, shift<ShLIOp, false>};
  case Shr:     return {nullptr, nullptr, shift<ShRSIOp, true>, shift<ShRUIOp, false>};
  case Complex: return {join};
  case MulHi:   return {nullptr, nullptr, highProduct};
  }
  // clang-format on
  llvm_unreachable("not a binary kind");
}

Value prim::buildUnary(ImplicitLocOpBuilder &b, UnaryKind kind, Type type,
                       Value x) {
  return getFunction(kind)(b, type, x);
}

Value prim::buildBinary(ImplicitLocOpBuilder &b, BinaryKind kind, Type type,
                        Value x, Value y) {
  if (type.isInteger(1) && (kind == BinaryKind::Add || kind == BinaryKind::Max))
    kind = BinaryKind::Or;
  if (type.isInteger(1) && (kind == BinaryKind::Mul || kind == BinaryKind::Min))
    kind = BinaryKind::And;
  return getFunction(kind)(b, type, x, y);
}

Value prim::buildCompare(ImplicitLocOpBuilder &b, Predicate predicate,
                         Type type, Value x, Value y) {
  using enum CmpFPredicate;
  using enum CmpIPredicate;
  // In the order of `Predicate`.
  static constexpr struct {
    CmpFPredicate forFloat;
    CmpIPredicate forSigned, forUnsigned;
  } kPredicates[] = {{OEQ, eq, eq},   {UNE, ne, ne},   {OLT, slt, ult},
                     {OLE, sle, ule}, {OGT, sgt, ugt}, {OGE, sge, uge}};
  const auto &row = kPredicates[llvm::to_underlying(predicate)];

  if (isa<IntegerType>(type))
    return CmpIOp::create(b, isUnsigned(type) ? row.forUnsigned : row.forSigned,
                          x, y);
  if (isa<FloatType>(type)) {
    x = resizeFloat(b, x, getArithmeticType(type));
    y = resizeFloat(b, y, getArithmeticType(type));
    return CmpFOp::create(b, row.forFloat, x, y);
  }
  if (predicate == Predicate::EQ)
    return complex::EqualOp::create(b, x, y);
  return complex::NotEqualOp::create(b, x, y);
}

//===----------------------------------------------------------------------===//
// Combiners
//===----------------------------------------------------------------------===//

Value prim::buildIdentity(ImplicitLocOpBuilder &b, Combiner combiner,
                          Type type) {
  if (combiner != Combiner::Max && combiner != Combiner::Min)
    return buildInteger(b, combiner == Combiner::Mul, type);
  bool isLowest = combiner == Combiner::Max;
  if (auto real = dyn_cast<FloatType>(type))
    return ConstantFloatOp::create(
        b, real, APFloat::getInf(real.getFloatSemantics(), isLowest));
  APInt limit = (isLowest ? APSInt::getMinValue : APSInt::getMaxValue)(
      type.getIntOrFloatBitWidth(), isUnsigned(type));
  return buildConstant(b, b.getIntegerAttr(getSignless(type), limit), type);
}

Value prim::buildCombine(ImplicitLocOpBuilder &b, Combiner combiner, Type type,
                         Value total, Value x) {
  switch (combiner) {
  case Combiner::Add:
    return buildBinary(b, BinaryKind::Add, type, total, x);
  case Combiner::Mul:
    return buildBinary(b, BinaryKind::Mul, type, total, x);
  case Combiner::Max:
    return buildBinary(b, BinaryKind::Max, type, total, x);
  case Combiner::Min:
    return buildBinary(b, BinaryKind::Min, type, total, x);
  case Combiner::Last:
    return x;
  }
  llvm_unreachable("not a combiner");
}
