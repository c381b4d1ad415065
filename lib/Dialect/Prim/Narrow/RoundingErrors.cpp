//===- RoundingErrors.cpp - Rounds weights so that errors cancel ----------===//
//
// Errors add up over inputs that are alike: the pixels under a filter's window,
// the colours of a pixel, or channels that a ReLU has made all positive. A
// filter that finds edges must still ignore how bright the image is.
//
//===----------------------------------------------------------------------===//

#include "RoundingErrors.h"

#include "mlir/Dialect/Utils/IndexingUtils.h"

using namespace mlir;
using namespace mlir::tfimp;

/// Below this correlation, diffusion leaves more error on flat areas than
/// balancing does. Photographs are above it, and most of their features below.
static constexpr float kMinLikeness = 0.8;

static int roundToInteger(float value) {
  return static_cast<int>(value + std::copysign(0.5F, value));
}

/// Rounds a few bytes the other way, so that the errors in each column of the
/// weights, as a matrix of `numColumns`, sum to under half a step.
static void balanceColumns(ArrayRef<float> exact, size_t numColumns,
                           int8_t *bytes) {
  // Each byte's error and position.
  std::vector<std::pair<float, size_t>> errors;
  for (size_t column : llvm::seq(numColumns)) {
    errors.clear();
    float total = 0;
    for (size_t at = column; at < exact.size(); at += numColumns)
      total += errors.emplace_back(exact[at] - float(bytes[at]), at).first;
    // Those that were nearest to a tie lose the least.
    int direction = total > 0 ? 1 : -1, count = std::abs(roundToInteger(total));
    std::ranges::partial_sort(errors, errors.begin() + count,
                              [&](auto lhs, auto rhs) {
                                return direction > 0 ? lhs > rhs : lhs < rhs;
                              });
    for (auto [error, at] : ArrayRef(errors).take_front(count))
      bytes[at] = std::clamp(bytes[at] + direction, INT8_MIN, INT8_MAX);
  }
}

/// Passes each weight's error on to the next along each axis, times the
/// correlation r of their inputs. That is the best linear guess of one input
/// from the others, and leaves 1 - r² of the error's variance for each axis.
static void diffuseErrors(ArrayRef<float> exact, ArrayRef<int64_t> shape,
                          ArrayRef<float> correlations, int8_t *bytes) {
  SmallVector<int64_t> strides = computeStrides(shape);
  int64_t numOutputs = shape.back();
  std::vector<float> targets(exact.begin(), exact.end()), errors(numOutputs);
  for (int64_t row = 0; row < std::ssize(exact); row += numOutputs) {
    for (auto [output, error] : llvm::enumerate(errors)) {
      float target =
          std::clamp<float>(targets[row + output], -INT8_MAX, INT8_MAX);
      bytes[row + output] = static_cast<int8_t>(roundToInteger(target));
      error = target - float(bytes[row + output]);
    }
    // The terms of the product, over the axes, of 1 - r * (the next weight).
    SmallVector<std::pair<int64_t, float>> terms = {{row, 1}};
    for (auto [size, stride, r] : llvm::zip(shape, strides, correlations))
      if (row / stride % size + 1 < size)
        for (auto [at, factor] : llvm::to_vector(terms))
          terms.push_back({at + stride, -r * factor});
    for (auto [at, factor] : llvm::drop_begin(terms))
      for (auto [output, error] : llvm::enumerate(errors))
        targets[at + output] -= factor * error;
  }
}

void prim::cancelRoundingErrors(ArrayRef<float> exact, ArrayRef<int64_t> shape,
                                Likeness alike, int8_t *bytes) {
  bool hasWindow = ShapedType::getNumElements(shape.drop_back(2)) > 1;
  if (hasWindow && alike.pixels >= kMinLikeness) {
    SmallVector<float> correlations(shape.size() - 2, alike.pixels);
    correlations.push_back(alike.channels);
    return diffuseErrors(exact, shape, correlations, bytes);
  }
  balanceColumns(exact,
                 ShapedType::getNumElements(shape.take_back(hasWindow ? 2 : 1)),
                 bytes);
}
