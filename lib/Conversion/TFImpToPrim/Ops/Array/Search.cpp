//===- Search.cpp - Ops that rank, find and tell apart elements -----------===//

#include "TFImport/Dialect/TFImp/Ops/Search.h"

#include "Expansion.h"
#include "TFImport/Dialect/Prim/Library/Selection.h"

#include "TFImport/Dialect/Prim/Builder/Gradients.h"
#include "TFImport/Support/RuntimeFunctions.h"

using namespace mlir;
using namespace mlir::tfimp;
using namespace mlir::tfimp::prim;

/// Returns the elements of `x` at `indices` along its last axis.
static Tensor takeFromRows(Tensor x, Tensor indices) {
  TensorList coordinates = x.builder().iotas(indices.shape());
  coordinates.back() = indices;
  return gather(x, coordinates);
}

static TensorList takeHighest(Expander &b, Tensor x, Dim k, Type indexType,
                              bool isReversed = false) {
  b.check(k >= 0 && k <= x.dim(-1), "cannot take the top {0} of {1} elements",
          k, x.dim(-1));
  if (indexType.isInteger(16))
    b.check(x.dim(-1) <= INT16_MAX,
            "'index_type' is int16, which cannot count {0} elements",
            x.dim(-1));
  Tensor keys = getNarrowSortKeys(x);
  Tensor indices = findHighest(isReversed ? ~keys : keys, k);
  return {takeFromRows(x, indices), convert(indices, indexType)};
}

static Results expand(Expander &b, TopKOp op, Tensor x) {
  return takeHighest(b, x, op.getK(), b.i32());
}

static Results expand(Expander &b, TopKV2Op op, Tensor x, Tensor k) {
  return takeHighest(b, x, asDim(k), b.typeOf(op.getIndices()));
}

static Results expand(Expander &b, ApproxTopKOp op, Tensor x) {
  b.check(op.getRecallTarget() > 0 && op.getRecallTarget() <= 1,
          "'recall_target' must be above 0, and at most 1");
  int64_t axis = op.getReductionDimension();
  TensorList results = takeHighest(b, moveAxis(x, axis, -1), op.getK(), b.i32(),
                                   /*isReversed=*/!op.getIsMaxK());
  return {moveAxis(results[0], -1, axis), moveAxis(results[1], -1, axis)};
}

static Tensor expand(Expander &b, NthElementOp op, Tensor x, Tensor n) {
  checkIndices(n, x.dim(-1), "n =");
  Tensor keys = getNarrowSortKeys(x);
  int64_t last = x.rank() - 1;
  Tensor positions = b.call(
      RuntimeFunction::FindNthHighest,
      {op.getReverse() ? keys : ~keys, b.scalar(asDim(n), b.i64())},
      {{b.i64(), Shape(x.shape().drop_back())}, {keys.type(), {x.dim(-1)}}})[0];
  if (b.hasFailed())
    return b.giveUp();
  Tensor nth = squeeze(takeFromRows(x, expandDims(positions, last)), last);
  // Equal elements share the gradient.
  return withGradient(x, nth, [&](Tensor y, Tensor gradient) {
    Tensor isEqual = convert(x == expandDims(y, last), x.type());
    return isEqual *
           expandDims(gradient / reduce(Combiner::Add, isEqual, last), last);
  });
}

static Tensor isInTop(Expander &b, Tensor scores, Tensor targets, Dim k) {
  targets = ensureShape(targets, scores.dim(0), "targets");
  Tensor own = takeFromRows(scores, expandDims(targets, 1));
  Tensor better = reduce(Combiner::Add, convert(scores > own, b.i64()), 1);
  Tensor allFinite = reduce(Combiner::Min, abs(scores) < HUGE_VAL, 1);
  return (better < k) & allFinite & (targets >= 0) & (targets < scores.dim(1));
}

static Tensor expand(Expander &b, InTopKOp op, Tensor scores, Tensor targets) {
  return isInTop(b, scores, targets, op.getK());
}

