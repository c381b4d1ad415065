//===- State.h - The variables of an instance -------------------*- C++ -*-===//

#ifndef TFIMPORT_LIB_RUNTIME_HOSTED_STATE_H
#define TFIMPORT_LIB_RUNTIME_HOSTED_STATE_H

#include "Variable.h"

#include "TFImport/Runtime/CompiledModel.h"

#include <span>

namespace tfimport::runtime {

/// Points `strings` into data that `kHasPackedStrings` describes.
void unpackStrings(const void *packed, std::span<tfimp_string> strings);

/// Writes are staged, and take effect together in `finish`. The other functions
/// return false or null, with the reason in the error, if they fail.
class State {
public:
  State(const tfimp_model &model, Error &error)
      : model(static_cast<const CompiledModel &>(model)), error(error) {}

  /// Creates the variables, with no values. `seed` is that of `tfimp_options`.
  bool initialize(uint64_t seed);

  int64_t size() const { return slots.size(); }
  /// Returns the index of a variable, or -1.
  int64_t find(const char *name);
  /// Returns a variable that may outlive the model, or null. This is what
  /// `tfimp_functions::export_variable` does.
  Variable *exportVariable(int32_t request) const;

  /// Returns the value that the variable had when it was first read since
  /// `finish`.
  const TensorView *read(int64_t index);
  /// Likewise, but its elements may be only in the instance's `Replica`.
  const TensorView *readSizes(int64_t index);
  /// Returns the value that `read` has found.
  const Shared<Value> &getSeen(int64_t index) const {
    return slots[index].seen;
  }
  /// Whether `read` would find a value.
  bool hasValue(int64_t index);
  /// Returns the tensor to fill with the variable's next value.
  Tensor *stage(int64_t index);
  /// Likewise returns the elements to fill, for a variable of numbers.
  void *stageElements(int64_t index, const int64_t *shape);
  /// Does what `WriteRows` in Functions.td says.
  bool stageRows(int64_t index, int64_t length, const TensorView &positions,
                 const TensorView &rows, const StringTable &strings);
  /// Returns `use(value, column)` for the value that `read` finds.
  template <typename Use>
  bool useColumn(int64_t index, Use use) {
    const TensorView *value = read(index);
    return value && slots[index].variable->useColumn(
                        slots[index].seen,
                        [&](Column &column) { return use(*value, column); });
  }
  /// Stages the initial value of every variable. If the variables are new, and
  /// so not shared, those that are read-only borrow the model's bytes.
  bool stageInitialValues(bool areNew);
  /// Stages a position in its sequence for the counter of a random op.
  bool stageCounter(int64_t index, uint64_t position);
  /// In the child of a fork, stages new sequences for the unseeded random ops.
  bool stageSequencesAfterFork();
  /// Makes the staged values current if `commit`, and else drops them.
  void finish(bool commit);

  /// Tells whether `finish` has anything to commit.
  bool hasWrites() const;
  /// Returns the rows that are staged for a variable, or null.
  const RowChange *getRowChange(int64_t index) const {
    return slots[index].hasRows ? &slots[index].change : nullptr;
  }
  /// Gives a variable its replica, or with null takes that away.
  void setReplica(int64_t index, Replica *replica);
  /// Notes that the replica has what is staged. Unless that is a change of
  /// rows, the host does not have its elements.
  void markReplicated(int64_t index) { slots[index].isReplicated = true; }

  /// `names` may be null, and is as for `tfimp_pair_variables`. `sibling` is
  /// the state of `source` if that is of the same model, and else null.
  bool share(tfimp_instance &source, const State *sibling,
             const char *const *names);

private:
  struct Slot {
    Shared<Variable> variable;
    /// What `read` returned.
    Shared<Value> seen;
    /// The staged value. Between calls it is the value before the current one,
    /// whose memory the next write reuses.
    Shared<Value> next;
    /// If `hasRows`, what is staged is only this change of `seen`.
    RowChange change;
    Replica *replica;
    bool hasRows;
    bool isReplicated;
    bool isStaged;
    bool isTouched;
    Slot *nextTouched;
  };

  /// Returns a slot, which `finish` will then visit.
  Slot &touch(int64_t index);

  void commitValue(Slot &slot);

  bool stageInitialValue(int64_t index, bool isNew = false);
  bool stageCounter(int64_t index, uint64_t position, uint64_t ownSequence);
  /// Whether two unseeded counters of one name are in the same sequence.
  bool isSameSequence(int64_t index, Variable &other) const;

  const CompiledModel &model;
  Error &error;
  Array<Slot> slots;
  Slot *touched = nullptr;
  int64_t lastFound = -1;
  /// The high half of the counters of the random ops that have no seed.
  uint64_t sequence = 0;
  /// The process that has drawn `sequence`, or 0 if none has.
  int drawingProcess = 0;
};

} // namespace tfimport::runtime

#endif // TFIMPORT_LIB_RUNTIME_HOSTED_STATE_H
