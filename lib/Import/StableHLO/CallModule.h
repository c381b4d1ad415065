//===- CallModule.h - Imports an XlaCallModule node -------------*- C++ -*-===//

#ifndef TFIMPORT_LIB_IMPORT_STABLEHLO_CALLMODULE_H
#define TFIMPORT_LIB_IMPORT_STABLEHLO_CALLMODULE_H

#include "Graph/Emitter.h"

namespace mlir::tfimp {

inline bool isCallModule(const Node &node) {
  return node.op == "XlaCallModule";
}

/// Describes each thing in the module of `node` that cannot be imported: its
/// version, an op, a custom call or a type.
SmallVector<std::string> listUnsupportedInModule(const Node &node);

/// Imports `node` as a call of its module's `main`.
FailureOr<Results> importCallModule(OpBuilder &builder, const Node &node,
                                    ValueRange operands, ImportState &state);

} // namespace mlir::tfimp

#endif // TFIMPORT_LIB_IMPORT_STABLEHLO_CALLMODULE_H
