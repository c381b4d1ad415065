//===- MadeUpInputs.cpp - Calls for a model that has no samples -----------===//

#include "MadeUpInputs.h"

#include <random>

using namespace mlir;
using namespace mlir::tfimp;
using tfimport::DataType;

static constexpr int64_t kTypicalLength = 64;

template <typename T>
static void fillRandomly(Array &array, int64_t count) {
  // Tuning the same model twice should meet the same data.
  std::mt19937 generator(count);
  std::normal_distribution<float> normal;
  std::vector<T> values(count);
  for (T &value : values)
    value = T(normal(generator));
  const auto *bytes = reinterpret_cast<const char *>(values.data());
  array.bytes.assign(bytes, bytes + count * sizeof(T));
}

static Array makeUp(const tfimp_tensor_info &input) {
  Array array{DataType(input.dtype)};
  for (int64_t size : ArrayRef(input.shape, input.rank))
    array.shape.push_back(size >= 0             ? size
                          : array.shape.empty() ? 1
                                                : kTypicalLength);
  int64_t count = ShapedType::getNumElements(array.shape);
  switch (array.type) {
  case DataType::String:
    array.strings.resize(count);
    break;
  // A batch is rounded to bfloat16 when it is read.
  case DataType::BFloat16:
  case DataType::Float32:
    fillRandomly<float>(array, count);
    break;
  case DataType::Float64:
    fillRandomly<double>(array, count);
    break;
  case DataType::Float16:
    fillRandomly<_Float16>(array, count);
    break;
  case DataType::Complex64:
    fillRandomly<float>(array, 2 * count);
    break;
  case DataType::Complex128:
    fillRandomly<double>(array, 2 * count);
    break;
  default:
    int64_t size = tfimport::getInfo(array.type).bytes;
    array.bytes.resize(count * size);
    for (int64_t number : llvm::seq(count))
      array.bytes[number * size] = 1;
  }
  return array;
}

MadeUpInputs::MadeUpInputs(const tfimp_model &model) {
  for (const tfimp_entry *entry : ArrayRef(model.entries, model.entry_count)) {
    Feed &feed = feeds.emplace_back(Feed{.entry = entry->name});
    for (const tfimp_tensor_info *input :
         ArrayRef(entry->inputs, entry->input_count)) {
      const Array &array = arrays.emplace_back(makeUp(*input));
      feed.inputs.push_back({&array, array.type, array.shape,
                             array.shape.empty() ? 0 : array.shape.front()});
    }
    batches.push_back({&feed, 0});
  }
}
