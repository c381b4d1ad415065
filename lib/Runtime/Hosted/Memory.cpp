//===- Memory.cpp - Containers that report a lack of memory ---------------===//

#include "Memory.h"

#include "TFImport/Runtime/ABI.h"

#include <sys/mman.h>

using namespace tfimport;
using namespace tfimport::runtime;

static constexpr int64_t kHugePageBytes = 2 << 20;
/// More than any machine has, and small enough to compute with.
static constexpr int64_t kMaxBytes = int64_t(1) << 56;

void *Buffer::grow(int64_t bytes, Error &error) {
  // The slack keeps a tensor that grows in a loop from allocating each time.
  int64_t wanted = capacity + capacity / 2;
  if (wanted <= bytes)
    wanted = bytes;
  free(std::exchange(data, nullptr));
  capacity = 0;

  int64_t alignment =
      wanted >= kHugePageBytes ? kHugePageBytes : kBufferAlignment;
  if (bytes < 0 || bytes > kMaxBytes ||
      posix_memalign(&data, alignment, wanted ? wanted : 1) != 0) {
    reportOutOfMemory(error, bytes);
    return nullptr;
  }
  // Kernels stride through large tensors, and would miss the TLB.
  if (alignment == kHugePageBytes)
    madvise(data, wanted, MADV_HUGEPAGE);
  capacity = wanted;
  return data;
}
