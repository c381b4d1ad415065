//===- Variable.h - State that instances can share --------------*- C++ -*-===//
//
// Separately compiled models share these objects, and either model may be
// unloaded first. So they point to nothing but the heap, and to a `Replica`
// until its instance recalls it.
//
//===----------------------------------------------------------------------===//

#ifndef TFIMPORT_LIB_RUNTIME_HOSTED_VARIABLE_H
#define TFIMPORT_LIB_RUNTIME_HOSTED_VARIABLE_H

#include "Column.h"

#include <atomic>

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

/// An instance's copy of a variable on its GPU. A value that the GPU has
/// computed has its elements only there, until the host needs them.
class Replica {
public:
  /// Gives `value` its elements, if they are only here. Any thread may call
  /// this, with the variable's lock held.
  virtual bool fetch(const Value *value, Error &error) = 0;
  /// Notes that what the call has written on the GPU has become `value`.
  virtual void adopt(const Shared<Value> &value) = 0;

protected:
  ~Replica() = default;
};

class Variable {
public:
  /// Changes whenever the layout of this class or of `Value` does. The first
  /// release's had no `column`. A variable that has it can still be shared, but
  /// changes and searches of its rows then go over the whole value.
  static constexpr int64_t kLayout = 2, kLayoutWithoutColumn = 1;

  /// The first field, in every release.
  int64_t layout = kLayout;
  std::atomic<int64_t> references = 0;

  /// Returns the value, which is null if there is none. It may lack its
  /// elements.
  Shared<Value> load() {
    lock();
    Shared<Value> result = value;
    locked.clear();
    return result;
  }

  /// Likewise sets `result`, which has its elements unless `own` has them.
  bool load(Shared<Value> &result, const Replica *own, Error &error) {
    lock();
    bool isLoaded = getHolder() == own || fetchFromHolder(error);
    if (isLoaded)
      result = value;
    locked.clear();
    return isLoaded;
  }

  /// Gives its elements to the value `seen`, which was loaded with `own`.
  bool fetch(const Shared<Value> &seen, Replica &own, Error &error) {
    lock();
    bool isFetched = getHolder() == &own && value.get() == seen.get()
                         ? fetchFromHolder(error)
                         : own.fetch(seen.get(), error);
    locked.clear();
    return isFetched;
  }

  /// Ends the use of `own`. Whoever shares the variable keeps its value.
  void recall(Replica &own) {
    lock();
    if (getHolder() == &own) {
      if (references > 1)
        fetchOrLose(own);
      holder = nullptr;
    }
    locked.clear();
  }

  /// `room` describes the new value. If there is a `writer`, only that has its
  /// elements.
  void exchange(Shared<Value> &other, Column::Room room = {},
                Replica *writer = nullptr) {
    lock();
    std::swap(value, other);
    if (writer)
      writer->adopt(value);
    if (layout == kLayout) {
      column.reset(room);
      holder = writer;
    } else if (writer) {
      fetchOrLose(*writer);
    }
    locked.clear();
  }

  /// Likewise for an equal value, unless the variable is no longer `seen`.
  void replace(const Shared<Value> &seen, Shared<Value> equal) {
    lock();
    if (value.get() == seen.get())
      std::swap(value, equal);
    locked.clear();
  }

  /// Returns `use(column)`, with what is known of the value `seen`.
  template <typename Use>
  bool useColumn(const Shared<Value> &seen, Use use) {
    lock();
    Column blank;
    bool result =
        use(layout == kLayout && value.get() == seen.get() ? column : blank);
    locked.clear();
    return result;
  }

  /// Applies `change` to the value, if that is still `seen`, has room, and
  /// nothing else refers to it. Returns whether it has.
  bool changeInPlace(const Shared<Value> &seen, const RowChange &change) {
    return useColumn(seen, [&](Column &known) {
      return value.get() == seen.get() && value->references == 2 &&
             known.changeInPlace(*value.get(), change);
    });
  }

  /// Lets code of the first release use the variable.
  void dropColumn() {
    lock();
    if (Replica *replica = getHolder())
      fetchOrLose(*replica);
    if (std::exchange(layout, kLayoutWithoutColumn) == kLayout)
      column.release();
    locked.clear();
  }

  ~Variable() { dropColumn(); }

private:
  void lock() {
    while (locked.test_and_set())
      system::yield();
  }

  Replica *getHolder() const { return layout == kLayout ? holder : nullptr; }

  bool fetchFromHolder(Error &error) {
    if (getHolder() && holder->fetch(value.get(), error))
      holder = nullptr;
    return !getHolder();
  }

  /// No value is better than a wrong one, where a failure cannot be reported.
  void fetchOrLose(Replica &replica) {
    if (Error error; !replica.fetch(value.get(), error))
      value = {};
  }

  std::atomic_flag locked;
  Shared<Value> value;
  /// In a union, since a variable of the first release does not have it.
  union {
    Column column = {};
  };
  /// What has the elements that `value` lacks, or null. A variable of the first
  /// release does not have this either.
  Replica *holder = nullptr;
};

} // namespace tfimport::runtime

#endif // TFIMPORT_LIB_RUNTIME_HOSTED_VARIABLE_H
