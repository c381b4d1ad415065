//===- Slices.cpp - Ops that take tensors apart and join them -------------===//

#include "TFImport/Dialect/TFImp/Ops/Slices.h"

#include "Expansion.h"
#include "Handles/ElementList.h"
#include "Handles/ListVector.h"
#include "Handles/Patch.h"
#include "Handles/Variants.h"
#include "TFImport/Dialect/Prim/Library/Selection.h"
#include "TFImport/Dialect/Prim/Library/Slicing.h"
#include "TFImport/Dialect/TFImp/TFImpDialect.h"

#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::tfimp;
using namespace mlir::tfimp::prim;

static Tensor expand(Expander &b, SliceOp, Tensor x, Tensor begin,
                     Tensor size) {
  Shape offsets = readOperand(begin, x.rank(), "'begin'");
  Shape requested = readOperand(size, x.rank(), "'size'");
  Shape sizes;
  for (auto [whole, offset, wanted] :
       llvm::zip_equal(x.shape(), offsets, requested)) {
    Dim rest = whole - offset;
    b.check(offset >= 0 && offset <= whole && wanted >= -1 && wanted <= rest,
            "the slice of size {0} at {1} is not within the shape {2}",
            requested, offsets, x.shape());
    sizes.push_back(select(wanted < 0, rest, wanted));
  }
  return slice(x, offsets, sizes);
}

static Tensor expand(Expander &b, StridedSliceOp op, Binding input,
                     Tensor begin, Tensor end, Tensor strides) {
  auto cut = [&](Tensor x) -> Tensor {
    std::optional<StridedSlice> part =
        resolveSlice(x.shape(), begin, end, strides, SliceMasks::of(op));
    if (!part)
      return b.giveUp();
    return reshape(slice(x, part->offsets, part->sizes, part->strides),
                   part->resultShape);
  };
  // Only strings cost enough to be picked one by one.
  std::optional<Shape> shape = input.getShape();
  return shape && isa<StringType>(getElementTypeOrSelf(op.getInput()))
             ? selectRows(b, input, shape->size(), cut)
             : cut(input.read(b));
}

static Tensor expand(Expander &, TensorStridedSliceUpdateOp op, Tensor x,
                     Tensor begin, Tensor end, Tensor strides, Tensor value) {
  return replaceSlice(
      x, resolveSlice(x.shape(), begin, end, strides, SliceMasks::of(op)),
      value);
}

//===----------------------------------------------------------------------===//
// Splits
//===----------------------------------------------------------------------===//

/// `sizes` add up to that of `axis`.
static TensorList split(Tensor x, int64_t axis, ShapeRef sizes) {
  TensorList parts;
  Dim offset = 0;
  for (Dim size : sizes) {
    parts.push_back(sliceAxis(x, axis, offset, size));
    offset += size;
  }
  return parts;
}

static TensorList expand(Expander &b, SplitOp op, Tensor splitDim, Tensor x) {
  int64_t count = op->getNumResults();
  return b.switchOnAxis(asDim(splitDim), x.rank(), [&](int64_t axis) {
    Dim size = floorDiv(x.dim(axis), count);
    b.check(count > 0 && size * count == x.dim(axis),
            "cannot split axis {0} of the shape {1} into {2} equal parts", axis,
            x.shape(), count);
    return split(x, axis, Shape(count, size));
  });
}

/// Adds up `requested` as a tensor. As symbols, many would take quadratic time.
static TensorList splitAtRunTime(Expander &b, Tensor x, int64_t axis,
                                 Tensor requested, int64_t count) {
  requested =
      convert(ensureShape(requested, Dim(count), "'size_splits'"), b.i64());
  Tensor rest = x.dim(axis) - reduceAll(Combiner::Add, maximum(requested, 0));
  Tensor wildcards = reduceAll(Combiner::Add, convert(requested < 0, b.i64()));
  b.checkAll((requested >= -1) & (requested <= x.dim(axis)) & (rest >= 0) &
                 ((wildcards == 1) | ((wildcards == 0) & (rest == 0))),
             "cannot split axis {0} of the shape {1} into the sizes given",
             axis, x.shape());
  Tensor sizes = select(requested < 0, rest, requested);
  Tensor offsets = sumBefore(sizes);
  return llvm::map_to_vector<2>(llvm::seq(count), [&](int64_t i) {
    return sliceAxis(x, axis, asDim(sliceAt(offsets, 0, i)),
                     max(asDim(sliceAt(sizes, 0, i)), 0));
  });
}

