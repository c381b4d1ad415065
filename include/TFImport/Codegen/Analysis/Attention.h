//===- Attention.h - Recognising softmax(Q K) V -----------------*- C++ -*-===//

#ifndef TFIMPORT_CODEGEN_ANALYSIS_ATTENTION_H
#define TFIMPORT_CODEGEN_ANALYSIS_ATTENTION_H

#include "TFImport/Codegen/Analysis/KernelBody.h"
#include "TFImport/Codegen/Analysis/LinalgForms.h"

namespace mlir::tfimp {

/// Two products with a softmax between them. Each tensor on the way has an axis
/// of queries and one of keys, and is read by nothing else.
///
///   scores        = queries x keys
///   logits        = scores, after any scale, bias and mask
///   probabilities = softmax(logits), along the keys
///   weights       = probabilities, times any mask or dropout
///   output        = weights x values
struct Attention {
  /// `op` is the last product. Stages on the way make no difference.
  static std::optional<Attention> match(Operation *op);
  /// Returns the attention of a kernel, if that has all the kernel's stages.
  /// The rows of `output` are then just the queries: heads that share their
  /// keys count as its batch.
  static std::optional<Attention> of(const KernelBody &body);

  Value getScores() const { return scores.op->getResult(0); }

  Contraction scores, output;
  Value logits, probabilities;
  /// The softmax's greatest logit and its sum.
  std::array<Value, 2> reductions;
  /// The reads that lead from the weights back to the probabilities, and from
  /// the logits back to the scores.
  SmallVector<OpOperand *> afterSoftmax, beforeSoftmax;
  /// All that lies between the operands of `scores` and `output`.
  SmallVector<Value> tensors;
  /// Loops of `output`.
  unsigned queryLoop = 0, keyLoop = 0;
  /// Whether each logit only rises, or only falls, as its score rises.
  bool isMonotonic = true;
  /// Whether a logit depends on more than its score.
  bool hasMask = false;
  /// Whether a weight can be 0 though its probability is a NaN.
  bool dropsWeights = false;
  /// Whether the softmax is `exp(x - logsumexp(x))`, which rounds the logarithm
  /// of the sum to the precision of the greatest logit.
  bool roundsLogSum = false;
};

} // namespace mlir::tfimp

#endif // TFIMPORT_CODEGEN_ANALYSIS_ATTENTION_H
