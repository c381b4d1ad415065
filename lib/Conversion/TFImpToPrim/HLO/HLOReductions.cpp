//===- HLOReductions.cpp - Ops that apply a function of scalars -----------===//

#include "HLOExpansion.h"
#include "ScalarRegions.h"

#include "TFImport/Dialect/Prim/Library/Xla/Indexing.h"
#include "TFImport/Dialect/Prim/Library/Xla/Reductions.h"
#include "TFImport/Dialect/Prim/Library/Xla/Windows.h"

using namespace mlir;
using namespace mlir::tfimp;
using namespace mlir::tfimp::prim;
using namespace mlir::tfimp::hlo;

/// A body may compute in wider types than its op's operands have.
static TensorList promote(TensorList xs, Region &body) {
  for (auto [x, argument] : llvm::zip(xs, body.getArguments()))
    if (Type type = Expander::typeOf(argument);
        isa<IntegerType, FloatType, ComplexType>(type))
      x = convert(x, type);
  return xs;
}

static Results expand(Expander &b, MapOp op, TensorList inputs) {
  xla::ScalarFunction body = expandScalarRegion(b, op.getBody());
  std::optional<TensorList> xs = xla::alignShapes(b, inputs);
  if (!body.checkSignature(
          llvm::map_to_vector(op.getInputs(), Expander::typeOf),
          llvm::map_to_vector(op.getOutputs(), Expander::typeOf)))
    return b.giveUp();
  return body.apply(*xs);
}

static TensorList expand(Expander &b, ReduceOp op, TensorList xs,
                         TensorList inits) {
  xs = promote(xs, op.getBody());
  inits = promote(inits, op.getBody());
  return xla::reduceWith(b, xs, inits, op.getDimensions(),
                         expandScalarRegion(b, op.getBody()));
}

static TensorList reduceWindows(Expander &b, Region &body, TensorList xs,
                                TensorList inits, const xla::Window &window) {
  xs = promote(xs, body);
  inits = promote(inits, body);
  return xla::reduceWindows(b, xs, inits, window, expandScalarRegion(b, body));
}

static TensorList expand(Expander &b, ReduceWindowOp op, TensorList xs,
                         TensorList inits) {
  return reduceWindows(
      b, op.getBody(), xs, inits,
      {toShape(op.getWindowDimensions()), toShape(op.getWindowStrides()),
       toShape(op.getBaseDilations()), toShape(op.getWindowDilations()),
       toShape(op.getPadding())});
}

static TensorList expand(Expander &b, DynamicReduceWindowOp op, TensorList xs,
                         TensorList inits, Tensor sizes, Tensor strides,
                         Tensor baseDilations, Tensor dilations,
                         Tensor padding) {
  return reduceWindows(b, op.getBody(), xs, inits,
                       {asDims(sizes), asDims(strides), asDims(baseDilations),
                        asDims(dilations), asDims(padding)});
}

static Tensor expand(Expander &b, SelectAndScatterOp op, Tensor x,
                     Tensor source, Tensor init) {
  xla::ScalarFunction keeps = expandScalarRegion(b, op.getSelect());
  xla::ScalarFunction combine = expandScalarRegion(b, op.getScatter());
  source = promote({source}, op.getScatter())[0];
  init = promote({init}, op.getScatter())[0];
  return xla::selectAndScatter(x, source, init,
                               {.sizes = toShape(op.getWindowDimensions()),
                                .strides = toShape(op.getWindowStrides()),
                                .padding = toShape(op.getPadding())},
                               keeps, combine);
}

static TensorList expand(Expander &b, ScatterOp op, TensorList xs,
                         Tensor indices, TensorList updates) {
  xs = promote(xs, op.getBody());
  updates = promote(updates, op.getBody());
  return xla::scatterSlices(
      xs, indices, updates,
      {op.getUpdateWindowDims(), op.getInsertedWindowDims(),
       op.getInputBatchingDims(), op.getScatterIndicesBatchingDims(),
       op.getScatterDimsToOperandDims(), op.getIndexVectorDim()},
      expandScalarRegion(b, op.getBody()));
}

static TensorList expand(Expander &b, SortOp op, TensorList xs) {
  return xla::sortWith(b, xs, op.getDimension(),
                       expandScalarRegion(b, op.getBody()));
}

static Dim readCount(Expander &b, Tensor k, Dim length) {
  Dim count = asDim(k);
  b.check(count >= 0 && count <= length, "k is {0}, but must be from 0 to {1}",
          count, length);
  return count;
}

static TensorList expand(Expander &b, TopKOp op, Tensor x, Tensor k) {
  Dim count = readCount(b, k, x.dim(-1));
  if (b.hasFailed())
    return b.giveUp();
  Tensor positions = xla::findOrder(x, count, /*isDescending=*/true);
  return {xla::pick(x, positions),
          convert(positions, b.typeOf(op.getIndices()))};
}

static TensorList expand(Expander &b, ApproxTopKOp op, Tensor k,
                         TensorList xs) {
  int64_t axis = op.getReductionDim();
  xs = xla::sortWith(b, xs, axis, expandScalarRegion(b, op.getBody()));
  xla::getOtherAxes(b, axis, xs[0].rank(), "the dimension");
  Dim count = readCount(b, k, xs[0].dim(axis));
  for (Tensor &x : xs)
    x = b.hasFailed() ? x : sliceAxis(x, axis, 0, count);
  return xs;
}

#include "TFImport/Conversion/TFImpToPrim/HLOReductions.inc"
