//===- HostOps.h - Host code after its memory is planned --------*- C++ -*-===//

#ifndef TFIMPORT_DIALECT_HOST_HOSTOPS_H
#define TFIMPORT_DIALECT_HOST_HOSTOPS_H

#include "mlir/Bytecode/BytecodeOpInterface.h"
#include "mlir/IR/Builders.h"
#include "mlir/IR/BuiltinTypes.h"
#include "mlir/IR/Dialect.h"
#include "mlir/IR/OpImplementation.h"
#include "mlir/IR/SymbolTable.h"
#include "mlir/Interfaces/InferTypeOpInterface.h"
#include "mlir/Interfaces/SideEffectInterfaces.h"

#include "TFImport/Dialect/Host/HostDialect.h.inc"

#define GET_OP_CLASSES
#include "TFImport/Dialect/Host/HostOps.h.inc"

namespace mlir::tfimp::host {

/// On a private function: it is a part of an entry point, for `host.invoke`.
inline constexpr StringLiteral kPartAttr = "host.part";

/// Returns how many bytes an element takes in memory, or 0 for a type that
/// tensors cannot hold.
int64_t getElementBytes(Type elementType);

/// Returns what `host.launch` passes for a kernel's arguments: a memref with
/// the identity layout is a pointer and its dynamic sizes.
SmallVector<Type> flattenArgumentTypes(TypeRange types);

/// Tells whether a task can take scratch memory as `type`.
bool canBeScratch(Type type);

/// Returns where each of a task's scratch memrefs starts in a thread's memory,
/// and then where the last one ends.
SmallVector<int64_t> layOutScratch(TypeRange types);

} // namespace mlir::tfimp::host

#endif // TFIMPORT_DIALECT_HOST_HOSTOPS_H
