//===- Budget.cpp - How much memory a call needs --------------------------===//

#include "Budget.h"

#include <cinttypes>

using namespace tfimport::runtime;

bool Budget::refuse(int64_t bytes) {
  if (bytes < 0 || limit == kNoLimit)
    return reportOutOfMemory(error, bytes);
  return error.set(TFIMP_OUT_OF_MEMORY,
                   "out of memory: the call needs %" PRId64
                   " bytes besides the %" PRId64
                   " that it has, but its limit is %" PRId64,
                   bytes, used, limit);
}
