//===- WriteRows.h - The kernel that changes a variable's rows --*- C++ -*-===//

#ifndef TFIMPORT_LIB_CODEGEN_GPU_WRITEROWS_H
#define TFIMPORT_LIB_CODEGEN_GPU_WRITEROWS_H

#include "mlir/IR/BuiltinOps.h"

namespace mlir::tfimp::cuda {

/// Adds `kWriteRowsKernel` of `DeviceABI.h` to the `device` module, if the
/// runtime may launch it for `module`.
void addRowWriter(ModuleOp module, SymbolTable &device);

} // namespace mlir::tfimp::cuda

#endif // TFIMPORT_LIB_CODEGEN_GPU_WRITEROWS_H
