//===- Inspection.h - What the debugging tools know of ops ------*- C++ -*-===//

#ifndef TFIMPORT_DIALECT_TFIMP_INSPECTION_H
#define TFIMPORT_DIALECT_TFIMP_INSPECTION_H

#include "mlir/IR/DialectInterface.h"
#include "llvm/ADT/StringMap.h"

namespace mlir::tfimp {

/// Tells which file of `Dialect/TFImp/Ops` defines an op.
struct OpFamilies : DialectInterface::Base<OpFamilies> {
  explicit OpFamilies(Dialect *dialect) : Base(dialect) {}

  /// The stem of the file, by TensorFlow's name for the op.
  llvm::StringMap<StringRef> byOp;
};

} // namespace mlir::tfimp

#endif // TFIMPORT_DIALECT_TFIMP_INSPECTION_H
