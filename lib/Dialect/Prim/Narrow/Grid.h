//===- Grid.h - The scales of a tensor of bytes -----------------*- C++ -*-===//
//
// This chooses them from the ranges that samples have shown.
//
//===----------------------------------------------------------------------===//

#ifndef TFIMPORT_LIB_DIALECT_PRIM_NARROW_GRID_H
#define TFIMPORT_LIB_DIALECT_PRIM_NARROW_GRID_H

#include "Encoding.h"

namespace mlir::tfimp::prim {

/// A scale is never smaller, so that its inverse is finite.
inline constexpr double kMinScale = 0x1p-120;

/// The values that the bytes of a tensor stand for.
struct Grid {
  static Grid of(const ValueBounds &range, bool scalesChannels);
  /// Likewise, with room for other data than the samples, up to `ceiling`.
  static Grid withHeadroom(ValueBounds range, bool scalesChannels,
                           double ceiling);

  /// Returns the part of the grid for `count` channels from `first` on.
  Grid slice(int64_t first, int64_t count) const {
    if (scales.size() == 1)
      return *this;
    return {llvm::to_vector(ArrayRef(scales).slice(first, count)), zero};
  }

  /// One for all channels, or one for each.
  SmallVector<double> scales;
  double zero;
};

/// Returns a scale for each channel of a tensor that cannot saturate. It evens
/// out the channels' peaks and the sizes of their weights, by half of each.
SmallVector<double> balanceChannels(const ValueBounds &range,
                                    ArrayRef<Product> products);

/// Returns the constant that the graph clamps `tensor` to from above, or
/// infinity.
double findCeiling(Value tensor);

/// Tells whether the rows of `tensor` may gain from ranges of their own.
bool hasLongRows(Value tensor, const NarrowPlan::Source &source);

/// Tells whether a fixed range would leave most rows few steps, or rests on
/// fewer rows than channels, as that of a classifier's features does.
bool needsRowRanges(Value tensor, const NarrowPlan::Source &source,
                    const ValueBounds &range);

} // namespace mlir::tfimp::prim

#endif // TFIMPORT_LIB_DIALECT_PRIM_NARROW_GRID_H
