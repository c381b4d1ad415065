//===- Error.cpp - Why a call failed --------------------------------------===//

#include "Error.h"
#include "Platform.h"

#include <cinttypes>

using namespace tfimport;
using namespace tfimport::runtime;

bool Error::set(tfimp_status newStatus, const char *format, ...) {
  clear();
  status = newStatus;
  va_list arguments;
  va_start(arguments, format);
  appendList(format, arguments);
  va_end(arguments);
  return false;
}

bool Error::append(const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  appendList(format, arguments);
  va_end(arguments);
  return false;
}

bool Error::appendList(const char *format, va_list arguments) {
  tfimpPlatformFormat(message + length, kCapacity - length, format, arguments);
  length += strlen(message + length);
  return false;
}

bool Error::addContext(const char *context) {
  Error cause = *this;
  return set(cause.status, "%s: %s", context, cause.message);
}

bool runtime::reportOutOfMemory(Error &error, int64_t bytes) {
  if (bytes < 0 || bytes == INT64_MAX)
    return error.set(TFIMP_OUT_OF_MEMORY,
                     "out of memory: the size of a tensor overflows");
  return error.set(TFIMP_OUT_OF_MEMORY,
                   "out of memory: cannot allocate %" PRId64 " bytes", bytes);
}

bool runtime::reportCancelled(Error &error) {
  return error.set(TFIMP_CANCELLED, "the call was cancelled");
}
