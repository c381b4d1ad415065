//===- SlotMemory.h - Places tensors while a call runs ----------*- C++ -*-===//
//
// This does for tensors of unknown size what the compiler's Arena does for the
// others: each takes the smallest gap that fits, or else the top of the memory.
// Tensors cannot move, so a run that outgrows its chunk of memory goes on in a
// larger one. The old one goes back to the system as its tensors die.
//
//===----------------------------------------------------------------------===//

#ifndef TFIMPORT_LIB_RUNTIME_HOSTED_SLOTMEMORY_H
#define TFIMPORT_LIB_RUNTIME_HOSTED_SLOTMEMORY_H

#include "Budget.h"
#include "Memory.h"

namespace tfimport::runtime {

class SlotMemory {
  /// The bytes `[begin, end)` of a chunk.
  struct Block {
    int64_t getBytes() const { return end - begin; }

    int64_t chunk, begin, end;
  };

public:
  /// Holds one tensor at a time.
  class Slot {
  public:
    void swap(Slot &other) {
      own.swap(other.own);
      std::swap(block, other.block);
    }

  private:
    friend class SlotMemory;

    /// For small tensors, which are not worth a search.
    Buffer own;
    /// For the others. It may be empty.
    Block block = {};
  };

  SlotMemory(Budget &budget, Error &error) : budget(budget), error(error) {}

  /// Gives `slot` at least `bytes` in the place of what it had, or returns
  /// null.
  void *reserve(Slot &slot, int64_t bytes) {
    if (bytes < 0 || bytes > kMaxOwnBytes)
      return reserveBlock(slot.block, bytes);
    release(slot);
    return slot.own.reserve(bytes, error);
  }

  void release(Slot &slot) {
    if (slot.block.getBytes())
      releaseBlock(slot.block);
  }

  /// Leaves a chunk that this run would have fitted in. All slots have been
  /// released.
  void endRun();

  /// Gives the chunk back to the system. All slots have been released.
  void releaseChunk();

private:
  static constexpr int64_t kMaxOwnBytes = 16 << 10;

  struct Chunk {
    Buffer buffer;
    int64_t blockCount;
  };

  void *reserveBlock(Block &block, int64_t bytes);
  void releaseBlock(Block &block);
  bool takeGap(Block &block, int64_t bytes);
  bool takeTop(Block &block, int64_t bytes);
  bool addChunk(int64_t bytes);
  void discardFreeRanges();
  char *getData(const Block &block) const {
    return static_cast<char *>(chunks[block.chunk].buffer.getData()) +
           block.begin;
  }

  Budget &budget;
  Error &error;
  Array<Chunk> chunks;
  /// The bytes of the blocks in the chunks that have been outgrown.
  int64_t outgrownBytes = 0;
  /// The most that those and `top` have been together in this run.
  int64_t peakBytes = 0;
  bool hasOutgrown = false;

  // The rest is of the current chunk.
  int64_t current = 0;
  int64_t blockBytes = 0;
  /// Where its last block ends, and how far it may have been written.
  int64_t top = 0, extent = 0;
  /// The first `gapCount` are the free ranges under `top`, oldest first.
  Array<Block> gaps;
  int64_t gapCount = 0;
};

} // namespace tfimport::runtime

#endif // TFIMPORT_LIB_RUNTIME_HOSTED_SLOTMEMORY_H
