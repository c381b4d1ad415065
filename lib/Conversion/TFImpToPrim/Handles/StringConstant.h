//===- StringConstant.h - Strings known at compile time ---------*- C++ -*-===//

#ifndef TFIMPORT_LIB_CONVERSION_TFIMPTOPRIM_HANDLES_STRINGCONSTANT_H
#define TFIMPORT_LIB_CONVERSION_TFIMPTOPRIM_HANDLES_STRINGCONSTANT_H

#include "TFImport/Conversion/TFImpToPrim/Expander.h"

namespace mlir::tfimp {

/// A constant tensor of strings. They get their run-time handles only when an
/// op reads them, so those that none does cost nothing. An expansion that wants
/// the bytes takes a `Binding`, and asks it for `getIf<StringConstant>()`.
class StringConstant : public Handle {
public:
  explicit StringConstant(DenseStringElementsAttr value)
      : Handle(TypeID::get<StringConstant>()), value(value) {}

  /// The elements, in row-major order.
  auto getStrings() const { return value.getValues<StringRef>(); }

  bool isTensor() const override { return true; }
  std::optional<prim::Shape> getShape() const override;
  prim::Tensor read(Expander &b) const override;

private:
  DenseStringElementsAttr value;
};

/// Returns a vector of the run-time handles of `strings`.
prim::Tensor internStrings(prim::TensorBuilder &b, ArrayRef<StringRef> strings);

/// Returns the run-time handle of `text`, as a scalar.
inline prim::Tensor internString(prim::TensorBuilder &b, StringRef text) {
  return reshape(internStrings(b, text), {});
}

} // namespace mlir::tfimp

#endif // TFIMPORT_LIB_CONVERSION_TFIMPTOPRIM_HANDLES_STRINGCONSTANT_H
