//===- Interruption.h - Cancellation and deadlines --------------*- C++ -*-===//

#ifndef TFIMPORT_LIB_RUNTIME_HOSTED_INTERRUPTION_H
#define TFIMPORT_LIB_RUNTIME_HOSTED_INTERRUPTION_H

#include "../Core/Error.h"

#include <atomic>

namespace tfimport::runtime {

/// Tells whether a run is to end early. Once it is, it stays so.
class Interruption {
public:
  /// Starts the clock. `options` must last for the run.
  void beginRun(const tfimp_run_options &options);
  void clear() { reason.store(TFIMP_OK, std::memory_order_relaxed); }

  /// Any thread may call this, and so may a signal handler.
  void cancel() { reason = TFIMP_CANCELLED; }

  /// Looks at all that may end the run, and returns whether something has. Any
  /// thread that works on the run may call it. It takes a few nanoseconds.
  bool poll() { return isPending() || (isWatching && watch()); }
  bool isPending() const {
    return reason.load(std::memory_order_relaxed) != TFIMP_OK;
  }

  /// Says why the run has ended, and returns false.
  bool report(Error &error) const;

private:
  bool watch();

  std::atomic<tfimp_status> reason = TFIMP_OK;
  /// Whether the options give a reason to end.
  bool isWatching = false;
  const tfimp_run_options *options = nullptr;
  /// In milliseconds of the monotonic clock.
  int64_t start = 0, lastAsked = 0;
  uintptr_t caller = 0;
};

} // namespace tfimport::runtime

#endif // TFIMPORT_LIB_RUNTIME_HOSTED_INTERRUPTION_H
