//===- Fourier.h - Fourier transforms along the last axes -------*- C++ -*-===//
//
// They take the number of axes, and keep the precision of their operand.
//
//===----------------------------------------------------------------------===//

#ifndef TFIMPORT_DIALECT_PRIM_LIBRARY_FOURIER_H
#define TFIMPORT_DIALECT_PRIM_LIBRARY_FOURIER_H

#include "TFImport/Dialect/Prim/Builder/Builder.h"

namespace mlir::tfimp {

prim::Tensor fft(prim::Tensor x, int64_t axes);
prim::Tensor inverseFft(prim::Tensor x, int64_t axes);

/// Leaves out the half of the last axis that mirrors the other.
prim::Tensor realFft(prim::Tensor x, int64_t axes);

/// The result's last axis has `length`, and that of `x` has `length / 2 + 1`.
prim::Tensor inverseRealFft(prim::Tensor x, int64_t axes, prim::Dim length);

} // namespace mlir::tfimp

#endif // TFIMPORT_DIALECT_PRIM_LIBRARY_FOURIER_H
