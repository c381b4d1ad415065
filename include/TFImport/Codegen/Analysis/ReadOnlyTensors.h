//===- ReadOnlyTensors.h - What read-only variables decide ------*- C++ -*-===//

#ifndef TFIMPORT_CODEGEN_ANALYSIS_READONLYTENSORS_H
#define TFIMPORT_CODEGEN_ANALYSIS_READONLYTENSORS_H

#include "mlir/IR/BuiltinOps.h"

namespace mlir::tfimp {

/// Returns the symbols of the globals of static shape that start with numbers,
/// and that no entry point writes.
DenseSet<StringAttr> findReadOnlyVariables(ModuleOp module);

/// The tensors that are computed from read-only variables and constants alone,
/// by ops that cannot fail. They change only when the user sets a variable.
class ReadOnlyTensors {
public:
  explicit ReadOnlyTensors(ModuleOp module);

  bool contains(Value tensor) const { return sourceSizes.lookup(tensor) > 0; }

  /// Tells whether it contains `tensor`, and that is no larger than the
  /// variables that it comes from, as a broadcast is.
  bool isCompact(Value tensor) const;

private:
  void visit(Block &block);
  void visit(Operation *op);

  DenseSet<StringAttr> variables;
  /// The runtime functions that make weights of weights.
  DenseSet<StringAttr> preparers;
  /// The number of elements of the largest source, or 0 for a constant.
  DenseMap<Value, int64_t> sourceSizes;
};

} // namespace mlir::tfimp

#endif // TFIMPORT_CODEGEN_ANALYSIS_READONLYTENSORS_H
