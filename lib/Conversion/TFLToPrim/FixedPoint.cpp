//===- FixedPoint.cpp - Arithmetic that rounds as LiteRT's does -----------===//

#include "FixedPoint.h"

#include "TFImport/Dialect/Prim/Library/Quantized.h"

#include <cmath>
#include <numbers>

using namespace mlir;
using namespace mlir::tfimp;
using namespace mlir::tfimp::prim;
using namespace mlir::tfimp::tfl;

template <typename T>
static Tensor makeVector(TensorBuilder &b, ArrayRef<T> values, Type wide,
                         Type type) {
  if (!values.empty() && llvm::all_equal(values))
    return b.scalar(values.front(), type);
  return convert(b.constant(Literal::get(wide, std::ssize(values), values)),
                 type);
}

Tensor tfl::perChannel(TensorBuilder &b, ArrayRef<int64_t> values, Type type) {
  return makeVector(b, values, b.i64(), type);
}

Tensor tfl::perChannel(TensorBuilder &b, ArrayRef<double> values, Type type) {
  return makeVector(b, values, b.f64(), type);
}

/// Returns a number of `x`'s type for each of `factors`.
static Tensor forEach(const Tensor &x, ArrayRef<Multiplier> factors,
                      function_ref<int64_t(Multiplier)> function) {
  return perChannel(x.builder(), llvm::map_to_vector(factors, function),
                    x.type());
}

Tensor tfl::shiftRounding(Tensor x, Operand amount) {
  TensorBuilder &b = x.builder();
  Tensor count = amount.get(b, x.type());
  Tensor mask = (b.scalar(1, x.type()) << count) - 1;
  // `x >> 31` is -1 for a negative number, which then needs more than half.
  Tensor down = x >> count;
  return select((x & mask) + (x >> 31) > (mask >> 1), down + 1, down);
}

Tensor tfl::countLeadingZeros(Tensor x) {
  Tensor count = x.builder().scalar(0, x.type());
  for (int width : {16, 8, 4, 2, 1}) {
    Tensor isEmpty = (x >> (32 - width)) == 0;
    count = select(isEmpty, count + width, count);
    x = select(isEmpty, x << width, x);
  }
  return count;
}

//===----------------------------------------------------------------------===//
// Rescaling
//===----------------------------------------------------------------------===//

Tensor tfl::rescale(Tensor x, const Multipliers &factors) {
  return shiftRounding(
      kFixed32.multiply(x << maximum(factors.shift, 0), factors.mantissa),
      clip(-factors.shift, 0, 31));
}

/// With two spare bits, the high half of a product has one more bit than the
/// first rounding keeps. Both roundings then become one addition and one shift.
Tensor tfl::rescale(Tensor x, ArrayRef<Multiplier> factors,
                    const Rescaling &rescaling) {
  constexpr int kSpareBits = 2, kValueBits = 31 - kSpareBits;
  auto hasRoom = [&](Multiplier factor) {
    return factor.mantissa >= 0 && factor.shift < kValueBits &&
           rescaling.bound < 1 << (kValueBits - std::max(factor.shift, 0));
  };
  if (!llvm::all_of(factors, hasRoom))
    return rescale(x, {forEach(x, factors, std::mem_fn(&Multiplier::mantissa)),
                       forEach(x, factors, std::mem_fn(&Multiplier::shift))}) +
           rescaling.offset;

  // A smaller factor leaves nothing of such a number.
  SmallVector<Multiplier> kept(factors);
  for (Multiplier &factor : kept)
    if (factor.shift < -kValueBits)
      factor = {};
  auto getDrop = [](Multiplier factor) { return std::max(-factor.shift, 0); };
  bool joinsOffset = llvm::all_of(kept, [&](Multiplier factor) {
    return std::abs(rescaling.offset) << getDrop(factor) < 1 << 27;
  });
  auto getNudge = [&](bool isNegative) {
    return forEach(x, kept, [&](Multiplier factor) {
      int64_t unit = int64_t(2) << getDrop(factor);
      int64_t second =
          getDrop(factor) == 0 ? 0 : unit / 2 - (isNegative ? 2 : 0);
      return 1 + second + (joinsOffset ? rescaling.offset * unit : 0);
    });
  };
  Tensor high =
      multiplyHigh(x << forEach(x, kept,
                                [](Multiplier factor) {
                                  return std::max(factor.shift, 0) + kSpareBits;
                                }),
                   forEach(x, kept, std::mem_fn(&Multiplier::mantissa)));
  Tensor nudge = rescaling.dropsNegatives
                     ? getNudge(false)
                     : select(x < 0, getNudge(true), getNudge(false));
  Tensor result = (high + nudge) >> forEach(x, kept, [&](Multiplier factor) {
                    return getDrop(factor) + 1;
                  });
  return joinsOffset ? result : result + rescaling.offset;
}

