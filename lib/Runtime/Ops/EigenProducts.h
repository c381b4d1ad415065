//===- EigenProducts.h - Sends Eigen's products to ours ---------*- C++ -*-===//
//
// Eigen chooses its instructions when it is compiled, which for the runtime
// means the oldest. Its decompositions spend their time in a few products. For
// doubles those are specialised here, where its bindings to BLAS would be.
//
//===----------------------------------------------------------------------===//

#ifndef TFIMPORT_LIB_RUNTIME_OPS_EIGENPRODUCTS_H
#define TFIMPORT_LIB_RUNTIME_OPS_EIGENPRODUCTS_H

#include "Products.h"

#include <Eigen/Core>

namespace tfimport::runtime {

/// Takes a matrix as Eigen passes it to a product.
inline Strided getStrided(int order, const double *data, int64_t rows,
                          int64_t columns, int64_t stride) {
  auto *elements = const_cast<double *>(data);
  return order == Eigen::RowMajor ? Strided{elements, rows, columns, stride, 1}
                                  : Strided{elements, rows, columns, 1, stride};
}

} // namespace tfimport::runtime

// NOLINTBEGIN(readability-identifier-naming)
namespace Eigen::internal {

using tfimport::runtime::getStrided;
using Blocking = level3_blocking<double, double>;

template <int lhsOrder, bool conjLhs, int rhsOrder, bool conjRhs>
struct general_matrix_matrix_product<Index, double, lhsOrder, conjLhs, double,
                                     rhsOrder, conjRhs, ColMajor, 1> {
  using Traits = gebp_traits<double, double>;

  static void run(Index rows, Index columns, Index depth, const double *lhs,
                  Index lhsStride, const double *rhs, Index rhsStride,
                  double *sum, Index, Index sumStride, double scale, Blocking &,
                  GemmParallelInfo<Index> * = nullptr) {
    addProduct(getStrided(ColMajor, sum, rows, columns, sumStride), scale,
               getStrided(lhsOrder, lhs, rows, depth, lhsStride),
               getStrided(rhsOrder, rhs, depth, columns, rhsStride));
  }
};

/// A vector is a column of the other order than the matrix's.
template <int order>
struct MatrixVectorProduct {
  static constexpr int kOther = order == RowMajor ? ColMajor : RowMajor;
  using Lhs = const_blas_data_mapper<double, Index, order>;
  using Rhs = const_blas_data_mapper<double, Index, kOther>;

  static void run(Index rows, Index depth, const Lhs &lhs, const Rhs &rhs,
                  double *sum, Index sumStride, double scale) {
    addProduct(getStrided(RowMajor, sum, rows, 1, sumStride), scale,
               getStrided(order, lhs.data(), rows, depth, lhs.stride()),
               getStrided(kOther, rhs.data(), depth, 1, rhs.stride()));
  }
};

template <bool conjLhs, bool conjRhs>
struct general_matrix_vector_product<
    Index, double, MatrixVectorProduct<ColMajor>::Lhs, ColMajor, conjLhs,
    double, MatrixVectorProduct<ColMajor>::Rhs, conjRhs, Specialized>
    : MatrixVectorProduct<ColMajor> {};

template <bool conjLhs, bool conjRhs>
struct general_matrix_vector_product<
    Index, double, MatrixVectorProduct<RowMajor>::Lhs, RowMajor, conjLhs,
    double, MatrixVectorProduct<RowMajor>::Rhs, conjRhs, Specialized>
    : MatrixVectorProduct<RowMajor> {};

template <int lhsOrder, bool conjLhs, int rhsOrder, bool conjRhs, int triangle>
struct general_matrix_matrix_triangular_product<
    Index, double, lhsOrder, conjLhs, double, rhsOrder, conjRhs, ColMajor, 1,
    triangle, Specialized> {
  static_assert(triangle == Lower || triangle == Upper);

  static void run(Index size, Index depth, const double *lhs, Index lhsStride,
                  const double *rhs, Index rhsStride, double *sum, Index,
                  Index sumStride, double scale, Blocking &) {
    auto left = getStrided(lhsOrder, lhs, size, depth, lhsStride);
    auto right = getStrided(rhsOrder, rhs, depth, size, rhsStride);
    auto total = getStrided(ColMajor, sum, size, size, sumStride);
    if (triangle == Lower)
      addLowerProduct(total, scale, left, right);
    else
      addLowerProduct(total.transposed(), scale, right.transposed(),
                      left.transposed());
  }
};

/// Blocks of Householder reflections are tall, so few of their elements are
/// outside the triangle.
template <int mode, int lhsOrder, bool conjLhs, int rhsOrder, bool conjRhs>
struct product_triangular_matrix_matrix<double, Index, mode, true, lhsOrder,
                                        conjLhs, rhsOrder, conjRhs, ColMajor, 1,
                                        Specialized> {
  static void run(Index rows, Index columns, Index depth, const double *lhs,
                  Index lhsStride, const double *rhs, Index rhsStride,
                  double *sum, Index, Index sumStride, double scale,
                  Blocking &) {
    using Dense = Matrix<double, Dynamic, Dynamic, lhsOrder>;
    Dense left = Map<const Dense, 0, OuterStride<>>(lhs, rows, depth, lhsStride)
                     .template triangularView<mode>();
    addProduct(
        getStrided(ColMajor, sum, rows, columns, sumStride), scale,
        getStrided(lhsOrder, left.data(), rows, depth, left.outerStride()),
        getStrided(rhsOrder, rhs, depth, columns, rhsStride));
  }
};

template <int side, int mode, int order>
struct TriangularSolution {
  static void run(Index size, Index count, const double *matrix, Index stride,
                  double *rhs, Index, Index rhsStride, Blocking &) {
    auto triangle = getStrided(order, matrix, size, size, stride);
    bool isLeft = side == OnTheLeft;
    solveTriangle(
        isLeft ? triangle : triangle.transposed(), isLeft == bool(mode & Lower),
        mode & UnitDiag,
        getStrided(isLeft ? ColMajor : RowMajor, rhs, size, count, rhsStride));
  }
};

template <int mode, bool conj, int order>
struct triangular_solve_matrix<double, Index, OnTheLeft, mode, conj, order,
                               ColMajor, 1>
    : TriangularSolution<OnTheLeft, mode, order> {};

template <int mode, bool conj, int order>
struct triangular_solve_matrix<double, Index, OnTheRight, mode, conj, order,
                               ColMajor, 1>
    : TriangularSolution<OnTheRight, mode, order> {};

} // namespace Eigen::internal
// NOLINTEND(readability-identifier-naming)

#endif // TFIMPORT_LIB_RUNTIME_OPS_EIGENPRODUCTS_H
