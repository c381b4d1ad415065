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

  /// `path` is the checkpoint's prefix, one of its files, a saver's folder or a
  /// SavedModel's.
  static llvm::Expected<std::unique_ptr<Checkpoint>> open(llvm::StringRef path);

  /// Whether there are the files of a checkpoint with this prefix.
  static bool exists(llvm::StringRef prefix);

  llvm::StringRef getPrefix() const { return prefix; }

  virtual bool contains(llvm::StringRef key) const = 0;
  /// Returns the keys of the whole tensors, sorted.
  virtual std::vector<std::string> getKeys() const = 0;

  /// Whether a model of the release 969a4c9 wrote it. Its keys are then the
  /// variables' shared names, whatever the graph's saver says.
  virtual bool isKeyedByNames() const { return false; }

  /// Returns the part of the tensor `key` that `slice` names in a saver's
  /// notation, such as "10 4 0,5:-". An empty `slice` names all of it.
  llvm::Expected<Tensor> read(llvm::StringRef key, llvm::StringRef slice);

protected:
  explicit Checkpoint(llvm::StringRef prefix) : prefix(prefix) {}

private:
  /// Returns a valid tensor, put together if it was stored in parts.
  virtual llvm::Expected<Tensor> readWhole(llvm::StringRef key) = 0;

  std::string prefix;
  llvm::StringMap<Tensor> tensors;
};

} // namespace tfimport

#endif // TFIMPORT_FORMATS_CHECKPOINT_H
