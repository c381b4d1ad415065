//===- Fixed.cpp - Fixed-point numbers ------------------------------------===//

#include "Fixed.h"

using namespace mlir;
using namespace mlir::tfimp;
using namespace mlir::tfimp::prim;

Interval Interval::map(double factor, double term) const {
  if (factor == 0)
    return {term, term};
  double first = low * factor + term, second = high * factor + term;
  return {std::min(first, second), std::max(first, second)};
}

double prim::roundUpToPowerOfTwo(double x) {
  return std::exp2(std::ceil(std::log2(x)));
}

//===----------------------------------------------------------------------===//
// Encodings
//===----------------------------------------------------------------------===//

Encoding Encoding::cover(MLIRContext *context, Width width, Interval range) {
  // The scale of an input or an output must be a normal `float`.
  constexpr double kLeastPeak = 0x1p-90;
  range = range.getPeak() > 0 ? range.join({0, kLeastPeak}) : Interval{0, 1};
  Type storage = IntegerType::get(context, llvm::to_underlying(width));
  if (width == Width::Byte) {
    double scale = float(range.getLength() / UINT8_MAX);
    return {storage, scale, INT8_MIN - std::llround(range.low / scale),
            INT8_MIN, INT8_MAX};
  }
  double peak = roundUpToPowerOfTwo(range.getPeak());
  if (width == Width::Half)
    return {storage, peak / -INT16_MIN, 0, INT16_MIN, INT16_MAX};
  return {storage, peak / kWordLimit, 0, -kWordLimit, kWordLimit};
}

int64_t Encoding::encode(double real) const {
  double steps = std::isnan(real) ? 0 : std::round(real / scale);
  return int64_t(
      std::clamp(steps + double(zero), double(lowest), double(highest)));
}

Fixed Fixed::of(Value integers, const Encoding &encoding) {
  return {integers,
          encoding.lowest,
          encoding.highest,
          {encoding.scale},
          {double(-encoding.zero) * encoding.scale}};
}

Fixed Fixed::of(NarrowBuilder &b, const Literal &compact, Value like,
                const Encoding &encoding) {
  SmallVector<int64_t> values = llvm::map_to_vector(
      getFloats(compact), [&](double real) { return encoding.encode(real); });
  Fixed result = of(
      Integers(b, like).to(encoding.storage).like(compact.getShape(), values),
      encoding);
  result.lowest = *llvm::min_element(values);
  result.highest = *llvm::max_element(values);
  return result;
}

Interval Fixed::getBounds() const {
  Interval steps{double(lowest), double(highest)}, bounds{HUGE_VAL, -HUGE_VAL};
  for (auto [scale, offset] : llvm::zip_equal(scales, offsets))
    bounds = bounds.join(steps.map(scale, offset));
  return limits.clamp(bounds);
}

bool Fixed::isPlain() const {
  return scales.size() == 1 && scales[0] > 0 && limits.low == -HUGE_VAL &&
         limits.high == HUGE_VAL;
}

std::optional<Encoding> Fixed::getEncoding() const {
  // Scales and offsets come from `float` constants.
  constexpr double kTolerance = 1e-4;
  if (!isPlain())
    return std::nullopt;
  Type storage = getElementTypeOrSelf(integers);
  unsigned bits = storage.getIntOrFloatBitWidth();
  int64_t first = storage.isUnsignedInteger() ? 0 : llvm::minIntN(bits);
  int64_t last = first + int64_t(llvm::maxUIntN(bits));
  first = std::max(first, -kWordLimit);
  last = std::min(last, kWordLimit);
  double zero = -offsets[0] / scales[0];
  if (!(std::abs(zero - std::round(zero)) < kTolerance) ||
      std::round(zero) < double(first) || std::round(zero) > double(last))
    return std::nullopt;
  return Encoding{storage, scales[0], std::llround(zero), first, last};
}

//===----------------------------------------------------------------------===//
// Changes that take no code
//===----------------------------------------------------------------------===//

