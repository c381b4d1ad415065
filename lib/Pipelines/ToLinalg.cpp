//===- ToLinalg.cpp - The front end's pipeline ----------------------------===//

#include "TFImport/Pipelines/ToLinalg.h"

#include "TFImport/Conversion/PrimToLinalg/Passes.h"
#include "TFImport/Conversion/TFImpToPrim/Passes.h"
#include "TFImport/Dialect/Prim/Transforms/Passes.h"
#include "TFImport/Dialect/TFImp/Transforms/Passes.h"

#include "mlir/Pass/PassRegistry.h"
#include "mlir/Transforms/Passes.h"

using namespace mlir;

void tfimp::buildShapeInferencePipeline(OpPassManager &pm) {
  pm.addPass(createInlinePass());
  pm.addPass(createInferShapesPass());
}

void tfimp::buildToPrimPipeline(OpPassManager &pm,
                                const ToLinalgOptions &options) {
  pm.addPass(createInlinePass());
  pm.addPass(createExposeIntermediatesPass());
  pm.addPass(createTFImpToPrimPass(
      {.keepVariables = llvm::to_vector(options.keepVariables)}));
  pm.addPass(prim::createDifferentiatePass());
  pm.addPass(createCSEPass());
  if (!options.optimize)
    return;
  pm.addPass(prim::createSimplifyPass());
  pm.addPass(prim::createHoistProductsPass());
  pm.addPass(createCSEPass());
}

void tfimp::buildPrimToLinalgPipeline(OpPassManager &pm) {
  pm.addPass(createPrimToLinalgPass());
  pm.addPass(createCSEPass());
  pm.addPass(createNameLinalgOpsPass());
}

void tfimp::buildToLinalgPipeline(OpPassManager &pm,
                                  const ToLinalgOptions &options) {
  buildToPrimPipeline(pm, options);
  buildPrimToLinalgPipeline(pm);
}

void tfimp::registerToLinalgPipeline() {
  PassPipelineRegistration<ToLinalgOptions>(
      "tfimp-to-linalg", "Compiles the tfimp stage to upstream dialects",
      buildToLinalgPipeline);
}
