//===- EmitLaunches.cpp - Replaces the bodies of kernels with launches ----===//
//
// Each kernel's schedule becomes `gpu.launch` ops, on several threads. The
// bodies of those then move to one `gpu.module`, and the kernel is left as host
// code that computes the sizes of its grids and launches them.
//
//===----------------------------------------------------------------------===//

#include "Schedules.h"
#include "TFImport/Codegen/GPU/Passes.h"
#include "TFImport/Dialect/Host/HostOps.h"
#include "TFImport/Dialect/Kernel/KernelOps.h"
#include "WriteRows.h"

#include "mlir/Dialect/Complex/IR/Complex.h"
#include "mlir/Dialect/GPU/Utils/GPUUtils.h"
#include "mlir/Dialect/LLVMIR/NVVMDialect.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/NVGPU/IR/NVGPUDialect.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

namespace mlir::tfimp {
#define GEN_PASS_DEF_EMITLAUNCHESPASS
#include "TFImport/Codegen/GPU/Passes.h.inc"
} // namespace mlir::tfimp

using namespace mlir;
using namespace mlir::tfimp;
using namespace mlir::tfimp::cuda;

static constexpr StringLiteral kDeviceModuleName = "tfimp_kernels";

/// Calls the emitter of `schedule`, if that is of a kind that suits the kernel.
static LogicalResult emitLaunches(Kernel &kernel, Attribute schedule,
                                  const UpdateNest *nest) {
  const KernelBody &body = kernel.body;
  if (isa<UpdateSchedule>(schedule) != (nest != nullptr))
    return body.refuseSchedule()
           << "the kernel is " << (nest ? "" : "not ") << "a nest of updates";
  if (auto rows = dyn_cast<RowsSchedule>(schedule))
    return emitRows(kernel, rows);
  if (auto attention = dyn_cast<AttentionSchedule>(schedule))
    return emitAttention(kernel, attention);

  bool reduces = isa<ContractionSchedule, ReductionSchedule>(schedule);
  if (failed(body.expectSingleStage(reduces)))
    return failure();
  if (auto contraction = dyn_cast<ContractionSchedule>(schedule))
    return emitContraction(kernel, contraction);
  if (auto reduction = dyn_cast<ReductionSchedule>(schedule))
    return emitReduction(kernel, reduction);
  if (isa<TranspositionSchedule>(schedule))
    return emitTransposition(kernel);
  if (nest)
    emitUpdate(kernel, *nest);
  else if (isa<ElementwiseSchedule>(schedule))
    emitElementwise(kernel);
  else
    return body.refuseSchedule() << "it is not for a GPU";
  return success();
}

static LogicalResult emitKernel(KernelBody &body, const UpdateNest *nest) {
  Attribute schedule = body.function->getAttr(kScheduleAttr);
  if (!schedule)
    return body.function.emitError("expected a kernel with a schedule: run "
                                   "--tfimp-gpu-select-schedules first");
  KernelBuilder builder(body);
  Kernel kernel(builder, body);
  bool isEmpty = llvm::is_contained(kernel.getSizes(kernel.result), 0);
  if (!isEmpty && failed(emitLaunches(kernel, schedule, nest)))
    return failure();
  body.erase();
  return success();
}

/// Moves the body of a launch to a function of the device's module.
static void outline(gpu::LaunchOp launch, StringRef name, SymbolTable &device) {
  // Constants would otherwise become parameters.
  (void)sinkOperationsIntoLaunchOp(launch, [](Operation *op) {
    return op->hasTrait<OpTrait::ConstantLike>();
  });
  // PTX allows fewer characters in a name than MLIR does.
  std::string symbol = name.str();
  std::replace_if(symbol.begin(), symbol.end(), std::not_fn(llvm::isAlnum),
                  '_');
  SmallVector<Value> operands;
  gpu::GPUFuncOp function = outlineKernelFunc(launch, symbol, operands);
  if (Attribute mark = launch->getAttr(kOnHopperAttr))
    function->setAttr(kOnHopperAttr, mark);
  device.insert(function);

  ImplicitLocOpBuilder b(launch.getLoc(), launch);
  gpu::LaunchFuncOp::create(b, function, launch.getGridSizeOperandValues(),
                            launch.getBlockSizeOperandValues(),
                            launch.getDynamicSharedMemorySize(), operands);
  launch.erase();
}

namespace {
struct EmitLaunchesPass : tfimp::impl::EmitLaunchesPassBase<EmitLaunchesPass> {
  void runOnOperation() override;
};
} // namespace

void EmitLaunchesPass::runOnOperation() {
  ModuleOp module = getOperation();
  if (failed(forEachKernel(module, emitKernel)))
    return signalPassFailure();

  auto b = ImplicitLocOpBuilder::atBlockEnd(module.getLoc(), module.getBody());
  auto device = gpu::GPUModuleOp::create(b, kDeviceModuleName);
  SymbolTable symbols(device);
  for (auto kernel : module.getOps<func::FuncOp>())
    kernel.walk([&](gpu::LaunchOp launch) {
      outline(launch, kernel.getName(), symbols);
    });
  addRowWriter(module, symbols);
  if (device.getBody()->empty())
    return device.erase();
  module->setAttr(gpu::GPUDialect::getContainerModuleAttrName(),
                  b.getUnitAttr());
}