static Tensor expand(Expander &b, InTopKV2Op, Tensor scores, Tensor targets,
                     Tensor k) {
  return isInTop(b, scores, targets, asDim(k));
}

static Tensor expand(Expander &b, OneOf<LowerBoundOp, UpperBoundOp> auto op,
                     Tensor sorted, Tensor values) {
  b.unify(sorted.dim(0), values.dim(0),
          "there are {0} sorted rows, but {1} rows of values");
  bool isUpper = isa<UpperBoundOp>(op.getOperation());
  Tensor places = b.call(isUpper ? RuntimeFunction::UpperBound
                                 : RuntimeFunction::LowerBound,
                         {getSortKeys(sorted), getSortKeys(values)},
                         {{b.i64(), Shape(values.shape())}})[0];
  // Nothing is less than NaN.
  return convert(isUpper ? places : select(values != values, 0, places),
                 b.typeOf(op));
}

static Tensor expand(Expander &b, WhereOp, Tensor x) {
  Tensor positions = expandDims(findTrue(flatten(x != 0)), 1);
  Shape strides;
  for (int64_t axis = 0; axis < x.rank(); ++axis)
    strides.push_back(product(x.shape().drop_front(axis + 1)));
  return positions / b.fromDims(strides, b.i64()) %
         b.fromDims(x.shape(), b.i64());
}

/// Returns, for each slice of `x` along its first axis, the first equal one.
static Tensor findFirstEqual(Tensor x) {
  TensorBuilder &b = x.builder();
  if (x.isComplex())
    x = stack({real(x), imag(x)}, 1);
  Tensor rows = reshape(x, {x.dim(0), product(x.shape().drop_front())});
  Tensor first = findFirstEqualKey(getSortKeys(rows));
  Tensor hasNaN = reduce(Combiner::Max, rows != rows, 1);
  return select(hasNaN, b.iota(first.shape()), first);
}

static Results expand(Expander &b, ListDiffOp op, Tensor x, Tensor y) {
  // Comparing all pairs folds, which lists of axes need.
  constexpr int64_t kMaxPairs = 1024;
  Tensor isKept = (x.size() * y.size() <= kMaxPairs).isTrue()
                      ? reduce(Combiner::Min, expandDims(x, 1) != y, 1)
                      : sliceAxis(findFirstEqual(concat({y, x}, 0)), 0,
                                  y.size(), x.size()) >= y.size();
  Tensor positions = findTrue(isKept);
  return {take(x, positions, 0), convert(positions, b.typeOf(op.getIdx()))};
}

static TensorList findUnique(Expander &b, Operation *op, Tensor x,
                             int64_t axis) {
  Tensor first = findFirstEqual(moveAxis(x, axis, 0));
  Tensor isFirst = first == b.iota(first.shape());
  Tensor kept = findTrue(isFirst);
  Tensor flags = convert(isFirst, getCountType(b, first.size()));
  Tensor numbers = take(scan(Combiner::Add, flags, 0), first, 0) - 1;
  Type indexType = b.typeOf(op->getResult(1));
  TensorList results = {take(x, kept, axis), convert(numbers, indexType),
                        convert(countEach(numbers, kept.size()), indexType)};
  results.truncate(op->getNumResults());
  return results;
}

static TensorList
expand(Expander &b, OneOf<UniqueOp, UniqueWithCountsOp> auto op, Tensor x) {
  return findUnique(b, op, x, 0);
}

static TensorList expand(Expander &b,
                         OneOf<UniqueV2Op, UniqueWithCountsV2Op> auto op,
                         Tensor x, Tensor axes) {
  b.check(axes.size() == 1 || (axes.size() == 0 && x.rank() == 1),
          "expected one axis for the shape {0}, but found {1}", x.shape(),
          axes.size());
  return b.switchOnAxis(
      asDim(reduceAll(Combiner::Add, axes)), x.rank(),
      [&](int64_t axis) { return findUnique(b, op, x, axis); });
}

#include "TFImport/Conversion/TFImpToPrim/Search.inc"
