//===- Views.h - Tensors in memory that others own --------------*- C++ -*-===//

#ifndef TFIMPORT_LIB_RUNTIME_CORE_VIEWS_H
#define TFIMPORT_LIB_RUNTIME_CORE_VIEWS_H

#include "TFImport/Runtime/ABI.h"
#include "TFImport/Runtime/tfimp.h"

namespace tfimport::runtime {

/// How strings are held: by callers and between calls, or by generated code.
enum class StringForm { Bytes, Handles };

inline TensorView getView(const tfimp_tensor &tensor) {
  return {tensor.data, tensor.shape, tensor.rank, DataType(tensor.dtype)};
}

/// Returns the size of the elements, or -1 if one of the sizes is negative or
/// their product overflows.
int64_t getByteSize(const TensorView &tensor, StringForm form);

/// Takes `target` as rows of the size of `rows`, and copies each of those to
/// the one that `positions` gives, unless that is outside.
void copyRows(const TensorView &rows, const TensorView &positions,
              const TensorView &target);

inline bool isOnDevice(const tfimp_tensor &tensor) {
  return tensor.flags & TFIMP_ON_DEVICE;
}

/// Whether the caller has given the memory that a result goes to.
inline bool isCallersBuffer(const tfimp_tensor &tensor) {
  return tensor.data && !(tensor.flags & TFIMP_INSTANCE_OWNED);
}

/// Describes `value` in `destination`, and copies its elements there if that is
/// the caller's buffer and does not hold them yet.
void deliver(const TensorView &value, tfimp_tensor &destination);

} // namespace tfimport::runtime

#endif // TFIMPORT_LIB_RUNTIME_CORE_VIEWS_H
