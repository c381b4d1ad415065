//===- PairedWeights.h - For Winograd's inner product -----------*- C++ -*-===//
//
//   x0 w0 + x1 w1 = (x0 + w1) (x1 + w0) - x0 x1 - w0 w1
//
// The last two terms belong to a row and to a column, so a matrix product sums
// them once for each. That trades a multiplication for two additions, which
// some cores do beside their multiply-adds.
//
// A period of the depth is a pair, a plain step, a pair and a plain step, which
// keeps both kinds of units busy. The second pair is negated, so that what the
// pairs add to a sum cancels even if all the data is positive. The steps after
// the last whole period are plain.
//
// A paired sum rounds as if each term were a typical element of its row times a
// typical weight of its column. The plain sum's terms are that large too,
// unless the row's large elements meet only small weights. A row's density,
// (sum |x|)^2 / sum x^2, counts its large elements. If it is at least twice the
// number of small weights, then by Cauchy and Schwarz most of sum |x| meets
// other weights, wherever the small ones lie.
//
// The compiler uses this on constants, and the runtime on replaceable weights.
//
//===----------------------------------------------------------------------===//

#ifndef TFIMPORT_RUNTIME_PAIREDWEIGHTS_H
#define TFIMPORT_RUNTIME_PAIREDWEIGHTS_H

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>
#include <span>
#include <vector>

namespace tfimport::runtime::pairs {

inline constexpr int64_t kPairPeriod = 6;

/// Returns the sign of the pair that starts at `step`, or 0 if none does.
inline float getPairSign(int64_t step, int64_t depth) {
  if (step >= depth - depth % kPairPeriod || step % 3 != 0)
    return 0;
  return step % kPairPeriod == 0 ? 1 : -1;
}

/// Plain sums of products may be exact if one operand has none of these bits.
inline constexpr uint32_t kLowFractionBits = 0xfff;

/// Within these sums of squares, no step overflows or loses bits to underflow.
inline constexpr float kMinPairedEnergy = 0x1p-60F, kMaxPairedEnergy = 0x1p60F;

/// A weight is small below this part of its column's root mean square.
inline constexpr float kSmallWeight = 1.0 / 64;
/// A row needs so many large elements, and so large a part of the depth.
inline constexpr float kMinDensity = 8, kMinDensePart = 1.0 / 16;
/// Rows are scaled to the median column. Rounding errors grow with the ratio of
/// the two, so a column's sum of squares must be within this factor.
inline constexpr float kMaxImbalance = 12;

struct Panel {
  /// `weights` has a row for each step of the depth.
  Panel(std::span<const float> weights, int64_t width, int64_t numColumns);

  /// Returns the least density of a row that is safe to pair with the panel,
  /// once it is scaled to the sum of squares `target`.
  float getMinDensity(float target) const;

  int64_t depth;
  /// For each column.
  std::vector<float> energies;
  std::vector<double> pairSums;
  std::vector<uint32_t> usedBits, numSmall;
};

inline Panel::Panel(std::span<const float> weights, int64_t width,
                    int64_t numColumns)
    : depth(std::ssize(weights) / width), energies(numColumns),
      pairSums(numColumns), usedBits(numColumns), numSmall(numColumns) {
  for (int64_t step = 0; step < depth; ++step) {
    const float *row = &weights[step * width];
    for (int64_t column = 0; column < numColumns; ++column) {
      energies[column] += row[column] * row[column];
      usedBits[column] |= std::bit_cast<uint32_t>(row[column]);
    }
    if (double sign = getPairSign(step, depth); sign != 0)
      for (int64_t column = 0; column < numColumns; ++column)
        pairSums[column] += sign * row[column] * row[column + width];
  }
  float share = kSmallWeight * kSmallWeight / depth;
  for (int64_t step = 0; step < depth; ++step) {
    const float *row = &weights[step * width];
    for (int64_t column = 0; column < numColumns; ++column)
      numSmall[column] += row[column] * row[column] < share * energies[column];
  }
}

inline float Panel::getMinDensity(float target) const {
  auto isBalanced = [&](float energy) {
    return energy > std::max(target / kMaxImbalance, kMinPairedEnergy) &&
           energy < std::min(target * kMaxImbalance, kMaxPairedEnergy);
  };
  auto isLong = [](uint32_t bits) { return (bits & kLowFractionBits) != 0; };
  if (!std::ranges::all_of(energies, isBalanced) ||
      !std::ranges::all_of(usedBits, isLong))
    return INFINITY;
  return std::max(
      {kMinDensity, kMinDensePart * depth, 2.0F * std::ranges::max(numSmall)});
}

inline float findMedianEnergy(std::span<const Panel> panels) {
  std::vector<float> energies = {kMinPairedEnergy};
  for (const Panel &panel : panels)
    for (float energy : panel.energies)
      if (energy > kMinPairedEnergy && energy < kMaxPairedEnergy)
        energies.push_back(energy);
  auto middle = energies.begin() + std::ssize(energies) / 2;
  std::ranges::nth_element(energies, middle);
  return *middle;
}

/// Writes the `pairs` of a `kernel.unpack`. The `packed` weights have the
/// `shape` of its source, and `numColumns` before their padding.
inline void describe(const float *packed, const int64_t *shape,
                     int64_t numColumns, float *next) {
  int64_t width = shape[3], panelSize = shape[2] * width;
  for (int64_t matrix = 0; matrix < shape[0]; ++matrix) {
    std::vector<Panel> panels;
    for (int64_t first = 0; first < numColumns; first += width) {
      panels.emplace_back(std::span(packed, panelSize), width,
                          std::min(width, numColumns - first));
      packed += panelSize;
    }
    float target = findMedianEnergy(panels);
    for (const Panel &panel : panels) {
      std::fill_n(next, width, 0);
      std::ranges::copy(panel.pairSums, next);
      next[width] = panel.getMinDensity(target);
      next[width + 1] = target;
      next += width + 2;
    }
  }
}

} // namespace tfimport::runtime::pairs

#endif // TFIMPORT_RUNTIME_PAIREDWEIGHTS_H
