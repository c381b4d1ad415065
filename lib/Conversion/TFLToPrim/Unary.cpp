//===- Unary.cpp - Functions of one element -------------------------------===//
//
// A function of a byte becomes a table of 256 entries. So does one that LiteRT
// computes in floating point, which then needs none at run time.
//
//===----------------------------------------------------------------------===//

#include "Expansion.h"
#include "TFImport/Dialect/Prim/Evaluate.h"

#include "llvm/ADT/TypeSwitch.h"

#include <cmath>
#include <numbers>

namespace mlir::tfimp::tfl {

/// Applies a function of real numbers to the quantised `x`, by a table.
static Tensor tabulate(const Input &x, const Encoding &result,
                       function_ref<float(float)> function) {
  TensorBuilder &b = x.values.builder();
  float from = x.scales.front(), to = result.scales.front();
  if (x.getBits() == 16)
    return convert(Interpolation::sample(b, from, x.getZero(), to, function)
                       .apply(toI32(x.values)),
                   result.storage);
  auto [low, high] = result.getRange();
  SmallVector<uint8_t> table;
  for (int64_t byte : getInts(*listBytes(b, x.storage).getConstant())) {
    float real = function(from * float(byte - x.getZero()));
    float steps = std::round(real * (1 / to));
    table.push_back(
        int(std::fmin(std::fmax(steps + float(result.getZero()), low), high)));
  }
  return lookUp(
      b.constant(prim::Literal::get(result.storage, 256, ArrayRef(table))),
      x.values);
}

//===----------------------------------------------------------------------===//
// Functions with straight pieces
//===----------------------------------------------------------------------===//

template <typename Op>
concept Clamping = OneOf<Op, ReluOp, Relu6Op, ReluN1To1Op, Relu0To1Op>;

static bool keepsEncoding(const Encoding &x, const Encoding &result) {
  return x.scales == result.scales && x.zeros == result.zeros;
}

static Tensor apply(Clamping auto op, const Input &x, const Encoding &result) {
  std::string activation = op->getName().stripDialect().upper();
  if (!x.isQuantized())
    return activate(x.values, activation);
  if (keepsEncoding(x, result)) {
    auto [low, high] = result.getRange(activation);
    return clip(x.values, low, high);
  }
  return result.requantize(x.getSteps(),
                           Multiplier::of(x.getScale() / result.getScale()),
                           x.getReach(), activation);
}

static Tensor apply(LeakyReluOp op, const Input &x, const Encoding &result) {
  if (!x.isQuantized())
    return select(x.values > 0, x.values, x.values * op.getAlpha());
  Tensor steps = x.getSteps();
  auto times = [&](float slope) {
    return rescale(steps,
                   Multiplier::of(x.getScale() * slope / result.getScale()),
                   {x.getReach(), result.getZero()});
  };
  return result.store(select(steps >= 0, times(1), times(op.getAlpha())));
}

static Tensor apply(AbsOp, const Input &x, const Encoding &result) {
  return result.requantize(abs(x.getSteps()),
                           Multiplier::of(x.getScale() / result.getScale()),
                           x.getReach());
}

/// In 16 bits: `x` on the result's scale, times a ramp from 0 at -3 to 1 at 3.
static Tensor apply(HardSwishOp, const Input &x, const Encoding &result) {
  if (!x.isQuantized())
    return x.values * clip(x.values + 3, 0, 6) / 6;
  auto narrow = [](Multiplier factor) {
    return std::min<int64_t>((int64_t(factor.mantissa) + (1 << 15)) >> 16,
                             INT16_MAX);
  };
  double fineScale = x.getScale() / 128;
  Multiplier toResult = Multiplier::of(fineScale / result.getScale());
  Multiplier toRamp = Multiplier::of(fineScale / (3.0 / 32768));
  if (toResult.shift > 0 || toRamp.shift > 15)
    return x.values.builder().fail("the scale of its input is too large");

  Tensor fine = x.getSteps() << 7;
  Tensor ramp = kFixed16.multiply(
      kFixed16.shiftSaturating(fine, std::max(toRamp.shift - 1, 0)),
      narrow(toRamp));
  ramp = toRamp.shift > 0 ? kFixed16.shiftSaturating(ramp, 1)
                          : shiftRounding(ramp, -toRamp.shift);
  Tensor product = ((ramp + (1 << 15)) >> 1) *
                   kFixed16.multiply(fine, narrow(toResult)) / (1 << 15);
  return result.store(shiftRounding(product, -toResult.shift) +
                      result.getZero());
}

//===----------------------------------------------------------------------===//
// Curves
//===----------------------------------------------------------------------===//

/// Returns the logistic function at each 24th from 0 on, times 2^16. Each entry
/// is raised by half the error of a chord there, and the last is the limit.
static Tensor getLogisticTable(TensorBuilder &b) {
  auto at = [](double x) { return 65536 / (1 + std::exp(-x / 24)); };
  SmallVector<int64_t> table;
  for (int index : llvm::seq(255)) {
    double chord = (at(index - 0.5) + at(index + 0.5)) / 2;
    table.push_back(std::llround(at(index) + (at(index) - chord) / 2));
  }
  table.push_back(UINT16_MAX);
  return perChannel(b, table, b.i32());
}

/// Returns the 16-bit `x` in steps of 1 / (3 * 2^12).
static Tensor toTableSteps(const Input &x, int largestExactShift) {
  Tensor integers = toI32(x.values);
  double exponent = std::log2(x.getScale());
  if (int shift = int(std::round(exponent)) + 12;
      std::abs(exponent - std::round(exponent)) < 1e-3 && shift >= 0 &&
      shift <= largestExactShift)
    return integers * (3 << shift);
  double factor = x.getScale() * 4096.0 * 3;
  int shift = 0;
  for (; factor <= INT16_MAX / 2.0 && shift <= 30; factor *= 2)
    ++shift;
  return (integers * int64_t(std::min<double>(factor, INT32_MAX)) +
          ((int64_t(1) << shift) >> 1)) >>
         shift;
}

/// Interpolates in that table, at `position` with `bits` of fraction.
static Tensor interpolateLogistic(Tensor position, int bits, int64_t limit) {
  Tensor table = getLogisticTable(position.builder());
  Tensor index = position >> bits;
  Tensor base = gather(table, index);
  Tensor rise =
      (gather(table, index + 1) - base) * (position & ((1 << bits) - 1));
  return select(index >= 255, limit, (base << bits) + rise);
}

static Tensor apply(LogisticOp, const Input &x, const Encoding &result) {
  if (x.getBits() == 8)
    return tabulate(x, result, [](float v) { return 1 / (1 + std::exp(-v)); });
  Tensor steps = toTableSteps(x, /*largestExactShift=*/0);
  Tensor upper = interpolateLogistic(abs(steps), 9, INT16_MAX << 10);
  return convert(select(steps >= 0, upper + 512, (1 << 25) + 511 - upper) >> 10,
                 result.storage);
}

/// For 16 bits it is `2 * logistic(2 * x) - 1`.
static Tensor apply(TanhOp, const Input &x, const Encoding &result) {
  if (x.getBits() == 8)
    return tabulate(x, result, [](float v) { return std::tanh(v); });
  Tensor steps = toTableSteps(x, /*largestExactShift=*/1);
  Tensor upper =
      interpolateLogistic(abs(steps), 8, UINT16_MAX << 8) - (1 << 23);
  return convert(select(steps >= 0, upper + 128, 127 - upper) >> 8,
                 result.storage);
}

static Tensor apply(GeluOp op, const Input &x, const Encoding &result) {
  constexpr auto kRootOfHalf = float(std::numbers::sqrt2 / 2);
  constexpr auto kSlope = float(std::numbers::inv_sqrtpi * std::numbers::sqrt2);
  constexpr float kCubic = 0.044715F;
  if (x.isQuantized())
    return tabulate(x, result, [&](float v) {
      return 0.5F * v *
             (op.getApproximate()
                  ? 1 + std::tanh(kSlope * (v + kCubic * v * v * v))
                  : std::erfc(v * -kRootOfHalf));
    });
  Tensor v = widen(x.values);
  Tensor weight = op.getApproximate()
                      ? 1 + tanh(kSlope * (v + kCubic * v * v * v))
                      : unary(prim::UnaryKind::Erfc, v * -kRootOfHalf);
  return convert(0.5 * v * weight, x.storage);
}

static Tensor apply(EluOp, const Input &x, const Encoding &result) {
  return tabulate(x, result, [](float v) { return v < 0 ? std::expm1(v) : v; });
}

static Tensor apply(ExpOp, const Input &x, const Encoding &result) {
  return tabulate(x, result, [](float v) { return std::exp(v); });
}

static Tensor apply(LogOp, const Input &x, const Encoding &result) {
  float lowest =
      float(result.getRange().low - result.getZero()) * result.scales.front();
  return tabulate(x, result,
                  [&](float v) { return v <= 0 ? lowest : std::log(v); });
}

static Tensor apply(SqrtOp, const Input &x, const Encoding &result) {
  Tensor root = sqrt(maximum(x.dequantize(), 0));
  return result.store(toI32(root / result.getScale()) + result.getZero());
}

static Tensor apply(RsqrtOp, const Input &x, const Encoding &result) {
  if (x.getBits() == 16)
    return tabulate(x, result, [&](float v) {
      return v <= 0 ? INT16_MAX * result.scales.front() : 1 / std::sqrt(v);
    });
  // The root is taken in steps of 2^-20.
  constexpr int kBits = 20;
  Tensor steps = x.getSteps();
  TensorBuilder &b = steps.builder();
  Multipliers inverse = inverseRoot(steps);
  Tensor root =
      rescale(b.scalar(1, b.i32()), {inverse.mantissa, inverse.shift + kBits});
  Multiplier factor =
      Multiplier::of(1.0 / (std::sqrt(x.getScale()) * result.getScale()));
  factor.shift -= kBits;
  return result.store(
      select(steps == 0, INT32_MAX,
             rescale(root, factor, {.offset = result.getZero()})));
}

//===----------------------------------------------------------------------===//
// Any of them
//===----------------------------------------------------------------------===//

template <typename... Ops>
struct UnaryOps {
  static Tensor applyAny(Operation *op, Tensor x) {
    return TypeSwitch<Operation *, Tensor>(op)
        .template Case<Ops...>([&](auto own) {
          return apply(own, {Encoding::of(own.getInput()), x},
                       Encoding::of(own.getOutput()));
        })
        .Default(Tensor());
  }

