//===- ExpandMath.cpp - Float functions as vector arithmetic --------------===//
//
// The coefficients are minimax fits of the relative error, lowest power first,
// on the intervals that their comments give.
//
//===----------------------------------------------------------------------===//

#include "TFImport/Codegen/Emit/Passes.h"

#include "Elementary.h"
#include "TFImport/Target/Machine/Machine.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/Iterators.h"
#include "mlir/IR/Matchers.h"
#include "mlir/IR/TypeUtilities.h"
#include "llvm/ADT/TypeSwitch.h"

#include <numbers>

namespace mlir::tfimp {
#define GEN_PASS_DEF_EXPANDMATHPASS
#include "TFImport/Codegen/Emit/Passes.h.inc"
} // namespace mlir::tfimp

using namespace mlir;
using Predicate = arith::CmpFPredicate;

/// log(2), in a part whose small multiples are exact, and the rest.
static constexpr float kLog2High = 0.693359375f;
static constexpr float kLog2Low = std::numbers::ln2 - kLog2High;
/// exp(x), for x within the limit of 0.
static constexpr float kExpLimit = 0.3475f;
static constexpr float kExpCoefficients[] = {1,
                                             1,
                                             0.49999997f,
                                             0.166665182f,
                                             0.0416669399f,
                                             0.00836898293f,
                                             0.00139048428f};
static constexpr int64_t kAVX512Lanes = 16;
static constexpr int kMantissaBits = 23;
static constexpr int kExponentBias = 127;
/// Adding this to a number rounds it to an integer, in the low bits of the sum.
static constexpr float kShifter = 3 << (kMantissaBits - 1);

namespace {

/// Builds arithmetic on floats of one type, which may be a vector.
class MathBuilder : public ImplicitLocOpBuilder {
public:
  explicit MathBuilder(Operation *op)
      : ImplicitLocOpBuilder(op->getLoc(), op), type(op->getResultTypes()[0]) {
    auto vector = dyn_cast<VectorType>(type);
    hasAVX512 = vector && vector.getRank() == 1 &&
                vector.getNumElements() % kAVX512Lanes == 0 &&
                tfimp::Machine::of(op).has("avx512dq") &&
                !op->getParentOfType<gpu::GPUFuncOp>();
  }

  /// Returns exp(x + correction), for a correction that `x` could not hold.
  Value exp(Value x, Value correction = {});
  Value expm1(Value x);
  /// Returns 1 + exp(x). Unless it `keepsNaN`, that need not be NaN if `x` is.
  Value expPlusOne(Value x, bool keepsNaN = true);
  /// Returns 1 + exp(x) to 3 digits. It need not be NaN if `x` is.
  Value roughExpPlusOne(Value x);
  /// Returns erf(x) within 0.0005.
  Value roughErf(Value x);
  Value roughErfc(Value x) { return sub(real(1), roughErf(x)); }
  /// Rounds `f32` to the nearest `bf16`, or to the even one.
  Value roundToBFloat(Value x);
  Value log(Value x);
  Value log1p(Value x);
  Value tanh(Value x);
  Value erf(Value x);
  Value erfc(Value x);
  /// Returns `rhs` if it is beyond `lhs` by `predicate`, or NaN; else `lhs`.
  Value extremum(Predicate predicate, Value lhs, Value rhs);

private:
  Type getShaped(Type element) {
    auto vector = dyn_cast<VectorType>(type);
    return vector ? vector.clone(element) : element;
  }
  Value splat(TypedAttr value) {
    if (auto vector = dyn_cast<VectorType>(getShaped(value.getType())))
      value = DenseElementsAttr::get(vector, value);
    return arith::ConstantOp::create(*this, value);
  }
  Value real(float value) { return splat(getF32FloatAttr(value)); }
  Value integer(int32_t value) { return splat(getI32IntegerAttr(value)); }
  Value toBits(Value x) {
    return arith::BitcastOp::create(*this, getShaped(getI32Type()), x);
  }
  Value fromBits(Value x) { return arith::BitcastOp::create(*this, type, x); }

