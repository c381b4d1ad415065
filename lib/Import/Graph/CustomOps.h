//===- CustomOps.h - Ops that the user's files define -----------*- C++ -*-===//

#ifndef TFIMPORT_LIB_IMPORT_GRAPH_CUSTOMOPS_H
#define TFIMPORT_LIB_IMPORT_GRAPH_CUSTOMOPS_H

#include "Diagnostics.h"

#include "mlir/IR/Builders.h"
#include "mlir/IR/BuiltinOps.h"
#include "mlir/IR/OwningOpRef.h"

namespace mlir::tfimp {

/// Each op is defined by a `tfimp.Declare`, or by functions that take different
/// element types.
class CustomOps {
public:
  /// Reads MLIR files. A later one replaces the ops of earlier ones.
  LogicalResult load(ArrayRef<std::string> paths, MLIRContext *context);

  bool defines(const Node &node) const { return definitions.contains(node.op); }

  /// Returns the names of the results of `node`'s op. They may be empty.
  SmallVector<StringRef> getResultNames(const Node &node) const;

  /// Creates the ops for `node`, and adds the functions that they call to
  /// `symbols`. Returns null after an error.
  Operation *import(OpBuilder &builder, const Node &node, ValueRange operands,
                    SymbolTable &symbols) const;

private:
  LogicalResult addDefinitions(ModuleOp file);

  std::vector<OwningOpRef<ModuleOp>> files;
  llvm::StringMap<SmallVector<Operation *, 1>> definitions;
};

} // namespace mlir::tfimp

#endif // TFIMPORT_LIB_IMPORT_GRAPH_CUSTOMOPS_H
