//===- SpelledAttention.h - An attention, as primitives ---------*- C++ -*-===//

#ifndef TFIMPORT_LIB_DIALECT_PRIM_TRANSFORMS_ATTENTION_SPELLEDATTENTION_H
#define TFIMPORT_LIB_DIALECT_PRIM_TRANSFORMS_ATTENTION_SPELLEDATTENTION_H

#include "SpelledSoftmax.h"
#include "TFImport/Dialect/Prim/PrimOps.h"

namespace mlir::tfimp::prim {

/// Two products with a softmax between them.
struct SpelledAttention {
  /// Matches one that starts with `scores`, and that a kernel cannot take as it
  /// is.
  static std::optional<SpelledAttention> match(ContractOp scores);

  ContractOp scores, output;
  /// The first product and all that follows from it, up to the second.
  SetVector<Operation *> ops;
  SpelledSoftmax softmax;
  Value probabilities;
  /// The reads that lead from the logits back to the scores, and from `output`
  /// back to the probabilities.
  SmallVector<OpOperand *> beforeSoftmax, afterSoftmax;
  /// Axes of the scores.
  SmallVector<int64_t> queries, keys;
};

inline ArrayRef<int64_t> getLabels(ContractOp op, unsigned operand) {
  return operand == 0 ? op.getLhsLabels() : op.getRhsLabels();
}

} // namespace mlir::tfimp::prim

#endif // TFIMPORT_LIB_DIALECT_PRIM_TRANSFORMS_ATTENTION_SPELLEDATTENTION_H
