//===- Passes.h - From host code and loops to the LLVM dialect --*- C++ -*-===//

#ifndef TFIMPORT_CONVERSION_HOSTTOLLVM_PASSES_H
#define TFIMPORT_CONVERSION_HOSTTOLLVM_PASSES_H

#include "mlir/IR/BuiltinOps.h"
#include "mlir/Pass/Pass.h"

namespace mlir::tfimp {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "TFImport/Conversion/HostToLLVM/Passes.h.inc"

} // namespace mlir::tfimp

#endif // TFIMPORT_CONVERSION_HOSTTOLLVM_PASSES_H
