//===- HLOMovement.cpp - Sources, shapes and slices -----------------------===//

#include "HLOExpansion.h"

#include "TFImport/Dialect/Prim/Library/Xla/Indexing.h"
#include "TFImport/Dialect/Prim/Library/Xla/RandomBits.h"

using namespace mlir;
using namespace mlir::tfimp;
using namespace mlir::tfimp::prim;
using namespace mlir::tfimp::hlo;

//===----------------------------------------------------------------------===//
// Sources, and checks
//===----------------------------------------------------------------------===//

static Tensor expand(Expander &b, IotaOp op) {
  return convert(b.iota(getDeclaredShape(op), op.getIotaDimension()),
                 b.typeOf(op));
}

static Tensor expand(Expander &b, DynamicIotaOp op, Tensor shape) {
  return convert(b.iota(asShape(shape), op.getIotaDimension()), b.typeOf(op));
}

static TensorList expand(Expander &b, RngBitGeneratorOp op, Tensor state,
                         Tensor shape) {
  return xla::generateBits(state, asShape(shape), b.typeOf(op.getOutput()),
                           op.getRngAlgorithm() == "THREE_FRY");
}

static Tensor expand(Expander &b, GetDimensionSizeOp op, Tensor x) {
  return b.scalar(x.dim(op.getDimension()), b.i32());
}

static Results expand(Expander &b, ShapeAssertionOp op, Tensor condition,
                      TensorList values) {
  // A check's message has ten places for values.
  std::array<Dim, 10> sizes;
  for (auto [size, value] : llvm::zip(sizes, values))
    size = asDim(value);
  Cond holds(asDim(condition));
  std::apply([&](auto... all) { b.check(holds, op.getErrorMessage(), all...); },
             sizes);
  return {};
}

static Results expand(Expander &b, CustomCallOp op, TensorList) {
  return b.unsupported("the custom call '{0}' is not supported",
                       op.getCallTargetName());
}

//===----------------------------------------------------------------------===//
// Shapes
//===----------------------------------------------------------------------===//

static Tensor expand(Expander &, BroadcastLeadingOp op, Tensor x) {
  return broadcastTo(x, join(toShape(op.getBroadcastSizes()), x.shape()));
}

/// Unlike the primitive's, these `axes` may be in any order.
static Tensor placeAxes(Expander &b, Tensor x, ShapeRef shape,
                        ArrayRef<int64_t> axes) {
  xla::getOtherAxes(b, axes, shape.size(), "the broadcast dimensions");
  auto order = llvm::to_vector(llvm::seq<int64_t>(axes.size()));
  llvm::sort(order, [&](int64_t i, int64_t j) { return axes[i] < axes[j]; });
  x = transpose(x, order);
  SmallVector<int64_t> sorted(axes);
  llvm::sort(sorted);
  return b.hasFailed() ? x : broadcastInDims(x, shape, sorted);
}

static Tensor expand(Expander &b, BroadcastInDimOp op, Tensor x) {
  return placeAxes(b, x, getDeclaredShape(op), op.getBroadcastDimensions());
}

static Tensor expand(Expander &b, DynamicBroadcastInDimOp op, Tensor x,
                     Tensor shape) {
  return placeAxes(b, x, asShape(shape), op.getBroadcastDimensions());
}

static Tensor expand(Expander &, ReshapeOp op, Tensor x) {
  return reshape(x, getDeclaredShape(op));
}

static Tensor expand(Expander &, DynamicReshapeOp, Tensor x, Tensor shape) {
  return reshape(x, asShape(shape));
}

static Tensor expand(Expander &, TransposeOp op, Tensor x) {
  return transpose(x, op.getPermutation());
}

static Tensor expand(Expander &b, ReverseOp op, Tensor x) {
  if (xla::getOtherAxes(b, op.getDimensions(), x.rank(), "the dimensions"))
    for (int64_t axis : op.getDimensions())
      x = reverse(x, axis);
  return x;
}

static Tensor expand(Expander &b, ConcatenateOp op, TensorList xs) {
  if (xs.empty())
    return b.fail("needs at least one input");
  for (const Tensor &x : xs)
    xla::getOtherAxes(b, op.getDimension(), x.rank(), "the dimension");
  return b.hasFailed() ? xs[0] : concat(xs, op.getDimension());
}