  template <typename OpTy>
  Value apply(Value lhs, int32_t rhs) {
    return OpTy::create(*this, lhs, integer(rhs));
  }
  Value add(Value x, Value y) { return arith::AddFOp::create(*this, x, y); }
  Value sub(Value x, Value y) { return arith::SubFOp::create(*this, x, y); }
  Value mul(Value x, Value y) { return arith::MulFOp::create(*this, x, y); }
  /// Fused where the target can, without the libm call of `math.fma`.
  Value mulAdd(Value x, Value y, Value z) {
    auto fusable = arith::FastMathFlags::contract;
    return arith::AddFOp::create(
        *this, arith::MulFOp::create(*this, x, y, fusable), z, fusable);
  }
  Value compare(Predicate predicate, Value x, float y) {
    return arith::CmpFOp::create(*this, predicate, x, real(y));
  }
  Value select(Value condition, Value x, Value y) {
    return arith::SelectOp::create(*this, condition, x, y);
  }
  Value select(Value condition, float x, Value y) {
    return select(condition, real(x), y);
  }
  Value atMost(Value x, float limit) {
    return extremum(Predicate::OLT, x, real(limit));
  }

  Value polynomial(Value x, ArrayRef<float> coefficients);
  std::pair<Value, Value> reduceByLog2(Value x, float shifter);
  Value rational(Value x, ArrayRef<float> numerator,
                 ArrayRef<float> denominator);
  Value sigmoidal(Value x, float limit, ArrayRef<float> numerator,
                  ArrayRef<float> denominator);

  // These need AVX-512.
  /// Calls an intrinsic on each register of `vectors`, and then `rest`.
  Value callAVX512(StringRef intrinsic, ArrayRef<Value> vectors,
                   ArrayRef<Value> rest);
  /// Returns the last operands of one that has no mask and rounds as usual.
  SmallVector<Value> getPlainMode();
  /// Returns `x` times 2 to the power of `n` rounded down.
  Value scale(Value x, Value n);
  /// Clamps `x` to `[-limit, limit]`, and NaN to either end.
  Value limitSize(Value x, float limit);
  Value expPlusOneByTable(Value x, bool keepsNaN);

  Type type;
  bool hasAVX512;
};

} // namespace

Value MathBuilder::extremum(Predicate predicate, Value lhs, Value rhs) {
  if (matchPattern(lhs, m_Constant()))
    std::swap(lhs, rhs);
  Value result =
      select(arith::CmpFOp::create(*this, predicate, rhs, lhs), rhs, lhs);
  APFloat constant(0.0);
  if (matchPattern(rhs, m_ConstantFloat(&constant)) && !constant.isNaN())
    return result;
  return select(arith::CmpFOp::create(*this, Predicate::UNO, rhs, rhs), rhs,
                result);
}

Value MathBuilder::polynomial(Value x, ArrayRef<float> coefficients) {
  Value sum = real(coefficients.back());
  for (float coefficient : llvm::reverse(coefficients.drop_back()))
    sum = mulAdd(sum, x, real(coefficient));
  return sum;
}

Value MathBuilder::rational(Value x, ArrayRef<float> numerator,
                            ArrayRef<float> denominator) {
  Value dividend = polynomial(x, numerator);
  return arith::DivFOp::create(*this, dividend, polynomial(x, denominator));
}

/// Writes x as n log(2) + r, and returns `shifter` + n and r.
std::pair<Value, Value> MathBuilder::reduceByLog2(Value x, float shifter) {
  Value shifted = polynomial(x, {shifter, std::numbers::log2e_v<float>});
  Value n = sub(shifted, real(shifter));
  Value r = mulAdd(n, real(-kLog2High), x);
  return {shifted, mulAdd(n, real(-kLog2Low), r)};
}

Value MathBuilder::callAVX512(StringRef intrinsic, ArrayRef<Value> vectors,
                              ArrayRef<Value> rest) {
  Value result = vectors.front();
  for (int64_t first = 0; first < cast<VectorType>(type).getNumElements();
       first += kAVX512Lanes) {
    auto operands = llvm::map_to_vector(vectors, [&](Value whole) -> Value {
      return vector::ExtractStridedSliceOp::create(*this, whole, first,
                                                   kAVX512Lanes, /*strides=*/1);
    });
    llvm::append_range(operands, rest);
    auto call = LLVM::CallIntrinsicOp::create(
        *this, operands[0].getType(),
        getStringAttr("llvm.x86.avx512." + intrinsic), operands);
    result = vector::InsertStridedSliceOp::create(*this, call.getResult(0),
                                                  result, first, /*strides=*/1);
  }
  return result;
}

