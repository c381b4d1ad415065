//===- TemporaryFiles.h - Files for the linker ------------------*- C++ -*-===//

#ifndef TFIMPORT_LIB_TARGET_LINKING_TEMPORARYFILES_H
#define TFIMPORT_LIB_TARGET_LINKING_TEMPORARYFILES_H

#include "llvm/Support/Error.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

#include <vector>

namespace tfimport {

/// Files that are removed at this object's end, or on a fatal signal.
class TemporaryFiles {
public:
  TemporaryFiles() = default;
  TemporaryFiles(const TemporaryFiles &) = delete;
  ~TemporaryFiles() {
    for (llvm::sys::fs::TempFile &file : files)
      llvm::consumeError(file.discard());
  }

  /// Adds a file with what `write` writes, and appends its path to `paths`.
  llvm::Error
  add(std::vector<std::string> &paths,
      llvm::function_ref<llvm::Error(llvm::raw_fd_ostream &)> write) {
    llvm::SmallString<128> pattern;
    llvm::sys::path::system_temp_directory(/*erasedOnReboot=*/true, pattern);
    llvm::sys::path::append(pattern, "tfimp-%%%%%%%%%%%%");
    auto file = llvm::sys::fs::TempFile::create(
        pattern, llvm::sys::fs::owner_read | llvm::sys::fs::owner_write);
    if (!file)
      return llvm::createFileError(pattern, file.takeError());
    paths.push_back(file->TmpName);
    files.push_back(std::move(*file));

    llvm::raw_fd_ostream os(files.back().FD, /*shouldClose=*/false);
    llvm::Error result = write(os);
    os.flush();
    std::error_code error = os.error();
    os.clear_error();
    if (result || !error)
      return result;
    return llvm::createFileError(paths.back(), error);
  }

  llvm::Error add(std::vector<std::string> &paths,
                  llvm::StringRef contents = "") {
    return add(paths, [&](llvm::raw_ostream &os) {
      os << contents;
      return llvm::Error::success();
    });
  }

private:
  std::vector<llvm::sys::fs::TempFile> files;
};

} // namespace tfimport

#endif // TFIMPORT_LIB_TARGET_LINKING_TEMPORARYFILES_H
