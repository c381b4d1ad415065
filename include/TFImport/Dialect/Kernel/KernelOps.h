//===- KernelOps.h - What kernels need besides linalg -----------*- C++ -*-===//

#ifndef TFIMPORT_DIALECT_KERNEL_KERNELOPS_H
#define TFIMPORT_DIALECT_KERNEL_KERNELOPS_H

#include "mlir/Bytecode/BytecodeOpInterface.h"
#include "mlir/IR/Builders.h"
#include "mlir/IR/BuiltinTypes.h"
#include "mlir/IR/Dialect.h"
#include "mlir/IR/OpImplementation.h"
#include "mlir/Interfaces/DestinationStyleOpInterface.h"
#include "mlir/Interfaces/InferTypeOpInterface.h"
#include "mlir/Interfaces/SideEffectInterfaces.h"

#include "TFImport/Dialect/Kernel/KernelDialect.h.inc"

#define GET_ATTRDEF_CLASSES
#include "TFImport/Dialect/Kernel/Schedules.h.inc"

#define GET_OP_CLASSES
#include "TFImport/Dialect/Kernel/KernelOps.h.inc"

namespace mlir::tfimp {

// KernelDialect.td says what these mean.
inline constexpr StringLiteral kKernelAttr = "kernel.function";
inline constexpr StringLiteral kOnHostAttr = "kernel.on_host";
inline constexpr StringLiteral kOnDeviceAttr = "kernel.on_device";
inline constexpr StringLiteral kOnHopperAttr = "kernel.on_hopper";
inline constexpr StringLiteral kScheduleAttr = "kernel.schedule";
inline constexpr StringLiteral kFallbackAttr = "kernel.fallback";
inline constexpr StringLiteral kTF32RhsAttr = "kernel.tf32_rhs";
inline constexpr StringLiteral kScratchAttr = "kernel.scratch";

/// Returns the name of a kernel's schedule, such as "contraction", followed by
/// the reason if it is a fallback. It is empty if there is no schedule.
std::string describeSchedule(Operation *kernel);

} // namespace mlir::tfimp

#endif // TFIMPORT_DIALECT_KERNEL_KERNELOPS_H
