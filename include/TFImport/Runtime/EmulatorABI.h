//===- EmulatorABI.h - What emulated kernels call ---------------*- C++ -*-===//
//
// The compiler retargets the NVPTX module to the host, and puts these in the
// place of NVVM's intrinsics and before each access to memory. One thread of
// one kernel runs at a time. A function that finds a fault does not return.
//
//===----------------------------------------------------------------------===//

#ifndef TFIMPORT_RUNTIME_EMULATORABI_H
#define TFIMPORT_RUNTIME_EMULATORABI_H

#include "TFImport/Runtime/DeviceABI.h"

namespace tfimport::emulator {

using runtime::Parameter;

struct Kernel {
  const char *name;
  /// Runs one thread.
  void (*run)(const Parameter *parameters);
  /// A letter for each parameter: `t` for a tensor and `s` for a scalar.
  const char *parameters;
  int32_t maxThreads;
  /// Whether its threads wait for each other, and so need a stack each.
  int32_t isCooperative;
};

/// What stands for PTX.
struct Image {
  const Kernel *kernels;
  int64_t count;
};

/// What the running thread knows of itself.
struct Registers {
  uint32_t thread[3];
  uint32_t block[3];
  uint32_t blockSize[3];
  uint32_t gridSize[3];
  const Parameter *parameters;
};

/// What the lanes of a warp do together.
enum class WarpOp : int32_t {
  ShuffleButterfly,
  LoadMatrices,
  LoadMatricesTransposed,
  MultiplyF16,
  MultiplyBF16,
  MultiplyTF32,
  /// Bytes, by the signs of the left and the right operand.
  MultiplyS8S8,
  MultiplyS8U8,
  MultiplyU8S8,
  MultiplyU8U8,
};

/// Room for the operands or the results of any `WarpOp`.
inline constexpr int kWarpOpWords = 10;

/// A `wgmma` of 64 rows.
struct WarpgroupProduct {
  /// The descriptors of its operands.
  uint64_t left, right;
  WarpOp kind;
  int32_t columns, isLeftTransposed, isRightTransposed;
};

/// The most that every device from compute capability 8.0 on gives a block, and
/// that one of 9.0 does.
inline constexpr int64_t kMaxSharedBytes = 99 << 10;
inline constexpr int64_t kMaxHopperSharedBytes = 227 << 10;
inline constexpr int32_t kMaxThreads = 1024;

extern "C" {

extern Registers tfimpEmulatedRegisters;
extern char tfimpEmulatedShared[kMaxHopperSharedBytes];

/// Checks an access to shared memory, or to any of the kernel's tensors.
void tfimpEmulateAccess(const void *address, int64_t bytes, int64_t alignment,
                        int32_t isWrite);
void tfimpEmulateSharedAccess(const void *address, int64_t bytes,
                              int64_t alignment, int32_t isWrite);

/// Reports an access that is not aligned, or not within its parameter.
[[noreturn]] void tfimpEmulateBadAccess(int32_t parameter, const void *address,
                                        int64_t bytes, int64_t alignment);

[[noreturn]] void tfimpEmulateTrap();

/// `site` tells the barriers of a kernel apart.
void tfimpEmulateBarrier(int32_t site);

/// Replaces the intrinsic's operands, end to end in `words`, with its results.
void tfimpEmulateWarpOp(WarpOp op, uint32_t *words);

/// `cp.async`, and its groups. A copy happens when it is waited for.
void tfimpEmulateCopy(void *target, const void *source, int32_t bytes,
                      int32_t sourceBytes);
void tfimpEmulateCommit();
void tfimpEmulateWait(int32_t groupsLeft);

/// `wgmma`, and its groups. It adds to the sums in `words` at once, but counts
/// as reading its operands until it is waited for.
void tfimpEmulateProduct(const WarpgroupProduct *product, uint32_t *words);
void tfimpEmulateProductCommit();
void tfimpEmulateProductWait(int32_t groupsLeft);
/// `fence.proxy.async`, which shows `wgmma` what the thread has written.
void tfimpEmulateProxyFence();

} // extern "C"

} // namespace tfimport::emulator

#endif // TFIMPORT_RUNTIME_EMULATORABI_H
