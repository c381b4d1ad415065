//===- ToLinalg.cpp - The front end's pipeline ----------------------------===//

#include "TFImport/Pipelines/ToLinalg.h"

#include "TFImport/Conversion/PrimToLinalg/Passes.h"
#include "TFImport/Conversion/TFImpToPrim/Passes.h"
#include "TFImport/Dialect/Prim/Integer/Passes.h"
#include "TFImport/Dialect/Prim/Narrow/Passes.h"
#include "TFImport/Dialect/Prim/Transforms/Passes.h"
#include "TFImport/Dialect/TFImp/Transforms/Passes.h"

#include "mlir/Pass/PassRegistry.h"
#include "mlir/Transforms/Passes.h"
#include "llvm/TargetParser/Host.h"
#include "llvm/TargetParser/Triple.h"

using namespace mlir;

void tfimp::buildShapeInferencePipeline(OpPassManager &pm) {
  pm.addPass(createInlinePass());
  pm.addPass(createSettleRanksPass());
  pm.addPass(createInferShapesPass());
}

void tfimp::buildToPrimPipeline(OpPassManager &pm,
                                const ToLinalgOptions &options) {
  pm.addPass(createInlinePass());
  pm.addPass(createSettleRanksPass());
  pm.addPass(createExposeIntermediatesPass());
  pm.addPass(createTFImpToPrimPass(
      {.keepVariables = llvm::to_vector(options.keepVariables),
       .carryRows = options.carryRows && options.optimize}));
  pm.addPass(prim::createDifferentiatePass());
  pm.addPass(createCSEPass());
  // What is rounded depends on the form of the graph, and must not depend on
  // whether its kernels are optimised.
  if (!options.optimize && !options.asksForNarrowTypes())
    return;
  pm.addPass(prim::createSimplifyPass());
  pm.addPass(prim::createAppendInPlacePass());
  pm.addPass(prim::createPropagateStridesPass());
  pm.addPass(prim::createHoistProductsPass());
  pm.addPass(prim::createFlattenAttentionPass());
  pm.addPass(createCSEPass());
}

/// x86 multiplies unsigned bytes by signed ones, and Thumb-1 loads unsigned
/// ones faster. Others want both signed.
static bool wantsSignedInputs(const std::string &name) {
  llvm::Triple triple(name.empty() ? llvm::sys::getProcessTriple() : name);
  return !triple.isX86() &&
         triple.getSubArch() != llvm::Triple::ARMSubArch_v6m &&
         triple.getSubArch() != llvm::Triple::ARMSubArch_v8m_baseline;
}

void tfimp::buildNarrowingPipeline(OpPassManager &pm,
                                   const ToLinalgOptions &options) {
  SmallVector<std::string> kept = llvm::to_vector(options.keepF32);
  if (options.integerOnly)
    pm.addPass(prim::createIntegerOnlyPass(
        {.int16 = llvm::to_vector(options.int16), .noise = options.noise}));
  if (!options.precision.empty())
    pm.addPass(prim::createLowerPrecisionPass(
        {.precision = options.precision,
         .keep = kept,
         .int4Weights = StringRef(options.weights) == "int4"}));
  if (!options.weights.empty())
    pm.addPass(
        prim::createNarrowWeightsPass({.type = options.weights, .keep = kept}));
  if (options.optimize)
    pm.addPass(prim::createNarrowProductsPass(
        {.signedInputs = wantsSignedInputs(options.triple)}));
  pm.addPass(createCSEPass());
  if (options.optimize && options.screenArgMax)
    pm.addPass(prim::createScreenArgMaxPass());
}

void tfimp::buildPrimToLinalgPipeline(OpPassManager &pm) {
  pm.addPass(prim::createCollectStringsPass());
  pm.addPass(createPrimToLinalgPass());
  pm.addPass(createMergeEqualOpsPass());
  pm.addPass(createNameLinalgOpsPass());
}

void tfimp::buildToLinalgPipeline(OpPassManager &pm,
                                  const ToLinalgOptions &options,
                                  CalibrationBuilder buildCalibration) {
  buildToPrimPipeline(pm, options);
  if (!options.calibrate.empty())
    buildCalibration(pm, options);
  buildNarrowingPipeline(pm, options);
  buildPrimToLinalgPipeline(pm);
}

void tfimp::registerToLinalgPipeline(CalibrationBuilder buildCalibration) {
  auto build = [=](OpPassManager &pm, StringRef text,
                   function_ref<LogicalResult(const Twine &)> fail) {
    ToLinalgOptions options;
    if (failed(options.parseFromString(text)))
      return failure();
    if (!options.calibrate.empty() && !options.needsRanges())
      return fail("'calibrate' needs 'precision=int8' or 'integer-only'");
    if (options.integerOnly &&
        (!options.precision.empty() || !options.weights.empty()))
      return fail("'integer-only' goes with neither 'precision' nor 'weights'");
    if (!options.calibrate.empty() && !buildCalibration)
      return fail("this tool cannot calibrate; tfimp-opt can");
    buildToLinalgPipeline(pm, options, buildCalibration);
    return success();
  };
  registerPassPipeline("tfimp-to-linalg",
                       "Compiles the tfimp stage to upstream dialects", build,
                       [](auto describe) { describe(ToLinalgOptions()); });
}
