//===- Matrices.h - Batches of matrices, for Eigen --------------*- C++ -*-===//

#ifndef TFIMPORT_LIB_RUNTIME_OPS_MATRICES_H
#define TFIMPORT_LIB_RUNTIME_OPS_MATRICES_H

// Eigen has no other way to choose its allocator.
#pragma redefine_extname malloc tfimpGuardedMalloc
#pragma redefine_extname realloc tfimpGuardedRealloc
#pragma redefine_extname free tfimpGuardedFree

#include "../Hosted/AllocationGuard.h"
#include "EigenProducts.h"

#include "TFImport/Runtime/Functions.h"
#include "TFImport/Runtime/OpSupport.h"

namespace tfimport::runtime {

template <typename T>
using Matrix = Eigen::Matrix<T, Eigen::Dynamic, Eigen::Dynamic>;

template <typename T>
using MatrixView = Eigen::Map<
    Eigen::Matrix<T, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>>;

/// Returns the matrix at `index` in the batch `tensor`.
template <typename T>
MatrixView<T> getMatrix(const TensorView &tensor, int64_t index) {
  int64_t rows = getDim(tensor, -2), columns = getDim(tensor, -1);
  return {static_cast<T *>(tensor.data) + index * rows * columns, rows,
          columns};
}

/// Calls `body.operator()<T>(index)` for each matrix in `tensor`, whose
/// elements are among `Allowed`.
template <typename Allowed = Types<double, std::complex<double>>, typename Body>
bool forEachMatrix(Call *call, const TensorView &tensor, Body body) {
  int64_t count = getNumElements(getShape(tensor).first(tensor.rank - 2));
  return dispatch(call, tensor.type, Allowed(), [&]<typename T>() {
    return guardAllocations(call, [&] {
      for (int64_t index = 0; index < count; ++index)
        body.template operator()<T>(index);
    });
  });
}

} // namespace tfimport::runtime

#endif // TFIMPORT_LIB_RUNTIME_OPS_MATRICES_H
