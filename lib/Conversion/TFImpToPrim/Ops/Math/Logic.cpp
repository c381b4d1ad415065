//===- Logic.cpp - Ops on bools and on bits -------------------------------===//

#include "TFImport/Dialect/TFImp/Ops/Logic.h"

#include "Expansion.h"

#include "TFImport/Dialect/Prim/Library/Bits.h"

using namespace mlir;
using namespace mlir::tfimp;
using namespace mlir::tfimp::prim;

static Tensor expand(Expander &, OneOf<LogicalNotOp, InvertOp> auto, Tensor x) {
  return ~x;
}

static Tensor expand(Expander &, OneOf<LogicalAndOp, BitwiseAndOp> auto,
                     Tensor x, Tensor y) {
  return x & y;
}

static Tensor expand(Expander &, OneOf<LogicalOrOp, BitwiseOrOp> auto, Tensor x,
                     Tensor y) {
  return x | y;
}

static Tensor expand(Expander &, BitwiseXorOp, Tensor x, Tensor y) {
  return x ^ y;
}

static Tensor expand(Expander &, LeftShiftOp, Tensor x, Tensor y) {
  return x << y;
}

static Tensor expand(Expander &, RightShiftOp, Tensor x, Tensor y) {
  return x >> y;
}

static Tensor expand(Expander &b, PopulationCountOp op, Tensor x) {
  return convert(countOnes(x), b.typeOf(op));
}

static Tensor expand(Expander &, SelectOp, Tensor condition, Tensor onTrue,
                     Tensor onFalse) {
  onFalse = ensureShape(onFalse, onTrue.shape(), "'e'");
  if (condition.rank() == 1 && onTrue.rank() > 1) {
    condition = ensureShape(condition, onTrue.dim(0), "'condition'");
    condition = broadcastInDims(condition, onTrue.shape(), int64_t(0));
  } else if (condition.rank() > 0) {
    condition = ensureShape(condition, onTrue.shape(), "'condition'");
  }
  return select(condition, onTrue, onFalse);
}

static Tensor expand(Expander &, SelectV2Op, Tensor condition, Tensor onTrue,
                     Tensor onFalse) {
  return select(condition, onTrue, onFalse);
}

#include "TFImport/Conversion/TFImpToPrim/Logic.inc"
