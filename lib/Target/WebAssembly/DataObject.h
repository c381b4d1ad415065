//===- DataObject.h - A WebAssembly object of constant data -----*- C++ -*-===//

#ifndef TFIMPORT_LIB_TARGET_WEBASSEMBLY_DATAOBJECT_H
#define TFIMPORT_LIB_TARGET_WEBASSEMBLY_DATAOBJECT_H

#include "mlir/Support/LLVM.h"
#include "llvm/Support/Alignment.h"

namespace mlir::tfimp {

/// Writes an object in which `symbol` stands for `size` bytes of constant data.
/// `writeData` must write those to `os`.
void writeWasmDataObject(StringRef symbol, uint64_t size, llvm::Align alignment,
                         function_ref<void()> writeData, raw_ostream &os);

} // namespace mlir::tfimp

#endif // TFIMPORT_LIB_TARGET_WEBASSEMBLY_DATAOBJECT_H
