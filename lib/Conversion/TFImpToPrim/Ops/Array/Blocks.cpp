//===- Blocks.cpp - Building blocks for hand-written networks -------------===//

#include "TFImport/Dialect/TFImp/Ops/Blocks.h"

#include "Expansion.h"
#include "TFImport/Dialect/Prim/Library/Activations.h"
#include "TFImport/Dialect/Prim/Library/Channels.h"
#include "TFImport/Dialect/Prim/Library/Selection.h"
#include "TFImport/Dialect/Prim/Library/Softmax.h"

#include "TFImport/Dialect/Prim/Builder/Gradients.h"

#include <cmath>

using namespace mlir;
using namespace mlir::tfimp;
using namespace mlir::tfimp::prim;

//===----------------------------------------------------------------------===//
// Products
//===----------------------------------------------------------------------===//

static Tensor multiply(auto op, Tensor x, Tensor y) {
  return matmul(x, y, op.getTransposeA(), op.getTransposeB()) * op.getScale();
}

static Tensor expand(Expander &, DotOp op, Tensor x, Tensor y) {
  return multiply(op, x, y);
}

static Tensor expand(Expander &, AffineOp op, Tensor x, Tensor y, Tensor bias) {
  Tensor product = multiply(op, x, y);
  Tensor sum = product + broadcastTo(bias, product.shape());
  return op.getRelu() ? relu(sum) : sum;
}

/// Returns the row of each of `count` values, and checks the `offsets`.
static Tensor findRows(Tensor offsets, Dim height, Dim count) {
  TensorBuilder &b = offsets.builder();
  offsets = convert(ensureShape(offsets, height + 1, "'offsets'"), b.i64());
  Tensor ends = sliceAxis(offsets, 0, 1, height);
  Dim first = asDim(sliceAt(offsets, 0, 0));
  Dim last = asDim(sliceAt(offsets, 0, height));
  b.check(first == 0 && last == count,
          "'offsets' must run from 0 to {0}, but runs from {1} to {2}", count,
          first, last);
  b.checkAll(sliceAxis(offsets, 0, 0, height) <= ends,
             "'offsets' must not decrease");
  // A value's row is the number of rows that end at or before it.
  return scan(Combiner::Add, countEach(ends, count), 0);
}

static Tensor expand(Expander &b, CSRDotOp op, Tensor values, Tensor columns,
                     Tensor offsets, Tensor sizes, Tensor dense) {
  Shape shape = asShape(ensureShape(sizes, Dim(2), "'shape'"));
  if (b.hasFailed())
    return b.giveUp();
  columns = ensureShape(columns, values.shape(), "'columns'");
  checkIndices(columns, shape[1], "column");
  Tensor rows = findRows(offsets, shape[0], values.dim(0));
  if (op.getTransposeA()) {
    std::swap(rows, columns);
    std::swap(shape[0], shape[1]);
  }
  return multiplySparse(rows, columns, values, shape, dense);
}

static Tensor expand(Expander &b, ScalarProductOp op, Tensor x, Tensor y) {
  Tensor terms = widen(x) * widen(y);
  return convert(reduce(Combiner::Add, terms, op.getAxis(), /*keepDims=*/true),
                 x.type());
}

//===----------------------------------------------------------------------===//
// Gathers and scatters
//===----------------------------------------------------------------------===//

/// Returns an index into each axis of `x`, for each element that is addressed.
static std::optional<TensorList> indexAlong(Tensor x, Tensor indices,
                                            int64_t givenAxis) {
  TensorBuilder &b = x.builder();
  std::optional<int64_t> axis = b.checkAxis(givenAxis, x.rank());
  if (!b.check(indices.rank() == x.rank(),
               "the indices have the shape {0}, but must have the rank of {1}",
               indices.shape(), x.shape()))
    return std::nullopt;
  checkIndices(indices, x.dim(*axis));
  Shape shape = replaceDim(x.shape(), *axis, indices.dim(*axis));
  TensorList coordinates = b.iotas(shape);
  coordinates[*axis] = withShape(broadcastTo(indices, shape), shape);
  return b.hasFailed() ? std::nullopt : std::optional(coordinates);
}

