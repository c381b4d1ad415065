//===- Products.h - XLA's products and convolutions -------------*- C++ -*-===//
//
// Both convert their operands to `type`, which is that of the result.
//
//===----------------------------------------------------------------------===//

#ifndef TFIMPORT_DIALECT_PRIM_LIBRARY_XLA_PRODUCTS_H
#define TFIMPORT_DIALECT_PRIM_LIBRARY_XLA_PRODUCTS_H

#include "TFImport/Dialect/Prim/Library/GeneralConvolution.h"
#include "TFImport/Dialect/Prim/Library/Xla/Windows.h"

namespace mlir::tfimp::xla {

struct DotAxes {
  ArrayRef<int64_t> batch, contracted;
};

/// The result has the batch axes, and then the free axes of each operand.
prim::Tensor dot(prim::Tensor lhs, const DotAxes &lhsAxes, prim::Tensor rhs,
                 const DotAxes &rhsAxes, Type type);

struct Convolution {
  prim::Tensor apply(prim::Tensor x, prim::Tensor filter, Type type) const;

  ConvolutionAxes axes;
  /// For the spatial axes. Its sizes come from the filter.
  Window window;
  int64_t featureGroups, batchGroups;
  /// Whether the filter is reversed along each spatial axis; may be empty.
  ArrayRef<int64_t> reversed;
};

} // namespace mlir::tfimp::xla

#endif // TFIMPORT_DIALECT_PRIM_LIBRARY_XLA_PRODUCTS_H