SmallVector<Value> MathBuilder::getPlainMode() {
  static constexpr int64_t kCurrentRounding = 4;
  Value unused = arith::ConstantOp::create(
      *this, getZeroAttr(VectorType::get(kAVX512Lanes, getF32Type())));
  return {unused, arith::ConstantIntOp::create(*this, -1, kAVX512Lanes),
          arith::ConstantIntOp::create(*this, kCurrentRounding, 32)};
}

Value MathBuilder::scale(Value x, Value n) {
  return callAVX512("mask.scalef.ps.512", {x, n}, getPlainMode());
}

Value MathBuilder::limitSize(Value x, float limit) {
  static constexpr int64_t kLeastMagnitudeWithFirstSign = 2;
  SmallVector<Value> rest = {
      arith::ConstantIntOp::create(*this, kLeastMagnitudeWithFirstSign, 32)};
  rest.append(getPlainMode());
  return callAVX512("mask.range.ps.512", {x, real(limit)}, rest);
}

Value MathBuilder::exp(Value x, Value correction) {
  // Underflowing by arithmetic is slow, and masked logits do it all the time.
  Value vanishes = compare(Predicate::OLT, x, -104);
  x = atMost(select(vanishes, 0, x), 89);

  auto [shifted, r] = reduceByLog2(x, kShifter);
  if (correction)
    r = add(r, correction);
  Value result = polynomial(r, kExpCoefficients);

  if (hasAVX512)
    return select(vanishes, 0, scale(result, sub(shifted, real(kShifter))));

  // 2^n comes in two factors, so that each is a normal number.
  Value twoExponents = apply<arith::AddIOp>(
      toBits(shifted), 2 * kExponentBias - llvm::bit_cast<int32_t>(kShifter));
  Value first = apply<arith::ShRUIOp>(twoExponents, 1);
  Value second = arith::SubIOp::create(*this, twoExponents, first);
  for (Value exponent : {first, second})
    result =
        mul(result, fromBits(apply<arith::ShLIOp>(exponent, kMantissaBits)));
  return select(vanishes, 0, result);
}

Value MathBuilder::expPlusOne(Value x, bool keepsNaN) {
  if (hasAVX512)
    return expPlusOneByTable(x, keepsNaN);
  // Between these limits 2^n is one factor: a normal number, or infinity.
  x = atMost(extremum(Predicate::OGT, x, real(-80)), 88.73f);
  auto [shifted, r] = reduceByLog2(x, kShifter + kExponentBias);
  Value power = fromBits(apply<arith::ShLIOp>(toBits(shifted), kMantissaBits));
  return mulAdd(polynomial(r, kExpCoefficients), power, real(1));
}

/// Writes x as n log(2) + r, where n keeps five bits of its fraction. Those
/// pick a power of two from two registers, which leaves a short polynomial.
Value MathBuilder::expPlusOneByTable(Value x, bool keepsNaN) {
  constexpr int kEntries = 2 * kAVX512Lanes;
  // A negation goes into the constants.
  float sign = 1;
  if (auto negation = x.getDefiningOp<arith::NegFOp>()) {
    x = negation.getOperand();
    sign = -1;
  }
  // Here n is 127. The table is doubled, so its power is then infinity, and at
  // the other end still a normal number.
  constexpr float kLimit = 88.03f;
  x = keepsNaN ? atMost(extremum(Predicate::OGT, x, real(-kLimit)), kLimit)
               : limitSize(x, kLimit);

  float shifter = kShifter / kEntries;
  Value shifted = polynomial(x, {shifter, sign * std::numbers::log2e_v<float>});
  Value n = sub(shifted, real(shifter));
  // One step is enough, since log(2) happens to be very near a float.
  Value r = mulAdd(n, real(-sign * std::numbers::ln2_v<float>), x);
  Value half = polynomial(r, {0.5f, sign * 0.50000733f, 0.25f});

  auto getEntries = [&](int64_t first) -> Value {
    auto vector = cast<VectorType>(type);
    auto powers = llvm::map_to_vector(
        llvm::seq(vector.getNumElements()), [&](int64_t lane) -> float {
          return 2 * std::exp2(double(first + lane % kAVX512Lanes) / kEntries);
        });
    return arith::ConstantOp::create(
        *this, DenseElementsAttr::get(vector, ArrayRef(powers)));
  };
  Value entry = callAVX512(
      "vpermi2var.ps.512",
      {getEntries(0), toBits(shifted), getEntries(kAVX512Lanes)}, {});
  return mulAdd(half, scale(entry, n), real(1));
}

