//===- VariableTable.h - What a module does with its variables --*- C++ -*-===//

#ifndef TFIMPORT_LIB_CONVERSION_TFIMPTOPRIM_HANDLES_VARIABLETABLE_H
#define TFIMPORT_LIB_CONVERSION_TFIMPTOPRIM_HANDLES_VARIABLETABLE_H

#include "mlir/IR/BuiltinOps.h"
#include "llvm/ADT/StringMap.h"

namespace mlir::tfimp {

/// Returns the operands that `op` declares as `Written`.
SmallVector<Value> getWrittenOperands(Operation *op);

/// Returns the variables that hold the keys and the values of a mutable table.
std::array<std::string, 2> getTableVariables(StringRef name);

struct VariableInfo {
  /// The value that it starts with, or null.
  ElementsAttr stored;
  /// Whether it may change, so that it is no constant.
  bool isState = false;
  /// Whether an `Assign` may give it another shape than it is declared with.
  bool isReshaped = false;
};

class VariableTable {
public:
  explicit VariableTable(ModuleOp module);

  VariableInfo lookup(StringRef name) const { return variables.lookup(name); }

  /// Makes state of the variables that match a name or a glob pattern. Emits an
  /// error if there is none.
  LogicalResult keep(StringRef pattern);

  /// Makes state of the variables that have `tfimp.kept`. Emits an error if an
  /// entry point writes one that is read-only.
  LogicalResult keepMarked(ModuleOp module);

private:
  Location loc;
  llvm::StringMap<VariableInfo> variables;
};

} // namespace mlir::tfimp

#endif // TFIMPORT_LIB_CONVERSION_TFIMPTOPRIM_HANDLES_VARIABLETABLE_H
