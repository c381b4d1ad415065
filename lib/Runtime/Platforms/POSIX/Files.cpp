//===- Files.cpp - Files on Linux and macOS -------------------------------===//

#include "../../Checkpoint/FileSystem.h"
#include "Native.h"

#include <cerrno>
#include <sys/file.h>
#include <unistd.h>

namespace tfimport::runtime {

FILE *system::openFile(const char *path, bool toWrite) {
  return fopen(path, toWrite ? "wbe" : "rbe");
}

int64_t system::getFileSize(FILE *file) {
  native::Status status;
  return native::getStatus(fileno(file), status) ? status.size : -1;
}

bool system::seek(FILE *file, int64_t offset) {
  return fseeko(file, offset, SEEK_SET) == 0;
}

bool system::flushToDisk(FILE *file) {
  return fflush(file) == 0 && fsync(fileno(file)) == 0;
}

system::FileKind system::getFileKind(const char *path) {
  native::Status status;
  if (!native::getStatus(path, status))
    return FileKind::Missing;
  return status.isRegular ? FileKind::Regular : FileKind::Other;
}

bool system::removeFile(const char *path) { return unlink(path) == 0; }

bool system::linkFile(const char *path, const char *newPath) {
  return link(path, newPath) == 0;
}

bool system::replaceFile(const char *path, const char *newPath,
                         const char *folder) {
  if (rename(path, newPath) != 0)
    return false;
  // Not every file system can do this, and the file is in place anyway.
  if (FILE *opened = openFile(folder, /*toWrite=*/false)) {
    fsync(fileno(opened));
    fclose(opened);
  }
  return true;
}

intptr_t system::lockFile(const char *path) {
  int descriptor;
  while ((descriptor = native::openOrCreate(path)) >= 0) {
    if (flock(descriptor, LOCK_EX) != 0) {
      if (errno != EINTR)
        break;
    } else if (native::Status own, named;
               !native::getStatus(descriptor, own) ||
               (native::getStatus(path, named) && named.inode == own.inode)) {
      break;
    }
    // A signal came, or the last holder has removed the file.
    close(descriptor);
  }
  return descriptor;
}

void system::unlockFile(const char *path, intptr_t lock) {
  int descriptor = int(lock);
  // A file with contents is someone else's.
  if (native::Status own; native::getStatus(descriptor, own) && own.size == 0)
    unlink(path);
  // The child of a fork may still have the file open.
  flock(descriptor, LOCK_UN);
  close(descriptor);
}

bool system::isSeparator(char c) { return c == '/'; }

} // namespace tfimport::runtime
