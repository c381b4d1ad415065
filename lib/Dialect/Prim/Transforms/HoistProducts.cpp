//===- HoistProducts.cpp - One product for all the steps of a loop --------===//

#include "../Canonicalize/Constants.h"
#include "../Canonicalize/Sizes.h"
#include "TFImport/Dialect/Prim/Transforms/Passes.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/Matchers.h"

namespace mlir::tfimp::prim {
#define GEN_PASS_DEF_HOISTPRODUCTSPASS
#include "TFImport/Dialect/Prim/Transforms/Passes.h.inc"
} // namespace mlir::tfimp::prim

using namespace mlir;
using namespace mlir::tfimp;
using namespace mlir::tfimp::prim;

/// With more rows than this, a step uses each weight often enough by itself.
static constexpr int64_t kMaxRows = 16;

static bool isInvariant(Value value, scf::WhileOp loop) {
  return !loop->isAncestor(value.getParentBlock()->getParentOp());
}

/// Tells whether `index` is a variable of `loop` that goes up or down by one.
static bool isCounter(Value index, scf::WhileOp loop) {
  // XLA clamps the start of a slice.
  while (isa_and_present<arith::MinSIOp, arith::MaxSIOp>(index.getDefiningOp()))
    index = index.getDefiningOp()->getOperand(0);
  auto read = index.getDefiningOp<ToIndexOp>();
  auto counter = read ? dyn_cast<BlockArgument>(read->getOperand(0)) : nullptr;
  if (!counter || counter.getOwner() != loop.getAfterBody())
    return false;
  auto variable = dyn_cast<BlockArgument>(
      loop.getConditionOp().getArgs()[counter.getArgNumber()]);
  if (!variable || variable.getOwner() != loop.getBeforeBody())
    return false;
  auto next = loop.getYieldOp()
                  .getOperand(variable.getArgNumber())
                  .getDefiningOp<BinaryOp>();
  return next && next.getLhs() == counter &&
         llvm::is_contained({BinaryKind::Add, BinaryKind::Sub},
                            next.getKind()) &&
         std::abs(matchUniform(next.getRhs()).value_or(0)) == 1;
}

/// Returns the slice that `step` is, without its first axis, if each iteration
/// takes the next one of an invariant sequence.
static SliceOp matchStep(Value step, scf::WhileOp loop) {
  auto reshape = step.getDefiningOp<ReshapeOp>();
  auto slice = reshape ? reshape.getInput().getDefiningOp<SliceOp>() : nullptr;
  int64_t rank = getType(step).getRank();
  if (!slice || !isInvariant(slice.getInput(), loop) ||
      slice.getType().getRank() != rank + 1 ||
      slice.getType().getDimSize(0) != 1 ||
      !isCounter(slice.getOffsets().front(), loop))
    return nullptr;
  for (int64_t axis : llvm::seq(rank))
    if (!matchPattern(slice.getOffsets()[axis + 1], m_Zero()) ||
        !matchPattern(slice.getStrides()[axis + 1], m_One()) ||
        !haveSameSize(step, axis, slice, axis + 1))
      return nullptr;
  return slice;
}

static void hoist(ContractOp product, scf::WhileOp loop) {
  RankedTensorType type = product.getType();
  SliceOp slice = matchStep(product.getLhs(), loop);
  if (!slice || !isInvariant(product.getRhs(), loop) || type.getRank() != 2 ||
      type.getDimSize(0) > kMaxRows)
    return;

  // A step may have fewer rows than the sequence, but is otherwise whole. The
  // weights must fit it without the help of a check, which stays in the loop.
  ArrayRef<int64_t> rhsLabels = product.getRhsLabels();
  for (auto [axis, label] : llvm::enumerate(product.getLhsLabels())) {
    size_t rhsAxis = llvm::find(rhsLabels, label) - rhsLabels.begin();
    if (rhsAxis < rhsLabels.size() &&
        !(haveSameSize(slice, axis + 1, slice.getInput(), axis + 1) &&
          haveSameSize(slice, axis + 1, product.getRhs(), rhsAxis)))
      return;
  }

  // The steps become label 0.
  auto shift = [](int64_t label) { return label + 1; };
  SmallVector<int64_t> lhsLabels = {0};
  llvm::append_range(lhsLabels, llvm::map_range(product.getLhsLabels(), shift));
  SmallVector<int64_t> shape = {getType(slice.getInput()).getDimSize(0)};
  llvm::append_range(shape, type.getShape());
  for (auto [axis, label] : llvm::enumerate(lhsLabels))
    if (label < std::ssize(shape) &&
        !llvm::is_contained(product.getRhsLabels(), label - 1))
      shape[label] = getType(slice.getInput()).getDimSize(axis);
  ImplicitLocOpBuilder b(product.getLoc(), loop);
  Value all = ContractOp::create(
      b, type.clone(shape), slice.getInput(), product.getRhs(), lhsLabels,
      llvm::map_to_vector(product.getRhsLabels(), shift));

  b.setInsertionPoint(product);
  SmallVector<Value> sizes = buildDynamicSizes(b, product);
  SmallVector<Value> offsets(shape.size(),
                             arith::ConstantIndexOp::create(b, 0));
  SmallVector<Value> strides(shape.size(),
                             arith::ConstantIndexOp::create(b, 1));
  offsets.front() = slice.getOffsets().front();
  shape.assign({1, type.getDimSize(0), type.getDimSize(1)});
  Value step =
      SliceOp::create(b, type.clone(shape), all, offsets, strides, sizes);
  product.replaceAllUsesWith(
      ReshapeOp::create(b, type, step, sizes).getResult());
  product.erase();
}

namespace {
struct HoistProductsPass
    : prim::impl::HoistProductsPassBase<HoistProductsPass> {
  void runOnOperation() override {
    getOperation().walk([](scf::WhileOp loop) {
      for (ContractOp product :
           llvm::to_vector(loop.getAfter().getOps<ContractOp>()))
        hoist(product, loop);
    });
  }
};
} // namespace
