//===- Decomposition.cpp - Matrix decompositions, and what they solve -----===//

#include "TFImport/Dialect/TFImp/Ops/Decomposition.h"

#include "Expansion.h"

#include "TFImport/Dialect/Prim/Builder/Gradients.h"
#include "TFImport/Dialect/Prim/Library/Decompositions.h"
#include "TFImport/Support/RuntimeFunctions.h"

using namespace mlir;
using namespace mlir::tfimp;
using namespace mlir::tfimp::prim;

static Tensor adjointIf(bool wanted, Tensor x) {
  return wanted ? adjoint(x) : x;
}

static Results expand(Expander &b, LuOp op, Tensor x) {
  LU lu(x);
  lu.checkInvertible();
  return {convert(lu.factors, x.type()),
          convert(lu.order, b.typeOf(op.getP()))};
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

static Tensor expand(Expander &, OneOf<CholeskyOp, BatchCholeskyOp> auto,
                     Tensor x) {
  return convert(cholesky(x), x.type());
}

static Tensor expand(Expander &,
                     OneOf<CholeskyGradOp, BatchCholeskyGradOp> auto,
                     Tensor factor, Tensor gradient) {
  auto keepLower = [](Tensor x) { return select(getDepths(x) >= 0, x, 0); };
  Tensor lower = keepLower(prepareSquare(factor));
  gradient = toDouble(ensureShape(gradient, lower.shape(), "'grad'"));
  return convert(choleskyGradient(lower, keepLower(gradient)), factor.type());
}

static TensorList expand(Expander &, QrOp op, Tensor x) {
  Dim rows = x.dim(-2), columns = x.dim(-1);
  Dim inner = op.getFullMatrices() ? rows : min(rows, columns);
  return decompose(RuntimeFunction::QR, x, {{rows, inner}, {inner, columns}});
}

static TensorList expand(Expander &b, OneOf<SvdOp, BatchSvdOp> auto op,
                         Tensor x) {
  TensorList results =
      findSingularValues(x, op.getComputeUv(), op.getFullMatrices());
  if (!op.getComputeUv())
    results[1] = results[2] = b.scalar(0, x.type());
  return results;
}

//===----------------------------------------------------------------------===//
// Least squares
//===----------------------------------------------------------------------===//

/// Solves with `x * adjoint(x) + damping * I`.
static Tensor solveGramian(Tensor x, Tensor damping, Tensor rhs) {
  Tensor gramian = matmul(x, adjoint(x));
  gramian = select(getDepths(gramian) == 0, gramian + damping, gramian);
  Tensor lower = cholesky(gramian);
  // A NaN among the operands only makes the solution NaN.
  Tensor hasNaN = reduce(Combiner::Max, gramian != gramian, {-2, -1}, true);
  x.builder().checkAll((lower == lower) | hasNaN,
                       "the matrix is rank deficient or ill-conditioned; set "
                       "'fast' to false, or raise 'l2_regularizer'");
  return solve(adjoint(lower), Triangle::Upper,
               solve(lower, Triangle::Lower, rhs));
}

/// Takes the smaller of the two forms of the normal equations.
static Tensor solveNormalEquations(Tensor x, Tensor rhs, Tensor damping) {
  Tensor transposed = adjoint(x);
  return x.builder().ifThenElse(
      x.dim(-2) >= x.dim(-1),
      [&] {
        return TensorList{
            solveGramian(transposed, damping, matmul(transposed, rhs))};
      },
      [&] {
        return TensorList{matmul(transposed, solveGramian(x, damping, rhs))};
      })[0];
}

/// Multiplies by the pseudo-inverse. Singular values count as 0 if rounding
/// errors of the relative size `epsilon` could explain them.
static Tensor solveWithLeastNorm(Tensor x, Tensor rhs, double epsilon) {
  Dim rows = x.dim(-2), columns = x.dim(-1), least = min(rows, columns);
  TensorList svd = decompose(RuntimeFunction::SVD, x,
                             {{least}, {rows, least}, {columns, least}});
  Tensor values = expandDims(real(svd[0]), x.rank() - 1);
  Tensor largest = reduce(Combiner::Max, values, -2, /*keepDims=*/true);
  Tensor inverses = select(values <= largest * least * epsilon, 0, 1 / values);
  return matmul(svd[2],
                convert(inverses, x.type()) * matmul(adjoint(svd[1]), rhs));
}

static Tensor expand(Expander &b,
                     OneOf<MatrixSolveLsOp, BatchMatrixSolveLsOp> auto op,
                     Tensor x, Tensor rhs, Tensor damping) {
  rhs = ensureShape(rhs, join(x.shape().drop_back(), rhs.dim(-1)),
                    "the right-hand side");
  if (!b.checkAll(damping >= 0, "'l2_regularizer' must be at least 0"))
    return b.giveUp();
  Tensor matrix = toDouble(x);
  if (op.getFast())
    return convert(solveNormalEquations(matrix, toDouble(rhs),
                                        convert(damping, matrix.type())),
                   x.type());
  double epsilon = matrix.type() == x.type()
                       ? std::numeric_limits<double>::epsilon()
                       : std::numeric_limits<float>::epsilon();
  return convert(solveWithLeastNorm(matrix, toDouble(rhs), epsilon), x.type());
}

#include "TFImport/Conversion/TFImpToPrim/Decomposition.inc"
