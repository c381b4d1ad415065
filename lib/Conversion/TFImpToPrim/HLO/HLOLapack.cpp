//===- HLOLapack.cpp - The routines of LAPACK that JAX calls --------------===//
//
// They compute in double precision.
//
//===----------------------------------------------------------------------===//

#include "HLOExpansion.h"

#include "TFImport/Dialect/Prim/Library/Decompositions.h"
#include "TFImport/Dialect/Prim/Library/Householder.h"
#include "TFImport/Dialect/Prim/Library/Xla/Reductions.h"
#include "TFImport/Support/RuntimeFunctions.h"

using namespace mlir;
using namespace mlir::tfimp;
using namespace mlir::tfimp::prim;
using namespace mlir::tfimp::hlo;

/// Gives `results` the element types that `op` declares.
static TensorList finish(Operation *op, TensorList results) {
  for (auto [result, value] : llvm::zip(results, op->getResults()))
    result = convert(result, Expander::typeOf(value));
  return results;
}

static bool checkMatrices(Expander &b, const Tensor &a) {
  return b.check(a.rank() >= 2, "expected matrices, but found the shape {0}",
                 a.shape());
}

/// Returns for each matrix whether it holds NaN or an infinity.
static Tensor hasNonFinite(Tensor a) {
  return reduce(Combiner::Max, ~(abs(a) < INFINITY), {-2, -1});
}

/// Replaces the matrices that `isBad`, on which a solver would fail the call.
static Tensor clear(Tensor a, Tensor isBad) {
  return select(reshape(isBad, join(isBad.shape(), {1, 1})), 0, a);
}

static Tensor getDiagonal(Tensor a, Dim count, int64_t depth = 0) {
  TensorList indices = a.builder().iotas(join(getBatch(a), count));
  indices.insert(indices.end() - 1, indices.back() + depth);
  return gather(a, indices);
}

/// Returns the Hermitian matrices that have the lower triangle of `a`.
static Tensor mirrorLower(Tensor a) {
  Tensor depths = getDepths(a);
  return select(depths == 0, convert(real(a), a.type()),
                select(depths > 0, a, adjoint(a)));
}

static TensorList expand(Expander &b, PotrfOp op, Tensor a) {
  a = prepareSquare(a);
  if (b.hasFailed())
    return b.giveUp();
  bool isLower = op.getUplo() == "L";
  Tensor factor = isLower ? cholesky(a) : adjoint(cholesky(adjoint(a)));
  // LAPACK leaves the other triangle as it was.
  Tensor isOwn = isLower ? getDepths(a) >= 0 : getDepths(a) <= 0;
  return finish(op, {select(isOwn, factor, a), hasNonFinite(factor)});
}

//===----------------------------------------------------------------------===//
// Elimination
//===----------------------------------------------------------------------===//

/// Returns `[0, count)` for each of the `other` positions, with that position
/// and `k` exchanged.
static Tensor exchange(Dim count, Dim k, Tensor other) {
  Tensor positions = other.builder().iota(count);
  other = expandDims(other, other.rank());
  return select(positions == k, other,
                select(positions == other, k, positions));
}

/// Returns the first position along the last axis at which `mask` holds.
static Tensor findFirst(Tensor mask, Dim fallback) {
  Tensor positions = mask.builder().iota(mask.shape(), mask.rank() - 1);
  Tensor first = reduce(Combiner::Min, select(mask, positions, INT64_MAX), -1);
  return select(first == INT64_MAX, fallback, first);
}

static Tensor setPivot(Tensor pivots, Dim k, Tensor row) {
  return updateSlice(pivots, expandDims(row, row.rank()),
                     join(Shape(row.rank(), 0), k));
}

/// Returns the swaps that put rows in `order`.
static Tensor findSwaps(Tensor order) {
  TensorBuilder &b = order.builder();
  int64_t last = order.rank() - 1;
  Dim size = order.dim(last);
  auto step = [&](Dim k, ArrayRef<Tensor> state) -> TensorList {
    Tensor row = findFirst(state[0] == sliceAxis(order, last, k, 1), k);
    return {xla::pick(state[0], exchange(size, k, row)),
            setPivot(state[1], k, row)};
  };
  return b.forLoop(size, {b.iota(order.shape(), last), order}, step)[1];
}

/// Returns the factors and the swaps, for the matrices that the runtime does
/// not take, or in which it would choose other pivots.
static TensorList eliminate(Tensor a, Dim count) {
  TensorBuilder &b = a.builder();
  int64_t rowAxis = a.rank() - 2, columnAxis = rowAxis + 1;
  auto step = [&](Dim k, ArrayRef<Tensor> state) -> TensorList {
    Tensor column = sliceAt(state[0], columnAxis, k);
    Tensor sizes = select(b.iota(a.dim(-2)) >= k,
                          abs(real(column)) + abs(imag(column)), -1);
    Tensor row = findFirst(sizes == reduce(Combiner::Max, sizes, -1, true), k);
    TensorList places = b.iotas(a.shape());
    Tensor rows = places[rowAxis], columns = places[columnAxis];
    places[rowAxis] = expandDims(exchange(a.dim(-2), k, row), columnAxis);
    Tensor swapped = gather(state[0], places);
    Tensor top = sliceAxis(swapped, rowAxis, k, 1);
    Tensor pivot = sliceAxis(top, columnAxis, k, 1);
    Tensor factors =
        sliceAxis(swapped, columnAxis, k, 1) / select(pivot == 0, 1, pivot);
    Tensor below = select(columns == k, factors, swapped - factors * top);
    return {select((rows > k) & (columns >= k), below, swapped),
            setPivot(state[1], k, row)};
  };
  return b.forLoop(count, {a, b.zeros(join(getBatch(a), count), b.i64())},
                   step);
}

