//===- DenseTable.h - A hash table with open addressing ---------*- C++ -*-===//
//
// Checkpoints and `LookupTableExport` hold a `MutableDenseHashTable` as its
// buckets, and TensorFlow searches those as they are. So each key goes in the
// very bucket that TensorFlow would choose.
//
//===----------------------------------------------------------------------===//

#ifndef TFIMPORT_LIB_CONVERSION_TFIMPTOPRIM_HANDLES_DENSETABLE_H
#define TFIMPORT_LIB_CONVERSION_TFIMPTOPRIM_HANDLES_DENSETABLE_H

#include "TFImport/Conversion/TFImpToPrim/Expander.h"

namespace mlir::tfimp {

struct DenseTable : Handle {
  using Tensor = prim::Tensor;

  /// A row of each matrix for each bucket.
  struct Buckets {
    Tensor keys, values;
  };

  DenseTable() : Handle(TypeID::get<DenseTable>()) {}

  std::optional<prim::Shape> getShape() const override { return std::nullopt; }

  Tensor find(Expander &b, Tensor keys, Tensor fallback) const;
  void insert(Expander &b, Tensor keys, Tensor values) const;
  void remove(Expander &b, Tensor keys) const;
  prim::Dim size(Expander &b) const;

  Buckets load(Expander &b) const;
  void store(Expander &b, const Buckets &buckets) const;

  std::string name;
  Type keyType, valueType;
  prim::Shape keyShape, valueShape;
  /// Vectors that mark the unused buckets. The first version of the op has only
  /// the one key, which is then both.
  Tensor emptyKey, deletedKey;
  int64_t initialBuckets = 0;
  float maxLoad = 0;
  /// The variables of the buckets, which have no rows until the first write.
  Binding keyVariable, valueVariable;
  /// If the keys are single strings that never change, their `TableColumn`. It
  /// saves a call from making a handle for each.
  Binding constantKeys;

private:
  /// Returns the variables as they are: with no rows before the first write.
  Buckets loadStored(Expander &b) const;
  /// Returns how many buckets are used, and where `keyRows` would go, if the
  /// runtime can tell without going over all of `stored`.
  std::optional<std::pair<prim::Dim, Tensor>>
  placeInState(Expander &b, const Buckets &stored, Tensor keyRows) const;
  Tensor isOverloaded(Tensor entries, Tensor buckets) const;
  Buckets getEmpty(Expander &b, prim::Dim count) const;
  Tensor isUsed(Tensor keyRows) const;
  /// Checks `keys`, and returns a row for each.
  Tensor getKeyRows(Expander &b, Tensor keys) const;
  Tensor hash(Expander &b, Tensor keyRows) const;
  Tensor locate(Expander &b, Tensor bucketKeys, Tensor keyRows) const;
  Buckets place(Expander &b, Buckets buckets, const Buckets &entries) const;
  Buckets makeRoom(Expander &b, const Buckets &buckets, prim::Dim added) const;
};

} // namespace mlir::tfimp

#endif // TFIMPORT_LIB_CONVERSION_TFIMPTOPRIM_HANDLES_DENSETABLE_H
