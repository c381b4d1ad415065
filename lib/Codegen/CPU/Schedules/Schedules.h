//===- Schedules.h - The loop nests of kernels ------------------*- C++ -*-===//
//
// A schedule decides in which order the elements of a kernel's result are made,
// and asks the evaluator for them.
//
//===----------------------------------------------------------------------===//

#ifndef TFIMPORT_LIB_CODEGEN_CPU_SCHEDULES_SCHEDULES_H
#define TFIMPORT_LIB_CODEGEN_CPU_SCHEDULES_SCHEDULES_H

#include "../Kernel.h"

namespace mlir::tfimp::cpu {

/// A part of `[0, size)`.
struct Span {
  Index start, count;
};

/// Emit a kernel that has no reduction. The first fails, having emitted
/// nothing, unless the kernel moves the inner axis of its input.
LogicalResult emitTransposition(Kernel &kernel);
void emitElementwise(Kernel &kernel);

/// Emit a kernel whose result follows elementwise from `reduced`. All but the
/// last fail, having emitted nothing, unless they suit the reduction.
LogicalResult emitWinogradTransform(Kernel &kernel, OpResult reduced);
LogicalResult emitContraction(Kernel &kernel, OpResult reduced);
LogicalResult emitWindow(Kernel &kernel, OpResult reduced);
void emitReduction(Kernel &kernel, OpResult reduced);

/// Returns the columns of a square block that has a row for each lane.
Values transposeBlock(KernelBuilder &b, function_ref<Value(int64_t)> getRow);

/// Visits all the indices of a shape, in parallel, with `lanes` lanes along its
/// inner axis. `cost` is that of one visit, in vector instructions.
void forEachElement(KernelBuilder &b, ArrayRef<Index> sizes, int64_t lanes,
                    const Index &cost,
                    function_ref<void(const Indices &)> visit);

} // namespace mlir::tfimp::cpu

#endif // TFIMPORT_LIB_CODEGEN_CPU_SCHEDULES_SCHEDULES_H
