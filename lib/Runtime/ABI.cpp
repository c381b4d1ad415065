//===- ABI.cpp - What generated code calls --------------------------------===//

#include "TFImport/Runtime/ABI.h"
#include "Call.h"

#include <cinttypes>

using namespace tfimport;
using namespace tfimport::runtime;

void *runtime::tfimpReserve(Call *call, int64_t slot, int64_t bytes) {
  if (!call->slots.growTo(slot + 1, call->error))
    return nullptr;
  return call->slots[slot].reserve(bytes, call->error);
}

void runtime::tfimpSwapSlots(Call *call, int64_t first, int64_t second) {
  // A slot that cannot be added here fails the call when the entry returns.
  if (call->slots.growTo((first > second ? first : second) + 1, call->error))
    call->slots[first].swap(call->slots[second]);
}

void *runtime::tfimpAllocateOutput(Call *call, int64_t index,
                                   const int64_t *shape) {
  return call->allocateOutput(index, shape);
}

const TensorView *runtime::tfimpReadState(Call *call, int64_t index) {
  return call->readState(index);
}

bool runtime::tfimpWriteState(Call *call, int64_t index,
                              const TensorView *value) {
  return call->writeState(index, *value);
}

void *runtime::tfimpAllocateState(Call *call, int64_t index,
                                  const int64_t *shape) {
  return call->state.stageElements(index, shape);
}

void runtime::tfimpNoteValue(Call *call, int64_t value) {
  if (call->notedCount < Call::kMaxNotedValues)
    call->notedValues[call->notedCount++] = value;
}

void runtime::tfimpFail(Call *call, const char *message) {
  int notedCount = std::exchange(call->notedCount, 0);
  call->error.set(TFIMP_MODEL_ERROR, "%s", "");
  for (const char *at = message; *at; ++at) {
    if (at[0] == '{' && at[1] >= '0' && at[1] <= '9') {
      char *end;
      long index = strtol(at + 1, &end, 10);
      if (*end == '}' && index < notedCount) {
        call->error.append("%" PRId64, call->notedValues[index]);
        at = end;
        continue;
      }
    }
    call->error.append("%c", *at);
  }
}

void runtime::tfimpBlame(Call *call, const char *node) {
  if (*node)
    call->error.addContext(node);
}

bool runtime::tfimpPoll(Call *call) {
  if (call->interruption.poll())
    return call->interruption.report(call->error);
  return call->error.getStatus() == TFIMP_OK;
}

void runtime::tfimpCountFlops(Call *call, int64_t flops) {
  call->flops = flops;
}

void runtime::tfimpEndStep(Call *call, const char *node, const char *symbol) {
  tfimp_step step = {node, symbol, std::exchange(call->flops, 0)};
  if (call->options.after_step)
    call->options.after_step(call->options.context, &step);
}
