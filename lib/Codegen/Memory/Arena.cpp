//===- Arena.cpp - Offsets for buffers in one block of memory -------------===//

#include "Arena.h"

#include "TFImport/Runtime/ABI.h"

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
