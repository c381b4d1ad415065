//===- ListVector.h - A vector of variants ----------------------*- C++ -*-===//

#ifndef TFIMPORT_LIB_CONVERSION_TFIMPTOPRIM_HANDLES_LISTVECTOR_H
#define TFIMPORT_LIB_CONVERSION_TFIMPTOPRIM_HANDLES_LISTVECTOR_H

#include "TFImport/Conversion/TFImpToPrim/Expander.h"

namespace mlir::tfimp {

/// What `Pack` makes of TensorLists, and `Unpack` takes apart.
struct ListVector : Handle {
  explicit ListVector(Bindings lists)
      : Handle(TypeID::get<ListVector>()), lists(std::move(lists)) {}

  std::optional<prim::Shape> getShape() const override {
    return prim::Shape{lists.size()};
  }

  Bindings lists;
};

} // namespace mlir::tfimp

#endif // TFIMPORT_LIB_CONVERSION_TFIMPTOPRIM_HANDLES_LISTVECTOR_H
