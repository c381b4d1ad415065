//===- Tensor.h - Tensors that the runtime owns -----------------*- C++ -*-===//

#ifndef TFIMPORT_LIB_RUNTIME_HOSTED_TENSOR_H
#define TFIMPORT_LIB_RUNTIME_HOSTED_TENSOR_H

#include "../Core/Views.h"
#include "Memory.h"
#include "StringTable.h"

namespace tfimport::runtime {

/// A tensor whose memory is reused from one value to the next. The functions
/// that change it return false if memory is short.
class Tensor {
public:
  const TensorView &getView() const { return view; }
  Buffer &getBuffer() { return buffer; }

  /// Gives all its memory back.
  void release() {
    view = {};
    shape.release();
    buffer.release();
  }

  /// Whether the elements are in memory that something else owns.
  bool isBorrowed() const { return view.data != buffer.getData(); }
  /// Changes the size of the first axis, and leaves the memory as it is.
  void setLength(int64_t length) { shape[0] = length; }

  /// Takes the type, the data pointer and a copy of the shape of `source`.
  bool refer(const TensorView &source, Error &error);
  /// Takes the type and shape of `source`, with uninitialised elements.
  bool allocate(const TensorView &source, StringForm form, Error &error);
  /// Copies `source`, with the bytes of its strings.
  bool copy(const TensorView &source, Error &error);
  /// Copies the strings of `source` as handles.
  bool copyToHandles(const TensorView &source, StringTable &table,
                     Error &error);
  /// Copies the strings that the handles of `source` stand for.
  bool copyFromHandles(const TensorView &source, const StringTable &table,
                       Error &error);

private:
  template <typename GetString>
  bool copyStrings(const TensorView &source, GetString getString, Error &error);

  TensorView view = {};
  Array<int64_t> shape;
  Buffer buffer;
};

} // namespace tfimport::runtime

#endif // TFIMPORT_LIB_RUNTIME_HOSTED_TENSOR_H
