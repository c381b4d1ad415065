//===- Suppression.cpp - Non-maximum suppression of boxes -----------------===//

#include "TFImport/Dialect/TFImp/Ops/Suppression.h"

#include "Expansion.h"
#include "TFImport/Dialect/Prim/Library/Selection.h"
#include "TFImport/Support/RuntimeFunctions.h"

using namespace mlir;
using namespace mlir::tfimp;
using namespace mlir::tfimp::prim;

namespace {
struct Thresholds {
  Operand overlap;
  Operand score = -HUGE_VAL;
  /// Above 0, an overlap lowers a box's score instead of dropping it.
  Operand sigma = 0.0;
};

/// The boxes that are kept in each row, best first and padded with zeros.
struct Kept {
  Tensor indices, scores, counts;
};
} // namespace

/// Suppresses within each row of `scores`. `boxes` may have fewer rows, each
/// for as many rows of scores.
static Kept suppress(RuntimeFunction function, Tensor boxes, Tensor scores,
                     Dim limit, const Thresholds &thresholds) {
  TensorBuilder &b = boxes.builder();
  b.check(limit >= 0, "the most boxes to keep is {0}, which is negative",
          limit);
  TensorList operands = {widen(boxes), widen(scores)};
  for (const Operand &value :
       {thresholds.overlap, thresholds.score, thresholds.sigma})
    operands.push_back(widen(value.get(b, b.f32())));
  Shape rows(scores.shape().drop_back());
  Shape shape = join(rows, min(limit, scores.dim(-1)));
  TensorList results =
      b.call(function, operands,
             {{b.i32(), shape}, {b.f32(), shape}, {b.i32(), rows}});
  return {results[0], convert(results[1], scores.type()), results[2]};
}

static Tensor resizeLast(Tensor x, Dim size) {
  return take(x, x.builder().iota(size), x.rank() - 1);
}

static Kept suppressBoxes(Tensor boxes, Tensor scores, Tensor limit,
                          const Thresholds &thresholds, bool pads = false) {
  boxes = ensureShape(boxes, {scores.dim(0), 4}, "boxes");
  Kept kept = suppress(RuntimeFunction::SuppressBoxes, boxes, scores,
                       asDim(limit), thresholds);
  Dim size = asDim(pads ? limit : kept.counts);
  return {resizeLast(kept.indices, size), resizeLast(kept.scores, size),
          kept.counts};
}

static Tensor expand(Expander &, NonMaxSuppressionOp op, Tensor boxes,
                     Tensor scores, Tensor limit) {
  return suppressBoxes(boxes, scores, limit, {op.getIouThreshold()}).indices;
}

static Tensor expand(Expander &, NonMaxSuppressionV2Op, Tensor boxes,
                     Tensor scores, Tensor limit, Tensor overlap) {
  return suppressBoxes(boxes, scores, limit, {overlap}).indices;
}

static Tensor expand(Expander &, NonMaxSuppressionV3Op, Tensor boxes,
                     Tensor scores, Tensor limit, Tensor overlap,
                     Tensor score) {
  return suppressBoxes(boxes, scores, limit, {overlap, score}).indices;
}

static Results expand(Expander &, NonMaxSuppressionV4Op op, Tensor boxes,
                      Tensor scores, Tensor limit, Tensor overlap,
                      Tensor score) {
  Kept kept = suppressBoxes(boxes, scores, limit, {overlap, score},
                            op.getPadToMaxOutputSize());
  return {kept.indices, kept.counts};
}

static Results expand(Expander &, NonMaxSuppressionV5Op op, Tensor boxes,
                      Tensor scores, Tensor limit, Tensor overlap, Tensor score,
                      Tensor sigma) {
  Kept kept = suppressBoxes(boxes, scores, limit, {overlap, score, sigma},
                            op.getPadToMaxOutputSize());
  return {kept.indices, kept.scores, kept.counts};
}

static Tensor expand(Expander &, NonMaxSuppressionWithOverlapsOp,
                     Tensor overlaps, Tensor scores, Tensor limit,
                     Tensor overlap, Tensor score) {
  overlaps = ensureShape(overlaps, {scores.dim(0), scores.dim(0)}, "overlaps");
  Kept kept = suppress(RuntimeFunction::SuppressOverlaps, overlaps, scores,
                       asDim(limit), {overlap, score});
  return resizeLast(kept.indices, asDim(kept.counts));
}

static Results expand(Expander &b, CombinedNonMaxSuppressionOp op, Tensor boxes,
                      Tensor scores, Tensor classLimit, Tensor totalLimit,
                      Tensor overlap, Tensor score) {
  Dim batch = scores.dim(0), classes = scores.dim(2), boxSets = boxes.dim(2);
  boxes = ensureShape(boxes, {batch, scores.dim(1), boxSets, 4}, "boxes");
  b.check(
      boxSets == 1 || boxSets == classes,
      "expected 1 set of boxes or one for each of {0} classes, but found {1}",
      classes, boxSets);
  Dim perClass = asDim(classLimit), total = asDim(totalLimit);
  b.check(perClass > 0 && total > 0, "the limits {0} and {1} must be positive",
          perClass, total);
  if (op.getPadPerClass())
    total = min(total, perClass * classes);
  Kept kept = suppress(RuntimeFunction::SuppressBoxes, moveAxis(boxes, 2, 1),
                       moveAxis(scores, 2, 1), perClass, {overlap, score});

  // Rank what all the classes have kept, with their padding last.
  Dim slots = kept.scores.dim(2);
  Tensor isKept = convert(b.iota(slots), b.i32()) < expandDims(kept.counts, 2);
  Tensor keys = select(isKept, getSortKeys(kept.scores),
                       std::numeric_limits<int64_t>::min());
  Tensor best = resizeLast(findHighest(reshape(keys, {batch, classes * slots}),
                                       min(total, classes * slots)),
                           total);
  Tensor counts = minimum(reduce(Combiner::Add, kept.counts, 1), total);

  // An image number out of range gathers the zeros that pad the results.
  Tensor isValid = convert(b.iota(total), b.i32()) < expandDims(counts, 1);
  Tensor image = select(isValid, b.iota(best.shape(), 0), -1);
  TensorList slot = {image, best / slots, best % slots};
  Tensor corners = gather(
      boxes, {expandDims(image, 2), expandDims(gather(kept.indices, slot), 2),
              expandDims(minimum(slot[1], boxSets - 1), 2), b.iota(Dim(4))});
  return {op.getClipBoxes() ? clip(corners, 0, 1) : corners,
          gather(kept.scores, slot),
          convert(select(isValid, slot[1], 0), b.f32()), counts};
}

#include "TFImport/Conversion/TFImpToPrim/Suppression.inc"
