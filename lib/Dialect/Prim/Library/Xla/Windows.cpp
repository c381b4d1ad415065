//===- Windows.cpp - How XLA slides a window ------------------------------===//

#include "TFImport/Dialect/Prim/Library/Xla/Windows.h"

#include "TFImport/Dialect/Prim/Evaluate.h"
#include "TFImport/Dialect/Prim/Library/Xla/Indexing.h"
#include "TFImport/Dialect/Prim/Library/Xla/Reductions.h"

using namespace mlir;
using namespace mlir::tfimp;
using namespace mlir::tfimp::prim;
using namespace mlir::tfimp::xla;

/// A window of up to this many elements is visited without a loop.
constexpr int64_t kMaxUnrolled = 27;

bool Window::complete(TensorBuilder &b, int64_t rank) {
  if (padding.empty())
    padding.resize(2 * rank, 0);
  b.check(padding.size() == 2 * rank,
          "the padding {0} must have a pair for each of {1} axes", padding,
          rank);
  for (Shape *list : {&sizes, &strides, &baseDilations, &dilations}) {
    if (list->empty() && list != &sizes)
      list->resize(rank, 1);
    Cond isValid = list->size() == rank;
    for (Dim entry : *list)
      isValid = isValid && entry > 0 && entry <= INT32_MAX;
    b.check(isValid,
            "the window's sizes, strides and dilations must each be {0} "
            "positive int32, but one list is {1}",
            rank, *list);
  }
  return !b.hasFailed();
}

Tensor Window::spread(Tensor x, Tensor value, int64_t first) const {
  Shape low(x.rank(), 0), high = low, interior = low;
  for (auto [axis, dilation] : llvm::enumerate(baseDilations)) {
    low[first + axis] = padding[2 * axis];
    high[first + axis] = padding[2 * axis + 1];
    interior[first + axis] = dilation - 1;
  }
  return padAndDilate(x, value, low, high, interior);
}

Shape Window::count(ShapeRef shape) const {
  Shape counts;
  for (auto [length, size, stride, dilation] :
       llvm::zip(shape, sizes, strides, dilations))
    counts.push_back(
        max(floorDiv(length - (size - 1) * dilation - 1 + stride, stride), 0));
  return counts;
}

/// Calls `visit` with the offsets of each element in the window, in row-major
/// order from the element `first`.
static TensorList
visitWindow(const Window &window, int64_t first, TensorList state,
            function_ref<TensorList(ShapeRef, ArrayRef<Tensor>)> visit) {
  TensorBuilder &b = state[0].builder();
  auto step = [&](Dim done, ArrayRef<Tensor> values) {
    Dim rest = first + done;
    Shape offsets(window.sizes.size());
    for (int64_t axis : llvm::reverse(llvm::seq<int64_t>(offsets.size()))) {
      Dim size = window.sizes[axis];
      offsets[axis] =
          size.is(1) ? 0 : floorMod(rest, size) * window.dilations[axis];
      rest = floorDiv(rest, size);
    }
    return visit(offsets, values);
  };
  Dim count = product(window.sizes) - first;
  if (!count.isConstant() || count.getOffset() > kMaxUnrolled)
    return b.forLoop(count, state, step);
  for (int64_t done = 0; done < count.getOffset(); ++done)
    state = step(done, state);
  return state;
}

/// Returns the element at `offsets` of each of `counts` windows.
static Tensor getElements(Tensor spread, const Window &window, ShapeRef offsets,
                          ShapeRef counts) {
  if (getConstants(window.strides))
    return slice(spread, offsets, counts, window.strides);
  TensorList indices = spread.builder().iotas(counts);
  for (auto [index, offset, stride] :
       llvm::zip_equal(indices, offsets, window.strides))
    index = index * stride + offset;
  return gather(spread, indices);
}

//===----------------------------------------------------------------------===//
// Reductions
//===----------------------------------------------------------------------===//

namespace {
/// A window that holds all the elements before each one, or all after it.
struct Cumulation {
  int64_t axis;
  bool isReversed;
};
} // namespace

/// JAX writes a cumulative sum so, which would take quadratic time.
static std::optional<Cumulation> findCumulation(ShapeRef shape,
                                                const Window &window) {
  Shape ones(shape.size(), 1), none(2 * shape.size(), 0);
  if (!sameShape(join(window.strides, window.baseDilations, window.dilations),
                 join(ones, ones, ones))
           .isTrue())
    return std::nullopt;
  for (auto [axis, size] : llvm::enumerate(shape))
    for (bool isReversed : {false, true})
      if (!size.is(1) &&
          (sameShape(window.sizes, replaceDim(ones, axis, size)) &&
           sameShape(window.padding,
                     replaceDim(none, 2 * axis + isReversed, size - 1)))
              .isTrue())
        return Cumulation{int64_t(axis), isReversed};
  return std::nullopt;
}

