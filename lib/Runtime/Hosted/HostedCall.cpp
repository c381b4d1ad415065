//===- HostedCall.cpp - A call that has a heap and threads ----------------===//

#include "HostedCall.h"
#include "../Core/Dispatch.h"
#include "../Core/Validation.h"

#include "TFImport/Runtime/OpSupport.h"

#include <algorithm>

using namespace tfimport;
using namespace tfimport::runtime;

/// Memory goes back after so many runs in a row that have needed less than half
/// of it, and have left at least so much unused.
static constexpr int64_t kSmallRunsBeforeRelease = 16;
static constexpr int64_t kMinReleasedBytes = 1 << 20;

bool HostedCall::run(const CompiledEntry &newEntry, const tfimp_tensor *sources,
                     tfimp_tensor *newDestinations) {
  EntryPoint function = chooseVariant(newEntry, error);
  if (!function)
    return false;
  entry = &newEntry;
  destinations = newDestinations;
  notedCount = 0;
  team.beginRun();
  budget.beginRun();
  strings.clear();
  bool succeeded = compute(function, sources);
  endRun();
  return succeeded;
}

void HostedCall::endRun() {
  for (SlotMemory::Slot &slot : slots)
    memory.release(slot);
  if (error.getStatus() == TFIMP_OUT_OF_MEMORY)
    releaseTemporaries();
  memory.endRun();

  int64_t needed = budget.getPeak();
  heldBytes = std::max(heldBytes, needed);
  bool isSmall = heldBytes - needed >= std::max(needed, kMinReleasedBytes);
  smallRuns = isSmall ? smallRuns + 1 : 0;
}

void HostedCall::releaseTemporaries() {
  memory.releaseChunk();
  team.releaseMemory();
  strings.release();
  text.release();
  for (Array<Tensor> *handles : {&inputs, &stateHandles})
    for (Tensor &tensor : *handles)
      tensor.getBuffer().release();
}

int64_t HostedCall::releaseResults(bool areBound) {
  int64_t spared = 0;
  for (Output &output : outputs) {
    for (Buffer *buffer : {&output.result.getBuffer(), &output.spare,
                           &output.handles.getBuffer()}) {
      if (areBound &&
          findOverlappingInput(buffer->getData(), buffer->getCapacity()))
        spared += buffer->getCapacity();
      else
        buffer->release();
    }
  }
  return spared;
}

void HostedCall::releaseMemory() {
  releaseTemporaries();
  releaseResults(/*areBound=*/false);
  heldBytes = smallRuns = 0;
}

bool HostedCall::compute(EntryPoint function, const tfimp_tensor *sources) {
  // The last run's results may be inputs, so they go only once those are known,
  // and only in a run that the caller has asked for.
  bool shrinks = smallRuns >= kSmallRunsBeforeRelease &&
                 entry != model.initializer && entry != model.deriver;
  if (shrinks)
    releaseTemporaries();
  if (!checkInputs(*entry, sources, /*hasDevice=*/device, error) ||
      !bindInputs(sources))
    return false;
  if (shrinks) {
    heldBytes = releaseResults(/*areBound=*/true);
    smallRuns = 0;
  }
  if (!bindOutputs() || !tfimpPoll(this))
    return false;

  // The init op runs on the host, so that a new instance leaves a GPU alone.
  bool usesDevice = device && entry != model.initializer;
  if (usesDevice && !device->begin(sources, destinations))
    return false;
  if (!function(this, inputViews.begin()) && error.getStatus() == TFIMP_OK)
    error.set(TFIMP_MODEL_ERROR, "the model failed with no reason");
  if (usesDevice)
    device->finish();
  return error.getStatus() == TFIMP_OK && deliverOutputs();
}

bool HostedCall::bindInputs(const tfimp_tensor *sources) {
  if (!inputs.growTo(entry->input_count, error) ||
      !inputViews.growTo(entry->input_count, error))
    return false;
  for (int32_t i = 0; i < entry->input_count; ++i) {
    TensorView source = getView(sources[i]);
    source.type = DataType(entry->inputs[i]->dtype);
    // The shape is copied, since it may be that of an earlier output.
    if (!(source.type == DataType::String
              ? budget.charge(getByteSize(source, StringForm::Handles)) &&
                    inputs[i].copyToHandles(source, strings, error)
              : inputs[i].refer(source, error)))
      return false;
    inputViews[i] = inputs[i].getView();
  }
  return true;
}

bool HostedCall::bindOutputs() {
  if (!outputs.growTo(entry->output_count, error) ||
      !outputOrder.growTo(entry->output_count, error))
    return false;
  int32_t *first = outputOrder.begin(), *last = first;
  for (int32_t i = 0; i < entry->output_count; ++i) {
    const tfimp_tensor_info &info = *entry->outputs[i];
    if (!checkPresent(info, destinations[i], error))
      return false;
    outputs[i].isAllocated = false;
    outputs[i].neighbor = -1;
    if (isCallersBuffer(destinations[i]) && destinations[i].capacity > 0 &&
        std::count(info.shape, info.shape + info.rank, 0) == 0)
      *last++ = i;
  }
  // No two outputs overlap if each ends before the next begins.
  std::sort(first, last, [&](int32_t a, int32_t b) {
    return std::less<>()(destinations[a].data, destinations[b].data);
  });
  for (int32_t *at = first; at + 1 < last; ++at)
    outputs[at[0]].neighbor = at[1];
  return true;
}

