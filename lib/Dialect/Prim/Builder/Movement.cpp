//===- Movement.cpp - Builds slices, joins, gathers and scatters ----------===//

#include "Folding.h"

#include "TFImport/Dialect/Prim/PrimOps.h"

using namespace mlir;
using namespace mlir::tfimp;
using namespace mlir::tfimp::prim;

/// Checks that `lists` have an entry for each axis of `x`.
static bool checkLengths(const Tensor &x, ArrayRef<size_t> lengths) {
  for (size_t length : lengths)
    x.builder().check(length == x.rank(),
                      "expected a value for each axis of the shape {0}, but "
                      "found {1}",
                      x.shape(), length);
  return !x.builder().hasFailed();
}

Tensor prim::slice(Tensor x, ShapeRef offsets, ShapeRef sizes,
                   ShapeRef strides) {
  TensorBuilder &builder = x.builder();
  Shape ones(x.rank(), 1);
  if (strides.empty())
    strides = ones;
  if (!checkLengths(x, {offsets.size(), sizes.size(), strides.size()}) ||
      (sameShape(sizes, x.shape()) && sameShape(strides, ones)).isTrue())
    return withShape(x, sizes);

  auto starts = getConstants(offsets), steps = getConstants(strides);
  if (starts && steps)
    if (auto folded = foldMovement(x, sizes, [&](auto inputs, auto to) {
          return inputs[0].slice(*starts, to, *steps);
        }))
      return *folded;
  SmallVector<Value> offsetValues = builder.getIndices(offsets);
  SmallVector<Value> strideValues = builder.getIndices(strides);
  return builder.create<SliceOp>(x.type(), sizes, x, offsetValues, strideValues,
                                 builder.getDynamicSizes(sizes));
}

Tensor prim::sliceAxis(Tensor x, int64_t axis, Dim offset, Dim size,
                       Dim stride) {
  if (!x.builder().checkAxis(axis, x.rank()))
    return x;
  return slice(x, replaceDim(Shape(x.rank(), 0), axis, offset),
               replaceDim(x.shape(), axis, size),
               replaceDim(Shape(x.rank(), 1), axis, stride));
}

Tensor prim::sliceAt(Tensor x, int64_t axis, Dim position) {
  return squeeze(sliceAxis(x, axis, position, 1), axis);
}

Tensor prim::reverse(Tensor x, int64_t axis) {
  return sliceAxis(x, axis, x.dim(axis) - 1, x.dim(axis), -1);
}

Tensor prim::updateSlice(Tensor x, Tensor update, ShapeRef offsets) {
  if (!checkLengths(x, {offsets.size(), size_t(update.rank())}) ||
      isEmpty(update.shape()))
    return x;
  return x.builder().create<UpdateSliceOp>(x.type(), x.shape(), x, update,
                                           x.builder().getIndices(offsets));
}

Tensor prim::pad(Tensor x, ShapeRef low, ShapeRef high, Operand value) {
  TensorBuilder &builder = x.builder();
  Shape none(x.rank(), 0);
  if (!checkLengths(x, {low.size(), high.size()}) ||
      (sameShape(low, none) && sameShape(high, none)).isTrue())
    return x;
  Shape shape;
  for (auto [before, size, after] : llvm::zip_equal(low, x.shape(), high))
    shape.push_back(before + size + after);
  Tensor filler = reshape(value.get(builder, x.type()), {});
  if (isEmpty(x.shape()))
    return broadcastTo(filler, shape);

  if (auto offsets = getConstants(low))
    if (auto folded =
            foldMovement({x, filler}, shape, [&](auto inputs, auto to) {
              return evaluatePad(inputs[0], inputs[1], *offsets, to);
            }))
      return *folded;
  SmallVector<Value> offsets = builder.getIndices(low);
  return builder.create<PadOp>(x.type(), shape, x, filler, offsets,
                               builder.getDynamicSizes(shape));
}

Tensor prim::padTo(Tensor x, ShapeRef offsets, ShapeRef shape) {
  Shape high;
  for (auto [offset, own, size] : llvm::zip(offsets, x.shape(), shape))
    high.push_back(size - offset - own);
  return withShape(pad(x, offsets, high), shape);
}

Tensor prim::reserveRows(Tensor x, Dim count, int64_t filler) {
  Dim capacity = x.dim(0);
  auto grow = [&] {
    Shape none(x.rank(), 0);
    Dim added = max(count - capacity, capacity);
    return TensorList{pad(x, none, replaceDim(none, 0, added), filler)};
  };
  return x.builder()
      .ifThenElse(count > capacity, grow, [&] { return TensorList{x}; })
      .front();
}

/// A shape that is joined from known sizes and from data keeps the known ones.
static void readUnknownSizes(ArrayRef<Tensor> parts, ShapeRef shape) {
  constexpr int64_t kMaxRank = 8;
  auto isKnown = [](const Tensor &part) { return bool(part.getContents()); };
  if (shape.size() > 2 || !(product(shape) <= kMaxRank).isTrue() ||
      !isSmall(shape) || !canHoldSizes(parts.front().type()) ||
      llvm::none_of(parts, isKnown))
    return;
  for (const Tensor &part : parts)
    asDims(part);
}

/// Adds by halves, since each addition copies the terms of both sides.
static Dim addLengths(ArrayRef<Tensor> inputs, int64_t axis) {
  if (inputs.size() == 1)
    return inputs.front().dim(axis);
  size_t half = inputs.size() / 2;
  return addLengths(inputs.take_front(half), axis) +
         addLengths(inputs.drop_front(half), axis);
}

