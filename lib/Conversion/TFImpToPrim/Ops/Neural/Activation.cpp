//===- Activation.cpp - Activation functions ------------------------------===//

#include "TFImport/Dialect/TFImp/Ops/Activation.h"

#include "Expansion.h"
#include "TFImport/Dialect/Prim/Library/Activations.h"

using namespace mlir;
using namespace mlir::tfimp;
using namespace mlir::tfimp::prim;

static Tensor expand(Expander &, ReluOp, Tensor x) { return relu(x); }

static Tensor expand(Expander &, Relu6Op, Tensor x) { return relu6(x); }

static Tensor expand(Expander &, LeakyReluOp op, Tensor x) {
  return select(x > 0, x, x * op.getAlpha());
}

static Tensor expand(Expander &, EluOp, Tensor x) { return elu(x); }

static Tensor expand(Expander &, SeluOp, Tensor x) { return selu(x); }

static Tensor expand(Expander &, SigmoidOp, Tensor x) { return logistic(x); }

static Tensor expand(Expander &, SoftplusOp, Tensor x) { return softplus(x); }

static Tensor expand(Expander &, SoftsignOp, Tensor x) { return softsign(x); }

#include "TFImport/Conversion/TFImpToPrim/Activation.inc"
