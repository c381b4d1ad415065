//===- Memory.h - Containers that report a lack of memory -------*- C++ -*-===//

#ifndef TFIMPORT_LIB_RUNTIME_HOSTED_MEMORY_H
#define TFIMPORT_LIB_RUNTIME_HOSTED_MEMORY_H

#include "../Core/Error.h"
#include "System.h"

#include <cstdint>
#include <cstdlib>
#include <new>
#include <utility>

namespace tfimport::runtime {

/// Returns a new `T`, or null.
template <typename T, typename... Arguments>
T *createObject(const Arguments &...arguments) {
  constexpr size_t kAlignment =
      alignof(T) > sizeof(void *) ? alignof(T) : sizeof(void *);
  void *memory;
  if (posix_memalign(&memory, kAlignment, sizeof(T)) != 0)
    return nullptr;
  return new (memory) T(arguments...);
}

template <typename T>
void destroyObject(T *object) {
  object->~T();
  free(object);
}

/// Bytes that start at a multiple of `kBufferAlignment`.
class Buffer {
public:
  /// More than any machine has, and small enough to compute with.
  static constexpr int64_t kMaxBytes = int64_t(1) << 56;

  Buffer() = default;
  Buffer(const Buffer &) = delete;
  ~Buffer() { clear(); }

  /// Returns at least `bytes`, or null. Growing loses the contents.
  void *reserve(int64_t bytes, Error &error) {
    return data && bytes >= 0 && bytes <= capacity ? data : grow(bytes, error);
  }

  /// Grows to at least `bytes` if there is memory. Returns whether it has.
  bool tryToGrow(int64_t bytes);

  /// Gives the memory back to the system.
  void release() {
    system::discardPages(data, std::exchange(capacity, 0));
    free(std::exchange(data, nullptr));
  }

  void swap(Buffer &other) {
    std::swap(data, other.data);
    std::swap(capacity, other.capacity);
  }

  void *getData() const { return data; }
  int64_t getCapacity() const { return capacity; }

private:
  void *grow(int64_t bytes, Error &error);
  /// Like `release`, but leaves a few pages to the allocator, which is quicker.
  void clear();

  void *data = nullptr;
  int64_t capacity = 0;
};

/// An array that grows. It moves its elements by copying their bytes.
template <typename T>
class Array {
public:
  Array() = default;
  Array(const Array &) = delete;
  ~Array() {
    for (T &element : *this)
      element.~T();
    free(elements);
  }

  /// Adds value-initialised elements until there are at least `count`.
  [[nodiscard]] bool growTo(int64_t count, Error &error) {
    if (count > capacity) {
      int64_t wanted = count > 2 * capacity ? count : 2 * capacity;
      void *moved = nullptr;
      if (uint64_t(wanted) <= PTRDIFF_MAX / sizeof(T))
        moved = realloc(static_cast<void *>(elements), wanted * sizeof(T));
      if (!moved)
        return reportOutOfMemory(error, wanted * sizeof(T));
      elements = static_cast<T *>(moved);
      capacity = wanted;
    }
    for (; length < count; ++length)
      new (&elements[length]) T();
    return true;
  }

  /// Removes all the elements, and gives their memory back to the system.
  void release() {
    for (T &element : *this)
      element.~T();
    system::discardPages(static_cast<void *>(elements), capacity * sizeof(T));
    free(static_cast<void *>(std::exchange(elements, nullptr)));
    length = capacity = 0;
  }

  int64_t size() const { return length; }
  T &operator[](int64_t index) const { return elements[index]; }
  T *begin() const { return elements; }
  T *end() const { return elements + length; }

private:
  T *elements = nullptr;
  int64_t length = 0;
  int64_t capacity = 0;
};

/// Owns an object whose type only its user knows.
class Attachment {
public:
  Attachment() = default;
  Attachment(const Attachment &) = delete;
  ~Attachment() {
    if (object)
      destroy(object);
  }

  /// Returns the object, which the first use creates, or null.
  template <typename T>
  T *get(Error &error) {
    destroy = [](void *owned) { destroyObject(static_cast<T *>(owned)); };
    if (!object && !(object = createObject<T>()))
      reportOutOfMemory(error, sizeof(T));
    return static_cast<T *>(object);
  }

private:
  void *object = nullptr;
  void (*destroy)(void *) = nullptr;
};

} // namespace tfimport::runtime

#endif // TFIMPORT_LIB_RUNTIME_HOSTED_MEMORY_H
