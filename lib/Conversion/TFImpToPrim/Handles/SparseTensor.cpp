//===- SparseTensor.cpp - Coordinates, values and a shape -----------------===//

#include "Handles/SparseTensor.h"

#include "TFImport/Dialect/Prim/Evaluate.h"
#include "TFImport/Dialect/Prim/Library/Selection.h"
#include "TFImport/Support/RuntimeFunctions.h"

using namespace mlir;
using namespace mlir::tfimp;
using namespace mlir::tfimp::prim;

/// Returns the first equal row for each row, and the rows' sorted order.
static std::pair<Tensor, Tensor> sortRows(Tensor keys) {
  TensorBuilder &b = keys.builder();
  ResultSpec positions = {b.i64(), {keys.dim(0)}};
  TensorList results =
      b.call(RuntimeFunction::SortRows, keys, {positions, positions});
  return {results[0], results[1]};
}

SparseTensor SparseTensor::get(Tensor indices, Tensor values, Tensor shape) {
  indices = ensureShape(indices, {values.dim(0), shape.dim(0)}, "the indices");
  shape.builder().checkAll(shape >= 0, "the shape has a negative size");
  return {indices, withShape(values, indices.dim(0)),
          withShape(shape, indices.dim(1))};
}

void SparseTensor::checkBounds() const {
  shape.builder().checkAll((indices >= 0) & (indices < shape),
                           "an index is out of range");
}

SparseTensor SparseTensor::takeEntries(Tensor positions) const {
  return {take(indices, positions, 0), take(values, positions, 0), shape};
}

SparseTensor SparseTensor::sort() const {
  return takeEntries(sortRows(indices).second);
}

RowGroups RowGroups::of(Tensor keys) {
  TensorBuilder &b = keys.builder();
  auto [equals, order] = sortRows(keys);
  Tensor isFirst = take(equals, order, 0) == order;
  Tensor sortedIds = scan(Combiner::Add, convert(isFirst, b.i64()), 0) - 1;
  return {
      put(Combiner::Last, b.zeros(order.shape(), b.i64()), order, sortedIds, 0),
      take(order, findTrue(isFirst), 0)};
}

Tensor RowGroups::combine(Combiner combiner, Tensor values) const {
  Tensor wide = widen(values);
  Tensor identity = ids.builder().constant(getIdentity(combiner, wide.type()));
  Shape shape = replaceDim(values.shape(), 0, getCount());
  return convert(put(combiner, broadcastTo(identity, shape), ids, wide, 0),
                 values.type());
}

Tensor tfimp::getRowMajorStrides(Tensor shape) {
  Tensor later = pad(shape, Dim(-1), Dim(1), 1);
  return reverse(scan(Combiner::Mul, reverse(later, 0), 0), 0);
}

Tensor tfimp::linearizeIndices(Tensor indices, Tensor shape) {
  Type i64 = shape.builder().i64();
  indices = ensureShape(indices, {indices.dim(0), shape.dim(0)}, "the indices");
  if (isEmpty(shape.shape()))
    return shape.builder().zeros(indices.dim(0), i64);
  return reduce(Combiner::Add,
                convert(indices, i64) * getRowMajorStrides(convert(shape, i64)),
                1);
}

Tensor tfimp::findRows(Tensor wanted, Tensor rows) {
  return sliceAxis(findFirstEqualKey(concat({rows, wanted}, 0)), 0, rows.dim(0),
                   wanted.dim(0));
}
