//===- Threads.cpp - The clocks and threads of Windows --------------------===//

#include "../../Hosted/Lock.h"
#include "Win32.h"

#include <bit>
#include <cstdlib>
#include <cstring>
#include <initializer_list>

namespace tfimport::runtime {
using namespace win32;

static constexpr uint32_t kForever = ~0U;

int64_t system::readNanoseconds() {
  constexpr int64_t kBillion = 1'000'000'000;
  int64_t ticks, rate;
  QueryPerformanceCounter(&ticks);
  QueryPerformanceFrequency(&rate);
  return ticks / rate * kBillion + ticks % rate * kBillion / rate;
}

int64_t system::readCoarseNanoseconds() { return readNanoseconds(); }

int32_t system::getProcessId() { return int32_t(GetCurrentProcessId()); }
uintptr_t system::getThreadId() { return GetCurrentThreadId(); }
void system::yield() { SwitchToThread(); }

namespace {
/// `WaitOnAddress` would ask one more library of the user's link.
struct Sleepers {
  void *lock, *condition;
};
} // namespace

static Sleepers &findSleepers(void *word) {
  // A prime, since the words lie at regular distances.
  static constinit Sleepers table[67] = {};
  return table[reinterpret_cast<uintptr_t>(word) % std::size(table)];
}

void system::sleepWhile(std::atomic<uint32_t> &word, uint32_t value) {
  Sleepers &sleepers = findSleepers(&word);
  AcquireSRWLockExclusive(&sleepers.lock);
  if (word == value)
    SleepConditionVariableSRW(&sleepers.condition, &sleepers.lock, kForever, 0);
  ReleaseSRWLockExclusive(&sleepers.lock);
}

void system::wake(std::atomic<uint32_t> &word) {
  Sleepers &sleepers = findSleepers(&word);
  // A thread that has seen the old value is asleep once the lock is free.
  AcquireSRWLockExclusive(&sleepers.lock);
  ReleaseSRWLockExclusive(&sleepers.lock);
  WakeAllConditionVariable(&sleepers.condition);
}

/// A DLL cannot wait for its threads while it is being unloaded. So one that
/// has any, or has taken a thread-local slot, stays until the process ends.
static void stayLoaded() {
  constexpr uint32_t kPin = 1, kFromAddress = 4;
  Handle library;
  GetModuleHandleExW(kPin | kFromAddress, reinterpret_cast<void *>(stayLoaded),
                     &library);
}

system::Thread system::startThread(void *(*function)(void *), void *argument) {
  constexpr uint32_t kOnlyReserveTheStack = 0x10000;
  stayLoaded();
  return reinterpret_cast<Thread>(CreateThread(nullptr, kThreadStackBytes,
                                               function, argument,
                                               kOnlyReserveTheStack, nullptr));
}

void system::joinThread(Thread thread) {
  WaitForSingleObject(std::bit_cast<Handle>(thread), kForever);
  CloseHandle(std::bit_cast<Handle>(thread));
}

system::CPUSet system::getCPUs(bool) { return {}; }
void system::placeThread(Thread, const CPUSet &) {}

int32_t system::getCPULimit() {
  // The mask is empty if the process spans several groups of processors.
  constexpr uint16_t kAllGroups = 0xffff;
  uint64_t own = 0, all;
  GetProcessAffinityMask(GetCurrentProcess(), &own, &all);
  return own ? std::popcount(own)
             : int32_t(GetActiveProcessorCount(kAllGroups));
}

void system::preferHugePages(void *, int64_t) {}
void system::discardPages(void *, int64_t) {}

//===----------------------------------------------------------------------===//
// Giving up
//===----------------------------------------------------------------------===//

namespace {
/// `setjmp` has another name and other arguments in each toolchain.
struct Attempt {
  void *stackPointer, *framePointer, *target;
  void *context;
  bool hasSucceeded;
};
} // namespace

/// The thread-local slot of the innermost attempt. A `thread_local` variable
/// would need the start-up code of a C library, which a model's DLL lacks.
static constexpr uint32_t kNoSlot = ~0U;
static constinit std::atomic<uint32_t> slot = kNoSlot;

static Attempt *getInnermost() {
  return slot == kNoSlot ? nullptr : static_cast<Attempt *>(TlsGetValue(slot));
}

/// Since the assembly claims the registers that a function must preserve, this
/// one saves them, and restores them on either way out. Nothing else may be
/// live at the label, so the result is in `attempt`.
[[gnu::noinline]] static void run(Attempt &attempt, void (*body)(void *),
                                  void *closure) {
  asm volatile goto("mov %%rsp, (%0)\n"
                    "mov %%rbp, 8(%0)\n"
                    "lea %l[abandoned](%%rip), %%rbx\n"
                    "mov %%rbx, 16(%0)"
                    :
                    : "a"(&attempt)
                    : "rbx", "rsi", "rdi", "r12", "r13", "r14", "r15", "xmm6",
                      "xmm7", "xmm8", "xmm9", "xmm10", "xmm11", "xmm12",
                      "xmm13", "xmm14", "xmm15", "memory"
                    : abandoned);
  body(closure);
  attempt.hasSucceeded = true;
abandoned:;
}

bool system::attempt(void (*body)(void *), void *closure, void *context) {
  if (slot == kNoSlot) {
    static constinit Mutex mutex;
    Lock lock(mutex);
    stayLoaded();
    if (slot == kNoSlot && (slot = TlsAlloc()) == kNoSlot)
      die("the process has no thread-local slot left");
  }
  Attempt own = {.context = context}, *outer = getInnermost();
  TlsSetValue(slot, &own);
  run(own, body, closure);
  TlsSetValue(slot, outer);
  return own.hasSucceeded;
}

void *system::getAttemptContext() {
  Attempt *innermost = getInnermost();
  return innermost ? innermost->context : nullptr;
}

void system::abandonAttempt() {
  asm volatile("mov (%0), %%rsp\n"
               "mov 8(%0), %%rbp\n"
               "jmp *16(%0)"
               :
               : "a"(getInnermost())
               : "memory");
  // With no instruction here, LLVM would put a breakpoint before the assembly.
  __builtin_trap();
}

void system::die(const char *reason) {
  constexpr int32_t kStandardError = -12;
  uint32_t written;
  for (const char *text : {"tfimp runtime: ", reason, "\n"})
    WriteFile(GetStdHandle(kStandardError), text, strlen(text), &written,
              nullptr);
  abort();
}

} // namespace tfimport::runtime
