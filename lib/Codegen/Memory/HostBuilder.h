//===- HostBuilder.h - Builds host code on pointers and sizes ---*- C++ -*-===//

#ifndef TFIMPORT_LIB_CODEGEN_MEMORY_HOSTBUILDER_H
#define TFIMPORT_LIB_CODEGEN_MEMORY_HOSTBUILDER_H

#include "mlir/IR/Builders.h"
#include "mlir/IR/BuiltinTypes.h"

#include <map>

namespace mlir::tfimp {

/// Returns the memref type for a tensor type, and any other type as it is.
Type getBufferType(Type type);

/// A dense row-major tensor in memory.
struct HostTensor {
  RankedTensorType type;
  Value data;
  /// One for each axis, static or not.
  SmallVector<Value, 4> sizes;
  bool isOnDevice = false;

  SmallVector<Value> getDynamicSizes() const;

  /// Appends what kernels take and control flow carries: the pointer and the
  /// dynamic sizes.
  void flattenInto(SmallVectorImpl<Value> &values) const;
};

/// The elements `offsets + index * strides`, for each index within `sizes`.
struct Slice {
  SmallVector<Value> offsets;
  SmallVector<Value> sizes;
  SmallVector<Value> strides;
};

class HostBuilder : public ImplicitLocOpBuilder {
public:
  HostBuilder(Location loc, Block *entry);

  /// Returns a constant that the whole function shares.
  Value getIndex(int64_t value);
  Value add(Value lhs, Value rhs);
  Value multiply(Value lhs, Value rhs);
  Value multiply(ArrayRef<Value> factors);

  /// Calls `getDynamicSize` for each axis of `type` that needs it, in order.
  HostTensor makeTensor(Type type, Value data,
                        function_ref<Value(int64_t axis)> getDynamicSize);

  /// Returns the tensor in the `TensorView` at `view`.
  HostTensor unpackView(Type type, Value view);

  Value load(const HostTensor &tensor, ArrayRef<Value> indices);
  void store(Value element, const HostTensor &tensor, ArrayRef<Value> indices);
  void fill(const HostTensor &tensor, Attribute element);
  void copy(const HostTensor &source, const HostTensor &target);

  /// Copies all of `source` to a slice of `target`, in the longest runs that
  /// are known to be contiguous.
  void copyToSlice(Value source, const HostTensor &target, const Slice &slice);

private:
  Value linearize(ArrayRef<Value> indices, ArrayRef<Value> sizes);
  void buildLoops(ArrayRef<Value> counts,
                  function_ref<void(ArrayRef<Value>)> buildBody);

  Block *entry;
  /// Not a DenseMap, which reserves two keys.
  std::map<int64_t, Value> indexConstants;
};

} // namespace mlir::tfimp

#endif // TFIMPORT_LIB_CODEGEN_MEMORY_HOSTBUILDER_H
