//===- Householder.h - Factorisations by reflections ------------*- C++ -*-===//
//
// They give LAPACK's results: a reflector `I - tau * v * adjoint(v)` is stored
// as `tau`, and as the part of `v` after its leading 1, in the place of the
// elements that it has made zero. All take batches of matrices.
//
//===----------------------------------------------------------------------===//

#ifndef TFIMPORT_DIALECT_PRIM_LIBRARY_HOUSEHOLDER_H
#define TFIMPORT_DIALECT_PRIM_LIBRARY_HOUSEHOLDER_H

#include "TFImport/Dialect/Prim/Builder/Builder.h"

namespace mlir::tfimp {

struct Reflected {
  prim::Tensor factors, tau;
};

/// Makes `a` upper triangular, from the left.
Reflected reflectToTriangle(prim::Tensor a);

/// Clears the square `a` below its subdiagonal, from both sides.
Reflected reflectToHessenberg(prim::Tensor a);

/// Returns the first columns of the orthogonal factor of `reflectToTriangle`.
prim::Tensor multiplyReflectors(const Reflected &reflected);

} // namespace mlir::tfimp

#endif // TFIMPORT_DIALECT_PRIM_LIBRARY_HOUSEHOLDER_H
