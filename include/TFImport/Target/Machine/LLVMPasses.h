//===- LLVMPasses.h - Runs LLVM's own passes --------------------*- C++ -*-===//

#ifndef TFIMPORT_TARGET_MACHINE_LLVMPASSES_H
#define TFIMPORT_TARGET_MACHINE_LLVMPASSES_H

#include "mlir/Support/LLVM.h"

namespace llvm {
class Function;
class Module;
class TargetMachine;
} // namespace llvm

namespace mlir::tfimp {

/// Runs a pipeline that is written as for `opt -passes`, on all functions or on
/// those that are wanted.
void runPasses(llvm::Module &module, StringRef pipeline,
               llvm::TargetMachine *target = nullptr,
               function_ref<bool(const llvm::Function &)> isWanted = nullptr);

} // namespace mlir::tfimp

#endif // TFIMPORT_TARGET_MACHINE_LLVMPASSES_H
