//===- Emulation.h - Retargets NVPTX kernels to the host --------*- C++ -*-===//

#ifndef TFIMPORT_LIB_TARGET_OBJECTS_EMULATION_H
#define TFIMPORT_LIB_TARGET_OBJECTS_EMULATION_H

#include "llvm/Support/Error.h"

namespace llvm {
class Constant;
class Module;
} // namespace llvm

namespace mlir::tfimp {

/// Rewrites the optimised NVPTX module `kernels` to use `EmulatorABI.h`, links
/// it into `host`, and returns the address of its `Image`.
llvm::Expected<llvm::Constant *>
addEmulatedKernels(llvm::Module &host, std::unique_ptr<llvm::Module> kernels);

} // namespace mlir::tfimp

#endif // TFIMPORT_LIB_TARGET_OBJECTS_EMULATION_H
