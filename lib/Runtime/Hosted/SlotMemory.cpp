//===- SlotMemory.cpp - Places tensors while a call runs ------------------===//

#include "SlotMemory.h"

#include "TFImport/Runtime/ABI.h"

#include <algorithm>

using namespace tfimport::runtime;

void *SlotMemory::reserveBlock(Block &block, int64_t bytes) {
  if (block.getBytes())
    releaseBlock(block);
  if (bytes >= 0 && bytes <= INT64_MAX - kBufferAlignment)
    bytes += -bytes & (kBufferAlignment - 1);
  // Each gap lies under a block, so releasing one will not have to allocate.
  if (!chunks.growTo(1, error) ||
      !gaps.growTo(chunks[current].blockCount + 1, error) ||
      !budget.charge(bytes))
    return nullptr;
  if (!takeGap(block, bytes) && !takeTop(block, bytes) &&
      !(addChunk(bytes) && takeTop(block, bytes))) {
    budget.refund(bytes);
    return nullptr;
  }
  ++chunks[current].blockCount;
  blockBytes += bytes;
  // The budget does not count the free ranges.
  if (extent - blockBytes > budget.limit - budget.getUsed())
    discardFreeRanges();
  return getData(block);
}

/// Of equal gaps, the one freed last is the likeliest to be in the cache.
bool SlotMemory::takeGap(Block &block, int64_t bytes) {
  Block *best = nullptr, *end = gaps.begin() + gapCount;
  for (Block *gap = gaps.begin(); gap != end; ++gap)
    if (gap->getBytes() >= bytes &&
        (!best || gap->getBytes() <= best->getBytes()))
      best = gap;
  if (!best)
    return false;
  block = {best->chunk, best->begin, best->begin + bytes};
  best->begin = block.end;
  if (best->getBytes() == 0) {
    std::copy(best + 1, end, best);
    --gapCount;
  }
  return true;
}

bool SlotMemory::takeTop(Block &block, int64_t bytes) {
  if (bytes > chunks[current].buffer.getCapacity() - top)
    return false;
  block = {current, top, top + bytes};
  top = block.end;
  extent = std::max(extent, top);
  peakBytes = std::max(peakBytes, outgrownBytes + top);
  return true;
}

/// Gives an empty buffer `bytes` and, if it can, some room, which costs nothing
/// until it is written.
static bool fill(Buffer &buffer, int64_t bytes, int64_t room) {
  return (room > 0 && buffer.tryToGrow(bytes + room)) ||
         buffer.tryToGrow(bytes);
}

bool SlotMemory::addChunk(int64_t bytes) {
  if (bytes > Buffer::kMaxBytes)
    return reportOutOfMemory(error, bytes);
  int64_t next =
      std::ranges::find(chunks, 0, &Chunk::blockCount) - chunks.begin();
  if (!chunks.growTo(next + 1, error))
    return false;
  // A model of static sizes needs nothing but its first block, the arena.
  Chunk &old = chunks[current];
  int64_t room = old.buffer.getData() ? 2 * (outgrownBytes + top + bytes) : 0;
  if (old.blockCount == 0)
    old.buffer.release();
  else
    discardFreeRanges();
  outgrownBytes += std::exchange(blockBytes, 0);
  top = extent = gapCount = 0;
  hasOutgrown |= outgrownBytes > 0;
  current = next;
  return fill(chunks[current].buffer, bytes, room) ||
         reportOutOfMemory(error, bytes);
}

void SlotMemory::releaseBlock(Block &block) {
  Block freed = std::exchange(block, {});
  budget.refund(freed.getBytes());
  Chunk &chunk = chunks[freed.chunk];
  --chunk.blockCount;
  if (freed.chunk != current) {
    outgrownBytes -= freed.getBytes();
    if (chunk.blockCount == 0)
      chunk.buffer.release();
    else
      system::discardPages(getData(freed), freed.getBytes());
    return;
  }

  blockBytes -= freed.getBytes();
  int64_t kept = 0;
  for (int64_t index = 0; index < gapCount; ++index) {
    Block gap = gaps[index];
    if (gap.end == freed.begin)
      freed.begin = gap.begin;
    else if (gap.begin == freed.end)
      freed.end = gap.end;
    else
      gaps[kept++] = gap;
  }
  gapCount = kept;
  if (freed.end == top)
    top = freed.begin;
  else
    gaps[gapCount++] = freed;
}

void SlotMemory::discardFreeRanges() {
  for (int64_t index = 0; index < gapCount; ++index)
    system::discardPages(getData(gaps[index]), gaps[index].getBytes());
  system::discardPages(getData({current, top, extent}), extent - top);
  extent = top;
}

void SlotMemory::endRun() {
  int64_t bytes = std::exchange(peakBytes, 0);
  if (!std::exchange(hasOutgrown, false))
    return;
  // In one chunk the gaps fall in other places, so it needs some room. Without
  // memory for that, the next run starts afresh.
  Buffer &buffer = chunks[current].buffer;
  if (buffer.getCapacity() < bytes + bytes / 4) {
    releaseChunk();
    fill(buffer, bytes, bytes / 2);
  }
}

void SlotMemory::releaseChunk() {
  if (chunks.size() > 0)
    chunks[current].buffer.release();
  extent = 0;
}
