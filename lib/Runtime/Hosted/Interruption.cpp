//===- Interruption.cpp - Cancellation and deadlines ----------------------===//

#include "Interruption.h"
#include "System.h"

#include <cinttypes>

using namespace tfimport::runtime;

/// How often `should_stop` is asked. In Python it must wait for the GIL.
static constexpr int64_t kAskMilliseconds = 100;

static int64_t toMilliseconds(int64_t nanoseconds) {
  return nanoseconds / 1'000'000;
}

void Interruption::beginRun(const tfimp_run_options &newOptions) {
  clear();
  options = &newOptions;
  isWatching =
      options->timeout_ms || options->cancelled || options->should_stop;
  if (!isWatching)
    return;
  start = lastAsked = toMilliseconds(system::readNanoseconds());
  caller = system::getThreadId();
}

bool Interruption::watch() {
  if (options->cancelled &&
      __atomic_load_n(options->cancelled, __ATOMIC_RELAXED))
    cancel();
  // This clock is quicker to read. It lags, so a deadline is never early.
  int64_t now = toMilliseconds(system::readCoarseNanoseconds());
  if (options->timeout_ms && now - start > options->timeout_ms)
    reason = TFIMP_DEADLINE_EXCEEDED;
  if (options->should_stop && caller == system::getThreadId() &&
      now - lastAsked >= kAskMilliseconds) {
    if (options->should_stop(options->context))
      cancel();
    lastAsked = toMilliseconds(system::readCoarseNanoseconds());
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
