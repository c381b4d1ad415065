//===- Device.h - What GPU kernels are made for -----------------*- C++ -*-===//

#ifndef TFIMPORT_LIB_CODEGEN_GPU_DEVICE_H
#define TFIMPORT_LIB_CODEGEN_GPU_DEVICE_H

#include "llvm/ADT/StringRef.h"

namespace mlir::tfimp::cuda {

inline constexpr llvm::StringLiteral kTriple = "nvptx64-nvidia-cuda";
inline constexpr llvm::StringLiteral kArchitecture = "sm_80";
inline constexpr llvm::StringLiteral kFeatures = "+ptx70";
/// The most that the parameters of a kernel may take.
inline constexpr uint64_t kMaxParameterBytes = 4096;
/// PTX 8.1 allows more, but needs a driver for CUDA 12.1.
inline constexpr llvm::StringLiteral kLargeParameterFeatures = "+ptx81";
inline constexpr uint64_t kMaxLargeParameterBytes = 32764;

/// Hopper, which is compute capability 9.0, gets PTX of its own.
inline constexpr llvm::StringLiteral kHopperArchitecture = "sm_90a";
inline constexpr llvm::StringLiteral kHopperFeatures = "+ptx84";
inline constexpr int64_t kMaxHopperSharedBytes = 227 << 10;
/// Its tensor cores are used by four warps together, for so many rows.
inline constexpr int64_t kWarpgroupThreads = 128, kWarpgroupRows = 64;
/// They read rows of so many bytes, whose vectors are permuted in a pattern
/// that repeats after so many rows.
inline constexpr int64_t kSwizzleBytes = 128, kSwizzleRows = 8;

inline constexpr int64_t kWarpThreads = 32;
inline constexpr int64_t kMaxBlocks = INT32_MAX;
/// The widest access of a thread. Every buffer is aligned to it.
inline constexpr int64_t kVectorBytes = 16;
/// The most that every device from compute capability 8.0 on gives a block.
inline constexpr int64_t kMaxSharedBytes = 99 << 10;
/// The size of a block, unless a schedule has a reason for another.
inline constexpr int64_t kBlockThreads = 256;

/// Schedules are chosen for an H100, and are right on any device.
inline constexpr int64_t kMultiprocessors = 132;
/// With this many blocks, or their threads, the latency of memory is hidden.
inline constexpr int64_t kBusyBlocks = 2 * kMultiprocessors;
inline constexpr int64_t kBusyThreads = kBusyBlocks * kBlockThreads;

} // namespace mlir::tfimp::cuda

#endif // TFIMPORT_LIB_CODEGEN_GPU_DEVICE_H
