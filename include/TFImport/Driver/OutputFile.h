//===- OutputFile.h - Writes a file whole or not at all ---------*- C++ -*-===//

#ifndef TFIMPORT_DRIVER_OUTPUTFILE_H
#define TFIMPORT_DRIVER_OUTPUTFILE_H

#include "llvm/ADT/SmallString.h"
#include "llvm/Support/Error.h"

#include <optional>

namespace tfimport {

/// A file that is written under another name, and takes the place of its
/// destination on `commit`. Standard output ("-"), a pipe or a device is
/// written directly.
class OutputFile {
public:
  explicit OutputFile(llvm::StringRef destination) : destination(destination) {}
  ~OutputFile();

  llvm::Error open();

  // The contents go either to the stream or to the path.
  llvm::raw_ostream &getStream() { return *stream; }
  llvm::StringRef getPath() const {
    return temporary.empty() ? destination : temporary;
  }

  /// Fails if what went to the stream could not be written.
  llvm::Error flush();
  llvm::Error commit();

private:
  llvm::Error check(std::error_code error) const;

  llvm::SmallString<128> destination;
  /// The destination with its links followed.
  llvm::SmallString<128> target;
  llvm::SmallString<128> temporary;
  std::optional<llvm::raw_fd_ostream> stream;
};

} // namespace tfimport

#endif // TFIMPORT_DRIVER_OUTPUTFILE_H
