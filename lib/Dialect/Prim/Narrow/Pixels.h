//===- Pixels.h - Floats that are bytes in disguise -------------*- C++ -*-===//

#ifndef TFIMPORT_LIB_DIALECT_PRIM_NARROW_PIXELS_H
#define TFIMPORT_LIB_DIALECT_PRIM_NARROW_PIXELS_H

#include "NarrowBuilder.h"

namespace mlir::tfimp::prim {

/// A tensor whose elements are `(byte - zero) * scale`, with a zero and a scale
/// for each channel, as a normalised image's are. A zero lies between 0 and
/// 255, but need not be whole.
struct Pixels {
  /// Finds that the graph makes `tensor` of unsigned bytes in that way.
  static std::optional<Pixels> match(Value tensor);

  SmallVector<double> scales, zeros;
};

} // namespace mlir::tfimp::prim

#endif // TFIMPORT_LIB_DIALECT_PRIM_NARROW_PIXELS_H
