//===- Softmax.h - Softmax and cross-entropy on the last axis ---*- C++ -*-===//
//
// All work in at least single precision, and have gradients that stay finite
// for logits of any size.
//
//===----------------------------------------------------------------------===//

#ifndef TFIMPORT_DIALECT_PRIM_LIBRARY_SOFTMAX_H
#define TFIMPORT_DIALECT_PRIM_LIBRARY_SOFTMAX_H

#include "TFImport/Dialect/Prim/Builder/Builder.h"

namespace mlir::tfimp {

prim::Tensor softmax(prim::Tensor logits);
prim::Tensor logSoftmax(prim::Tensor logits);

struct CrossEntropy {
  prim::Tensor loss;
  /// The gradient of the sum of `loss` for the logits.
  prim::Tensor slope;
};

/// As in TensorFlow, the gradient takes each row of `labels` to sum to 1.
CrossEntropy crossEntropy(prim::Tensor logits, prim::Tensor labels);

/// Checks that `labels` holds an index for each row. The share `smoothing` of
/// each label is spread over all the classes.
CrossEntropy sparseCrossEntropy(prim::Tensor logits, prim::Tensor labels,
                                double smoothing = 0);

} // namespace mlir::tfimp

#endif // TFIMPORT_DIALECT_PRIM_LIBRARY_SOFTMAX_H
