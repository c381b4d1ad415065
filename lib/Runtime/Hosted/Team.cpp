//===- Team.cpp - The threads that work on one call -----------------------===//
//
// A loop is cut into a share for each thread, so that from kernel to kernel a
// thread tends to meet the data that is in its cache. A thread claims its share
// piece by piece, and then pieces from the ends of the others'. So the loop
// never waits for a thread that has yet to start, and each thread goes through
// its own items without a gap, which lets one item reuse the scratch of the
// last.
//
//===----------------------------------------------------------------------===//

#include "Team.h"
#include "HostedCall.h"
#include "ThreadPool.h"

#include <algorithm>
#include <utility>

using namespace tfimport;
using namespace tfimport::runtime;

/// The smallest piece, as a part of a share.
static constexpr int64_t kPiecesPerShare = 16;
/// A thread looks for an interruption after this many items. An item of a
/// kernel takes a microsecond or more.
static constexpr int64_t kItemsPerPoll = 4;

/// Returns how this thread rounds, and whether it flushes denormals.
static uint64_t getFloatMode() {
#if defined(__x86_64__)
  constexpr unsigned kRaisedExceptions = 0x3f;
  return __builtin_ia32_stmxcsr() & ~kRaisedExceptions;
#elif defined(__aarch64__)
  return __builtin_arm_rsr64("fpcr");
#else
  return 0;
#endif
}

static void setFloatMode([[maybe_unused]] uint64_t mode) {
#if defined(__x86_64__)
  __builtin_ia32_ldmxcsr(mode);
#elif defined(__aarch64__)
  __builtin_arm_wsr64("fpcr", mode);
#endif
}

namespace {

/// The start of a thread's block. Its scratch follows, at `kFalseSharingBytes`.
struct Share {
  /// Returns how many more items the caller may run, or 0.
  int64_t claim(int64_t smallestPiece);

  std::atomic<int64_t> unclaimed;
  /// Only the owner uses the first. Other threads move the second down.
  int64_t begin;
  std::atomic<int64_t> end;
};

struct Loop {
  char *getBlock(int32_t thread) const { return blocks + thread * blockBytes; }
  Share &getShare(int32_t thread) const {
    return *reinterpret_cast<Share *>(getBlock(thread));
  }

  void join(int32_t thread, int64_t repeats) const {
    new (getBlock(thread) + kFalseSharingBytes) LoopNotes{0, repeats, threads};
  }

  /// Runs the items `[begin, end)`. Returns false if the call is interrupted.
  bool runRange(int32_t thread, int64_t begin, int64_t end) const;
  void divide();
  /// Runs pieces until none is unclaimed.
  void work(int32_t thread) const;

  Task task;
  void *closure;
  int64_t count;
  int32_t threads;
  char *blocks;
  int64_t blockBytes;
  Interruption &interruption;
  /// The caller's `getFloatMode`.
  uint64_t mode;
};

} // namespace

int64_t Share::claim(int64_t smallestPiece) {
  constexpr auto relaxed = std::memory_order_relaxed;
  for (int64_t left = unclaimed.load(relaxed); left > 0;) {
    int64_t piece = std::min(left, std::max(left / 2, smallestPiece));
    if (unclaimed.compare_exchange_weak(left, left - piece, relaxed))
      return piece;
  }
  return 0;
}

bool Loop::runRange(int32_t thread, int64_t begin, int64_t end) const {
  for (; begin < end; begin += kItemsPerPoll) {
    if (interruption.poll())
      return false;
    task(closure, getBlock(thread) + kFalseSharingBytes, begin,
         std::min(begin + kItemsPerPoll, end));
  }
  return true;
}

void Loop::divide() {
  int64_t end = 0;
  for (int32_t thread = 0; thread < threads; ++thread) {
    int64_t size = count / threads + (thread < count % threads);
    new (getBlock(thread)) Share{size, end, end + size};
    end += size;
  }
}

void Loop::work(int32_t thread) const {
  // The caller has just written these. Their misses may as well overlap.
  Share &own = getShare(thread);
  __builtin_prefetch(&own, /*rw=*/1);
  __builtin_prefetch(closure);
  join(thread, /*repeats=*/0);
  int64_t smallestPiece = count / (threads * kPiecesPerShare) + 1;
  while (int64_t piece = own.claim(smallestPiece)) {
    own.begin += piece;
    if (!runRange(thread, own.begin - piece, own.begin))
      return;
  }
  for (int32_t step = 1; step < threads; ++step) {
    Share &other = getShare((thread + step) % threads);
    while (int64_t piece = other.claim(smallestPiece)) {
      int64_t end = other.end.fetch_sub(piece, std::memory_order_relaxed);
      if (!runRange(thread, end - piece, end))
        return;
    }
  }
}

/// A result must not depend on which thread computes it, so each thread takes
/// on the caller's floating-point mode.
static void runJob(void *closure, int32_t thread) {
  const auto *loop = static_cast<const Loop *>(closure);
  uint64_t own = getFloatMode();
  if (own != loop->mode)
    setFloatMode(loop->mode);
  loop->work(thread);
  if (own != loop->mode)
    setFloatMode(own);
}

void Team::setPool(const tfimp_thread_pool &newPool, int32_t threads) {
  pool = newPool;
  wantedSize = threads;
  // A model's pool learns of this thread's CPUs, before it may be pinned.
  size = 0;
  getSize();
}

int32_t Team::getSize() {
  if (wantedSize == 1)
    return 1;
  if (size == 0) {
    int32_t available = pool.count_threads(pool.context);
    size = std::clamp(wantedSize ? wantedSize : available, 1, kMaxThreads);
  }
  return size;
}

void Team::run(Task task, void *closure, int64_t count, int64_t scratchBytes,
               Interruption &interruption, Error &error) {
  if (count <= 0)
    return;
  int32_t threads = count == 1 ? 1 : std::min<int64_t>(getSize(), count);
  // The scratch is rounded up, and the share takes a part of its own.
  scratchBytes = std::max<int64_t>(scratchBytes, sizeof(LoopNotes));
  int64_t parts = (scratchBytes + kFalseSharingBytes - 1) / kFalseSharingBytes;
  blockBytes = std::max(blockBytes, (parts + 1) * kFalseSharingBytes);
  auto *memory =
      static_cast<char *>(blocks.reserve(threads * blockBytes, error));
  if (!memory)
    return;

  Loop loop = {task, closure, count, threads, memory, blockBytes, interruption};
  if (threads == 1) {
    repeats = std::exchange(lastTask, task) == task ? repeats + 1 : 0;
    loop.join(0, repeats);
    loop.runRange(0, 0, count);
    return;
  }
  loop.mode = getFloatMode();
  loop.divide();
  pool.run(pool.context, runJob, &loop, threads);
}

void runtime::tfimpParallelFor(Call *call, Task task, void *closure,
                               int64_t count, int64_t scratchBytes) {
  HostedCall &hosted = getHosted(call);
  hosted.team.run(task, closure, count, scratchBytes, hosted.interruption,
                  call->error);
}
