//===- Statistics.h - What the samples show of a tensor ---------*- C++ -*-===//

#ifndef TFIMPORT_LIB_CALIBRATION_STATISTICS_H
#define TFIMPORT_LIB_CALIBRATION_STATISTICS_H

#include "TFImport/Dialect/Prim/PrimOps.h"
#include "TFImport/Support/Spread.h"

#include <vector>

namespace mlir::tfimp {

/// Sums up the values of a tensor, whose last axis is its channels. It keeps a
/// few numbers for each channel.
class Statistics {
public:
  explicit Statistics(size_t numChannels = 0);

  /// Adds a value of the tensor. Those of one `batch` must come together.
  /// Returns the first element that is not finite, if there is one.
  std::optional<float> add(ArrayRef<float> elements, const void *batch);

  /// Writes the bounds, the means and the spread. There must have been a row.
  void writeTo(prim::RangeOp range);

private:
  void finishBatch();
  SmallVector<float> measureBatches() const;
  double measureChannels() const;
  double measureRows() const;
  Likeness measureLikeness() const;

  /// For each channel.
  std::vector<float> min, max;
  std::vector<double> sums, squares;

  /// For each channel: its bounds in the current batch, and the sums of its
  /// peaks and of their squares in the earlier ones.
  std::vector<float> batchMin, batchMax;
  std::vector<double> peakSums, peakSquares;
  const void *currentBatch = nullptr;
  int64_t numBatches = 0;

  /// The greatest magnitude, and how many batches have reached it.
  float top = 0;
  int64_t numTops = 0;

  int64_t numValues = 0, numRows = 0;
  /// The sum of 1 / peak², over the rows that are not all zeros.
  double inverseSquares = 0;

  /// For each channel, the sums of the squared differences of its elements from
  /// those of the row before, and from those of the channel before.
  std::vector<double> rowSteps, channelSteps;
};

} // namespace mlir::tfimp

#endif // TFIMPORT_LIB_CALIBRATION_STATISTICS_H
