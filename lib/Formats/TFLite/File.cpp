//===- File.cpp - Checked access to a TFLite file -------------------------===//

#include "File.h"

#include "TFImport/Support/Limits.h"

#include "llvm/ADT/Sequence.h"
#include "llvm/Support/Endian.h"
#include "llvm/Support/MathExtras.h"

#include <cmath>

using namespace llvm;
using namespace tfimport;
using namespace tfimport::tflite;
using schema::TensorType;

static constexpr uint32_t kSchemaVersion = 3;
/// How many times its size a file may take in memory, beyond a fixed amount.
static constexpr uint64_t kMaxGrowth = 32;

File::File(StringRef contents, const schema::Model *model)
    : contents(contents), model(model),
      budget(kMaxGrowth * contents.size() + limits::kMaxRepeatedBytes) {}

Expected<File> File::open(StringRef contents) {
  // A larger file has its buffers after the flatbuffer.
  size_t size =
      std::min<size_t>(contents.size(), FLATBUFFERS_MAX_BUFFER_SIZE - 1);
  constexpr unsigned kMaxDepth = 16;
  flatbuffers::Verifier verifier(contents.bytes_begin(), size, kMaxDepth,
                                 /*_max_tables=*/size / 4);
  if (!schema::VerifyModelBuffer(verifier))
    return makeError("it is truncated or corrupt");
  const schema::Model *model = schema::GetModel(contents.data());
  if (model->version() != kSchemaVersion)
    return makeError("it has version {0} of the schema, but only version {1} "
                     "can be read",
                     model->version(), kSchemaVersion);
  return File(contents, model);
}

Error File::spend(uint64_t bytes) {
  if (bytes > budget)
    return makeError("the model would take over {0} times the size of its "
                     "file, plus {1} MiB, which is the limit",
                     kMaxGrowth, limits::kMaxRepeatedBytes >> 20);
  budget -= bytes;
  return Error::success();
}

Expected<const schema::Subgraph *> File::getSubgraph(int64_t index) const {
  size_t count = countOf(model->subgraphs());
  if (index < 0 || index >= count)
    return makeError("there is no subgraph {0}; the file has {1}", index,
                     count);
  return model->subgraphs()->Get(index);
}

Expected<const schema::OperatorCode *>
File::getCode(const schema::Operator &op) const {
  size_t count = countOf(model->codes());
  if (op.code_index() >= count)
    return makeError("there is no operator code {0}; the file has {1}",
                     op.code_index(), count);
  return model->codes()->Get(op.code_index());
}

Expected<StringRef> File::getRange(uint64_t offset, uint64_t size) const {
  if (offset > contents.size() || size > contents.size() - offset)
    return makeError("{0} bytes at offset {1} are not within the file, which "
                     "has {2}",
                     size, offset, contents.size());
  return contents.substr(offset, size);
}

static StringRef view(const flatbuffers::Vector<uint8_t> *bytes) {
  return bytes ? StringRef(reinterpret_cast<const char *>(bytes->data()),
                           bytes->size())
               : "";
}

Expected<StringRef> File::readCustomOptions(const schema::Operator &op) {
  // The offset 1 is a placeholder.
  if (op.custom_options_offset() > 1)
    return getRange(op.custom_options_offset(), op.custom_options_size());
  return ::view(op.custom_options());
}

Expected<Bytes> File::readBuffer(uint32_t index) {
  if (index == 0)
    return Bytes();
  if (index >= countOf(model->buffers()))
    return makeError("there is no buffer {0}; the file has {1}", index,
                     countOf(model->buffers()));
  if (auto known = buffers.find(index); known != buffers.end())
    return known->second;
  const schema::Buffer &buffer = *model->buffers()->Get(index);
  StringRef data = ::view(buffer.data());
  if (buffer.offset() > 1)
    if (Error error = getRange(buffer.offset(), buffer.size()).moveInto(data))
      return error;
  if (Error error = spend(data.size()))
    return error;
  return buffers[index] = Bytes::own(data.str());
}

//===----------------------------------------------------------------------===//
// Types
//===----------------------------------------------------------------------===//

Expected<TypeCode> tflite::convertType(TensorType type) {
  using enum DataType;
  // In the order of `TensorType`. Integers of under 8 bits become bytes.
  static constexpr DataType kTypes[] = {
      Float32, Float16,   Int32,  UInt8,   Int64,      String, Bool,
      Int16,   Complex64, Int8,   Float64, Complex128, UInt64, Resource,
      Variant, UInt32,    UInt16, Int8,    BFloat16,   Int8,   UInt8};
  auto number = static_cast<uint8_t>(type);
  if (number < std::size(kTypes))
    return TypeCode::of(kTypes[number]);
  StringRef name = schema::EnumNameTensorType(type);
  return makeError("the element type {0} is not supported",
                   name.empty() ? std::to_string(number) : name.str());
}

