//===- Files.cpp - Files on Windows ---------------------------------------===//

#include "../../Checkpoint/FileSystem.h"
#include "Win32.h"

#include <algorithm>
#include <bit>
#include <cerrno>
#include <cstdlib>
#include <string_view>

namespace tfimport::runtime {
using namespace win32;

static constexpr uint32_t kUTF8 = 65001;
/// What `GetLastError` returns.
enum : uint32_t {
  kNoSuchFile = 2,
  kNoSuchFolder = 3,
  kAccessDenied = 5,
  kSharingViolation = 32,
  kDiskFull = 112,
};

static bool isValid(Handle handle) {
  return reinterpret_cast<intptr_t>(handle) != -1;
}

namespace {
/// A path in UTF-16. If it is not UTF-8, or memory is short, it is empty, which
/// the system refuses.
class WidePath {
public:
  explicit WidePath(const char *path, std::u16string_view suffix = u"") {
    constexpr uint32_t kRefuseInvalid = 8;
    int size = MultiByteToWideChar(kUTF8, kRefuseInvalid, path, -1, nullptr, 0);
    if (size > 0)
      owned = static_cast<char16_t *>(
          calloc(size + suffix.size(), sizeof(char16_t)));
    if (!owned)
      return;
    MultiByteToWideChar(kUTF8, kRefuseInvalid, path, -1, owned, size);
    std::ranges::copy(suffix, owned + size - 1);
  }
  WidePath(const WidePath &) = delete;
  ~WidePath() { free(owned); }

  const char16_t *get() const { return owned ? owned : u""; }

private:
  char16_t *owned = nullptr;
};
} // namespace

/// Sets `errno` unless the call has succeeded. These few codes have the same
/// numbers as on Linux.
static bool check(bool succeeded) {
  if (succeeded)
    return true;
  switch (GetLastError()) {
  case kNoSuchFile:
  case kNoSuchFolder:
    errno = ENOENT;
    break;
  case kAccessDenied:
  case kSharingViolation:
    errno = EACCES;
    break;
  case kDiskFull:
    errno = ENOSPC;
    break;
  default:
    errno = EIO;
  }
  return false;
}

FILE *system::openFile(const char *path, bool toWrite) {
  WidePath wide(path);
  // The C library would end the process.
  if (!*wide.get()) {
    errno = ENOENT;
    return nullptr;
  }
  return _wfopen(wide.get(), toWrite ? u"wbN" : u"rbN");
}

int64_t system::getFileSize(FILE *file) {
  return _filelengthi64(_fileno(file));
}

bool system::seek(FILE *file, int64_t offset) {
  return _fseeki64(file, offset, SEEK_SET) == 0;
}

bool system::flushToDisk(FILE *file) {
  return fflush(file) == 0 && _commit(_fileno(file)) == 0;
}

system::FileKind system::getFileKind(const char *path) {
  constexpr uint32_t kFailed = ~0U, kFolder = 0x10, kDevice = 0x40;
  uint32_t attributes = GetFileAttributesW(WidePath(path).get());
  if (attributes == kFailed)
    return FileKind::Missing;
  return attributes & (kFolder | kDevice) ? FileKind::Other : FileKind::Regular;
}

bool system::removeFile(const char *path) {
  return check(DeleteFileW(WidePath(path).get()));
}

bool system::linkFile(const char *path, const char *newPath) {
  return check(
      CreateHardLinkW(WidePath(newPath).get(), WidePath(path).get(), nullptr));
}

bool system::replaceFile(const char *path, const char *newPath, const char *) {
  constexpr uint32_t kReplace = 1, kWriteThrough = 8;
  return check(MoveFileExW(WidePath(path).get(), WidePath(newPath).get(),
                           kReplace | kWriteThrough));
}

void system::listFolder(const char *path, bool (*visit)(void *, const char *),
                        void *closure) {
  FindData found;
  Handle search = FindFirstFileW(WidePath(path, u"\\*").get(), &found);
  if (!isValid(search))
    return;
  char name[3 * std::size(found.name)];
  do
    WideCharToMultiByte(kUTF8, 0, found.name, -1, name, sizeof name, nullptr,
                        nullptr);
  while (visit(closure, name) && FindNextFileW(search, &found));
  FindClose(search);
}

/// The lock is a handle that shares the file with nobody.
intptr_t system::lockFile(const char *path) {
  constexpr uint32_t kReadAndWrite = 0xc0000000, kOpenOrCreate = 4;
  // Access is also denied for the moment in which the last holder removes it.
  constexpr int kMaxDenials = 20;
  WidePath wide(path);
  for (int denials = 0; denials < kMaxDenials; Sleep(1)) {
    Handle file = CreateFileW(wide.get(), kReadAndWrite, /*sharing=*/0, nullptr,
                              kOpenOrCreate, 0, nullptr);
    if (isValid(file))
      return reinterpret_cast<intptr_t>(file);
    uint32_t reason = GetLastError();
    if (reason == kAccessDenied)
      ++denials;
    else if (reason != kSharingViolation)
      break;
  }
  return -1;
}

void system::unlockFile(const char *path, intptr_t lock) {
  auto *file = std::bit_cast<Handle>(lock);
  int64_t size = -1;
  GetFileSizeEx(file, &size);
  CloseHandle(file);
  // A file with contents is someone else's. This fails if it has a new holder.
  if (size == 0)
    removeFile(path);
}

bool system::isSeparator(char c) { return c == '/' || c == '\\' || c == ':'; }

} // namespace tfimport::runtime
