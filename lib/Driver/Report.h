//===- Report.h - Tells people about a compiled model -----------*- C++ -*-===//

#ifndef TFIMPORT_LIB_DRIVER_REPORT_H
#define TFIMPORT_LIB_DRIVER_REPORT_H

#include "mlir/IR/BuiltinOps.h"

namespace mlir::tfimp {

/// Returns `name`, with its bytes as escapes unless it is all printable UTF-8.
std::string toPrintable(StringRef name);

/// Returns `[?, 3]`, or `[batch, 3]` if `names` has a name for each dimension.
std::string formatShape(ArrayRef<int64_t> shape, ArrayAttr names = {});

/// Returns `12 B` or `3.4 MiB`.
std::string formatBytes(uint64_t bytes);

/// Returns a few lines on the inputs, the outputs and the memory of `module`,
/// which is at the LLVM stage and has a valid interface.
std::string summarizeInterface(ModuleOp module);

struct Footprint;

/// Returns the summary's lines on a microcontroller's memory.
std::string summarizeFootprint(const Footprint &footprint);

} // namespace mlir::tfimp

#endif // TFIMPORT_LIB_DRIVER_REPORT_H
