//===- SharedMemory.cpp - Shared memory that notices races ----------------===//

#include "SharedMemory.h"

#include <cinttypes>
#include <utility>

using namespace tfimport;
using namespace tfimport::emulator;

[[gnu::aligned(
    1024)]] char emulator::tfimpEmulatedShared[kMaxHopperSharedBytes];

void SharedMemory::reset(uint32_t bytes, bool isWatched) {
  size = bytes;
  epoch = 1;
  fences.fill(0);
  history.assign(isWatched ? bytes : 0, Byte());
  memset(tfimpEmulatedShared, kPoison, bytes);
}

void SharedMemory::reportBadAccess(int64_t offset, int64_t bytes,
                                   int64_t alignment) const {
  if (offset & (alignment - 1))
    fault("accesses shared memory at offset %" PRId64
          ", which is not a multiple of %" PRId64,
          offset, alignment);
  fault("accesses %" PRId64 " bytes at offset %" PRId64
        " of shared memory, which has %" PRId64,
        bytes, offset, size);
}

void SharedMemory::record(Access access, uint16_t thread, int64_t offset,
                          int64_t bytes) {
  bool isRead = access == Read || access == ProductRead;
  const char *verb = isRead ? "reads" : "writes";
  for (int64_t end = offset + bytes; offset < end; ++offset) {
    Byte &byte = history[offset];
    auto expectSame = [&](uint16_t other, const char *deed) {
      if (other != thread)
        fault("%s byte %" PRId64 " of shared memory, which thread %d has %s "
              "with no barrier in between",
              verb, offset, other, deed);
    };
    if (byte.isBeingCopied && access != FinishCopy)
      fault("%s byte %" PRId64 " of shared memory before thread %d has waited "
            "for its cp.async",
            verb, offset, byte.writer);
    if (byte.writeEpoch == epoch)
      expectSame(byte.writer, "written");

    if (access == ProductRead && byte.writeEpoch != 0 &&
        byte.fencesOfWriter == fences[byte.writer])
      fault("multiplies byte %" PRId64 " of shared memory, which thread %d has "
            "written with no proxy fence since",
            offset, byte.writer);

    if (isRead) {
      if (std::exchange(byte.readEpoch, epoch) != epoch)
        byte.firstReader = byte.lastReader = thread;
      else if (thread != byte.firstReader)
        byte.lastReader = thread;
      continue;
    }
    if (byte.readEpoch == epoch) {
      expectSame(byte.firstReader, "read");
      expectSame(byte.lastReader, "read");
    }
    byte.writeEpoch = epoch;
    byte.writer = thread;
    byte.fencesOfWriter = fences[thread];
    byte.isBeingCopied = access == StartCopy;
  }
}
