//===- Sizes.h - The sizes of tensors, for rewrites -------------*- C++ -*-===//

#ifndef TFIMPORT_LIB_DIALECT_PRIM_CANONICALIZE_SIZES_H
#define TFIMPORT_LIB_DIALECT_PRIM_CANONICALIZE_SIZES_H

#include "TFImport/Dialect/Prim/PrimOps.h"

namespace mlir::tfimp::prim {

inline RankedTensorType getType(Value tensor) {
  return cast<RankedTensorType>(tensor.getType());
}

/// Builds the `sizes` operands for a result that is shaped like `tensor`.
SmallVector<Value> buildDynamicSizes(OpBuilder &builder, Value tensor);

/// Tells whether two axes evidently have the same size.
bool haveSameSize(Value lhs, int64_t lhsAxis, Value rhs, int64_t rhsAxis);

/// Tells whether two tensors have the same type, and evidently the same sizes.
bool haveSameTypeAndSizes(Value lhs, Value rhs);

} // namespace mlir::tfimp::prim

#endif // TFIMPORT_LIB_DIALECT_PRIM_CANONICALIZE_SIZES_H