//===----------------------------------------------------------------------===//
// Slices
//===----------------------------------------------------------------------===//

static Tensor sliceBetween(Expander &b, Tensor x, ShapeRef starts,
                           ShapeRef limits, ShapeRef strides) {
  b.check(limits.size() == starts.size() && strides.size() == starts.size(),
          "the starts {0}, limits {1} and strides {2} must be equally many",
          starts, limits, strides);
  Shape spans, sizes;
  for (auto [start, limit, stride] : llvm::zip(starts, limits, strides)) {
    b.check(stride > 0, "the strides {0} must be positive", strides);
    spans.push_back(limit - start);
    sizes.push_back(ceilDiv(spans.back(), stride));
  }
  Shape offsets = xla::clampStarts(x, starts, spans);
  return b.hasFailed() ? x : slice(x, offsets, sizes, strides);
}

static Tensor expand(Expander &b, SliceOp op, Tensor x) {
  for (auto [start, limit, size] :
       llvm::zip(op.getStartIndices(), op.getLimitIndices(), x.shape()))
    b.check(start >= 0 && limit <= size,
            "the slice from {0} to {1} is not within the shape {2}",
            op.getStartIndices(), op.getLimitIndices(), x.shape());
  return sliceBetween(b, x, toShape(op.getStartIndices()),
                      toShape(op.getLimitIndices()), toShape(op.getStrides()));
}

static Tensor expand(Expander &b, RealDynamicSliceOp op, Tensor x,
                     Tensor starts, Tensor limits, Tensor strides) {
  Shape first = asDims(starts), last;
  // JAX adds the sizes to starts that are data. The sum would hide the sizes.
  if (auto sum = op.getLimitIndices().getDefiningOp<AddOp>();
      sum && sum.getLhs() == op.getStartIndices()) {
    last = asDims(b.lookup(sum.getRhs()));
    for (auto [limit, start] : llvm::zip(last, first))
      limit += start;
  } else {
    last = asDims(limits);
  }
  return sliceBetween(b, x, first, last, asDims(strides));
}

static Shape readStarts(Tensor x, ArrayRef<Tensor> starts, ShapeRef sizes) {
  auto read = [](Tensor start) {
    bool mayWrap = start.type().isUnsignedInteger(64);
    return asDim(mayWrap ? minimum(start, INT64_MAX) : start);
  };
  return xla::clampStarts(x, llvm::map_to_vector(starts, read), sizes);
}

static Tensor expand(Expander &b, DynamicSliceOp op, Tensor x,
                     TensorList starts) {
  Shape sizes = toShape(op.getSliceSizes());
  Shape offsets = readStarts(x, starts, sizes);
  return b.hasFailed() ? x : slice(x, offsets, sizes);
}

static Tensor expand(Expander &b, DynamicUpdateSliceOp, Tensor x, Tensor update,
                     TensorList starts) {
  Shape offsets = readStarts(x, starts, update.shape());
  return b.hasFailed() ? x : updateSlice(x, update, offsets);
}

static Tensor expand(Expander &, PadOp op, Tensor x, Tensor value) {
  return xla::padAndDilate(x, value, toShape(op.getEdgePaddingLow()),
                           toShape(op.getEdgePaddingHigh()),
                           toShape(op.getInteriorPadding()));
}

static Tensor expand(Expander &, DynamicPadOp, Tensor x, Tensor value,
                     Tensor low, Tensor high, Tensor interior) {
  Shape before = asDims(low), after = asDims(high);
  return xla::padAndDilate(x, value, before, after, asDims(interior));
}

static xla::SliceAxes getSliceAxes(auto op) {
  return {op.getOffsetDims(),          op.getCollapsedSliceDims(),
          op.getOperandBatchingDims(), op.getStartIndicesBatchingDims(),
          op.getStartIndexMap(),       op.getIndexVectorDim()};
}

static Tensor expand(Expander &, GatherOp op, Tensor x, Tensor indices) {
  return xla::gatherSlices(x, indices, toShape(op.getSliceSizes()),
                           getSliceAxes(op));
}

static Tensor expand(Expander &, DynamicGatherOp op, Tensor x, Tensor indices,
                     Tensor sizes) {
  return xla::gatherSlices(x, indices, asDims(sizes), getSliceAxes(op));
}

#include "TFImport/Conversion/TFImpToPrim/HLOMovement.inc"
