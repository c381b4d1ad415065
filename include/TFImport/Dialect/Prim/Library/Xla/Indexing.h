//===- Indexing.h - XLA's pads, slices, gathers and scatters ----*- C++ -*-===//
//
// Like the rest of this folder, these check all their arguments. A list of
// tensors has one shape.
//
//===----------------------------------------------------------------------===//

#ifndef TFIMPORT_DIALECT_PRIM_LIBRARY_XLA_INDEXING_H
#define TFIMPORT_DIALECT_PRIM_LIBRARY_XLA_INDEXING_H

#include "TFImport/Dialect/Prim/Library/Xla/ScalarFunction.h"

namespace mlir::tfimp::xla {

/// Checks that `axes`, called `name`, are distinct and in `[0, rank)`. Returns
/// the other axes.
std::optional<SmallVector<int64_t>> getOtherAxes(prim::TensorBuilder &b,
                                                 ArrayRef<int64_t> axes,
                                                 int64_t rank, StringRef name);

/// Returns the sizes of `shape` along `axes`.
prim::Shape getSizes(prim::ShapeRef shape, ArrayRef<int64_t> axes);

/// Checks that there are tensors, and gives all the shape of the first.
std::optional<prim::TensorList> alignShapes(prim::TensorBuilder &b,
                                            ArrayRef<prim::Tensor> xs);

/// Puts `value` around the elements, and `interior` times between them.
prim::Tensor padAndDilate(prim::Tensor x, prim::Tensor value,
                          prim::ShapeRef low, prim::ShapeRef high,
                          prim::ShapeRef interior);

/// Returns the offsets nearest to `starts` of a slice of `x` that has `sizes`.
prim::Shape clampStarts(prim::Tensor x, prim::ShapeRef starts,
                        prim::ShapeRef sizes);

/// How the axes of a gather's or a scatter's three tensors correspond: the
/// whole, the indices, and the slices.
struct SliceAxes {
  /// The axes of the slices that run within one slice.
  ArrayRef<int64_t> window;
  /// The axes of the whole that have no such axis.
  ArrayRef<int64_t> collapsed, batch;
  /// The axes of the indices that go with `batch`.
  ArrayRef<int64_t> indicesBatch;
  /// The axis of the whole that each element of an index vector is for.
  ArrayRef<int64_t> indexed;
  /// The axis of the indices that those vectors lie along; it may be the rank.
  int64_t vector;
};

/// Moves a slice that does not fit.
prim::Tensor gatherSlices(prim::Tensor x, prim::Tensor indices,
                          prim::ShapeRef sizes, const SliceAxes &axes);

/// Drops a slice that does not fit.
prim::TensorList scatterSlices(ArrayRef<prim::Tensor> xs, prim::Tensor indices,
                               ArrayRef<prim::Tensor> updates,
                               const SliceAxes &axes,
                               const ScalarFunction &combine);

/// Like `prim::scatter`, for any function. Each of `places` has the shape of
/// the updates. No place is repeated along `distinctAxes`.
prim::TensorList scatterElements(ArrayRef<prim::Tensor> xs,
                                 ArrayRef<prim::Tensor> places,
                                 ArrayRef<prim::Tensor> updates,
                                 const ScalarFunction &combine,
                                 ArrayRef<int64_t> distinctAxes = {});

} // namespace mlir::tfimp::xla

#endif // TFIMPORT_DIALECT_PRIM_LIBRARY_XLA_INDEXING_H
