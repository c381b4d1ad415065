//===- CodeGen.h - From LLVM IR to machine code -----------------*- C++ -*-===//

#ifndef TFIMPORT_LIB_TARGET_OBJECTS_CODEGEN_H
#define TFIMPORT_LIB_TARGET_OBJECTS_CODEGEN_H

#include "TFImport/Target/Machine/Machine.h"

#include "llvm/ADT/SmallString.h"
#include "llvm/Support/Error.h"

namespace llvm {
class Module;
class TargetMachine;
} // namespace llvm

namespace mlir::tfimp {

class StackMeter;

using ObjectCode = SmallString<0>;

llvm::Expected<std::unique_ptr<llvm::TargetMachine>>
createTargetMachine(const Machine &machine);

/// Sets the triple and the data layout of `module`, and makes its code
/// position-independent, unless it is for a microcontroller.
llvm::Error configureModule(llvm::Module &module, const Machine &machine);

/// Optimises and compiles `module`. A large one gives several objects, which
/// the threads of `context` work on; they do not depend on how many there are.
llvm::Expected<SmallVector<ObjectCode>>
generateCode(llvm::Module &module, const Machine &machine, MLIRContext *context,
             StackMeter *stack = nullptr);

/// Likewise, but always to one object. Once `module` is optimised, `complete`
/// may add code that needs no more of that.
llvm::Expected<SmallVector<ObjectCode>>
generateOneObject(llvm::Module &module, const Machine &machine,
                  function_ref<llvm::Error()> complete);

} // namespace mlir::tfimp

#endif // TFIMPORT_LIB_TARGET_OBJECTS_CODEGEN_H