static TensorList expand(Expander &b, SplitVOp op, Tensor x, Tensor sizeSplits,
                         Tensor splitDim) {
  constexpr int64_t kMaxSymbolicParts = 64;
  int64_t count = op->getNumResults();
  if (count > kMaxSymbolicParts && !sizeSplits.getContents())
    return b.switchOnAxis(asDim(splitDim), x.rank(), [&](int64_t axis) {
      return splitAtRunTime(b, x, axis, sizeSplits, count);
    });
  Shape requested = readOperand(sizeSplits, count, "'size_splits'");
  return b.switchOnAxis(asDim(splitDim), x.rank(), [&](int64_t axis) {
    Dim rest = x.dim(axis), wildcards = 0;
    Cond fits = true;
    for (Dim size : requested) {
      fits = fits && size >= -1 && size <= rest;
      rest -= max(size, 0);
      wildcards += (size < 0).asDim();
    }
    b.check(fits && (wildcards == 1 || (wildcards == 0 && rest == 0)),
            "cannot split axis {0} of the shape {1} into the sizes {2}", axis,
            x.shape(), requested);
    return split(x, axis, llvm::map_to_vector(requested, [&](Dim size) {
                   return select(size < 0, rest, size);
                 }));
  });
}

static Results expand(Expander &b, UnpackOp op, Binding input) {
  if (const auto *vector = input.getIf<ListVector>())
    return b.checkAxis(op.getAxis(), 1) ? vector->lists : Bindings();
  int64_t count = op->getNumResults();
  if (const auto *variants = input.getIf<Variants>())
    return variants->unstack(op.getAxis(), count);
  Tensor x = input.read(b);
  std::optional<int64_t> axis = b.checkAxis(op.getAxis(), x.rank());
  if (!axis ||
      !b.check(x.dim(*axis) == count,
               "cannot unpack axis {0} of the shape {1} into {2} parts", *axis,
               x.shape(), count))
    return b.giveUp();
  return llvm::map_to_vector<2>(
      llvm::seq(count), [&](int64_t i) { return sliceAt(x, *axis, i); });
}

//===----------------------------------------------------------------------===//
// Joins
//===----------------------------------------------------------------------===//

static bool checkNotEmpty(Expander &b, ArrayRef<Tensor> values) {
  return b.check(!values.empty(), "needs at least one tensor to join");
}

static Binding expand(Expander &b, PackOp op, ListArgument inputs) {
  if (!inputs.bindings.empty() && inputs.bindings[0].getIf<Variants>())
    return Variants::stack(b, inputs.bindings, op.getAxis());
  if (isa<VariantType>(b.typeOf(op))) {
    for (const Binding &input : inputs.bindings)
      ElementList::from(b, input);
    b.checkAxis(op.getAxis(), 1);
    return {std::make_shared<ListVector>(inputs.bindings)};
  }
  TensorList values = inputs;
  if (!checkNotEmpty(b, values))
    return b.giveUp();
  std::optional<int64_t> axis = b.checkAxis(op.getAxis(), values[0].rank() + 1);
  return axis ? stack(values, *axis) : b.giveUp();
}

static TensorList concatAlong(Expander &b, ArrayRef<Tensor> values, Dim axis) {
  if (!checkNotEmpty(b, values))
    return b.giveUp();
  return b.switchOnAxis(axis, values[0].rank(), [&](int64_t known) {
    return TensorList{concat(values, known)};
  });
}

static TensorList expand(Expander &b, ConcatOp, Tensor axis,
                         TensorList values) {
  return concatAlong(b, values, asDim(axis));
}

static TensorList expand(Expander &b, ConcatV2Op, TensorList values,
                         Tensor axis) {
  return concatAlong(b, values, asDim(axis));
}

static Tensor expand(Expander &b, ParallelConcatOp op, TensorList values) {
  ArrayRef<int64_t> shape = op.getShape().getSizes();
  if (!checkNotEmpty(b, values) ||
      !b.check(!shape.empty() && ShapedType::isStaticShape(shape),
               "'shape' must be fully known, and not a scalar's"))
    return b.giveUp();
  Shape row = replaceDim(toShape(shape), 0, Dim(1));
  for (Tensor &value : values)
    value = ensureShape(value, row, "an input");
  return ensureShape(concat(values, 0), toShape(shape), "the result");
}

//===----------------------------------------------------------------------===//
// Gathers
//===----------------------------------------------------------------------===//

static Tensor expand(Expander &b, GatherOp, Binding params, Tensor indices) {
  return selectRows(b, params, /*depth=*/1, [&](Tensor all) {
    return gatherSlices(all, indices, /*axis=*/0);
  });
}

static TensorList expand(Expander &b, GatherV2Op op, Binding params,
                         Tensor indices, Tensor axis) {
  std::optional<Shape> shape = params.getShape();
  int64_t rank = shape ? shape->size() : params.read(b).rank();
  return b.switchOnAxis(asDim(axis), rank, [&](int64_t known) {
    return TensorList{selectRows(b, params, known + 1, [&](Tensor all) {
      return gatherSlices(all, indices, known, op.getBatchDims());
    })};
  });
}

static Tensor expand(Expander &b, GatherNdOp op, Binding params,
                     Tensor indices) {
  bool checksIndices = !ignoresBadIndices(b, op.getBadIndicesPolicy());
  return selectRows(
      b, params, indices.dim(-1).getConstant().value_or(0),
      [&](Tensor all) { return gatherNd(all, indices, checksIndices); });
}

#include "TFImport/Conversion/TFImpToPrim/Slices.inc"
