//===- Segment.cpp - Reductions of rows by their segment ------------------===//

#include "TFImport/Dialect/TFImp/Ops/Segment.h"

#include "Expansion.h"
#include "Handles/SparseTensor.h"
#include "TFImport/Dialect/Prim/Evaluate.h"
#include "TFImport/Dialect/Prim/Library/Selection.h"
#include "TFImport/Dialect/Prim/PrimOps.h"
#include "TFImport/Support/Deferrable.h"

using namespace mlir;
using namespace mlir::tfimp;
using namespace mlir::tfimp::prim;

static Combiner getCombiner(
    OneOf<SegmentSumOp, UnsortedSegmentSumOp, SparseSegmentSumOp, SegmentMeanOp,
          SparseSegmentMeanOp, SparseSegmentSqrtNOp,
          SparseSegmentSumWithNumSegmentsOp, SparseSegmentMeanWithNumSegmentsOp,
          SparseSegmentSqrtNWithNumSegmentsOp> auto) {
  return Combiner::Add;
}
static Combiner getCombiner(OneOf<SegmentProdOp, UnsortedSegmentProdOp> auto) {
  return Combiner::Mul;
}
static Combiner getCombiner(OneOf<SegmentMaxOp, UnsortedSegmentMaxOp> auto) {
  return Combiner::Max;
}
static Combiner getCombiner(OneOf<SegmentMinOp, UnsortedSegmentMinOp> auto) {
  return Combiner::Min;
}

/// TensorFlow's running extremum gives way to a NaN, and that to the next row.
/// So only the rows after a segment's last NaN count.
static Tensor findExtremaAfterNaN(Combiner combiner, Tensor segments,
                                  Tensor ids, Tensor rows) {
  TensorBuilder &b = rows.builder();
  Tensor numbers = b.iota(rows.shape(), 0);
  Tensor none = b.full(segments.shape(), -1, b.i64());
  Tensor last = put(Combiner::Max, none, ids, numbers, 0);
  Tensor lastNaN =
      put(Combiner::Max, none, ids, select(rows != rows, numbers, -1), 0);
  Tensor identity = b.constant(getIdentity(combiner, rows.type()));
  Tensor start =
      select(lastNaN < 0, segments, select(lastNaN == last, NAN, identity));
  return put(combiner, start, ids,
             select(numbers > take(lastNaN, ids, 0), rows, identity), 0);
}

/// Returns the `count` segments of `rows`, in at least single precision.
static Tensor combineRows(Combiner combiner, Tensor rows, Tensor ids, Dim count,
                          Tensor initial) {
  rows = widen(rows);
  Tensor segments =
      broadcastTo(widen(initial), replaceDim(rows.shape(), 0, count));
  Cond hasNaN = false;
  if (rows.isFloat() &&
      (combiner == Combiner::Max || combiner == Combiner::Min))
    hasNaN = Cond(asDim(reduceAll(Combiner::Max, rows != rows)));
  return rows.builder().ifThenElse(
      hasNaN,
      [&] {
        return TensorList{findExtremaAfterNaN(combiner, segments, ids, rows)};
      },
      [&] { return TensorList{put(combiner, segments, ids, rows, 0)}; })[0];
}

static Tensor expand(Expander &b,
                     OneOf<UnsortedSegmentSumOp, UnsortedSegmentProdOp,
                           UnsortedSegmentMaxOp, UnsortedSegmentMinOp> auto op,
                     Tensor data, Tensor ids, Tensor segments) {
  Dim count = asDim(segments);
  Dim highest = asDim(reduceAll(Combiner::Max, ids));
  markDeferrable<CheckOp>(b.getOpBuilder(), [&] {
    b.check(highest < count, "segment {0} is out of range [0, {1})", highest,
            count);
  });
  Tensor initial = getFiniteIdentity(b, getCombiner(op), data.type());
  return convert(combineRows(getCombiner(op), flattenLike(data, ids),
                             flatten(ids), count, initial),
                 data.type());
}

/// Divides the sums `x` as `Op` does, for segments of `sizes`.
template <typename Op>
static Tensor normalize(Tensor x, Tensor sizes) {
  constexpr bool isMean =
      OneOf<Op, SegmentMeanOp, SparseSegmentMeanOp,
            SparseSegmentMeanWithNumSegmentsOp, SparseSegmentMeanGradOp,
            SparseSegmentMeanGradV2Op>;
  constexpr bool isRoot =
      OneOf<Op, SparseSegmentSqrtNOp, SparseSegmentSqrtNWithNumSegmentsOp,
            SparseSegmentSqrtNGradOp, SparseSegmentSqrtNGradV2Op>;
  if (!isMean && !isRoot)
    return x;
  Tensor divisor = convert(maximum(sizes, 1), x.type());
  return x / (isRoot ? sqrt(divisor) : divisor);
}

