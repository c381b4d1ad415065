//===- Saving.h - What a model keeps for its checkpoints --------*- C++ -*-===//

#ifndef TFIMPORT_LIB_CONVERSION_TFIMPTOPRIM_SAVING_H
#define TFIMPORT_LIB_CONVERSION_TFIMPTOPRIM_SAVING_H

#include "mlir/IR/BuiltinOps.h"

namespace mlir::tfimp {

/// Gives `state` the initial value `strings`, as `kStringsAttr` describes it.
void setInitialStrings(Operation *state, DenseStringElementsAttr strings);

/// Once the states have been declared, drops the keys of the other variables,
/// and declares the constants that a save writes with the states.
void lowerCheckpoint(ModuleOp module);

} // namespace mlir::tfimp

#endif // TFIMPORT_LIB_CONVERSION_TFIMPTOPRIM_SAVING_H
