//===- ModuleCopy.h - A module to experiment on -----------------*- C++ -*-===//

#ifndef TFIMPORT_LIB_CALIBRATION_MODULECOPY_H
#define TFIMPORT_LIB_CALIBRATION_MODULECOPY_H

#include "mlir/IR/BuiltinOps.h"
#include "mlir/IR/OwningOpRef.h"

namespace mlir::tfimp {

/// A copy of a module, in a context of its own. Passes free the weights that
/// they have replaced, load dialects and spend the context's folding budget;
/// none of that reaches the original. The weights are only borrowed.
class ModuleCopy {
public:
  explicit ModuleCopy(ModuleOp original);

  /// It is null if the copy could not be made.
  ModuleOp get() { return *module; }
  MLIRContext *getOriginalContext() { return original.getContext(); }

  /// Gives the copy the original's weights, also those that it has freed.
  void borrowWeights();

  /// Reports the copy's first error in the original's context.
  InFlightDiagnostic reportFailure();
  /// Likewise, for an error that the original would have on any machine.
  InFlightDiagnostic repeatError();

private:
  ModuleOp original;
  MLIRContext context;
  OwningOpRef<ModuleOp> module;
  std::string error;
};

} // namespace mlir::tfimp

#endif // TFIMPORT_LIB_CALIBRATION_MODULECOPY_H
