//===- HostAttrs.h - A model's target and its interface ---------*- C++ -*-===//

#ifndef TFIMPORT_DIALECT_HOST_HOSTATTRS_H
#define TFIMPORT_DIALECT_HOST_HOSTATTRS_H

#include "TFImport/Runtime/DataType.h"

#include "mlir/IR/BuiltinAttributes.h"
#include "mlir/IR/Operation.h"

#define GET_ATTRDEF_CLASSES
#include "TFImport/Dialect/Host/HostAttrs.h.inc"

namespace mlir::tfimp::host {

/// On a module: the `TargetAttr` that it is compiled for.
inline constexpr StringLiteral kTargetAttr = "host.target";

/// On a module that is compiled for several processors: a `TargetAttr` for
/// each.
inline constexpr StringLiteral kVariantsAttr = "host.variants";

/// On a bufferized module: an `EntryAttr` for each entry point.
inline constexpr StringLiteral kEntriesAttr = "host.entries";

/// On a bufferized module: a `VariableAttr` for each state variable, and for
/// each constant that a save writes, whose name is its key.
inline constexpr StringLiteral kStateAttr = "host.state";
inline constexpr StringLiteral kSavedConstantsAttr = "host.saved_constants";

/// On a function and on globals: it computes them from read-only variables. On
/// a bufferized module: a `VariableAttr` for each of those globals, which are
/// numbered after the state.
inline constexpr StringLiteral kDerivedAttr = "host.derived";

/// Returns the items of one of those lists. A missing list is empty.
template <typename AttrT>
SmallVector<AttrT> getList(Operation *module, StringRef name) {
  auto list = module->getAttrOfType<ArrayAttr>(name);
  return list ? llvm::to_vector(list.getAsRange<AttrT>())
              : SmallVector<AttrT>();
}

} // namespace mlir::tfimp::host

#endif // TFIMPORT_DIALECT_HOST_HOSTATTRS_H
