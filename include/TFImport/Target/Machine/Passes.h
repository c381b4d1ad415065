//===- Passes.h - The passes that choose the processors ---------*- C++ -*-===//

#ifndef TFIMPORT_TARGET_MACHINE_PASSES_H
#define TFIMPORT_TARGET_MACHINE_PASSES_H

#include "mlir/IR/BuiltinOps.h"
#include "mlir/Pass/Pass.h"

namespace mlir::tfimp {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "TFImport/Target/Machine/Passes.h.inc"

} // namespace mlir::tfimp

#endif // TFIMPORT_TARGET_MACHINE_PASSES_H
