//===- FixedPoint.h - Arithmetic that rounds as LiteRT's does ---*- C++ -*-===//
//
// Every tensor here is `i32`, unless a function says otherwise. On constants
// these functions fold, so the same code makes tables when compiling.
//
//===----------------------------------------------------------------------===//

#ifndef TFIMPORT_LIB_CONVERSION_TFLTOPRIM_FIXEDPOINT_H
#define TFIMPORT_LIB_CONVERSION_TFLTOPRIM_FIXEDPOINT_H

#include "Multiplier.h"
#include "TFImport/Dialect/Prim/Builder/Builder.h"

namespace mlir::tfimp::tfl {

using prim::Cond;
using prim::Dim;
using prim::Operand;
using prim::Shape;
using prim::ShapeRef;
using prim::Tensor;
using prim::TensorBuilder;
using prim::TensorList;

inline Tensor toI32(Tensor x) { return convert(x, x.builder().i32()); }

/// Returns a vector of `values` in `type`, or a scalar if they are all equal.
Tensor perChannel(TensorBuilder &b, ArrayRef<int64_t> values, Type type);
Tensor perChannel(TensorBuilder &b, ArrayRef<double> values, Type type);

/// Returns `x / 2^amount`, with a tie rounded away from zero.
Tensor shiftRounding(Tensor x, Operand amount);
Tensor countLeadingZeros(Tensor x);

/// A `Multiplier` for each element.
struct Multipliers {
  Tensor mantissa, shift;
};

/// Returns `x` times a multiplier. That rounds twice: half up after the
/// mantissa, and half away from zero after the shift.
Tensor rescale(Tensor x, const Multipliers &factors);

/// What is known of the numbers that are rescaled, and wanted of the results.
struct Rescaling {
  /// No number has a larger magnitude.
  int64_t bound = INT32_MAX;
  /// Is added to the results.
  int64_t offset = 0;
  /// Whether any result up to `offset` will do for a negative number.
  bool dropsNegatives = false;
};

/// Like the other, in fewer steps. There is one factor, or one for each index
/// of the last axis.
Tensor rescale(Tensor x, ArrayRef<Multiplier> factors,
               const Rescaling &rescaling = {});

/// For `i64` sums. It rounds once, but keeps only 15 bits of each mantissa.
Tensor rescaleWide(Tensor x, ArrayRef<Multiplier> factors);

/// For `i32` or `i64` sums: their products with `factors` in `double`, rounded.
/// Results that are more than `steps` from 0 need only stay so. For results
/// of up to 16 bits, this needs only integers.
Tensor rescaleAsDouble(Tensor x, ArrayRef<double> factors, int64_t steps,
                       const Rescaling &rescaling);

/// Return `1 / x` for a positive `x`, and `1 / sqrt(x)`.
Multipliers reciprocal(Tensor x);
Multipliers inverseRoot(Tensor x);

/// Numbers of 16 or 32 `bits`. One with `n` integer bits is in `[-2^n, 2^n)`,
/// and one that has no count of them has none.
struct FixedPoint {
  int64_t getHighest() const { return llvm::maxIntN(bits); }
  /// Returns `real` with `integerBits`.
  int64_t constant(double real, int integerBits = 0) const;

  /// The product has the integer bits of both.
  Tensor multiply(Tensor x, Operand y) const;
  /// Returns `x * 2^amount`, or the nearest limit.
  Tensor shiftSaturating(Tensor x, int amount) const;

  /// For `x <= 0`.
  Tensor exp(Tensor x, int integerBits) const;
  /// Returns `2 / (1 + x)` with two integer bits, for `x >= 0`.
  Tensor twiceInverseOfOnePlus(Tensor x) const;
  Tensor logistic(Tensor x, int integerBits) const;
  Tensor tanh(Tensor x, int integerBits) const;

  int bits;
};

inline constexpr FixedPoint kFixed16{16}, kFixed32{32};

/// For 32 bits, and `x >= 1`.
Tensor logarithm(Tensor x, int integerBits, int resultIntegerBits);

} // namespace mlir::tfimp::tfl

#endif // TFIMPORT_LIB_CONVERSION_TFLTOPRIM_FIXEDPOINT_H
