//===- Cache.h - Keeps compiled models on disk ------------------*- C++ -*-===//

#ifndef TFIMPORT_LIB_DRIVER_CACHE_H
#define TFIMPORT_LIB_DRIVER_CACHE_H

#include "TFImport/Driver/Compile.h"

#include "llvm/Support/MemoryBuffer.h"

namespace mlir::tfimp {

/// What compiling a model gives.
struct Products {
  StringRef binary;
  StringRef header;
  StringRef summary;
};

/// The place in the cache for one compilation. It is one file that appears
/// whole, so any number of processes may read, write and remove it at once.
class CacheEntry {
public:
  /// `module` is the model as it was imported. It holds all that the importer
  /// took from any of the model's files, wherever those are.
  CacheEntry(ModuleOp module, StringRef samplesDigest,
             const CompileOptions &options, BinaryKind kind);

  /// Tells whether a key can cover all that the result depends on, and an entry
  /// all that the user has asked for.
  static bool canHold(const CompileOptions &options);

  /// Returns nothing if the entry is missing or damaged. The result lasts as
  /// long as this object.
  std::optional<Products> read();

  llvm::Error write(const Products &products) const;

private:
  std::string folder;
  llvm::SmallString<128> path;
  std::unique_ptr<llvm::MemoryBuffer> file;
};

} // namespace mlir::tfimp

#endif // TFIMPORT_LIB_DRIVER_CACHE_H