  static void add(ExpansionTable &table, Expansion expansion) {
    ((table[Ops::getOperationName()] = expansion), ...);
  }
};

using AllUnaryOps =
    UnaryOps<ReluOp, Relu6Op, ReluN1To1Op, Relu0To1Op, LeakyReluOp, AbsOp,
             HardSwishOp, LogisticOp, TanhOp, GeluOp, EluOp, ExpOp, LogOp,
             SqrtOp, RsqrtOp>;

Tensor applyIfUnary(Operation *op, Tensor x) {
  return AllUnaryOps::applyAny(op, std::move(x));
}

static Results expandUnary(Expander &b, Operation *op) {
  Input x = Input::read(b, op->getOperand(0));
  if (isa<SqrtOp, RsqrtOp>(op) && x.getZero() > x.getRange().low)
    b.checkAll(x.values >= x.getZero(), "takes the root of a negative number");
  bool onlyClamps = isa<ReluOp, Relu6Op, ReluN1To1Op, Relu0To1Op>(op) &&
                    keepsEncoding(x, Encoding::of(op->getResult(0)));
  if (!x.isQuantized() || x.getBits() != 8 || onlyClamps)
    return applyIfUnary(op, x.values);
  return lookUp(applyIfUnary(op, listBytes(b, x.storage)), x.values);
}

void addUnaryExpansions(ExpansionTable &table) {
  AllUnaryOps::add(table, expandUnary);
}

} // namespace mlir::tfimp::tfl
