//===- Models.h - The hlo ops' expansions as shape rules --------*- C++ -*-===//

#ifndef TFIMPORT_LIB_CONVERSION_TFIMPTOPRIM_HLO_MODELS_H
#define TFIMPORT_LIB_CONVERSION_TFIMPTOPRIM_HLO_MODELS_H

#include "mlir/IR/DialectRegistry.h"

namespace mlir::tfimp {

/// Gives the ops of the hlo dialect their expansions.
void registerHLOExpansions(DialectRegistry &registry);

} // namespace mlir::tfimp

#endif // TFIMPORT_LIB_CONVERSION_TFIMPTOPRIM_HLO_MODELS_H
