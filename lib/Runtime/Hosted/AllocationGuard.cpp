//===- AllocationGuard.cpp - Survives a library's failed malloc -----------===//

#include "AllocationGuard.h"
#include "HostedCall.h"

#include <csetjmp>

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
  jmp_buf escape;
};
} // namespace

static constinit thread_local Guard *current = nullptr;

void *runtime::tfimpGuardedMalloc(size_t bytes) {
  return tfimpGuardedRealloc(nullptr, bytes);
}

void *runtime::tfimpGuardedRealloc(void *memory, size_t bytes) {
  bytes = bytes ? bytes : 1;
  Guard *guard = current;
  if (!guard)
    return realloc(memory, bytes);
  // A long algorithm can be interrupted only here, where it can be abandoned.
  if (!tfimpPoll(guard->call))
    longjmp(guard->escape, 1);
  Block *block = guard->find(memory);
  if (!block) {
    if (!guard->blocks.growTo(guard->blocks.size() + 1, guard->call->error))
      longjmp(guard->escape, 1);
    block = guard->blocks.end() - 1;
  }
  Budget &budget = getHosted(guard->call).budget;
  budget.refund(std::exchange(block->bytes, 0));
  if (!budget.charge(bytes))
    longjmp(guard->escape, 1);
  block->bytes = bytes;
  void *moved = realloc(memory, bytes);
  if (!moved) {
    reportOutOfMemory(guard->call->error, bytes);
    longjmp(guard->escape, 1);
  }
  return block->memory = moved;
}

void runtime::tfimpGuardedFree(void *memory) {
  if (Block *block = current ? current->find(memory) : nullptr)
    getHosted(current->call).budget.refund(std::exchange(*block, {}).bytes);
  free(memory);
}

/// The guard is another function's variable, so `longjmp` cannot undo changes
/// to it.
[[gnu::noinline]] static bool attempt(Guard &guard, void (*body)(void *),
                                      void *closure) {
  if (setjmp(guard.escape) != 0)
    return false;
  body(closure);
  return true;
}

bool runtime::guardAllocations(Call *call, void (*body)(void *),
                               void *closure) {
  Guard guard = {call};
  Guard *outer = std::exchange(current, &guard);
  bool succeeded = attempt(guard, body, closure);
  current = outer;
  if (!succeeded)
    for (const Block &block : guard.blocks)
      free(block.memory);
  return succeeded;
}
