//===- Reductions.cpp - Builds reductions, windows and products -----------===//

#include "Folding.h"

#include "TFImport/Dialect/Prim/PrimOps.h"

using namespace mlir;
using namespace mlir::tfimp;
using namespace mlir::tfimp::prim;

static Tensor fillWithIdentity(Combiner combiner, const Tensor &like,
                               ShapeRef shape) {
  return broadcastTo(
      like.builder().constant(getIdentity(combiner, like.type())), shape);
}

static Tensor dropReduced(Combiner combiner, Tensor x, ArrayRef<int64_t> axes,
                          ShapeRef shape) {
  TensorBuilder &builder = x.builder();
  if (isEmpty(x.shape()))
    return fillWithIdentity(combiner, x, shape);
  if (llvm::all_of(axes, [&](int64_t axis) { return x.dim(axis).is(1); }))
    return reshape(x, shape);
  if (const Literal *constant = x.getConstant()) {
    if (Folded result = evaluateReduce(combiner, *constant, axes))
      return builder.constant(*result);
  } else if (shape.empty() && getSizeContents(x)) {
    Tensor flat = flatten(x), total = sliceAt(flat, 0, 0);
    for (int64_t i = 1; i < flat.dim(0).getOffset(); ++i)
      total = binary(getBinaryKind(combiner), total, sliceAt(flat, 0, i));
    return total;
  }
  // Sums of real numbers have vector code.
  if (x.isComplex() && combiner == Combiner::Add)
    return makeComplex(dropReduced(combiner, real(x), axes, shape),
                       dropReduced(combiner, imag(x), axes, shape));
  return builder.create<ReduceOp>(x.type(), shape, combiner, x, axes);
}

Tensor prim::reduce(Combiner combiner, Tensor x, ArrayRef<int64_t> axes,
                    bool keepDims) {
  for (int64_t axis : axes)
    x.builder().checkAxis(axis, x.rank());
  if (x.builder().hasFailed())
    return x;
  SmallVector<int64_t> sorted;
  Shape dropped, kept;
  for (auto [axis, size] : llvm::enumerate(x.shape())) {
    bool isReduced = llvm::is_contained(axes, axis) ||
                     llvm::is_contained(axes, int64_t(axis) - x.rank());
    kept.push_back(isReduced ? 1 : size);
    if (isReduced)
      sorted.push_back(axis);
    else
      dropped.push_back(size);
  }
  Tensor result = dropReduced(combiner, x, sorted, dropped);
  return keepDims ? reshape(result, kept) : result;
}

Tensor prim::reduceAll(Combiner combiner, Tensor x) {
  return reduce(combiner, x, llvm::to_vector(llvm::seq(x.rank())));
}

/// Tells whether it is plain to see that all the elements of `x` are equal.
static bool isFilled(const Tensor &x) {
  if (const Literal *constant = x.getConstant())
    return constant->getNumDistinct() == 1;
  auto spread = x.builder().getValue(x).getDefiningOp<BroadcastOp>();
  return spread &&
         llvm::all_of(
             cast<ShapedType>(spread->getOperand(0).getType()).getShape(),
             [](int64_t size) { return size == 1; });
}

Tensor prim::scan(Combiner combiner, Tensor x, int64_t axis) {
  if (!x.builder().checkAxis(axis, x.rank()))
    return x;
  // Keras counts in this way for a causal mask, which then need not be stored.
  if (combiner == Combiner::Add && x.type().isInteger() &&
      !x.type().isInteger(1) && !getSizeContents(x) && isFilled(x))
    return x * convert(x.builder().iota(x.shape(), axis) + 1, x.type());
  if (isEmpty(x.shape()) || !getSizeContents(x))
    return x.builder().create<ScanOp>(x.type(), x.shape(), combiner, x,
                                      uint64_t(axis));
  TensorList totals = {sliceAt(x, axis, 0)};
  for (int64_t i = 1; i < x.dim(axis).getOffset(); ++i)
    totals.push_back(
        binary(getBinaryKind(combiner), totals.back(), sliceAt(x, axis, i)));
  return stack(totals, axis);
}

/// Returns how many windows there are along each axis of `shape`.
static Shape countWindows(TensorBuilder &builder, ShapeRef shape,
                          ShapeRef window, ArrayRef<int64_t> strides,
                          ArrayRef<int64_t> dilations) {
  auto isValid = [&](ArrayRef<int64_t> list) {
    return list.size() == shape.size() &&
           llvm::all_of(list, [](int64_t step) { return step > 0; });
  };
  Shape counts(shape);
  if (!builder.check(window.size() == shape.size() && isValid(strides) &&
                         isValid(dilations),
                     "the window {0}, strides {1} and dilations {2} must each "
                     "have {3} positive values",
                     window, strides, dilations, shape.size()))
    return counts;
  for (auto [count, size, stride, dilation] :
       llvm::zip_equal(counts, window, strides, dilations)) {
    Dim reach = (size - 1) * dilation + 1;
    builder.check(size > 0, "the window {0} is empty", window);
    builder.check(count - reach + stride >= 0,
                  "a window of size {0} does not fit in an axis of size {1}",
                  reach, count);
    count = floorDiv(count - reach + stride, stride);
  }
  return counts;
}