std::optional<Fixed> Fixed::map(ArrayRef<int64_t> compactShape,
                                ArrayRef<double> factors,
                                ArrayRef<double> terms) const {
  Fixed result = *this;
  if (llvm::all_equal(factors) && llvm::all_equal(terms)) {
    if (factors[0] != 0)
      result.limits = limits.map(factors[0], terms[0]);
    else
      result.limits = Fixed().limits;
  } else if (!limits.contains(Fixed().limits)) {
    return std::nullopt;
  } else if (scales.size() == 1) {
    result.shape.assign(compactShape);
    result.scales.assign(factors.size(), scales[0]);
    result.offsets.assign(factors.size(), offsets[0]);
  } else if (ArrayRef(shape) != compactShape) {
    return std::nullopt;
  }
  for (auto [index, scale, offset] :
       llvm::enumerate(result.scales, result.offsets)) {
    size_t own = index % factors.size();
    scale *= factors[own];
    offset = offset * factors[own] + terms[own];
  }
  return result;
}

Fixed Fixed::clamp(Interval range) const {
  Fixed result = *this;
  if (!range.contains(getBounds()))
    result.limits = range.clamp(limits);
  return result;
}

//===----------------------------------------------------------------------===//
// Rescaling
//===----------------------------------------------------------------------===//

namespace {
/// The function `factor * q + term`, of the integers of one channel.
struct Line {
  double at(double q) const { return factor * q + term; }
  double getExtent() const {
    return std::abs(factor) * domain.getPeak() + std::abs(term);
  }
  /// Returns the integer of the domain that comes nearest to giving `y`.
  double solve(double y) const {
    return domain.clamp(factor == 0 ? 0 : std::round((y - term) / factor));
  }

  double factor, term;
  Interval domain;
};

/// Applies a line to each channel of a tensor of `i32`, and rounds.
class Rescaler {
public:
  Rescaler(const Fixed &x, Integers integers, const Encoding &encoding);

  /// Leaves the results within `range`, and tells where they can be.
  Integers build(Interval &range);

private:
  Integers forEachLine(function_ref<double(const Line &)> function) const;
  void shrinkDomains(Interval range);
  bool multiplyExactly(double tolerance);
  void multiplyHigh();

  Integers q;
  ArrayRef<int64_t> shape;
  SmallVector<Line> lines;
  /// What stands for 0, which must come out exactly.
  double zero;
  /// The most that a result is off before it is rounded.
  double error = 0;
};
} // namespace

/// `multiplyHigh` needs lines whose extent is under twice this.
static constexpr double kMaxExtent = 2 * kWordLimit;

Rescaler::Rescaler(const Fixed &x, Integers integers, const Encoding &encoding)
    : q(integers), shape(x.shape), zero(double(encoding.zero)) {
  for (auto [scale, offset] : llvm::zip_equal(x.scales, x.offsets))
    lines.push_back({scale / encoding.scale,
                     offset / encoding.scale + zero,
                     {double(x.lowest), double(x.highest)}});
}

Integers
Rescaler::forEachLine(function_ref<double(const Line &)> function) const {
  return q.like(shape, llvm::map_to_vector(lines, [&](const Line &line) {
                  return int64_t(function(line));
                }));
}

/// Clamps the integers to those that matter, and counts them from their middle.
void Rescaler::shrinkDomains(Interval range) {
  SmallVector<int64_t> centres;
  for (Line &line : lines) {
    double centre = line.solve(range.clamp(zero));
    double first = line.solve(range.low), last = line.solve(range.high);
    Interval needed{std::min(first, last) - 1, std::max(first, last) + 1};
    line.domain = Interval{-INT32_MAX, INT32_MAX}.map(1, centre).clamp(
        line.domain.clamp(needed));
    centres.push_back(int64_t(centre));
  }
  q = q.apply(BinaryKind::Min,
              forEachLine([](const Line &line) { return line.domain.high; }))
          .apply(BinaryKind::Max,
                 forEachLine([](const Line &line) { return line.domain.low; }));
  q = q - q.like(shape, centres);
  // If one step still overshoots, the result saturates anyway.
  constexpr double kMaxFactor = kMaxExtent / 4;
  for (auto [line, centre] : llvm::zip_equal(lines, centres))
    line = {std::clamp(line.factor, -kMaxFactor, kMaxFactor),
            std::clamp(line.at(double(centre)), -kMaxExtent / 2 - 1,
                       kMaxExtent / 2 + 1),
            line.domain.map(1, -double(centre))};
}

