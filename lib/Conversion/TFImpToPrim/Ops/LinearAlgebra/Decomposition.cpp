//===- Decomposition.cpp - Matrix decompositions, and what they solve -----===//

#include "TFImport/Dialect/TFImp/Ops/Decomposition.h"

#include "Expansion.h"

#include "TFImport/Dialect/Prim/Builder/Gradients.h"
#include "TFImport/Support/RuntimeFunctions.h"

using namespace mlir;
using namespace mlir::tfimp;
using namespace mlir::tfimp::prim;

/// The runtime has each algorithm in double precision only.
static Tensor toDouble(Tensor x) {
  Type f64 = x.builder().f64();
  return convert(x, x.isComplex() ? ComplexType::get(f64) : f64);
}

static ShapeRef getBatch(const Tensor &x) { return x.shape().drop_back(2); }

static Tensor adjoint(Tensor x) { return conj(moveAxis(x, -1, -2)); }

static Tensor adjointIf(bool wanted, Tensor x) {
  return wanted ? adjoint(x) : x;
}

/// Returns how far below the diagonal each element of the matrices `x` is.
static Tensor getDepths(Tensor x) {
  TensorList indices = x.builder().iotas(x.shape());
  return indices[x.rank() - 2] - indices.back();
}

static Tensor prepareSquare(Tensor x) {
  Dim size = x.builder().unify(
      x.dim(-2), x.dim(-1), "expected a square matrix, but found {0} by {1}");
  return toDouble(reshape(x, join(getBatch(x), {size, size})));
}

