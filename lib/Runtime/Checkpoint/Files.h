//===- Files.h - Reads and replaces files -----------------------*- C++ -*-===//
//
// The functions return false, with the reason in the error, if they fail.
//
//===----------------------------------------------------------------------===//

#ifndef TFIMPORT_LIB_RUNTIME_CHECKPOINT_FILES_H
#define TFIMPORT_LIB_RUNTIME_CHECKPOINT_FILES_H

#include "../Hosted/Memory.h"
#include "FileSystem.h"

#include <cstdio>
#include <string_view>

namespace tfimport::runtime {

/// If memory is short, the name is empty, which the system refuses.
class Path {
public:
  [[gnu::format(printf, 2, 3)]] explicit Path(const char *format, ...);
  Path(const Path &other) : Path("%s", other.text) {}
  Path &operator=(const Path &) = delete;
  ~Path() { free(owned); }

  const char *text = "";

private:
  char *owned = nullptr;
};

/// Returns how much of `path` names its folder, with the last separator.
size_t getFolderSize(std::string_view path);

/// Reads `size` bytes from `offset`, or else all of them, into `buffer`.
bool readFile(const Path &path, Buffer &buffer, std::string_view &contents,
              Error &error, int64_t offset = 0, int64_t size = -1);

/// A file that is written under a temporary name, which ends with this object.
class PendingFile {
public:
  PendingFile(const Path &destination, Error &error);
  PendingFile(const PendingFile &) = delete;
  ~PendingFile();

  /// A failure shows in `finish`.
  void write(std::string_view bytes);
  /// Writes `count` bytes from `offset` in another file. It fails at once only
  /// if it cannot read them.
  bool writeFrom(const Path &source, int64_t offset, int64_t count);
  int64_t getSize() const { return size; }

  /// Waits until the contents are on the disk. Nothing more can be written.
  bool finish();

  /// Gives the finished file a second name, or else copies it there.
  bool duplicateAs(const Path &path) const;

  /// Puts the finished file in the place of its destination, durably.
  bool publish();

private:
  bool fail(int code);

  Path destination, temporary;
  Error &error;
  FILE *file;
  int64_t size = 0;
  int firstFailure = 0;
};

/// Waits until no other lock, in any process, has the same path. Where that
/// file cannot be made or locked, it does not wait.
class FileLock {
public:
  explicit FileLock(const Path &path)
      : path(path), lock(system::lockFile(path.text)) {}
  FileLock(const FileLock &) = delete;
  ~FileLock() {
    if (lock != -1)
      system::unlockFile(path.text, lock);
  }

private:
  Path path;
  intptr_t lock;
};

} // namespace tfimport::runtime

#endif // TFIMPORT_LIB_RUNTIME_CHECKPOINT_FILES_H
