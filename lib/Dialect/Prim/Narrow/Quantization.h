//===- Quantization.h - Weights as small integers ---------------*- C++ -*-===//

#ifndef TFIMPORT_LIB_DIALECT_PRIM_NARROW_QUANTIZATION_H
#define TFIMPORT_LIB_DIALECT_PRIM_NARROW_QUANTIZATION_H

#include "NarrowBuilder.h"
#include "TFImport/Support/Spread.h"

namespace mlir::tfimp::prim {

/// Weights as signed bytes, times a compact scale for each channel. A channel
/// is all the weights that differ only along `depthAxes`.
struct Int8Weights {
  /// Quantises finite `f32` weights. Those that have been quantised before get
  /// their integers back. `alike` describes the input of a filter, if known.
  static Int8Weights quantize(const Literal &weights,
                              ArrayRef<int64_t> depthAxes, Likeness alike = {});
  /// Quantises `weights` times the compact `factors`.
  static Int8Weights quantize(const Literal &weights, const Literal &factors,
                              ArrayRef<int64_t> depthAxes, Likeness alike = {});

  /// Returns what rounding has taken from each channel's sum, where the inputs
  /// are the compact `means`.
  Literal findBias(const Literal &weights, const Literal &factors,
                   const Literal &means, ArrayRef<int64_t> depthAxes) const;

  /// Returns each channel's sum of its bytes times the compact `inputs`.
  Literal multiply(const Literal &inputs, ArrayRef<int64_t> depthAxes) const;

  Literal values, scales;
};

/// Tells whether `f32` weights seem to have been quantised to 8 bits before.
bool looksQuantized(const Literal &weights, ArrayRef<int64_t> depthAxes);

/// Returns the sum of the squares of `f32` weights, for each index of `axis`.
SmallVector<double> sumSquares(const Literal &weights, int64_t axis);

/// The sums of the positive and of the negative bytes of each channel.
struct ChannelSums {
  ChannelSums(const Literal &bytes, ArrayRef<int64_t> depthAxes);

  Literal getTotals() const {
    return combine(positive, negative, std::plus<>());
  }
  /// Tells whether a product with any bytes stays within 31 bits, which leaves
  /// one for its bias.
  bool cannotOverflow() const;

  Literal positive, negative;
};

/// Weights in 4 bits, with a scale for each block of neighbours along one axis.
/// That axis is split into the block, the byte, and the half of the byte.
class Int4Weights {
public:
  static constexpr int64_t kBlockSize = 32;

  /// Takes finite weights of `f32`, or of `i8`, whose scales are then integers.
  /// Returns nothing if the last of `depthAxes` does not have whole blocks.
  static std::optional<Int4Weights> quantize(const Literal &weights,
                                             ArrayRef<int64_t> depthAxes);

  /// Builds the weights, in the shape and the type that they had.
  Value decode(NarrowBuilder &b) const;

  /// What `decode` gives.
  Literal rounded;

private:
  Int4Weights(const Literal &weights, int64_t axis);

  int64_t axis;
  ElementsAttr bytes, scales;
};

} // namespace mlir::tfimp::prim

#endif // TFIMPORT_LIB_DIALECT_PRIM_NARROW_QUANTIZATION_H
