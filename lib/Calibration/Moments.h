//===- Moments.h - The bounds and moments of any tensor ---------*- C++ -*-===//

#ifndef TFIMPORT_LIB_CALIBRATION_MOMENTS_H
#define TFIMPORT_LIB_CALIBRATION_MOMENTS_H

#include "TFImport/Dialect/Prim/PrimOps.h"

#include <cmath>
#include <vector>

namespace mlir::tfimp {

/// Sums up the values of a tensor for `--integer-only`, for each index of its
/// last axis. It passes over infinities and NaN, which masks, padding and
/// branches that are not chosen may hold.
class Moments {
public:
  explicit Moments(size_t numChannels = 0) : channels(numChannels) {}

  /// Returns whether it has passed over none.
  bool add(ArrayRef<float> elements);
  void writeTo(prim::RangeOp range) const;

private:
  struct Channel {
    float min = INFINITY, max = -INFINITY;
    double count = 0, sum = 0, sumOfSquares = 0;
  };

  std::vector<Channel> channels;
  bool isWhole = true;
};

} // namespace mlir::tfimp

#endif // TFIMPORT_LIB_CALIBRATION_MOMENTS_H