Error File::readQuantization(TensorInfo &tensor) {
  const schema::Quantization *table = tensor.table->quantization();
  using enum DataType;
  if (!table || !is_contained({Int8, UInt8, Int16, Int32}, tensor.type.get()))
    return Error::success();
  if (table->scheme() != 0)
    return makeError("it is quantised in blocks or by a custom scheme; only a "
                     "scale for the tensor, or for each index of one axis, is "
                     "supported");
  size_t count = countOf(table->scales());
  size_t zeroCount = countOf(table->zero_points());
  if (count == 0 || (count == 1 && table->scales()->Get(0) == 0))
    return Error::success();
  if (zeroCount > 1 && zeroCount != count)
    return makeError("it has {0} scales, but {1} zero points", count,
                     zeroCount);
  if (Error error = spend(count * (sizeof(float) + sizeof(int64_t))))
    return error;

  Quantization result{.axis = table->axis()};
  for (size_t i : seq(count)) {
    float scale = table->scales()->Get(i);
    if (!std::isfinite(scale) || scale < 0)
      return makeError("its scale {0} is not a positive number", scale);
    // A channel of zeros may have the scale 0, which no quantised type has.
    result.scales.push_back(
        std::max(scale, std::numeric_limits<float>::denorm_min()));
    // The verifier does not ask that these be aligned.
    result.zeroPoints.push_back(
        zeroCount ? support::endian::read64le(table->zero_points()->Data() +
                                              i % zeroCount * sizeof(int64_t))
                  : 0);
  }
  tensor.quantization = result.toAttr();
  tensor.scaleCount = count;
  tensor.scale = result.scales.front();
  tensor.zeroPoint = result.zeroPoints.front();
  return Error::success();
}

static Expected<Shape> readShape(ArrayRef<int32_t> sizes, int32_t lowest) {
  if (sizes.size() > limits::kMaxRank)
    return makeError("its rank {0} is over the limit of {1}", sizes.size(),
                     limits::kMaxRank);
  for (int32_t size : sizes)
    if (size < lowest)
      return makeError("its shape has the size {0}", size);
  return Shape{.ranked = true, .sizes = {sizes.begin(), sizes.end()}};
}

Expected<TensorInfo> File::describe(const schema::Tensor &tensor) {
  TensorInfo info{.table = &tensor, .name = view(tensor.name())};
  ArrayRef<int32_t> sizes = view(tensor.shape());
  ArrayRef<int32_t> open = view(tensor.shape_signature());
  if (Error error = spend(sizeof info))
    return error;
  if (Error error = convertType(tensor.type()).moveInto(info.type))
    return error;
  if (Error error = readShape(sizes, -1).moveInto(info.shape))
    return error;
  if (Error error =
          readShape(open.empty() ? sizes : open, -1).moveInto(info.openShape))
    return error;
  if (Error error = readQuantization(info))
    return error;
  return info;
}

//===----------------------------------------------------------------------===//
// Elements
//===----------------------------------------------------------------------===//

/// The data is a count, the offset of each string and of the end, and the text.
static Expected<std::vector<std::string>> unpackStrings(StringRef data) {
  auto readWord = [&](size_t index) {
    return support::endian::read32le(data.data() + index * sizeof(uint32_t));
  };
  size_t words = data.size() / sizeof(uint32_t);
  if (words < 2 || readWord(0) > words - 2)
    return makeError("its strings are truncated");
  std::vector<std::string> strings;
  for (size_t index : seq(readWord(0))) {
    uint32_t start = readWord(index + 1), end = readWord(index + 2);
    if (start > end || end > data.size())
      return makeError("its string {0} is not within its buffer", index);
    strings.push_back(data.slice(start, end).str());
  }
  return strings;
}

/// Gives each integer of `bits` a byte of its own. The lowest bits come first.
static std::string unpackBits(StringRef data, unsigned bits, bool isSigned) {
  std::string bytes;
  bytes.reserve(data.size() * 8 / bits);
  for (uint8_t byte : data) {
    for (unsigned shift = 0; shift < 8; shift += bits) {
      unsigned field = (byte >> shift) & maxUIntN(bits);
      bytes.push_back(char(isSigned ? SignExtend32(field, bits) : field));
    }
  }
  return bytes;
}

static unsigned getPackedBits(TensorType type) {
  if (type == TensorType::INT4 || type == TensorType::UINT4)
    return 4;
  return type == TensorType::INT2 ? 2 : 0;
}

Expected<TensorRef> File::readElements(const TensorInfo &tensor) {
  if (tensor.table->external_buffer() != 0)
    return makeError("its elements are in another file, which is not "
                     "supported");
  Tensor result{.type = tensor.type, .shape = tensor.shape};
  if (Error error = readBuffer(tensor.table->buffer()).moveInto(result.bytes))
    return error;
  const schema::Sparsity *sparsity = tensor.table->sparsity();
  if (result.bytes.data.empty() && !sparsity &&
      !is_contained(tensor.shape.sizes, 0))
    return nullptr;
  Expected<int64_t> count = tensor.shape.countElements();
  if (!count)
    return count.takeError();

  StringRef data = result.bytes.data;
  size_t width = getInfo(*tensor.type.get()).bytes;
  if (tensor.type.get() == DataType::String && !data.empty()) {
    if (Error error = spend(data.size() * sizeof(std::string) / 4))
      return error;
    if (Error error = unpackStrings(data).moveInto(result.strings))
      return error;
    result.bytes = {};
  } else if (unsigned bits = getPackedBits(tensor.table->type())) {
    if (Error error = spend(data.size() * 8 / bits))
      return error;
    result.bytes =
        Bytes::own(unpackBits(data, bits, tensor.type.get() == DataType::Int8));
  }
  if (sparsity) {
    Expected<std::string> dense =
        densify(*sparsity, tensor.shape, width, result.bytes.data, *this);
    if (!dense)
      return dense.takeError();
    result.bytes = Bytes::own(std::move(*dense));
  }
  // A buffer may be padded.
  result.bytes.data = result.bytes.data.take_front(*count * width);
  if (Error error = result.verify())
    return error;
  return std::make_shared<const Tensor>(std::move(result));
}
