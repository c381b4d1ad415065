//===- Widths.h - Which tensors have 8, 16 or 32 bits -----------*- C++ -*-===//

#ifndef TFIMPORT_LIB_DIALECT_PRIM_INTEGER_WIDTHS_H
#define TFIMPORT_LIB_DIALECT_PRIM_INTEGER_WIDTHS_H

#include "../Narrow/Product.h"
#include "Measurements.h"

namespace mlir::tfimp::prim {

/// Returns the error that rounding to multiples of `step` adds, as a variance.
inline double getRoundingVariance(double step) { return step * step / 12; }

/// Returns `combiner` of the magnitudes of each output channel's `weights`, as
/// compact `f64`.
Literal reduceMagnitudes(Combiner combiner, const Literal &weights,
                         ArrayRef<int64_t> depthAxes);

/// Chooses the products that take bytes, and the tensors that are bytes for
/// them. Other results of convolutions are stored in 16 bits, since they are
/// large, and the rest in words.
class Widths {
public:
  /// Rounding to bytes may add `noise` times the deviation of a result.
  Widths(ModuleOp module, const Measurements &measurements,
         const KeptNodes &int16, double noise);

  bool takesBytes(Operation *product) const {
    return byteProducts.contains(product);
  }
  /// Tells whether bytes serve for the weights, whatever the input has.
  bool hasByteWeights(Operation *product) const {
    return byteWeights.contains(product);
  }
  /// Tells whether bytes serve for the constant `table` of a gather.
  bool suitsBytes(GatherOp op, const Literal &table) const;

  Width get(Value tensor) const;
  /// Returns the width for an argument of the model.
  Width getOfInput(Value argument) const;

private:
  void weigh(const Product &product);
  bool wantsBytes(OpOperand &use) const;
  void noteBytes(Value tensor);
  bool leadsToBytes(Value tensor, const Measurement &input, int depth) const;

  const Measurements &measurements;
  const KeptNodes &int16;
  double noise;
  DenseSet<Operation *> byteProducts, byteWeights;
  /// The results of convolutions, and what is made of them in the same rank.
  DenseSet<Value> featureMaps;
  DenseSet<Value> bytes;
};

} // namespace mlir::tfimp::prim

#endif // TFIMPORT_LIB_DIALECT_PRIM_INTEGER_WIDTHS_H
