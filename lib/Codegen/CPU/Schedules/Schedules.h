//===- Schedules.h - The loop nests of kernels ------------------*- C++ -*-===//
//
// A schedule decides in which order the elements of a kernel's result are made,
// and asks the evaluator for them. Schedules.td describes each.
//
// Each has two functions. `select...` returns the schedule that should be
// fastest, or null if that kind does not pay for the kernel. `emit...` takes
// one that may have been written by hand, and reports why if it does not suit.
//
//===----------------------------------------------------------------------===//

#ifndef TFIMPORT_LIB_CODEGEN_CPU_SCHEDULES_SCHEDULES_H
#define TFIMPORT_LIB_CODEGEN_CPU_SCHEDULES_SCHEDULES_H

#include "../Kernel.h"

namespace mlir::tfimp::cpu {

using ElementwiseSchedule = kernel::CPUElementwiseScheduleAttr;
using TranspositionSchedule = kernel::CPUTranspositionScheduleAttr;
using ReductionSchedule = kernel::CPUReductionScheduleAttr;
using WindowSchedule = kernel::CPUWindowScheduleAttr;
using ContractionSchedule = kernel::CPUContractionScheduleAttr;
using WinogradSchedule = kernel::CPUWinogradScheduleAttr;
using CellSchedule = kernel::CPUCellScheduleAttr;
using RowsSchedule = kernel::CPURowsScheduleAttr;
using AttentionSchedule = kernel::CPUAttentionScheduleAttr;
using ChainSchedule = kernel::CPUChainScheduleAttr;

/// For the kernel's `layer`. These choose among the next five.
Attribute selectLayer(Kernel &kernel);
LogicalResult emitLayer(Kernel &kernel, Attribute schedule);
bool isForReduction(Attribute schedule);

/// For a layer with no anchor. The last suits any.
TranspositionSchedule selectTransposition(Kernel &kernel);
LogicalResult emitTransposition(Kernel &kernel, TranspositionSchedule schedule);
ElementwiseSchedule selectElementwise(Kernel &kernel);
LogicalResult emitElementwise(Kernel &kernel, ElementwiseSchedule schedule);

/// For a layer whose anchor is a reduction. The last suits any.
ContractionSchedule selectContraction(Kernel &kernel);
LogicalResult emitContraction(Kernel &kernel, ContractionSchedule schedule);
WindowSchedule selectWindow(Kernel &kernel);
LogicalResult emitWindow(Kernel &kernel, WindowSchedule schedule);
ReductionSchedule selectReduction(Kernel &kernel);
LogicalResult emitReduction(Kernel &kernel, ReductionSchedule schedule);

/// For a kernel whose anchor is one of Winograd's transforms.
WinogradSchedule selectWinograd(Kernel &kernel);
LogicalResult emitWinograd(Kernel &kernel, WinogradSchedule schedule);

/// For the kernel of a cell, whose schedule has nothing to select.
LogicalResult emitCell(Kernel &kernel);

/// For other kernels with stages.
RowsSchedule selectRows(Kernel &kernel);
LogicalResult emitRows(Kernel &kernel, RowsSchedule schedule);
AttentionSchedule selectAttention(Kernel &kernel);
LogicalResult emitAttention(Kernel &kernel, AttentionSchedule schedule);
ChainSchedule selectChain(Kernel &kernel);
LogicalResult emitChain(Kernel &kernel, ChainSchedule schedule);

//===----------------------------------------------------------------------===//
// What several schedules use
//===----------------------------------------------------------------------===//

/// A part of `[0, size)`.
struct Span {
  Index start, count;
};

/// Returns the columns of a square block that has a row for each lane.
Values transposeBlock(KernelBuilder &b, function_ref<Value(int64_t)> getRow);

/// Visits all the indices of a shape, in parallel, with `lanes` lanes along its
/// inner axis. `cost` is that of one visit, in vector instructions.
void forEachElement(KernelBuilder &b, ArrayRef<Index> sizes, int64_t lanes,
                    const Index &cost,
                    function_ref<void(const Indices &)> visit);

/// Returns one element of a reduction, with `lanes` lanes along its terms.
/// `visit`, if any, is called at each iteration.
Value reduceRow(Kernel &kernel, OpResult reduced, ArrayRef<Index> indices,
                int64_t lanes, function_ref<void(const Indices &)> visit);

} // namespace mlir::tfimp::cpu

#endif // TFIMPORT_LIB_CODEGEN_CPU_SCHEDULES_SCHEDULES_H
