//===- DeviceCode.h - From the NVVM dialect to PTX --------------*- C++ -*-===//

#ifndef TFIMPORT_CODEGEN_GPU_DEVICECODE_H
#define TFIMPORT_CODEGEN_GPU_DEVICECODE_H

#include "mlir/Dialect/GPU/IR/GPUDialect.h"

namespace llvm {
class LLVMContext;
class Module;
} // namespace llvm

namespace mlir::tfimp {

/// Registers what `translateDeviceModule` needs.
void registerDeviceTranslations(DialectRegistry &registry);

/// Returns optimised LLVM IR for NVPTX, with the math that it calls linked in,
/// or null after an error. Only the kernels are external.
std::unique_ptr<llvm::Module> translateDeviceModule(gpu::GPUModuleOp module,
                                                    llvm::LLVMContext &context);

struct DevicePTX {
  /// For sm_80 and later, and for sm_90a.
  std::string portable, hopper;
};

/// Returns the PTX of `translated`, which that function has made of `module`.
FailureOr<DevicePTX> emitPTX(gpu::GPUModuleOp module,
                             std::unique_ptr<llvm::Module> translated);

} // namespace mlir::tfimp

#endif // TFIMPORT_CODEGEN_GPU_DEVICECODE_H
