//===- SystemLibraries.h - What a model links against -----------*- C++ -*-===//

#ifndef TFIMPORT_LIB_TARGET_LINKING_SYSTEMLIBRARIES_H
#define TFIMPORT_LIB_TARGET_LINKING_SYSTEMLIBRARIES_H

#include "TFImport/Target/Platform.h"

#include "llvm/Support/Error.h"

namespace mlir::tfimp {

/// The parts of the C library that one model needs.
class SystemLibraries {
public:
  SystemLibraries(const Platform &platform, bool usesThreads);

  /// Returns the flags that link them, as in "-lm -ldl".
  std::string getLinkFlags() const;

  /// Returns their files on this machine. The loader finds them, so no
  /// development files are needed.
  llvm::Expected<SmallVector<std::string>> findFiles() const;

  ArrayRef<const SystemLibrary *> getParts() const { return libraries; }

  /// Tells whether one of them defines `symbol`. This machine's copies speak
  /// for those of another Linux.
  bool defines(StringRef symbol) const;

private:
  const Platform &platform;
  SmallVector<const SystemLibrary *> libraries;
};

} // namespace mlir::tfimp

#endif // TFIMPORT_LIB_TARGET_LINKING_SYSTEMLIBRARIES_H
