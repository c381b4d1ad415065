//===- DeviceWeights.h - The table of a GPU's constants ---------*- C++ -*-===//

#ifndef TFIMPORT_LIB_CONVERSION_HOSTTOLLVM_DEVICEWEIGHTS_H
#define TFIMPORT_LIB_CONVERSION_HOSTTOLLVM_DEVICEWEIGHTS_H

#include "RuntimeBuilder.h"

#include "TFImport/Dialect/Host/HostOps.h"

#include "mlir/IR/BuiltinOps.h"

namespace mlir::tfimp {

/// The `DeviceWeights` of `DeviceABI.h`, for each constant that a module's
/// `host.device_weights` name.
class DeviceWeightsTable {
public:
  /// Adds the table to `module`, unless it would be empty.
  DeviceWeightsTable(ModuleOp module, SymbolTable &symbols);

  /// Returns the table, its length and the index of the constant of `op`.
  SmallVector<Value> locate(RuntimeBuilder &b, host::DeviceWeightsOp op) const;

private:
  LLVM::GlobalOp table;
  DenseMap<Attribute, int64_t> indices;
};

} // namespace mlir::tfimp

#endif // TFIMPORT_LIB_CONVERSION_HOSTTOLLVM_DEVICEWEIGHTS_H