/// Builds `(q * a + b) >> n`, if 32 bits are enough to meet the `tolerance`.
bool Rescaler::multiplyExactly(double tolerance) {
  for (int shift = 0; shift < 31; ++shift) {
    double unit = std::exp2(shift), worst = 0;
    auto getFactor = [&](const Line &line) {
      return std::round(line.factor * unit);
    };
    auto getTerm = [&](const Line &line) {
      double pivot = line.solve(zero);
      return std::round(line.at(pivot) * unit) - pivot * getFactor(line);
    };
    for (const Line &line : lines) {
      Line rounded{getFactor(line), getTerm(line), line.domain};
      if (rounded.getExtent() + unit / 2 > INT32_MAX)
        return false;
      for (double end : {line.domain.low, line.domain.high})
        worst =
            std::max(worst, std::abs(rounded.at(end) / unit - line.at(end)));
      if (worst > tolerance)
        break;
    }
    if (worst > tolerance)
      continue;
    Integers terms = forEachLine(
        [&](const Line &line) { return getTerm(line) + std::floor(unit / 2); });
    q = (q * forEachLine(getFactor) + terms) >> shift;
    error = worst;
    return true;
  }
  return false;
}

/// Builds `(mulhi(q << lift, a) + b) >> n`, as TFLite's layers become.
void Rescaler::multiplyHigh() {
  // The bits that are kept below the result's lowest.
  constexpr int kGuardBits = 6;
  double extent = 1, reach = 0;
  for (const Line &line : lines) {
    extent = std::max(extent, line.getExtent());
    reach = std::max(reach, line.domain.getPeak());
  }
  int shift =
      std::clamp(std::ilogb(kMaxExtent) - std::ilogb(extent), 0, kGuardBits);
  auto getLeastLift = [&](const Line &line) {
    return line.factor == 0 ? 0
                            : std::max(std::ilogb(line.factor) + shift + 2, 0);
  };
  int common = *llvm::max_element(llvm::map_to_vector(lines, getLeastLift));
  bool isShared = std::ldexp(reach, common) <= INT32_MAX;
  auto getLift = [&](const Line &line) {
    return isShared ? common : getLeastLift(line);
  };
  Integers factors = forEachLine([&](const Line &line) {
    return Interval{-INT32_MAX, INT32_MAX}.clamp(
        std::round(std::ldexp(line.factor, 32 + shift - getLift(line))));
  });
  Integers terms = forEachLine([&](const Line &line) {
    return std::floor(std::ldexp(line.term + 0.5, shift));
  });
  q = ((q << forEachLine(getLift)).multiplyHigh(factors) + terms) >> shift;
  error = std::ldexp(3, -shift);
}

Integers Rescaler::build(Interval &range) {
  if (llvm::any_of(lines,
                   [](const Line &l) { return l.getExtent() > kMaxExtent; }))
    shrinkDomains(range);
  // No more than 22 bits of a word need be right.
  if (!multiplyExactly(std::max(0x1p-4, range.getLength() * 0x1p-22)))
    multiplyHigh();

  Interval reached{HUGE_VAL, -HUGE_VAL};
  for (const Line &line : lines)
    reached = reached.join(line.domain.map(line.factor, line.term));
  reached = {std::floor(reached.low - error + 0.5),
             std::floor(reached.high + error + 0.5)};
  if (reached.high > range.high)
    q = q.apply(BinaryKind::Min, q.like(int64_t(range.high)));
  if (reached.low < range.low)
    q = q.apply(BinaryKind::Max, q.like(int64_t(range.low)));
  range = range.clamp(reached);
  return q;
}

Fixed Fixed::encode(NarrowBuilder &b, const Encoding &encoding) const {
  Interval range{double(encoding.encode(limits.low)),
                 double(encoding.encode(limits.high))};
  Integers wide = Integers(b, integers).toBits(32);
  Integers rescaled = Rescaler(*this, wide, encoding).build(range);
  bool isUnchanged = Value(rescaled) == Value(wide);
  Fixed result =
      of((isUnchanged ? Integers(b, integers) : rescaled).to(encoding.storage),
         encoding);
  result.lowest = int64_t(range.low);
  result.highest = int64_t(range.high);
  return result;
}
