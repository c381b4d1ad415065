//===- Bits.h - Numbers as the bits that they are made of -------*- C++ -*-===//

#ifndef TFIMPORT_DIALECT_PRIM_LIBRARY_BITS_H
#define TFIMPORT_DIALECT_PRIM_LIBRARY_BITS_H

#include "TFImport/Dialect/Prim/Builder/Builder.h"

namespace mlir::tfimp {

/// Returns the bits of the real `x` as an integer of the same width.
prim::Tensor getBits(prim::Tensor x, bool isUnsigned);

/// Returns the bits of `x` as any number type. Of the two tensors, that with
/// the narrower type has one more axis.
prim::Tensor reinterpret(prim::Tensor x, Type type);

/// Returns how many bits of each integer are set, as an unsigned integer.
prim::Tensor countOnes(prim::Tensor x);

/// Returns integers in the total order of the floats `x`, which goes from -NaN
/// by way of -0 and +0 to +NaN. Leaves other types as they are.
prim::Tensor getTotalOrder(prim::Tensor x);

/// Rounds as a float with fields of these widths, and with no subnormal
/// numbers, would.
prim::Tensor reducePrecision(prim::Tensor x, int64_t exponentBits,
                             int64_t mantissaBits);

} // namespace mlir::tfimp

#endif // TFIMPORT_DIALECT_PRIM_LIBRARY_BITS_H
