//===- Launches.h - The gpu dialect's host ops, as calls --------*- C++ -*-===//

#ifndef TFIMPORT_LIB_CONVERSION_HOSTTOLLVM_LAUNCHES_H
#define TFIMPORT_LIB_CONVERSION_HOSTTOLLVM_LAUNCHES_H

#include "RuntimeBuilder.h"

#include "mlir/Conversion/LLVMCommon/TypeConverter.h"

namespace mlir::tfimp {

/// Turns `gpu.launch_func` and `gpu.alloc` into calls of `DeviceABI.h`.
class LaunchLowering {
public:
  LaunchLowering(RuntimeBuilder &b, const LLVMTypeConverter &converter)
      : b(b), converter(converter) {}

  static bool handles(Operation *op);

  /// Builds the calls for `op`, and returns its result if it has one.
  Value lower(Operation *op);

private:
  std::pair<Value, Value> getAddressAndBytes(Value memref);

  RuntimeBuilder &b;
  const LLVMTypeConverter &converter;
  DenseMap<StringAttr, int64_t> kernelIndices;
};

} // namespace mlir::tfimp

#endif // TFIMPORT_LIB_CONVERSION_HOSTTOLLVM_LAUNCHES_H
