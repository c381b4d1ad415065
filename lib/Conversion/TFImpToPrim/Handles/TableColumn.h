//===- TableColumn.h - The keys or the values of a table --------*- C++ -*-===//

#ifndef TFIMPORT_LIB_CONVERSION_TFIMPTOPRIM_HANDLES_TABLECOLUMN_H
#define TFIMPORT_LIB_CONVERSION_TFIMPTOPRIM_HANDLES_TABLECOLUMN_H

#include "TFImport/Conversion/TFImpToPrim/Expander.h"

namespace mlir::tfimp {

/// A tensor that is searched or indexed along its first axis. A constant one is
/// prepared at compile time, and a state by the runtime, so that a call pays
/// only for the entries that it uses.
class TableColumn : public Handle {
public:
  static Binding get(Binding contents) {
    return {std::make_shared<TableColumn>(std::move(contents))};
  }
  explicit TableColumn(Binding contents)
      : Handle(TypeID::get<TableColumn>()), contents(std::move(contents)) {}

  bool isTensor() const override { return true; }
  std::optional<prim::Shape> getShape() const override {
    return contents.getShape();
  }
  prim::Tensor read(Expander &b) const override { return contents.read(b); }

  /// Returns the last position of each of `keys`, or -1.
  prim::Tensor find(Expander &b, prim::Tensor keys) const;

  /// Returns the entries at `positions`, and zeros or empty strings for -1.
  prim::Tensor take(Expander &b, prim::Tensor positions) const;

  /// Likewise for constant strings of any rank, in row-major order.
  prim::Tensor takeStrings(Expander &b, prim::Tensor positions) const;

  /// Returns the positions of the keys that come again, and their last ones.
  std::pair<prim::Tensor, prim::Tensor> findRepeats(Expander &b) const;

  /// Returns the positions of the keys that do not come again.
  prim::Tensor findDistinct(Expander &b) const;

  /// Whether the keys are known to be distinct.
  bool isDistinct(Expander &b) const;

private:
  /// Returns whether the keys are constant, and so have been indexed.
  bool prepareIndex(Expander &b) const;
  template <typename Keys>
  void buildIndex(Expander &b, const Keys &keys) const;
  /// Returns the bytes and the splits of constant strings.
  const prim::TensorList &getPacked(Expander &b) const;

  Binding contents;

  // Constants that are made on their first use.
  mutable prim::Tensor index;
  mutable prim::TensorList packed;
  mutable SmallVector<int64_t> repeats, lastPositions;
};

} // namespace mlir::tfimp

#endif // TFIMPORT_LIB_CONVERSION_TFIMPTOPRIM_HANDLES_TABLECOLUMN_H
