//===- BareMetal.h - Code for a chip with no system -------------*- C++ -*-===//

#ifndef TFIMPORT_LIB_TARGET_OBJECTS_BAREMETAL_H
#define TFIMPORT_LIB_TARGET_OBJECTS_BAREMETAL_H

#include "../Interface.h"

#include "TFImport/Target/Machine/Machine.h"
#include "TFImport/Target/Target.h"

#include "llvm/ADT/StringMap.h"

#include <mutex>

namespace llvm {
class LLVMContext;
class Module;
} // namespace llvm

namespace mlir::tfimp {

/// Fits `module` to a Cortex-M: its constants go to flash, and it links into
/// programs of either float ABI.
void prepareForBareMetal(llvm::Module &module, const Machine &machine);

/// Finds the most stack that a call of the model can take.
class StackMeter {
public:
  /// Notes which function calls which. No function of a model is recursive.
  void noteCalls(const llvm::Module &module);
  /// Notes the frame of each function of `module`, when that is compiled.
  /// Several threads may, for a module each.
  void watch(llvm::Module &module);

  uint64_t getBytes(const ModelInterface &model) const;

private:
  struct Function {
    SmallVector<std::string> callees;
    uint64_t frameBytes = 0;
  };
  uint64_t measure(StringRef name, llvm::StringMap<uint64_t> &known) const;

  std::mutex mutex;
  llvm::StringMap<Function> functions;
};

/// Adds the sections of the object at `path` to `footprint`.
llvm::Error measureSections(StringRef path, Footprint &footprint);

} // namespace mlir::tfimp

#endif // TFIMPORT_LIB_TARGET_OBJECTS_BAREMETAL_H
