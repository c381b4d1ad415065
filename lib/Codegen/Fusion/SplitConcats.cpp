//===- SplitConcats.cpp - Bounds the inputs of a concatenation ------------===//

#include "TFImport/Codegen/Fusion/Passes.h"

#include "mlir/Dialect/Tensor/IR/Tensor.h"

namespace mlir::tfimp {
#define GEN_PASS_DEF_SPLITCONCATSPASS
#include "TFImport/Codegen/Fusion/Passes.h.inc"
} // namespace mlir::tfimp

using namespace mlir;
using namespace mlir::tfimp;

/// Joins each run of `maxInputs` inputs of `op` first.
static void groupInputs(tensor::ConcatOp op, unsigned maxInputs) {
  OpBuilder builder(op);
  SmallVector<Value> groups;
  for (ValueRange rest = op.getInputs(); !rest.empty();) {
    ValueRange group = rest.take_front(maxInputs);
    rest = rest.drop_front(group.size());
    groups.push_back(group.size() == 1
                         ? group.front()
                         : tensor::ConcatOp::create(builder, op.getLoc(),
                                                    op.getDim(), group));
  }
  op.getInputsMutable().assign(groups);
}

namespace {
struct SplitConcatsPass : tfimp::impl::SplitConcatsPassBase<SplitConcatsPass> {
  using Base::Base;

  void runOnOperation() override {
    if (maxInputs < 2) {
      emitError(getOperation().getLoc(), "expected max-inputs of at least 2");
      return signalPassFailure();
    }
    getOperation().walk([&](tensor::ConcatOp op) {
      while (op.getInputs().size() > maxInputs)
        groupInputs(op, maxInputs);
    });
  }
};
} // namespace
