//===- ScalarRegions.h - Regions that are functions of scalars --*- C++ -*-===//

#ifndef TFIMPORT_LIB_CONVERSION_TFIMPTOPRIM_SCALARREGIONS_H
#define TFIMPORT_LIB_CONVERSION_TFIMPTOPRIM_SCALARREGIONS_H

#include "TFImport/Conversion/TFImpToPrim/Expander.h"
#include "TFImport/Dialect/Prim/Library/Xla/ScalarFunction.h"

namespace mlir::tfimp {

/// Expands `region`, whose arguments are scalars.
xla::ScalarFunction expandScalarRegion(Expander &b, Region &region);

} // namespace mlir::tfimp

#endif // TFIMPORT_LIB_CONVERSION_TFIMPTOPRIM_SCALARREGIONS_H
