//===- LinalgToLLVM.cpp - The back end's pipeline -------------------------===//

#include "TFImport/Pipelines/LinalgToLLVM.h"

#include "TFImport/Codegen/Analysis/Passes.h"
#include "TFImport/Codegen/CPU/Passes.h"
#include "TFImport/Codegen/Emit/Passes.h"
#include "TFImport/Codegen/Fusion/Passes.h"
#include "TFImport/Codegen/GPU/Passes.h"
#include "TFImport/Codegen/Memory/Passes.h"
#include "TFImport/Codegen/Prepare/Passes.h"
#include "TFImport/Conversion/HostToLLVM/Passes.h"
#include "TFImport/Target/Machine/Machine.h"
#include "TFImport/Target/Machine/Passes.h"

#include "mlir/Conversion/AffineToStandard/AffineToStandard.h"
#include "mlir/Conversion/ComplexToStandard/ComplexToStandard.h"
#include "mlir/Conversion/ConvertToLLVM/ToLLVMPass.h"
#include "mlir/Conversion/ReconcileUnrealizedCasts/ReconcileUnrealizedCasts.h"
#include "mlir/Conversion/VectorToLLVM/ConvertVectorToLLVMPass.h"
#include "mlir/Conversion/VectorToSCF/VectorToSCF.h"
#include "mlir/Dialect/Arith/Transforms/Passes.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/MemRef/Transforms/Passes.h"
#include "mlir/Dialect/Vector/Transforms/Passes.h"
#include "mlir/Pass/PassRegistry.h"
#include "mlir/Transforms/Passes.h"

using namespace mlir;

/// Lowers host code, and kernels whose bodies are loops.
static void addLoweringToLLVM(OpPassManager &pm) {
  pm.addPass(tfimp::createSplitHostCodePass());
  pm.addPass(tfimp::createOutlineTasksPass());
  // The second run is for the real functions that the expansions use.
  pm.addPass(tfimp::createCallLibmPass());
  pm.addNestedPass<func::FuncOp>(createConvertComplexToStandardPass());
  pm.addPass(tfimp::createCallLibmPass());

  OpPassManager &functions = pm.nest<func::FuncOp>();
  functions.addPass(vector::createLowerVectorMaskPass());
  functions.addPass(vector::createLowerVectorMultiReductionPass());
  functions.addPass(createConvertVectorToSCFPass(
      VectorTransferToSCFOptions().enableFullUnroll()));
  functions.addPass(memref::createExpandStridedMetadataPass());
  functions.addPass(createLowerAffinePass());
  functions.addPass(createConvertVectorToLLVMPass(
      {.reassociateFPReductions = true,
       .force32BitVectorIndices = false,
       .vectorTransposeLowering = vector::VectorTransposeLowering::Shuffle1D}));

  pm.addPass(tfimp::createLowerHostPass());
  pm.addPass(createConvertToLLVMPass());
  pm.addPass(createReconcileUnrealizedCastsPass());
  pm.addPass(tfimp::createMaskAsIntegersPass());
  pm.addPass(tfimp::createSoftenHalvesPass());
}

void tfimp::buildLinalgToSchedulesPipeline(OpPassManager &pm,
                                           const LinalgToLLVMOptions &options) {
  pm.addPass(createSetTargetPass({.target = options.target,
                                  .triple = options.triple,
                                  .cpu = options.cpu}));
  pm.addPass(createPrepareLinalgPass());
  pm.addPass(createCheckLinalgStagePass());
  pm.addPass(createSplitConcatsPass());
  if (StringRef(options.target) == kCPUTarget) {
    if (options.optimize && options.winograd)
      pm.addPass(createWinogradPass({.variables = options.deriveWeights}));
    if (options.optimize) {
      pm.addPass(createFormCellsPass({.variables = options.deriveWeights}));
      pm.addPass(createPackWeightsPass(
          {.pair = options.winograd, .variables = options.deriveWeights}));
    }
    if (options.optimize && options.deriveWeights)
      pm.addPass(createDeriveWeightsPass());
    pm.addPass(createFormKernelsPass({.fuse = options.optimize}));
    pm.addPass(createBufferizePass());
    if (options.optimize)
      pm.addNestedPass<func::FuncOp>(createPackComplexPass());
  } else {
    pm.addPass(createOutlineUpdatesPass());
    if (options.optimize)
      pm.addPass(createPrepareProductsPass({.allowTF32 = options.allowTF32}));
    pm.addPass(createFormKernelsPass({.forGPU = true}));
    pm.addPass(createPlaceTensorsPass({.report = options.reportHostNodes}));
    pm.addPass(createBufferizePass());
    pm.addPass(createSelectGPUSchedulesPass(
        {.allowTF32 = options.allowTF32, .report = options.reportFallbacks}));
  }
  if (options.hasVariants())
    pm.addPass(createSplitVariantsPass());
  OpPassManager &variant = options.hasVariants() ? pm.nest<ModuleOp>() : pm;
  if (!options.schedules.empty())
    variant.addPass(createLoadSchedulesPass(
        {.file = options.schedules, .report = options.reportFallbacks}));
  variant.addPass(createSelectCPUSchedulesPass(
      {.vectorize = options.optimize, .report = options.reportFallbacks}));
}

void tfimp::buildSchedulesToLLVMPipeline(
    OpPassManager &pm, const SchedulesToLLVMOptions &options) {
  if (options.hasDevice) {
    pm.addPass(createDeferChecksPass());
    pm.addPass(createEmitLaunchesPass());
    buildDeviceLoweringPipeline(pm);
  }
  OpPassManager &variant = options.hasVariants ? pm.nest<ModuleOp>() : pm;
  variant.addPass(createEmitKernelsPass());
  variant.addNestedPass<func::FuncOp>(createExpandMathPass());
  variant.addNestedPass<func::FuncOp>(createCSEPass());
  variant.addNestedPass<func::FuncOp>(createInterleaveChainsPass());
  addLoweringToLLVM(variant);
  if (options.hasVariants)
    pm.addPass(createMergeVariantsPass());
}

void tfimp::buildLinalgToLLVMPipeline(OpPassManager &pm,
                                      const LinalgToLLVMOptions &options) {
  buildLinalgToSchedulesPipeline(pm, options);
  SchedulesToLLVMOptions rest;
  rest.hasDevice = StringRef(options.target) != kCPUTarget;
  rest.hasVariants = options.hasVariants();
  buildSchedulesToLLVMPipeline(pm, rest);
}

void tfimp::registerLinalgToLLVMPipeline() {
  PassPipelineRegistration<LinalgToLLVMOptions>(
      "tfimp-linalg-to-llvm", "Compiles the linalg stage to the LLVM dialect",
      buildLinalgToLLVMPipeline);
  PassPipelineRegistration<LinalgToLLVMOptions>(
      "tfimp-linalg-to-schedules",
      "Forms kernels, plans their memory and selects their schedules",
      buildLinalgToSchedulesPipeline);
  PassPipelineRegistration<SchedulesToLLVMOptions>(
      "tfimp-schedules-to-llvm",
      "Compiles kernels that have schedules to the LLVM dialect",
      buildSchedulesToLLVMPipeline);
}