static Tensor expand(Expander &b, GatherAlongOp op, Tensor x, Tensor indices) {
  std::optional<TensorList> places = indexAlong(x, indices, op.getAxis());
  return places ? gather(x, *places) : b.giveUp();
}

static Tensor expand(Expander &b, ScatterAlongOp op, Tensor x, Tensor indices,
                     Tensor updates) {
  std::optional<TensorList> places = indexAlong(x, indices, op.getAxis());
  if (!places)
    return b.giveUp();
  ShapeRef shape = places->front().shape();
  updates = withShape(broadcastTo(updates, shape), shape);
  // Unlike TensorFlow's scatters, this leaves out what is overwritten.
  updates = withGradient(updates, updates, [&](Tensor, Tensor gradient) {
    Tensor order = b.iota(shape, *b.checkAxis(op.getAxis(), x.rank()));
    Tensor last =
        scatter(Combiner::Last, b.zeros(x.shape(), b.i64()), *places, order);
    return select(gather(last, *places) == order, gradient, 0);
  });
  return scatter(Combiner::Last, x, *places, updates);
}

//===----------------------------------------------------------------------===//
// Losses, normalisations and gates
//===----------------------------------------------------------------------===//

static Tensor expand(Expander &, LogAddExpOp, Tensor first, Tensor second) {
  Tensor x = widen(first), y = widen(second);
  // Equal infinities have no difference.
  Tensor lead = select((x == y) & (abs(x) == HUGE_VAL), 0, x - y);
  Tensor sum = withGradient({x, y}, maximum(x, y) + log1p(exp(-abs(lead))),
                            [&](Tensor, Tensor gradient) {
                              return TensorList{gradient * logistic(lead),
                                                gradient * logistic(-lead)};
                            });
  return convert(sum, first.type());
}

static Tensor expand(Expander &b, IndexCrossEntropyOp op, Tensor logits,
                     Tensor labels) {
  float smoothing = op.getSmoothing();
  b.check(smoothing >= 0 && smoothing <= 1,
          "'smoothing' must be from 0 to 1, but is {0}",
          std::to_string(smoothing));
  return sparseCrossEntropy(logits, labels, smoothing).loss;
}

static Tensor averageRows(Tensor x) {
  return reduce(Combiner::Add, x, x.rank() - 1, /*keepDims=*/true) / x.dim(-1);
}

template <OneOf<LayerNormOp, RMSNormOp> Op>
static Tensor expand(Expander &b, Op op, Tensor input, Tensor gamma,
                     TensorList beta) {
  b.check(beta.size() <= 1, "takes at most one 'beta', but has {0}",
          beta.size());
  b.check(op.getEpsilon() >= 0, "'epsilon' must not be negative");
  Tensor x = widen(input);
  if (OneOf<Op, LayerNormOp>)
    x = x - averageRows(x);
  Tensor y = x * rsqrt(averageRows(x * x) + op.getEpsilon());
  int64_t last = x.rank() - 1;
  y = y * perChannel(widen(gamma), y, last, "'gamma'");
  if (!beta.empty())
    y = y + perChannel(widen(beta.front()), y, last, "'beta'");
  return convert(y, input.type());
}

static Tensor expand(Expander &, HighwayOp, Tensor y, Tensor x, Tensor gate) {
  x = widen(ensureShape(x, y.shape(), "'x'"));
  Tensor share = logistic(widen(ensureShape(gate, y.shape(), "'gate'")));
  return convert(share * widen(y) + (1 - share) * x, y.type());
}

#include "TFImport/Conversion/TFImpToPrim/Blocks.inc"
