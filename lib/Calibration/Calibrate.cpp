//===- Calibrate.cpp - The pass that measures ranges ----------------------===//

#include "TFImport/Calibration/Passes.h"
#include "TFImport/Calibration/Ranges.h"
#include "TFImport/Dialect/Prim/Integer/Passes.h"
#include "TFImport/Dialect/Prim/Narrow/Passes.h"

namespace mlir::tfimp {
#define GEN_PASS_DEF_CALIBRATEPASS
#include "TFImport/Calibration/Passes.h.inc"
} // namespace mlir::tfimp

using namespace mlir;
using namespace mlir::tfimp;

namespace {
struct CalibratePass : tfimp::impl::CalibratePassBase<CalibratePass> {
  using Base::Base;

  void runOnOperation() override {
    ModuleOp module = getOperation();
    if (paths.empty())
      return;
    FailureOr<Samples> samples = Samples::read(paths, &getContext());
    if (failed(samples) || failed(samples->bind(module)) ||
        failed(measureRanges(module, *samples, keep,
                             {{linkedFiles.begin(), linkedFiles.end()}})))
      signalPassFailure();
  }
};
} // namespace

void tfimp::buildCalibrationPipeline(OpPassManager &pm,
                                     const ToLinalgOptions &options) {
  SmallVector<std::string> kept = llvm::to_vector(options.keepF32);
  pm.addPass(options.integerOnly ? prim::createMarkFloatsPass()
                                 : prim::createMarkRangesPass({.keep = kept}));
  pm.addPass(createCalibratePass(
      {.paths = llvm::to_vector(options.calibrate), .keep = kept}));
}
