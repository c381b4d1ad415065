//===- Checks.cpp - Checks that the host does not wait for ----------------===//

#include "Checks.h"

using namespace tfimport;
using namespace tfimport::runtime;

void *DeferredChecks::add(int64_t index, const char *message,
                          const char *node) {
  static constexpr CheckRecord kClear = {};
  if (!sites.growTo(index + 1, call.error) ||
      !queue.reserve(onDevice, sizeof kClear) ||
      (!isClearOnDevice &&
       !queue.upload(onDevice.data, &kClear, sizeof kClear)))
    return nullptr;
  sites[index] = {message, node};
  isClearOnDevice = isOpenInCall = true;
  return onDevice.data;
}

bool DeferredChecks::wait() {
  if (!areOpen())
    return queue.wait();
  if (!queue.download(&record, onDevice.data, sizeof record) || !queue.wait())
    return false;
  occasion = !isOpenBefore ? ""
             : isOpenInCall
                 ? " (in this call, or an earlier one that was not waited for)"
                 : " (in an earlier call that was not waited for)";
  isOpenInCall = isOpenBefore = false;
  if (record.failed == 0)
    return true;
  isClearOnDevice = false;
  if (alarm)
    *alarm = 0;
  return report();
}

bool DeferredChecks::leaveRunning() {
  if (isOpenInCall && (alarm = queue.getPinnedWord()) &&
      !queue.downloadToPinnedWord(onDevice.data))
    return false;
  return queue.leaveRunning();
}

void DeferredChecks::explainFailure() {
  if (record.failed == 0 && areOpen()) {
    Error later = call.error;
    call.error.clear();
    wait();
    call.error = later;
  }
  // This also drops the name of the node that happened to wait.
  if (record.failed != 0)
    report();
}

bool DeferredChecks::report() {
  if (record.failed < 0 || record.failed > sites.size() ||
      !sites[record.failed - 1].message)
    return call.error.set(TFIMP_DEVICE_ERROR,
                          "something has overwritten the model's memory on the "
                          "device");
  const Site &site = sites[record.failed - 1];
  call.notedCount = 0;
  for (int64_t value : record.values)
    tfimpNoteValue(&call, value);
  tfimpFail(&call, site.message);
  tfimpBlame(&call, site.node);
  return call.error.append("%s", occasion);
}
