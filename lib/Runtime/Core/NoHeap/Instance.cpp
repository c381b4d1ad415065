//===- Instance.cpp - An instance in the caller's memory ------------------===//
//
// A model that is compiled with `--no-heap` links this file, and nothing of
// lib/Runtime/Hosted.
//
//===----------------------------------------------------------------------===//

#include "../BareMetal.h"
#include "../Call.h"
#include "../Dispatch.h"
#include "../Entropy.h"
#include "../Turnstile.h"
#include "../Validation.h"

#include "TFImport/Runtime/NoHeap.h"
#include "TFImport/Runtime/OpSupport.h"

#include <new>
#include <utility>

using namespace tfimport;
using namespace tfimport::runtime;

static TensorView getView(const tfimp_tensor_info &info, void *data) {
  return {data, info.shape, info.rank, DataType(info.dtype)};
}

static int64_t getBytes(const TensorView &tensor) {
  return getByteSize(tensor, StringForm::Bytes);
}

namespace {

/// It owns nothing, so it is never destroyed.
class PlacedInstance : public tfimp_instance, public Call {
public:
  PlacedInstance(const tfimp_model &model, const MemoryLayout &layout);

  static PlacedInstance &of(Call *call) {
    return *static_cast<PlacedInstance *>(call);
  }

  /// Calls a member, and commits the variables that it wrote if it succeeds.
  template <auto member, typename... Arguments>
  static tfimp_status transact(tfimp_instance *base, Arguments... arguments) {
    auto *instance = static_cast<PlacedInstance *>(base);
    if (!instance->turnstile.enter())
      return TFIMP_BUSY;
    instance->error.clear();
    instance->finish(/*commit=*/(instance->*member)(arguments...));
    return instance->turnstile.leave(instance->error.getStatus());
  }

  bool runEntry(const tfimp_entry *entry, const tfimp_tensor *inputs,
                int32_t inputCount, tfimp_tensor *outputs, int32_t outputCount,
                const tfimp_run_options *options);
  bool getVariable(const char *name, tfimp_tensor *value);
  bool setVariable(const char *name, const tfimp_tensor *value);
  bool resetVariables();
  bool useCheckpoint(const char *) {
    return error.set(TFIMP_INVALID_ARGUMENT,
                     "a model with no heap cannot use checkpoints");
  }
  /// Such a model has no custom ops.
  bool setOpHandler(tfimp_op_function, void *) { return true; }
  bool shareVariables(tfimp_instance *) {
    return error.set(TFIMP_INVALID_ARGUMENT,
                     "a model with no heap cannot share its variables");
  }
  bool pairVariables(tfimp_instance *source, const char *const *) {
    return shareVariables(source);
  }
  /// Its memory is the caller's.
  bool releaseMemory() { return true; }
  bool setThreadPool(const tfimp_thread_pool *pool) {
    return !pool || error.set(TFIMP_INVALID_ARGUMENT,
                              "a model with no heap uses no threads");
  }

  /// Returns the index of a variable, or -1.
  int64_t findVariable(const char *name) {
    return runtime::findVariable(*model, name, lastFound);
  }
  bool hasValue(int64_t index) const { return variables[index].hasValue; }
  const TensorView *readVariable(int64_t index);
  /// Returns where the variable's next value goes.
  void *stageVariable(int64_t index) {
    variables[index].isStaged = true;
    return variables[index].next;
  }
  void stageVariable(int64_t index, const void *data);

  Turnstile turnstile;
  /// Any thread may set it, and so may a signal handler.
  std::atomic<bool> isCancelled = false;
  void **slotData;
  void *taskScratch;
  tfimp_tensor *results = nullptr;

private:
  template <typename T>
  T *locate(int64_t offset) {
    return reinterpret_cast<T *>(reinterpret_cast<char *>(this) + offset);
  }
  bool checkResult(Subject subject, const tfimp_tensor &tensor);
  bool bindOutput(const tfimp_entry &entry, int32_t index);
  /// Runs the init op, unless that has succeeded.
  bool prepareVariables();
  void finish(bool commit);

