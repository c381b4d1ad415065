//===- HLOExpansion.h - What the hlo expansions include ---------*- C++ -*-===//
//
// Each file defines an overload of `expand` for each op of the .td file of its
// name, as Expansion.h describes. The operands are tensors whose element types
// have been verified. Their ranks have not.
//
//===----------------------------------------------------------------------===//

#ifndef TFIMPORT_LIB_CONVERSION_TFIMPTOPRIM_HLO_HLOEXPANSION_H
#define TFIMPORT_LIB_CONVERSION_TFIMPTOPRIM_HLO_HLOEXPANSION_H

#include "Expansion.h"

#include "TFImport/Dialect/HLO/HLOOps.h"

namespace mlir::tfimp {

/// Returns the shape of a result that is `HLO_Static`.
inline prim::Shape getDeclaredShape(Value result) {
  return prim::toShape(cast<ShapedType>(result.getType()).getShape());
}

} // namespace mlir::tfimp

#endif // TFIMPORT_LIB_CONVERSION_TFIMPTOPRIM_HLO_HLOEXPANSION_H
