//===- Multiplier.h - Real factors as integers ------------------*- C++ -*-===//

#ifndef TFIMPORT_LIB_CONVERSION_TFLTOPRIM_MULTIPLIER_H
#define TFIMPORT_LIB_CONVERSION_TFLTOPRIM_MULTIPLIER_H

#include "llvm/ADT/ArrayRef.h"

#include <cstdint>
#include <optional>

namespace mlir::tfimp::tfl {

/// The factor `mantissa * 2^(shift - 31)`.
struct Multiplier {
  /// Rounds `real` to 31 bits. One below 2^-32 becomes 0.
  static Multiplier of(double real);

  /// Returns a multiplier whose exact product with each integer from 0 to
  /// `bound` rounds, half up, to what the product of `real` in `double` does.
  /// Results beyond `steps` need only stay beyond.
  static std::optional<Multiplier> imitate(double real, int64_t bound,
                                           int64_t steps);

  int32_t mantissa = 0;
  int32_t shift = 0;
};

/// The function `(a * lhs + b * rhs + offset) >> shift` of two bytes, which 32
/// bits can hold.
struct LinearMap {
  /// Returns one with factors near `lhs` and `rhs` that gives all of `table`
  /// once it is clamped to `[low, high]`. The table has a row for each `a` and
  /// a column for each `b`, both counted from -128.
  static std::optional<LinearMap> fit(llvm::ArrayRef<int64_t> table, double lhs,
                                      double rhs, int64_t low, int64_t high);

  int64_t lhs, rhs, offset, shift;
};

} // namespace mlir::tfimp::tfl

#endif // TFIMPORT_LIB_CONVERSION_TFLTOPRIM_MULTIPLIER_H
