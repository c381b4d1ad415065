//===- State.cpp - The variables of an instance ---------------------------===//

#include "State.h"
#include "../Core/Entropy.h"
#include "../Core/Validation.h"

#include "TFImport/Runtime/OpSupport.h"

#include <algorithm>
#include <unistd.h>

using namespace tfimport;
using namespace tfimport::runtime;

void runtime::unpackStrings(const void *packed,
                            std::span<tfimp_string> strings) {
  const auto *next = static_cast<const char *>(packed);
  for (tfimp_string &text : strings) {
    uint64_t size;
    memcpy(&size, next, sizeof size);
    text = {next + sizeof size, size_t(size)};
    next = text.data + size;
  }
}

/// Returns a number that no other instance has, in any process.
static uint64_t drawSequence() {
  uint64_t number;
  return getentropy(&number, sizeof number) == 0 ? number : readWeakEntropy();
}

bool State::initialize(uint64_t seed) {
  if (!slots.growTo(model.variable_count, error))
    return false;
  sequence = seed & ~TFIMP_SEED(0);
  for (int64_t index = 0; !seed && !drawingProcess && index < size(); ++index) {
    if (model.getVariable(index).flags & TFIMP_VARIABLE_UNSEEDED) {
      sequence = drawSequence();
      drawingProcess = system::getProcessId();
    }
  }
  for (Slot &slot : slots) {
    slot.variable = Shared<Variable>::create(error);
    if (!slot.variable)
      return false;
  }
  return true;
}

int64_t State::find(const char *name) {
  return findVariable(model, name, lastFound);
}

State::Slot &State::touch(int64_t index) {
  Slot &slot = slots[index];
  if (!std::exchange(slot.isTouched, true))
    slot.nextTouched = std::exchange(touched, &slot);
  return slot;
}

bool State::hasValue(int64_t index) {
  Slot &slot = touch(index);
  // A value that cannot be fetched is there all the same, and `read` fails.
  return slot.seen || !slot.variable->load(slot.seen, slot.replica, error) ||
         slot.seen;
}

const TensorView *State::read(int64_t index) {
  const TensorView *view = readSizes(index);
  Slot &slot = slots[index];
  return view && (!slot.replica ||
                  slot.variable->fetch(slot.seen, *slot.replica, error))
             ? view
             : nullptr;
}

const TensorView *State::readSizes(int64_t index) {
  Slot &slot = slots[index];
  const tfimp_tensor_info &info = *model.variables[index];
  if (!hasValue(index)) {
    reportUninitialized(info, error);
    return nullptr;
  }
  if (!slot.seen)
    return nullptr;
  // A model that shares the variable may allow it other shapes.
  const TensorView &view = slot.seen->getView();
  return checkType({"variable", info}, view, error) ? &view : nullptr;
}

Tensor *State::stage(int64_t index) {
  Slot &slot = touch(index);
  if (!slot.next.isUnique())
    slot.next = Shared<Value>::create(error);
  slot.isStaged = true;
  slot.isReplicated = false;
  return slot.next.get();
}

void *State::stageElements(int64_t index, const int64_t *shape) {
  const tfimp_tensor_info &info = *model.variables[index];
  Tensor *next = stage(index);
  return next && next->allocate(
                     {nullptr, shape, info.rank, DataType(info.dtype)},
                     StringForm::Bytes, error)
             ? next->getView().data
             : nullptr;
}

bool State::stageRows(int64_t index, int64_t length,
                      const TensorView &positions, const TensorView &rows,
                      const StringTable &strings) {
  Slot &slot = slots[index];
  RowChange &change = slot.change;
  change.length = length;
  const TensorView *current = read(index);
  Tensor *next = current ? stage(index) : nullptr;
  if (!next || !change.positions.copy(positions, error) ||
      !(current->type == DataType::String
            ? change.rows.copyFromHandles(
                  {rows.data, rows.shape, rows.rank, current->type}, strings,
                  error)
            : change.rows.copy(rows, error)))
    return false;
  // Committing must not fail, so there is room for a copy. Memory that is never
  // written costs nothing.
  return slot.hasRows =
             slot.variable->useColumn(slot.seen, [&](const Column &column) {
               return column.prepareCopy(*current, change, *next, error);
             });
}

