//===- Weights.h - Large constants, kept away from LLVM ---------*- C++ -*-===//

#ifndef TFIMPORT_LIB_TARGET_OBJECTS_WEIGHTS_H
#define TFIMPORT_LIB_TARGET_OBJECTS_WEIGHTS_H

#include "TFImport/Target/Platform.h"

#include "mlir/IR/BuiltinOps.h"
#include "llvm/Support/Error.h"

namespace llvm {
class MCStreamer;
class Module;
} // namespace llvm

namespace mlir::tfimp {

/// The large constant globals of a module, end to end under one symbol. Their
/// bytes go from the attributes straight to an object file of their own.
class Weights {
public:
  /// Turns those globals of `module` into declarations.
  Weights(ModuleOp module, const Platform &platform, std::string symbol,
          uint64_t largeDataThreshold);

  bool empty() const { return blobs.empty(); }
  StringRef getSymbol() const { return symbol; }

  /// Points the uses of the declarations, after translation, into the symbol.
  void redirectUses(llvm::Module &module) const;

  /// Defines the symbol in `module` instead, which then holds a copy of them.
  llvm::Error defineIn(llvm::Module &module) const;

  /// Writes an object that defines the symbol.
  llvm::Error writeObject(llvm::raw_fd_ostream &file) const;

private:
  struct Blob {
    StringRef global;
    ArrayRef<char> bytes;
    uint64_t offset;
  };

  /// Whether they go in a section that may lie far from the code.
  bool isLarge() const;
  /// Emits the symbol, in a section that has the size of the weights but takes
  /// no room in the file.
  void emitBlankSection(llvm::MCStreamer &streamer) const;
  void writeBytes(raw_ostream &os) const;

  const Platform &platform;
  std::string symbol;
  uint64_t largeDataThreshold;
  SmallVector<Blob, 0> blobs;
  uint64_t size = 0;
  uint64_t alignment = 64;
};

} // namespace mlir::tfimp

#endif // TFIMPORT_LIB_TARGET_OBJECTS_WEIGHTS_H
