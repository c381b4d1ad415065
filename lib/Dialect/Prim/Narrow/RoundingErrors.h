//===- RoundingErrors.h - Rounds weights so that errors cancel --*- C++ -*-===//

#ifndef TFIMPORT_LIB_DIALECT_PRIM_NARROW_ROUNDINGERRORS_H
#define TFIMPORT_LIB_DIALECT_PRIM_NARROW_ROUNDINGERRORS_H

#include "TFImport/Support/Spread.h"

namespace mlir::tfimp::prim {

/// Changes some of the `bytes`, which are nearest to the `exact` weights, so
/// that the errors of a sum cancel. The `shape` is that of a filter or a
/// matrix: any window, the input channels and the output channels.
void cancelRoundingErrors(ArrayRef<float> exact, ArrayRef<int64_t> shape,
                          Likeness alike, int8_t *bytes);

} // namespace mlir::tfimp::prim

#endif // TFIMPORT_LIB_DIALECT_PRIM_NARROW_ROUNDINGERRORS_H
