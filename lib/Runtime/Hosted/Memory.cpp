//===- Memory.cpp - Containers that report a lack of memory ---------------===//

#include "Memory.h"

#include "TFImport/Runtime/ABI.h"

using namespace tfimport;
using namespace tfimport::runtime;
using runtime::system::kHugePageBytes;

void *Buffer::grow(int64_t bytes, Error &error) {
  if (!tryToGrow(bytes))
    reportOutOfMemory(error, bytes);
  return data;
}

void Buffer::clear() {
  if (capacity >= kHugePageBytes)
    return release();
  free(std::exchange(data, nullptr));
  capacity = 0;
}

bool Buffer::tryToGrow(int64_t bytes) {
  // The slack keeps a tensor that grows in a loop from allocating each time.
  int64_t wanted = capacity + capacity / 2;
  if (wanted <= bytes)
    wanted = bytes;
  clear();

  int64_t alignment =
      wanted >= kHugePageBytes ? kHugePageBytes : kBufferAlignment;
  if (bytes < 0 || bytes > kMaxBytes || uint64_t(wanted) > PTRDIFF_MAX ||
      posix_memalign(&data, alignment, wanted ? wanted : 1) != 0)
    return false;
  // Kernels stride through large tensors, and would miss the TLB.
  if (alignment == kHugePageBytes)
    system::preferHugePages(data, wanted);
  capacity = wanted;
  return true;
}
