//===- Framing.h - Checks bytecode before MLIR reads it ---------*- C++ -*-===//
//
// MLIR's reader trusts its input: it allocates whatever a count says, and uses
// some indices unchecked. This walks the same structure first, as MLIR's
// "Bytecode Format" gives it, and builds nothing.
//
//===----------------------------------------------------------------------===//

#ifndef TFIMPORT_LIB_IMPORT_STABLEHLO_FRAMING_H
#define TFIMPORT_LIB_IMPORT_STABLEHLO_FRAMING_H

#include "mlir/Support/LLVM.h"
#include "llvm/ADT/StringRef.h"
#include "llvm/Support/Error.h"

namespace mlir::tfimp::stablehlo {

/// Returns what names the tool that wrote `bytecode`, or an empty string.
StringRef getProducer(StringRef bytecode);

/// Returns the dialect and the name of each kind of op in `bytecode`, if it is
/// safe to read.
llvm::Expected<SmallVector<std::pair<StringRef, StringRef>>>
checkFraming(StringRef bytecode);

} // namespace mlir::tfimp::stablehlo

#endif // TFIMPORT_LIB_IMPORT_STABLEHLO_FRAMING_H
