//===- Multiplier.cpp - Real factors as integers --------------------------===//

#include "Multiplier.h"

#include <algorithm>
#include <cmath>

using namespace mlir::tfimp::tfl;

Multiplier Multiplier::of(double real) {
  // A quotient of two floats may overflow, or be NaN.
  constexpr double kLargest = 0x1p30;
  int shift = 0;
  double fraction = std::frexp(
      std::isnan(real) ? 0 : std::clamp(real, -kLargest, kLargest), &shift);
  int64_t mantissa = std::llround(std::ldexp(fraction, 31));
  if (mantissa > INT32_MAX) {
    mantissa /= 2;
    ++shift;
  }
  return shift < -31 ? Multiplier() : Multiplier{int32_t(mantissa), shift};
}

/// Both functions only rise, so they are equal if they step at the same places.
std::optional<Multiplier> Multiplier::imitate(double real, int64_t bound,
                                              int64_t steps) {
  Multiplier nearest = of(real);
  if (nearest.mantissa == 0)
    return nearest;
  if (nearest.shift > 0)
    return std::nullopt;
  int64_t lowest = 1, highest = INT32_MAX;
  for (int64_t step = 1; step <= steps; ++step) {
    double middle = double(step) - 0.5;
    // This is the first integer that reaches the step, or one past them all.
    auto first = int64_t(std::min(middle / real, double(bound)));
    while (first <= bound && double(first) * real < middle)
      ++first;
    while (double(first - 1) * real >= middle)
      --first;
    // The product with the mantissa must reach this there, and no earlier.
    __int128 needed = __int128(2 * step - 1) << (30 - nearest.shift);
    if (needed > INT64_MAX)
      break;
    if (first > 1)
      highest = std::min(highest, int64_t(needed - 1) / (first - 1));
    if (first > bound)
      break;
    lowest = std::max(lowest, int64_t(needed - 1) / first + 1);
  }
  if (lowest > highest)
    return std::nullopt;
  return Multiplier{int32_t(lowest), nearest.shift};
}

/// Returns an offset with which `map` gives `table`, if there is one.
static std::optional<int64_t> findOffset(const LinearMap &map,
                                         llvm::ArrayRef<int64_t> table,
                                         int64_t low, int64_t high) {
  int64_t reach = 128 * (std::abs(map.lhs) + std::abs(map.rhs));
  int64_t least = INT32_MIN + reach, most = INT32_MAX - reach;
  int64_t unit = int64_t(1) << map.shift;
  for (int64_t a = -128; a < 128 && least <= most; ++a) {
    for (int64_t b = -128; b < 128; ++b) {
      int64_t wanted = table.consume_front();
      int64_t start = wanted * unit - a * map.lhs - b * map.rhs;
      if (wanted > low)
        least = std::max(least, start);
      if (wanted < high)
        most = std::min(most, start + unit - 1);
    }
  }
  return least <= most ? std::optional(least) : std::nullopt;
}

std::optional<LinearMap> LinearMap::fit(llvm::ArrayRef<int64_t> table,
                                        double lhs, double rhs, int64_t low,
                                        int64_t high) {
  if (!(std::abs(lhs) + std::abs(rhs) < 256))
    return std::nullopt;
  for (int shift = 23; shift > 14; --shift) {
    for (int64_t lhsNudge : {0, 1, -1, 2, -2}) {
      for (int64_t rhsNudge : {0, 1, -1, 2, -2}) {
        LinearMap map{std::llround(std::ldexp(lhs, shift)) + lhsNudge,
                      std::llround(std::ldexp(rhs, shift)) + rhsNudge, 0,
                      shift};
        if (std::optional<int64_t> offset = findOffset(map, table, low, high)) {
          map.offset = *offset;
          return map;
        }
      }
    }
  }
  return std::nullopt;
}
