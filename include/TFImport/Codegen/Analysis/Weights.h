//===- Weights.h - Reading and replacing large constants --------*- C++ -*-===//

#ifndef TFIMPORT_CODEGEN_ANALYSIS_WEIGHTS_H
#define TFIMPORT_CODEGEN_ANALYSIS_WEIGHTS_H

#include "mlir/IR/BuiltinOps.h"

namespace mlir::tfimp {

/// Returns the constant that `tensor` is, perhaps in another shape, if each of
/// its elements is stored. Otherwise returns null.
ElementsAttr findWeights(Value tensor);

/// Returns the bytes of what `findWeights` found.
ArrayRef<char> getBytes(ElementsAttr weights);

/// Returns a resource of zeros that `fill` has written to.
TypedAttr createWeights(RankedTensorType type, StringRef name,
                        function_ref<void(MutableArrayRef<char>)> fill);

/// Counts the uses of a module's resources. The context would otherwise keep
/// the memory of those that a pass has replaced.
class WeightUses {
public:
  explicit WeightUses(ModuleOp module);

  /// Erases the ops that `findWeights` looked through if they are unused, and
  /// with the last constant of a resource, its memory.
  void eraseIfDead(Value tensor);

private:
  llvm::StringMap<unsigned> counts;
};

} // namespace mlir::tfimp

#endif // TFIMPORT_CODEGEN_ANALYSIS_WEIGHTS_H
