//===- Reductions.cpp - XLA's reductions and sorts ------------------------===//

#include "TFImport/Dialect/Prim/Library/Xla/Reductions.h"

#include "TFImport/Dialect/Prim/Evaluate.h"
#include "TFImport/Dialect/Prim/Library/Bits.h"
#include "TFImport/Dialect/Prim/Library/Selection.h"
#include "TFImport/Dialect/Prim/Library/Xla/Indexing.h"

using namespace mlir;
using namespace mlir::tfimp;
using namespace mlir::tfimp::prim;
using namespace mlir::tfimp::xla;

bool xla::isIdentity(Combiner combiner, const Tensor &x) {
  const Literal *constant = x.getConstant();
  if (!constant || constant->getNumDistinct() != 1)
    return false;
  Literal identity = getIdentity(combiner, x.type());
  return std::equal(identity.getData(),
                    identity.getData() + identity.getElementBytes(),
                    constant->getData());
}

bool xla::checkInitialValues(ArrayRef<Tensor> xs, ArrayRef<Tensor> inits,
                             const ScalarFunction &combine) {
  for (const Tensor &init : inits)
    ensureShape(init, {}, "the initial value");
  return combine.checkCombines(xs) && combine.checkCombines(inits);
}

/// Combines neighbours along the first axis, which halves it.
static TensorList combinePairs(ArrayRef<Tensor> xs,
                               const ScalarFunction &combine) {
  Dim length = xs[0].dim(0), pairs = floorDiv(length, 2);
  auto getPart = [&](Dim first, Dim count, Dim stride) {
    return llvm::map_to_vector<2>(xs, [&](const Tensor &x) {
      return sliceAxis(x, 0, first, count, stride);
    });
  };
  TensorList halves = combine.apply(getPart(0, pairs, 2), getPart(1, pairs, 2));
  TensorList odd = getPart(2 * pairs, length - 2 * pairs, 1);
  for (auto [half, last] : llvm::zip_equal(halves, odd))
    half = concat({half, last}, 0);
  return halves;
}

/// Reduces as a tree, which suits any associative function.
static TensorList reduceByHalves(TensorList xs, ArrayRef<Tensor> inits,
                                 ArrayRef<int64_t> axes, ArrayRef<int64_t> kept,
                                 const ScalarFunction &combine) {
  TensorBuilder &b = xs[0].builder();
  Shape shape = getSizes(xs[0].shape(), kept);
  Dim length = product(getSizes(xs[0].shape(), axes));
  SmallVector<int64_t> order(axes);
  llvm::sort(order);
  llvm::append_range(order, kept);
  for (auto [x, init] : llvm::zip_equal(xs, inits))
    x = concat({broadcastTo(init, join(Dim(1), shape)),
                reshape(transpose(x, order), join(length, shape))},
               0);
  if (length.isConstant()) {
    while (!b.hasFailed() && !xs[0].dim(0).is(1))
      xs = combinePairs(xs, combine);
  } else {
    xs = b.whileLoop(
        xs, [](TensorList &rest) { return rest[0].dim(0) > 1; },
        [&](ArrayRef<Tensor> rest) {
          return combinePairs(alignShapes(b, rest).value_or(TensorList(rest)),
                              combine);
        });
  }
  for (Tensor &x : xs)
    x = sliceAt(x, 0, 0);
  return xs;
}

TensorList xla::reduceWith(TensorBuilder &b, ArrayRef<Tensor> inputs,
                           ArrayRef<Tensor> inits, ArrayRef<int64_t> axes,
                           const ScalarFunction &combine) {
  std::optional<TensorList> xs = alignShapes(b, inputs);
  if (!checkInitialValues(inputs, inits, combine))
    return b.giveUp();
  Tensor x = xs->front();
  auto kept = getOtherAxes(b, axes, x.rank(), "the axes to reduce");
  if (!kept)
    return b.giveUp();

  if (std::optional<Combiner> combiner = combine.getCombiner();
      combiner && combiner != Combiner::Last) {
    Tensor result = reduce(*combiner, x, axes);
    return isIdentity(*combiner, inits[0]) ? TensorList{result}
                                           : combine.apply(inits, result);
  }
  if (std::optional<Combiner> extreme = combine.getExtremeWithIndex()) {
    Tensor best = reduce(*extreme, x, axes), indices = xs->back();
    Tensor isBest = (x == broadcastInDims(best, x.shape(), *kept)) | (x != x);
    Tensor none = b.constant(getIdentity(Combiner::Min, indices.type()));
    return combine.apply(
        inits,
        {best, reduce(Combiner::Min, select(isBest, indices, none), axes)});
  }
  return reduceByHalves(*xs, inits, axes, *kept, combine);
}

