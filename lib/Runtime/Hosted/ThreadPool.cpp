//===- ThreadPool.cpp - A model's own threads -----------------------------===//
//
// The pool serves one caller at a time. It offers a job to each worker, and the
// caller takes back those that are not yet started when it has done its own.
//
//===----------------------------------------------------------------------===//

#include "ThreadPool.h"
#include "Event.h"
#include "Lock.h"

#include <algorithm>
#include <bit>
#include <new>

using namespace tfimport;
using namespace tfimport::runtime;

namespace {

using Job = void (*)(void *closure, int32_t index);

class ThreadPool {
public:
  /// Returns the pool, after setting it up for this process.
  static ThreadPool &get();

  /// Also lets the workers use the CPUs of the calling thread.
  int32_t countThreads();
  void run(Job job, void *closure, int32_t count);
  /// Ends the threads. Later jobs run on their callers alone.
  void stop();

private:
  /// The caller is member 0, and has no thread of the pool's.
  struct alignas(kFalseSharingBytes) Member {
    /// Whoever clears this runs the job that has the member's number.
    std::atomic<bool> isOffered = false;
    Event hasOffer;
    // A worker may wake after the jobs that it was woken for. So it reads these
    // two only once it has taken a job. They come in the same line of cache.
    Job job = nullptr;
    void *closure = nullptr;
    system::Thread thread = 0;
  };

  void addCPUs(system::CPUSet more);
  bool tryAcquire();
  void share(Job job, void *closure, int32_t count);
  void startWorkers(int32_t count);
  void placeWorkers();
  static void *serve(void *member);

  /// The CPUs of the main thread and of every caller. A new thread would
  /// inherit those of its creator, which may be pinned to one.
  system::CPUSet cpus;
  Mutex cpusMutex;
  std::atomic<bool> areWorkersPlaced = false;
  int32_t limit = 0;

  /// The thread whose jobs are running, or 0.
  alignas(kFalseSharingBytes) std::atomic<uintptr_t> user = 0;
  int32_t memberCount = 1;

  alignas(kFalseSharingBytes) std::atomic<int32_t> unfinished = 0;
  Event allFinished;

  alignas(kFalseSharingBytes) std::atomic<bool> stopping = false;

  Member members[kMaxThreads];
};

} // namespace

/// Not a `ThreadPool`, whose initial value would take room in every model.
alignas(ThreadPool) static char poolMemory[sizeof(ThreadPool)];
/// The process that the pool is set up for, negated during the setup. After a
/// fork the child finds a pool with no threads, in any state.
static constinit std::atomic<int32_t> poolProcess = 0;

static ThreadPool &getPoolAsItIs() {
  return *std::launder(reinterpret_cast<ThreadPool *>(poolMemory));
}

ThreadPool &ThreadPool::get() {
  int32_t self = system::getProcessId();
  for (int32_t owner = poolProcess; owner != self; owner = poolProcess) {
    if (owner == -self || !poolProcess.compare_exchange_strong(owner, -self)) {
      system::yield();
      continue;
    }
    auto *pool = new (poolMemory) ThreadPool();
    pool->limit = system::getCPULimit();
    pool->addCPUs(system::getCPUs(/*ofMainThread=*/true));
    poolProcess = self;
  }
  return getPoolAsItIs();
}

void ThreadPool::addCPUs(system::CPUSet more) {
  Lock lock(cpusMutex);
  for (size_t i = 0; i < std::size(more.words); ++i)
    more.words[i] |= cpus.words[i];
  if (more == cpus)
    return;
  cpus = more;
  areWorkersPlaced = false;
}

int32_t ThreadPool::countThreads() {
  addCPUs(system::getCPUs(/*ofMainThread=*/false));
  Lock lock(cpusMutex);
  int32_t count = 0;
  for (uint64_t word : cpus.words)
    count += std::popcount(word);
  return count ? std::min(count, limit) : limit;
}

void *ThreadPool::serve(void *argument) {
  ThreadPool &pool = getPoolAsItIs();
  auto *member = static_cast<Member *>(argument);
  while (!pool.stopping) {
    member->hasOffer.wait();
    if (!member->isOffered.exchange(false))
      continue;
    member->job(member->closure, member - pool.members);
    if (--pool.unfinished == 0)
      pool.allFinished.post();
  }
  return nullptr;
}

void ThreadPool::startWorkers(int32_t count) {
  for (; memberCount < count; ++memberCount) {
    Member &member = members[memberCount];
    member.thread = system::startThread(serve, &member);
    if (!member.thread)
      break;
    areWorkersPlaced = false;
  }
}

void ThreadPool::placeWorkers() {
  Lock lock(cpusMutex);
  for (int32_t i = 1; i < memberCount; ++i)
    system::placeThread(members[i].thread, cpus);
  areWorkersPlaced = true;
}

/// Runs the jobs `[0, count)`, for each of which there is a member.
void ThreadPool::share(Job job, void *closure, int32_t count) {
  unfinished.store(count, std::memory_order_relaxed);
  for (int32_t i = 1; i < count; ++i) {
    members[i].job = job;
    members[i].closure = closure;
    members[i].isOffered.store(true, std::memory_order_release);
    members[i].hasOffer.post();
  }
  job(closure, 0);
  int32_t done = 1;
  for (int32_t i = 1; i < count; ++i) {
    if (members[i].isOffered && members[i].isOffered.exchange(false)) {
      job(closure, i);
      ++done;
    }
  }
  if (unfinished.fetch_sub(done) != done)
    allFinished.wait();
}

bool ThreadPool::tryAcquire() {
  uintptr_t nobody = 0;
  return user.compare_exchange_strong(nobody, system::getThreadId());
}

void ThreadPool::run(Job job, void *closure, int32_t count) {
  int32_t shared = 0;
  if (count > 1 && tryAcquire()) {
    if (int32_t wanted = std::min(count, kMaxThreads); memberCount < wanted)
      startWorkers(wanted);
    if (!areWorkersPlaced)
      placeWorkers();
    shared = std::min(count, memberCount);
    share(job, closure, shared);
    user.store(0, std::memory_order_release);
  }
  for (int32_t i = shared; i < count; ++i)
    job(closure, i);
}

void ThreadPool::stop() {
  // A signal handler may exit in the middle of this thread's own job.
  while (user != system::getThreadId() && !tryAcquire())
    system::yield();
  stopping = true;
  for (int32_t i = 1; i < memberCount; ++i)
    members[i].hasOffer.post();
  for (int32_t i = 1; i < memberCount; ++i)
    system::joinThread(members[i].thread);
}

/// Runs when the model is unloaded, and when the process exits.
#pragma clang diagnostic ignored "-Wglobal-constructors"
[[gnu::destructor]] static void stopThreadPool() {
  if (poolProcess == system::getProcessId())
    getPoolAsItIs().stop();
}

constinit const tfimp_thread_pool runtime::kModelsThreadPool = {
    .count_threads = [](void *) { return ThreadPool::get().countThreads(); },
    .run =
        [](void *, Job job, void *closure, int32_t count) {
          // Each run counts the threads first, which notices a fork.
          (poolProcess > 0 ? getPoolAsItIs() : ThreadPool::get())
              .run(job, closure, count);
        },
    .context = nullptr};
