//===- Error.h - Why a call failed ------------------------------*- C++ -*-===//

#ifndef TFIMPORT_LIB_RUNTIME_CORE_ERROR_H
#define TFIMPORT_LIB_RUNTIME_CORE_ERROR_H

#include "BareMetal.h"

#include "TFImport/Runtime/tfimp.h"

#include <cstdarg>

namespace tfimport::runtime {

/// A status and its message. It allocates nothing, so that it can report a lack
/// of memory; a long message is cut short.
class Error {
public:
  tfimp_status getStatus() const { return status; }
  const char *getMessage() const { return message; }

  void clear() {
    status = TFIMP_OK;
    message[0] = '\0';
    length = 0;
  }

  // These return false, for their caller to return.

  [[gnu::format(printf, 3, 4)]] bool set(tfimp_status status,
                                         const char *format, ...);
  [[gnu::format(printf, 2, 3)]] bool append(const char *format, ...);
  [[gnu::format(printf, 2, 0)]] bool appendList(const char *format,
                                                va_list arguments);
  /// Turns the message into "context: message".
  bool addContext(const char *context);

private:
  static constexpr size_t kCapacity = kIsBareMetal ? 176 : 4096;

  tfimp_status status = TFIMP_OK;
  size_t length = 0;
  char message[kCapacity] = "";
};

// These set `error`, and return false.

/// A negative `bytes` stands for a size that overflows.
bool reportOutOfMemory(Error &error, int64_t bytes);
bool reportCancelled(Error &error);

} // namespace tfimport::runtime

#endif // TFIMPORT_LIB_RUNTIME_CORE_ERROR_H
