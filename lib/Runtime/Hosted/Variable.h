//===- Variable.h - State that instances can share --------------*- C++ -*-===//
//
// Separately compiled models share these objects, and either model may be
// unloaded first. So they point to nothing but the heap.
//
//===----------------------------------------------------------------------===//

#ifndef TFIMPORT_LIB_RUNTIME_HOSTED_VARIABLE_H
#define TFIMPORT_LIB_RUNTIME_HOSTED_VARIABLE_H

#include "Tensor.h"

#include <atomic>
#include <sched.h>

namespace tfimport::runtime {

/// A counted reference to a `T`, which has an atomic `references`.
template <typename T>
class Shared {
public:
  Shared() = default;
  explicit Shared(T *object) : object(object) {
    if (object)
      ++object->references;
  }
  Shared(const Shared &other) : Shared(other.object) {}
  Shared(Shared &&other) : object(std::exchange(other.object, nullptr)) {}
  Shared &operator=(Shared other) {
    std::swap(object, other.object);
    return *this;
  }
  ~Shared() {
    if (object && --object->references == 0)
      destroyObject(object);
  }

  /// Returns a new object, or a null reference if memory is short.
  static Shared create(Error &error) {
    T *object = createObject<T>();
    if (!object)
      reportOutOfMemory(error, sizeof(T));
    return Shared(object);
  }

  bool isUnique() const { return object && object->references == 1; }
  explicit operator bool() const { return object; }
  T *get() const { return object; }
  T *operator->() const { return object; }

private:
  T *object = nullptr;
};

/// One value of a variable. It does not change while it is shared.
struct Value : Tensor {
  std::atomic<int64_t> references = 0;
};

class Variable {
public:
  /// Changes whenever the layout of this class or of `Value` does.
  static constexpr int64_t kLayout = 1;

  /// The first field, in every release.
  const int64_t layout = kLayout;
  std::atomic<int64_t> references = 0;

  /// Returns the value, which is null if there is none.
  Shared<Value> load() {
    lock();
    Shared<Value> result = value;
    locked.clear();
    return result;
  }

  void exchange(Shared<Value> &other) {
    lock();
    std::swap(value, other);
    locked.clear();
  }

  /// Calls `change` on the value, if that is still `seen` and nothing else
  /// refers to it. Returns whether it has.
  template <typename Change>
  bool changeInPlace(const Shared<Value> &seen, Change change) {
    lock();
    bool isPrivate = value.get() == seen.get() && value->references == 2;
    if (isPrivate)
      change(*value.get());
    locked.clear();
    return isPrivate;
  }

private:
  void lock() {
    while (locked.test_and_set())
      sched_yield();
  }

  std::atomic_flag locked;
  Shared<Value> value;
};

} // namespace tfimport::runtime

#endif // TFIMPORT_LIB_RUNTIME_HOSTED_VARIABLE_H
