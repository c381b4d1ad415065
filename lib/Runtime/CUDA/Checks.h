//===- Checks.h - Checks that the host does not wait for --------*- C++ -*-===//
//
// A kernel makes such a check, and the first that fails fills a record on the
// device. The record stays as it is, through any number of calls, until the
// host has read it at a wait. A call that ends with no wait copies its first
// word to pinned memory, so that a later call sees when it had better wait.
//
//===----------------------------------------------------------------------===//

#ifndef TFIMPORT_LIB_RUNTIME_CUDA_CHECKS_H
#define TFIMPORT_LIB_RUNTIME_CUDA_CHECKS_H

#include "../Core/Call.h"
#include "Queue.h"

namespace tfimport::runtime {

/// The functions return false or null, with the reason in the call's error, if
/// they fail.
class DeferredChecks {
public:
  DeferredChecks(Call &call, Queue &queue) : call(call), queue(queue) {}

  void beginCall() {
    isOpenBefore |= std::exchange(isOpenInCall, false);
    record = {};
  }
  /// Tells whether an earlier call seems to have failed a check. The device may
  /// be writing the word, so only a wait can confirm that.
  bool isAlarmed() const { return alarm && *alarm != 0; }
  /// Does what `tfimpDeferCheck` says.
  void *add(int64_t index, const char *message, const char *node);

  /// Tells whether this call, or any call, has a check whose result is unknown.
  bool areOpenInCall() const { return isOpenInCall; }
  bool areOpen() const { return isOpenInCall || isOpenBefore; }

  /// Waits for the queue, and fails if a check has.
  bool wait();
  /// Ends a call with no wait.
  bool leaveRunning();
  /// For a call that has failed: if a check had failed first, blames that.
  void explainFailure();

private:
  struct Site {
    const char *message, *node;
  };

  bool report();

  Call &call;
  Queue &queue;
  Array<Site> sites;
  DeviceBuffer onDevice;
  bool isClearOnDevice = false;
  /// Where the device shows a failure with no wait, or null.
  volatile int64_t *alarm = nullptr;
  bool isOpenInCall = false, isOpenBefore = false;

  /// What the last wait of this call has found, and when that may have failed.
  CheckRecord record = {};
  const char *occasion = "";
};

} // namespace tfimport::runtime

#endif // TFIMPORT_LIB_RUNTIME_CUDA_CHECKS_H
