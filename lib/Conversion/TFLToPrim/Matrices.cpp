//===- Matrices.cpp - Products of matrices --------------------------------===//

#include "Expansion.h"
#include "Layer.h"

namespace mlir::tfimp::tfl {

static Tensor expand(Expander &b, FullyConnectedOp op) {
  Layer layer{.x = Input::read(b, op.getInput()),
              .weights = Input::read(b, op.getWeights(), "weights", 2),
              .bias = Input::read(b, op.getBias()).values,
              .product = getRowProduct(),
              .scalesInDouble = true,
              .isAsymmetric = op.getAsymmetricInputs()};
  if (!layer.check(/*channelAxis=*/0))
    return b.giveUp();
  Tensor x = layer.x.values;
  Dim depth = layer.depth = layer.weights.values.dim(1);
  bool hasRows = x.rank() > 0 && (op.getKeepNumDims() || x.dim(-1).is(depth));
  if (!b.check(hasRows ? x.dim(-1) == depth
                       : depth > 0 && floorMod(x.size(), depth) == 0,
               "an input of the shape {0} has no rows of {1} elements",
               x.shape(), depth))
    return b.giveUp();
  Dim rows =
      hasRows ? product(x.shape().drop_back()) : floorDiv(x.size(), depth);
  layer.x.values = reshape(x, {rows, depth});
  Tensor y = layer.apply(Encoding::of(op.getOutput()), op.getActivation());
  if (b.hasFailed() || !op.getKeepNumDims() || !hasRows)
    return y;
  return reshape(y, join(x.shape().drop_back(), y.dim(1)));
}

static Tensor expand(Expander &b, BatchMatMulOp op) {
  Layer layer{.x = Input::read(b, op.getLhs()),
              .weights = Input::read(b, op.getRhs()),
              .product = getRowProduct(),
              .isAsymmetric = op.getAsymmetricInputs()};
  Tensor &x = layer.x.values, &weights = layer.weights.values;
  if (!b.check(x.rank() >= 2 && weights.rank() >= 2,
               "the shapes {0} and {1} must have at least two axes", x.shape(),
               weights.shape()) ||
      !layer.check(weights.rank() - (op.getAdjY() ? 2 : 1)))
    return b.giveUp();
  if (op.getAdjX())
    x = moveAxis(x, -1, -2);
  if (!op.getAdjY())
    weights = moveAxis(weights, -1, -2);
  layer.depth = x.dim(-1);
  Encoding result = Encoding::of(op.getOutput());
  // LiteRT then multiplies the stored integers.
  if (layer.x.isQuantized() && result.storage == b.i32()) {
    layer.x.zeros = layer.weights.zeros = {0};
    return layer.sum(b.i32());
  }
  // x86 wants the left bytes unsigned. For constant weights a later pass sees
  // to that, but here the correction is computed at run time anyway.
  if (layer.x.isQuantized() && x.type() == b.intType(8) &&
      !weights.getConstant()) {
    layer.x.storage = b.intType(8, /*isUnsigned=*/true);
    x = bitcast(x, layer.x.storage) ^ 128;
    layer.x.zeros.front() += 128;
  }
  return layer.apply(result);
}

void addMatrixExpansions(ExpansionTable &table) {
  addExpansions<FullyConnectedOp, BatchMatMulOp>(table);
}

} // namespace mlir::tfimp::tfl
