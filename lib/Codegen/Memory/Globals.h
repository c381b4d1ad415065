//===- Globals.h - Constant tensors as LLVM globals -------------*- C++ -*-===//

#ifndef TFIMPORT_LIB_CODEGEN_MEMORY_GLOBALS_H
#define TFIMPORT_LIB_CODEGEN_MEMORY_GLOBALS_H

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/IR/SymbolTable.h"

namespace mlir::tfimp {

class Globals {
public:
  explicit Globals(SymbolTable &symbols) : symbols(symbols) {}

  /// Returns the flat array that holds `elements`, and adds it the first time.
  LLVM::GlobalOp get(ElementsAttr elements, Location loc);

private:
  SymbolTable &symbols;
  DenseMap<Attribute, LLVM::GlobalOp> globals;
};

} // namespace mlir::tfimp

#endif // TFIMPORT_LIB_CODEGEN_MEMORY_GLOBALS_H
