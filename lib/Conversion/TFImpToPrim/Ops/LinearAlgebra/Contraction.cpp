//===- Contraction.cpp - Matrix and tensor products -----------------------===//

#include "TFImport/Dialect/TFImp/Ops/Contraction.h"

#include "Expansion.h"
#include "TFImport/Dialect/Prim/Library/Channels.h"
#include "TFImport/Dialect/Prim/Library/Einsum.h"

using namespace mlir;
using namespace mlir::tfimp;
using namespace mlir::tfimp::prim;

static Tensor expand(Expander &, MatMulOp op, Tensor x, Tensor y) {
  return matmul(x, y, op.getTransposeA(), op.getTransposeB());
}

static Tensor expand(Expander &, FusedMatMulOp op, Tensor x, Tensor y,
                     TensorList args) {
  return Epilogue::of(op, args).apply(
      matmul(x, y, op.getTransposeA(), op.getTransposeB()), 1);
}

static Tensor
expand(Expander &b,
       OneOf<BatchMatMulOp, BatchMatMulV2Op, BatchMatMulV3Op> auto op, Tensor x,
       Tensor y) {
  if (isa<BatchMatMulOp>(op.getOperation()))
    b.check(sameShape(x.shape().drop_back(2), y.shape().drop_back(2)),
            "the shapes {0} and {1} have different batches", x.shape(),
            y.shape());
  auto prepare = [&](Tensor operand, bool isAdjoint) {
    return convert(isAdjoint ? conj(operand) : operand, b.typeOf(op));
  };
  x = prepare(x, op.getAdjX());
  return matmul(x, prepare(y, op.getAdjY()), op.getAdjX(), op.getAdjY());
}

static Tensor expand(Expander &b, EinsumOp op, TensorList inputs) {
  return einsum(b, op.getEquation(), inputs);
}

#include "TFImport/Conversion/TFImpToPrim/Contraction.inc"
