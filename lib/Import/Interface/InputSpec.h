//===- InputSpec.h - The argument of --input --------------------*- C++ -*-===//

#ifndef TFIMPORT_LIB_IMPORT_INTERFACE_INPUTSPEC_H
#define TFIMPORT_LIB_IMPORT_INTERFACE_INPUTSPEC_H

#include "TFImport/Formats/Tensor.h"

#include "mlir/Support/LLVM.h"

namespace mlir::tfimp {

/// `NAME[=SHAPE]`, where a shape is like `?x128`, `[batch]x128xf32` or
/// `scalar`.
struct InputSpec {
  std::string name;
  std::optional<tfimport::Shape> shape;
  /// Empty, or a name for each dimension.
  SmallVector<std::string, 0> dimNames;
  std::optional<tfimport::DataType> type;

  static llvm::Expected<InputSpec> parse(StringRef text);
};

} // namespace mlir::tfimp

#endif // TFIMPORT_LIB_IMPORT_INTERFACE_INPUTSPEC_H