  TensorView *arguments;
  PlacedVariable *variables;
  int64_t lastFound = -1;
  /// The high half of the counters of the random ops that have no seed.
  uint64_t sequence = readWeakEntropy();
  /// The init op, while it has yet to run.
  const CompiledEntry *pendingInitOp = nullptr;
};

static_assert(sizeof(PlacedInstance) <=
              (kIsBareMetal ? kBareMetalInstanceBytes : kPlacedInstanceBytes));

} // namespace

PlacedInstance::PlacedInstance(const tfimp_model &model,
                               const MemoryLayout &layout)
    : tfimp_instance{&model}, slotData(locate<void *>(layout.slots)),
      taskScratch(locate<void>(layout.scratch)),
      arguments(locate<TensorView>(layout.inputs)),
      variables(locate<PlacedVariable>(layout.variables)) {
  const int64_t *buffer = layout.buffers;
  for (int64_t i = 0; i < layout.slotCount; ++i)
    slotData[i] = locate<void>(*buffer++);
  for (int32_t i = 0; i < model.variable_count; ++i, buffer += 2)
    variables[i] = {getView(*model.variables[i], locate<void>(buffer[0])),
                    locate<void>(buffer[1])};
  // The next use of the variables meets a failure again, and reports it.
  resetVariables();
  error.clear();
}

bool PlacedInstance::prepareVariables() {
  if (!pendingInitOp)
    return true;
  EntryPoint function = chooseVariant(*pendingInitOp, error);
  notedCount = 0;
  isCancelled.store(false, std::memory_order_relaxed);
  bool hasRun = function && function(this, arguments);
  finish(/*commit=*/hasRun);
  if (hasRun)
    pendingInitOp = nullptr;
  return hasRun || error.append(" (running the init op)");
}

bool PlacedInstance::checkResult(Subject subject, const tfimp_tensor &tensor) {
  TensorView value = getView(subject.info, tensor.data);
  if (!isCallersBuffer(tensor) && getBytes(value) > 0)
    return error.set(TFIMP_INVALID_ARGUMENT,
                     "%s '%s' has no buffer, and the model has no heap",
                     subject.kind, subject.info.name);
  return checkDestination(subject, tensor, value, error);
}

bool PlacedInstance::bindOutput(const tfimp_entry &entry, int32_t index) {
  const tfimp_tensor_info &info = *entry.outputs[index];
  if (!checkPresent(info, results[index], error) ||
      !checkResult({"output", info}, results[index]))
    return false;
  TensorView value = getView(info, results[index].data);
  if (!checkApart(info, value.data, getBytes(value), entry, arguments, error))
    return false;
  for (int32_t i = 0; getBytes(value) > 0 && i < index; ++i) {
    const tfimp_tensor_info &other = *entry.outputs[i];
    TensorView earlier = getView(other, results[i].data);
    if (getBytes(earlier) > 0 &&
        !(checkEndsBefore(info, value, other, earlier.data, error) &&
          checkEndsBefore(other, earlier, info, value.data, error)))
      return false;
  }
  deliver(value, results[index]);
  return true;
}

bool PlacedInstance::runEntry(const tfimp_entry *entry,
                              const tfimp_tensor *inputs, int32_t inputCount,
                              tfimp_tensor *outputs, int32_t outputCount,
                              const tfimp_run_options *options) {
  if (options)
    return error.set(TFIMP_INVALID_ARGUMENT,
                     "a model with no heap takes no options");
  if (!checkEntry(*model, entry, inputs ? inputCount : 0,
                  outputs ? outputCount : 0, error))
    return false;
  EntryPoint function =
      chooseVariant(*static_cast<const CompiledEntry *>(entry), error);
  if (!function || !prepareVariables())
    return false;
  for (int32_t i = 0; i < entry->input_count; ++i) {
    if (!checkSource({"input", *entry->inputs[i]}, inputs[i], error))
      return false;
    arguments[i] = getView(*entry->inputs[i], inputs[i].data);
  }
  results = outputs;
  for (int32_t i = 0; i < entry->output_count; ++i)
    if (!bindOutput(*entry, i))
      return false;
  notedCount = 0;
  isCancelled.store(false, std::memory_order_relaxed);
  return function(this, arguments);
}

