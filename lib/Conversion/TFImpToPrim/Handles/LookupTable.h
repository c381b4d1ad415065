//===- LookupTable.h - A lookup table, as two columns -----------*- C++ -*-===//

#ifndef TFIMPORT_LIB_CONVERSION_TFIMPTOPRIM_HANDLES_LOOKUPTABLE_H
#define TFIMPORT_LIB_CONVERSION_TFIMPTOPRIM_HANDLES_LOOKUPTABLE_H

#include "Handles/Cells.h"
#include "Handles/TableColumn.h"

#include <variant>

namespace mlir::tfimp {

/// A `HashTable` is filled anew in each call, and lives in cells; or it is
/// kept, as two variables that have no value until it is filled. A mutable
/// table is two variables, or constant if nothing changes it.
struct LookupTable : Handle {
  /// The entries at one point of the program.
  struct Entries {
    /// Both are of known rank.
    Entries(const Binding &keys, const Binding &values);

    const TableColumn &keys() const { return *keyColumn.getIf<TableColumn>(); }
    const TableColumn &values() const {
      return *valueColumn.getIf<TableColumn>();
    }
    prim::Dim size() const { return keyColumn.getShape()->front(); }

    Entries take(Expander &b, prim::Tensor positions) const;
    /// Of the entries with one key, keeps the last.
    Entries dropRepeats(Expander &b) const;

    Binding keyColumn, valueColumn;
  };
  struct FilledOnce {
    Cell keys, values, isFilled;
  };
  struct Changing {
    Binding keys, values;
  };

  LookupTable() : Handle(TypeID::get<LookupTable>()) {}

  std::optional<prim::Shape> getShape() const override { return std::nullopt; }
  void invalidate(Expander &b) const override;

  Entries getEmpty(Expander &b) const;
  prim::Cond isFilled(Expander &b) const;
  /// A table that is not filled has no entries.
  Entries load(Expander &b, bool isKnownFilled = false) const;

  std::string name;
  Type keyType, valueType;
  prim::Shape valueShape;
  bool isMutable = false;
  std::variant<FilledOnce, Changing, Entries> storage;
};

} // namespace mlir::tfimp

#endif // TFIMPORT_LIB_CONVERSION_TFIMPTOPRIM_HANDLES_LOOKUPTABLE_H