Value MathBuilder::roughExpPlusOne(Value x) {
  float log2e = std::numbers::log2e_v<float>;
  if (auto negation = x.getDefiningOp<arith::NegFOp>()) {
    x = negation.getOperand();
    log2e = -log2e;
  }
  // For exp(x) = 2^(n + f), the mantissa of this sum is the biased n and then
  // f. Shifted up, it is the float 2^n (1 + f), or infinity.
  static constexpr float kBase = 512;
  Value sum = polynomial(x, {kBase + kExponentBias, log2e});
  sum = atMost(extremum(Predicate::OGT, sum, real(kBase + 1)), kBase + 255);
  Value line = apply<arith::ShLIOp>(toBits(sum), 9);
  Value mantissa = fromBits(
      apply<arith::OrIOp>(apply<arith::AndIOp>(line, (1 << kMantissaBits) - 1),
                          kExponentBias << kMantissaBits));
  // 2^f / (1 + f), for 1 + f on [1, 2].
  Value correction = polynomial(
      mantissa, {1.77561526f, -1.37730842f, 0.707476205f, -0.106445743f});
  return mulAdd(fromBits(line), correction, real(1));
}

Value MathBuilder::roughErf(Value x) {
  // The square root of erfc(x) on [0, 2.75], where it reaches 0.
  Value root = polynomial(
      atMost(math::AbsFOp::create(*this, x), 2.75f),
      {1, -0.55818958f, -0.202162462f, 0.190879701f, -0.0333236484f});
  Value size = mulAdd(root, arith::NegFOp::create(*this, root), real(1));
  return math::CopySignOp::create(*this, size, x);
}

Value MathBuilder::roundToBFloat(Value x) {
  // Just under half a step carries on a tie only if the upper half is odd.
  Value bits = toBits(x);
  Value isOdd = apply<arith::AndIOp>(apply<arith::ShRUIOp>(bits, 16), 1);
  Value rounded =
      arith::AddIOp::create(*this, apply<arith::AddIOp>(bits, 0x7FFF), isOdd);
  // A NaN must neither carry nor lose all its mantissa.
  rounded = select(compare(Predicate::UNO, x, 0),
                   apply<arith::OrIOp>(bits, 0x400000), rounded);
  Value half = arith::TruncIOp::create(*this, getShaped(getI16Type()),
                                       apply<arith::ShRUIOp>(rounded, 16));
  return arith::BitcastOp::create(*this, type, half);
}

Value MathBuilder::expm1(Value x) {
  Value isSmall =
      compare(Predicate::OLT, math::AbsFOp::create(*this, x), kExpLimit);
  Value series = mul(x, polynomial(x, ArrayRef(kExpCoefficients).drop_front()));
  Value power = exp(x);
  return select(isSmall, series, sub(power, real(1)));
}

Value MathBuilder::log1p(Value x) {
  // The logarithm's slope carries over what rounding the sum has lost.
  Value sum = add(x, real(1));
  Value lost = sub(x, sub(sum, real(1)));
  Value isExact = compare(Predicate::UEQ, lost, 0);
  Value correction =
      select(isExact, 0, arith::DivFOp::create(*this, lost, sum));
  Value result = add(log(sum), correction);
  return select(compare(Predicate::OEQ, sum, 1), x, result);
}

