//===- Fragile.h - Convolutions that int8 leaves wide -----------*- C++ -*-===//

#ifndef TFIMPORT_LIB_DIALECT_PRIM_NARROW_FRAGILE_H
#define TFIMPORT_LIB_DIALECT_PRIM_NARROW_FRAGILE_H

#include "Plan.h"

namespace mlir::tfimp::prim {

/// Adds to `kept` the first convolutions that bytes suit badly, as long as they
/// are a small share of their function's work.
void keepFragileConvolutions(ModuleOp module, const Ranges &ranges,
                             KeptNodes &kept);

} // namespace mlir::tfimp::prim

#endif // TFIMPORT_LIB_DIALECT_PRIM_NARROW_FRAGILE_H
