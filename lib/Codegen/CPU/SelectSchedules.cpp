//===- SelectSchedules.cpp - Decides which loops each kernel gets ---------===//

#include "Schedules/Schedules.h"
#include "TFImport/Codegen/Analysis/LinalgForms.h"
#include "TFImport/Codegen/CPU/Passes.h"

#include "mlir/Dialect/MemRef/IR/MemRef.h"

namespace mlir::tfimp {
#define GEN_PASS_DEF_SELECTCPUSCHEDULESPASS
#include "TFImport/Codegen/CPU/Passes.h.inc"
} // namespace mlir::tfimp

using namespace mlir;
using namespace mlir::tfimp;
using namespace mlir::tfimp::cpu;

/// Returns null if no schedule knows the kernel's stages.
static Attribute selectForStages(Kernel &kernel) {
  if (kernel.body.cell)
    return CellSchedule::get(kernel.b.getContext());
  if (Attribute schedule = selectAttention(kernel))
    return schedule;
  if (Attribute schedule = selectRows(kernel))
    return schedule;
  return selectChain(kernel);
}

static Attribute selectPlain(Kernel &kernel) {
  MLIRContext *context = kernel.b.getContext();
  if (!kernel.body.anchor)
    return ElementwiseSchedule::get(context, /*lanes=*/1);
  return ReductionSchedule::get(context, /*result_lanes=*/1, /*term_lanes=*/1,
                                /*parts=*/1);
}

/// Returns why `schedule` is slower than such a kernel could be, or nothing.
static std::string explainFallback(Kernel &kernel, Attribute schedule) {
  if (kernel.needsScalars())
    return kernel.explainScalars();
  if (isa<ReductionSchedule>(schedule))
    return explainUntiledProduct(
        cast<linalg::GenericOp>(kernel.body.anchor.getOwner()));
  return "";
}

namespace {
struct SelectSchedulesPass
    : tfimp::impl::SelectCPUSchedulesPassBase<SelectSchedulesPass> {
  using Base::Base;

  void runOnOperation() override {
    if (failed(forEachKernel(getOperation(),
                             [&](KernelBody &body, const Processor &processor) {
                               return select(body, processor);
                             })))
      signalPassFailure();
  }

  LogicalResult select(KernelBody &body, const Processor &processor) const;
};
} // namespace

LogicalResult SelectSchedulesPass::select(KernelBody &body,
                                          const Processor &processor) const {
  if (body.function->hasAttr(kScheduleAttr))
    return success();
  bool isTransform = body.anchor && !isReduction(body.anchor.getOwner());

  // Sizes are compared symbolically, which builds a few ops for the moment.
  KernelBuilder builder(body, processor);
  Kernel kernel(builder, body);
  Attribute schedule = isTransform            ? selectWinograd(kernel)
                       : !body.stages.empty() ? selectForStages(kernel)
                       : vectorize            ? selectLayer(kernel)
                                              : selectPlain(kernel);
  if (!schedule)
    return body.function.emitError(
        "has stages that are not those of Winograd's method, of attention, of "
        "a row or of a chain of images");
  body.function->setAttr(kScheduleAttr, schedule);
  if (std::string reason = explainFallback(kernel, schedule);
      vectorize && !reason.empty())
    body.noteFallback(reason, report);
  body.eraseAdditions();
  return success();
}
