//===- InPlace.h - Calls of kernels that update a tensor --------*- C++ -*-===//

#ifndef TFIMPORT_DIALECT_KERNEL_INPLACE_H
#define TFIMPORT_DIALECT_KERNEL_INPLACE_H

#include "mlir/IR/Operation.h"

namespace mlir::tfimp {

/// KernelDialect.td says what it means.
inline constexpr StringLiteral kInPlaceAttr = "kernel.in_place";

/// Returns the operand whose buffer a call's result takes over, or null.
inline OpOperand *getUpdatedOperand(Operation *call) {
  return call->hasAttr(kInPlaceAttr) ? &call->getOpOperands().back() : nullptr;
}

} // namespace mlir::tfimp

#endif // TFIMPORT_DIALECT_KERNEL_INPLACE_H