Tensor prim::window(Combiner combiner, Tensor x, ArrayRef<int64_t> sizes,
                    ArrayRef<int64_t> strides, ArrayRef<int64_t> dilations,
                    bool keepsNaN) {
  TensorBuilder &builder = x.builder();
  Shape shape =
      countWindows(builder, x.shape(), toShape(sizes), strides, dilations);
  keepsNaN &= x.isFloat() &&
              llvm::is_contained({Combiner::Max, Combiner::Min}, combiner);
  return builder.create<WindowOp>(x.type(), shape, combiner, x, sizes, strides,
                                  dilations, builder.getDynamicSizes(shape),
                                  keepsNaN);
}

Tensor prim::convolve(Tensor x, Tensor filter, ArrayRef<int64_t> strides,
                      ArrayRef<int64_t> dilations, int64_t groups) {
  TensorBuilder &builder = x.builder();
  if (!builder.check(x.rank() > 2 && x.rank() == filter.rank() && groups > 0,
                     "cannot convolve the shape {0} with a filter of shape {1}",
                     x.shape(), filter.shape()))
    return x;
  Dim depth = builder.unify(x.dim(-1), filter.dim(-2) * groups,
                            "the input has {0} channels, but the filter "
                            "expects {1}");
  builder.check(floorMod(filter.dim(-1), groups) == 0,
                "{0} output channels cannot be split into {1} groups",
                filter.dim(-1), groups);
  Shape spatial = countWindows(builder, x.shape().drop_front().drop_back(),
                               filter.shape().drop_back(2), strides, dilations);
  Shape shape = join(x.dim(0), spatial, filter.dim(-1));
  if (isEmpty(filter.shape()) || isEmpty(depth))
    return builder.zeros(shape, x.type());
  x = withShape(x, replaceDim(x.shape(), x.rank() - 1, depth));
  filter = withShape(filter, replaceDim(filter.shape(), x.rank() - 2,
                                        floorDiv(depth, groups)));
  return builder.create<ConvolutionOp>(x.type(), shape, x, filter, strides,
                                       dilations, uint64_t(groups),
                                       builder.getDynamicSizes(shape));
}

Tensor prim::contract(Tensor lhs, ArrayRef<int64_t> lhsLabels, Tensor rhs,
                      ArrayRef<int64_t> rhsLabels, int64_t resultRank) {
  TensorBuilder &builder = lhs.builder();
  if (builder.hasFailed())
    return lhs;
  llvm::SmallDenseMap<int64_t, Dim> sizes;
  for (auto [label, size] : llvm::zip_equal(lhsLabels, lhs.shape()))
    sizes[label] = size;
  for (auto [label, size] : llvm::zip_equal(rhsLabels, rhs.shape())) {
    Dim &known = sizes.try_emplace(label, size).first->second;
    builder.check(known == size,
                  "cannot multiply the shapes {0} and {1}: the sizes {2} and "
                  "{3} must be equal",
                  lhs.shape(), rhs.shape(), known, size);
    known = size.isConstant() ? size : known;
  }
  auto getShape = [&](auto labels) {
    return llvm::map_to_vector(labels,
                               [&](int64_t label) { return sizes[label]; });
  };
  auto shape = getShape(llvm::seq(resultRank));
  lhs = withShape(lhs, getShape(lhsLabels));
  rhs = withShape(rhs, getShape(rhsLabels));
  if (isEmpty(lhs.shape()) || isEmpty(rhs.shape()))
    return builder.zeros(shape, lhs.type());
  auto multiply = [&](Tensor x, Tensor y) {
    return builder.create<ContractOp>(x.type(), shape, x, y, lhsLabels,
                                      rhsLabels);
  };
  if (!lhs.isComplex())
    return multiply(lhs, rhs);
  // Products of real numbers have tiles and microkernels.
  Tensor a = real(lhs), b = imag(lhs), c = real(rhs), d = imag(rhs);
  Tensor ac = multiply(a, c), re = ac - multiply(b, d);
  Tensor ad = multiply(a, d), im = ad + multiply(b, c);
  return makeComplex(re, im);
}

Tensor prim::matmul(Tensor lhs, Tensor rhs, bool transposeLhs,
                    bool transposeRhs) {
  TensorBuilder &builder = lhs.builder();
  if (!builder.check(lhs.rank() >= 2 && rhs.rank() >= 2,
                     "cannot multiply the shapes {0} and {1} as matrices",
                     lhs.shape(), rhs.shape()))
    return lhs;
  Shape batch = broadcastShapes(builder, lhs.shape().drop_back(2),
                                rhs.shape().drop_back(2));
  int64_t row = batch.size(), column = row + 1, inner = row + 2;

  // An operand leaves out the batch axes that it is only broadcast along.
  auto labelBatch = [&](Tensor &x) {
    SmallVector<int64_t> labels;
    Shape kept, stretched;
    for (auto [label, size] : llvm::zip_equal(llvm::seq(inner - x.rank(), row),
                                              x.shape().drop_back(2))) {
      if (size.is(1) && !batch[label].is(1))
        continue;
      labels.push_back(label);
      kept.push_back(size);
      stretched.push_back(batch[label]);
    }
    Shape matrix(x.shape().take_back(2));
    x = stretch(reshape(x, join(kept, matrix)), join(stretched, matrix));
    return labels;
  };
  SmallVector<int64_t> lhsLabels = labelBatch(lhs), rhsLabels = labelBatch(rhs);
  lhsLabels.append({transposeLhs ? inner : row, transposeLhs ? row : inner});
  rhsLabels.append(
      {transposeRhs ? column : inner, transposeRhs ? inner : column});
  return contract(lhs, lhsLabels, rhs, rhsLabels, inner);
}
