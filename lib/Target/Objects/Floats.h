//===- Floats.h - Finds floating-point instructions -------------*- C++ -*-===//

#ifndef TFIMPORT_LIB_TARGET_OBJECTS_FLOATS_H
#define TFIMPORT_LIB_TARGET_OBJECTS_FLOATS_H

#include "llvm/Support/Error.h"

namespace llvm {
class Module;
} // namespace llvm

namespace mlir::tfimp {

/// Fails if an instruction of `code` takes or gives a float. It is the last
/// check of `--integer-only`, after every pass that could have made one.
llvm::Error checkHasNoFloats(const llvm::Module &code);

} // namespace mlir::tfimp

#endif // TFIMPORT_LIB_TARGET_OBJECTS_FLOATS_H
