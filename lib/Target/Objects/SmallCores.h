//===- SmallCores.h - Arithmetic that a core lacks --------------*- C++ -*-===//

#ifndef TFIMPORT_LIB_TARGET_OBJECTS_SMALLCORES_H
#define TFIMPORT_LIB_TARGET_OBJECTS_SMALLCORES_H

#include "TFImport/Target/Machine/Machine.h"

namespace llvm {
class Function;
} // namespace llvm

namespace mlir::tfimp {

/// Replaces the commonest calls of the compiler's helpers on a Cortex-M by a
/// few integer instructions, which give the same bits.
void inlineHelpers(llvm::Function &function, const Machine &machine);

/// Rewrites the vector code that comes out wrong for Helium. No
/// `instcombine` may follow.
void avoidHeliumBugs(llvm::Function &function, const Machine &machine);

} // namespace mlir::tfimp

#endif // TFIMPORT_LIB_TARGET_OBJECTS_SMALLCORES_H
