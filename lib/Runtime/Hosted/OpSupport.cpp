//===- OpSupport.cpp - The helpers of ops that need a heap ----------------===//

#include "TFImport/Runtime/OpSupport.h"
#include "HostedCall.h"

using namespace tfimport;
using namespace tfimport::runtime;

Scratch::Scratch(Call *call)
    : call(call), firstBuffer(getHosted(call).scratchInUse) {}

Scratch::~Scratch() {
  HostedCall &hosted = getHosted(call);
  while (hosted.scratchInUse > firstBuffer)
    hosted.memory.release(hosted.scratch[--hosted.scratchInUse]);
}

void *Scratch::allocate(int64_t count, int64_t elementBytes) {
  int64_t bytes;
  if (__builtin_mul_overflow(count, elementBytes, &bytes))
    bytes = -1;
  HostedCall &hosted = getHosted(call);
  if (!hosted.scratch.growTo(hosted.scratchInUse + 1, call->error))
    return nullptr;
  return hosted.memory.reserve(hosted.scratch[hosted.scratchInUse++], bytes);
}

std::string_view runtime::getString(Call *call, int64_t handle) {
  return getHosted(call).strings.get(handle);
}

bool runtime::internString(Call *call, std::string_view text, int64_t &handle) {
  return getHosted(call).strings.intern(text, handle, call->error);
}
