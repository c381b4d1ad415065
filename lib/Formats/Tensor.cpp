//===- Tensor.cpp - Types, shapes and tensors as files hold them ----------===//

#include "TFImport/Formats/Tensor.h"

#include "Files.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/MathExtras.h"

using namespace llvm;
using namespace tfimport;

std::optional<DataType> TypeCode::get() const {
  constexpr int32_t refOffset = 100;
  return dataTypeFromNumber(number > refOffset ? number - refOffset : number);
}

std::string TypeCode::str() const {
  if (std::optional<DataType> type = get())
    return std::string(getInfo(*type).name);
  return number == 0 ? "an invalid or unknown dtype"
                     : "dtype " + std::to_string(number);
}

Expected<int64_t> Shape::countElements() const {
  // Leaves room to count the bytes of the widest element type.
  constexpr int64_t maxElements = int64_t(1) << 56;
  if (!ranked || any_of(sizes, [](int64_t size) { return size < 0; }))
    return makeError("the tensor's shape is {0}, but every size must be known "
                     "and not negative",
                     str());
  int64_t count = 1;
  for (int64_t size : sizes)
    if (MulOverflow(count, std::max<int64_t>(size, 1), count) ||
        count > maxElements)
      return makeError("the tensor's shape {0} has too many elements", str());
  return is_contained(sizes, 0) ? 0 : count;
}

std::string Shape::str() const {
  if (!ranked)
    return "unknown rank";
  auto format = [](int64_t size) {
    return size == -1 ? "?" : std::to_string(size);
  };
  return "[" + join(map_range(sizes, format), ", ") + "]";
}

Bytes Bytes::own(std::string contents) {
  auto owner = std::make_shared<std::string>(std::move(contents));
  return {*owner, owner};
}

Tensor Tensor::scalar(std::string text) {
  return {.type = TypeCode::of(DataType::String),
          .shape = {.ranked = true},
          .strings = {std::move(text)}};
}

Error Tensor::verify() const {
  std::optional<DataType> dataType = type.get();
  if (!dataType || getInfo(*dataType).bytes == 0)
    return makeError("constant tensors of {0} are not supported", type.str());
  Expected<int64_t> count = shape.countElements();
  if (!count)
    return count.takeError();

  bool isString = dataType == DataType::String;
  int64_t unit = isString ? 1 : getInfo(*dataType).bytes;
  int64_t found = isString ? strings.size() : bytes.data.size();
  int64_t needed = *count * unit;
  if (found == needed || (abbreviated && found < needed && found % unit == 0))
    return Error::success();
  return makeError("the tensor holds {0} {1}, but {2} {3} takes {4}", found,
                   isString ? "strings" : "bytes", type.str(), shape.str(),
                   needed);
}
