//===- Lock.h - Locks, with no C++ library ----------------------*- C++ -*-===//

#ifndef TFIMPORT_LIB_RUNTIME_HOSTED_LOCK_H
#define TFIMPORT_LIB_RUNTIME_HOSTED_LOCK_H

#include "System.h"

namespace tfimport::runtime {

/// One thread holds it alone, or several share it. It costs one atomic
/// operation unless a thread must wait.
class Mutex {
public:
  void lock() { acquire(/*conflicts=*/kAlone | kSharers, kAlone); }
  void unlock() {
    if (state.exchange(0) & kHasSleepers)
      system::wake(state);
  }

  void lockShared() { acquire(/*conflicts=*/kAlone, 1); }
  void unlockShared() {
    // If another thread takes it meanwhile, the waking falls to that one.
    uint32_t left = --state;
    if (left == kHasSleepers && state.compare_exchange_strong(left, 0))
      system::wake(state);
  }

private:
  static constexpr uint32_t kAlone = 1U << 31, kHasSleepers = 1U << 30,
                            kSharers = kHasSleepers - 1;

  void acquire(uint32_t conflicts, uint32_t claim) {
    for (uint32_t seen = 0;;) {
      if (!(seen & conflicts)) {
        if (state.compare_exchange_weak(seen, seen + claim))
          return;
      } else if (state.compare_exchange_weak(seen, seen | kHasSleepers)) {
        system::sleepWhile(state, seen | kHasSleepers);
        seen = state;
      }
    }
  }

  std::atomic<uint32_t> state = 0;
};

class Lock {
public:
  explicit Lock(Mutex &mutex) : mutex(mutex) { mutex.lock(); }
  Lock(const Lock &) = delete;
  ~Lock() { mutex.unlock(); }

private:
  Mutex &mutex;
};

} // namespace tfimport::runtime

#endif // TFIMPORT_LIB_RUNTIME_HOSTED_LOCK_H
