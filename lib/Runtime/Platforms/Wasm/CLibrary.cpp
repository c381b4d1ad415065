//===- CLibrary.cpp - Lets wasi-libc do without WASI ----------------------===//
//
// Browsers have no WASI. Each system call that the C library would import is
// defined here instead.
//
//===----------------------------------------------------------------------===//

#include "Imports.h"

#include <wasi/api.h>

using namespace tfimport::runtime;

// NOLINTBEGIN(readability-identifier-naming)
extern "C" {

int32_t __imported_wasi_snapshot_preview1_random_get(uint8_t *bytes,
                                                     int32_t count) {
  for (int32_t i = 0; i < count; ++i)
    bytes[i] = js::random();
  return __WASI_ERRNO_SUCCESS;
}

// A locale looks at the environment, which is empty.

int32_t __imported_wasi_snapshot_preview1_environ_sizes_get(uint32_t *count,
                                                            uint32_t *bytes) {
  *count = *bytes = 0;
  return __WASI_ERRNO_SUCCESS;
}

int32_t __imported_wasi_snapshot_preview1_environ_get(char **, char *) {
  return __WASI_ERRNO_SUCCESS;
}

void __imported_wasi_snapshot_preview1_proc_exit(int32_t) {
  js::die("call of exit");
}

// The functions that format and parse numbers refer to the standard streams.

int32_t __imported_wasi_snapshot_preview1_fd_close(int32_t) {
  return __WASI_ERRNO_BADF;
}

int32_t __imported_wasi_snapshot_preview1_fd_seek(int32_t, int64_t, int32_t,
                                                  int32_t) {
  return __WASI_ERRNO_BADF;
}

int32_t __imported_wasi_snapshot_preview1_fd_write(int32_t, int32_t, int32_t,
                                                   int32_t) {
  return __WASI_ERRNO_BADF;
}

} // extern "C"
// NOLINTEND(readability-identifier-naming)
