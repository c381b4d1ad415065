//===- EntryPoint.h - Rewrites an entry point to host code ------*- C++ -*-===//

#ifndef TFIMPORT_LIB_CODEGEN_MEMORY_ENTRYPOINT_H
#define TFIMPORT_LIB_CODEGEN_MEMORY_ENTRYPOINT_H

#include "Globals.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace mlir::tfimp {

/// What the entry points of a module share.
struct ModuleSymbols {
  explicit ModuleSymbols(Operation *module) : table(module), weights(table) {}

  SymbolTable table;
  Globals weights;
  DenseMap<Operation *, int64_t> stateIndices;
};

/// Plans the memory of `function`, and leaves it without tensors: it takes its
/// inputs and gives its outputs through the host dialect.
void bufferizeEntryPoint(func::FuncOp function, ModuleSymbols &symbols);

} // namespace mlir::tfimp

#endif // TFIMPORT_LIB_CODEGEN_MEMORY_ENTRYPOINT_H
