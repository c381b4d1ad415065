//===- Views.cpp - Tensors in memory that others own ----------------------===//

#include "Views.h"

using namespace tfimport;
using namespace tfimport::runtime;

static int64_t getElementBytes(DataType type, StringForm form) {
  if (type == DataType::String && form == StringForm::Bytes)
    return sizeof(tfimp_string);
  return getInfo(type).bytes;
}

int64_t runtime::getByteSize(const TensorView &tensor, StringForm form) {
  int64_t bytes = getElementBytes(tensor.type, form);
  bool isEmpty = false, overflows = false;
  for (int32_t axis = 0; axis < tensor.rank; ++axis) {
    if (tensor.shape[axis] < 0)
      return -1;
    isEmpty |= tensor.shape[axis] == 0;
    overflows |= __builtin_mul_overflow(bytes, tensor.shape[axis], &bytes);
  }
  return overflows && !isEmpty ? -1 : bytes;
}

void runtime::copyRows(const TensorView &rows, const TensorView &positions,
                       const TensorView &target) {
  int64_t count = rows.shape[0];
  int64_t bytes = count ? getByteSize(rows, StringForm::Bytes) / count : 0;
  int64_t limit = bytes ? getByteSize(target, StringForm::Bytes) / bytes : 0;
  for (int64_t i = 0; i < count; ++i)
    if (int64_t position = static_cast<int64_t *>(positions.data)[i];
        position >= 0 && position < limit)
      memcpy(static_cast<char *>(target.data) + position * bytes,
             static_cast<char *>(rows.data) + i * bytes, bytes);
}

void runtime::deliver(const TensorView &value, tfimp_tensor &destination) {
  if (!isCallersBuffer(destination)) {
    destination.data = value.data;
    destination.capacity = getByteSize(value, StringForm::Bytes);
    destination.flags |= TFIMP_INSTANCE_OWNED;
  } else if (destination.data != value.data) {
    memcpy(destination.data, value.data, getByteSize(value, StringForm::Bytes));
  }
  destination.shape = value.shape;
  destination.rank = value.rank;
  destination.dtype = int32_t(value.type);
}
