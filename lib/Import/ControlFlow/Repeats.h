//===- Repeats.h - Nodes that several conditionals need ---------*- C++ -*-===//
//
// The gradient of a v1 conditional uses values from inside its branches, so the
// step tree has their nodes twice. One that only computes is simply repeated.
// Any other must run once, and its results travel in an optional.
//
//===----------------------------------------------------------------------===//

#ifndef TFIMPORT_LIB_IMPORT_CONTROLFLOW_REPEATS_H
#define TFIMPORT_LIB_IMPORT_CONTROLFLOW_REPEATS_H

#include "Graph/Emitter.h"

#include "llvm/ADT/BitVector.h"
#include "llvm/ADT/SetVector.h"

namespace mlir::tfimp {

/// The vertices that several steps run, and that use state or have effects.
class RepeatedEffects {
public:
  explicit RepeatedEffects(const StepTree &tree);

  bool contains(unsigned vertex) const { return repeated[vertex]; }

  /// Returns those in the branches of `conditional`, but not in loops there.
  SetVector<unsigned> listIn(const Step &conditional) const;

private:
  BitVector repeated;
};

/// Returns an optional that holds `results`, or nothing.
Value saveResults(OpBuilder &builder, Location loc,
                  std::optional<ValueRange> results);

/// Returns the tensors of `types` that `saved` holds, or else those of `run`.
FailureOr<Results> reuseResults(OpBuilder &builder, Location loc, Value saved,
                                TypeRange types,
                                function_ref<FailureOr<Results>()> run);

} // namespace mlir::tfimp

#endif // TFIMPORT_LIB_IMPORT_CONTROLFLOW_REPEATS_H
