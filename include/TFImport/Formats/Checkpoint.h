//===- Checkpoint.h - Stored values of variables ----------------*- C++ -*-===//

#ifndef TFIMPORT_FORMATS_CHECKPOINT_H
#define TFIMPORT_FORMATS_CHECKPOINT_H

#include "TFImport/Formats/Tensor.h"

#include "llvm/ADT/StringMap.h"

namespace tfimport {

/// A V2 bundle or a V1 file. Tensors are read, and checked, when asked for.
class Checkpoint {
public:
  virtual ~Checkpoint() = default;

  /// `path` is the checkpoint's prefix, one of its files, or a saver's folder.
  static llvm::Expected<std::unique_ptr<Checkpoint>> open(llvm::StringRef path);

  /// Whether there are the files of a checkpoint with this prefix.
  static bool exists(llvm::StringRef prefix);

  virtual bool contains(llvm::StringRef key) const = 0;

  /// Returns the part of the tensor `key` that `slice` names in a saver's
  /// notation, such as "10 4 0,5:-". An empty `slice` names all of it.
  llvm::Expected<Tensor> read(llvm::StringRef key, llvm::StringRef slice);

private:
  /// Returns a valid tensor, put together if it was stored in parts.
  virtual llvm::Expected<Tensor> readWhole(llvm::StringRef key) = 0;

  llvm::StringMap<Tensor> tensors;
};

} // namespace tfimport

#endif // TFIMPORT_FORMATS_CHECKPOINT_H
