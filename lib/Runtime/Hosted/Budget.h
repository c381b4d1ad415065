//===- Budget.h - How much memory a call needs ------------------*- C++ -*-===//

#ifndef TFIMPORT_LIB_RUNTIME_HOSTED_BUDGET_H
#define TFIMPORT_LIB_RUNTIME_HOSTED_BUDGET_H

#include "../Core/Error.h"

#include <cstdint>

namespace tfimport::runtime {

/// Counts the bytes that a run has in use. They depend on its inputs alone, and
/// not on what earlier runs have left, so a limit always refuses the same runs.
class Budget {
public:
  static constexpr int64_t kNoLimit = INT64_MAX;

  explicit Budget(Error &error) : error(error) {}

  void beginRun() { used = peak = 0; }

  /// Fails if `bytes` more would be over the limit, or if that is negative.
  [[nodiscard]] bool allows(int64_t bytes) {
    return (bytes >= 0 && bytes <= limit - used) || refuse(bytes);
  }
  /// Likewise, and counts them.
  [[nodiscard]] bool charge(int64_t bytes) {
    if (!allows(bytes))
      return false;
    used += bytes;
    peak = used > peak ? used : peak;
    return true;
  }
  void refund(int64_t bytes) { used -= bytes; }

  int64_t getUsed() const { return used; }
  int64_t getPeak() const { return peak; }

  int64_t limit = kNoLimit;

private:
  bool refuse(int64_t bytes);

  Error &error;
  int64_t used = 0;
  int64_t peak = 0;
};

} // namespace tfimport::runtime

#endif // TFIMPORT_LIB_RUNTIME_HOSTED_BUDGET_H