const tfimp_tensor_info *HostedCall::findOverlappingInput(const void *data,
                                                          int64_t bytes) const {
  return runtime::findOverlappingInput(data, bytes, *entry, inputViews.begin());
}

void *HostedCall::allocateOutput(int64_t index, const int64_t *shape,
                                 bool isComputedOnDevice) {
  void *data = placeOutput(index, shape);
  if (!data || !device)
    return data;
  const tfimp_tensor_info &info = *entry->outputs[index];
  int64_t bytes = getByteSize({data, shape, info.rank, DataType(info.dtype)},
                              StringForm::Handles);
  return device->routeOutput(index, data, bytes, isComputedOnDevice);
}

void *HostedCall::placeOutput(int64_t index, const int64_t *shape) {
  const tfimp_tensor_info &info = *entry->outputs[index];
  const tfimp_tensor &destination = destinations[index];
  TensorView value = {destination.data, shape, info.rank, DataType(info.dtype)};
  if (!checkDestination({"output", info, /*hasDevice=*/device != nullptr},
                        destination, value, error))
    return nullptr;

  Output &output = outputs[index];
  output.isAllocated = true;
  if (output.neighbor >= 0 &&
      !checkEndsBefore(info, value, *entry->outputs[output.neighbor],
                       destinations[output.neighbor].data, error))
    return nullptr;
  if (value.type != DataType::String && isCallersBuffer(destination)) {
    if (!checkApart(info, value.data, getByteSize(value, StringForm::Bytes),
                    *entry, inputViews.begin(), error))
      return nullptr;
    return output.result.refer(value, error) ? value.data : nullptr;
  }

  if (isOnDevice(destination)) {
    value.data =
        device->reserveOutput(index, getByteSize(value, StringForm::Bytes));
    return value.data && output.result.refer(value, error) ? value.data
                                                           : nullptr;
  }

  Buffer &buffer = output.result.getBuffer();
  if (findOverlappingInput(buffer.getData(), buffer.getCapacity()))
    buffer.swap(output.spare);
  Tensor &written =
      value.type == DataType::String ? output.handles : output.result;
  if (!budget.charge(getByteSize(value, StringForm::Handles)) ||
      !written.allocate(value, StringForm::Handles, error))
    return nullptr;
  return written.getView().data;
}

/// Returns the size of a copy of the strings that `handles` stand for.
static int64_t countBytes(const TensorView &handles,
                          const StringTable &strings) {
  int64_t bytes = 0;
  for (int64_t handle : getElements<const int64_t>(handles))
    if (__builtin_add_overflow(
            bytes, sizeof(tfimp_string) + strings.get(handle).size() + 1,
            &bytes))
      return -1;
  return bytes;
}

bool HostedCall::deliverOutputs() {
  for (int32_t i = 0; i < entry->output_count; ++i) {
    Output &output = outputs[i];
    if (!output.isAllocated)
      return error.set(TFIMP_MODEL_ERROR, "the model did not write output '%s'",
                       entry->outputs[i]->name);
    const TensorView &handles = output.handles.getView();
    if (entry->outputs[i]->dtype == TFIMP_STRING &&
        !(budget.charge(countBytes(handles, strings)) &&
          output.result.copyFromHandles(handles, strings, error)))
      return false;
  }
  for (int32_t i = 0; i < entry->output_count; ++i)
    deliver(outputs[i].result.getView(), destinations[i]);
  return true;
}

const TensorView *HostedCall::readState(int64_t index) {
  if (index >= state.size())
    return &derived.get(index).getView();
  const TensorView *value = state.read(index);
  if (!value || value->type != DataType::String)
    return value;
  // Growing only once keeps the views of earlier reads in place.
  if (!stateHandles.growTo(state.size(), error) ||
      !stateHandles[index].copyToHandles(*value, strings, error))
    return nullptr;
  return &stateHandles[index].getView();
}

void *HostedCall::allocateState(int64_t index, const int64_t *shape) {
  const tfimp_tensor_info &info = *model.variables[index];
  TensorView value = {nullptr, shape, info.rank, DataType(info.dtype)};
  if (index < state.size())
    return budget.charge(getByteSize(value, StringForm::Bytes))
               ? state.stageElements(index, shape)
               : nullptr;
  Tensor &weights = derived.get(index);
  return weights.allocate(value, StringForm::Bytes, error)
             ? weights.getView().data
             : nullptr;
}

bool HostedCall::writeState(int64_t index, const TensorView &value) {
  if (index >= state.size())
    return derived.get(index).copy(value, error);
  if (!budget.charge(value.type == DataType::String
                         ? countBytes(value, strings)
                         : getByteSize(value, StringForm::Bytes)))
    return false;
  Tensor *next = state.stage(index);
  return next && (value.type == DataType::String
                      ? next->copyFromHandles(value, strings, error)
                      : next->copy(value, error));
}
