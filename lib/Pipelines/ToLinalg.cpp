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
  // Upstream's canonicalization would make ops that the linalg stage rules out.
  pm.addPass(createCSEPass());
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
  // Scales fold only among themselves. In the weights, even a power of two
  // could make a term overflow or vanish.
  PassPipelineRegistration<>(
      "tfimp-fold-scales", "Another name for --tfimp-simplify",
      [](OpPassManager &pm) { pm.addPass(prim::createSimplifyPass()); });
}
