//===- Detection.cpp - The last step of a single-shot detector ------------===//

#include "Expansion.h"
#include "TFImport/Dialect/Prim/Library/Selection.h"
#include "TFImport/Support/RuntimeFunctions.h"

#include <cmath>

namespace mlir::tfimp::tfl {

namespace {
/// Boxes with a class and a score each, of which the first `count` are real.
struct Detections {
  Tensor anchors, classes, scores, count;
};
} // namespace

/// An anchor is a centre and a size. An encoding moves that centre and scales
/// that size. Returns two corners of each box.
static Tensor decodeBoxes(DetectionPostProcessOp op, Tensor encodings,
                          Tensor anchors) {
  TensorBuilder &b = anchors.builder();
  auto getPair = [&](Tensor x, int64_t start) {
    return convert(sliceAxis(x, 1, start, 2), b.f64());
  };
  auto makePair = [&](double y, double x) {
    return perChannel(b, ArrayRef{y, x}, b.f64());
  };
  Tensor size = getPair(anchors, 2);
  Tensor moves =
      getPair(encodings, 0) / makePair(op.getYScale(), op.getXScale());
  Tensor growth =
      getPair(encodings, 2) / makePair(op.getHScale(), op.getWScale());
  Tensor centre = convert(moves * size + getPair(anchors, 0), b.f32());
  Tensor half = convert(0.5 * exp(growth) * size, b.f32());
  return prim::concat({centre - half, centre + half}, 1);
}

/// Returns the boxes that each row of `scores` keeps, their scores and count.
static TensorList suppress(DetectionPostProcessOp op, Tensor boxes,
                           Tensor scores, int64_t limit) {
  TensorBuilder &b = boxes.builder();
  // A score that equals the threshold passes.
  float threshold = std::nextafter(op.getNmsScoreThreshold(), -HUGE_VALF);
  Shape rows(scores.shape().drop_back());
  Shape shape = join(rows, min(limit, scores.dim(-1)));
  return b.call(RuntimeFunction::SuppressBoxes,
                {boxes, scores, b.scalar(op.getNmsIouThreshold(), b.f32()),
                 b.scalar(threshold, b.f32()), b.scalar(0, b.f32())},
                {{b.i32(), shape}, {b.f32(), shape}, {b.i32(), rows}});
}

/// Suppresses once, by each box's best score. A kept box gives its best
/// classes.
static Detections detectByBestClass(DetectionPostProcessOp op, Tensor boxes,
                                    Tensor scores, int64_t perBox) {
  TensorBuilder &b = boxes.builder();
  TensorList kept = suppress(op, boxes, reduce(prim::Combiner::Max, scores, 1),
                             op.getMaxDetections());
  Tensor rows = take(scores, kept[0], 0);
  Tensor classes = findHighest(getSortKeys(rows), perBox);
  Tensor best = gather(rows, {b.iota(classes.shape(), 0), classes});
  return {flatten(broadcastInDims(kept[0], classes.shape(), 0)),
          flatten(classes), flatten(best), kept[2]};
}

/// Suppresses within each class, and keeps the best of all.
static Detections detectByClass(DetectionPostProcessOp op, Tensor boxes,
                                Tensor scores) {
  TensorBuilder &b = boxes.builder();
  TensorList kept =
      suppress(op, boxes, transpose(scores, {1, 0}),
               std::min(op.getDetectionsPerClass(), op.getMaxDetections()));
  ShapeRef shape = kept[0].shape();
  Tensor isReal = toI32(b.iota(shape, 1)) < expandDims(kept[2], 1);
  Tensor candidates = flatten(select(isReal, kept[1], -HUGE_VAL));
  Tensor best = findHighest(getSortKeys(candidates),
                            min(op.getMaxDetections(), candidates.size()));
  return {
      take(flatten(kept[0]), best, 0), take(flatten(b.iota(shape, 0)), best, 0),
      take(candidates, best, 0),
      minimum(reduceAll(prim::Combiner::Add, kept[2]), op.getMaxDetections())};
}

static Results expand(Expander &b, DetectionPostProcessOp op) {
  auto read = [&](Value value, StringRef name, int64_t rank) {
    return convert(Input::read(b, value, name, rank).dequantize(), b.f32());
  };
  Tensor encodings = read(op.getEncodings(), "encodings", 3);
  Tensor predictions = read(op.getPredictions(), "predictions", 3);
  Tensor anchors = read(op.getAnchors(), "anchors", 2);
  int64_t classes = op.getNumClasses(), limit = op.getMaxDetections();
  int64_t slots = op.getMaxClassesPerDetection();
  for (int64_t count : {classes, limit, slots, op.getDetectionsPerClass()})
    b.check(
        count > 0 && count <= INT32_MAX,
        "its counts of classes and detections must be positive, but one is {0}",
        count);
  if (b.hasFailed())
    return b.giveUp();
  // The predictions may start with one for the background.
  Dim count = anchors.dim(0), skipped = predictions.dim(2) - classes;
  if (!b.check(
          encodings.dim(0) == 1 && encodings.dim(1) == count &&
              encodings.dim(2) >= 4 && anchors.dim(1) == 4 &&
              predictions.dim(0) == 1 && predictions.dim(1) == count &&
              skipped >= 0 && skipped <= 1,
          "the shapes {0}, {1} and {2} are not those of boxes, their scores "
          "for {3} classes, and their anchors",
          encodings.shape(), predictions.shape(), anchors.shape(), classes))
    return b.giveUp();

  Tensor boxes = decodeBoxes(op, sliceAt(encodings, 0, 0), anchors);
  Tensor scores = sliceAxis(sliceAt(predictions, 0, 0), 1, skipped, classes);
  int64_t perBox = op.getUseRegularNms() ? 1 : std::min(slots, classes);
  Detections found = op.getUseRegularNms()
                         ? detectByClass(op, boxes, scores)
                         : detectByBestClass(op, boxes, scores, perBox);
  if (!b.checkShape(b.f32(), {limit, slots, 4}))
    return b.giveUp();
  // An index that is out of range takes zeros.
  Tensor places = b.iota(Dim(limit * slots));
  places = select(places < convert(found.count, b.i64()) * perBox, places, -1);
  auto place = [&](Tensor x) {
    return expandDims(convert(take(x, places, 0), b.f32()), 0);
  };
  return {place(take(boxes, found.anchors, 0)), place(found.classes),
          place(found.scores), reshape(convert(found.count, b.f32()), Dim(1))};
}

void addDetectionExpansions(ExpansionTable &table) {
  addExpansions<DetectionPostProcessOp>(table);
}

} // namespace mlir::tfimp::tfl
