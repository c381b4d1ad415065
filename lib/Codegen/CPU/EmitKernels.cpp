//===- EmitKernels.cpp - Replaces the bodies of kernels with loops --------===//

#include "Lookups.h"
#include "Schedules/Schedules.h"
#include "TFImport/Codegen/Analysis/LinalgForms.h"
#include "TFImport/Codegen/CPU/Passes.h"
#include "TFImport/Codegen/CPU/Tuning.h"
#include "TFImport/Dialect/Host/HostOps.h"

#include "mlir/Dialect/Complex/IR/Complex.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "llvm/ADT/TypeSwitch.h"

namespace mlir::tfimp {
#define GEN_PASS_DEF_EMITKERNELSPASS
#include "TFImport/Codegen/CPU/Passes.h.inc"
} // namespace mlir::tfimp

using namespace mlir;
using namespace mlir::tfimp;
using namespace mlir::tfimp::cpu;

static LogicalResult emitLoops(Kernel &kernel, Attribute schedule) {
  if (kernel.body.cell && !isa<CellSchedule>(schedule))
    return kernel.body.refuseSchedule() << "the kernel is a cell";
  return TypeSwitch<Attribute, LogicalResult>(schedule)
      .Case([&](CellSchedule) { return emitCell(kernel); })
      .Case([&](WinogradSchedule s) { return emitWinograd(kernel, s); })
      .Case([&](RowsSchedule s) { return emitRows(kernel, s); })
      .Case([&](AttentionSchedule s) { return emitAttention(kernel, s); })
      .Case([&](ChainSchedule s) { return emitChain(kernel, s); })
      .Default([&](Attribute) {
        if (failed(kernel.body.expectSingleStage(isForReduction(schedule))))
          return failure();
        return emitLayer(kernel, schedule);
      });
}

static void countFlops(Kernel &kernel) {
  KernelBuilder &b = kernel.b;
  Index flops;
  for (Operation *op : kernel.body.ops) {
    if (auto generic = dyn_cast<linalg::GenericOp>(op);
        generic && isSumOfProducts(generic))
      flops = flops + b.product(kernel.getLoopSizes(generic)) * 2;
    if (auto products = dyn_cast<kernel::WinogradProductsOp>(op))
      flops = flops + b.product(kernel.getSizes(products)) *
                          (products.getFilter().getType().getDimSize(2) * 2);
  }
  if (flops != 0)
    host::CountFlopsOp::create(b, b.materialize(flops));
}

static LogicalResult emitKernel(KernelBody &body, const Processor &processor) {
  Attribute schedule = body.function->getAttr(kScheduleAttr);
  if (!schedule)
    return body.function.emitError("expected a kernel with a schedule: run "
                                   "--tfimp-cpu-select-schedules first");
  KernelBuilder builder(body, processor);
  Kernel kernel(builder, body);
  countFlops(kernel);
  bool isEmpty = llvm::is_contained(kernel.getSizes(kernel.result), 0);
  if (!isEmpty && failed(emitLoops(kernel, schedule)))
    return failure();
  permuteTables(body.function, processor);
  body.erase();
  return success();
}

bool cpu::suits(Attribute schedule, func::FuncOp kernel) {
  FailureOr<Processor> processor =
      Processor::of(kernel->getParentOfType<ModuleOp>());
  MLIRContext *context = kernel.getContext();
  DialectRegistry registry;
  createEmitKernelsPass()->getDependentDialects(registry);
  for (StringRef name : registry.getDialectNames())
    context->getOrLoadDialect(name);

  ScopedDiagnosticHandler silence(context, [](Diagnostic &) {});
  OwningOpRef<func::FuncOp> copy = kernel.clone();
  copy->getOperation()->setAttr(kScheduleAttr, schedule);
  FailureOr<KernelBody> body = KernelBody::of(*copy);
  return succeeded(processor) && succeeded(body) && succeeded(body->verify()) &&
         succeeded(emitKernel(*body, *processor));
}

namespace {
struct EmitKernelsPass : tfimp::impl::EmitKernelsPassBase<EmitKernelsPass> {
  void runOnOperation() override {
    if (failed(forEachKernel(getOperation(), emitKernel)))
      signalPassFailure();
  }
};
} // namespace
