//===- Grid.cpp - Runs the threads of a launch ----------------------------===//
//
// Blocks run one after another. A thread runs until it ends, or has to wait for
// its warp or its block; only kernels that ever wait get a fiber per thread.
//
//===----------------------------------------------------------------------===//

#include "Grid.h"
#include "Fiber.h"
#include "SharedMemory.h"

#include <algorithm>
#include <cinttypes>
#include <sys/mman.h>

using namespace tfimport;
using namespace tfimport::emulator;

Registers emulator::tfimpEmulatedRegisters;
static Registers &registers = tfimpEmulatedRegisters;

/// The odd size spreads the tops of the stacks over the sets of the cache.
static constexpr size_t kStackBytes = (256 << 10) + 7 * 64;

namespace {

/// A `cp.async` that has not been waited for.
struct Copy {
  void *target;
  const void *source;
  int32_t bytes, sourceBytes;
  int64_t group;
};

/// A vector that a `wgmma` reads, which has not been waited for.
struct PendingRead {
  const void *address;
  int64_t group;
};

struct Thread {
  enum State { Ready, AtWarpOp, AtBarrier, Done };

  uint32_t index[3];
  Fiber fiber;
  State state;
  /// The `WarpOp`, or the barrier's site.
  int32_t waitsFor;
  uint32_t *words;
  std::vector<Copy> copies;
  std::vector<PendingRead> reads;
  int64_t committedGroups, committedProducts;
};

class Grid {
public:
  Grid(const Launch &launch, std::span<const Parameter> parameters,
       runtime::Error &error);

  bool run();
  [[noreturn]] void fail(const char *format, va_list arguments);

  /// Suspends the running thread until the others have come too.
  void wait(Thread::State state, int32_t waitsFor);

  int getThreadNumber() const { return current - threads.data(); }
  void passProxyFence() { shared.passProxyFence(getThreadNumber()); }
  void checkShared(SharedMemory::Access access, const void *address,
                   int64_t bytes, int64_t alignment) {
    shared.check(access, getThreadNumber(), address, bytes, alignment);
  }
  void checkGlobal(const void *address, int64_t bytes, int64_t alignment) const;

  Thread *current = nullptr;

private:
  static void runBlocks();
  static void runThread();

  void select(Thread &thread);
  void runBlock();
  void runWarp(std::span<Thread> warp);
  bool passBarrier();
  char *getStackTop(size_t index) const {
    return stacks + (index + 1) * kStackBytes;
  }

  const Launch &launch;
  std::span<const Parameter> parameters;
  runtime::Error &error;
  std::vector<Thread> threads;
  SharedMemory shared;
  char *stacks = nullptr;
  /// The scheduler has a fiber too, so that a fault anywhere can leave it.
  Fiber caller = nullptr, scheduler = nullptr;
};

} // namespace

/// The launch that is running.
static Grid *grid;

/// Calls `visit` with `index` set to each point below `sizes`, x fastest.
template <typename Visit>
static void forEachIndex(const std::array<uint32_t, 3> &sizes,
                         uint32_t (&index)[3], Visit visit) {
  for (index[2] = 0; index[2] < sizes[2]; ++index[2])
    for (index[1] = 0; index[1] < sizes[1]; ++index[1])
      for (index[0] = 0; index[0] < sizes[0]; ++index[0])
        visit();
}

Grid::Grid(const Launch &launch, std::span<const Parameter> parameters,
           runtime::Error &error)
    : launch(launch), parameters(parameters), error(error) {
  uint32_t index[3];
  forEachIndex(launch.block, index,
               [&] { threads.push_back({{index[0], index[1], index[2]}}); });
  std::ranges::copy(launch.block, registers.blockSize);
  std::ranges::copy(launch.grid, registers.gridSize);
  registers.parameters = parameters.data();
}

