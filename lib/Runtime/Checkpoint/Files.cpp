//===- Files.cpp - Reads and replaces files -------------------------------===//

#include "Files.h"

#include <algorithm>
#include <cerrno>

using namespace tfimport;
using namespace tfimport::runtime;

Path::Path(const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  va_list again;
  va_copy(again, arguments);
  size_t size = size_t(vsnprintf(nullptr, 0, format, arguments)) + 1;
  if (size > 0 && (owned = static_cast<char *>(malloc(size)))) {
    vsnprintf(owned, size, format, again);
    text = owned;
  }
  va_end(again);
  va_end(arguments);
}

size_t runtime::getFolderSize(std::string_view path) {
  while (!path.empty() && !system::isSeparator(path.back()))
    path.remove_suffix(1);
  return path.size();
}

static bool reportUnreadable(const Path &path, const char *reason,
                             Error &error) {
  return error.set(TFIMP_FILE_ERROR, "cannot read '%s': %s", path.text, reason);
}

static bool readRange(FILE *file, const Path &path, Buffer &buffer,
                      std::string_view &contents, Error &error, int64_t offset,
                      int64_t size) {
  int64_t fileSize = system::getFileSize(file);
  if (fileSize < 0 || !system::seek(file, offset))
    return reportUnreadable(path, strerror(errno), error);
  size = size < 0 ? fileSize : size;
  if (size > fileSize - offset)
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
  FILE *file = system::openFile(path.text, /*toWrite=*/false);
  if (!file)
    return reportUnreadable(path, strerror(errno), error);
  bool succeeded = readRange(file, path, buffer, contents, error, offset, size);
  fclose(file);
  return succeeded;
}

PendingFile::PendingFile(const Path &destination, Error &error)
    : destination(destination),
      temporary("%s.tmp%d-%p", destination.text, system::getProcessId(),
                static_cast<void *>(this)),
      error(error), file(system::openFile(temporary.text, /*toWrite=*/true)) {
  if (!file)
    firstFailure = errno;
}

PendingFile::~PendingFile() {
  if (file)
    fclose(file);
  system::removeFile(temporary.text);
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
  if (!firstFailure && !system::flushToDisk(file))
    firstFailure = errno;
  // Windows cannot rename a file that is open.
  if (file)
    fclose(std::exchange(file, nullptr));
  return !firstFailure || fail(firstFailure);
}

bool PendingFile::duplicateAs(const Path &path) const {
  system::removeFile(path.text);
  if (system::linkFile(temporary.text, path.text))
    return true;
  PendingFile copy(path, error);
  return copy.writeFrom(temporary, 0, size) && copy.finish() && copy.publish();
}

bool PendingFile::publish() {
  Path folder("%.*s.", int(getFolderSize(destination.text)), destination.text);
  return system::replaceFile(temporary.text, destination.text, folder.text) ||
         fail(errno);
}
