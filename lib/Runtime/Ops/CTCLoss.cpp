//===- CTCLoss.cpp - Connectionist temporal classification ----------------===//
//
// The forward-backward algorithm of Graves et al. (2006), in log space. A path
// moves through the labels with a blank before, between and after them.
//
//===----------------------------------------------------------------------===//

#include "TFImport/Runtime/Functions.h"
#include "TFImport/Runtime/OpSupport.h"

#include <algorithm>
#include <cinttypes>
#include <cmath>

using namespace tfimport::runtime;

static constexpr double kLogZero = -HUGE_VAL;

static double logAdd(double x, double y) {
  if (x == kLogZero || y == kLogZero)
    return x == kLogZero ? y : x;
  return std::max(x, y) + std::log1p(std::exp(-std::fabs(x - y)));
}

namespace {
struct Options {
  bool collapseLabels, mergeRepeated, ignoreLongLabels;
};

/// One sequence of the batch. A row of its logits or gradient is a step.
template <typename T>
struct Sequence {
  bool computeLoss(Call *call, T &loss) const;

  /// Whether a path may reach `to` in one step from `to - distance`.
  bool canMove(int64_t to, int64_t distance) const {
    bool isBlank = to % 2 == 0;
    if (to < distance || to >= states.size())
      return false;
    if (distance == 2)
      return !isBlank && !(mergeRepeated && states[to] == states[to - 2]);
    return distance == 1 || mergeRepeated || isBlank;
  }

  const T *logits;
  T *gradient;
  int64_t steps, classes, rowStride;
  std::span<const int32_t> states;
  bool mergeRepeated;
};
} // namespace

template <typename T>
bool Sequence<T>::computeLoss(Call *call, T &loss) const {
  int64_t count = states.size();
  Scratch scratch(call);
  auto *logTotals = scratch.allocate<double>(steps);
  auto *forward = scratch.allocate<double>(steps * count);
  auto *backward = scratch.allocate<double>(count);
  if (!logTotals || !forward || !backward)
    return false;
  auto logProbability = [&](int64_t step, int64_t label) {
    return logits[step * rowStride + label] - logTotals[step];
  };

  for (int64_t t = 0; t < steps; ++t) {
    logTotals[t] = kLogZero;
    for (int64_t c = 0; c < classes; ++c)
      logTotals[t] = logAdd(logTotals[t], logits[t * rowStride + c]);
    for (int64_t s = 0; s < count; ++s) {
      double arriving = t == 0 && s < 2 ? 0 : kLogZero;
      for (int64_t distance = 0; t > 0 && distance < 3; ++distance)
        if (canMove(s, distance))
          arriving = logAdd(arriving, forward[(t - 1) * count + s - distance]);
      forward[t * count + s] = arriving + logProbability(t, states[s]);
    }
  }

  double logLikelihood = kLogZero;
  for (int64_t s = 0; s < count; ++s) {
    backward[s] = s >= count - 2 ? 0 : kLogZero;
    logLikelihood =
        logAdd(logLikelihood, forward[(steps - 1) * count + s] + backward[s]);
  }
  loss = -logLikelihood;

  for (int64_t t = steps - 1; t >= 0; --t) {
    T *row = gradient + t * rowStride;
    for (int64_t c = 0; c < classes; ++c)
      row[c] = std::exp(logProbability(t, c));
    for (int64_t s = 0; s < count && logLikelihood != kLogZero; ++s)
      row[states[s]] -=
          std::exp(forward[t * count + s] + backward[s] - logLikelihood);
    // A state reads only itself and later ones, so this works in place.
    for (int64_t s = 0; s < count; ++s) {
      double leaving = kLogZero;
      for (int64_t to = s; to < s + 3; ++to)
        if (canMove(to, to - s))
          leaving =
              logAdd(leaving, backward[to] + logProbability(t, states[to]));
      backward[s] = leaving;
    }
  }
  return true;
}