bool State::stageInitialValue(int64_t index, bool isNew) {
  const CompiledVariable &info = model.getVariable(index);
  if (info.flags & TFIMP_VARIABLE_UNSEEDED)
    return stageCounter(index, 0, sequence);
  if (!info.initialData) {
    touch(index).next = {};
    slots[index].isStaged = true;
    return true;
  }
  TensorView initial = {const_cast<void *>(info.initialData), info.initialShape,
                        info.rank, DataType(info.dtype)};
  Tensor *tensor = stage(index);
  if (!tensor)
    return false;
  if (isNew && (info.flags & kIsReadOnly))
    return tensor->refer(initial, error);
  if (initial.type != DataType::String)
    return tensor->copy(initial, error);
  Buffer strings;
  initial.data =
      strings.reserve(getByteSize(initial, StringForm::Bytes), error);
  if (!initial.data)
    return false;
  if (info.flags & kHasPackedStrings)
    unpackStrings(info.initialData, getElements<tfimp_string>(initial));
  else
    std::ranges::fill(getElements<tfimp_string>(initial), tfimp_string{"", 0});
  return tensor->copy(initial, error);
}

bool State::stageInitialValues(bool areNew) {
  for (int64_t index = 0; index < slots.size(); ++index)
    if (!stageInitialValue(index, areNew))
      return false;
  return true;
}

bool State::stageCounter(int64_t index, uint64_t position,
                         uint64_t ownSequence) {
  auto *halves = static_cast<uint64_t *>(
      stageElements(index, model.variables[index]->shape));
  if (!halves)
    return false;
  halves[0] = position;
  halves[1] = ownSequence;
  return true;
}

bool State::stageCounter(int64_t index, uint64_t position) {
  const TensorView *counter = read(index);
  return counter &&
         stageCounter(index, position, getElements<uint64_t>(*counter)[1]);
}

bool State::stageSequencesAfterFork() {
  if (!drawingProcess || drawingProcess == system::getProcessId())
    return true;
  sequence = drawSequence();
  for (int64_t index = 0; index < slots.size(); ++index)
    if ((model.getVariable(index).flags & TFIMP_VARIABLE_UNSEEDED) &&
        !stageInitialValue(index))
      return false;
  drawingProcess = system::getProcessId();
  return true;
}

void State::commitValue(Slot &slot) {
  Column::Room room = {};
  Replica *writer = slot.isReplicated ? slot.replica : nullptr;
  if (slot.hasRows) {
    bool isInPlace = slot.variable->changeInPlace(slot.seen, slot.change);
    if (writer)
      std::exchange(writer, nullptr)->adopt(isInPlace ? slot.seen : slot.next);
    if (isInPlace)
      return;
    room =
        Column::fillCopy(slot.seen->getView(), slot.change, *slot.next.get());
  }
  slot.variable->exchange(slot.next, room, writer);
  // No call will write into the old value.
  if (model.getVariable(&slot - slots.begin()).flags & kIsReadOnly)
    slot.next = {};
}

void State::finish(bool commit) {
  while (touched) {
    Slot &slot = *std::exchange(touched, touched->nextTouched);
    if (slot.isStaged && commit)
      commitValue(slot);
    slot.isTouched = slot.isStaged = slot.hasRows = false;
    slot.seen = {};
  }
}

bool State::hasWrites() const {
  for (const Slot *slot = touched; slot; slot = slot->nextTouched)
    if (slot->isStaged)
      return true;
  return false;
}

void State::setReplica(int64_t index, Replica *replica) {
  Slot &slot = slots[index];
  if (Replica *old = std::exchange(slot.replica, replica))
    slot.variable->recall(*old);
}

/// Whether some value fits both declarations.
static bool areCompatible(const tfimp_tensor_info &a,
                          const tfimp_tensor_info &b) {
  if (a.dtype != b.dtype || a.rank != b.rank)
    return false;
  for (int32_t axis = 0; axis < a.rank; ++axis)
    if (a.shape[axis] >= 0 && b.shape[axis] >= 0 &&
        a.shape[axis] != b.shape[axis])
      return false;
  return true;
}

