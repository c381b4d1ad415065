//===- Triangular.cpp - Triangular factors, and systems of them -----------===//

#include "Matrices.h"

#include <Eigen/Cholesky>
#include <Eigen/LU>
#include <numeric>

using namespace tfimport::runtime;

using RowLU =
    Eigen::internal::partial_lu_impl<double, Eigen::RowMajor, int64_t>;

/// A tall panel has a row on every page, so it is factored in a copy.
// NOLINTBEGIN(readability-identifier-naming)
template <>
Eigen::Index RowLU::unblocked_lu(MatrixTypeRef &panel, int64_t *swaps,
                                 int64_t &swapCount) {
  using ColumnLU = partial_lu_impl<double, ColMajor, int64_t>;
  auto factorIn = [&](auto copy) {
    copy.resize(panel.rows(), panel.cols());
    for (Index row = 0; row < panel.rows(); ++row)
      copy.row(row) = panel.row(row);
    ColumnLU::MatrixTypeRef columns(copy);
    Index zeroPivot = ColumnLU::unblocked_lu(columns, swaps, swapCount);
    for (Index row = 0; row < panel.rows(); ++row)
      panel.row(row) = copy.row(row);
    return zeroPivot;
  };
  constexpr int kSmall = 8;
  if (panel.rows() > kSmall || panel.cols() > kSmall)
    return factorIn(MatrixXd());
  return factorIn(
      Eigen::Matrix<double, Dynamic, Dynamic, ColMajor, kSmall, kSmall>());
}
// NOLINTEND(readability-identifier-naming)

// Eigen's classes would copy each matrix twice, and compute a norm. The
// functions that they call work in place.

extern "C" bool tfimpLU(Call *call, const LUOperands &operands,
                        const LUResults &results) {
  int64_t size = getDim(operands.matrices, -1);
  Scratch scratch(call);
  auto *swaps = scratch.allocate<int64_t>(size);
  auto decompose = [&]<typename T>(int64_t index) {
    MatrixView<T> factors = getMatrix<T>(results.factors, index);
    factors = getMatrix<T>(operands.matrices, index);
    int64_t swapCount = 0;
    if (size > 0)
      Eigen::internal::partial_lu_impl<T, Eigen::RowMajor, int64_t>::blocked_lu(
          size, size, factors.data(), size, swaps, swapCount);
    getElements<int64_t>(results.parity)[index] = swapCount % 2 ? -1 : 1;
    auto order =
        getElements<int64_t>(results.order).subspan(index * size, size);
    std::iota(order.begin(), order.end(), 0);
    for (int64_t row = 0; row < size; ++row)
      std::swap(order[row], order[swaps[row]]);
  };
  return swaps && forEachMatrix(call, operands.matrices, decompose);
}

extern "C" bool tfimpCholesky(Call *call, const CholeskyOperands &operands,
                              const CholeskyResults &results) {
  return forEachMatrix(call, operands.matrices, [&]<typename T>(int64_t index) {
    MatrixView<T> factor = getMatrix<T>(results.factors, index);
    factor = getMatrix<T>(operands.matrices, index);
    for (int64_t row = 0; row < factor.rows(); ++row)
      factor.row(row).tail(factor.cols() - row - 1).setZero();
    if (Eigen::internal::llt_inplace<T, Eigen::Lower>::blocked(factor) >= 0)
      factor.template triangularView<Eigen::Lower>().fill(T(NAN));
  });
}

extern "C" bool tfimpSolveTriangular(Call *call,
                                     const SolveTriangularOperands &operands,
                                     const SolveTriangularResults &results) {
  int64_t triangle = getInteger(operands.triangle);
  return forEachMatrix(call, operands.matrices, [&]<typename T>(int64_t index) {
    MatrixView<T> matrix = getMatrix<T>(operands.matrices, index);
    MatrixView<T> solution = getMatrix<T>(results.solutions, index);
    solution = getMatrix<T>(operands.rhs, index);
    int64_t size = solution.rows(), count = solution.cols();
    if (solution.size() == 0)
      return;
    // Eigen would plan its blocks first, which takes longer than a small
    // system.
    if constexpr (std::is_same_v<T, double>)
      solveTriangle({matrix.data(), size, size, size, 1}, triangle != 2,
                    triangle == 1, {solution.data(), size, count, count, 1});
    else if (triangle == 0)
      matrix.template triangularView<Eigen::Lower>().solveInPlace(solution);
    else if (triangle == 1)
      matrix.template triangularView<Eigen::UnitLower>().solveInPlace(solution);
    else
      matrix.template triangularView<Eigen::Upper>().solveInPlace(solution);
  });
}
