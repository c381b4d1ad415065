//===- Fixed.h - Fixed-point numbers ----------------------------*- C++ -*-===//

#ifndef TFIMPORT_LIB_DIALECT_PRIM_INTEGER_FIXED_H
#define TFIMPORT_LIB_DIALECT_PRIM_INTEGER_FIXED_H

#include "Integers.h"

#include <cmath>

namespace mlir::tfimp::prim {

/// A range of real numbers.
struct Interval {
  double getPeak() const { return std::max(-low, high); }
  double getLength() const { return high - low; }
  bool contains(Interval other) const {
    return low <= other.low && other.high <= high;
  }
  double clamp(double x) const { return std::min(std::max(x, low), high); }
  Interval clamp(Interval other) const {
    return {clamp(other.low), clamp(other.high)};
  }
  Interval join(Interval other) const {
    return {std::min(low, other.low), std::max(high, other.high)};
  }
  /// Returns what `factor * x + term` makes of it.
  Interval map(double factor, double term = 0) const;

  double low = 0, high = 0;
};

/// The bits that a tensor is stored in.
enum class Width : unsigned { Byte = 8, Half = 16, Word = 32 };

/// The largest magnitude that a word is rounded to. Its other bits let words be
/// added and rescaled with no overflow.
inline constexpr int64_t kWordLimit = 1 << 27;

/// Returns the least power of two that is at least `x`.
double roundUpToPowerOfTwo(double x);

/// A way to store real numbers: `q` stands for `(q - zero) * scale`.
struct Encoding {
  /// Returns one that covers `range` and 0. Bytes have a zero point. The others
  /// have a power of two as their scale, so they hold whole numbers exactly.
  static Encoding cover(MLIRContext *context, Width width, Interval range);

  Interval getRange() const {
    return {double(lowest - zero) * scale, double(highest - zero) * scale};
  }
  /// Rounds and saturates. NaN becomes 0.
  int64_t encode(double real) const;

  Type storage;
  double scale;
  int64_t zero, lowest, highest;
};

/// A tensor of real numbers, each `integer * scale + offset` clamped to
/// `limits`. So a bias, a batch norm and a ReLU cost nothing until the numbers
/// are next encoded.
struct Fixed {
  /// The integers may be any that `encoding` allows.
  static Fixed of(Value integers, const Encoding &encoding);
  /// Builds a constant with the shape of `like`.
  static Fixed of(NarrowBuilder &b, const Literal &compact, Value like,
                  const Encoding &encoding);

  /// Returns the numbers that it can hold.
  Interval getBounds() const;
  int64_t getMagnitude() const { return std::max(-lowest, highest); }

  /// Tells whether it has one positive scale, one offset and no limits. The
  /// integers then have the order of the numbers, and can be moved about.
  bool isPlain() const;
  /// Returns the encoding that it has, if it is plain and can hold 0.
  std::optional<Encoding> getEncoding() const;

  /// Returns `factors * *this + terms`, unless that takes code. Both have an
  /// element for each of `compactShape`.
  std::optional<Fixed> map(ArrayRef<int64_t> compactShape,
                           ArrayRef<double> factors,
                           ArrayRef<double> terms) const;
  Fixed clamp(Interval range) const;

  /// Builds the nearest integers of `encoding`, which saturate.
  Fixed encode(NarrowBuilder &b, const Encoding &encoding) const;

  Value integers;
  /// No integer is outside these, whatever the model's inputs are.
  int64_t lowest = 0, highest = 0;
  /// One of each, or one for each element of the compact `shape`.
  SmallVector<double, 1> scales = {1}, offsets = {0};
  SmallVector<int64_t> shape;
  Interval limits = {-HUGE_VAL, HUGE_VAL};
};

} // namespace mlir::tfimp::prim

#endif // TFIMPORT_LIB_DIALECT_PRIM_INTEGER_FIXED_H
