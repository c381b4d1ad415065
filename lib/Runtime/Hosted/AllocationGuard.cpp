//===- AllocationGuard.cpp - Survives a library's failed malloc -----------===//

#include "AllocationGuard.h"
#include "HostedCall.h"

using namespace tfimport;
using namespace tfimport::runtime;

namespace {
struct Block {
  void *memory;
  int64_t bytes;
};

struct Guard {
  /// Returns the element of `blocks` that holds `memory`, or null.
  Block *find(void *memory) const {
    for (Block &block : blocks)
      if (block.memory == memory)
        return &block;
    return nullptr;
  }

  Call *call;
  /// What has not been freed yet, and nulls. There are a few dozen at most.
  Array<Block> blocks;
};
} // namespace

static Guard *getGuard() {
  return static_cast<Guard *>(system::getAttemptContext());
}

void *runtime::tfimpGuardedMalloc(size_t bytes) {
  return tfimpGuardedRealloc(nullptr, bytes);
}

void *runtime::tfimpGuardedRealloc(void *memory, size_t bytes) {
  bytes = bytes ? bytes : 1;
  Guard *guard = getGuard();
  if (!guard)
    return realloc(memory, bytes);
  // A long algorithm can be interrupted only here, where it can be abandoned.
  if (!tfimpPoll(guard->call))
    system::abandonAttempt();
  Block *block = guard->find(memory);
  if (!block) {
    if (!guard->blocks.growTo(guard->blocks.size() + 1, guard->call->error))
      system::abandonAttempt();
    block = guard->blocks.end() - 1;
  }
  Budget &budget = getHosted(guard->call).budget;
  budget.refund(std::exchange(block->bytes, 0));
  if (!budget.charge(bytes))
    system::abandonAttempt();
  block->bytes = bytes;
  void *moved = realloc(memory, bytes);
  if (!moved) {
    reportOutOfMemory(guard->call->error, bytes);
    system::abandonAttempt();
  }
  return block->memory = moved;
}

void runtime::tfimpGuardedFree(void *memory) {
  Guard *guard = getGuard();
  if (Block *block = guard ? guard->find(memory) : nullptr)
    getHosted(guard->call).budget.refund(std::exchange(*block, {}).bytes);
  free(memory);
}

bool runtime::guardAllocations(Call *call, void (*body)(void *),
                               void *closure) {
  Guard guard = {call};
  bool succeeded = system::attempt(body, closure, &guard);
  if (!succeeded)
    for (const Block &block : guard.blocks)
      free(block.memory);
  return succeeded;
}
