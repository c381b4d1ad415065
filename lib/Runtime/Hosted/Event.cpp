//===- Event.cpp - Wakes one thread, quickly ------------------------------===//

#include "Event.h"

#include <ctime>
#include <linux/futex.h>
#include <sched.h>
#include <sys/syscall.h>
#include <unistd.h>

using namespace tfimport::runtime;

static constexpr int64_t kSpinNanoseconds = 300'000;
static constexpr int kSpinsPerYield = 256;

static int64_t getNanoseconds() {
  timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return now.tv_sec * 1'000'000'000 + now.tv_nsec;
}

static void relax() {
#if defined(__x86_64__)
  __builtin_ia32_pause();
#elif defined(__aarch64__)
  asm volatile("isb");
#endif
}

bool Event::spin() const {
  int64_t deadline = 0;
  while (true) {
    for (int i = 0; i < kSpinsPerYield; ++i) {
      if (status.load(std::memory_order_relaxed) == Posted)
        return true;
      relax();
    }
    int64_t now = getNanoseconds();
    if (deadline == 0)
      deadline = now + kSpinNanoseconds;
    else if (now > deadline)
      return false;
    // The thread that will post may be waiting for this very CPU.
    sched_yield();
  }
}

void Event::wait() {
  Status expected = Clear;
  if (!spin() && status.compare_exchange_strong(expected, Sleeping))
    while (status == Sleeping)
      syscall(SYS_futex, &status, FUTEX_WAIT_PRIVATE, Sleeping, nullptr);
  // An exchange, to see what a second post that came meanwhile announced.
  status.exchange(Clear);
}

void Event::post() {
  if (status.exchange(Posted) == Sleeping)
    syscall(SYS_futex, &status, FUTEX_WAKE_PRIVATE, 1);
}
