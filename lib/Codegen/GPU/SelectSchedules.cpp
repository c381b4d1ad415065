//===- SelectSchedules.cpp - Decides which launches each kernel gets ------===//
//
// The decision is an attribute of the kernel, which EmitLaunches.cpp carries
// out. A kernel that has one already keeps it, so that it can be written by
// hand.
//
//===----------------------------------------------------------------------===//

#include "Schedules.h"
#include "TFImport/Codegen/Analysis/LinalgForms.h"
#include "TFImport/Codegen/GPU/Passes.h"

#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"

namespace mlir::tfimp {
#define GEN_PASS_DEF_SELECTGPUSCHEDULESPASS
#include "TFImport/Codegen/GPU/Passes.h.inc"
} // namespace mlir::tfimp

using namespace mlir;
using namespace mlir::tfimp;
using namespace mlir::tfimp::cuda;

namespace {
struct SelectSchedulesPass
    : tfimp::impl::SelectGPUSchedulesPassBase<SelectSchedulesPass> {
  using Base::Base;

  void runOnOperation() override;
  /// Returns the first schedule that pays, from the most particular on. It is
  /// null if none suits the kernel's stages.
  Attribute select(Kernel &kernel) const;
};
} // namespace

Attribute SelectSchedulesPass::select(Kernel &kernel) const {
  const KernelBody &body = kernel.body;
  if (!body.stages.empty())
    return body.anchor ? Attribute(selectAttention(kernel, allowTF32))
                       : selectRows(kernel);
  if (!body.anchor) {
    if (Attribute schedule = selectTransposition(kernel))
      return schedule;
    return ElementwiseSchedule::get(kernel.b.getContext());
  }
  if (Attribute schedule = selectContraction(kernel, allowTF32))
    return schedule;
  // A product that gets no tiles is far slower, which the user is told.
  if (std::string reason = explainUntiledProduct(
          cast<linalg::GenericOp>(body.anchor.getOwner()));
      !reason.empty())
    body.noteFallback(reason, report);
  return selectReduction(kernel);
}

void SelectSchedulesPass::runOnOperation() {
  auto visit = [&](KernelBody &body, const UpdateNest *nest) -> LogicalResult {
    if (body.function->hasAttr(kScheduleAttr))
      return success();
    if (nest) {
      body.function->setAttr(kScheduleAttr, UpdateSchedule::get(&getContext()));
      return success();
    }
    if (body.anchor && !isReduction(body.anchor.getOwner()))
      return body.anchor.getOwner()->emitOpError("has no schedule on a GPU");

    // Sizes are compared symbolically, which builds a few ops for the moment.
    KernelBuilder builder(body);
    Kernel kernel(builder, body);
    Attribute schedule = select(kernel);
    body.eraseAdditions();
    if (!schedule)
      return body.function.emitError(
          "on a GPU, each stage must reduce a row of the kernel's result, or "
          "be part of an attention");
    body.function->setAttr(kScheduleAttr, schedule);
    return success();
  };
  if (failed(forEachKernel(getOperation(), visit)))
    signalPassFailure();
}
