//===- Einsum.h - Products in Einstein's notation ---------------*- C++ -*-===//

#ifndef TFIMPORT_DIALECT_PRIM_LIBRARY_EINSUM_H
#define TFIMPORT_DIALECT_PRIM_LIBRARY_EINSUM_H

#include "TFImport/Dialect/Prim/Builder/Builder.h"

namespace mlir::tfimp {

/// Evaluates an `equation` such as `...ij,...jk->...ik` on one or two inputs.
/// The axes of ellipses broadcast, and a repeated label names a diagonal.
prim::Tensor einsum(prim::TensorBuilder &b, StringRef equation,
                    ArrayRef<prim::Tensor> inputs);

} // namespace mlir::tfimp

#endif // TFIMPORT_DIALECT_PRIM_LIBRARY_EINSUM_H
