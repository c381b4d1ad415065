//===- Passes.h - The passes that give tensors their memory -----*- C++ -*-===//

#ifndef TFIMPORT_CODEGEN_MEMORY_PASSES_H
#define TFIMPORT_CODEGEN_MEMORY_PASSES_H

#include "mlir/IR/BuiltinOps.h"
#include "mlir/Pass/Pass.h"

namespace mlir::tfimp {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "TFImport/Codegen/Memory/Passes.h.inc"

} // namespace mlir::tfimp

#endif // TFIMPORT_CODEGEN_MEMORY_PASSES_H