/// Each round combines every element with one that is twice as far back.
static TensorList scanByDoubling(TensorList xs, int64_t axis,
                                 const ScalarFunction &combine) {
  TensorBuilder &b = xs[0].builder();
  Shape shape(xs[0].shape());
  auto round = [&](ArrayRef<Tensor> state) {
    ArrayRef<Tensor> olds = state.drop_back();
    TensorList places = b.iotas(shape);
    places[axis] = places[axis] - state.back();
    TensorList news = combine.apply(
        llvm::map_to_vector(olds, [&](Tensor x) { return gather(x, places); }),
        olds);
    for (auto [value, old] : llvm::zip_equal(news, olds))
      value = select(places[axis] >= 0, value, old);
    news.push_back(state.back() * 2);
    return news;
  };
  xs.push_back(b.scalar(1, b.i64()));
  xs = b.whileLoop(
      xs, [&](TensorList &state) { return asCond(state.back() < shape[axis]); },
      round);
  xs.pop_back();
  return xs;
}

static TensorList cumulate(TensorList xs, Cumulation how,
                           std::optional<Combiner> combiner,
                           const ScalarFunction &combine) {
  auto orient = [&](TensorList tensors) {
    for (Tensor &x : tensors)
      x = how.isReversed ? reverse(x, how.axis) : x;
    return tensors;
  };
  xs = orient(xs);
  return orient(combiner ? TensorList{scan(*combiner, xs[0], how.axis)}
                         : scanByDoubling(xs, how.axis, combine));
}

/// Returns the primitive's result, unless the window does not suit it.
static std::optional<Tensor> pool(Combiner combiner, Tensor spread,
                                  const Window &window) {
  auto sizes = getConstants(window.sizes);
  auto strides = getConstants(window.strides);
  auto dilations = getConstants(window.dilations);
  if (!sizes || !strides || !dilations)
    return std::nullopt;
  return prim::window(combiner, spread, *sizes, *strides, *dilations,
                      /*keepsNaN=*/true);
}

TensorList xla::reduceWindows(TensorBuilder &b, ArrayRef<Tensor> inputs,
                              ArrayRef<Tensor> inits, Window window,
                              const ScalarFunction &combine) {
  std::optional<TensorList> xs = alignShapes(b, inputs);
  if (!checkInitialValues(inputs, inits, combine) ||
      !window.complete(b, inputs[0].rank()))
    return b.giveUp();
  std::optional<Combiner> combiner = combine.getCombiner();
  if (combiner == Combiner::Last)
    combiner.reset();
  auto finish = [&](TensorList results) {
    return combiner && isIdentity(*combiner, inits[0])
               ? results
               : combine.apply(inits, results);
  };
  if (auto cumulation = findCumulation(xs->front().shape(), window))
    return finish(cumulate(*xs, *cumulation, combiner, combine));

  for (auto [x, init] : llvm::zip_equal(*xs, inits))
    x = window.spread(x, combiner ? b.constant(getIdentity(*combiner, x.type()))
                                  : init);
  if (b.hasFailed())
    return b.giveUp();
  Shape counts = window.count(xs->front().shape());
  if (isEmpty(counts))
    return llvm::map_to_vector<2>(
        inits, [&](const Tensor &init) { return broadcastTo(init, counts); });
  if (combiner)
    if (std::optional<Tensor> pooled = pool(*combiner, xs->front(), window))
      return finish({*pooled});

  auto getAll = [&](ShapeRef offsets) {
    return llvm::map_to_vector<2>(*xs, [&](const Tensor &x) {
      return getElements(x, window, offsets, counts);
    });
  };
  return visitWindow(window, /*first=*/1,
                     finish(getAll(Shape(counts.size(), 0))),
                     [&](ShapeRef offsets, ArrayRef<Tensor> totals) {
                       return combine.apply(totals, getAll(offsets));
                     });
}

//===----------------------------------------------------------------------===//
// Selections
//===----------------------------------------------------------------------===//

Tensor xla::selectAndScatter(Tensor x, Tensor source, Tensor init,
                             Window window, const ScalarFunction &keeps,
                             const ScalarFunction &combine) {
  TensorBuilder &b = x.builder();
  if (!keeps.checkSignature({x.type(), x.type()}, b.boolType()) ||
      !checkInitialValues(source, init, combine) ||
      !window.complete(b, x.rank()))
    return b.giveUp();
  Tensor values = window.spread(x, b.scalar(0, x.type()));
  if (b.hasFailed())
    return b.giveUp();
  Shape counts = window.count(values.shape());
  source = ensureShape(source, counts, "the source");
  // Each element's position in row-major order, which is -1 in the padding.
  Tensor positions = window.spread(reshape(b.iota(x.size()), x.shape()),
                                   b.scalar(-1, b.i64()));
  if (b.hasFailed() || isEmpty(counts))
    return broadcastTo(init, x.shape());

  auto getBoth = [&](ShapeRef offsets) {
    return TensorList{getElements(values, window, offsets, counts),
                      getElements(positions, window, offsets, counts)};
  };
  Tensor selected = visitWindow(
      window, /*first=*/1, getBoth(Shape(x.rank(), 0)),
      [&](ShapeRef offsets, ArrayRef<Tensor> best) -> TensorList {
        TensorList next = getBoth(offsets);
        Tensor stays =
            (next[1] < 0) | ((best[1] >= 0) & keeps.apply(best[0], next[0])[0]);
        return {select(stays, best[0], next[0]),
                select(stays, best[1], next[1])};
      })[1];
  return reshape(scatterElements(broadcastTo(init, x.size()), selected, source,
                                 combine)[0],
                 x.shape());
}
