//===- Turnstile.h - Lets one call at a time use an instance ----*- C++ -*-===//

#ifndef TFIMPORT_LIB_RUNTIME_CORE_TURNSTILE_H
#define TFIMPORT_LIB_RUNTIME_CORE_TURNSTILE_H

#include "Error.h"

#include <atomic>

namespace tfimport::runtime {

/// A call that is turned away must touch nothing of the instance, not even its
/// error, which belongs to the call that is inside.
class Turnstile {
public:
  /// Returns whether the call may go in. If so, `leave` must follow.
  bool enter() {
    if (!isOccupied.exchange(true, std::memory_order_acquire))
      return true;
    hasRefused = true;
    return false;
  }

  /// Returns `status`, the result of the call.
  tfimp_status leave(tfimp_status status) {
    hasFailed.store(status != TFIMP_OK, std::memory_order_relaxed);
    isOccupied.store(false, std::memory_order_release);
    return status;
  }

  /// Returns the message for `tfimp_error`.
  const char *explain(const Error &error) const {
    if (hasRefused && (isOccupied || !hasFailed))
      return "another call was using the instance; give each thread an "
             "instance of its own";
    return error.getMessage();
  }

private:
  std::atomic<bool> isOccupied = false, hasRefused = false, hasFailed = false;
};

} // namespace tfimport::runtime

#endif // TFIMPORT_LIB_RUNTIME_CORE_TURNSTILE_H
