//===- Error.cpp - Why a call failed --------------------------------------===//

#include "Error.h"
#include "Platform.h"

#include <algorithm>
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
  // If both do not fit, each keeps at least half of the room.
  constexpr size_t kRoom = kCapacity - sizeof ": ";
  size_t start = std::min(strlen(context), kRoom - std::min(length, kRoom / 2));
  length = std::min(length, kRoom - start);
  memmove(message + start + 2, message, length);
  memcpy(message, context, start);
  memcpy(message + start, ": ", 2);
  length += start + 2;
  message[length] = '\0';
  return false;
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
