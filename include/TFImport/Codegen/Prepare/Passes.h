//===- Passes.h - From any linalg to the core forms -------------*- C++ -*-===//

#ifndef TFIMPORT_CODEGEN_PREPARE_PASSES_H
#define TFIMPORT_CODEGEN_PREPARE_PASSES_H

#include "mlir/IR/BuiltinOps.h"
#include "mlir/Pass/Pass.h"

namespace mlir::tfimp {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "TFImport/Codegen/Prepare/Passes.h.inc"

} // namespace mlir::tfimp

#endif // TFIMPORT_CODEGEN_PREPARE_PASSES_H
