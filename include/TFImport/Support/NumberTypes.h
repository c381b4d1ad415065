//===- NumberTypes.h - TensorFlow's names for builtin types -----*- C++ -*-===//

#ifndef TFIMPORT_SUPPORT_NUMBERTYPES_H
#define TFIMPORT_SUPPORT_NUMBERTYPES_H

#include "TFImport/Runtime/DataType.h"

#include "mlir/IR/Types.h"

namespace mlir::tfimp {

/// Returns the data type of a builtin integer, float or complex type, if
/// TensorFlow has one. Signed integers are signless, and a bool is `i1`.
std::optional<tfimport::DataType> getNumberDataType(Type elementType);

} // namespace mlir::tfimp

#endif // TFIMPORT_SUPPORT_NUMBERTYPES_H
