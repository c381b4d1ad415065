//===- Pairs.cpp - Weights for Winograd's inner product -------------------===//
//
// A paired sum rounds as if each term were a typical element of its row times a
// typical weight of its column. The plain sum's terms are that large too,
// unless the row's large elements meet only small weights. A row's density,
// (sum |x|)^2 / sum x^2, counts its large elements. If it is at least twice the
// number of small weights, then by Cauchy and Schwarz most of sum |x| meets
// other weights, wherever the small ones lie.
//
//===----------------------------------------------------------------------===//

#include "Pairs.h"

#include "Weights.h"

#include "mlir/IR/BuiltinTypes.h"

#include <bit>
#include <cmath>

using namespace mlir;
using namespace mlir::tfimp::cpu;

/// A weight is small below this part of its column's root mean square.
static constexpr float kSmallWeight = 1.0 / 64;
/// A row needs so many large elements, and so large a part of the depth.
static constexpr float kMinDensity = 8, kMinDensePart = 1.0 / 16;
/// Rows are scaled to the median column. Rounding errors grow with the ratio of
/// the two, so a column's sum of squares must be within this factor.
static constexpr float kMaxImbalance = 12;

namespace {
struct Panel {
  /// `weights` has a row for each step of the depth.
  Panel(ArrayRef<float> weights, int64_t width, int64_t numColumns);

  /// Returns the least density of a row that is safe to pair with the panel,
  /// once it is scaled to the sum of squares `target`.
  float getMinDensity(float target) const;

  int64_t depth;
  /// For each column.
  std::vector<float> energies;
  std::vector<double> pairSums;
  std::vector<uint32_t> usedBits, numSmall;
};
} // namespace

Panel::Panel(ArrayRef<float> weights, int64_t width, int64_t numColumns)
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

float Panel::getMinDensity(float target) const {
  auto isBalanced = [&](float energy) {
    return energy > std::max(target / kMaxImbalance, kMinPairedEnergy) &&
           energy < std::min(target * kMaxImbalance, kMaxPairedEnergy);
  };
  auto isLong = [](uint32_t bits) { return (bits & kLowFractionBits) != 0; };
  if (!llvm::all_of(energies, isBalanced) || !llvm::all_of(usedBits, isLong))
    return INFINITY;
  return std::max({kMinDensity, kMinDensePart * depth,
                   2.0F * *llvm::max_element(numSmall)});
}

static float findMedianEnergy(ArrayRef<Panel> panels) {
  std::vector<float> energies = {kMinPairedEnergy};
  for (const Panel &panel : panels)
    for (float energy : panel.energies)
      if (energy > kMinPairedEnergy && energy < kMaxPairedEnergy)
        energies.push_back(energy);
  auto middle = energies.begin() + std::ssize(energies) / 2;
  std::ranges::nth_element(energies, middle);
  return *middle;
}

TypedAttr tfimp::cpu::describePairs(ElementsAttr packed, int64_t numColumns) {
  ArrayRef<int64_t> shape = packed.getShapedType().getShape();
  int64_t width = shape[3], panelSize = shape[2] * width;
  ArrayRef rest(reinterpret_cast<const float *>(getBytes(packed).data()),
                packed.getNumElements());
  auto type = RankedTensorType::get({shape[0], shape[1], width + 2},
                                    packed.getElementType());
  return createWeights(type, "pairs", [&](MutableArrayRef<char> bytes) {
    auto *next = reinterpret_cast<float *>(bytes.data());
    for (int64_t matrix = 0; matrix < shape[0]; ++matrix) {
      std::vector<Panel> panels;
      for (int64_t first = 0; first < numColumns; first += width) {
        panels.emplace_back(rest.take_front(panelSize), width,
                            std::min(width, numColumns - first));
        rest = rest.drop_front(panelSize);
      }
      float target = findMedianEnergy(panels);
      for (const Panel &panel : panels) {
        llvm::copy(panel.pairSums, next);
        next[width] = panel.getMinDensity(target);
        next[width + 1] = target;
        next += width + 2;
      }
    }
  });
}
