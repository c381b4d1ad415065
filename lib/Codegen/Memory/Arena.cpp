//===- Arena.cpp - Offsets for buffers in one block of memory -------------===//

#include "Arena.h"

#include "TFImport/Runtime/ABI.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/SmallVector.h"
#include "llvm/Support/MathExtras.h"

using namespace mlir::tfimp;

static int64_t roundUp(int64_t bytes) {
  return llvm::alignTo(std::max<int64_t>(bytes, 1),
                       tfimport::runtime::kBufferAlignment);
}

void Arena::add(Gap gap) {
  gapsByFit.insert(gap);
  gapsByOffset.emplace(gap.offset, gap);
}

Arena::Gap Arena::remove(Gap gap) {
  gapsByFit.erase(gap);
  gapsByOffset.erase(gap.offset);
  return gap;
}

int64_t Arena::allocate(int64_t bytes) {
  bytes = roundUp(bytes);
  auto fit = gapsByFit.lower_bound({bytes, youngestAge, 0});
  if (fit != gapsByFit.end()) {
    Gap gap = remove(*fit);
    if (gap.bytes > bytes)
      add({gap.bytes - bytes, gap.age, gap.offset + bytes});
    return gap.offset;
  }

  int64_t offset = size;
  if (!gapsByOffset.empty()) {
    Gap last = gapsByOffset.rbegin()->second;
    if (last.offset + last.bytes == size)
      offset = remove(last).offset;
  }
  size = offset + bytes;
  return offset;
}

void Arena::release(int64_t offset, int64_t bytes) {
  int64_t end = offset + roundUp(bytes);
  if (auto after = gapsByOffset.find(end); after != gapsByOffset.end())
    end += remove(after->second).bytes;
  if (auto next = gapsByOffset.lower_bound(offset);
      next != gapsByOffset.begin()) {
    Gap before = std::prev(next)->second;
    if (before.offset + before.bytes == offset)
      offset = remove(before).offset;
  }
  add({end - offset, --youngestAge, offset});
}

int64_t mlir::tfimp::packTightly(std::span<LiveBuffer> buffers) {
  auto order = llvm::to_vector(llvm::make_pointer_range(buffers));
  llvm::sort(order, [](const LiveBuffer *a, const LiveBuffer *b) {
    return std::pair(-a->bytes, a) < std::pair(-b->bytes, b);
  });
  int64_t size = 0;
  // In the order of their offsets.
  llvm::SmallVector<LiveBuffer *> placed;
  for (LiveBuffer *buffer : order) {
    int64_t bytes = roundUp(buffer->bytes), offset = 0;
    for (const LiveBuffer *other : placed)
      if (other->begin <= buffer->end && buffer->begin <= other->end &&
          other->offset < offset + bytes)
        offset = std::max(offset, other->offset + roundUp(other->bytes));
    buffer->offset = offset;
    size = std::max(size, offset + bytes);
    placed.insert(
        std::ranges::upper_bound(placed, offset, {}, &LiveBuffer::offset),
        buffer);
  }
  return size;
}
