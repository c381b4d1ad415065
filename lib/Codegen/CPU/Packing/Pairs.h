//===- Pairs.h - Weights for Winograd's inner product -----------*- C++ -*-===//
//
//   x0 w0 + x1 w1 = (x0 + w1) (x1 + w0) - x0 x1 - w0 w1
//
// The last two terms belong to a row and to a column, so a matrix product sums
// them once for each. That trades a multiplication for two additions, which
// some cores do beside their multiply-adds.
//
// A period of the depth is a pair, a plain step, a pair and a plain step, which
// keeps both kinds of units busy. The second pair is negated, so that what the
// pairs add to a sum cancels even if all the data is positive. The steps after
// the last whole period are plain.
//
//===----------------------------------------------------------------------===//

#ifndef TFIMPORT_LIB_CODEGEN_CPU_PACKING_PAIRS_H
#define TFIMPORT_LIB_CODEGEN_CPU_PACKING_PAIRS_H

#include "mlir/IR/BuiltinAttributes.h"

namespace mlir::tfimp::cpu {

inline constexpr int64_t kPairPeriod = 6;

/// Returns the sign of the pair that starts at `step`, or 0 if none does.
inline float getPairSign(int64_t step, int64_t depth) {
  if (step >= depth - depth % kPairPeriod || step % 3 != 0)
    return 0;
  return step % kPairPeriod == 0 ? 1 : -1;
}

/// Plain sums of products may be exact if one operand has none of these bits.
inline constexpr uint32_t kLowFractionBits = 0xfff;

/// Within these sums of squares, no step overflows or loses bits to underflow.
inline constexpr float kMinPairedEnergy = 0x1p-60F, kMaxPairedEnergy = 0x1p60F;

/// Returns the `pairs` of a `kernel.unpack`, for weights of `f32` that have
/// `numColumns` before their padding.
TypedAttr describePairs(ElementsAttr packed, int64_t numColumns);

} // namespace mlir::tfimp::cpu

#endif // TFIMPORT_LIB_CODEGEN_CPU_PACKING_PAIRS_H
