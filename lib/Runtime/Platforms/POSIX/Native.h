//===- Native.h - Calls whose structs and flags differ ----------*- C++ -*-===//

#ifndef TFIMPORT_LIB_RUNTIME_PLATFORMS_POSIX_NATIVE_H
#define TFIMPORT_LIB_RUNTIME_PLATFORMS_POSIX_NATIVE_H

#include <cstdint>

namespace tfimport::runtime::native {

struct Status {
  uint64_t inode;
  int64_t size;
  bool isRegular;
};

bool getStatus(const char *path, Status &status);
bool getStatus(int descriptor, Status &status);

/// Opens a file to read and write it. Returns its descriptor, or -1.
int openOrCreate(const char *path);

} // namespace tfimport::runtime::native

#endif // TFIMPORT_LIB_RUNTIME_PLATFORMS_POSIX_NATIVE_H
