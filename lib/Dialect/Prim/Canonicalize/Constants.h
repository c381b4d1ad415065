//===- Constants.h - Reading and replacing constants ------------*- C++ -*-===//

#ifndef TFIMPORT_LIB_DIALECT_PRIM_CANONICALIZE_CONSTANTS_H
#define TFIMPORT_LIB_DIALECT_PRIM_CANONICALIZE_CONSTANTS_H

#include "TFImport/Dialect/Prim/Evaluate.h"

#include "mlir/IR/DialectResourceBlobManager.h"
#include "mlir/IR/PatternMatch.h"

namespace mlir::tfimp::prim {

/// Returns the elements of a constant or of a broadcast one, with the size 1
/// along the axes that repeat them. The tensor's sizes may be dynamic.
Folded matchCompact(Value tensor);

/// Like `matchCompact`, but in the tensor's own shape, which must be static.
Folded matchConstant(Value tensor);

/// Returns the value that all the elements of a real constant have.
std::optional<double> matchUniform(Value tensor);

/// Repeats the axes of size 1 of `literal`, to give it `shape`.
Literal expand(const Literal &literal, ArrayRef<int64_t> shape);

/// Expands compact literals to the smallest shape that holds them all.
void expandTogether(MutableArrayRef<Literal> literals);

/// Builds a tensor like `like` from `literal`, which may be compact. The axes
/// that repeat elements are broadcast, not stored.
Value buildConstantLike(OpBuilder &builder, Value like, const Literal &literal);

/// Frees the resources of erased constants, unless the module still uses them.
class ResourceSweeper : public RewriterBase::Listener {
public:
  void notifyOperationErased(Operation *op) override;
  void sweep(Operation *module);

private:
  DenseSet<DialectResourceBlobManager::BlobEntry *> candidates;
};

} // namespace mlir::tfimp::prim

#endif // TFIMPORT_LIB_DIALECT_PRIM_CANONICALIZE_CONSTANTS_H
