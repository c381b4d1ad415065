//===- Device.h - The emulated device's memory and streams ------*- C++ -*-===//
//
// A stream does nothing until it is waited for, and only then reads the source
// of an upload. A device address faults if the host uses it.
//
// Nothing here is thread-safe: the emulated driver holds one lock throughout.
//
//===----------------------------------------------------------------------===//

#ifndef TFIMPORT_LIB_RUNTIME_EMULATOR_DEVICE_H
#define TFIMPORT_LIB_RUNTIME_EMULATOR_DEVICE_H

#include "Grid.h"

#include "TFImport/Runtime/CUDADriver.h"

#include <deque>
#include <vector>

namespace tfimport::emulator {

/// Set in a device address. No process has memory up there.
inline constexpr cuda::Address kDeviceBit = cuda::Address(1) << 54;

/// The moment when so much of a stream's work has been done.
struct Mark {
  cuda::Stream *stream = nullptr;
  size_t count = 0;
};

struct Work {
  enum Kind { Kernel, Upload, Download, Copy, Wait };

  Kind kind;
  Launch launch = {};
  std::vector<Parameter> parameters;
  cuda::Address target = 0, source = 0;
  size_t bytes = 0;
  Mark awaited;
};

struct Allocation {
  cuda::Address begin;
  size_t bytes;
};

extern cuda::Context context;
/// Why the last call that failed did so.
extern runtime::Error lastError;

/// Sets `lastError`, and returns `result`.
[[gnu::format(printf, 2, 3)]] cuda::Result fail(cuda::Result result,
                                                const char *format, ...);

/// Returns the first allocation that starts after `address`.
std::vector<Allocation>::iterator findAllocationAfter(cuda::Address address);

cuda::Stream *addStream(bool isBlocking);

/// Null and 1 name the default stream, and 2 the per-thread one. Returns null
/// for a handle of no stream.
cuda::Stream *findStream(cuda::Stream *handle);

/// Likewise for a stream that is about to be used, after the waits which that
/// implies.
cuda::Stream *useStream(cuda::Stream *handle);

/// Runs what comes before `end`, and drops all of that after a failure.
cuda::Result drain(const Mark &end);

} // namespace tfimport::emulator

struct tfimport::cuda::Stream {
  emulator::Mark getEnd() { return {this, doneCount + work.size()}; }

  std::deque<emulator::Work> work;
  size_t doneCount = 0;
  /// Whether it and the default stream wait for each other.
  bool isBlocking = false;
};

/// The one device.
struct tfimport::cuda::Context {
  /// The threads that have it current.
  std::vector<uintptr_t> threads;
  /// In the order of their addresses.
  std::vector<emulator::Allocation> allocations;
  size_t allocatedBytes = 0;
  std::vector<emulator::Allocation> pinned;
  /// The first two are the default stream and the per-thread one.
  std::vector<Stream *> streams;
  /// Marks may still point to these.
  std::vector<Stream *> destroyedStreams;
  int users = 0;
};

#endif // TFIMPORT_LIB_RUNTIME_EMULATOR_DEVICE_H
