//===- PrepareLinalg.cpp - From any linalg to the core forms --------------===//

#include "Steps.h"
#include "TFImport/Codegen/Prepare/Passes.h"
#include "TFImport/Dialect/Kernel/KernelOps.h"
#include "TFImport/Dialect/Prim/PrimDialect.h"

#include "mlir/Conversion/AffineToStandard/AffineToStandard.h"
#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Affine/Transforms/Transforms.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/Iterators.h"
#include "mlir/Transforms/WalkPatternRewriteDriver.h"

namespace mlir::tfimp {
#define GEN_PASS_DEF_PREPARELINALGPASS
#include "TFImport/Codegen/Prepare/Passes.h.inc"
} // namespace mlir::tfimp

using namespace mlir;
using namespace mlir::tfimp;

/// Kernels follow and vectorise the indices that `arith` computes.
static void lowerAffineOps(func::FuncOp function) {
  RewritePatternSet patterns(function.getContext());
  populateAffineToStdConversionPatterns(patterns);
  affine::populateAffineExpandIndexOpsPatterns(patterns);
  walkAndApplyPatterns(function, std::move(patterns));
}

static void eraseDeadOps(func::FuncOp function) {
  function.walk<WalkOrder::PostOrder, ReverseIterator>([](Operation *op) {
    // Asking a nest of loops for its effects would walk it at each level.
    if (!isa<RegionBranchOpInterface>(op) && isOpTriviallyDead(op))
      op->erase();
  });
}

namespace {
struct PrepareLinalgPass
    : tfimp::impl::PrepareLinalgPassBase<PrepareLinalgPass> {
  using Base::Base;

  void runOnOperation() override {
    if (failed(prepare::inlineFunctions(getOperation(), maxInlinedOps)))
      return signalPassFailure();
    for (auto function : getOperation().getOps<func::FuncOp>()) {
      if (function.isExternal() || function->hasAttr(kKernelAttr))
        continue;
      prepare::decomposeOps(function);
      prepare::normalizeGenerics(function);
      prepare::chooseLayouts(function);
      lowerAffineOps(function);
      eraseDeadOps(function);
    }
  }
};
} // namespace
