//===- Windows.h - How XLA slides a window ----------------------*- C++ -*-===//

#ifndef TFIMPORT_DIALECT_PRIM_LIBRARY_XLA_WINDOWS_H
#define TFIMPORT_DIALECT_PRIM_LIBRARY_XLA_WINDOWS_H

#include "TFImport/Dialect/Prim/Library/Xla/ScalarFunction.h"

namespace mlir::tfimp::xla {

/// Each list has an entry for each axis. All but the sizes may be empty, for
/// ones or for no padding.
struct Window {
  /// Checks the lists, and fills the empty ones.
  bool complete(prim::TensorBuilder &b, int64_t rank);

  /// Returns `x` dilated and padded with `value`. The window is for the axes
  /// from `first` on.
  prim::Tensor spread(prim::Tensor x, prim::Tensor value,
                      int64_t first = 0) const;

  /// Returns how many windows fit along each axis of what `spread` has given.
  prim::Shape count(prim::ShapeRef shape) const;

  prim::Shape sizes, strides, baseDilations, dilations;
  /// The amounts before and after each axis, in turn.
  prim::Shape padding;
};

/// Combines `inits` with the elements of each window.
prim::TensorList reduceWindows(prim::TensorBuilder &b,
                               ArrayRef<prim::Tensor> xs,
                               ArrayRef<prim::Tensor> inits, Window window,
                               const ScalarFunction &combine);

/// Combines each element of `source` into a tensor of `init`, at the element of
/// `x` that its window selects. `keeps` tells whether the first of two stays
/// selected. The padding is never selected.
prim::Tensor selectAndScatter(prim::Tensor x, prim::Tensor source,
                              prim::Tensor init, Window window,
                              const ScalarFunction &keeps,
                              const ScalarFunction &combine);

} // namespace mlir::tfimp::xla

#endif // TFIMPORT_DIALECT_PRIM_LIBRARY_XLA_WINDOWS_H
