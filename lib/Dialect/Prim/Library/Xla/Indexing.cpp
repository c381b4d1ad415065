//===- Indexing.cpp - XLA's pads, slices, gathers and scatters ------------===//

#include "TFImport/Dialect/Prim/Library/Xla/Indexing.h"

using namespace mlir;
using namespace mlir::tfimp;
using namespace mlir::tfimp::prim;
using namespace mlir::tfimp::xla;

using Axes = SmallVector<int64_t>;

std::optional<Axes> xla::getOtherAxes(TensorBuilder &b, ArrayRef<int64_t> axes,
                                      int64_t rank, StringRef name) {
  Axes others = llvm::filter_to_vector(llvm::seq(rank), [&](int64_t axis) {
    return !llvm::is_contained(axes, axis);
  });
  if (!b.check(others.size() + axes.size() == rank,
               "{0} must be distinct axes of a tensor of rank {1}, but are {2}",
               name, rank, axes))
    return std::nullopt;
  return others;
}

Shape xla::getSizes(ShapeRef shape, ArrayRef<int64_t> axes) {
  return llvm::map_to_vector<4>(axes,
                                [&](int64_t axis) { return shape[axis]; });
}

std::optional<TensorList> xla::alignShapes(TensorBuilder &b,
                                           ArrayRef<Tensor> xs) {
  if (!b.check(!xs.empty(), "needs at least one input"))
    return std::nullopt;
  Shape shape(xs.front().shape());
  for (const Tensor &x : xs) {
    if (!b.check(sameShape(x.shape(), shape),
                 "the shapes {0} and {1} must be equal", xs.front().shape(),
                 x.shape()))
      return std::nullopt;
    for (auto [size, own] : llvm::zip_equal(shape, x.shape()))
      size = own.isConstant() ? own : size;
  }
  return llvm::map_to_vector<2>(
      xs, [&](const Tensor &x) { return withShape(x, shape); });
}

Tensor xla::padAndDilate(Tensor x, Tensor value, ShapeRef low, ShapeRef high,
                         ShapeRef interior) {
  TensorBuilder &b = x.builder();
  value = ensureShape(value, {}, "the padding value");
  if (!b.check(llvm::all_equal({x.shape().size(), low.size(), high.size(),
                                interior.size()}),
               "the paddings {0}, {1} and {2} must have {3} values each", low,
               high, interior, x.rank()))
    return x;
  // With larger amounts, the sizes could wrap.
  constexpr int64_t kMaxEdge = int64_t(1) << 47;
  for (Dim edge : join(low, high))
    b.check(edge >= -kMaxEdge && edge <= kMaxEdge,
            "the padding {0} is out of range", edge);
  Shape after(high);
  for (auto [axis, gap] : llvm::enumerate(interior)) {
    if (gap.is(0))
      continue;
    if (!b.check(gap >= 0 && gap <= INT32_MAX,
                 "the interior padding {0} is out of range", interior))
      return x;
    // Each element gets a gap after it, and the last gap is cropped.
    Shape shape(x.shape()), none(x.rank() + 1, 0);
    shape[axis] *= gap + 1;
    x = reshape(pad(expandDims(x, axis + 1), none,
                    replaceDim(none, axis + 1, gap), value),
                shape);
    after[axis] -= min(gap, shape[axis]);
  }
  return pad(x, low, after, value);
}

Shape xla::clampStarts(Tensor x, ShapeRef starts, ShapeRef sizes) {
  TensorBuilder &b = x.builder();
  b.check(starts.size() == x.rank(),
          "the start has {0} indices, but the input has rank {1}",
          starts.size(), x.rank());
  if (!b.check(sizes.size() == x.rank(),
               "the slice has the shape {0}, but the input has rank {1}", sizes,
               x.rank()))
    return {};
  Shape offsets(starts);
  for (auto [offset, size, whole] :
       llvm::zip_equal(offsets, sizes, x.shape())) {
    b.check(size >= 0 && size <= whole,
            "a slice of the shape {0} does not fit in the shape {1}", sizes,
            x.shape());
    offset = clamp(offset, 0, whole - size);
  }
  return offsets;
}

//===----------------------------------------------------------------------===//
// Gathers and scatters
//===----------------------------------------------------------------------===//

