//===- Matrices.cpp - Batches of matrices, and linear systems -------------===//

#include "TFImport/Dialect/Prim/Library/Matrices.h"

#include "TFImport/Support/RuntimeFunctions.h"

using namespace mlir;
using namespace mlir::tfimp;
using namespace mlir::tfimp::prim;

Tensor tfimp::toDouble(Tensor x) {
  Type f64 = x.builder().f64();
  return convert(x, x.isComplex() ? ComplexType::get(f64) : f64);
}

Tensor tfimp::getDepths(Tensor x) {
  TensorList indices = x.builder().iotas(x.shape());
  return indices[x.rank() - 2] - indices.back();
}

Tensor tfimp::prepareSquare(Tensor x) {
  Dim size = x.builder().unify(
      x.dim(-2), x.dim(-1), "expected a square matrix, but found {0} by {1}");
  if (x.rank() < 2)
    return x;
  return toDouble(reshape(x, join(getBatch(x), {size, size})));
}

LU::LU(Tensor matrix) {
  TensorBuilder &b = matrix.builder();
  matrix = prepareSquare(matrix);
  Shape rows(matrix.shape().drop_back());
  TensorList results = b.call(RuntimeFunction::LU, matrix,
                              {{matrix.type(), Shape(matrix.shape())},
                               {b.i64(), rows},
                               {b.i64(), Shape(getBatch(matrix))}});
  factors = results[0];
  order = results[1];
  parity = convert(results[2], matrix.type());
  TensorList diagonal = b.iotas(rows);
  diagonal.push_back(Tensor(diagonal.back()));
  pivots = gather(factors, diagonal);
}

void LU::checkInvertible() const {
  pivots.builder().checkAll(pivots != 0, "the matrix is not invertible");
}

static Tensor solveTriangular(Tensor matrix, Triangle triangle, Tensor rhs) {
  TensorBuilder &b = matrix.builder();
  return b.call(RuntimeFunction::SolveTriangular,
                {matrix, rhs, b.scalar(int64_t(triangle), b.i64())},
                {{rhs.type(), Shape(rhs.shape())}})[0];
}

Tensor LU::solve(Tensor rhs) const {
  rhs =
      ensureShape(rhs, join(order.shape(), rhs.dim(-1)), "the right-hand side");
  checkInvertible();
  TensorList indices = rhs.builder().iotas(rhs.shape());
  indices[rhs.rank() - 2] = expandDims(order, order.rank());
  Tensor halfway = solveTriangular(factors, Triangle::UnitLower,
                                   gather(toDouble(rhs), indices));
  return solveTriangular(factors, Triangle::Upper, halfway);
}

std::pair<Tensor, Tensor> LU::getLogDeterminant() const {
  int64_t last = pivots.rank() - 1;
  Tensor magnitudes = abs(pivots);
  Tensor signs =
      select(magnitudes == 0, 0, pivots / convert(magnitudes, pivots.type()));
  return {parity * reduce(Combiner::Mul, signs, last),
          reduce(Combiner::Add, log(magnitudes), last)};
}

Tensor tfimp::solve(Tensor matrix, std::optional<Triangle> triangle, Tensor rhs,
                    int orders) {
  Tensor solution = triangle ? solveTriangular(matrix, *triangle, rhs)
                             : LU(matrix).solve(rhs);
  if (orders == 0)
    return solution;
  return withGradient({matrix, rhs}, solution, [&](Tensor y, Tensor gradient) {
    bool isLower = triangle == Triangle::Lower;
    std::optional<Triangle> opposite;
    if (triangle)
      opposite = isLower ? Triangle::Upper : Triangle::Lower;
    Tensor forRhs = solve(adjoint(matrix), opposite, gradient, orders - 1);
    Tensor forMatrix = -matmul(forRhs, adjoint(y));
    if (triangle) {
      Tensor depths = getDepths(forMatrix);
      forMatrix = select(isLower ? depths >= 0 : depths <= 0, forMatrix, 0);
    }
    return TensorList{forMatrix, forRhs};
  });
}

Tensor tfimp::invert(Tensor matrix, std::optional<Triangle> triangle) {
  return solve(matrix, triangle,
               convert(getDepths(matrix) == 0, matrix.type()));
}
