//===- Suppression.cpp - Non-maximum suppression --------------------------===//

#include "TFImport/Runtime/Functions.h"
#include "TFImport/Runtime/OpSupport.h"

#include <algorithm>
#include <cmath>

using namespace tfimport::runtime;

namespace {
struct Thresholds {
  explicit Thresholds(const auto &operands)
      : overlap(getScalar<float>(operands.overlapThreshold)),
        score(getScalar<float>(operands.scoreThreshold)),
        sigma(getScalar<float>(operands.sigma)) {}

  float overlap, score, sigma;
};

struct Candidate {
  /// The lower index wins a tie.
  bool operator<(const Candidate &other) const {
    return score != other.score ? score < other.score : index > other.index;
  }

  float score;
  int32_t index;
  /// How many of the kept boxes have already lowered the score.
  int32_t seen;
};

struct Interval {
  Interval(float from, float to)
      : low(std::min(from, to)), high(std::max(from, to)) {}
  float getLength() const { return high - low; }
  float getShared(Interval other) const {
    return std::max(std::min(high, other.high) - std::max(low, other.low),
                    0.0F);
  }

  float low, high;
};
} // namespace

static float getIntersectionOverUnion(const float *a, const float *b) {
  Interval ay(a[0], a[2]), ax(a[1], a[3]), by(b[0], b[2]), bx(b[1], b[3]);
  float areaA = ay.getLength() * ax.getLength();
  float areaB = by.getLength() * bx.getLength();
  if (areaA <= 0 || areaB <= 0)
    return 0;
  float shared = ay.getShared(by) * ax.getShared(bx);
  return shared / (areaA + areaB - shared);
}

/// Returns how many of `indices` and `keptScores` it has filled.
template <typename Overlap>
static int32_t suppressRow(std::span<const float> scores, Thresholds thresholds,
                           Overlap getOverlap, Candidate *heap,
                           std::span<int32_t> indices, float *keptScores) {
  Candidate *end = heap;
  for (int32_t i = 0; i < scores.size(); ++i)
    if (scores[i] > thresholds.score)
      *end++ = {scores[i], i, 0};
  std::make_heap(heap, end);

  int32_t count = 0;
  while (count < indices.size() && end != heap) {
    std::pop_heap(heap, end);
    Candidate best = *--end;
    float before = best.score;
    for (int32_t j = count - 1; j >= best.seen && best.score > thresholds.score;
         --j) {
      float overlap = getOverlap(best.index, indices[j]);
      if (thresholds.sigma > 0)
        best.score *= std::exp(-0.5F / thresholds.sigma * overlap * overlap);
      else if (overlap > thresholds.overlap)
        best.score = -HUGE_VALF;
    }
    if (best.score == before) {
      keptScores[count] = best.score;
      indices[count++] = best.index;
    } else if (best.score > thresholds.score) {
      *end++ = {best.score, best.index, count};
      std::push_heap(heap, end);
    }
  }
  return count;
}

/// `getOverlap` takes a row and the indices of two of its boxes.
template <typename Overlap>
static bool suppressRows(Call *call, const auto &operands, const auto &results,
                         Overlap getOverlap) {
  auto scores = getElements<const float>(operands.scores);
  auto indices = getElements<int32_t>(results.indices);
  auto keptScores = getElements<float>(results.scores);
  auto counts = getElements<int32_t>(results.counts);
  int64_t width = getDim(operands.scores, -1),
          limit = getDim(results.indices, -1);
  Scratch scratch(call);
  auto *heap = scratch.allocate<Candidate>(width);
  if (!heap)
    return false;
  std::ranges::fill(indices, 0);
  std::ranges::fill(keptScores, 0);
  for (size_t row = 0; row < counts.size(); ++row)
    counts[row] = suppressRow(
        scores.subspan(row * width, width), Thresholds(operands),
        [&](int64_t i, int64_t j) { return getOverlap(row, i, j); }, heap,
        indices.subspan(row * limit, limit), keptScores.data() + row * limit);
  return true;
}

extern "C" bool tfimpSuppressBoxes(Call *call,
                                   const SuppressBoxesOperands &operands,
                                   const SuppressBoxesResults &results) {
  Thresholds thresholds(operands);
  if (!(thresholds.overlap >= 0 && thresholds.overlap <= 1))
    return fail(call, "iou_threshold %g is outside [0, 1]", thresholds.overlap);
  if (!(thresholds.sigma >= 0))
    return fail(call, "soft_nms_sigma %g is negative", thresholds.sigma);
  const float *boxes = getElements<const float>(operands.boxes).data();
  int64_t width = getDim(operands.boxes, -2);
  int64_t sets =
      getNumElements(getShape(operands.boxes).first(operands.boxes.rank - 2));
  int64_t rowsPerSet =
      getNumElements(results.counts) / std::max<int64_t>(sets, 1);
  return suppressRows(
      call, operands, results, [&](int64_t row, int64_t i, int64_t j) {
        const float *set = boxes + row / rowsPerSet * width * 4;
        return getIntersectionOverUnion(set + 4 * i, set + 4 * j);
      });
}

extern "C" bool tfimpSuppressOverlaps(Call *call,
                                      const SuppressOverlapsOperands &operands,
                                      const SuppressOverlapsResults &results) {
  auto overlaps = getElements<const float>(operands.overlaps);
  int64_t width = getDim(operands.overlaps, -1);
  return suppressRows(
      call, operands, results,
      [&](int64_t, int64_t i, int64_t j) { return overlaps[i * width + j]; });
}