/// Whether `own` is the variable `index` of another model. In an object graph,
/// the numbers that tell equal names apart are by chance, so they do not count.
static bool isSameVariable(const CompiledVariable &own,
                           const tfimp_model &other, int32_t index) {
  const tfimp_variable_info *info = tfimp_get_variable_info(&other, index);
  if (!info || !*info->path || !*own.path)
    return strcmp(own.name, other.variables[index]->name) == 0;
  bool areNamed = !((own.flags | info->flags) & TFIMP_VARIABLE_UNNAMED);
  return strcmp(own.label, info->label) == 0 &&
         (areNamed || strcmp(own.path, info->path) == 0);
}

/// Returns the index of `own` in another model, or -1. The search starts after
/// `previous`, since two models tend to have their variables in one order.
static int64_t findSameVariable(const CompiledVariable &own,
                                const tfimp_model &other, int64_t &previous) {
  for (int64_t step = 1; step <= other.variable_count; ++step) {
    int64_t index = (previous + step) % other.variable_count;
    if (isSameVariable(own, other, index))
      return previous = index;
  }
  return -1;
}

bool State::isSameSequence(int64_t index, Variable &other) const {
  Shared<Value> own, theirs;
  return slots[index].variable->load(own, nullptr, error) &&
         other.load(theirs, nullptr, error) && own && theirs &&
         getNumElements(theirs->getView()) == 2 &&
         getElements<uint64_t>(own->getView())[1] ==
             getElements<uint64_t>(theirs->getView())[1];
}

Variable *State::exportVariable(int32_t request) const {
  Variable *variable = slots[request < 0 ? ~request : request].variable.get();
  if (request >= 0)
    variable->dropColumn();
  Shared<Value> value = variable->load();
  if (!value || !value->isBorrowed())
    return variable;
  // A call may be using the instance and its error.
  Error ownError;
  auto copy = Shared<Value>::create(ownError);
  if (!copy || !copy->copy(value->getView(), ownError))
    return nullptr;
  variable->replace(value, std::move(copy));
  return variable;
}

/// The first release asks for a variable by its index. Later ones give the
/// complement of that, to say that they know of `Variable::kLayout`.
static Variable *importVariable(tfimp_instance &source, int32_t index) {
  return static_cast<Variable *>(source.model->functions->export_variable(
      &source, source.model->version < 2 ? index : ~index));
}

bool State::share(tfimp_instance &source, const State *sibling,
                  const char *const *names) {
  // Everything is checked before anything changes.
  Array<Shared<Variable>> shared;
  if (!shared.growTo(slots.size(), error))
    return false;
  for (int64_t index = 0, previous = -1; index < slots.size(); ++index) {
    const CompiledVariable &info = model.getVariable(index);
    const char *name = names ? names[index] : nullptr;
    int64_t theirs = name ? findVariable(*source.model, name, previous)
                          : findSameVariable(info, *source.model, previous);
    if (theirs < 0 && name && *name)
      return error.set(TFIMP_INVALID_ARGUMENT,
                       "model '%s' has no variable '%s'", source.model->name,
                       name);
    if (theirs < 0)
      continue;
    if (!areCompatible(info, *source.model->variables[theirs]))
      return error.set(TFIMP_INVALID_ARGUMENT,
                       "variable '%s' has another type or shape in model '%s'",
                       info.name, source.model->name);
    Variable *variable = sibling ? sibling->slots[theirs].variable.get()
                                 : importVariable(source, theirs);
    if (!variable || variable->layout > Variable::kLayout)
      return error.set(TFIMP_INVALID_ARGUMENT,
                       "model '%s' keeps its variables in another form; "
                       "compile both models with one release",
                       source.model->name);
    // Instances that run at once would else draw the same numbers.
    if (!(info.flags & TFIMP_VARIABLE_UNSEEDED) ||
        isSameSequence(index, *variable))
      shared[index] = Shared<Variable>(variable);
  }
  for (int64_t index = 0; index < slots.size(); ++index) {
    Slot &slot = slots[index];
    if (!shared[index] || shared[index].get() == slot.variable.get())
      continue;
    if (slot.replica)
      slot.variable->recall(*slot.replica);
    slot.variable = shared[index];
  }
  return true;
}
