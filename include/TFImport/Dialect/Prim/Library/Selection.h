//===- Selection.h - Chooses elements and places by data --------*- C++ -*-===//

#ifndef TFIMPORT_DIALECT_PRIM_LIBRARY_SELECTION_H
#define TFIMPORT_DIALECT_PRIM_LIBRARY_SELECTION_H

#include "TFImport/Dialect/Prim/Builder/Builder.h"

namespace mlir::tfimp {

/// Returns the positions at which the vector `mask` is true.
prim::Tensor findTrue(prim::Tensor mask);

/// Returns the type of a count of up to `most`: `i32` if that is known to do.
Type getCountType(prim::TensorBuilder &b, prim::Dim most);

/// Returns the sum of the elements before each one in `vector`.
prim::Tensor sumBefore(prim::Tensor vector);

/// Returns how often each of `[0, count)` is among `ids`.
prim::Tensor countEach(prim::Tensor ids, prim::Dim count);

/// Returns the identity of `combiner`, with the largest finite number in place
/// of an infinity: what TensorFlow gives where there is nothing to combine.
prim::Tensor getFiniteIdentity(prim::TensorBuilder &b, prim::Combiner combiner,
                               Type type);

/// Returns `i64` keys that are ordered, and equal, as the real numbers `x` are.
/// NaN is the highest.
prim::Tensor getSortKeys(prim::Tensor x);

/// Likewise, but as `i32` if the elements of `x` are no wider.
prim::Tensor getNarrowSortKeys(prim::Tensor x);

/// Returns the indices of the `count` highest `keys` along the last axis, from
/// the highest down. Equal keys keep their order.
prim::Tensor findHighest(prim::Tensor keys, prim::Dim count);

/// Returns the position of the first equal one for each key, or each row of
/// keys.
prim::Tensor findFirstEqualKey(prim::Tensor keys);

/// Returns `x` with its leading axes, which must be those of `ids`, flattened.
prim::Tensor flattenLike(prim::Tensor x, prim::Tensor ids);

/// Combines `updates` into the slices of `x` whose leading coordinates are
/// along the last axis of `indices`. Unless `dropOutside`, those are checked.
prim::Tensor scatterSlices(prim::Combiner combiner, prim::Tensor x,
                           prim::Tensor indices, prim::Tensor updates,
                           bool dropOutside = false);

/// Multiplies by `dense` the matrix of `shape` that has `values` at `rows` and
/// `columns`, which the caller has checked.
prim::Tensor multiplySparse(prim::Tensor rows, prim::Tensor columns,
                            prim::Tensor values, prim::ShapeRef shape,
                            prim::Tensor dense);

} // namespace mlir::tfimp

#endif // TFIMPORT_DIALECT_PRIM_LIBRARY_SELECTION_H
