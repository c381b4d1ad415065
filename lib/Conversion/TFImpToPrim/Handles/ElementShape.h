//===- ElementShape.h - What is declared of a list's elements ---*- C++ -*-===//

#ifndef TFIMPORT_LIB_CONVERSION_TFIMPTOPRIM_HANDLES_ELEMENTSHAPE_H
#define TFIMPORT_LIB_CONVERSION_TFIMPTOPRIM_HANDLES_ELEMENTSHAPE_H

#include "TFImport/Dialect/Prim/Builder/Builder.h"
#include "TFImport/Dialect/TFImp/TFImpDialect.h"

namespace mlir::tfimp {

/// A shape in which -1 stands for any size, possibly only at run time, or
/// nothing for any rank.
using ElementShape = std::optional<prim::Shape>;

ElementShape getElementShape(PartialShapeAttr shape);
/// Reads a vector of sizes, or the scalar -1.
ElementShape getElementShape(prim::Tensor sizes);

/// Checks that a shape can fit both, and returns all that they say of it. It
/// has the sizes of `first` where those are proven.
ElementShape merge(prim::TensorBuilder &b, const ElementShape &first,
                   const ElementShape &second);

/// Checks that `shape` leaves nothing open, as it must to make zeros of it.
prim::Shape requireDefined(prim::TensorBuilder &b, const ElementShape &shape);

} // namespace mlir::tfimp

#endif // TFIMPORT_LIB_CONVERSION_TFIMPTOPRIM_HANDLES_ELEMENTSHAPE_H
