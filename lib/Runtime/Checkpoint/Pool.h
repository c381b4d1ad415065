//===- Pool.h - Memory that is freed all at once ----------------*- C++ -*-===//

#ifndef TFIMPORT_LIB_RUNTIME_CHECKPOINT_POOL_H
#define TFIMPORT_LIB_RUNTIME_CHECKPOINT_POOL_H

#include "../Hosted/Memory.h"

#include <algorithm>
#include <span>
#include <string_view>

namespace tfimport::runtime {

/// If memory is short, the functions set the error and return null or nothing.
class Pool {
public:
  explicit Pool(Error &error) : error(error) {}

  /// Returns an empty buffer. Its bytes last, but it moves with the next one.
  Buffer *addBuffer() {
    return blocks.growTo(blocks.size() + 1, error) ? blocks.end() - 1 : nullptr;
  }

  /// Returns uninitialised elements.
  template <typename T>
  T *allocate(int64_t count) {
    int64_t bytes;
    if (__builtin_mul_overflow(count, int64_t(sizeof(T)), &bytes))
      bytes = -1;
    Buffer *buffer = addBuffer();
    return buffer ? static_cast<T *>(buffer->reserve(bytes, error)) : nullptr;
  }

  template <typename T>
  std::span<const T> copy(const Array<T> &items) {
    T *copied = items.size() ? allocate<T>(items.size()) : nullptr;
    if (!copied)
      return {};
    return {copied, std::ranges::copy(items, copied).out};
  }

  /// Returns the bytes of `first`, followed by those of `second`.
  std::string_view copy(std::string_view first, std::string_view second = {}) {
    char *copied = allocate<char>(first.size() + second.size());
    if (!copied)
      return {};
    char *middle = std::ranges::copy(first, copied).out;
    return {copied, std::ranges::copy(second, middle).out};
  }

private:
  Array<Buffer> blocks;
  Error &error;
};

} // namespace tfimport::runtime

#endif // TFIMPORT_LIB_RUNTIME_CHECKPOINT_POOL_H
