//===- SparseStream.h - Leaves holes in a file for zeros --------*- C++ -*-===//

#ifndef TFIMPORT_LIB_TARGET_OBJECTS_SPARSESTREAM_H
#define TFIMPORT_LIB_TARGET_OBJECTS_SPARSESTREAM_H

#include "llvm/Support/raw_ostream.h"

#include <cstring>

namespace mlir::tfimp {

/// Writes to a new file, but seeks past each whole block of zeros, which then
/// costs nothing. The last block must not be one, or the file ends before it.
class SparseStream : public llvm::raw_pwrite_stream {
public:
  explicit SparseStream(llvm::raw_fd_ostream &file) : file(file) {
    SetBufferSize(kBlockBytes);
  }
  ~SparseStream() override { flush(); }

private:
  static constexpr size_t kBlockBytes = 64 << 10;

  void write_impl(const char *bytes, size_t size) override {
    // They are all zeros if the first is, and each equals the next.
    if (size == kBlockBytes && bytes[0] == 0 &&
        memcmp(bytes, bytes + 1, size - 1) == 0)
      file.seek(file.tell() + size);
    else
      file.write(bytes, size);
  }

  void pwrite_impl(const char *bytes, size_t size, uint64_t offset) override {
    flush();
    file.pwrite(bytes, size, offset);
  }

  uint64_t current_pos() const override { return file.tell(); }

  llvm::raw_fd_ostream &file;
};

} // namespace mlir::tfimp

#endif // TFIMPORT_LIB_TARGET_OBJECTS_SPARSESTREAM_H
