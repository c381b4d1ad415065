//===- Winograd.h - Convolution with fewer multiplications ------*- C++ -*-===//
//
// Along one axis, a tile of a convolution is O [(G g) * (I d)], where g is the
// filter, d is the input under the tile, and * multiplies elementwise. The sum
// over channels then needs one product for each element of d, where the direct
// method needs one for each tap and each element of the tile. The two axes of
// an image are transformed in turn.
//
//===----------------------------------------------------------------------===//

#ifndef TFIMPORT_LIB_CODEGEN_CPU_WINOGRAD_WINOGRAD_H
#define TFIMPORT_LIB_CODEGEN_CPU_WINOGRAD_WINOGRAD_H

#include "TFImport/Codegen/Analysis/LinalgForms.h"
#include "TFImport/Runtime/WinogradFilter.h"

#include "../Processor.h"

namespace mlir::tfimp::cpu {

namespace winograd = tfimport::runtime::winograd;
using winograd::kMinGuardLanes;
using winograd::kMinOccupiedLanes;
using winograd::kShortBits;

/// Returns `weights` of `f32`, which have the `shape` of a 2-D filter.
winograd::Filter viewFilter(ElementsAttr weights, ArrayRef<int64_t> shape);

/// An odd span has no point at zero, so it spreads the rounding of its first
/// input over all its outputs.
inline bool isOddSpan(int64_t span) { return span > 1 && span % 2 != 0; }

/// The transforms along one axis.
struct WinogradMatrices {
  using Matrix = SmallVector<SmallVector<double>>;

  /// `span` is the size of d: 1, or 4 to 9.
  WinogradMatrices(int64_t tileSize, int64_t span);

  /// Returns how many times the direct method's rounding error the worst output
  /// of a tile has, for random data.
  double estimateError() const;

  Matrix input, filter, output;
};

/// Returns the indexing maps of the products between the two transforms.
SmallVector<AffineMap, 4> getTileProductMaps(MLIRContext *context);

/// How one convolution is to be rewritten.
struct WinogradPlan {
  Contraction form;
  std::array<int64_t, 2> tile;
  enum Method {
    /// Each of the three steps is a kernel, and the filter is transformed once.
    Separate,
    /// One kernel takes a few tiles at a time through all three.
    Staged,
    /// The products transform the filter as they read it, in each call.
    KeepsFilter,
  } method;
  winograd::Guard guard;
  /// The filter in `f32`, which the transforms and their products always take.
  /// Null if it comes from read-only variables.
  ElementsAttr weights;
};

/// Returns the plans that save the most time in `module`, for the memory that
/// larger filters may take. With `takesVariables`, a filter may be read-only.
SmallVector<WinogradPlan, 0>
planWinograd(ModuleOp module, const Processor &processor, bool takesVariables);

} // namespace mlir::tfimp::cpu

#endif // TFIMPORT_LIB_CODEGEN_CPU_WINOGRAD_WINOGRAD_H
