//===- Kernels.h - What marks a kernel --------------------------*- C++ -*-===//

#ifndef TFIMPORT_CODEGEN_ANALYSIS_KERNELS_H
#define TFIMPORT_CODEGEN_ANALYSIS_KERNELS_H

#include "mlir/Support/LLVM.h"
#include "llvm/ADT/StringRef.h"

namespace mlir::tfimp {

/// On a function: it fills its last arguments, and cannot fail.
inline constexpr StringLiteral kKernelAttr = "tfimp.kernel";

/// On a kernel of a model for a GPU: where it runs. The calls of one that runs
/// on the device have the attribute too.
inline constexpr StringLiteral kOnHostAttr = "tfimp.on_host";
inline constexpr StringLiteral kOnDeviceAttr = "tfimp.on_device";

/// On a reduction or a pad with one reader: it joins that reader's kernel,
/// whose schedule computes a part of its result at a time.
inline constexpr StringLiteral kStageAttr = "tfimp.stage";

/// On a module: the most bytes of scratch that a thread needs, for the summary.
inline constexpr StringLiteral kScratchAttr = "tfimp.scratch";

} // namespace mlir::tfimp

#endif // TFIMPORT_CODEGEN_ANALYSIS_KERNELS_H
