//===- Tables.cpp - Functions as tables with interpolation ----------------===//

#include "Tables.h"

using namespace mlir;
using namespace mlir::tfimp;
using namespace mlir::tfimp::prim;

/// Returns the function's values at `count` arguments, saturated.
static SmallVector<double> sample(const Curve &curve, int64_t count,
                                  function_ref<double(int64_t)> getArgument) {
  SmallVector<double> values =
      curve.evaluate(llvm::map_to_vector(llvm::seq(count), getArgument));
  for (double &value : values)
    value = curve.limits.clamp(std::isnan(value) ? 0 : value);
  return values;
}

void Table::setEntries(ArrayRef<double> values, int64_t limit) {
  double peak = 0;
  for (double value : values)
    peak = std::max(peak, std::abs(value));
  scale = roundUpToPowerOfTwo(peak > 0 ? peak : 1) / double(limit);
  for (double value : values)
    entries.push_back(std::llround(value / scale));
}

//===----------------------------------------------------------------------===//
// Even steps
//===----------------------------------------------------------------------===//

/// Returns `range` without the ends along which the function is level.
static Interval trim(const Curve &curve, Interval range) {
  constexpr int64_t kSteps = 1023;
  double step = range.getLength() / kSteps, slack = curve.tolerance * 0x1p-10;
  auto at = [&](int64_t index) { return range.low + double(index) * step; };
  SmallVector<double> values = sample(curve, kSteps + 1, at);
  int64_t first = 0, last = kSteps;
  while (first < last && std::abs(values[first + 1] - values.front()) <= slack)
    ++first;
  while (first < last && std::abs(values[last - 1] - values.back()) <= slack)
    --last;
  if (first == last)
    return range;
  Interval rest{at(first), last == kSteps ? range.high : at(last)};
  return rest.getLength() < range.getLength() / 16 && rest.getLength() > 1e-9
             ? trim(curve, rest)
             : rest;
}

static Interval chooseDomain(const Curve &curve) {
  Interval trimmed = trim(curve, curve.outer);
  Interval domain{
      trimmed.low > curve.outer.low ? trimmed.low : curve.domain.low,
      trimmed.high < curve.outer.high ? trimmed.high : curve.domain.high};
  if (domain.getLength() > 0)
    return domain;
  return curve.domain.getLength() > 0 ? curve.domain : Interval{0, 1};
}

static std::optional<Encoding> encodeDomain(MLIRContext *context,
                                            Interval domain) {
  double scale = domain.getLength() / UINT16_MAX;
  if (domain.getPeak() / scale > INT32_MAX)
    return std::nullopt;
  return Encoding{IntegerType::get(context, 32), scale,
                  std::llround(-domain.low / scale), 0, UINT16_MAX};
}

std::optional<Table> Table::fitEvenly(MLIRContext *context,
                                      const Curve &curve) {
  // Arguments have 16 bits. Every fourth is tried, and tables have from 16 to
  // 4,096 steps.
  constexpr int kSkippedBits = 2, kMostBits = 12, kFewestBits = 4;
  constexpr int64_t kCount = (1 << (16 - kSkippedBits)) + 1;
  for (Interval domain : {chooseDomain(curve), trim(curve, curve.domain)}) {
    std::optional<Encoding> input =
        domain.getLength() > 0 ? encodeDomain(context, domain) : std::nullopt;
    if (!input)
      continue;
    auto at = [&](int64_t index) {
      return double((index << kSkippedBits) - input->zero) * input->scale;
    };
    SmallVector<double> values = sample(curve, kCount, at);
    auto meetsTolerance = [&](int64_t step) {
      return llvm::all_of(llvm::seq(kCount - 1), [&](int64_t index) {
        int64_t start = index / step * step;
        double line = std::lerp(values[start], values[start + step],
                                double(index - start) / double(step));
        return std::abs(line - values[index]) <= curve.tolerance ||
               !curve.seen.contains({at(index), at(index)});
      });
    };
    for (int bits = kMostBits; bits >= kFewestBits; --bits) {
      int64_t step = 1 << (bits - kSkippedBits);
      if (!meetsTolerance(step))
        continue;
      SmallVector<double> kept;
      for (int64_t index = 0; index < kCount; index += step)
        kept.push_back(values[index]);
      Table table;
      table.input = *input;
      table.stepBits = bits;
      table.setEntries(kept, kWordLimit >> bits);
      return table;
    }
  }
  return std::nullopt;
}

//===----------------------------------------------------------------------===//
// Steps that grow. An argument's index is its exponent and the top bits of its
// mantissa, as if it were a float.
//===----------------------------------------------------------------------===//

static constexpr int kOctaveBits = 4, kOctave = 1 << kOctaveBits;

static int64_t getArgumentOfEntry(int64_t index) {
  int64_t exponent = std::max<int64_t>(index / kOctave - 1, 0);
  return (index - exponent * kOctave) << exponent;
}

std::optional<Table> Table::fitByOctaves(MLIRContext *context,
                                         const Curve &curve, bool isForced) {
  constexpr double kRelativeTolerance = 0x1p-9;
  Table table;
  table.input = Encoding::cover(context, Width::Word, {0, curve.outer.high});
  table.input.lowest = 0;
  int64_t count = (llvm::Log2_64(kWordLimit) - kOctaveBits + 1) * kOctave + 2;
  auto at = [&](int64_t index) {
    return double(getArgumentOfEntry(index)) * table.input.scale;
  };
  auto between = [&](int64_t index) { return (at(index) + at(index + 1)) / 2; };
  SmallVector<double> values = sample(curve, count, at);
  SmallVector<double> middles = sample(curve, count - 1, between);
  // The first entries are neighbours, with no argument between them.
  for (int64_t index = 2 * kOctave; index + 1 < count && !isForced; ++index)
    if (between(index) <= curve.seen.high &&
        std::abs((values[index] + values[index + 1]) / 2 - middles[index]) >
            std::max(curve.tolerance,
                     std::abs(middles[index]) * kRelativeTolerance))
      return std::nullopt;
  table.setEntries(values, kWordLimit);
  return table;
}

//===----------------------------------------------------------------------===//
// Looking up
//===----------------------------------------------------------------------===//

Fixed Table::apply(NarrowBuilder &b, const Fixed &argument) const {
  Value table = b.constant(
      expand(packIntegers(b.getI32Type(), std::ssize(entries), entries),
             std::ssize(entries)));
  Integers x(b, argument.integers);
  Fixed result{.lowest = *llvm::min_element(entries),
               .highest = *llvm::max_element(entries),
               .scales = {scale}};
  if (stepBits) {
    int64_t step = 1 << *stepBits;
    Integers index = x >> *stepBits, base = index.lookUp(table);
    Integers rise = (index + 1).lookUp(table) - base;
    result.integers = (base << *stepBits) + rise * (x & (step - 1));
    result.lowest *= step;
    result.highest *= step;
    result.scales[0] /= double(step);
    return result;
  }
  Integers exponent = x.like(0);
  for (int width : {16, 8, 4, 2, 1}) {
    Integers rest = x >> (exponent + (width + kOctaveBits));
    exponent = rest.compare(Predicate::NE, x.like(0))
                   .select(exponent + width, exponent);
  }
  Integers mantissa = x >> exponent;
  Integers index = (exponent << kOctaveBits) + mantissa;
  Integers fraction = (x - (mantissa << exponent)) << (x.like(31) - exponent);
  Integers base = index.lookUp(table);
  Integers rise = (index + 1).lookUp(table) - base;
  result.integers = base + (rise << 1).multiplyHigh(fraction);
  return result;
}
