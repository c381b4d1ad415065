//===- Event.cpp - Wakes one thread, quickly ------------------------------===//

#include "Event.h"
#include "System.h"

using namespace tfimport::runtime;

static constexpr int64_t kSpinNanoseconds = 300'000;
static constexpr int kSpinsPerYield = 256;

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
    int64_t now = system::readNanoseconds();
    if (deadline == 0)
      deadline = now + kSpinNanoseconds;
    else if (now > deadline)
      return false;
    // The thread that will post may be waiting for this very CPU.
    system::yield();
  }
}

void Event::wait() {
  uint32_t expected = Clear;
  if (!spin() && status.compare_exchange_strong(expected, Sleeping))
    while (status == Sleeping)
      system::sleepWhile(status, Sleeping);
  // An exchange, to see what a second post that came meanwhile announced.
  status.exchange(Clear);
}

void Event::post() {
  if (status.exchange(Posted) == Sleeping)
    system::wake(status);
}
