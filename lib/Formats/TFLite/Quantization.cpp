//===- Quantization.cpp - Scales and zero points as attributes ------------===//

#include "TFImport/Formats/TFLite.h"

#include <cstring>

using namespace tfimport;
using namespace tfimport::tflite;

template <typename T>
static Attr pack(const std::vector<T> &values, DataType type) {
  std::string bytes(reinterpret_cast<const char *>(values.data()),
                    values.size() * sizeof(T));
  return {std::make_shared<const Tensor>(
      Tensor{.type = TypeCode::of(type),
             .shape = {.ranked = true, .sizes = {std::ssize(values)}},
             .bytes = Bytes::own(std::move(bytes))})};
}

template <typename T>
static std::vector<T> unpack(const Attr &attr) {
  const auto *tensor = attr.as<TensorRef>();
  std::vector<T> values(tensor ? (*tensor)->bytes.data.size() / sizeof(T) : 0);
  if (!values.empty())
    std::memcpy(values.data(), (*tensor)->bytes.data.data(),
                values.size() * sizeof(T));
  return values;
}

Attr Quantization::toAttr() const {
  return {AttrList{pack(scales, DataType::Float32),
                   pack(zeroPoints, DataType::Int64), Attr{axis}}};
}

std::optional<Quantization>
Quantization::find(const Node &node, llvm::StringRef name, size_t index) {
  const auto *fields = node.attrs.getItem<AttrList>(name, index);
  if (!fields || fields->size() != 3 || !fields->back().as<int64_t>())
    return std::nullopt;
  Quantization found{unpack<float>((*fields)[0]), unpack<int64_t>((*fields)[1]),
                     *fields->back().as<int64_t>()};
  if (found.scales.empty() || found.scales.size() != found.zeroPoints.size())
    return std::nullopt;
  return found;
}