Value MathBuilder::log(Value x) {
  Value isDenormal =
      compare(Predicate::OLT, x, std::numeric_limits<float>::min());
  Value normal = select(isDenormal, mul(x, real(1 << kMantissaBits)), x);

  // x = 2^n (1 + r), with 1 + r between the roots of 1/2 and 2.
  auto lowest = llvm::bit_cast<int32_t>(std::numbers::sqrt2_v<float> / 2);
  Value bits = apply<arith::SubIOp>(toBits(normal), lowest);
  Value n = arith::SIToFPOp::create(*this, type,
                                    apply<arith::ShRSIOp>(bits, kMantissaBits));
  n = select(isDenormal, sub(n, real(kMantissaBits)), n);
  Value mantissa = apply<arith::AndIOp>(bits, (1 << kMantissaBits) - 1);
  Value r = fromBits(apply<arith::AddIOp>(mantissa, lowest));
  r = sub(r, real(1));

  // (log(1 + r) - r) / r^2 on [-0.293, 0.4143].
  Value tail = polynomial(r, {-0.499999881f, 0.333333313f, -0.250015527f,
                              0.200016007f, -0.166093096f, 0.14188765f,
                              -0.132487163f, 0.128648132f, -0.0755994692f});
  Value result = mul(n, real(kLog2Low));
  result = add(mulAdd(mul(r, r), tail, result), r);
  result = mulAdd(n, real(kLog2High), result);

  result = select(compare(Predicate::OEQ, x, INFINITY), x, result);
  result = select(compare(Predicate::OEQ, x, 0), -INFINITY, result);
  return select(compare(Predicate::ULT, x, 0), NAN, result);
}

/// Builds an odd function that is x P(x^2) / Q(x^2) up to `limit`, and then 1.
Value MathBuilder::sigmoidal(Value x, float limit, ArrayRef<float> numerator,
                             ArrayRef<float> denominator) {
  Value size = math::AbsFOp::create(*this, x);
  Value result = mul(size, rational(mul(x, x), numerator, denominator));
  result = atMost(result, 1);
  result = select(compare(Predicate::OGT, size, limit), 1, result);
  return math::CopySignOp::create(*this, result, x);
}

Value MathBuilder::tanh(Value x) {
  return sigmoidal(
      x, 9.02f,
      {1, 0.133826867f, 0.00349745667f, 2.06358036e-05f, 1.33842653e-08f},
      {1, 0.467160076f, 0.0258843563f, 0.000328851544f, 7.79023878e-07f});
}

Value MathBuilder::erf(Value x) {
  return sigmoidal(x, 3.92f,
                   {1.12837911f, 0.190406665f, 0.0527487509f, 0.00376562541f,
                    0.000284882932f, 2.05008587e-06f},
                   {1, 0.502076268f, 0.114109196f, 0.0149692334f,
                    0.00116253749f, 3.80917118e-05f});
}

Value MathBuilder::erfc(Value x) {
  Value size = atMost(math::AbsFOp::create(*this, x), 10.5f);
  // The square of the upper half of the bits is exact.
  Value upper = fromBits(apply<arith::AndIOp>(toBits(size), -1 << 12));
  Value difference = sub(upper, size);
  Value correction = mul(difference, add(upper, size));
  Value gaussian =
      exp(mul(upper, arith::NegFOp::create(*this, upper)), correction);
  // erfc(x) exp(x^2) on [0, 10.1].
  Value result =
      mul(gaussian,
          rational(size,
                   {1, 1.23645508f, 0.729452968f, 0.228151038f, 0.0325545594f},
                   {1, 2.36483455f, 2.39787555f, 1.321334f, 0.404414117f,
                    0.057700742f}));
  Value reflected = sub(real(2), result);
  return select(compare(Predicate::OLT, x, 0), reflected, result);
}

/// Returns the `exp` of `1 / (exp(x) + 1)` in `f32`, if `op` is that, or null.
static math::ExpOp matchReverseLogistic(arith::DivFOp op) {
  Value power;
  auto sum = m_Op<arith::AddFOp>(matchers::m_Any(&power), m_OneFloat());
  if (getElementTypeOrSelf(op.getType()).isF32() &&
      matchPattern(op.getResult(), m_Op<arith::DivFOp>(m_OneFloat(), sum)))
    return power.getDefiningOp<math::ExpOp>();
  return nullptr;
}

static bool mayBeRough(auto op) {
  return bitEnumContainsAny(op.getFastmath(), arith::FastMathFlags::afn);
}