Tensor tfl::rescaleWide(Tensor x, ArrayRef<Multiplier> factors) {
  Tensor mantissa = forEach(x, factors, [](Multiplier factor) {
    return std::min<int64_t>((int64_t(factor.mantissa) + (1 << 15)) >> 16,
                             INT16_MAX);
  });
  Tensor drop = forEach(x, factors, [](Multiplier factor) {
    return std::max(15 - factor.shift, 1);
  });
  Tensor half = x.builder().scalar(1, x.type()) << (drop - 1);
  return toI32((x * mantissa + half) >> drop);
}

/// Multiplies by the 53 bits of each factor, 18 at a time, and rounds as the
/// product of two doubles and then `round` do. Results saturate at `steps`.
static Tensor multiplyLikeDouble(Tensor x, ArrayRef<double> factors,
                                 int64_t steps) {
  constexpr int kLimbBits = 18, kMantissaBits = 53, kMagnitudeBits = 44;
  // Beyond these, every result but 0 saturates, or every one is 0.
  constexpr double kLargest = UINT16_MAX, kSmallest = 0x1p-46;
  TensorBuilder &b = x.builder();
  SmallVector<int64_t> limbs[3], drops;
  for (double factor : factors) {
    int exponent = 0;
    double fraction = std::frexp(
        factor >= kSmallest ? std::min(factor, kLargest) : 0, &exponent);
    auto mantissa = int64_t(std::ldexp(fraction, kMantissaBits));
    for (auto [index, limb] : llvm::enumerate(limbs))
      limb.push_back((mantissa >> index * kLimbBits) & ((1 << kLimbBits) - 1));
    drops.push_back(kMantissaBits - 2 * kLimbBits - exponent);
  }
  constexpr int64_t kLimit = int64_t(1) << kMagnitudeBits;
  Tensor magnitude = abs(clip(convert(x, b.i64()), -kLimit, kLimit));
  auto multiply = [&](int index) {
    return magnitude * perChannel(b, limbs[index], b.i64());
  };
  Tensor low = multiply(0), middle = multiply(1), high = multiply(2);
  auto join = [&](Tensor lowest) {
    return high + ((middle + (lowest >> kLimbBits)) >> kLimbBits);
  };
  // A product that is within half its last place of a tie is rounded to it.
  Tensor ones = join(low);
  for (int distance : {1, 2, 4, 8, 16, 32})
    ones = ones | (ones >> distance);
  Tensor halfPlace = (ones + 1) >> (kMantissaBits + 1 - 2 * kLimbBits);
  Tensor halves = join(low + halfPlace) >> (perChannel(b, drops, b.i64()) - 1);
  Tensor result = toI32(minimum((halves + 1) >> 1, steps));
  return select(x < 0, -result, result);
}

