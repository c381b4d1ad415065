//===- MemoryLayout.h - The memory of a model with no heap ------*- C++ -*-===//

#ifndef TFIMPORT_LIB_TARGET_OBJECTS_MEMORYLAYOUT_H
#define TFIMPORT_LIB_TARGET_OBJECTS_MEMORYLAYOUT_H

#include "../Interface.h"
#include "RuntimeTypes.h"

#include "TFImport/Runtime/NoHeap.h"

namespace llvm {
class Module;
} // namespace llvm

namespace mlir::tfimp {

/// Places all that an instance holds in one buffer of the caller's.
class MemoryLayout {
public:
  /// Fails, and names the tensor or the node, if a size is not static.
  static FailureOr<MemoryLayout>
  plan(ModuleOp module, const RuntimeTypes &types, const ModelInterface &model);

  int64_t getBytes() const { return fields.bytes; }

  /// Adds the function that creates an instance, after `addDescription`.
  void addCreator(llvm::Module &module, const RuntimeTypes &types,
                  const ModelInterface &model) const;

private:
  tfimport::runtime::MemoryLayout fields = {};
  SmallVector<int64_t, 0> buffers;
};

} // namespace mlir::tfimp

#endif // TFIMPORT_LIB_TARGET_OBJECTS_MEMORYLAYOUT_H
