//===- System.h - What a model with a heap asks of a system -----*- C++ -*-===//
//
// Beside these functions, the runtime calls only the C library's functions on
// memory, strings and numbers, and Checkpoint/FileSystem.h. They are defined in
// lib/Runtime/Platforms.
//
//===----------------------------------------------------------------------===//

#ifndef TFIMPORT_LIB_RUNTIME_HOSTED_SYSTEM_H
#define TFIMPORT_LIB_RUNTIME_HOSTED_SYSTEM_H

#include <atomic>
#include <cstdint>

namespace tfimport::runtime::system {

//===----------------------------------------------------------------------===//
// Time
//===----------------------------------------------------------------------===//

/// Reads a clock that never goes back.
int64_t readNanoseconds();
/// Reads the same clock more quickly. It may lag by a few milliseconds.
int64_t readCoarseNanoseconds();

//===----------------------------------------------------------------------===//
// Threads
//===----------------------------------------------------------------------===//

/// Returns a positive number that changes in the child of a fork.
int32_t getProcessId();
/// Returns a number, never 0, that no other running thread has.
uintptr_t getThreadId();

/// Lets another thread have this CPU.
void yield();

/// Sleeps until `wake`, unless `word` is no longer `value`. May return early.
void sleepWhile(std::atomic<uint32_t> &word, uint32_t value);
/// Wakes all the threads that sleep on `word`.
void wake(std::atomic<uint32_t> &word);

using Thread = uintptr_t;
/// Kernels need little, but a program's thread-local data comes out of it too.
inline constexpr uint64_t kThreadStackBytes = 8 << 20;

/// Returns a new thread that takes no signals, or 0 if there can be none.
Thread startThread(void *(*function)(void *), void *argument);
void joinThread(Thread thread);

/// A bit for each CPU. It is empty if the system places threads as it likes.
struct CPUSet {
  bool operator==(const CPUSet &) const = default;
  uint64_t words[16] = {};
};

/// Returns the CPUs that the calling thread, or the main one, may run on.
CPUSet getCPUs(bool ofMainThread);
void placeThread(Thread thread, const CPUSet &cpus);
/// Returns how many CPUs the process can keep busy, whatever its sets say.
int32_t getCPULimit();

//===----------------------------------------------------------------------===//
// Pages
//===----------------------------------------------------------------------===//

inline constexpr int64_t kHugePageBytes = 2 << 20;

/// Both are hints, which a system may ignore.
void preferHugePages(void *data, int64_t bytes);
/// Takes back the whole pages of a range, which lose what they hold. `free`
/// alone may keep them for the process.
void discardPages(void *data, int64_t bytes);

//===----------------------------------------------------------------------===//
// Giving up
//===----------------------------------------------------------------------===//

/// Runs `body(closure)`. Returns false if that calls `abandonAttempt`.
bool attempt(void (*body)(void *), void *closure, void *context);
/// Returns the `context` of this thread's innermost attempt, or null.
void *getAttemptContext();
/// Leaves that attempt, as `longjmp` would.
[[noreturn]] void abandonAttempt();

/// Ends the process.
[[noreturn]] void die(const char *reason);

} // namespace tfimport::runtime::system

#endif // TFIMPORT_LIB_RUNTIME_HOSTED_SYSTEM_H
