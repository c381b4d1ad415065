//===- Simplify.cpp - Canonical forms of the primitives -------------------===//
//
// The rewrites are those of --canonicalize. Only a pass of our own knows when
// the weights that they replace can be freed.
//
//===----------------------------------------------------------------------===//

#include "../Canonicalize/Constants.h"
#include "TFImport/Dialect/Prim/Transforms/Passes.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Transforms/GreedyPatternRewriteDriver.h"

namespace mlir::tfimp::prim {
#define GEN_PASS_DEF_SIMPLIFYPASS
#include "TFImport/Dialect/Prim/Transforms/Passes.h.inc"

namespace {
struct SimplifyPass : impl::SimplifyPassBase<SimplifyPass> {
  LogicalResult initialize(MLIRContext *context) override {
    RewritePatternSet set(context);
    for (StringRef dialect : {arith::ArithDialect::getDialectNamespace(),
                              scf::SCFDialect::getDialectNamespace()})
      for (RegisteredOperationName op :
           context->getRegisteredOperationsByDialect(dialect))
        op.getCanonicalizationPatterns(set, context);
    context->getLoadedDialect<PrimDialect>()->getCanonicalizationPatterns(set);
    patterns = std::move(set);
    return success();
  }

  void runOnOperation() override {
    ResourceSweeper sweeper;
    GreedyRewriteConfig config;
    config.setUseTopDownTraversal().setListener(&sweeper);
    // The IR is as valid if the rewrites have not converged.
    (void)applyPatternsGreedily(getOperation(), patterns, config);
    sweeper.sweep(getOperation());
  }

  FrozenRewritePatternSet patterns;
};
} // namespace

} // namespace mlir::tfimp::prim
