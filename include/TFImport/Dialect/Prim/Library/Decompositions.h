//===- Decompositions.h - Factors and spectra of matrices -------*- C++ -*-===//

#ifndef TFIMPORT_DIALECT_PRIM_LIBRARY_DECOMPOSITIONS_H
#define TFIMPORT_DIALECT_PRIM_LIBRARY_DECOMPOSITIONS_H

#include "TFImport/Dialect/Prim/Library/Matrices.h"

namespace mlir::tfimp {

/// Calls `function` for results of these sizes in each matrix's place.
prim::TensorList decompose(RuntimeFunction function, prim::Tensor x,
                           ArrayRef<prim::Shape> resultSizes);

/// Returns the lower factor, in double precision, or NaN.
prim::Tensor cholesky(prim::Tensor x);

/// The gradient is for a symmetric matrix, and so is symmetric itself.
prim::Tensor choleskyGradient(prim::Tensor lower, prim::Tensor gradient);

/// Returns the eigenvalues, and the eigenvectors if they are wanted. Of a
/// Hermitian matrix only the lower triangle is read.
prim::TensorList findEigenvalues(prim::Tensor matrix, bool isHermitian,
                                 bool wantsVectors,
                                 int orders = prim::kCallGradientOrders);

/// Returns the singular values, and the left and the right vectors: none, one
/// for each value, or all.
prim::TensorList findSingularValues(prim::Tensor x, bool wantsVectors,
                                    bool wantsAll);

} // namespace mlir::tfimp

#endif // TFIMPORT_DIALECT_PRIM_LIBRARY_DECOMPOSITIONS_H
