//===- Native.cpp - Linux's structs and flags for files -------------------===//

#include "../POSIX/Native.h"
#include "../../Checkpoint/FileSystem.h"

#include <dirent.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

namespace tfimport::runtime {

/// It asks the kernel, since glibc has had a function `stat` only since 2.33.
static bool readStatus(int descriptor, const char *path, int flags,
                       native::Status &status) {
  struct stat found;
  if (syscall(SYS_newfstatat, descriptor, path, &found, flags) != 0)
    return false;
  status = {found.st_ino, found.st_size, S_ISREG(found.st_mode)};
  return true;
}

bool native::getStatus(const char *path, Status &status) {
  return readStatus(AT_FDCWD, path, 0, status);
}

bool native::getStatus(int descriptor, Status &status) {
  return readStatus(descriptor, "", AT_EMPTY_PATH, status);
}

int native::openOrCreate(const char *path) {
  return open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0666);
}

void system::listFolder(const char *path, bool (*visit)(void *, const char *),
                        void *closure) {
  DIR *listing = opendir(path);
  if (!listing)
    return;
  while (dirent *file = readdir(listing))
    if (!visit(closure, file->d_name))
      break;
  closedir(listing);
}

} // namespace tfimport::runtime
