//===- RunningSoftmax.h - A softmax, a block of keys at a time --*- C++ -*-===//
//
// Each query keeps its greatest logit so far, and the sum of the exponentials
// relative to that. When a block raises the former, what has been summed is
// faded by the exponential of the difference.
//
//===----------------------------------------------------------------------===//

#ifndef TFIMPORT_LIB_CODEGEN_CPU_SCHEDULES_RUNNINGSOFTMAX_H
#define TFIMPORT_LIB_CODEGEN_CPU_SCHEDULES_RUNNINGSOFTMAX_H

#include "Schedules.h"
#include "TFImport/Codegen/Analysis/Attention.h"

namespace mlir::tfimp::cpu {

/// Queries are numbered within their task's block, and keys within theirs.
class RunningSoftmax {
public:
  /// Allocates the scratch of a task, whose head and first query are in the
  /// iteration `loops` of the output product.
  RunningSoftmax(Kernel &kernel, const Attention &form,
                 AttentionSchedule schedule, Indices loops);

  /// Returns the iteration of the scores' product for a query and a key.
  Indices locateScore(const Index &query, const Index &key);

  void reset(const Index &numQueries);
  /// Turns the `scores` of a strip of queries into their `weights`, which are
  /// yet to be divided by the sum.
  void update(const Span &queries);
  /// Returns what `update` has multiplied the sum of its query `number` by.
  Value loadFade(const Index &number);
  /// Returns the factor of the outputs, once all the keys have been taken.
  Value loadNormalizer(const Index &query);

  /// Returns whether `update` would give weights of exactly 0 and change
  /// nothing, for any scores of a query within plus or minus its bound. It is
  /// false if a bound is not finite.
  Value isMasked(const Span &queries, function_ref<Value(const Index &)> bound);

  /// The current block.
  Span keys;
  /// For a strip, with a row of `block_n` for each query.
  Value scores, weights;

private:
  Position locateWeight(const Index &query, const Index &key);
  Position trace(Position position, ArrayRef<OpOperand *> path);
  Value readLogit(const Index &query, const Index &key, Value score);
  Value readWeight(const Index &query, const Index &key, Value probability);
  Value load(Value buffer, const Index &offset) {
    return b.load(buffer, offset, b.getF32Type());
  }

  Value findLogits(const Index &query, const Index &offset);
  void fade(const Span &queries);
  void findWeights(const Index &query, const Index &number);

  Kernel &kernel;
  KernelBuilder &b;
  const Attention &form;
  int64_t blockKeys, lanes;
  Indices loops;
  /// For each query of the task. A sum is still spread over the lanes.
  Value maxima, sums;
  /// For each query of a strip.
  Value shifts, fades;
};

} // namespace mlir::tfimp::cpu

#endif // TFIMPORT_LIB_CODEGEN_CPU_SCHEDULES_RUNNINGSOFTMAX_H
