//===- Triangular.cpp - Triangular factors, and systems of them -----------===//

#include "Matrices.h"

#include <Eigen/Cholesky>
#include <Eigen/LU>

using namespace tfimport::runtime;

extern "C" bool tfimpLU(Call *call, const LUOperands &operands,
                        const LUResults &results) {
  return forEachMatrix(call, operands.matrices, [&]<typename T>(int64_t index) {
    int64_t size = getDim(operands.matrices, -1);
    int64_t &parity = getElements<int64_t>(results.parity)[index] = 1;
    if (size == 0)
      return;
    Eigen::PartialPivLU<Matrix<T>> lu(getMatrix<T>(operands.matrices, index));
    getMatrix<T>(results.factors, index) = lu.matrixLU();
    auto order =
        getElements<int64_t>(results.order).subspan(index * size, size);
    for (int64_t row = 0; row < size; ++row)
      order[lu.permutationP().indices()[row]] = row;
    parity = lu.permutationP().determinant();
  });
}

extern "C" bool tfimpCholesky(Call *call, const CholeskyOperands &operands,
                              const CholeskyResults &results) {
  return forEachMatrix(call, operands.matrices, [&]<typename T>(int64_t index) {
    Eigen::LLT<Matrix<T>> llt(getMatrix<T>(operands.matrices, index));
    MatrixView<T> factor = getMatrix<T>(results.factors, index);
    factor = llt.matrixL();
    if (llt.info() != Eigen::Success)
      factor.template triangularView<Eigen::Lower>().fill(T(NAN));
  });
}

extern "C" bool tfimpSolveTriangular(Call *call,
                                     const SolveTriangularOperands &operands,
                                     const SolveTriangularResults &results) {
  int64_t triangle = getInteger(operands.triangle);
  return forEachMatrix(call, operands.matrices, [&]<typename T>(int64_t index) {
    Matrix<T> matrix = getMatrix<T>(operands.matrices, index);
    Matrix<T> solution = getMatrix<T>(operands.rhs, index);
    if (solution.size() == 0)
      return;
    if (triangle == 0)
      matrix.template triangularView<Eigen::Lower>().solveInPlace(solution);
    else if (triangle == 1)
      matrix.template triangularView<Eigen::UnitLower>().solveInPlace(solution);
    else
      matrix.template triangularView<Eigen::Upper>().solveInPlace(solution);
    getMatrix<T>(results.solutions, index) = solution;
  });
}
