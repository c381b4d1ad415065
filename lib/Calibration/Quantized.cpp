//===- Quantized.cpp - Samples for a model that takes integers ------------===//

#include "Quantized.h"
#include "Reals.h"

#include <cmath>
#include <cstring>
#include <limits>

using namespace mlir;
using tfimport::DataType;
using tfimport::runner::Array;

/// Replaces the elements of `array`, which are `From`, by what `convert` gives.
template <typename From, typename Convert>
static void transform(Array &array, DataType type, Convert convert) {
  std::vector<decltype(convert(From()))> values;
  for (From value : llvm::ArrayRef(reinterpret_cast<From *>(array.bytes.data()),
                                   array.bytes.size() / sizeof(From)))
    values.push_back(convert(value));
  const char *bytes = reinterpret_cast<const char *>(values.data());
  array.bytes.assign(bytes, bytes + values.size() * sizeof(values[0]));
  array.type = type;
}

/// Calls `visit` with an integer of a type that quantised tensors may have.
static void visitStorage(DataType type, auto visit) {
  if (type == DataType::Int8)
    visit(int8_t());
  else if (type == DataType::UInt8)
    visit(uint8_t());
  else if (type == DataType::Int16)
    visit(int16_t());
  else if (type == DataType::UInt16)
    visit(uint16_t());
  else if (type == DataType::Int32)
    visit(int32_t());
}

bool tfimp::widenFloats(Array &array) {
  if (array.type == DataType::BFloat16)
    widenFromBFloat16(array);
  if (array.type == DataType::Complex64 || array.type == DataType::Complex128)
    return false;
  return visitReals(array, [&]<typename T>(llvm::ArrayRef<T>) {
    transform<T>(array, DataType::Float64, [](T real) { return double(real); });
  });
}

void tfimp::quantizeInput(Array &array, const tfimp_entry &entry,
                          size_t index) {
  if (index >= size_t(entry.input_count) || !entry.input_quantization)
    return;
  tfimp_quantization steps = entry.input_quantization[index];
  if (steps.scale == 0 || !widenFloats(array))
    return;
  auto type = DataType(entry.inputs[index]->dtype);
  visitStorage(type, [&]<typename T>(T) {
    transform<double>(array, type, [&](double real) {
      double integer = std::round(real / steps.scale) + steps.zero_point;
      return T(std::fmin(std::fmax(integer, std::numeric_limits<T>::min()),
                         std::numeric_limits<T>::max()));
    });
  });
}

void tfimp::dequantizeOutput(Array &array, const tfimp_entry &entry,
                             size_t index) {
  tfimp_quantization steps = entry.output_quantization[index];
  visitStorage(array.type, [&]<typename T>(T) {
    transform<T>(array, DataType::Float64, [&](T integer) {
      return (double(integer) - steps.zero_point) * steps.scale;
    });
  });
}