const TensorView *PlacedInstance::readVariable(int64_t index) {
  if (variables[index].hasValue)
    return &variables[index].value;
  reportUninitialized(*model->variables[index], error);
  return nullptr;
}

void PlacedInstance::stageVariable(int64_t index, const void *data) {
  void *next = stageVariable(index);
  if (int64_t bytes = getBytes(variables[index].value))
    memcpy(next, data, bytes);
}

void PlacedInstance::finish(bool commit) {
  for (int32_t i = 0; i < model->variable_count; ++i) {
    PlacedVariable &variable = variables[i];
    if (!std::exchange(variable.isStaged, false) || !commit)
      continue;
    std::swap(variable.value.data, variable.next);
    variable.hasValue = true;
  }
}

bool PlacedInstance::getVariable(const char *name, tfimp_tensor *value) {
  if (!prepareVariables())
    return false;
  int64_t index = checkVariable(*model, name, value, lastFound, error);
  const TensorView *current = index < 0 ? nullptr : readVariable(index);
  if (!current || !checkResult({"variable", *model->variables[index]}, *value))
    return false;
  deliver(*current, *value);
  return true;
}

bool PlacedInstance::setVariable(const char *name, const tfimp_tensor *value) {
  int64_t index = checkVariable(*model, name, value, lastFound, error);
  if (index < 0 || !prepareVariables() ||
      !checkSource({"variable", *model->variables[index]}, *value, error))
    return false;
  stageVariable(index, value->data);
  return true;
}

bool PlacedInstance::resetVariables() {
  const auto &compiled = *static_cast<const CompiledModel *>(model);
  const uint64_t counter[] = {0, sequence};
  for (int32_t i = 0; i < model->variable_count; ++i) {
    variables[i].hasValue = false;
    const CompiledVariable &info = compiled.getVariable(i);
    if (info.flags & TFIMP_VARIABLE_UNSEEDED)
      stageVariable(i, counter);
    else if (info.initialData)
      stageVariable(i, info.initialData);
  }
  finish(/*commit=*/true);
  pendingInitOp = compiled.initializer;
  return prepareVariables();
}

//===----------------------------------------------------------------------===//
// What generated code and ops call
//===----------------------------------------------------------------------===//

void *runtime::tfimpReserve(Call *call, int64_t slot, int64_t) {
  return PlacedInstance::of(call).slotData[slot];
}

void runtime::tfimpRelease(Call *, int64_t) {}

void runtime::tfimpSwapSlots(Call *call, int64_t first, int64_t second) {
  void **slots = PlacedInstance::of(call).slotData;
  std::swap(slots[first], slots[second]);
}

void *runtime::tfimpAllocateOutput(Call *call, int64_t index, const int64_t *) {
  // An empty output needs no buffer, but null would mean a failure.
  void *data = PlacedInstance::of(call).results[index].data;
  return data ? data : call;
}

const TensorView *runtime::tfimpReadState(Call *call, int64_t index) {
  return PlacedInstance::of(call).readVariable(index);
}

bool runtime::tfimpWriteState(Call *call, int64_t index,
                              const TensorView *value) {
  PlacedInstance::of(call).stageVariable(index, value->data);
  return true;
}

void *runtime::tfimpAllocateState(Call *call, int64_t index, const int64_t *) {
  return PlacedInstance::of(call).stageVariable(index);
}

