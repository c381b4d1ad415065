//===- Device.h - What a call asks of a GPU ---------------------*- C++ -*-===//
//
// Only a model's `DeviceCode` leads to an implementation, so a CPU model links
// none.
//
//===----------------------------------------------------------------------===//

#ifndef TFIMPORT_LIB_RUNTIME_HOSTED_DEVICE_H
#define TFIMPORT_LIB_RUNTIME_HOSTED_DEVICE_H

#include "TFImport/Runtime/tfimp.h"

namespace tfimport::runtime {

/// An instance's share of a device. The functions return false or null, with
/// the reason in the call's error, if they fail.
class Device {
public:
  virtual void destroy() = 0;

  /// Starts a call. If that succeeds, `finish` must follow.
  virtual bool begin(const tfimp_tensor *inputs,
                     const tfimp_tensor *outputs) = 0;
  /// Completes the outputs and the variables if the call has not failed.
  virtual void finish() = 0;

  /// These are for between calls, and do what their namesakes in tfimp.h say.
  virtual bool wait() = 0;
  virtual bool releaseMemory() = 0;

  /// Returns the instance's own memory on the device for an output.
  virtual void *reserveOutput(int64_t index, int64_t bytes) = 0;
  /// Returns where to compute an output that must end up at `destination`.
  virtual void *routeOutput(int64_t index, void *destination, int64_t bytes,
                            bool isComputedOnDevice) = 0;

protected:
  ~Device() = default;
};

} // namespace tfimport::runtime

#endif // TFIMPORT_LIB_RUNTIME_HOSTED_DEVICE_H
