//===- Axes.cpp - Operands that list axes ---------------------------------===//

#include "TFImport/Dialect/Prim/Library/Axes.h"

using namespace mlir;
using namespace mlir::tfimp::prim;

Tensor tfimp::normalizeAxes(Tensor axes, int64_t rank) {
  TensorBuilder &b = axes.builder();
  axes = convert(axes, b.i64());
  Tensor isValid = (axes >= -rank) & (axes < rank);
  b.checkAll(isValid, "axis {0} is out of range for a tensor of rank {1}",
             asDim(reduceAll(Combiner::Max, select(isValid, INT64_MIN, axes))),
             rank);
  return select(axes < 0, axes + rank, axes);
}

Shape tfimp::markAxes(Tensor axes, int64_t rank) {
  TensorBuilder &b = axes.builder();
  Tensor matches =
      normalizeAxes(flatten(axes), rank) == b.iota({rank, axes.size()});
  Shape counts = asDims(reduce(Combiner::Add, convert(matches, b.i64()), 1));
  if (b.hasFailed())
    return Shape(rank, 0);
  for (auto [axis, count] : llvm::enumerate(counts)) {
    b.check(count <= 1, "axis {0} is given more than once", axis);
    count = (count != 0).asDim();
  }
  return counts;
}
