//===- Elementary.h - Elementary functions on vectors -----------*- C++ -*-===//

#ifndef TFIMPORT_LIB_CODEGEN_EMIT_ELEMENTARY_H
#define TFIMPORT_LIB_CODEGEN_EMIT_ELEMENTARY_H

#include "mlir/IR/Operation.h"

namespace mlir::tfimp {

/// Returns arithmetic that replaces `op`, if that is a function on vectors for
/// which a CPU would call the C library once for each lane. For `f32` it leaves
/// `exp`, `expm1`, `log`, `log1p` and `tanh` alone, and may use them.
Value expandElementary(Operation *op);

} // namespace mlir::tfimp

#endif // TFIMPORT_LIB_CODEGEN_EMIT_ELEMENTARY_H
