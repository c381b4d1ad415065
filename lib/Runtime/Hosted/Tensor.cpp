//===- Tensor.cpp - Tensors that the runtime owns -------------------------===//

#include "Tensor.h"

using namespace tfimport;
using namespace tfimport::runtime;

static int64_t countStrings(const TensorView &tensor) {
  return getByteSize(tensor, StringForm::Handles) / sizeof(int64_t);
}

bool Tensor::refer(const TensorView &source, Error &error) {
  if (!shape.growTo(source.rank, error))
    return false;
  for (int32_t axis = 0; axis < source.rank; ++axis)
    shape[axis] = source.shape[axis];
  view = {source.data, shape.begin(), source.rank, source.type};
  return true;
}

bool Tensor::allocate(const TensorView &source, StringForm form, Error &error) {
  if (!refer(source, error))
    return false;
  view.data = buffer.reserve(getByteSize(view, form), error);
  return view.data;
}

template <typename GetString>
bool Tensor::copyStrings(const TensorView &source, GetString getString,
                         Error &error) {
  int64_t count = countStrings(source);
  int64_t bytes = count * sizeof(tfimp_string);
  for (int64_t i = 0; i < count; ++i)
    if (__builtin_add_overflow(bytes, getString(i).size() + 1, &bytes))
      return reportOutOfMemory(error, -1);
  if (!refer(source, error))
    return false;
  view.data = buffer.reserve(bytes, error);
  if (!view.data)
    return false;

  // The bytes follow the elements that point to them.
  auto *strings = static_cast<tfimp_string *>(view.data);
  auto *next = reinterpret_cast<char *>(strings + count);
  for (int64_t i = 0; i < count; ++i) {
    std::string_view text = getString(i);
    strings[i] = {next, text.size()};
    next += text.copy(next, text.size());
    *next++ = '\0';
  }
  return true;
}

static std::string_view getBytes(const TensorView &tensor, int64_t index) {
  tfimp_string text = static_cast<const tfimp_string *>(tensor.data)[index];
  return {text.data, text.size};
}

bool Tensor::copy(const TensorView &source, Error &error) {
  if (source.type == DataType::String)
    return copyStrings(
        source, [&](int64_t i) { return getBytes(source, i); }, error);
  if (!allocate(source, StringForm::Bytes, error))
    return false;
  if (int64_t bytes = getByteSize(source, StringForm::Bytes))
    memcpy(view.data, source.data, bytes);
  return true;
}

bool Tensor::copyToHandles(const TensorView &source, StringTable &table,
                           Error &error) {
  if (!allocate(source, StringForm::Handles, error))
    return false;
  return table.internAll(static_cast<const tfimp_string *>(source.data),
                         countStrings(source),
                         static_cast<int64_t *>(view.data), error);
}

bool Tensor::copyFromHandles(const TensorView &source, const StringTable &table,
                             Error &error) {
  const auto *handles = static_cast<const int64_t *>(source.data);
  return copyStrings(
      source, [&](int64_t i) { return table.get(handles[i]); }, error);
}
