//===- IntegerOnly.h - The attributes of --integer-only ---------*- C++ -*-===//

#ifndef TFIMPORT_SUPPORT_INTEGERONLY_H
#define TFIMPORT_SUPPORT_INTEGERONLY_H

#include "mlir/Support/LLVM.h"
#include "llvm/ADT/StringRef.h"

namespace mlir::tfimp {

/// On a module: its code must have no floating-point instruction.
inline constexpr StringLiteral kIntegerOnlyAttr = "tfimp.integer_only";

/// On a `prim.range`: the standard deviation for each of its bounds.
inline constexpr StringLiteral kDeviationsAttr = "tfimp.deviations";

/// On a `prim.range`: the samples gave only whole numbers.
inline constexpr StringLiteral kWholeAttr = "tfimp.whole";

/// A number of this magnitude stands for infinity, and is part of no range.
inline constexpr double kHugeNumber = 1e30;

} // namespace mlir::tfimp

#endif // TFIMPORT_SUPPORT_INTEGERONLY_H
