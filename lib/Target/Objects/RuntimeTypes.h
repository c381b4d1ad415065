//===- RuntimeTypes.h - The runtime's structs, in LLVM's terms --*- C++ -*-===//

#ifndef TFIMPORT_LIB_TARGET_OBJECTS_RUNTIMETYPES_H
#define TFIMPORT_LIB_TARGET_OBJECTS_RUNTIMETYPES_H

#include "TFImport/Target/Platform.h"

#include "llvm/IR/DataLayout.h"
#include "llvm/IR/DerivedTypes.h"

namespace mlir::tfimp {

/// The structs that the compiler fills in, or makes room for. The platform's
/// `DataLayout` lays them out, since it need not agree with the compiler's own
/// `sizeof`. test/Target/layouts.test compares them with the C++ declarations.
class RuntimeTypes {
public:
  RuntimeTypes(llvm::LLVMContext &context, const Platform &platform);

  /// Returns the bytes that an array of `count` elements takes.
  uint64_t getArrayBytes(llvm::Type *element, uint64_t count) const {
    return count * layout.getTypeAllocSize(element);
  }

  llvm::PointerType *pointer;
  /// `size_t`.
  llvm::IntegerType *size;

  /// From tfimp.h.
  llvm::StructType *string, *tensorInfo, *quantization, *entry, *model;
  /// From CompiledModel.h and DeviceABI.h.
  llvm::StructType *variant, *compiledEntry, *compiledVariable, *compiledModel,
      *deviceCode;
  /// From ABI.h and NoHeap.h.
  llvm::StructType *tensorView, *placedVariable, *memoryLayout;

private:
  llvm::DataLayout layout;
};

} // namespace mlir::tfimp

#endif // TFIMPORT_LIB_TARGET_OBJECTS_RUNTIMETYPES_H
