//===- Measurements.h - What the samples show of each float -----*- C++ -*-===//

#ifndef TFIMPORT_LIB_DIALECT_PRIM_INTEGER_MEASUREMENTS_H
#define TFIMPORT_LIB_DIALECT_PRIM_INTEGER_MEASUREMENTS_H

#include "Fixed.h"

namespace mlir::tfimp::prim {

/// Tells whether `tensor` is known when compiling, and is not empty.
bool isConstant(Value tensor);
/// Returns the compact elements of such a tensor.
Literal readConstant(Value tensor);
/// Returns a range that holds 0, and the elements that are not huge.
Interval findRange(const Literal &values);

struct Measurement {
  /// Returns the range to provide for, which is `headroom` times that seen.
  Interval expect(double headroom) const;
  /// Returns the mean of the channels' variances.
  double getVariance() const;

  /// It holds 0.
  Interval range;
  /// Whether no input can make the tensor leave its range.
  bool isBound = false;
  /// Whether the samples gave only whole numbers.
  bool isWhole = false;
  /// Whether each row sums to 1, as that of a softmax does.
  bool isDistribution = false;
  /// One of each, or one for each index of the last axis.
  SmallVector<double> peaks, means, deviations;
};

class Measurements {
public:
  /// Takes the marks out of `module`. It also moderates the numbers with which
  /// masks take entries out of a softmax.
  explicit Measurements(ModuleOp module);

  /// Returns null if no sample has reached `tensor`.
  const Measurement *find(Value tensor) const {
    auto found = tensors.find(tensor);
    return found == tensors.end() ? nullptr : &found->second;
  }
  bool empty() const { return tensors.empty(); }

  /// Erases the ops that are not needed, and forgets their results.
  void eraseDeadOps(ModuleOp module);

private:
  void take(RangeOp mark);
  void setBound(Value tensor, Interval range);
  void noteSoftmax(UnaryOp exp);
  bool moderateMasks(Value tensor, int depth);

  DenseMap<Value, Measurement> tensors;
};

} // namespace mlir::tfimp::prim

#endif // TFIMPORT_LIB_DIALECT_PRIM_INTEGER_MEASUREMENTS_H
