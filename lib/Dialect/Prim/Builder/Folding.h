//===- Folding.h - Tensors' contents while building -------------*- C++ -*-===//

#ifndef TFIMPORT_LIB_DIALECT_PRIM_BUILDER_FOLDING_H
#define TFIMPORT_LIB_DIALECT_PRIM_BUILDER_FOLDING_H

#include "TFImport/Dialect/Prim/Builder/Builder.h"
#include "TFImport/Dialect/Prim/Evaluate.h"

namespace mlir::tfimp::prim {

/// Only tensors of up to this many elements hold symbolic sizes.
inline constexpr int64_t kMaxSymbolicElements = 64;

inline bool canHoldSizes(Type type) {
  return type.isSignlessInteger(1) || type.isSignlessInteger(32) ||
         type.isSignlessInteger(64);
}

/// Whether `shape` is static, and small enough for symbolic contents.
bool isSmall(ShapeRef shape);

/// Returns the elements of symbolic or integer contents.
Shape getDims(const Literal &contents);

Literal makeSymbolic(MLIRContext *context, ArrayRef<int64_t> shape,
                     ShapeRef elements);

/// Moves the contents of `inputs`, which have one element type, to a result of
/// `shape`. Returns nothing if they are not known, or if `move` declines.
std::optional<Tensor>
foldMovement(ArrayRef<Tensor> inputs, ShapeRef shape,
             function_ref<Folded(ArrayRef<Literal>, ArrayRef<int64_t>)> move);

/// Returns the elements of `x` if they are sizes: expressions of tensors'
/// sizes, or modest constants. An expression does not wrap where the element
/// would. Sums and products may ignore that, but other ops need `isUnwrapped`.
std::optional<Shape> getSizeContents(const Tensor &x);

/// Adds a check that `size` is within the range of `type`.
void checkUnwrapped(TensorBuilder &builder, Dim size, Type type);

/// Tells whether the contents of `x` are its elements, with no wrapping. Where
/// only a huge tensor could make them wrap, a check rules that out.
bool isUnwrapped(const Tensor &x);

/// Like `broadcastInDims`, where it is known that the sizes fit.
Tensor stretch(const Tensor &x, ShapeRef shape, ArrayRef<int64_t> axes);
Tensor stretch(const Tensor &x, ShapeRef shape);

} // namespace mlir::tfimp::prim

#endif // TFIMPORT_LIB_DIALECT_PRIM_BUILDER_FOLDING_H