bool runtime::hasState(Call *call, const char *name) {
  PlacedInstance &instance = PlacedInstance::of(call);
  int64_t index = instance.findVariable(name);
  return index >= 0 && instance.hasValue(index);
}

/// Variables have static shapes here, so their length stays.
bool runtime::writeStateRows(Call *call, const char *name, int64_t,
                             const TensorView &positions,
                             const TensorView &rows) {
  PlacedInstance &instance = PlacedInstance::of(call);
  int64_t index = instance.findVariable(name);
  const TensorView *current = instance.readVariable(index);
  if (!current)
    return false;
  instance.stageVariable(index, current->data);
  TensorView next = *current;
  next.data = instance.stageVariable(index);
  copyRows(rows, positions, next);
  return true;
}

/// Any other string would have been made on the heap.
std::string_view runtime::getString(Call *, int64_t) { return ""; }

void runtime::tfimpParallelFor(Call *call, Task task, void *closure,
                               int64_t count, int64_t scratchBytes) {
  void *scratch = PlacedInstance::of(call).taskScratch;
  if (scratchBytes >= int64_t{sizeof(LoopNotes)})
    *static_cast<LoopNotes *>(scratch) = {.threads = 1};
  if (count > 0)
    task(closure, scratch, 0, count);
}

/// There is no clock here, so only `tfimp_cancel` interrupts a run.
bool runtime::tfimpPoll(Call *call) {
  return !PlacedInstance::of(call).isCancelled.load(
             std::memory_order_relaxed) ||
         reportCancelled(call->error);
}

//===----------------------------------------------------------------------===//
// The C interface
//===----------------------------------------------------------------------===//

tfimp_instance *runtime::tfimpCreateIn(const tfimp_model *model,
                                       const MemoryLayout *layout, void *memory,
                                       size_t size) {
  if (!memory || size < uint64_t(layout->bytes))
    return nullptr;
  size_t padding = -reinterpret_cast<uintptr_t>(memory) %
                   (kIsBareMetal ? kBareMetalAlignment : kBufferAlignment);
  return new (static_cast<char *>(memory) + padding)
      PlacedInstance(*model, *layout);
}

constinit const tfimp_functions runtime::tfimpFunctions = {
    .create = [](const tfimp_model *,
                 const tfimp_options *) -> tfimp_instance * { return nullptr; },
    .destroy = [](tfimp_instance *) {},
    .error =
        [](const tfimp_instance *base) {
          const auto *instance = static_cast<const PlacedInstance *>(base);
          return instance->turnstile.explain(instance->error);
        },
    .run = PlacedInstance::transact<&PlacedInstance::runEntry>,
    .get_variable = PlacedInstance::transact<&PlacedInstance::getVariable>,
    .set_variable = PlacedInstance::transact<&PlacedInstance::setVariable>,
    .reset_variables =
        PlacedInstance::transact<&PlacedInstance::resetVariables>,
    .share_variables =
        PlacedInstance::transact<&PlacedInstance::shareVariables>,
    .export_variable = [](tfimp_instance *, int32_t) -> void * {
      return nullptr;
    },
    .save_variables = PlacedInstance::transact<&PlacedInstance::useCheckpoint>,
    .restore_variables =
        PlacedInstance::transact<&PlacedInstance::useCheckpoint>,
    .set_op_handler = PlacedInstance::transact<&PlacedInstance::setOpHandler>,
    .cancel =
        [](tfimp_instance *instance) {
          static_cast<PlacedInstance *>(instance)->isCancelled = true;
        },
    .thread_pool = nullptr,
    .set_thread_pool = PlacedInstance::transact<&PlacedInstance::setThreadPool>,
    .pair_variables = PlacedInstance::transact<&PlacedInstance::pairVariables>,
    .release_memory = PlacedInstance::transact<&PlacedInstance::releaseMemory>,
    .wait = [](tfimp_instance *) -> tfimp_status { return TFIMP_OK; },
};