bool Grid::run() {
  size_t count = 1 + (launch.kernel->isCooperative ? threads.size() : 0);
  void *memory = mmap(nullptr, count * kStackBytes, PROT_READ | PROT_WRITE,
                      MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (memory == MAP_FAILED)
    return error.set(TFIMP_DEVICE_ERROR, "no memory for the threads' stacks");
  stacks = static_cast<char *>(memory);
  error.clear();
  grid = this;
  tfimpSwitchFiber(&caller, makeFiber(getStackTop(0), runBlocks));
  munmap(memory, count * kStackBytes);
  return error.getStatus() == TFIMP_OK;
}

void Grid::fail(const char *format, va_list arguments) {
  const auto &thread = registers.thread, &block = registers.block;
  error.set(TFIMP_DEVICE_ERROR,
            "in kernel '%s', thread (%u, %u, %u) of block (%u, %u, %u) ",
            launch.kernel->name, thread[0], thread[1], thread[2], block[0],
            block[1], block[2]);
  error.appendList(format, arguments);
  tfimpSwitchFiber(&scheduler, caller);
  __builtin_unreachable();
}

void emulator::fault(const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  grid->fail(format, arguments);
}

bool emulator::runGrid(const Launch &launch,
                       std::span<const Parameter> parameters,
                       runtime::Error &error) {
  return Grid(launch, parameters, error).run();
}

//===----------------------------------------------------------------------===//
// Scheduling
//===----------------------------------------------------------------------===//

void Grid::runBlocks() {
  const std::array<uint32_t, 3> &sizes = grid->launch.grid;
  uint64_t count = uint64_t(sizes[0]) * sizes[1] * sizes[2], done = 0;
  forEachIndex(sizes, registers.block, [&] {
    // Watching is slow, and the blocks between do as one of these two does.
    grid->shared.reset(grid->launch.sharedBytes,
                       /*isWatched=*/done == 0 || done == count - 1);
    grid->runBlock();
    ++done;
  });
  tfimpSwitchFiber(&grid->scheduler, grid->caller);
}

void Grid::runThread() {
  grid->launch.kernel->run(registers.parameters);
  grid->wait(Thread::Done, 0);
}

void Grid::select(Thread &thread) {
  current = &thread;
  std::ranges::copy(thread.index, registers.thread);
}

void Grid::wait(Thread::State state, int32_t waitsFor) {
  current->state = state;
  current->waitsFor = waitsFor;
  tfimpSwitchFiber(&current->fiber, scheduler);
}

void Grid::runBlock() {
  if (!launch.kernel->isCooperative) {
    for (Thread &thread : threads) {
      select(thread);
      launch.kernel->run(parameters.data());
    }
    return;
  }

  for (size_t i = 0; i < threads.size(); ++i) {
    threads[i].fiber = makeFiber(getStackTop(i + 1), runThread);
    threads[i].state = Thread::Ready;
    threads[i].copies.clear();
    threads[i].reads.clear();
  }
  do {
    for (size_t first = 0; first < threads.size(); first += kWarpSize)
      runWarp(std::span(threads).subspan(
          first, std::min<size_t>(kWarpSize, threads.size() - first)));
  } while (passBarrier());
}

/// Runs until every lane has ended or is at a barrier.
void Grid::runWarp(std::span<Thread> warp) {
  while (true) {
    Thread *waiting = nullptr;
    for (Thread &lane : warp) {
      if (lane.state == Thread::Ready) {
        select(lane);
        tfimpSwitchFiber(&scheduler, lane.fiber);
      }
      if (!waiting && lane.state == Thread::AtWarpOp)
        waiting = &lane;
    }
    if (!waiting)
      return;

    select(*waiting);
    uint32_t *words[kWarpSize];
    for (size_t i = 0; i < kWarpSize; ++i) {
      if (i == warp.size() || warp[i].state != Thread::AtWarpOp ||
          warp[i].waitsFor != waiting->waitsFor)
        fault("is at a warp-wide instruction that lane %zu does not reach", i);
      words[i] = warp[i].words;
      warp[i].state = Thread::Ready;
    }
    runWarpOp(WarpOp(waiting->waitsFor), words);
  }
}

/// Returns false if every thread has ended. Those that have are not waited for.
bool Grid::passBarrier() {
  Thread *first = nullptr;
  for (Thread &thread : threads) {
    if (thread.state == Thread::Done)
      continue;
    if (!first)
      first = &thread;
    if (thread.waitsFor != first->waitsFor) {
      select(thread);
      fault("is at another barrier than thread %td", first - threads.data());
    }
    thread.state = Thread::Ready;
  }
  shared.passBarrier();
  return first;
}

//===----------------------------------------------------------------------===//
// What kernels call
//===----------------------------------------------------------------------===//

static void checkAlignment(const void *address, int64_t alignment) {
  if (reinterpret_cast<uintptr_t>(address) & (alignment - 1))
    fault("accesses an address that is not a multiple of %" PRId64, alignment);
}

void Grid::checkGlobal(const void *address, int64_t bytes,
                       int64_t alignment) const {
  checkAlignment(address, alignment);
  for (size_t i = 0; i < parameters.size(); ++i) {
    auto [begin, size] = parameters[i];
    uint64_t offset = reinterpret_cast<uintptr_t>(address) - begin;
    if (launch.kernel->parameters[i] == 't' && offset <= size &&
        uint64_t(bytes) <= size - offset)
      return;
  }
  fault("accesses %" PRId64 " bytes outside all its tensors", bytes);
}

void emulator::tfimpEmulateAccess(const void *address, int64_t bytes,
                                  int64_t alignment, int32_t isWrite) {
  if (SharedMemory::isWithin(address))
    grid->checkShared(isWrite ? SharedMemory::Write : SharedMemory::Read,
                      address, bytes, alignment);
  else
    grid->checkGlobal(address, bytes, alignment);
}

void emulator::tfimpEmulateSharedAccess(const void *address, int64_t bytes,
                                        int64_t alignment, int32_t isWrite) {
  grid->checkShared(isWrite ? SharedMemory::Write : SharedMemory::Read, address,
                    bytes, alignment);
}

void emulator::tfimpEmulateBadAccess(int32_t parameter, const void *address,
                                     int64_t bytes, int64_t alignment) {
  checkAlignment(address, alignment);
  auto [begin, size] = registers.parameters[parameter];
  fault("accesses %" PRId64 " bytes at offset %" PRId64
        " of parameter %d, which has %" PRIu64,
        bytes, int64_t(reinterpret_cast<uintptr_t>(address) - begin), parameter,
        size);
}

void emulator::tfimpEmulateTrap() { fault("traps"); }

void emulator::tfimpEmulateBarrier(int32_t site) {
  grid->wait(Thread::AtBarrier, site);
  for (const PendingRead &read : grid->current->reads)
    grid->checkShared(SharedMemory::ProductRead, read.address, 16, 16);
}

void emulator::tfimpEmulateWarpOp(WarpOp op, uint32_t *words) {
  if (op == WarpOp::LoadMatrices || op == WarpOp::LoadMatricesTransposed) {
    const void *row;
    memcpy(&row, words, sizeof row);
    grid->checkShared(SharedMemory::Read, row, 16, 16);
  }
  grid->current->words = words;
  grid->wait(Thread::AtWarpOp, int32_t(op));
}

void emulator::tfimpEmulateCopy(void *target, const void *source, int32_t bytes,
                                int32_t sourceBytes) {
  if (sourceBytes < 0 || sourceBytes > bytes)
    fault("copies %d bytes into %d", sourceBytes, bytes);
  if (sourceBytes > 0)
    grid->checkGlobal(source, sourceBytes, bytes);
  grid->checkShared(SharedMemory::StartCopy, target, bytes, bytes);
  Thread &thread = *grid->current;
  thread.copies.push_back(
      {target, source, bytes, sourceBytes, thread.committedGroups});
}

void emulator::tfimpEmulateCommit() { ++grid->current->committedGroups; }

void emulator::tfimpEmulateWait(int32_t groupsLeft) {
  Thread &thread = *grid->current;
  auto copy = thread.copies.begin();
  for (; copy != thread.copies.end() &&
         copy->group < thread.committedGroups - groupsLeft;
       ++copy) {
    grid->checkShared(SharedMemory::FinishCopy, copy->target, copy->bytes, 1);
    memset(copy->target, 0, copy->bytes);
    if (copy->sourceBytes > 0)
      memcpy(copy->target, copy->source, copy->sourceBytes);
  }
  thread.copies.erase(thread.copies.begin(), copy);
}

void emulator::tfimpEmulateProduct(const WarpgroupProduct *product,
                                   uint32_t *words) {
  auto startRead = [](const void *address) {
    grid->checkShared(SharedMemory::ProductRead, address, 16, 16);
    grid->current->reads.push_back({address, grid->current->committedProducts});
  };
  runWarpgroupProduct(*product, grid->getThreadNumber() % kWarpgroupSize,
                      startRead, words);
}

void emulator::tfimpEmulateProductCommit() {
  ++grid->current->committedProducts;
}

void emulator::tfimpEmulateProductWait(int32_t groupsLeft) {
  Thread &thread = *grid->current;
  std::erase_if(thread.reads, [&](const PendingRead &read) {
    return read.group < thread.committedProducts - groupsLeft;
  });
}

void emulator::tfimpEmulateProxyFence() { grid->passProxyFence(); }
