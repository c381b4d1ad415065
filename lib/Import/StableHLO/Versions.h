//===- Versions.h - The versions of StableHLO, and their ops ----*- C++ -*-===//
//
// A portable module holds the ops of the `vhlo` dialect. Each has a version in
// its name, as `vhlo.gather_v2` does, and never changes.
//
//===----------------------------------------------------------------------===//

#ifndef TFIMPORT_LIB_IMPORT_STABLEHLO_VERSIONS_H
#define TFIMPORT_LIB_IMPORT_STABLEHLO_VERSIONS_H

#include "mlir/Support/LLVM.h"
#include "llvm/ADT/StringRef.h"
#include "llvm/Support/VersionTuple.h"

namespace mlir::tfimp::stablehlo {

/// The newest version whose ops have been compared with those here. A patch
/// release does not change the format.
inline constexpr llvm::VersionTuple kNewestVersion(1, 27);

/// Returns the names of the attributes of the op `name`, in the order in which
/// they are stored, if the op is known. Those at the end may be left out if
/// they are only hints.
std::optional<SmallVector<StringRef>> getStoredAttributes(StringRef name);

/// Returns "gather" for "vhlo.gather_v2", and any other op's name as it is.
StringRef dropVersion(StringRef name);

} // namespace mlir::tfimp::stablehlo

#endif // TFIMPORT_LIB_IMPORT_STABLEHLO_VERSIONS_H
