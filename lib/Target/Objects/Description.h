//===- Description.h - The tfimp_model of a model ---------------*- C++ -*-===//

#ifndef TFIMPORT_LIB_TARGET_OBJECTS_DESCRIPTION_H
#define TFIMPORT_LIB_TARGET_OBJECTS_DESCRIPTION_H

#include "../Interface.h"
#include "RuntimeTypes.h"

namespace llvm {
class Constant;
class Module;
} // namespace llvm

namespace mlir::tfimp {

/// What a GPU loads.
struct DeviceImage {
  /// Empty if the model is for the CPU.
  StringRef target;
  /// Null if there are none.
  llvm::Constant *kernels = nullptr, *hopperKernels = nullptr;
};

/// Adds the constants of CompiledModel.h and the function that returns them,
/// which becomes the only definition that is visible outside `module`.
void addDescription(llvm::Module &module, const RuntimeTypes &types,
                    const ModelInterface &model, const DeviceImage &device);

} // namespace mlir::tfimp

#endif // TFIMPORT_LIB_TARGET_OBJECTS_DESCRIPTION_H
