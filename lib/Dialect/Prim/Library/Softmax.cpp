//===- Softmax.cpp - Softmax and cross-entropy on the last axis -----------===//

#include "TFImport/Dialect/Prim/Library/Softmax.h"

#include "TFImport/Dialect/Prim/Builder/Gradients.h"

using namespace mlir;
using namespace mlir::tfimp;
using namespace mlir::tfimp::prim;

static Tensor sumRows(Tensor x, bool keepDims = true) {
  return reduce(Combiner::Add, x, x.rank() - 1, keepDims);
}

namespace {
struct Softmax {
  explicit Softmax(Tensor input) : logits(widen(input)) {
    shifted = logits - reduce(Combiner::Max, logits, logits.rank() - 1,
                              /*keepDims=*/true);
    weights = exp(shifted);
    total = sumRows(weights);
  }

  Tensor get() const {
    return withGradient(logits, weights * (1 / total), [](Tensor y, Tensor g) {
      return (g - sumRows(g * y)) * y;
    });
  }

  Tensor getLog() const {
    return withGradient(logits, shifted - log(total), [](Tensor y, Tensor g) {
      return g - sumRows(g) * exp(y);
    });
  }

  Tensor logits, shifted, weights, total;
};
} // namespace

Tensor tfimp::softmax(Tensor logits) {
  return convert(Softmax(logits).get(), logits.type());
}

Tensor tfimp::logSoftmax(Tensor logits) {
  return convert(Softmax(logits).getLog(), logits.type());
}

CrossEntropy tfimp::crossEntropy(Tensor logits, Tensor labels) {
  Softmax softmax(logits);
  Tensor wanted = widen(labels), surprise = -softmax.getLog();
  Tensor slope = softmax.get() - wanted;
  Tensor loss = withGradient({logits, labels},
                             sumRows(wanted * surprise, /*keepDims=*/false),
                             [&](Tensor, Tensor gradient) {
                               Tensor g = expandDims(gradient, gradient.rank());
                               return TensorList{g * slope, g * surprise};
                             });
  return {convert(loss, logits.type()), convert(slope, logits.type())};
}

CrossEntropy tfimp::sparseCrossEntropy(Tensor logits, Tensor labels,
                                       double smoothing) {
  TensorBuilder &b = logits.builder();
  int64_t last = logits.rank() - 1;
  Dim classes = logits.dim(last);
  labels = convert(ensureShape(labels, logits.shape().drop_back(), "labels"),
                   b.i64());
  b.check(classes > 0, "there must be at least one class");
  checkIndices(labels, classes, "label");
  Softmax softmax(logits);
  Tensor logarithms = softmax.getLog();
  TensorList indices = b.iotas(labels.shape());
  indices.push_back(labels);
  Tensor loss = -gather(logarithms, indices);
  Tensor wanted = convert(
      b.iota(logits.shape(), last) == expandDims(labels, last), loss.type());
  if (smoothing != 0) {
    Tensor share = smoothing / b.scalar(classes, loss.type());
    loss = loss * (1 - smoothing) -
           sumRows(logarithms, /*keepDims=*/false) * share;
    wanted = wanted * (1 - smoothing) + share;
  }
  Tensor slope = softmax.get() - wanted;
  loss = withGradient(logits, loss, [&](Tensor, Tensor gradient) {
    return expandDims(gradient, last) * slope;
  });
  return {convert(loss, logits.type()), convert(slope, logits.type())};
}
