//===- SharedMemory.h - Shared memory that notices races --------*- C++ -*-===//

#ifndef TFIMPORT_LIB_RUNTIME_EMULATOR_SHAREDMEMORY_H
#define TFIMPORT_LIB_RUNTIME_EMULATOR_SHAREDMEMORY_H

#include "Grid.h"

#include <vector>

namespace tfimport::emulator {

/// Knows who has used each byte of `tfimpEmulatedShared` since the last
/// barrier. That finds a race in whichever order the threads happen to run.
class SharedMemory {
public:
  enum Access { Read, ProductRead, Write, StartCopy, FinishCopy };

  /// Poisons the memory for a block. Races are found only if it `isWatched`.
  void reset(uint32_t bytes, bool isWatched);

  void passBarrier() { ++epoch; }
  void passProxyFence(uint16_t thread) { ++fences[thread]; }

  static bool isWithin(const void *address) {
    return uint64_t(getOffset(address)) < kMaxHopperSharedBytes;
  }

  /// Faults unless `thread` may make the access.
  void check(Access access, uint16_t thread, const void *address, int64_t bytes,
             int64_t alignment) {
    int64_t offset = getOffset(address);
    if (offset < 0 || offset + bytes > size || (offset & (alignment - 1)))
      reportBadAccess(offset, bytes, alignment);
    if (!history.empty())
      record(access, thread, offset, bytes);
  }

private:
  struct Byte {
    uint32_t readEpoch, writeEpoch;
    /// How many proxy fences the writer had passed.
    uint32_t fencesOfWriter;
    /// Two of the readers are enough to find one that is not the writer.
    uint16_t firstReader, lastReader, writer;
    bool isBeingCopied;
  };

  static int64_t getOffset(const void *address) {
    return reinterpret_cast<intptr_t>(address) -
           reinterpret_cast<intptr_t>(tfimpEmulatedShared);
  }
  [[noreturn]] void reportBadAccess(int64_t offset, int64_t bytes,
                                    int64_t alignment) const;
  void record(Access access, uint16_t thread, int64_t offset, int64_t bytes);

  int64_t size = 0;
  uint32_t epoch = 0;
  std::array<uint32_t, kMaxThreads> fences;
  std::vector<Byte> history;
};

} // namespace tfimport::emulator

#endif // TFIMPORT_LIB_RUNTIME_EMULATOR_SHAREDMEMORY_H