Tensor prim::concat(ArrayRef<Tensor> inputs, int64_t axis) {
  const Tensor &first = inputs.front();
  TensorBuilder &builder = first.builder();
  if (!builder.checkAxis(axis, first.rank()))
    return first;
  Shape shape(first.shape());
  for (const Tensor &input : inputs) {
    Shape expected = replaceDim(first.shape(), axis, input.dim(axis));
    if (!builder.check(sameShape(input.shape(), expected),
                       "cannot join the shapes {0} and {1} along axis {2}",
                       first.shape(), input.shape(), axis))
      return first;
    for (auto [i, size] : llvm::enumerate(input.shape()))
      if (size.isConstant())
        shape[i] = size;
  }
  shape[axis] = addLengths(inputs, axis);

  TensorList parts;
  for (const Tensor &input : inputs)
    if (input.dim(axis).getConstant() != 0)
      parts.push_back(
          withShape(input, replaceDim(shape, axis, input.dim(axis))));
  if (parts.size() <= 1)
    return withShape(parts.empty() ? first : parts.front(), shape);
  readUnknownSizes(parts, shape);
  if (auto folded = foldMovement(parts, shape, [&](auto contents, auto) {
        return evaluateConcat(contents, axis);
      }))
    return *folded;
  return builder.create<ConcatOp>(first.type(), shape, parts, uint64_t(axis));
}

Tensor prim::stack(ArrayRef<Tensor> inputs, int64_t axis) {
  const Tensor &first = inputs.front();
  TensorList parts;
  for (const Tensor &input : inputs) {
    first.builder().check(sameShape(first.shape(), input.shape()),
                          "cannot stack the different shapes {0} and {1}",
                          first.shape(), input.shape());
    parts.push_back(expandDims(input, axis));
  }
  return concat(parts, axis);
}

/// Returns `indices` as `i64` tensors of `shape`, which they broadcast to.
static TensorList stretchIndices(ArrayRef<Tensor> indices, ShapeRef shape) {
  return llvm::map_to_vector<2>(indices, [&](const Tensor &index) {
    return stretch(convert(index, index.builder().i64()), shape);
  });
}

static std::optional<SmallVector<Literal>>
getConstantIndices(ArrayRef<Tensor> indices) {
  if (!llvm::all_of(indices, std::mem_fn(&Tensor::getConstant)))
    return std::nullopt;
  return llvm::map_to_vector(
      indices, [](const Tensor &index) { return *index.getConstant(); });
}

Tensor prim::gather(Tensor x, ArrayRef<Tensor> indices) {
  TensorBuilder &builder = x.builder();
  if (!checkLengths(x, indices.size()) || indices.empty())
    return x;
  Shape shape;
  for (const Tensor &index : indices)
    shape = broadcastShapes(builder, shape, index.shape());
  if (isEmpty(x.shape()))
    return builder.zeros(shape, x.type());

  TensorList stretched = stretchIndices(indices, shape);
  if (auto constants = getConstantIndices(stretched))
    if (auto folded = foldMovement(x, shape, [&](auto inputs, auto) {
          return evaluateGather(inputs[0], *constants);
        }))
      return *folded;
  return builder.create<GatherOp>(x.type(), shape, x, stretched);
}

Tensor prim::scatter(Combiner combiner, Tensor x, ArrayRef<Tensor> indices,
                     Tensor updates) {
  if (!checkLengths(x, indices.size()) || isEmpty(updates.shape()))
    return x;
  if (indices.empty())
    return reshape(scatter(combiner, reshape(x, Dim(1)),
                           x.builder().scalar(0, x.builder().i64()), updates),
                   {});
  // As in TensorFlow, a NaN update exceeds nothing.
  if (updates.isFloat() &&
      (combiner == Combiner::Max || combiner == Combiner::Min))
    updates = select(updates == updates, updates,
                     x.builder().constant(getIdentity(combiner, x.type())));
  TensorList stretched;
  for (const Tensor &index : indices)
    stretched.push_back(broadcastTo(index, updates.shape()));
  stretched = stretchIndices(stretched, updates.shape());

  auto constants = getConstantIndices(stretched);
  // Graphs make paddings this way, whose sizes should stay known.
  if (constants && combiner == Combiner::Add && x.isInteger() &&
      updates.size().is(1) && x.getContents() && updates.getContents())
    return scatter(Combiner::Last, x, stretched,
                   gather(x, stretched) + updates);
  if (constants && combiner == Combiner::Last)
    if (auto folded = foldMovement({x, updates}, x.shape(), [&](auto in, auto) {
          return evaluateScatter(in[0], *constants, in[1]);
        }))
      return *folded;
  return x.builder().create<ScatterOp>(x.type(), x.shape(), combiner, x,
                                       updates, stretched);
}

/// Returns an index into each axis of `x` for each element of its `take`.
static TensorList getTakeIndices(const Tensor &x, const Tensor &indices,
                                 int64_t axis) {
  Shape shape = replaceDim(x.shape(), axis, indices.shape());
  TensorList result;
  for (int64_t i = 0; i < x.rank(); ++i) {
    if (i == axis)
      result.push_back(stretch(
          indices, shape, llvm::to_vector(llvm::seq(i, i + indices.rank()))));
    else
      result.push_back(
          x.builder().iota(shape, i < axis ? i : i + indices.rank() - 1));
  }
  return result;
}

Tensor prim::take(Tensor x, Tensor indices, int64_t axis) {
  if (!x.builder().checkAxis(axis, x.rank()))
    return x;
  return gather(x, getTakeIndices(x, indices, axis));
}

Tensor prim::put(Combiner combiner, Tensor x, Tensor indices, Tensor updates,
                 int64_t axis) {
  if (!x.builder().checkAxis(axis, x.rank()))
    return x;
  updates = ensureShape(updates, replaceDim(x.shape(), axis, indices.shape()),
                        "the update");
  return scatter(combiner, x, getTakeIndices(x, indices, axis), updates);
}
