//===- Target.h - From the LLVM stage to files ------------------*- C++ -*-===//
//
// The functions report failures to the diagnostics of the module's context.
//
//===----------------------------------------------------------------------===//

#ifndef TFIMPORT_TARGET_TARGET_H
#define TFIMPORT_TARGET_TARGET_H

#include "mlir/IR/BuiltinOps.h"

#include <functional>
#include <string>

namespace mlir::tfimp {

struct TargetOptions {
  /// The prefix of the model's symbols.
  std::string name = "model";
  /// Weights of this many bytes go in a section that may lie beyond the 2 GB
  /// that a program's code and ordinary data share.
  uint64_t largeDataThreshold = uint64_t(1) << 30;
  /// The model runs on the calling thread, in a buffer that the caller gives.
  bool noHeap = false;
  /// The objects and libraries that hold the functions of custom ops.
  std::vector<std::string> linkedFiles;
};

/// The bytes that a model takes on a microcontroller.
struct Footprint {
  /// In flash.
  uint64_t code = 0, constants = 0;
  /// The instance's memory and the object's own variables, and at most so much
  /// of the caller's stack.
  uint64_t ram = 0, stack = 0;
};

enum class BinaryKind { Object, SharedLibrary, DLL, WebAssembly };

/// Adds the translations to LLVM IR that the functions below need.
void registerTargetDialects(DialectRegistry &registry);

/// Fails unless `name` can be the prefix of a model's symbols.
LogicalResult verifyModelName(StringRef name, MLIRContext *context);

/// Writes the model and its description as LLVM IR, before optimisation.
LogicalResult emitLLVMIR(ModuleOp module, const TargetOptions &options,
                         raw_ostream &os);

/// Writes the model's C header.
LogicalResult emitHeader(ModuleOp module, const TargetOptions &options,
                         raw_ostream &os);

/// Whether `text` is what `emitHeader` wrote for some model.
bool isEmittedHeader(StringRef text);

/// Writes the code, the weights and the runtime to the file `path`, which a
/// failure may leave incomplete. The weights are taken out of `module`.
/// `footprint` is filled in for a microcontroller.
LogicalResult emitBinary(ModuleOp module, const TargetOptions &options,
                         BinaryKind kind, StringRef path,
                         Footprint *footprint = nullptr);

/// Writes the library with which a program links to the DLL `fileName`.
llvm::Error emitImportLibrary(StringRef fileName, const TargetOptions &options,
                              raw_ostream &os);

/// Whether `contents` is what `emitImportLibrary` wrote for some model.
bool isEmittedImportLibrary(StringRef contents);

/// Adds the flags of `TargetOptions` to the command line. Calling it again does
/// nothing.
void registerTargetFlags();

/// Returns what the parsed command line gave for those flags. The default name
/// comes from `outputPath`.
TargetOptions getTargetOptionsFromFlags(StringRef outputPath);

/// Registers `--mlir-to-object` and its siblings, with the flags above.
void registerTargetTranslations(std::function<StringRef()> getOutputPath);

} // namespace mlir::tfimp

#endif // TFIMPORT_TARGET_TARGET_H
