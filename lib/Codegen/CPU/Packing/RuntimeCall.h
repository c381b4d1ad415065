//===- RuntimeCall.h - Has the runtime prepare weights ----------*- C++ -*-===//

#ifndef TFIMPORT_LIB_CODEGEN_CPU_PACKING_RUNTIMECALL_H
#define TFIMPORT_LIB_CODEGEN_CPU_PACKING_RUNTIMECALL_H

#include "TFImport/Support/RuntimeFunctions.h"

#include "mlir/IR/Builders.h"
#include "mlir/IR/BuiltinOps.h"

namespace mlir::tfimp::cpu {

/// Builds calls of runtime functions in a module, and declares those.
class RuntimeCaller {
public:
  explicit RuntimeCaller(ModuleOp module) : symbols(module) {}

  /// Calls `function` on `weights` and one constant.
  Value call(OpBuilder &builder, RuntimeFunction function, Value weights,
             TypedAttr constant, RankedTensorType resultType);
  Value call(OpBuilder &builder, RuntimeFunction function, Value weights,
             int64_t number, RankedTensorType resultType);

private:
  SymbolTable symbols;
  DenseMap<std::pair<Attribute, Type>, StringAttr> declared;
};

} // namespace mlir::tfimp::cpu

#endif // TFIMPORT_LIB_CODEGEN_CPU_PACKING_RUNTIMECALL_H
