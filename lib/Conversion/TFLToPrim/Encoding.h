//===- Encoding.h - What a tensor's elements stand for ----------*- C++ -*-===//

#ifndef TFIMPORT_LIB_CONVERSION_TFLTOPRIM_ENCODING_H
#define TFIMPORT_LIB_CONVERSION_TFLTOPRIM_ENCODING_H

#include "FixedPoint.h"
#include "TFImport/Conversion/TFImpToPrim/Expander.h"

namespace mlir::tfimp::tfl {

/// The integers that a result is clamped to.
struct Range {
  int64_t low, high;
};

/// An element type. `q` stands for `(q - zero) * scale`, if there are scales.
struct Encoding {
  static Encoding of(Value value);

  bool isQuantized() const { return !scales.empty(); }
  unsigned getBits() const { return storage.getIntOrFloatBitWidth(); }
  /// LiteRT multiplies and divides scales in `double`.
  double getScale() const { return scales.front(); }
  int64_t getZero() const { return zeros.empty() ? 0 : zeros.front(); }
  /// Returns the most steps that an integer can be from the zero point.
  int64_t getReach() const;

  /// Returns what `activation` leaves of the integers. That is one of the
  /// fused activations, or `RELU_0_TO_1`.
  Range getRange(StringRef activation = "NONE") const;
  /// Clamps `i32` integers, and gives them this type.
  Tensor store(Tensor integers, StringRef activation = "NONE") const;
  /// Stores `x` times `factors` as steps from the zero point. No magnitude in
  /// `x` is over `bound`.
  Tensor requantize(Tensor x, ArrayRef<Multiplier> factors, int64_t bound,
                    StringRef activation = "NONE") const;

  Type storage;
  /// One of each, or one for each index of `axis`.
  SmallVector<float, 1> scales;
  SmallVector<int64_t, 1> zeros;
  int64_t axis = 0;
};

/// An operand of an op.
struct Input : Encoding {
  /// An optional operand that is left out gives no values.
  static Input read(Expander &b, Value value);
  /// Also checks the rank. `name` says what the operand is in the error.
  static Input read(Expander &b, Value value, StringRef name, int64_t rank);

  explicit operator bool() const { return !values.isNull(); }
  Input with(Tensor others) const { return {*this, std::move(others)}; }

  /// These two broadcast to the shape of the values.
  Tensor getScales() const;
  Tensor getZeros() const;
  /// Returns the steps from the zero point, as `i32`.
  Tensor getSteps() const;
  /// Returns what the values stand for. Plain ones are left as they are.
  Tensor dequantize() const;

  Tensor values;
};

/// Applies a fused activation, or `RELU_0_TO_1`, to plain numbers.
Tensor activate(Tensor x, StringRef activation);

/// Returns the 256 bytes of `type`, in the order of their bit patterns.
Tensor listBytes(TensorBuilder &b, Type type);
/// Returns the entry of `table`, which is in that order, for each of `bytes`.
Tensor lookUp(Tensor table, Tensor bytes);

/// A function of 16-bit integers, sampled at every 128th and linear between.
struct Interpolation {
  /// Works in the precision of `Real`, as LiteRT does.
  template <typename Real>
  static Interpolation sample(TensorBuilder &b, Real inputScale,
                              int64_t inputZero, Real outputScale,
                              function_ref<Real(Real)> function);

  /// Takes and returns `i32`.
  Tensor apply(Tensor x) const;

  Tensor table;
};

} // namespace mlir::tfimp::tfl

#endif // TFIMPORT_LIB_CONVERSION_TFLTOPRIM_ENCODING_H
