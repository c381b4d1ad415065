//===- Statistics.cpp - What the samples show of a tensor -----------------===//

#include "Statistics.h"

#include <cmath>

using namespace mlir;
using namespace mlir::tfimp;

/// With fewer channels, a quartile means little.
static constexpr size_t kMinQuartileChannels = 16;
/// Fewer rows at a time are a few samples, and not the tokens of one.
static constexpr int64_t kMinRowsPerValue = 4;
/// With fewer pixels, most have no neighbour on some side.
static constexpr int64_t kMinLikenessRows = 16;

Statistics::Statistics(size_t numChannels)
    : min(numChannels, INFINITY), max(numChannels, -INFINITY),
      sums(numChannels), squares(numChannels), batchMin(min), batchMax(max),
      peakSums(numChannels), peakSquares(numChannels), rowSteps(numChannels),
      channelSteps(numChannels) {}

/// Returns the greatest magnitude, which is not finite if any is not.
static float findPeak(ArrayRef<float> values) {
  // The bits have the same order, and their maximum can be vectorised.
  int32_t peak = 0;
  for (float value : values)
    peak = std::max(peak, llvm::bit_cast<int32_t>(value) & INT32_MAX);
  return llvm::bit_cast<float>(peak);
}

static void addSquaredSteps(const float *from, const float *to, size_t count,
                            double *sums) {
  for (size_t i = 0; i < count; ++i) {
    double step = double(to[i]) - from[i];
    sums[i] += step * step;
  }
}

std::optional<float> Statistics::add(ArrayRef<float> elements,
                                     const void *batch) {
  if (elements.empty())
    return std::nullopt;
  if (currentBatch && currentBatch != batch)
    finishBatch();
  currentBatch = batch;
  ++numValues;
  size_t channels = min.size();
  float *lows = batchMin.data(), *highs = batchMax.data();
  double *totals = sums.data(), *squareTotals = squares.data();
  const float *previous = elements.data();
  for (; !elements.empty(); elements = elements.drop_front(channels)) {
    ArrayRef<float> row = elements.take_front(channels);
    float peak = findPeak(row);
    if (!std::isfinite(peak))
      return *llvm::find_if(row, [](float x) { return !std::isfinite(x); });
    ++numRows;
    if (peak > 0)
      inverseSquares += 1 / (double(peak) * peak);
    const float *values = row.data();
    for (size_t i = 0; i < channels; ++i) {
      float value = values[i];
      lows[i] = value < lows[i] ? value : lows[i];
      highs[i] = value > highs[i] ? value : highs[i];
      totals[i] += value;
      squareTotals[i] += double(value) * value;
    }
    addSquaredSteps(previous, values, channels, rowSteps.data());
    addSquaredSteps(values, values + 1, channels - 1, channelSteps.data() + 1);
    previous = values;
  }
  return std::nullopt;
}

void Statistics::finishBatch() {
  float batchTop = 0;
  for (size_t i : llvm::seq(min.size())) {
    float low = std::exchange(batchMin[i], INFINITY);
    float high = std::exchange(batchMax[i], -INFINITY);
    float peak = std::max(-low, high);
    min[i] = std::min(min[i], low);
    max[i] = std::max(max[i], high);
    peakSums[i] += peak;
    peakSquares[i] += double(peak) * peak;
    batchTop = std::max(batchTop, peak);
  }
  if (batchTop > top)
    numTops = 0;
  top = std::max(top, batchTop);
  numTops += batchTop == top;
  ++numBatches;
  currentBatch = nullptr;
}

static double getDeviation(double sum, double sumOfSquares, double count) {
  double mean = sum / count;
  return std::sqrt(std::max(sumOfSquares / count - mean * mean, 0.0));
}

SmallVector<float> Statistics::measureBatches() const {
  SmallVector<float> deviations;
  // A top that is reached again is a bound of the graph's, as ReLU6 has.
  if (numBatches > 1 && numTops == 1)
    for (auto [sum, sumOfSquares] : llvm::zip_equal(peakSums, peakSquares))
      deviations.push_back(static_cast<float>(
          getDeviation(sum, sumOfSquares, double(numBatches))));
  return deviations;
}

double Statistics::measureChannels() const {
  // Channels that never change, as pruned ones, lose nothing to rounding.
  SmallVector<double> deviations;
  for (auto [low, high, sum, sumOfSquares] :
       llvm::zip_equal(min, max, sums, squares))
    if (double deviation = getDeviation(sum, sumOfSquares, double(numRows));
        low < high && deviation > 0)
      deviations.push_back(deviation);
  if (deviations.size() < kMinQuartileChannels)
    return 0;
  llvm::sort(deviations);
  return deviations.back() / deviations[deviations.size() * 3 / 4];
}

double Statistics::measureRows() const {
  if (numRows < kMinRowsPerValue * numValues)
    return 0;
  return top * std::sqrt(inverseSquares / double(numRows));
}

Likeness Statistics::measureLikeness() const {
  auto count = double(numRows);
  double variance = 0, acrossChannels = 0;
  for (size_t i : llvm::seq(sums.size())) {
    variance += std::pow(getDeviation(sums[i], squares[i], count), 2);
    if (i > 0)
      acrossChannels += std::pow(
          getDeviation(sums[i] - sums[i - 1], channelSteps[i], count), 2);
  }
  // The difference of two unrelated numbers has twice their variance.
  auto correlate = [&](double stepVariance, size_t numSteps) {
    if (variance == 0 || numSteps == 0)
      return 0.0F;
    double ratio = stepVariance / numSteps / (variance / sums.size());
    return static_cast<float>(std::max(1 - ratio / 2, 0.0));
  };
  return {correlate(llvm::sum_of(rowSteps) / count, sums.size()),
          correlate(acrossChannels, sums.size() - 1)};
}

void Statistics::writeTo(prim::RangeOp range) {
  if (currentBatch)
    finishBatch();
  range.setMin(min);
  range.setMax(max);
  range.setMean(llvm::map_to_vector(sums, [&](double sum) {
    return static_cast<float>(sum / double(numRows));
  }));
  SmallVector<float> batches = measureBatches();
  Spread spread{batches, measureChannels(), measureRows(), numRows};
  if (range.getType().getRank() > 2 && numRows >= kMinLikenessRows * numValues)
    spread.alike = measureLikeness();
  range->setAttr(kSpreadAttr, spread.toAttr(range.getContext()));
}