static TensorList expand(Expander &b, GetrfOp op, Tensor a) {
  if (!checkMatrices(b, a))
    return b.giveUp();
  Dim count = min(a.dim(-2), a.dim(-1));
  TensorList results;
  if (a.isFloat() && a.dim(-2).is(a.dim(-1))) {
    LU lu(a);
    results = {lu.factors, findSwaps(lu.order)};
  } else {
    results = eliminate(toDouble(a), count);
  }
  if (b.hasFailed())
    return b.giveUp();
  Tensor singular = findFirst(getDiagonal(results[0], count) == 0, -1);
  return finish(op, {results[0], results[1] + 1, singular + 1});
}

static TensorList expand(Expander &b, GtsvOp op, Tensor lower, Tensor main,
                         Tensor upper, Tensor rhs) {
  if (!checkMatrices(b, rhs))
    return b.giveUp();
  main = ensureShape(main, rhs.shape().drop_back(), "the diagonal");
  Tensor bands = widen(stack({upper, main, lower}, rhs.rank() - 2));
  Tensor solution =
      b.call(RuntimeFunction::SolveTridiagonal,
             {bands, widen(rhs), b.scalar(1, b.i64()), b.scalar(0, b.i64())},
             {{bands.type(), Shape(rhs.shape())},
              {bands.type(), Shape(bands.shape())}})[0];
  return finish(
      op, {lower, main, upper, solution, b.zeros(getBatch(rhs), b.i32())});
}

//===----------------------------------------------------------------------===//
// Reflections
//===----------------------------------------------------------------------===//

static TensorList expand(Expander &b, GeqrfOp op, Tensor a) {
  if (!checkMatrices(b, a))
    return b.giveUp();
  auto [factors, tau] = reflectToTriangle(toDouble(a));
  return finish(op, {factors, tau});
}

static TensorList expand(Expander &b, OrgqrOp op, Tensor a, Tensor tau) {
  if (!checkMatrices(b, a))
    return b.giveUp();
  a = toDouble(a);
  return finish(op, {multiplyReflectors({a, convert(tau, a.type())})});
}

static TensorList expand(Expander &b, GehrdOp op, Tensor a) {
  a = prepareSquare(a);
  if (b.hasFailed())
    return b.giveUp();
  auto [factors, tau] = reflectToHessenberg(a);
  return finish(op, {factors, tau, b.zeros(getBatch(a), b.i32())});
}

static TensorList expand(Expander &b, SytrdOp op, Tensor a) {
  a = prepareSquare(a);
  if (b.hasFailed())
    return b.giveUp();
  // With an upper triangle, LAPACK works from the last column backwards.
  auto orient = [&](Tensor x) {
    if (op.getUplo() == "U")
      for (int64_t axis : llvm::seq(a.rank() - 2, x.rank()))
        x = reverse(x, axis);
    return x;
  };
  Tensor lower = orient(a);
  auto [factors, tau] = reflectToHessenberg(mirrorLower(lower));
  return finish(op, {orient(select(getDepths(a) >= 0, factors, lower)),
                     orient(getDiagonal(factors, a.dim(-1))),
                     orient(getDiagonal(factors, tau.dim(-1), /*depth=*/1)),
                     orient(tau), b.zeros(getBatch(a), b.i32())});
}

//===----------------------------------------------------------------------===//
// Eigenvalues and singular values
//===----------------------------------------------------------------------===//

static TensorList expand(Expander &b, SyevdOp op, Tensor a) {
  a = prepareSquare(a);
  if (b.hasFailed())
    return b.giveUp();
  a = mirrorLower(op.getUplo() == "L" ? a : adjoint(a));
  Tensor isBad = hasNonFinite(a);
  TensorList found = findEigenvalues(clear(a, isBad), /*isHermitian=*/true,
                                     /*wantsVectors=*/true);
  return finish(op, {found[1], found[0], isBad});
}

static TensorList expand(Expander &b, GeevOp op, Tensor a) {
  a = prepareSquare(a);
  if (b.hasFailed())
    return b.giveUp();
  Tensor isBad = hasNonFinite(a);
  TensorList found = findEigenvalues(clear(a, isBad), /*isHermitian=*/false,
                                     /*wantsVectors=*/true);
  Tensor left = b.zeros(a.shape(), found[1].type());
  if (op.getComputeLeft() == "V") {
    left = adjoint(invert(found[1]));
    left = left / sqrt(reduce(Combiner::Add, left * conj(left), -2, true));
  }
  if (a.isComplex())
    return finish(op, {found[0], left, found[1], isBad});
  return finish(op, {real(found[0]), imag(found[0]), left, found[1], isBad});
}

static TensorList expand(Expander &b, GesddOp op, Tensor a) {
  if (!checkMatrices(b, a))
    return b.giveUp();
  TensorList found = findSingularValues(a, op.getMode() != "N",
                                        /*wantsAll=*/op.getMode() == "A");
  return finish(op,
                {a, found[0], found[1], adjoint(found[2]), hasNonFinite(a)});
}

#include "TFImport/Conversion/TFImpToPrim/HLOLapack.inc"
