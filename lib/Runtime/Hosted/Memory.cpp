//===- Memory.cpp - Containers that report a lack of memory ---------------===//

#include "Memory.h"

#include "TFImport/Runtime/ABI.h"

#include <sys/mman.h>
#include <unistd.h>

using namespace tfimport;
using namespace tfimport::runtime;

static constexpr int64_t kHugePageBytes = 2 << 20;

void runtime::discardPages(void *data, int64_t bytes) {
  int64_t page = getpagesize();
  int64_t skipped = -reinterpret_cast<uintptr_t>(data) % page;
  bytes = (bytes - skipped) / page * page;
  if (bytes <= 0)
    return;
  char *begin = static_cast<char *>(data) + skipped;
  // Otherwise the first byte that `free` writes would take a huge page again.
  if (bytes >= kHugePageBytes)
    madvise(begin, bytes, MADV_NOHUGEPAGE);
  madvise(begin, bytes, MADV_DONTNEED);
}

void *Buffer::grow(int64_t bytes, Error &error) {
  if (!tryToGrow(bytes))
    reportOutOfMemory(error, bytes);
  return data;
}

bool Buffer::tryToGrow(int64_t bytes) {
  // The slack keeps a tensor that grows in a loop from allocating each time.
  int64_t wanted = capacity + capacity / 2;
  if (wanted <= bytes)
    wanted = bytes;
  free(std::exchange(data, nullptr));
  capacity = 0;

  int64_t alignment =
      wanted >= kHugePageBytes ? kHugePageBytes : kBufferAlignment;
  if (bytes < 0 || bytes > kMaxBytes ||
      posix_memalign(&data, alignment, wanted ? wanted : 1) != 0)
    return false;
  // Kernels stride through large tensors, and would miss the TLB.
  if (alignment == kHugePageBytes)
    madvise(data, wanted, MADV_HUGEPAGE);
  capacity = wanted;
  return true;
}
