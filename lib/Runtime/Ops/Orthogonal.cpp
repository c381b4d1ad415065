//===- Orthogonal.cpp - Decompositions with orthogonal factors ------------===//
//
// The results' shapes tell how many vectors are wanted.
//
//===----------------------------------------------------------------------===//

#include "Matrices.h"
#include "Vectors.h"

#include <Eigen/QR>
#include <Eigen/SVD>

using namespace tfimport::runtime;

/// The search for this function's roots is half of a large SVD. This is the
/// same sum as Eigen's, but on vectors.
template <>
double Eigen::BDCSVD<Eigen::MatrixXd>::secularEq(
    double mu, const ArrayRef &col0, const ArrayRef &diag,
    const IndicesRef &perm, const ArrayRef &diagShifted, double shift) {
  double total = 0;
  withWidestVectors([&]<int>() TFIMP_INLINE {
    double sum = 0;
#pragma clang loop vectorize(enable) interleave_count(1)
    for (Index i = 0; i < perm.size(); ++i) {
      Index j = perm(i);
      sum +=
          col0(j) / (diagShifted(j) - mu) * (col0(j) / (diag(j) + shift + mu));
    }
    total = sum;
  });
  return 1 + total;
}

extern "C" bool tfimpQR(Call *call, const QROperands &operands,
                        const QRResults &results) {
  return forEachMatrix(call, operands.matrices, [&]<typename T>(int64_t index) {
    MatrixView<T> q = getMatrix<T>(results.q, index);
    MatrixView<T> r = getMatrix<T>(results.r, index);
    Matrix<T> vectors = Matrix<T>::Identity(q.rows(), q.cols());
    if (r.size() > 0) {
      Eigen::HouseholderQR<Matrix<T>> qr(
          getMatrix<T>(operands.matrices, index));
      vectors.applyOnTheLeft(qr.householderQ());
      r = qr.matrixQR()
              .topRows(r.rows())
              .template triangularView<Eigen::Upper>();
    }
    q = vectors;
  });
}

extern "C" bool tfimpSVD(Call *call, const SVDOperands &operands,
                         const SVDResults &results) {
  return forEachMatrix(call, operands.matrices, [&]<typename T>(int64_t index) {
    int64_t count = getDim(results.values, -1);
    MatrixView<T> values(getElements<T>(results.values).data() + index * count,
                         count, 1);
    MatrixView<T> u = getMatrix<T>(results.u, index);
    MatrixView<T> v = getMatrix<T>(results.v, index);
    Matrix<T> input = getMatrix<T>(operands.matrices, index);
    if (count == 0) {
      u.setIdentity();
      v.setIdentity();
      return;
    }
    if (!input.allFinite()) {
      for (MatrixView<T> result : {values, u, v})
        result.fill(T(NAN));
      return;
    }

    unsigned options = 0;
    if (u.cols() > count || v.cols() > count)
      options = Eigen::ComputeFullU | Eigen::ComputeFullV;
    else if (u.cols() > 0)
      options = Eigen::ComputeThinU | Eigen::ComputeThinV;
    Eigen::BDCSVD<Matrix<T>> svd(input, options);
    values = svd.singularValues().template cast<T>();
    if (options != 0) {
      u = svd.matrixU();
      v = svd.matrixV();
    }
  });
}
