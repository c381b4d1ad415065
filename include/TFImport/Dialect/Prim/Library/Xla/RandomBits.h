//===- RandomBits.h - XLA's generators of random bits -----------*- C++ -*-===//

#ifndef TFIMPORT_DIALECT_PRIM_LIBRARY_XLA_RANDOMBITS_H
#define TFIMPORT_DIALECT_PRIM_LIBRARY_XLA_RANDOMBITS_H

#include "TFImport/Dialect/Prim/Builder/Builder.h"

namespace mlir::tfimp::xla {

/// Returns the next state, and bits of `shape` as the real `type`. The state is
/// a key and a counter, in words of 64 bits.
prim::TensorList generateBits(prim::Tensor state, prim::ShapeRef shape,
                              Type type, bool usesThreeFry);

} // namespace mlir::tfimp::xla

#endif // TFIMPORT_DIALECT_PRIM_LIBRARY_XLA_RANDOMBITS_H
