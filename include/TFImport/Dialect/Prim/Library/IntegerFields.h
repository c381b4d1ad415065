//===- IntegerFields.h - Reads a small protobuf -----------------*- C++ -*-===//

#ifndef TFIMPORT_DIALECT_PRIM_LIBRARY_INTEGERFIELDS_H
#define TFIMPORT_DIALECT_PRIM_LIBRARY_INTEGERFIELDS_H

#include "mlir/Support/LLVM.h"
#include "llvm/ADT/SmallVector.h"

#include <map>
#include <optional>

namespace mlir::tfimp {

/// The values of each field of a message, by the field's number.
using IntegerFields = std::map<uint64_t, SmallVector<int64_t>>;

/// Reads a protocol buffer whose fields are integers, or packed lists of them.
std::optional<IntegerFields> readIntegerFields(StringRef message);

} // namespace mlir::tfimp

#endif // TFIMPORT_DIALECT_PRIM_LIBRARY_INTEGERFIELDS_H
