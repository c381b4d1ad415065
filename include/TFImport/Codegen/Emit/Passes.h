//===- Passes.h - Passes on the loops of any target's kernels ---*- C++ -*-===//

#ifndef TFIMPORT_CODEGEN_EMIT_PASSES_H
#define TFIMPORT_CODEGEN_EMIT_PASSES_H

#include "mlir/IR/BuiltinOps.h"
#include "mlir/Pass/Pass.h"

namespace mlir::tfimp {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "TFImport/Codegen/Emit/Passes.h.inc"

} // namespace mlir::tfimp

#endif // TFIMPORT_CODEGEN_EMIT_PASSES_H
