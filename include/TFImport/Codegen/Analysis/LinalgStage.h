//===- LinalgStage.h - What the back end accepts ----------------*- C++ -*-===//

#ifndef TFIMPORT_CODEGEN_ANALYSIS_LINALGSTAGE_H
#define TFIMPORT_CODEGEN_ANALYSIS_LINALGSTAGE_H

#include "mlir/IR/BuiltinOps.h"

namespace mlir::linalg {
class GenericOp;
} // namespace mlir::linalg

namespace mlir::tfimp {

/// The function that gives a value to the message of the next `cf.assert`.
inline constexpr StringLiteral kNoteValueFunction = "tfimpNoteValue";

/// Reports everything in `module` that the linalg stage does not hold. Once
/// `kernelsAreFormed`, that includes arithmetic on tensors in entry points.
LogicalResult checkLinalgStage(ModuleOp module, bool kernelsAreFormed);

/// Tells whether the same loops index all the results of `op`, one loop for
/// each axis. An element's position then tells which iterations compute it.
bool hasPlainResultMaps(linalg::GenericOp op);

/// Returns the name of the data type of an argument, a result or a state
/// variable: its `annotation`, or else the one that `type` suggests.
StringRef getDeclaredDataType(Attribute annotation, Type type);

inline bool isTensor(Value value) { return isa<TensorType>(value.getType()); }

/// Returns the elements of `tensor` if it is a constant of equal ones.
SplatElementsAttr getSplat(Value tensor);

/// Tells whether `use` only gives the sizes of a call's result.
bool isDestination(OpOperand &use);

/// Returns the value that an update or control flow hands `use` on to, if any.
Value getReceiver(OpOperand &use);

} // namespace mlir::tfimp

#endif // TFIMPORT_CODEGEN_ANALYSIS_LINALGSTAGE_H