/// Returns what replaces `x * logistic(x)`, if `op` is that.
static Value expandSwish(arith::MulFOp op) {
  for (unsigned side : {0, 1}) {
    Value x = op->getOperand(side);
    auto logistic = op->getOperand(1 - side).getDefiningOp<arith::DivFOp>();
    math::ExpOp power = logistic ? matchReverseLogistic(logistic) : nullptr;
    if (!power || !logistic->hasOneUse() ||
        !matchPattern(power.getOperand(),
                      m_Op<arith::NegFOp>(matchers::m_Val(x))))
      continue;
    MathBuilder b(op);
    Value minus = power.getOperand();
    // A NaN comes through the dividend.
    Value divisor = mayBeRough(power) ? b.roughExpPlusOne(minus)
                                      : b.expPlusOne(minus, /*keepsNaN=*/false);
    return arith::DivFOp::create(b, x, divisor);
  }
  return {};
}

/// Tells whether LLVM would round each lane of `op` with a call.
static bool lacksInstruction(arith::TruncFOp op) {
  tfimp::Machine machine = tfimp::Machine::of(op);
  return isa<VectorType>(op.getType()) &&
         getElementTypeOrSelf(op.getType()).isBF16() &&
         getElementTypeOrSelf(op.getIn()).isF32() && machine.has("sse2") &&
         !machine.has("avx512bf16") && !op->getParentOfType<gpu::GPUFuncOp>();
}

/// Returns what replaces `op`, or null.
static Value expand(Operation *op) {
  if (isa<arith::MaximumFOp, arith::MinimumFOp>(op))
    return MathBuilder(op).extremum(isa<arith::MaximumFOp>(op) ? Predicate::OGT
                                                               : Predicate::OLT,
                                    op->getOperand(0), op->getOperand(1));
  if (auto round = dyn_cast<arith::TruncFOp>(op);
      round && lacksInstruction(round))
    return MathBuilder(op).roundToBFloat(round.getIn());
  if (op->getNumOperands() != 1 || op->getNumResults() != 1 ||
      !getElementTypeOrSelf(op->getResult(0)).isF32() ||
      isa<TensorType>(op->getResultTypes()[0]))
    return {};
  MathBuilder b(op);
  Value x = op->getOperand(0);
  return TypeSwitch<Operation *, Value>(op)
      .Case([&](math::ExpOp) { return b.exp(x); })
      .Case([&](math::ExpM1Op) { return b.expm1(x); })
      .Case([&](math::LogOp) { return b.log(x); })
      .Case([&](math::Log1pOp) { return b.log1p(x); })
      .Case([&](math::TanhOp) { return b.tanh(x); })
      .Case([&](math::ErfOp op) {
        return mayBeRough(op) ? b.roughErf(x) : b.erf(x);
      })
      .Case([&](math::ErfcOp op) {
        return mayBeRough(op) ? b.roughErfc(x) : b.erfc(x);
      })
      .Default(Value());
}

namespace {
struct ExpandMathPass : tfimp::impl::ExpandMathPassBase<ExpandMathPass> {
  void runOnOperation() override {
    // A GPU's lanes are threads, for which libclc has these functions.
    getOperation()->walk([](Operation *op) {
      if (isa<math::MathDialect>(op->getDialect()) &&
          !op->getParentOfType<gpu::GPUFuncOp>())
        if (Value replacement = tfimp::expandElementary(op))
          op->getResult(0).replaceAllUsesWith(replacement);
    });
    getOperation()->walk([](arith::MulFOp op) {
      if (Value replacement = expandSwish(op))
        op.replaceAllUsesWith(replacement);
    });
    getOperation()->walk([](arith::DivFOp op) {
      if (math::ExpOp power = matchReverseLogistic(op))
        op.getRhsMutable().set(MathBuilder(op).expPlusOne(power.getOperand()));
    });
    getOperation()->walk<WalkOrder::PostOrder, ReverseIterator>(
        [](Operation *op) {
          if (isOpTriviallyDead(op)) {
            op->erase();
          } else if (Value replacement = expand(op)) {
            op->getResult(0).replaceAllUsesWith(replacement);
            op->erase();
          }
        });
  }
};
} // namespace
