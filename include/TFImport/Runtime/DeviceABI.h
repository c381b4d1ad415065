//===- DeviceABI.h - What the host code of a GPU model calls ----*- C++ -*-===//
//
// This adds to ABI.h, and is as private. Work on the device happens in the
// order of these calls, but maybe after they return; so a failure may be
// reported by a later function, or when the call ends.
//
//===----------------------------------------------------------------------===//

#ifndef TFIMPORT_RUNTIME_DEVICEABI_H
#define TFIMPORT_RUNTIME_DEVICEABI_H

#include "TFImport/Runtime/ABI.h"

namespace tfimport::cuda {
struct Driver;
} // namespace tfimport::cuda

namespace tfimport::runtime {

class Device;

/// The kernels of a model, and what runs them.
struct DeviceCode {
  /// Returns the device for an instance, or null if memory is short. The driver
  /// is left alone until a run needs it.
  Device *(*openDevice)(Call *call, const DeviceCode *code, int32_t ordinal);
  const cuda::Driver *(*loadDriver)(const char **problem);
  /// What the driver loads: PTX, or the emulator's `Image`.
  const void *image;
  /// What a device of compute capability 9.0 loads in its place. Each kernel
  /// there waits by itself for the one before.
  const void *hopperImage;
};

/// Every tensor in the device's memory starts at a multiple of this.
inline constexpr int64_t kDeviceAlignment = 16;

/// An argument of a kernel: a scalar padded with zeros, or a tensor. Only the
/// emulator looks at the size of a tensor.
struct Parameter {
  uint64_t address;
  uint64_t bytes;
};

struct LaunchSizes {
  int64_t grid[3];
  int64_t block[3];
  int64_t sharedBytes;
};

/// A constant of the model, and its place in the device's copy of them all.
struct DeviceWeights {
  const void *data;
  int64_t bytes;
  int64_t offset;
};

/// What the first deferred check that fails leaves in the device's memory.
struct CheckRecord {
  static constexpr int kMaxValues = 3;

  /// One more than the number of the check, or 0 while none has failed.
  int64_t failed;
  /// Those of its message.
  int64_t values[kMaxValues];
};

/// A model that calls `tfimpWriteRows` has this kernel. It takes `positions`,
/// `rows`, `target`, the size of `rows` and that of one row, in bytes. Each
/// thread copies a byte, unless the position of its row is negative.
inline constexpr char kWriteRowsKernel[] = "tfimp_write_rows";
inline constexpr int kWriteRowsThreads = 256;

extern "C" {

Device *tfimpOpenCUDADevice(Call *call, const DeviceCode *code,
                            int32_t ordinal);

/// As their namesakes in ABI.h, in the device's memory. It has its own slots.
void *tfimpReserveOnDevice(Call *call, int64_t slot, int64_t bytes);
void tfimpSwapSlotsOnDevice(Call *call, int64_t first, int64_t second);
void *tfimpAllocateOutputOnDevice(Call *call, int64_t index,
                                  const int64_t *shape);
void *tfimpAllocateStateOnDevice(Call *call, int64_t index,
                                 const int64_t *shape);
bool tfimpWriteStateOnDevice(Call *call, int64_t index,
                             const TensorView *value);

/// These return the elements of a tensor that the call only reads, copied if
/// they are not on that side yet; or they fail and return null.
const void *tfimpGetInputOnHost(Call *call, int64_t index);
const void *tfimpGetInputOnDevice(Call *call, int64_t index);
const void *tfimpGetStateOnDevice(Call *call, int64_t index);
/// Likewise for the constant at `index` among all the model's `count`.
const void *tfimpGetWeightsOnDevice(Call *call, const DeviceWeights *all,
                                    int64_t count, int64_t index);

/// Returns the `CheckRecord` for a kernel to fill if the check that the model
/// numbers `index` fails. The next wait for the device reports that.
void *tfimpDeferCheck(Call *call, int64_t index, const char *message,
                      const char *node);
/// Waits, unless it is known that the checks of this call have passed.
bool tfimpAwaitChecks(Call *call);

/// The host's memory may be used again as soon as these return.
bool tfimpUpload(Call *call, void *target, const void *source, int64_t bytes);
bool tfimpDownload(Call *call, void *target, const void *source, int64_t bytes);
bool tfimpCopyOnDevice(Call *call, void *target, const void *source,
                       int64_t bytes);

/// Tells whether the device has loaded the `hopperImage`.
bool tfimpIsOnHopper(Call *call);

/// Returns memory for the launches of one kernel to work in.
void *tfimpReserveWorkspace(Call *call, int64_t bytes);

/// Launches the function `name`, which the model numbers `index`. Does nothing
/// once the call has failed.
void tfimpLaunch(Call *call, int64_t index, const char *name,
                 const LaunchSizes *sizes, const Parameter *parameters,
                 int64_t count);

} // extern "C"

} // namespace tfimport::runtime

#endif // TFIMPORT_RUNTIME_DEVICEABI_H