Tensor tfl::rescaleAsDouble(Tensor x, ArrayRef<double> factors, int64_t steps,
                            const Rescaling &rescaling) {
  TensorBuilder &b = x.builder();
  // The high half must have a bit below the result's lowest.
  auto getLift = [](Multiplier factor) {
    return std::max(factor.shift + 2, 0);
  };
  auto getDrop = [&](Multiplier factor) {
    return getLift(factor) - factor.shift - 1;
  };
  SmallVector<Multiplier> exact;
  if (x.type() == b.i32() && steps <= UINT8_MAX) {
    for (double real : factors) {
      std::optional<Multiplier> factor =
          Multiplier::imitate(real, rescaling.bound, steps);
      if (factor && factor->mantissa == 0)
        factor->shift = -2;
      if (!factor || rescaling.bound << getLift(*factor) > INT32_MAX)
        break;
      exact.push_back(*factor);
    }
  }
  if (exact.size() != factors.size() && steps <= UINT16_MAX)
    return multiplyLikeDouble(x, factors, steps) + rescaling.offset;
  if (exact.size() != factors.size()) {
    Tensor product = convert(x, b.f64()) * perChannel(b, factors, b.f64());
    return toI32(roundHalfAway(clip(product, -steps, steps))) +
           rescaling.offset;
  }

  Tensor magnitude = rescaling.dropsNegatives ? x : abs(x);
  if (llvm::any_of(exact, getLift))
    magnitude = magnitude << forEach(x, exact, getLift);
  Tensor half = forEach(x, exact, [&](Multiplier factor) {
    return int64_t(1) << (getDrop(factor) - 1);
  });
  Tensor result =
      (multiplyHigh(magnitude,
                    forEach(x, exact, std::mem_fn(&Multiplier::mantissa))) +
       half) >>
      forEach(x, exact, getDrop);
  if (!rescaling.dropsNegatives)
    result = select(x < 0, -result, result);
  return result + rescaling.offset;
}

//===----------------------------------------------------------------------===//
// Functions
//===----------------------------------------------------------------------===//

int64_t FixedPoint::constant(double real, int integerBits) const {
  // A constant of 16 bits is rounded from the one of 32.
  double wide = std::round(std::ldexp(real, 31 - integerBits));
  return std::min<int64_t>(std::llround(std::ldexp(wide, bits - 32)),
                           getHighest());
}

Tensor FixedPoint::multiply(Tensor x, Operand y) const {
  if (bits == 16)
    return (x * y + (1 << 14)) >> 15;
  // The top two bits of the low half round the result.
  Tensor carry = ((((x * y) >> 30) & 3) + 1) >> 1;
  return (multiplyHigh(x, y) << 1) + carry;
}

Tensor FixedPoint::shiftSaturating(Tensor x, int amount) const {
  if (amount == 0)
    return x;
  int64_t limit = getHighest() >> amount;
  return select(x > limit, getHighest(), maximum(x, -limit - 1) << amount);
}

/// A polynomial around -1/8 covers the first quarter. Each bit of what is left
/// of `x` then contributes a constant factor.
Tensor FixedPoint::exp(Tensor x, int integerBits) const {
  int fractionBits = bits - 1 - integerBits;
  int64_t quarter = int64_t(1) << (fractionBits - 2);
  Tensor part = (x & (quarter - 1)) - quarter;
  Tensor t = shiftSaturating(part, integerBits) + constant(0.125);
  Tensor square = multiply(t, t);
  Tensor third =
      multiply(shiftRounding(multiply(square, square), 2) + multiply(square, t),
               constant(1.0 / 3));
  int64_t centre = constant(std::exp(-0.125));
  Tensor result =
      multiply(t + shiftRounding(third + square, 1), centre) + centre;
  if (bits == 16)
    result = minimum(result, getHighest());

  constexpr int kMostBits = 5;
  Tensor rest = part - x;
  for (int power = -2; power < std::min(integerBits, kMostBits); ++power)
    result = select((rest & (int64_t(1) << (fractionBits + power))) != 0,
                    multiply(result, constant(std::exp(-std::ldexp(1, power)))),
                    result);
  if (integerBits > kMostBits)
    result = select(x < constant(-(1 << kMostBits), integerBits), 0, result);
  return select(x == 0, getHighest(), result);
}

/// Three steps of Newton's method.
Tensor FixedPoint::twiceInverseOfOnePlus(Tensor x) const {
  Tensor half = (x >> 1) + constant(0.5);
  Tensor guess =
      multiply(half, constant(-32.0 / 17, 2)) + constant(48.0 / 17, 2);
  for ([[maybe_unused]] int step : llvm::seq(3))
    guess =
        guess + shiftSaturating(
                    multiply(guess, constant(1, 2) - multiply(half, guess)), 2);
  return guess;
}

