//===- OpSupport.cpp - The helpers of ops that need no heap ---------------===//

#include "TFImport/Runtime/OpSupport.h"
#include "Call.h"

using namespace tfimport;
using namespace tfimport::runtime;

bool runtime::fail(Call *call, const char *format, ...) {
  call->error.set(TFIMP_MODEL_ERROR, "%s", "");
  va_list arguments;
  va_start(arguments, format);
  call->error.appendList(format, arguments);
  va_end(arguments);
  return false;
}

int64_t runtime::getInteger(const TensorView &tensor, int64_t index) {
  auto read = [&]<typename T>(T) {
    return static_cast<int64_t>(static_cast<const T *>(tensor.data)[index]);
  };
  switch (removeQuantization(tensor.type)) {
  case DataType::Bool:
  case DataType::UInt8:
    return read(uint8_t());
  case DataType::Int8:
    return read(int8_t());
  case DataType::UInt16:
    return read(uint16_t());
  case DataType::Int16:
    return read(int16_t());
  case DataType::UInt32:
    return read(uint32_t());
  case DataType::Int32:
    return read(int32_t());
  default:
    return read(int64_t());
  }
}