namespace {
/// The values are those that `tfimpSolveTriangular` takes.
enum class Triangle { Lower, UnitLower, Upper };

/// `matrix[order] = L * U`, with both factors in `factors`.
struct LU {
  explicit LU(Tensor matrix) {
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

  void checkInvertible() const {
    pivots.builder().checkAll(pivots != 0, "the matrix is not invertible");
  }

  Tensor solve(Tensor rhs) const;

  /// Returns the determinant's sign, and the logarithm of its magnitude.
  std::pair<Tensor, Tensor> getLogDeterminant() const;

  Tensor factors, order, parity, pivots;
};
} // namespace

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

static Results expand(Expander &b, LuOp op, Tensor x) {
  LU lu(x);
  lu.checkInvertible();
  return {convert(lu.factors, x.type()),
          convert(lu.order, b.typeOf(op.getP()))};
}

/// Solves with a full `matrix`, or with one `triangle` of it, which is not
/// `UnitLower`. Both operands have double precision, and the same batch.
static Tensor solve(Tensor matrix, std::optional<Triangle> triangle, Tensor rhs,
                    int orders = kCallGradientOrders) {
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

static Tensor invert(Tensor matrix, std::optional<Triangle> triangle = {}) {
  return solve(matrix, triangle,
               convert(getDepths(matrix) == 0, matrix.type()));
}

/// Returns the gradient for `matrix`, from that for its determinant's
/// logarithm.
static Tensor logDeterminantGradient(Tensor matrix, Tensor gradient) {
  return reshape(gradient, join(gradient.shape(), {1, 1})) *
         invert(adjoint(matrix));
}

static Tensor expand(Expander &,
                     OneOf<MatrixDeterminantOp, BatchMatrixDeterminantOp> auto,
                     Tensor x) {
  Tensor matrix = prepareSquare(x);
  auto [sign, logarithm] = LU(matrix).getLogDeterminant();
  Tensor determinant =
      withGradient(matrix, sign * convert(exp(logarithm), sign.type()),
                   [&](Tensor y, Tensor gradient) {
                     return logDeterminantGradient(matrix, gradient * conj(y));
                   });
  return convert(determinant, x.type());
}

static Results expand(Expander &, LogMatrixDeterminantOp, Tensor x) {
  Tensor matrix = prepareSquare(x);
  auto [sign, logarithm] = LU(matrix).getLogDeterminant();
  logarithm = withGradient(matrix, logarithm, [&](Tensor, Tensor gradient) {
    return logDeterminantGradient(matrix, convert(gradient, matrix.type()));
  });
  return {convert(stopGradient(sign), x.type()), convert(logarithm, x.type())};
}

static Tensor expand(Expander &,
                     OneOf<MatrixInverseOp, BatchMatrixInverseOp> auto op,
                     Tensor x) {
  return convert(invert(prepareSquare(adjointIf(op.getAdjoint(), x))),
                 x.type());
}

static Tensor expand(Expander &,
                     OneOf<MatrixSolveOp, BatchMatrixSolveOp> auto op, Tensor x,
                     Tensor rhs) {
  return convert(solve(prepareSquare(adjointIf(op.getAdjoint(), x)),
                       std::nullopt, toDouble(rhs)),
                 x.type());
}

static Tensor
expand(Expander &b,
       OneOf<MatrixTriangularSolveOp, BatchMatrixTriangularSolveOp> auto op,
       Tensor x, Tensor rhs) {
  Tensor matrix = prepareSquare(adjointIf(op.getAdjoint(), x));
  Dim size =
      b.unify(matrix.dim(-1), rhs.dim(-2),
              "the matrix has {0} rows, but the right-hand side has {1}");
  Shape batch = broadcastShapes(b, getBatch(x), getBatch(rhs));
  Tensor solution = solve(
      broadcastTo(matrix, join(batch, {size, size})),
      op.getLower() != op.getAdjoint() ? Triangle::Lower : Triangle::Upper,
      broadcastTo(toDouble(rhs), join(batch, {size, rhs.dim(-1)})));
  return convert(solution, x.type());
}

/// Calls `function` for results of these sizes in each matrix's place.
static TensorList decompose(RuntimeFunction function, Tensor x,
                            ArrayRef<Shape> resultSizes) {
  Tensor wide = toDouble(x);
  auto specs = llvm::map_to_vector(resultSizes, [&](const Shape &sizes) {
    return ResultSpec{wide.type(), join(getBatch(x), sizes)};
  });
  TensorList results = x.builder().call(function, wide, specs);
  for (Tensor &result : results)
    result = convert(result, x.type());
  return results;
}

static Tensor expand(Expander &, OneOf<CholeskyOp, BatchCholeskyOp> auto,
                     Tensor x) {
  Tensor square = prepareSquare(x);
  Tensor factor = decompose(RuntimeFunction::Cholesky, square,
                            Shape(square.shape().take_back(2)))[0];
  // The gradient is for a symmetric matrix, and so is symmetric itself.
  factor = withGradient(square, factor, [](Tensor lower, Tensor gradient) {
    Tensor inverse = invert(lower, Triangle::Lower);
    Tensor middle = matmul(adjoint(lower), gradient);
    Tensor depths = getDepths(middle);
    middle = select(depths > 0, middle, select(depths == 0, middle * 0.5, 0));
    Tensor half = matmul(matmul(adjoint(inverse), middle), inverse);
    return (half + adjoint(half)) * 0.5;
  });
  return convert(factor, x.type());
}

static TensorList expand(Expander &, QrOp op, Tensor x) {
  Dim rows = x.dim(-2), columns = x.dim(-1);
  Dim inner = op.getFullMatrices() ? rows : min(rows, columns);
  return decompose(RuntimeFunction::QR, x, {{rows, inner}, {inner, columns}});
}

static TensorList expand(Expander &b, OneOf<SvdOp, BatchSvdOp> auto op,
                         Tensor x) {
  Dim rows = x.dim(-2), columns = x.dim(-1), least = min(rows, columns);
  auto getVectorsShape = [&](Dim length) -> Shape {
    return {length, !op.getComputeUv()     ? 0
                    : op.getFullMatrices() ? length
                                           : least};
  };
  TensorList results =
      decompose(RuntimeFunction::SVD, x,
                {{least}, getVectorsShape(rows), getVectorsShape(columns)});
  if (!op.getComputeUv())
    results[1] = results[2] = b.scalar(0, x.type());
  return results;
}

#include "TFImport/Conversion/TFImpToPrim/Decomposition.inc"
