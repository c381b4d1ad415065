//===- Slicing.h - Indexing that several families do ------------*- C++ -*-===//

#ifndef TFIMPORT_DIALECT_PRIM_LIBRARY_SLICING_H
#define TFIMPORT_DIALECT_PRIM_LIBRARY_SLICING_H

#include "TFImport/Dialect/Prim/Builder/Builder.h"

namespace mlir::tfimp {

/// Returns the elements of an operand that must have `shape`, even if its own
/// sizes are known only at run time. There are always that many.
prim::Shape readOperand(prim::Tensor operand, ArrayRef<int64_t> shape,
                        StringRef name);

/// The attributes of `StridedSlice`, with a bit for each entry of `begin`.
struct SliceMasks {
  static SliceMasks of(auto op) {
    return {op.getBeginMask(), op.getEndMask(), op.getEllipsisMask(),
            op.getNewAxisMask(), op.getShrinkAxisMask()};
  }

  int64_t begin, end, ellipsis, newAxis, shrinkAxis;
};

/// The arguments of a `prim::slice`, and the shape that its result then gets.
struct StridedSlice {
  prim::Shape offsets, sizes, strides, resultShape;
};

/// Returns what `StridedSlice` takes of a tensor of `shape`, or else fails.
std::optional<StridedSlice> resolveSlice(prim::ShapeRef shape,
                                         prim::Tensor begin, prim::Tensor end,
                                         prim::Tensor strides,
                                         const SliceMasks &masks);

/// Returns `x` with `value` broadcast to where its `part` was.
prim::Tensor replaceSlice(prim::Tensor x,
                          const std::optional<StridedSlice> &part,
                          prim::Tensor value);

/// TensorFlow's `Transpose`; `perm` may arrive at run time.
prim::Tensor transposeBy(prim::Tensor x, prim::Tensor perm);

/// TensorFlow's `GatherV2`, for an `axis` in `[0, rank)`. Checks the indices.
prim::Tensor gatherSlices(prim::Tensor params, prim::Tensor indices,
                          int64_t axis, int64_t batchDims = 0);

/// Returns an index into each axis of `x` for each element of the slices whose
/// leading coordinates are along the last axis of `indices`. Together the
/// slices have `shape`.
prim::TensorList getSliceCoordinates(prim::Tensor x, prim::Tensor indices,
                                     prim::ShapeRef shape, bool checksIndices);

/// Checks a `bad_indices_policy`, and returns whether it lets them pass.
bool ignoresBadIndices(prim::TensorBuilder &b, StringRef policy);

/// TensorFlow's `GatherNd`. Bad indices fail the call, or else give zeros.
prim::Tensor gatherNd(prim::Tensor params, prim::Tensor indices,
                      bool checksIndices = true);

} // namespace mlir::tfimp

#endif // TFIMPORT_DIALECT_PRIM_LIBRARY_SLICING_H
