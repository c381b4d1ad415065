//===- EmitKernels.cpp - Replaces the bodies of kernels with loops --------===//

#include "Schedules/Schedules.h"
#include "TFImport/Codegen/Analysis/Kernels.h"
#include "TFImport/Codegen/Analysis/LinalgForms.h"
#include "TFImport/Codegen/CPU/Passes.h"
#include "TFImport/Dialect/Host/HostOps.h"
#include "Winograd/Winograd.h"

#include "mlir/Dialect/Complex/IR/Complex.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/Threading.h"

namespace mlir::tfimp {
#define GEN_PASS_DEF_EMITKERNELSPASS
#include "TFImport/Codegen/CPU/Passes.h.inc"
} // namespace mlir::tfimp

using namespace mlir;
using namespace mlir::tfimp;
using namespace mlir::tfimp::cpu;

static void emitLoops(Kernel &kernel, OpResult reduced) {
  if (llvm::is_contained(kernel.getSizes(kernel.result), 0))
    return;
  // No other schedule can emit its stages.
  if (reduced && succeeded(emitWinogradTransform(kernel, reduced)))
    return;
  if (kernel.isPlain)
    return reduced ? emitReduction(kernel, reduced) : emitElementwise(kernel);
  if (!reduced) {
    if (failed(emitTransposition(kernel)))
      emitElementwise(kernel);
    return;
  }
  if (failed(emitContraction(kernel, reduced)) &&
      failed(emitWindow(kernel, reduced)))
    emitReduction(kernel, reduced);
}

static void countFlops(Kernel &kernel, func::FuncOp function) {
  for (auto op : function.getOps<linalg::GenericOp>())
    if (isSumOfProducts(op) && !op->hasAttr(kWinogradFallbackAttr))
      host::CountFlopsOp::create(
          kernel.b,
          kernel.b.materialize(kernel.b.product(kernel.getLoopSizes(op)) * 2));
}

static LogicalResult emitKernel(func::FuncOp function,
                                const Processor &processor, bool vectorize) {
  FailureOr<KernelBody> body = KernelBody::take(function);
  if (failed(body))
    return failure();
  KernelBuilder builder(function.getLoc(), processor);
  builder.setInsertionPoint(function.front().getTerminator());
  Kernel kernel(builder, *body);
  kernel.isPlain = !vectorize;
  countFlops(kernel, function);
  emitLoops(kernel, body->findReduced());
  body->erase();
  return success();
}

namespace {
struct EmitKernelsPass : tfimp::impl::EmitKernelsPassBase<EmitKernelsPass> {
  using Base::Base;

  void runOnOperation() override {
    FailureOr<Processor> processor = Processor::of(getOperation());
    auto kernels = llvm::filter_to_vector(
        getOperation().getOps<func::FuncOp>(), [](func::FuncOp function) {
          return function->hasAttr(kKernelAttr) &&
                 !function->hasAttr(kOnDeviceAttr);
        });
    auto emit = [&](func::FuncOp kernel) {
      return emitKernel(kernel, *processor, vectorize);
    };
    if (failed(processor) ||
        failed(failableParallelForEach(&getContext(), kernels, emit)))
      signalPassFailure();
  }
};
} // namespace