Tensor FixedPoint::logistic(Tensor x, int integerBits) const {
  Tensor upper =
      shiftSaturating(twiceInverseOfOnePlus(exp(-abs(x), integerBits)), 1);
  return select(x == 0, constant(0.5),
                select(x > 0, upper, getHighest() - upper));
}

Tensor FixedPoint::tanh(Tensor x, int integerBits) const {
  Tensor magnitude = shiftSaturating(
      twiceInverseOfOnePlus(exp(-abs(x), integerBits + 1)) - constant(1, 2), 2);
  return select(x == 0, 0, select(x < 0, -magnitude, magnitude));
}

Multipliers tfl::reciprocal(Tensor x) {
  Tensor zeros = countLeadingZeros(x);
  Tensor fraction = (x << zeros) & INT32_MAX;
  return {kFixed32.shiftSaturating(kFixed32.twiceInverseOfOnePlus(fraction), 1),
          zeros - 31};
}

/// Five steps of Newton's method with three integer bits, on `x` moved by pairs
/// of bits into `[2^27, 2^29)`.
Multipliers tfl::inverseRoot(Tensor x) {
  constexpr FixedPoint q = kFixed32;
  Tensor pairs = ((countLeadingZeros(x) - 1) >> 1) - 1;
  Tensor moved = select(pairs < 0, x >> 2, x << (pairs * 2));
  Tensor half = shiftRounding(moved >> 1, 1);
  Tensor guess = x.builder().scalar(q.constant(1, 3), x.type());
  for ([[maybe_unused]] int step : llvm::seq(5)) {
    Tensor cube =
        q.shiftSaturating(q.multiply(q.multiply(guess, guess), guess), 6);
    guess = q.shiftSaturating(
        q.multiply(guess, q.constant(1.5, 3)) - q.multiply(half, cube), 3);
  }
  Tensor shift = pairs - 11;
  Tensor mantissa = q.multiply(guess, q.constant(std::sqrt(0.5)))
                    << maximum(shift, 0);
  return {select(x <= 1, INT32_MAX, mantissa),
          select(x <= 1, 0, minimum(shift, 0))};
}

/// `x` is a power of the root of 2, times a number near `2^(-1/4)`, whose
/// logarithm a rational function gives.
Tensor tfl::logarithm(Tensor x, int integerBits, int resultIntegerBits) {
  constexpr FixedPoint q = kFixed32;
  int sumBits = resultIntegerBits + 1;
  int64_t rootOfHalf = q.constant(std::sqrt(0.5));
  int64_t quarter = q.constant(0.25, sumBits);
  Tensor zeros = countLeadingZeros(x);
  Tensor headroom = countLeadingZeros(q.multiply(x, rootOfHalf)) - 1;
  Tensor lifted = x << headroom;
  Tensor r =
      minimum(q.shiftSaturating(q.multiply(x << (zeros - 1), rootOfHalf), 1),
              select(headroom >= zeros, INT32_MAX, lifted));
  Tensor power =
      maximum(((integerBits - zeros) << (31 - sumBits)) + quarter,
              ((integerBits - headroom) << (31 - sumBits)) - quarter);

  double root = std::pow(2, 0.25);
  int64_t centre = q.constant(1 / root);
  Tensor mean = ((r - centre + 1) >> 1) + centre;
  Tensor d = (r - centre) * 2;
  Tensor square = q.multiply(d, d);
  Tensor numerator = q.multiply(d, r) + q.multiply(q.multiply(d, square),
                                                   q.constant(root * 11 / 240));
  Tensor excess =
      q.multiply(mean, d + q.multiply(square, q.constant(root / 20)) +
                           q.constant(2 / root - root)) +
      q.multiply(d, q.constant(root / 4));
  Tensor inverse = q.shiftSaturating(q.twiceInverseOfOnePlus(excess), 1);
  return q.shiftSaturating(
      q.multiply(power, q.constant(std::numbers::ln2)) +
          q.multiply(shiftRounding(numerator, sumBits), inverse),
      1);
}