//===----------------------------------------------------------------------===//
// Sorting
//===----------------------------------------------------------------------===//

Tensor xla::pick(Tensor x, Tensor positions) {
  if (x.builder().hasFailed())
    return x;
  TensorList indices = x.builder().iotas(positions.shape());
  indices.back() = positions;
  return gather(x, indices);
}

Tensor xla::findOrder(Tensor keys, Dim count, bool isDescending) {
  keys = getSortKeys(getTotalOrder(keys));
  return findHighest(isDescending ? keys : ~keys, count);
}

/// Merges neighbouring sorted runs of `width` elements along the last axis.
/// Each element finds its place in the other run by bisection.
static TensorList mergeRuns(ArrayRef<Tensor> xs, Tensor width,
                            const ScalarFunction &precedes) {
  TensorBuilder &b = width.builder();
  TensorList places = b.iotas(xs[0].shape());
  Tensor position = places.back(), run = position / width;
  Tensor isSecond = (run & 1) == 1, start = (run ^ 1) * width;
  Tensor end = minimum(start + width, xs[0].dim(-1));
  auto search = [&](ArrayRef<Tensor> state) -> TensorList {
    const Tensor &passed = state[0], &step = state[1];
    Tensor probe = start + passed + step - 1;
    // In a tie, the element of the first run goes first.
    TensorList arguments;
    for (const Tensor &x : xs) {
      Tensor other = pick(x, probe);
      arguments.append(
          {select(isSecond, x, other), select(isSecond, other, x)});
    }
    Tensor isAhead = (probe < end) & (precedes.apply(arguments)[0] ^ isSecond);
    return {select(isAhead, passed + step, passed), step >> 1};
  };
  Tensor passed = b.whileLoop(
      {b.zeros(position.shape(), b.i64()), width},
      [](TensorList &state) { return asCond(state[1]); }, search)[0];
  places.back() = select(isSecond, position - width, position) + passed;
  return llvm::map_to_vector<2>(xs, [&](const Tensor &x) {
    return scatter(Combiner::Last, x, places, x);
  });
}

static TensorList mergeSort(TensorList xs, const ScalarFunction &precedes) {
  TensorBuilder &b = xs[0].builder();
  Dim length = xs[0].dim(-1);
  xs.push_back(b.scalar(1, b.i64()));
  xs = b.whileLoop(
      xs, [&](TensorList &state) { return asCond(state.back() < length); },
      [&](ArrayRef<Tensor> state) {
        TensorList next = mergeRuns(state.drop_back(), state.back(), precedes);
        next.push_back(state.back() * 2);
        return next;
      });
  xs.pop_back();
  return xs;
}

TensorList xla::sortWith(TensorBuilder &b, ArrayRef<Tensor> inputs,
                         int64_t axis, const ScalarFunction &precedes) {
  SmallVector<Type> types;
  for (const Tensor &input : inputs)
    types.append(2, input.type());
  std::optional<TensorList> xs = alignShapes(b, inputs);
  if (!precedes.checkSignature(types, b.boolType()) ||
      !b.checkAxis(axis, inputs[0].rank()))
    return b.giveUp();
  for (Tensor &x : *xs)
    x = moveAxis(x, axis, -1);

  SmallVector<ScalarFunction::SortKey> keys = precedes.getSortKeys(*xs);
  if (keys.empty())
    xs = mergeSort(*xs, precedes);
  // Each pass is stable, so the first key, which is sorted last, counts most.
  Tensor order;
  for (const auto &[values, isDescending] : llvm::reverse(keys)) {
    Tensor key = getSortKeys(order.isNull() ? values : pick(values, order));
    Tensor next = findOrder(key, key.dim(-1), isDescending);
    order = order.isNull() ? next : pick(order, next);
  }
  for (Tensor &x : *xs)
    x = moveAxis(order.isNull() ? x : pick(x, order), -1, axis);
  return *xs;
}
