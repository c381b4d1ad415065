//===- Files.cpp - Reads and replaces files -------------------------------===//

#include "Files.h"

#include <algorithm>
#include <cerrno>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

using namespace tfimport;
using namespace tfimport::runtime;

Path::Path(const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  if (vasprintf(&owned, format, arguments) < 0)
    owned = nullptr;
  else
    text = owned;
  va_end(arguments);
}

static bool reportUnreadable(const Path &path, const char *reason,
                             Error &error) {
  return error.set(TFIMP_FILE_ERROR, "cannot read '%s': %s", path.text, reason);
}

static bool readRange(FILE *file, const Path &path, Buffer &buffer,
                      std::string_view &contents, Error &error, int64_t offset,
                      int64_t size) {
  struct stat status;
  if (fstat(fileno(file), &status) != 0 || fseeko(file, offset, SEEK_SET) != 0)
    return reportUnreadable(path, strerror(errno), error);
  size = size < 0 ? status.st_size : size;
  if (size > status.st_size - offset)
    return reportUnreadable(path, "it is truncated", error);
  auto *bytes = static_cast<char *>(buffer.reserve(size, error));
  if (!bytes)
    return false;
  contents = {bytes, size_t(size)};
  return fread(bytes, 1, size, file) == size ||
         reportUnreadable(path, strerror(errno), error);
}

bool runtime::readFile(const Path &path, Buffer &buffer,
                       std::string_view &contents, Error &error, int64_t offset,
                       int64_t size) {
  FILE *file = fopen(path.text, "rbe");
  if (!file)
    return reportUnreadable(path, strerror(errno), error);
  bool succeeded = readRange(file, path, buffer, contents, error, offset, size);
  fclose(file);
  return succeeded;
}

PendingFile::PendingFile(const Path &destination, Error &error)
    : destination(destination), temporary("%s.tmp%d-%p", destination.text,
                                          getpid(), static_cast<void *>(this)),
      error(error), file(fopen(temporary.text, "wbe")) {
  if (!file)
    firstFailure = errno;
}

PendingFile::~PendingFile() {
  if (file)
    fclose(file);
  unlink(temporary.text);
}

bool PendingFile::fail(int code) {
  return error.set(TFIMP_FILE_ERROR, "cannot write '%s': %s", destination.text,
                   strerror(code));
}

void PendingFile::write(std::string_view bytes) {
  size += bytes.size();
  if (!firstFailure && !bytes.empty() &&
      fwrite(bytes.data(), bytes.size(), 1, file) != 1)
    firstFailure = errno;
}

bool PendingFile::writeFrom(const Path &source, int64_t offset, int64_t count) {
  constexpr int64_t kChunkBytes = 1 << 20;
  Buffer buffer;
  for (int64_t done = 0; done < count; done += kChunkBytes) {
    std::string_view chunk;
    if (!readFile(source, buffer, chunk, error, offset + done,
                  std::min(kChunkBytes, count - done)))
      return false;
    write(chunk);
  }
  return true;
}

bool PendingFile::finish() {
  if (!firstFailure && (fflush(file) != 0 || fsync(fileno(file)) != 0))
    firstFailure = errno;
  return !firstFailure || fail(firstFailure);
}

bool PendingFile::duplicateAs(const Path &path) const {
  unlink(path.text);
  if (link(temporary.text, path.text) == 0)
    return true;
  PendingFile copy(path, error);
  return copy.writeFrom(temporary, 0, size) && copy.finish() && copy.publish();
}

bool PendingFile::publish() {
  if (rename(temporary.text, destination.text) != 0)
    return fail(errno);
  // Not every file system can do this, and the file is in place anyway.
  int nameStart = std::string_view(destination.text).rfind('/') + 1;
  if (int folder = open(Path("%.*s.", nameStart, destination.text).text,
                        O_RDONLY | O_CLOEXEC);
      folder >= 0) {
    fsync(folder);
    close(folder);
  }
  return true;
}

FileLock::FileLock(const Path &path) : path(path) {
  while ((descriptor = open(path.text, O_RDWR | O_CREAT | O_CLOEXEC, 0666)) >=
         0) {
    if (flock(descriptor, LOCK_EX) != 0) {
      if (errno != EINTR)
        return;
    } else if (struct stat own, named;
               fstat(descriptor, &own) != 0 ||
               (stat(path.text, &named) == 0 && named.st_ino == own.st_ino)) {
      return;
    }
    // A signal came, or the last holder has removed the file.
    close(descriptor);
  }
}

FileLock::~FileLock() {
  if (descriptor < 0)
    return;
  // A file with contents is someone else's.
  if (struct stat own; fstat(descriptor, &own) == 0 && own.st_size == 0)
    unlink(path.text);
  // The child of a fork may still have the file open.
  flock(descriptor, LOCK_UN);
  close(descriptor);
}
