//===- RowMap.h - A hash map from integers to rows, in tensors --*- C++ -*-===//

#ifndef TFIMPORT_LIB_CONVERSION_TFIMPTOPRIM_HANDLES_ROWMAP_H
#define TFIMPORT_LIB_CONVERSION_TFIMPTOPRIM_HANDLES_ROWMAP_H

#include "TFImport/Dialect/Prim/Builder/Builder.h"

namespace mlir::tfimp {

/// A loop can carry this, and change it in place: the tensors grow by doubling,
/// so a change costs the rows that it writes.
class RowMap {
public:
  /// Makes an empty map.
  RowMap(prim::TensorBuilder &b, prim::Dim width, Type type);

  /// Returns the number of each of the vector `wanted` in `getRows`, or -1.
  prim::Tensor find(prim::Tensor wanted) const;
  /// Of equal keys, the last wins.
  void write(prim::Tensor newKeys, prim::Tensor newRows);

  /// These end with unused entries, whose keys are -1.
  prim::Tensor getKeys() const { return keys; }
  prim::Tensor getRows() const { return rows; }

  void pack(prim::TensorList &parts) const;
  /// Takes the place of the first of `parts`, and drops those.
  void unpack(ArrayRef<prim::Tensor> &parts);

private:
  void reserve(prim::Dim capacity);

  prim::Tensor keys, rows, index, count;
};

} // namespace mlir::tfimp

#endif // TFIMPORT_LIB_CONVERSION_TFIMPTOPRIM_HANDLES_ROWMAP_H
