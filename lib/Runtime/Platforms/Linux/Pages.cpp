//===- Pages.cpp - Advises Linux on a model's memory ----------------------===//

#include "../../Hosted/System.h"

#include <sys/auxv.h>
#include <sys/mman.h>

using namespace tfimport;
using namespace tfimport::runtime;

void runtime::system::preferHugePages(void *data, int64_t bytes) {
  madvise(data, bytes, MADV_HUGEPAGE);
}

void runtime::system::discardPages(void *data, int64_t bytes) {
  int64_t page = getauxval(AT_PAGESZ);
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
