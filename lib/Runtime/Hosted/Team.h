//===- Team.h - The threads that work on one call ---------------*- C++ -*-===//

#ifndef TFIMPORT_LIB_RUNTIME_HOSTED_TEAM_H
#define TFIMPORT_LIB_RUNTIME_HOSTED_TEAM_H

#include "Interruption.h"
#include "Memory.h"

#include "TFImport/Runtime/ABI.h"

namespace tfimport::runtime {

/// Shares a call's parallel loops among the threads of a pool, and owns the
/// memory that each of them works in.
class Team {
public:
  /// `threads` is how many to use, or 0 for as many as the pool has.
  void setPool(const tfimp_thread_pool &pool, int32_t threads);
  void beginRun() { size = 0; }

  /// Does what `tfimpParallelFor` says.
  void run(Task task, void *closure, int64_t count, int64_t scratchBytes,
           Interruption &interruption, Error &error);

  /// Gives the threads' memory back to the system.
  void releaseMemory() {
    blocks.release();
    blockBytes = 0;
  }

private:
  int32_t getSize();

  tfimp_thread_pool pool = {};
  int32_t wantedSize = 1;
  /// How many threads this run has, or 0 until it first needs to know.
  int32_t size = 0;

  /// A block for each thread. A run never shrinks it, so that a thread's
  /// scratch stays in its own cache from kernel to kernel.
  Buffer blocks;
  int64_t blockBytes = 0;

  /// The last loop that one thread ran alone, and how often it did before.
  Task lastTask = nullptr;
  int64_t repeats = 0;
};

} // namespace tfimport::runtime

#endif // TFIMPORT_LIB_RUNTIME_HOSTED_TEAM_H
