//===- OutlineUpdates.cpp - Moves scatters and scans into kernels ---------===//
//
// Scatters and scans reach the back end as `scf.for` loops that insert single
// elements. As host code, they would bring their tensors back from the device.
// This pass makes a kernel of each such nest, which Updates.cpp emits.
//
//===----------------------------------------------------------------------===//

#include "TFImport/Codegen/GPU/Passes.h"
#include "TFImport/Dialect/Kernel/InPlace.h"
#include "TFImport/Dialect/Kernel/KernelOps.h"
#include "TFImport/Support/Annotations.h"
#include "Updates.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/IRMapping.h"
#include "mlir/IR/Matchers.h"
#include "mlir/Transforms/RegionUtils.h"

namespace mlir::tfimp {
#define GEN_PASS_DEF_OUTLINEUPDATESPASS
#include "TFImport/Codegen/GPU/Passes.h.inc"
} // namespace mlir::tfimp

using namespace mlir;
using namespace mlir::tfimp;
using namespace mlir::tfimp::cuda;

/// An integer tensor up to this size is likely to hold sizes, which host code
/// needs.
static constexpr int64_t kMaxHostElements = 64;

static bool isTensor(Value value) { return isa<TensorType>(value.getType()); }

/// Follows the tensor through `op`, and fails if anything but its latest
/// version, `current`, is used.
static LogicalResult follow(Operation *op, Value &current, UpdateNest &nest) {
  auto followBlock = [&](Block &block, Value version) {
    return llvm::all_of(block, [&](Operation &nested) {
      return succeeded(follow(&nested, version, nest));
    });
  };
  if (auto loop = dyn_cast<scf::ForOp>(op)) {
    if (!llvm::equal(loop.getInitArgs(), ValueRange(current)) ||
        !loop.getInductionVar().getType().isIndex() ||
        !matchPattern(loop.getStep(), m_One()))
      return failure();
    nest.loops.push_back(loop);
    current = loop.getResult(0);
    return success(followBlock(*loop.getBody(), loop.getRegionIterArg(0)));
  }
  if (auto branch = dyn_cast<scf::IfOp>(op)) {
    if (branch.getNumResults() != 1 ||
        !followBlock(*branch.thenBlock(), current) ||
        !followBlock(*branch.elseBlock(), current))
      return failure();
    if (isTensor(branch.getResult(0)))
      current = branch.getResult(0);
    return success();
  }
  if (auto insert = dyn_cast<tensor::InsertOp>(op)) {
    nest.accesses.push_back(op);
    // The result of a branch that gives a scalar could not show the change.
    Operation *parent = op->getParentOp();
    return success(std::exchange(current, insert) == insert.getDest() &&
                   isTensor(parent->getResult(0)));
  }
  if (auto extract = dyn_cast<tensor::ExtractOp>(op)) {
    // An older version would no longer exist once the updates are in place.
    if (extract.getTensor() == current)
      nest.accesses.push_back(op);
    return success(
        extract.getTensor() == current ||
        nest.loops.front().isDefinedOutsideOfLoop(extract.getTensor()));
  }
  if (isa<scf::YieldOp>(op))
    return success(!isTensor(op->getOperand(0)) ||
                   op->getOperand(0) == current);
  return success(isMemoryEffectFree(op) && op->getNumRegions() == 0 &&
                 llvm::none_of(op->getOperands(), isTensor) &&
                 llvm::none_of(op->getResults(), isTensor));
}

std::optional<UpdateNest> UpdateNest::match(Operation *op) {
  auto loop = dyn_cast_or_null<scf::ForOp>(op);
  if (!loop || loop.getNumResults() != 1 || !isTensor(loop.getResult(0)))
    return std::nullopt;
  UpdateNest nest;
  Value current = loop.getInitArgs().front();
  if (failed(follow(loop, current, nest)))
    return std::nullopt;
  return nest;
}

/// Tells whether `value` is likely to be on the host anyway.
static bool isForHost(Value value) {
  auto type = dyn_cast<RankedTensorType>(value.getType());
  return !type || (type.getElementType().isInteger() && type.hasStaticShape() &&
                   type.getNumElements() <= kMaxHostElements);
}

/// Tells whether `tensor` is a list of integers that is made from its length
/// alone. Gradients gather their axes into such lists.
static bool isBlankList(Value tensor) {
  auto type = cast<RankedTensorType>(tensor.getType());
  auto maker = tensor.getDefiningOp<linalg::LinalgOp>();
  if (!maker || type.getRank() != 1 || !type.isDynamicDim(0) ||
      !type.getElementType().isInteger())
    return false;
  SetVector<Value> used;
  used.insert_range(maker.getDpsInputs());
  getUsedValuesDefinedAbove(maker->getRegions(), used);
  return llvm::all_of(used, isForHost);
}

/// Replaces `loop` with a call of a new kernel, unless the host has all that it
/// reads.
static void outline(scf::ForOp loop, SymbolTable &symbols) {
  Value initial = loop.getInitArgs().front();
  SetVector<Value> used;
  used.insert_range(loop->getOperands().drop_back());
  getUsedValuesDefinedAbove(loop.getRegion(), used);
  if ((isForHost(initial) || isBlankList(initial)) &&
      llvm::all_of(used, isForHost))
    return;

  Location loc = loop.getLoc();
  ImplicitLocOpBuilder b(loc, loop.getContext());
  auto kernel = func::FuncOp::create(loc, "update", b.getFunctionType({}, {}));
  Block *body = kernel.addEntryBlock();
  b.setInsertionPointToEnd(body);
  IRMapping mapping;
  SmallVector<Value> operands;
  for (Value value : used) {
    if (!isTensor(value) && matchPattern(value, m_Constant())) {
      b.clone(*value.getDefiningOp(), mapping);
      continue;
    }
    operands.push_back(value);
    mapping.map(value, body->addArgument(value.getType(), loc));
  }
  // The loops start from the destination. If they also read the initial tensor,
  // that is another argument, and the memory plan makes a copy.
  Type type = initial.getType();
  auto copy = cast<scf::ForOp>(b.clone(*loop, mapping));
  copy.getInitArgsMutable().assign(body->addArgument(type, loc));
  func::ReturnOp::create(b, copy.getResults());
  kernel.setType(b.getFunctionType(body->getArgumentTypes(), type));
  kernel.setPrivate();
  kernel->setAttr(kKernelAttr, b.getUnitAttr());
  kernel->setAttr(kOnDeviceAttr, b.getUnitAttr());
  symbols.insert(kernel);

  b.setInsertionPoint(loop);
  operands.push_back(initial);
  auto call = func::CallOp::create(b, kernel, operands);
  call->setAttr(kInPlaceAttr, b.getUnitAttr());
  loop->replaceAllUsesWith(call);
  loop.erase();
}

namespace {
struct OutlineUpdatesPass
    : tfimp::impl::OutlineUpdatesPassBase<OutlineUpdatesPass> {
  void runOnOperation() override {
    SmallVector<scf::ForOp> nests;
    // Take the outermost nests, and none that is in a kernel already. The init
    // op stays on the host.
    getOperation().walk<WalkOrder::PreOrder>([&](Operation *op) {
      if (UpdateNest::match(op))
        nests.push_back(cast<scf::ForOp>(op));
      else if (!op->hasAttr(kKernelAttr) && !op->hasAttr(kInitializerAttr))
        return WalkResult::advance();
      return WalkResult::skip();
    });
    SymbolTable symbols(getOperation());
    for (scf::ForOp loop : nests)
      outline(loop, symbols);
  }
};
} // namespace
