//===- ClampedSlices.cpp - XLA's slices, which are moved to fit -----------===//

#include "TFImport/Dialect/TFImp/Ops/ClampedSlices.h"

#include "Expansion.h"

#include "TFImport/Dialect/Prim/Library/Xla/Indexing.h"

using namespace mlir;
using namespace mlir::tfimp;
using namespace mlir::tfimp::prim;

static Shape clampStarts(Tensor x, Tensor starts, ShapeRef sizes) {
  return xla::clampStarts(
      x, asDims(ensureShape(starts, Dim(x.rank()), "the start")), sizes);
}

static Tensor expand(Expander &b, XlaDynamicSliceOp, Tensor x, Tensor starts,
                     Tensor sizes) {
  Shape shape = asShape(ensureShape(sizes, Dim(x.rank()), "size_indices"));
  Shape offsets = clampStarts(x, starts, shape);
  return b.hasFailed() ? b.giveUp() : slice(x, offsets, shape);
}

static Tensor expand(Expander &b, XlaDynamicUpdateSliceOp, Tensor x,
                     Tensor update, Tensor starts) {
  Shape offsets = clampStarts(x, starts, update.shape());
  return b.hasFailed() ? b.giveUp() : updateSlice(x, update, offsets);
}

#include "TFImport/Conversion/TFImpToPrim/ClampedSlices.inc"
