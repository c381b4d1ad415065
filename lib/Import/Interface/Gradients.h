//===- Gradients.h - Outputs of the form grad(Y,X) --------------*- C++ -*-===//

#ifndef TFIMPORT_LIB_IMPORT_INTERFACE_GRADIENTS_H
#define TFIMPORT_LIB_IMPORT_INTERFACE_GRADIENTS_H

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace mlir::tfimp {

/// An output's name, taken apart. `grad(grad(y,a),b)` has the tensor `y` and
/// the sources `a` and `b`; a plain name has no sources.
struct OutputName {
  static FailureOr<OutputName> parse(StringRef text, MLIRContext *context);

  StringRef tensor;
  SmallVector<StringRef, 1> sources;
};

/// An output that is a gradient.
struct GradientOutput {
  std::string name;
  /// Its place among the entry point's outputs.
  size_t index;
  size_t sourceCount;
};

/// `function` returns the tensor of each output, and then the sources of all
/// `gradients`, in order. Makes it return the outputs themselves.
LogicalResult emitGradients(func::FuncOp function,
                            ArrayRef<GradientOutput> gradients);

} // namespace mlir::tfimp

#endif // TFIMPORT_LIB_IMPORT_INTERFACE_GRADIENTS_H
