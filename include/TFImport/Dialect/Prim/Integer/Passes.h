//===- Passes.h - Passes that replace floats by integers --------*- C++ -*-===//

#ifndef TFIMPORT_DIALECT_PRIM_INTEGER_PASSES_H
#define TFIMPORT_DIALECT_PRIM_INTEGER_PASSES_H

#include "mlir/Pass/Pass.h"

namespace mlir::tfimp::prim {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "TFImport/Dialect/Prim/Integer/Passes.h.inc"

} // namespace mlir::tfimp::prim

#endif // TFIMPORT_DIALECT_PRIM_INTEGER_PASSES_H
