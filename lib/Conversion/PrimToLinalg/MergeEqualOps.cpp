//===- MergeEqualOps.cpp - CSE in linear time, for ops with bodies --------===//

#include "TFImport/Conversion/PrimToLinalg/Passes.h"

#include "mlir/IR/Dominance.h"
#include "mlir/Transforms/CSE.h"

namespace mlir::tfimp {
#define GEN_PASS_DEF_MERGEEQUALOPSPASS
#include "TFImport/Conversion/PrimToLinalg/Passes.h.inc"
} // namespace mlir::tfimp

using namespace mlir;
using namespace mlir::tfimp;

namespace {
struct MergeEqualOpsPass
    : tfimp::impl::MergeEqualOpsPassBase<MergeEqualOpsPass> {
  void runOnOperation() override {
    // Values that may be merged get equal hashes. Those of operands and of
    // bodies are known first.
    DenseMap<Value, llvm::hash_code> hashes;
    auto hashValue = [&](Value value) {
      auto argument = dyn_cast<BlockArgument>(value);
      return argument ? llvm::hash_value(argument.getArgNumber())
                      : hashes.lookup_or(value, llvm::hash_code(0));
    };
    auto hashOp = [&](Operation *op) {
      return OperationEquivalence::computeHash(
          op, hashValue, OperationEquivalence::ignoreHashValue,
          OperationEquivalence::IgnoreLocations);
    };
    Builder builder(&getContext());
    StringAttr name = builder.getStringAttr("tfimp.body_hash");
    getOperation()->walk([&](Operation *op) {
      if (op->getNumRegions() > 0 && op->getNumResults() > 0) {
        llvm::hash_code body(0);
        for (Region &region : op->getRegions())
          for (Operation &nested : region.getOps())
            body = llvm::hash_combine(body, hashOp(&nested));
        op->setAttr(name, builder.getI64IntegerAttr(size_t(body)));
      }
      llvm::hash_code hash = hashOp(op);
      for (OpResult result : op->getResults())
        hashes[result] = llvm::hash_combine(hash, result.getResultNumber());
    });

    IRRewriter rewriter(&getContext());
    eliminateCommonSubExpressions(rewriter, getAnalysis<DominanceInfo>(),
                                  getOperation());
    getOperation()->walk(
        [&](Operation *op) { op->removeDiscardableAttr(name); });
  }
};
} // namespace
