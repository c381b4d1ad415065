//===- Products.h - The products in decompositions --------------*- C++ -*-===//

#ifndef TFIMPORT_LIB_RUNTIME_OPS_PRODUCTS_H
#define TFIMPORT_LIB_RUNTIME_OPS_PRODUCTS_H

#include <cstdint>

namespace tfimport::runtime {

/// A matrix of doubles in any layout.
struct Strided {
  double &operator()(int64_t row, int64_t column) const {
    return data[row * rowStride + column * columnStride];
  }
  Strided transposed() const {
    return {data, columns, rows, columnStride, rowStride};
  }
  Strided getRows(int64_t first, int64_t count) const {
    return {data + first * rowStride, count, columns, rowStride, columnStride};
  }
  Strided getColumns(int64_t first, int64_t count) const {
    return transposed().getRows(first, count).transposed();
  }

  double *data;
  int64_t rows, columns;
  int64_t rowStride, columnStride;
};

// These allocate, and so must run within `guardAllocations`.

/// Computes `sum += scale * lhs * rhs`.
void addProduct(Strided sum, double scale, Strided lhs, Strided rhs);

/// Likewise, for the lower triangle of the square `sum` alone.
void addLowerProduct(Strided sum, double scale, Strided lhs, Strided rhs);

/// Replaces `rhs` with the solution for one triangle of `matrix`.
void solveTriangle(Strided matrix, bool isLower, bool hasUnitDiagonal,
                   Strided rhs);

} // namespace tfimport::runtime

#endif // TFIMPORT_LIB_RUNTIME_OPS_PRODUCTS_H
