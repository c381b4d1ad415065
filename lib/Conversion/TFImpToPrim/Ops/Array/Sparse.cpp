//===- Sparse.cpp - Sparse tensors, as coordinates and values -------------===//

#include "TFImport/Dialect/TFImp/Ops/Sparse.h"

#include "Expansion.h"
#include "TFImport/Dialect/Prim/Library/Selection.h"

using namespace mlir;
using namespace mlir::tfimp;
using namespace mlir::tfimp::prim;

/// Returns the row-major strides of the vector `shape`.
static Tensor getStrides(Tensor shape) {
  Tensor later = pad(shape, Dim(-1), Dim(1), 1);
  return reverse(scan(Combiner::Mul, reverse(later, 0), 0), 0);
}

/// Returns the row-major position of each row of coordinates.
static Tensor linearize(Tensor indices, Tensor shape) {
  Type i64 = shape.builder().i64();
  indices = ensureShape(indices, {indices.dim(0), shape.dim(0)}, "the indices");
  return reduce(Combiner::Add,
                convert(indices, i64) * getStrides(convert(shape, i64)), 1);
}

static Tensor expand(Expander &b, SparseToDenseOp op, Tensor indices,
                     Tensor shape, Tensor values, Tensor fill) {
  if (indices.rank() < 2)
    indices = reshape(indices, {indices.size(), 1});
  Dim count = indices.dim(0);
  values = values.rank() == 0 ? broadcastTo(values, count)
                              : ensureShape(values, count, "sparse_values");
  Tensor dense = scatterSlices(
      Combiner::Last, broadcastTo(fill, asShape(shape)), indices, values);
  if (op.getValidateIndices()) {
    Tensor positions = linearize(indices, shape);
    b.checkAll(positions > pad(positions, Dim(1), Dim(-1), -1),
               "the indices are out of order or repeated; sort them with "
               "tf.sparse.reorder");
  }
  return dense;
}

static Tensor expand(Expander &b, SparseTensorDenseAddOp, Tensor indices,
                     Tensor values, Tensor shape, Tensor dense) {
  shape = ensureShape(shape, Dim(dense.rank()), "a_shape");
  return scatterSlices(Combiner::Add, ensureShape(dense, asShape(shape), "b"),
                       indices, values);
}

static Tensor expand(Expander &b, SparseTensorDenseMatMulOp op, Tensor indices,
                     Tensor values, Tensor shape, Tensor dense) {
  indices = ensureShape(indices, {values.dim(0), 2}, "a_indices");
  Shape sizes = asShape(ensureShape(shape, Dim(2), "a_shape"));
  if (b.hasFailed())
    return b.giveUp();
  if (op.getAdjointA())
    values = conj(values);
  if (op.getAdjointB())
    dense = conj(transpose(dense, {1, 0}));
  int64_t outer = op.getAdjointA(), inner = 1 - outer;
  Tensor rows = sliceAt(indices, 1, outer),
         columns = sliceAt(indices, 1, inner);
  checkIndices(rows, sizes[outer], "row");
  checkIndices(columns, sizes[inner], "column");
  return multiplySparse(rows, columns, values, {sizes[outer], sizes[inner]},
                        dense);
}

/// Checks that int64 can number the elements. A product of floats cannot wrap.
static void checkDenseShape(Expander &b, Tensor shape) {
  b.checkAll(shape >= 0, "the shape has a negative size");
  b.checkAll(reduceAll(Combiner::Mul, convert(shape, b.f64())) < 0x1p63,
             "a shape has too many elements for int64");
}

static Results expand(Expander &b, SparseReorderOp, Tensor indices,
                      Tensor values, Tensor shape) {
  values = ensureShape(values, indices.dim(0), "input_values");
  checkDenseShape(b, shape);
  Tensor positions = linearize(indices, shape);
  b.checkAll((indices >= 0) & (indices < shape), "an index is out of range");
  Tensor order = findHighest(-positions, indices.dim(0));
  return {take(indices, order, 0), take(values, order, 0)};
}

static Results expand(Expander &b, SparseReshapeOp, Tensor indices,
                      Tensor shape, Tensor requested) {
  Tensor isWildcard = requested == -1;
  b.checkAll((reduceAll(Combiner::Min, requested) >= -1) &
                 (reduceAll(Combiner::Add, convert(isWildcard, b.i64())) <= 1),
             "new_shape may have one -1, and no other negative size");
  checkDenseShape(b, shape);
  checkDenseShape(b, abs(requested));
  Tensor total = reduceAll(Combiner::Mul, shape);
  Tensor others = reduceAll(Combiner::Mul, select(isWildcard, 1, requested));
  Tensor newShape = select(isWildcard, total / others, requested);
  b.unify(asDim(total), asDim(reduceAll(Combiner::Mul, newShape)),
          "cannot reshape {0} elements to a shape with {1}");
  Tensor positions = expandDims(linearize(indices, shape), 1);
  return {positions / getStrides(newShape) % newShape, newShape};
}

static Results expand(Expander &b, SparseFillEmptyRowsOp, Tensor indices,
                      Tensor values, Tensor shape, Tensor fill) {
  indices = ensureShape(indices, {values.dim(0), shape.dim(0)}, "indices");
  if (!b.check(shape.dim(0) > 0, "dense_shape is empty"))
    return b.giveUp();
  Dim height = asDim(sliceAt(shape, 0, 0));
  Tensor rows = sliceAt(indices, 1, 0);
  checkIndices(rows, height, "row");

  Tensor counts = countEach(rows, height);
  Tensor isEmpty = counts == 0;
  Tensor sizes = maximum(counts, 1);
  Dim total = asDim(reduceAll(Combiner::Add, sizes));

  // An entry goes to its place by row, moved on by the rows filled before it.
  Tensor order = findHighest(~rows, rows.dim(0));
  Tensor places = put(Combiner::Last, b.zeros(rows.shape(), b.i64()), order,
                      b.iota(rows.shape()), 0) +
                  take(sumBefore(convert(isEmpty, b.i64())), rows, 0);
  Tensor filled =
      scatter(Combiner::Last, b.zeros({total, shape.dim(0)}, b.i64()),
              {sumBefore(sizes), b.scalar(0, b.i64())}, b.iota(height));
  return {put(Combiner::Last, filled, places, indices, 0),
          put(Combiner::Last, broadcastTo(fill, total), places, values, 0),
          isEmpty, places};
}

#include "TFImport/Conversion/TFImpToPrim/Sparse.inc"
