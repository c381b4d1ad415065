//===- SpelledSoftmax.h - A softmax that a model writes out -----*- C++ -*-===//

#ifndef TFIMPORT_LIB_DIALECT_PRIM_TRANSFORMS_ATTENTION_SPELLEDSOFTMAX_H
#define TFIMPORT_LIB_DIALECT_PRIM_TRANSFORMS_ATTENTION_SPELLEDSOFTMAX_H

#include "mlir/IR/Value.h"

namespace mlir::tfimp::prim {

/// A softmax of `f32`, over the last few axes of its logits.
struct SpelledSoftmax {
  static std::optional<SpelledSoftmax> match(Value probabilities);

  Value logits;
  int64_t numAxes = 0;
  /// Whether it is `exp(x - logsumexp(x))`, and not a quotient.
  bool isLogarithmic = false;
};

} // namespace mlir::tfimp::prim

#endif // TFIMPORT_LIB_DIALECT_PRIM_TRANSFORMS_ATTENTION_SPELLEDSOFTMAX_H
