//===- Interruption.cpp - Cancellation and deadlines ----------------------===//

#include "Interruption.h"

#include <cinttypes>
#include <ctime>

using namespace tfimport::runtime;

/// How often `should_stop` is asked. In Python it must wait for the GIL.
static constexpr int64_t kAskMilliseconds = 100;

static int64_t getMilliseconds(clockid_t clock) {
  timespec now;
  clock_gettime(clock, &now);
  return now.tv_sec * 1000 + now.tv_nsec / 1'000'000;
}

void Interruption::beginRun(const tfimp_run_options &newOptions) {
  clear();
  options = &newOptions;
  isWatching =
      options->timeout_ms || options->cancelled || options->should_stop;
  if (!isWatching)
    return;
  start = lastAsked = getMilliseconds(CLOCK_MONOTONIC);
  caller = pthread_self();
}

bool Interruption::watch() {
  if (options->cancelled &&
      __atomic_load_n(options->cancelled, __ATOMIC_RELAXED))
    cancel();
  // This clock is quicker to read. It lags, so a deadline is never early.
  int64_t now = getMilliseconds(CLOCK_MONOTONIC_COARSE);
  if (options->timeout_ms && now - start > options->timeout_ms)
    reason = TFIMP_DEADLINE_EXCEEDED;
  if (options->should_stop && pthread_equal(caller, pthread_self()) &&
      now - lastAsked >= kAskMilliseconds) {
    if (options->should_stop(options->context))
      cancel();
    lastAsked = getMilliseconds(CLOCK_MONOTONIC_COARSE);
  }
  return isPending();
}

bool Interruption::report(Error &error) const {
  if (reason == TFIMP_CANCELLED)
    return reportCancelled(error);
  return error.set(TFIMP_DEADLINE_EXCEEDED,
                   "the call took longer than its timeout of %" PRId64 " ms",
                   options->timeout_ms);
}
