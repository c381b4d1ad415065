//===- Passes.h - The passes that group ops into kernels --------*- C++ -*-===//

#ifndef TFIMPORT_CODEGEN_FUSION_PASSES_H
#define TFIMPORT_CODEGEN_FUSION_PASSES_H

#include "mlir/IR/BuiltinOps.h"
#include "mlir/Pass/Pass.h"

namespace mlir::tfimp {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "TFImport/Codegen/Fusion/Passes.h.inc"

} // namespace mlir::tfimp

#endif // TFIMPORT_CODEGEN_FUSION_PASSES_H
