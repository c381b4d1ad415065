//===- WebAssembly.h - The files beside a WebAssembly model -----*- C++ -*-===//

#ifndef TFIMPORT_TARGET_WEBASSEMBLY_H
#define TFIMPORT_TARGET_WEBASSEMBLY_H

#include "TFImport/Target/Target.h"

namespace mlir::tfimp {

/// Writes the ES module that loads and runs `fileName`, from its own folder.
void emitLoader(StringRef fileName, raw_ostream &os);

/// Writes the TypeScript declarations of that module. They take the place of
/// the C header.
LogicalResult emitLoaderTypes(ModuleOp module, const TargetOptions &options,
                              raw_ostream &os);

} // namespace mlir::tfimp

#endif // TFIMPORT_TARGET_WEBASSEMBLY_H
