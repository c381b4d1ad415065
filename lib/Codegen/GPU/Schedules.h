//===- Schedules.h - The launches of kernels --------------------*- C++ -*-===//
//
// A schedule decides which thread makes which elements of a kernel's result,
// and asks the evaluator for them. None uses atomics, so a kernel gives the
// same bits on each run. Schedules.td describes each.
//
// `select...` returns the schedule that should be fastest, or null if that kind
// does not pay for the kernel. `emit...` takes one that may have been written
// by hand, and reports why if it does not suit.
//
//===----------------------------------------------------------------------===//

#ifndef TFIMPORT_LIB_CODEGEN_GPU_SCHEDULES_H
#define TFIMPORT_LIB_CODEGEN_GPU_SCHEDULES_H

#include "Kernel.h"
#include "Updates.h"

namespace mlir::tfimp::cuda {

using ElementwiseSchedule = kernel::GPUElementwiseScheduleAttr;
using TranspositionSchedule = kernel::GPUTranspositionScheduleAttr;
using ContractionSchedule = kernel::GPUContractionScheduleAttr;
using WarpgroupsSchedule = kernel::GPUWarpgroupsScheduleAttr;
using ReductionSchedule = kernel::GPUReductionScheduleAttr;
using RowsSchedule = kernel::GPURowsScheduleAttr;
using AttentionSchedule = kernel::GPUAttentionScheduleAttr;
using UpdateSchedule = kernel::GPUUpdateScheduleAttr;

/// For a kernel with no anchor. The last suits any.
TranspositionSchedule selectTransposition(Kernel &kernel);
LogicalResult emitTransposition(Kernel &kernel);
void emitElementwise(Kernel &kernel);

/// For a kernel whose anchor is a reduction. The last suits any.
ContractionSchedule selectContraction(Kernel &kernel, bool allowTF32);
LogicalResult emitContraction(Kernel &kernel, ContractionSchedule schedule);
ReductionSchedule selectReduction(Kernel &kernel);
LogicalResult emitReduction(Kernel &kernel, ReductionSchedule schedule);

/// For a kernel with stages.
RowsSchedule selectRows(Kernel &kernel);
LogicalResult emitRows(Kernel &kernel, RowsSchedule schedule);
AttentionSchedule selectAttention(Kernel &kernel, bool allowTF32);
LogicalResult emitAttention(Kernel &kernel, AttentionSchedule schedule);

/// Emits a kernel that runs `nest` on a copy of the evaluator's result.
void emitUpdate(Kernel &kernel, const UpdateNest &nest);

/// Ends a reduction if it was split: if `count` is more than 1. `partials` then
/// holds that many tensors like `reduced`, which lack its initial value.
void emitJoin(Kernel &kernel, OpResult reduced, Value partials,
              const Index &count);

} // namespace mlir::tfimp::cuda

#endif // TFIMPORT_LIB_CODEGEN_GPU_SCHEDULES_H