namespace {
/// A `SliceAxes` that has been checked against the whole and the indices.
struct SliceMap {
  static std::optional<SliceMap> get(Tensor whole, Tensor indices,
                                     const SliceAxes &axes);

  /// Returns the shape of all the slices, if each has `sizes`.
  Shape getShape(ShapeRef sizes) const;

  /// Returns where in the whole each element of the slices is. `adjust` gets
  /// the starts along an axis.
  TensorList
  getPlaces(ShapeRef shape,
            function_ref<Tensor(Tensor starts, int64_t axis)> adjust) const;

  SliceAxes axes;
  int64_t wholeRank;
  /// With the index vectors along the last axis.
  Tensor indices;
  /// The axes of the whole that go with `axes.window`.
  Axes sliced;
  /// The axes of the slices that go with the leading ones of `indices`.
  Axes counting;
};
} // namespace

std::optional<SliceMap> SliceMap::get(Tensor whole, Tensor indices,
                                      const SliceAxes &axes) {
  TensorBuilder &b = whole.builder();
  if (axes.vector == indices.rank())
    indices = expandDims(indices, axes.vector);
  auto both = [](ArrayRef<int64_t> first, ArrayRef<int64_t> second) {
    return llvm::to_vector_of<int64_t>(
        llvm::concat<const int64_t>(first, second));
  };
  getOtherAxes(b, both(axes.vector, axes.indicesBatch), indices.rank(),
               "the index vector's axis and the batch axes");
  getOtherAxes(b, both(axes.indexed, axes.batch), whole.rank(),
               "the indexed and the batch axes");
  std::optional<Axes> sliced =
      getOtherAxes(b, both(axes.collapsed, axes.batch), whole.rank(),
                   "the collapsed and the batch axes");
  if (!sliced)
    return std::nullopt;
  std::optional<Axes> counting = getOtherAxes(
      b, axes.window, indices.rank() - 1 + sliced->size(), "the window's axes");
  if (!b.check(axes.window.size() == sliced->size() &&
                   llvm::is_sorted(axes.window),
               "the window must have {0} axes, in order, but has {1}",
               sliced->size(), axes.window))
    return std::nullopt;
  b.check(sameShape(getSizes(whole.shape(), axes.batch),
                    getSizes(indices.shape(), axes.indicesBatch)),
          "the batch axes of the shapes {0} and {1} differ", whole.shape(),
          indices.shape());
  if (!b.check(indices.dim(axes.vector) == axes.indexed.size(),
               "an index vector has {0} elements, but must have {1}",
               indices.dim(axes.vector), axes.indexed.size()))
    return std::nullopt;
  if (indices.type().isUnsignedInteger(64))
    indices = minimum(indices, INT64_MAX);
  return SliceMap{axes, whole.rank(),
                  moveAxis(convert(indices, b.i64()), axes.vector, -1), *sliced,
                  *counting};
}

Shape SliceMap::getShape(ShapeRef sizes) const {
  Shape shape(counting.size() + sliced.size());
  for (auto [axis, size] : llvm::zip(counting, indices.shape()))
    shape[axis] = size;
  for (auto [axis, own] : llvm::zip_equal(axes.window, sliced))
    shape[axis] = sizes[own];
  return shape;
}

TensorList
SliceMap::getPlaces(ShapeRef shape,
                    function_ref<Tensor(Tensor, int64_t)> adjust) const {
  TensorBuilder &b = indices.builder();
  TensorList places(wholeRank);
  for (auto [axis, own] : llvm::zip_equal(axes.window, sliced))
    places[own] = b.iota(shape, axis);
  for (auto [axis, own] : llvm::zip_equal(axes.indicesBatch, axes.batch))
    places[own] = b.iota(shape, counting[axis - (axis > axes.vector)]);
  for (auto [position, own] : llvm::enumerate(axes.indexed)) {
    Tensor starts = adjust(sliceAt(indices, indices.rank() - 1, position), own);
    starts = broadcastInDims(starts, shape, counting);
    places[own] = places[own].isNull() ? starts : places[own] + starts;
  }
  for (Tensor &place : places)
    if (place.isNull())
      place = b.zeros(shape, b.i64());
  return places;
}

