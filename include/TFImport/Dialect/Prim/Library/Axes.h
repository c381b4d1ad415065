//===- Axes.h - Operands that list axes -------------------------*- C++ -*-===//
//
// A list's elements, and even its length, may be known only at run time.
//
//===----------------------------------------------------------------------===//

#ifndef TFIMPORT_DIALECT_PRIM_LIBRARY_AXES_H
#define TFIMPORT_DIALECT_PRIM_LIBRARY_AXES_H

#include "TFImport/Dialect/Prim/Builder/Builder.h"

namespace mlir::tfimp {

/// Checks that `axes` are in `[-rank, rank)`, and returns them as `i64` in
/// `[0, rank)`.
prim::Tensor normalizeAxes(prim::Tensor axes, int64_t rank);

/// Returns, for each axis below `rank`, 1 if it is among `axes` and else 0.
/// Checks that they are in range, and that none is repeated.
prim::Shape markAxes(prim::Tensor axes, int64_t rank);

} // namespace mlir::tfimp

#endif // TFIMPORT_DIALECT_PRIM_LIBRARY_AXES_H
