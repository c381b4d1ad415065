//===- Softmax.h - The arithmetic of a running softmax ----------*- C++ -*-===//
//
// What the attention kernels of all targets do once for each query.
//
//===----------------------------------------------------------------------===//

#ifndef TFIMPORT_CODEGEN_EMIT_SOFTMAX_H
#define TFIMPORT_CODEGEN_EMIT_SOFTMAX_H

#include "TFImport/Codegen/Analysis/Attention.h"
#include "TFImport/Codegen/Emit/LaneBuilder.h"

namespace mlir::tfimp {

/// How a block of keys changes the units of a query's sums.
struct Rescaling {
  /// A block has raised the greatest logit from `before` to `now`.
  Rescaling(LaneBuilder &b, Value before, Value now);

  /// What to subtract from the block's logits.
  Value shift;
  /// What to multiply the earlier sums by.
  Value fade;
};

/// Returns the query's weight for a key, if it had the given probability.
using WeightReader = function_ref<Value(const Index &key, Value probability)>;

/// Returns the factor of a query's outputs, from its greatest logit and the sum
/// of `exp(logit - max)`.
Value buildNormalizer(LaneBuilder &b, const Attention &form, Value max,
                      Value sum, const Index &numKeys, WeightReader readWeight);

} // namespace mlir::tfimp

#endif // TFIMPORT_CODEGEN_EMIT_SOFTMAX_H
