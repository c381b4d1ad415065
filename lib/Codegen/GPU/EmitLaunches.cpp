//===- EmitLaunches.cpp - Replaces the bodies of kernels with launches ----===//

#include "Schedules.h"
#include "TFImport/Codegen/Analysis/Kernels.h"
#include "TFImport/Codegen/Analysis/LinalgForms.h"
#include "TFImport/Codegen/GPU/Passes.h"

#include "mlir/Dialect/Complex/IR/Complex.h"
#include "mlir/Dialect/GPU/Utils/GPUUtils.h"
#include "mlir/Dialect/LLVMIR/NVVMDialect.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/NVGPU/IR/NVGPUDialect.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/Threading.h"

namespace mlir::tfimp {
#define GEN_PASS_DEF_EMITLAUNCHESPASS
#include "TFImport/Codegen/GPU/Passes.h.inc"
} // namespace mlir::tfimp

using namespace mlir;
using namespace mlir::tfimp;
using namespace mlir::tfimp::cuda;

static constexpr StringLiteral kDeviceModuleName = "tfimp_kernels";

static void emitLaunches(Kernel &kernel, const KernelBody &body,
                         bool allowTF32) {
  if (llvm::is_contained(kernel.getSizes(kernel.result), 0))
    return;
  SmallVector<linalg::GenericOp> rowReductions;
  for (Operation *op : body.ops)
    if (op->hasAttr(kRowReductionAttr))
      rowReductions.push_back(cast<linalg::GenericOp>(op));
  if (!rowReductions.empty())
    return emitRows(kernel, rowReductions);

  OpResult reduced = body.findReduced();
  if (!reduced) {
    if (failed(emitTransposition(kernel)))
      emitElementwise(kernel);
  } else if (failed(emitContraction(kernel, reduced, allowTF32))) {
    emitReduction(kernel, reduced);
  }
}

static LogicalResult emitKernel(func::FuncOp function, bool allowTF32) {
  FailureOr<KernelBody> body = KernelBody::take(function);
  if (failed(body))
    return failure();
  KernelBuilder builder(function.getLoc());
  builder.setInsertionPoint(function.front().getTerminator());
  std::optional<UpdateNest> nest =
      UpdateNest::match(body->result.getDefiningOp());
  if (nest) {
    llvm::erase(body->ops, nest->loops.front());
    body->result = nest->loops.front().getInitArgs().front();
  }
  Kernel kernel(builder, *body);
  if (nest)
    emitUpdate(kernel, *nest);
  else
    emitLaunches(kernel, *body, allowTF32);
  body->erase();
  return success();
}

/// Moves the body of a launch to a function of the device's module.
static void outline(gpu::LaunchOp launch, StringRef name, SymbolTable &device) {
  (void)sinkOperationsIntoLaunchOp(launch, [](Operation *op) {
    return op->hasTrait<OpTrait::ConstantLike>();
  });
  // PTX allows fewer characters in a name than MLIR does.
  std::string symbol = name.str();
  std::replace_if(symbol.begin(), symbol.end(), std::not_fn(llvm::isAlnum),
                  '_');
  SmallVector<Value> operands;
  gpu::GPUFuncOp function = outlineKernelFunc(launch, symbol, operands);
  device.insert(function);

  ImplicitLocOpBuilder b(launch.getLoc(), launch);
  gpu::LaunchFuncOp::create(b, function, launch.getGridSizeOperandValues(),
                            launch.getBlockSizeOperandValues(),
                            launch.getDynamicSharedMemorySize(), operands);
  launch.erase();
}

namespace {
struct EmitLaunchesPass : tfimp::impl::EmitLaunchesPassBase<EmitLaunchesPass> {
  using Base::Base;
  void runOnOperation() override;
};
} // namespace

void EmitLaunchesPass::runOnOperation() {
  ModuleOp module = getOperation();
  auto kernels = llvm::filter_to_vector(
      module.getOps<func::FuncOp>(), [](func::FuncOp function) {
        return function->hasAttr(kKernelAttr) &&
               !function->hasAttr(kOnHostAttr);
      });
  if (failed(failableParallelForEach(
          &getContext(), kernels,
          [&](func::FuncOp kernel) { return emitKernel(kernel, allowTF32); })))
    return signalPassFailure();

  auto b = ImplicitLocOpBuilder::atBlockEnd(module.getLoc(), module.getBody());
  auto device = gpu::GPUModuleOp::create(b, kDeviceModuleName);
  SymbolTable symbols(device);
  for (func::FuncOp kernel : kernels)
    kernel.walk([&](gpu::LaunchOp launch) {
      outline(launch, kernel.getName(), symbols);
    });
  if (device.getBody()->empty())
    return device.erase();
  module->setAttr(gpu::GPUDialect::getContainerModuleAttrName(),
                  b.getUnitAttr());
}