/// Writes `labels` with blanks around them to `states`, and shrinks that to
/// fit.
static bool addBlanks(Call *call, std::span<const int32_t> labels,
                      int32_t blank, bool collapse,
                      std::span<int32_t> &states) {
  size_t count = 0;
  bool hasEnded = false;
  states[count++] = blank;
  for (size_t i = 0; i < labels.size(); ++i) {
    if (labels[i] >= blank)
      hasEnded = true;
    else if (labels[i] < 0 || hasEnded)
      return fail(call,
                  "label %d is negative, or follows one that is not below %d",
                  labels[i], blank);
    if (hasEnded || (collapse && i > 0 && labels[i] == labels[i - 1]))
      continue;
    states[count++] = labels[i];
    states[count++] = blank;
  }
  states = states.first(count);
  return true;
}

static bool checkIndices(Call *call, std::span<const int64_t> indices,
                         int64_t batch) {
  for (size_t i = 0; i < indices.size(); i += 2) {
    bool isOrdered = i == 0 || std::pair(indices[i - 2], indices[i - 1]) <
                                   std::pair(indices[i], indices[i + 1]);
    if (indices[i] < 0 || indices[i] >= batch || indices[i + 1] < 0 ||
        !isOrdered)
      return fail(call,
                  "the label index [%" PRId64 ", %" PRId64 "] is out of order, "
                  "or outside a batch of %" PRId64,
                  indices[i], indices[i + 1], batch);
  }
  return true;
}

template <typename T>
static bool computeLosses(Call *call, const CTCLossOperands &operands,
                          const CTCLossResults &results) {
  auto logits = getElements<const T>(operands.logits);
  auto indices = getElements<const int64_t>(operands.labelIndices);
  auto labels = getElements<const int32_t>(operands.labels);
  auto lengths = getElements<const int32_t>(operands.lengths);
  auto flags = getElements<const bool>(operands.flags);
  Options options{flags[0], flags[1], flags[2]};
  auto losses = getElements<T>(results.losses);
  auto gradient = getElements<T>(results.gradient);
  int64_t maxSteps = getDim(operands.logits, 0),
          classes = getDim(operands.logits, 2);
  int64_t batch = lengths.size();

  Scratch scratch(call);
  auto *room = scratch.allocate<int32_t>(2 * labels.size() + 1);
  if (!room || !checkIndices(call, indices, batch))
    return false;
  std::fill(losses.begin(), losses.end(), 0);
  std::fill(gradient.begin(), gradient.end(), 0);

  for (int64_t b = 0, begin = 0, end = 0; b < batch; ++b, begin = end) {
    while (end < labels.size() && indices[2 * end] == b)
      ++end;
    int64_t steps = lengths[b], count = end - begin;
    if (steps < 0 || steps > maxSteps)
      return fail(call,
                  "sequence length %" PRId64 " is outside [0, %" PRId64 "]",
                  steps, maxSteps);
    std::span<int32_t> states(room, 2 * count + 1);
    if (!addBlanks(call, labels.subspan(begin, count), classes - 1,
                   options.collapseLabels, states))
      return false;
    if (count > steps && !options.ignoreLongLabels)
      return fail(call,
                  "sequence %" PRId64 " has %" PRId64
                  " labels, but only %" PRId64
                  " steps; set ignore_longer_outputs_than_inputs to skip it",
                  b, count, steps);
    Sequence<T> sequence{&logits[b * classes],
                         &gradient[b * classes],
                         steps,
                         classes,
                         batch * classes,
                         states,
                         options.mergeRepeated};
    if (steps > 0 && count <= steps && !sequence.computeLoss(call, losses[b]))
      return false;
  }
  return true;
}

extern "C" bool tfimpCTCLoss(Call *call, const CTCLossOperands &operands,
                             const CTCLossResults &results) {
  return dispatch(call, operands.logits.type, Floats(), [&]<typename T>() {
    return computeLosses<T>(call, operands, results);
  });
}