Tensor xla::gatherSlices(Tensor x, Tensor indices, ShapeRef sizes,
                         const SliceAxes &axes) {
  TensorBuilder &b = x.builder();
  std::optional<SliceMap> map = SliceMap::get(x, indices, axes);
  clampStarts(x, Shape(x.rank(), 0), sizes);
  if (b.hasFailed())
    return x;
  for (int64_t axis : axes.collapsed)
    b.check(sizes[axis] <= 1,
            "axis {0} is collapsed, but the slices have the shape {1}", axis,
            sizes);
  Shape shape = map->getShape(sizes);
  TensorList places = map->getPlaces(shape, [&](Tensor starts, int64_t axis) {
    return clip(starts, 0, x.dim(axis) - sizes[axis]);
  });
  return broadcastTo(gather(x, places), shape);
}

TensorList xla::scatterElements(ArrayRef<Tensor> xs, ArrayRef<Tensor> places,
                                ArrayRef<Tensor> updates,
                                const ScalarFunction &combine,
                                ArrayRef<int64_t> distinctAxes) {
  TensorBuilder &b = xs[0].builder();
  if (std::optional<Combiner> combiner = combine.getCombiner()) {
    const Tensor &update = updates[0];
    Tensor result = scatter(*combiner, xs[0], places, update);
    // The primitive passes over NaN, and XLA does not.
    if (result.isFloat() &&
        llvm::is_contained({Combiner::Max, Combiner::Min}, *combiner))
      result = scatter(Combiner::Add, result, places,
                       select(update == update, -0.0, update));
    return {result};
  }

  // A row of updates goes to distinct places, so it can be combined at once.
  ShapeRef shape = updates[0].shape();
  Axes order = getOtherAxes(b, distinctAxes, shape.size(), "").value_or(Axes());
  Dim rows = product(getSizes(shape, order));
  Dim columns = product(getSizes(shape, distinctAxes));
  llvm::append_range(order, distinctAxes);
  auto toRows = [&](ArrayRef<Tensor> tensors) {
    return llvm::map_to_vector<2>(tensors, [&](const Tensor &x) {
      return reshape(transpose(x, order), {rows, columns});
    });
  };
  TensorList allPlaces = toRows(places), allUpdates = toRows(updates);
  return b.forLoop(rows, xs, [&](Dim row, ArrayRef<Tensor> olds) {
    auto getRow = [&](const Tensor &x) { return sliceAt(x, 0, row); };
    TensorList place = llvm::map_to_vector<2>(allPlaces, getRow);
    TensorList news = combine.apply(
        llvm::map_to_vector(olds, [&](Tensor x) { return gather(x, place); }),
        llvm::map_to_vector(allUpdates, getRow));
    for (auto [value, old] : llvm::zip_equal(news, olds))
      value = scatter(Combiner::Last, old, place, value);
    return news;
  });
}

TensorList xla::scatterSlices(ArrayRef<Tensor> inputs, Tensor indices,
                              ArrayRef<Tensor> givenUpdates,
                              const SliceAxes &axes,
                              const ScalarFunction &combine) {
  TensorBuilder &b = indices.builder();
  std::optional<TensorList> xs = alignShapes(b, inputs);
  std::optional<TensorList> updates = alignShapes(b, givenUpdates);
  if (!combine.checkCombines(inputs) || !combine.checkCombines(givenUpdates))
    return b.giveUp();
  Tensor x = xs->front();
  std::optional<SliceMap> map = SliceMap::get(x, indices, axes);
  if (!map)
    return b.giveUp();
  Shape sizes(x.rank(), 1);
  for (auto [axis, own] : llvm::zip_equal(axes.window, map->sliced)) {
    sizes[own] = updates->front().dim(axis);
    b.check(sizes[own] <= x.dim(own),
            "updates of the shape {0} do not fit in the shape {1}",
            updates->front().shape(), x.shape());
  }
  for (Tensor &update : *updates)
    update = ensureShape(update, map->getShape(sizes), "the update");
  if (b.hasFailed())
    return b.giveUp();
  TensorList places = map->getPlaces(
      updates->front().shape(), [&](Tensor starts, int64_t axis) {
        if (sizes[axis].is(1))
          return starts;
        // A slice that overhangs is moved out altogether.
        return select((starts >= 0) & (starts <= x.dim(axis) - sizes[axis]),
                      starts, -sizes[axis]);
      });
  return scatterElements(*xs, places, *updates, combine, axes.window);
}
