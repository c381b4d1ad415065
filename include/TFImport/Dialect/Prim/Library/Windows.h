//===- Windows.h - How TensorFlow slides a window ---------------*- C++ -*-===//

#ifndef TFIMPORT_DIALECT_PRIM_LIBRARY_WINDOWS_H
#define TFIMPORT_DIALECT_PRIM_LIBRARY_WINDOWS_H

#include "TFImport/Dialect/Prim/Builder/Builder.h"

namespace mlir::tfimp {

/// A window as an op gives it, with an entry for each axis of the input.
struct WindowSpec {
  prim::Shape sizes, strides, dilations;
  /// `SAME`, `VALID` or `EXPLICIT`.
  StringRef padding;
  /// A pair for each axis, if the padding is `EXPLICIT`.
  SmallVector<int64_t> explicitPaddings;
};

/// A window placed on an input.
struct Windows {
  /// Checks `spec` against the input's `shape`.
  static std::optional<Windows>
  get(prim::TensorBuilder &b, prim::ShapeRef shape, const WindowSpec &spec);

  /// Returns `x` with the padding that the windows need.
  prim::Tensor pad(prim::Tensor x, prim::Operand value) const {
    return prim::pad(x, low, high, value);
  }

  /// Returns where in the input, before padding, each element of each window
  /// is: a tensor for each axis, whose shape is `counts` and then `sizes`.
  prim::TensorList getPositions(prim::TensorBuilder &b) const;

  /// Returns which of `positions` are not in the padding.
  prim::Tensor isInside(ArrayRef<prim::Tensor> positions) const;

  /// Reduces elements shaped like `getPositions` to one for each window.
  prim::Tensor combine(prim::Combiner combiner, prim::Tensor elements) const;

  prim::Shape input, sizes, strides, dilations, low, high;
  /// How many windows there are along each axis.
  prim::Shape counts;
};

/// Whether a `data_format` has the channels before the spatial axes.
inline bool isChannelsFirst(StringRef format) {
  return format.starts_with("NC");
}

} // namespace mlir::tfimp

#endif // TFIMPORT_DIALECT_PRIM_LIBRARY_WINDOWS_H
