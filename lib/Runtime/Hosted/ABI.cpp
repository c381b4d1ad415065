//===- ABI.cpp - What generated code calls --------------------------------===//

#include "TFImport/Runtime/ABI.h"
#include "HostedCall.h"

using namespace tfimport;
using namespace tfimport::runtime;

void *runtime::tfimpReserve(Call *call, int64_t slot, int64_t bytes) {
  HostedCall &hosted = getHosted(call);
  if (!hosted.slots.growTo(slot + 1, call->error))
    return nullptr;
  return hosted.memory.reserve(hosted.slots[slot], bytes);
}

void runtime::tfimpRelease(Call *call, int64_t slot) {
  HostedCall &hosted = getHosted(call);
  if (slot < hosted.slots.size())
    hosted.memory.release(hosted.slots[slot]);
}

void runtime::tfimpSwapSlots(Call *call, int64_t first, int64_t second) {
  Array<SlotMemory::Slot> &slots = getHosted(call).slots;
  // A slot that cannot be added here fails the call when the entry returns.
  if (slots.growTo((first > second ? first : second) + 1, call->error))
    slots[first].swap(slots[second]);
}

void *runtime::tfimpAllocateOutput(Call *call, int64_t index,
                                   const int64_t *shape) {
  return getHosted(call).allocateOutput(index, shape);
}

const TensorView *runtime::tfimpReadState(Call *call, int64_t index) {
  return getHosted(call).readState(index);
}

const TensorView *runtime::tfimpReadStateSizes(Call *call, int64_t index) {
  return getHosted(call).state.readSizes(index);
}

bool runtime::tfimpWriteState(Call *call, int64_t index,
                              const TensorView *value) {
  return getHosted(call).writeState(index, *value);
}

void *runtime::tfimpAllocateState(Call *call, int64_t index,
                                  const int64_t *shape) {
  return getHosted(call).allocateState(index, shape);
}

bool runtime::tfimpPoll(Call *call) {
  Interruption &interruption = getHosted(call).interruption;
  if (interruption.poll())
    return interruption.report(call->error);
  return call->error.getStatus() == TFIMP_OK;
}

bool runtime::hasState(Call *call, const char *name) {
  State &state = getHosted(call).state;
  int64_t index = state.find(name);
  return index >= 0 && state.hasValue(index);
}

bool runtime::writeStateRows(Call *call, const char *name, int64_t length,
                             const TensorView &positions,
                             const TensorView &rows) {
  State &state = getHosted(call).state;
  return state.stageRows(state.find(name), length, positions, rows,
                         getHosted(call).strings);
}
