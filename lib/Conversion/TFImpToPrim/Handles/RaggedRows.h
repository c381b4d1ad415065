//===- RaggedRows.h - Rows of different lengths -----------------*- C++ -*-===//
//
// Row `i` holds the values `[splits[i], splits[i + 1])`.
//
//===----------------------------------------------------------------------===//

#ifndef TFIMPORT_LIB_CONVERSION_TFIMPTOPRIM_HANDLES_RAGGEDROWS_H
#define TFIMPORT_LIB_CONVERSION_TFIMPTOPRIM_HANDLES_RAGGEDROWS_H

#include "TFImport/Dialect/Prim/Builder/Builder.h"

namespace mlir::tfimp {

/// Valid splits, as `i64`, and the number of values that they divide.
struct RaggedRows {
  /// Checks that `splits` rise from 0 to `total`.
  static RaggedRows fromSplits(prim::Tensor splits, prim::Dim total);
  /// Takes the total from the last of `splits`.
  static RaggedRows fromSplits(prim::Tensor splits);
  /// `lengths` are not negative.
  static RaggedRows fromLengths(prim::Tensor lengths);
  /// Checks that each value's row in `ids` is below `count`, and in order.
  static RaggedRows fromIds(prim::Tensor ids, prim::Dim count);
  static RaggedRows uniform(prim::TensorBuilder &b, prim::Dim count,
                            prim::Dim length);

  prim::Dim getCount() const { return splits.dim(0) - 1; }
  prim::Tensor getLengths() const;
  /// Returns the length of the longest row, or 0.
  prim::Dim getWidth() const;

  /// Returns each value's row and its place in that, as `[total, 2]`.
  prim::Tensor getCoordinates() const;

  /// Returns the indices, the values and the shape of a sparse matrix.
  prim::TensorList toSparse(prim::Tensor values) const;

  /// Joins the strings of each row.
  prim::Tensor join(prim::Tensor strings, StringRef separator,
                    bool skipsEmptyStart = false) const;

  prim::Tensor splits;
  prim::Dim total;
};

/// Calls a runtime function that uses a `RaggedWriter` for `count` rows, and
/// returns those and a vector of values for each of `types`.
std::pair<RaggedRows, prim::TensorList>
callRagged(RuntimeFunction function, ArrayRef<prim::Tensor> inputs,
           prim::Dim count, ArrayRef<Type> types);

} // namespace mlir::tfimp

#endif // TFIMPORT_LIB_CONVERSION_TFIMPTOPRIM_HANDLES_RAGGEDROWS_H
