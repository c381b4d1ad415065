//===- CollectStrings.cpp - Frees the strings that a loop is done with ----===//

#include "TFImport/Dialect/Prim/PrimOps.h"
#include "TFImport/Dialect/Prim/Transforms/Passes.h"
#include "TFImport/Support/RuntimeFunctions.h"

#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/TypeUtilities.h"

namespace mlir::tfimp::prim {
#define GEN_PASS_DEF_COLLECTSTRINGSPASS
#include "TFImport/Dialect/Prim/Transforms/Passes.h.inc"
} // namespace mlir::tfimp::prim

using namespace mlir;
using namespace mlir::tfimp;
using namespace mlir::tfimp::prim;

/// At this stage nothing tells a handle from another `i64`.
static bool mayHoldStrings(Value value) {
  return isa<TensorType>(value.getType()) &&
         getElementTypeOrSelf(value).isSignlessInteger(64);
}

static bool mayMakeStrings(CallOp call) {
  return lookUpRuntimeFunction(call.getCallee())->needsHeap &&
         llvm::any_of(call.getResults(), mayHoldStrings);
}

static void collectIn(LoopLikeOpInterface loop, int64_t depth) {
  ImplicitLocOpBuilder b(loop.getLoc(), loop);
  auto getNumber = [&](int64_t number) -> Value {
    return ConstantOp::create(
        b, DenseElementsAttr::get(RankedTensorType::get({}, b.getI64Type()),
                                  number));
  };
  auto call = [&](RuntimeFunction function, ValueRange operands) {
    CallOp::create(b, TypeRange(), getRuntimeFunctionInfo(function).symbol,
                   operands, /*sizes=*/ValueRange());
  };
  auto roots = llvm::filter_to_vector(ValueRange(loop.getRegionIterArgs()),
                                      mayHoldStrings);
  SmallVector<Value> operands = {getNumber(depth), getNumber(roots.size())};
  call(RuntimeFunction::BeginStringScope, operands.front());
  llvm::append_range(operands, roots);
  b.setInsertionPointToStart(&loop->getRegion(0).front());
  call(RuntimeFunction::CollectStrings, operands);
}

/// Visits what `op` holds, within `depth` loops. Returns whether that may make
/// strings.
static bool visit(Operation *op, int64_t depth) {
  if (auto call = dyn_cast<CallOp>(op))
    return mayMakeStrings(call);
  bool isLoop = isa<scf::ForOp, scf::WhileOp>(op), makesStrings = false;
  for (Region &region : op->getRegions())
    for (Operation &nested : region.getOps())
      makesStrings |= visit(&nested, depth + isLoop);
  if (isLoop && makesStrings)
    collectIn(cast<LoopLikeOpInterface>(op), depth);
  return makesStrings;
}

namespace {
struct CollectStringsPass
    : prim::impl::CollectStringsPassBase<CollectStringsPass> {
  void runOnOperation() override { visit(getOperation(), /*depth=*/0); }
};
} // namespace
