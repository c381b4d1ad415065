//===- Differentiation.cpp - Ops that ask for gradients -------------------===//

#include "TFImport/Dialect/TFImp/Ops/Differentiation.h"

#include "Expansion.h"
#include "Handles/Variable.h"

#include "TFImport/Dialect/Prim/Builder/Gradients.h"
#include "TFImport/Dialect/TFImp/DataTypes.h"

using namespace mlir;
using namespace mlir::tfimp;
using namespace mlir::tfimp::prim;

static Binding expand(Expander &b, WatchOp, Binding input) {
  return Variable(b, input).watch();
}

static TensorList expand(Expander &b, GradientOp op, Tensor y,
                         Bindings sources) {
  TensorList inputs;
  for (auto [value, source, gradient] :
       llvm::zip(op.getX(), sources, op.getGradients())) {
    if (!value.getDefiningOp<WatchOp>())
      return b.fail("each of 'x' must be the result of a tfimp.watch");
    inputs.push_back(Variable(b, source).getWatched());
    b.check(inputs.back().type() == b.typeOf(gradient),
            "the gradient for {0} is declared as {1}",
            getDataTypeName(inputs.back().type()),
            getDataTypeName(b.typeOf(gradient)));
  }
  if (!b.check(sources.size() == op.getGradients().size(),
               "has {0} results, but takes {1} gradients",
               op.getGradients().size(), sources.size()))
    return b.giveUp();
  return pullBack(y, b.full(y.shape(), 1, y.type()), inputs);
}

#include "TFImport/Conversion/TFImpToPrim/Differentiation.inc"
