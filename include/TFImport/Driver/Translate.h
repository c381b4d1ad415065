//===- Translate.h - The translation driver ---------------------*- C++ -*-===//

#ifndef TFIMPORT_DRIVER_TRANSLATE_H
#define TFIMPORT_DRIVER_TRANSLATE_H

#include "mlir/Support/LLVM.h"

namespace mlir::tfimp {

/// Runs the translation that the command line names. Unlike MLIR's driver it
/// takes a folder as input, tells translations the output's name, and leaves an
/// existing output untouched if it fails.
LogicalResult translateMain(int argc, char **argv);

} // namespace mlir::tfimp

#endif // TFIMPORT_DRIVER_TRANSLATE_H
