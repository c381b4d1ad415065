//===- Reductions.h - XLA's reductions and sorts ----------------*- C++ -*-===//

#ifndef TFIMPORT_DIALECT_PRIM_LIBRARY_XLA_REDUCTIONS_H
#define TFIMPORT_DIALECT_PRIM_LIBRARY_XLA_REDUCTIONS_H

#include "TFImport/Dialect/Prim/Library/Xla/ScalarFunction.h"

namespace mlir::tfimp::xla {

/// Returns whether `x` is a constant that `combiner` leaves any element
/// unchanged with.
bool isIdentity(prim::Combiner combiner, const prim::Tensor &x);

/// Checks that `inits` are scalars that `combine` takes, as it takes `xs`.
bool checkInitialValues(ArrayRef<prim::Tensor> xs, ArrayRef<prim::Tensor> inits,
                        const ScalarFunction &combine);

/// Combines `inits`, once, with the elements along `axes`.
prim::TensorList reduceWith(prim::TensorBuilder &b, ArrayRef<prim::Tensor> xs,
                            ArrayRef<prim::Tensor> inits,
                            ArrayRef<int64_t> axes,
                            const ScalarFunction &combine);

/// Sorts `xs` together and stably. A negative axis counts from the end.
prim::TensorList sortWith(prim::TensorBuilder &b, ArrayRef<prim::Tensor> xs,
                          int64_t axis, const ScalarFunction &precedes);

/// Returns where along the last axis the first `count` of the real `keys` are,
/// in the total order. Equal keys keep their order.
prim::Tensor findOrder(prim::Tensor keys, prim::Dim count, bool isDescending);

/// Returns the elements of `x` at `positions` along the last axis.
prim::Tensor pick(prim::Tensor x, prim::Tensor positions);

} // namespace mlir::tfimp::xla

#endif // TFIMPORT_DIALECT_PRIM_LIBRARY_XLA_REDUCTIONS_H