template <typename Op>
static Tensor reduceSorted(Op op, Tensor rows, Tensor ids,
                           std::optional<Dim> segments = std::nullopt) {
  TensorBuilder &b = rows.builder();
  ids = convert(ensureShape(ids, rows.dim(0), "segment_ids"), b.i64());
  b.checkAll(ids >= take(ids, b.iota(ids.shape()) - 1, 0),
             "the segment ids must be sorted, and not negative");
  Dim count = asDim(maximum(reduceAll(Combiner::Max, ids), -1) + 1);
  if (segments) {
    b.check(count <= *segments, "num_segments is {0}, but must be at least {1}",
            *segments, count);
    count = *segments;
  }
  Combiner combiner = getCombiner(op);
  Tensor result = combineRows(combiner, rows, ids, count,
                              b.constant(getIdentity(combiner, rows.type())));

  Tensor sizes = broadcastInDims(countEach(ids, count), result.shape(), 0);
  result = normalize<Op>(result, sizes);
  if (combiner == Combiner::Max || combiner == Combiner::Min)
    result = select(sizes > 0, result, 0);
  return convert(result, rows.type());
}

static Tensor expand(Expander &,
                     OneOf<SegmentSumOp, SegmentProdOp, SegmentMeanOp,
                           SegmentMaxOp, SegmentMinOp> auto op,
                     Tensor data, Tensor ids) {
  return reduceSorted(op, data, ids);
}

static Tensor expand(Expander &,
                     OneOf<SparseSegmentSumOp, SparseSegmentMeanOp,
                           SparseSegmentSqrtNOp> auto op,
                     Tensor data, Tensor indices, Tensor ids) {
  checkIndices(indices, data.dim(0));
  return reduceSorted(op, take(data, indices, 0), ids);
}

static Tensor expand(
    Expander &,
    OneOf<SparseSegmentSumWithNumSegmentsOp, SparseSegmentMeanWithNumSegmentsOp,
          SparseSegmentSqrtNWithNumSegmentsOp> auto op,
    Tensor data, Tensor indices, Tensor ids, Tensor segments) {
  checkIndices(indices, data.dim(0));
  return reduceSorted(op, take(data, indices, 0), ids, asDim(segments));
}

/// Returns what each of `indices` gets of the `gradient` of its segment, in at
/// least single precision.
template <typename Op>
static Tensor shareGradient(Tensor gradient, Tensor indices, Tensor ids,
                            Dim height) {
  ids = ensureShape(ids, indices.shape(), "segment_ids");
  checkIndices(indices, height);
  checkIndices(ids, gradient.dim(0), "segment");
  Tensor sizes =
      broadcastInDims(countEach(ids, gradient.dim(0)), gradient.shape(), 0);
  return take(normalize<Op>(widen(gradient), sizes), ids, 0);
}

template <OneOf<SparseSegmentSumGradOp, SparseSegmentMeanGradOp,
                SparseSegmentSqrtNGradOp>
              Op>
static Tensor expand(Expander &b, Op, Tensor gradient, Tensor indices,
                     Tensor ids, Tensor height) {
  Tensor shares = shareGradient<Op>(gradient, indices, ids, asDim(height));
  Shape shape = replaceDim(gradient.shape(), 0, asShape(height));
  return convert(
      put(Combiner::Add, b.zeros(shape, shares.type()), indices, shares, 0),
      gradient.type());
}

template <OneOf<SparseSegmentSumGradV2Op, SparseSegmentMeanGradV2Op,
                SparseSegmentSqrtNGradV2Op>
              Op>
static Results expand(Expander &b, Op, Tensor gradient, Tensor indices,
                      Tensor ids, Tensor height) {
  Tensor shares = shareGradient<Op>(gradient, indices, ids, asDim(height));
  auto rows = RowGroups::of(expandDims(convert(indices, b.i64()), 1));
  return {convert(rows.combine(Combiner::Add, shares), gradient.type()),
          take(indices, rows.firsts, 0)};
}

#include "TFImport/Conversion/TFImpToPrim/Segment.inc"
