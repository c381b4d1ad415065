//===- NarrowProducts.cpp - Keeps narrow what the graph has narrow --------===//

#include "Plan.h"
#include "Signs.h"
#include "TFImport/Dialect/Prim/Narrow/Passes.h"
#include "Weights.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/IR/Matchers.h"
#include "mlir/IR/TypeUtilities.h"
#include "mlir/Transforms/GreedyPatternRewriteDriver.h"

namespace mlir::tfimp::prim {
#define GEN_PASS_DEF_NARROWPRODUCTSPASS
#include "TFImport/Dialect/Prim/Narrow/Passes.h.inc"
} // namespace mlir::tfimp::prim

using namespace mlir;
using namespace mlir::tfimp;
using namespace mlir::tfimp::prim;

/// Returns the narrow tensor that `operand` is widened from, or null. A view of
/// a widened tensor is built again on the narrow one.
static Value findNarrow(Value operand) {
  Operation *op = operand.getDefiningOp();
  if (auto convert = dyn_cast_or_null<ConvertOp>(op)) {
    Type from = getElementTypeOrSelf(convert.getInput());
    Type to = getElementTypeOrSelf(operand);
    bool isNarrow = to.isF32() ? from.isF16() || from.isBF16()
                               : to.isSignlessInteger(32) && from.isInteger(8);
    return isNarrow ? convert.getInput() : Value();
  }
  // Small weights have been widened when they were folded.
  if (Folded constant = isa_and_nonnull<ConstantOp>(op) ? matchConstant(operand)
                                                        : std::nullopt;
      constant && constant->getElementType().isSignlessInteger(32) &&
      llvm::all_of(getInts(*constant), llvm::isInt<8>)) {
    NarrowBuilder b(op);
    Folded bytes = evaluateConvert(*constant, b.getI8Type());
    return bytes ? b.constant(*bytes) : Value();
  }
  auto pad = dyn_cast_or_null<PadOp>(op);
  std::optional<double> padding =
      pad ? matchUniform(pad.getValue()) : std::nullopt;
  if (!isa_and_nonnull<ReshapeOp, TransposeOp>(op) && padding != 0)
    return nullptr;
  Value narrow = findNarrow(op->getOperand(0));
  if (!narrow)
    return nullptr;
  NarrowBuilder b(op);
  Type type = getElementTypeOrSelf(narrow);
  SmallVector<Value> operands = {narrow};
  if (pad)
    operands.push_back(b.constant(getScalar(type, *padding)));
  return b.cloneWith(op, operands, type);
}

static void takeNarrowOperands(Operation *product) {
  Value lhs = findNarrow(product->getOperand(0));
  Value rhs = lhs ? findNarrow(product->getOperand(1)) : Value();
  if (!rhs)
    return;
  product->setOperand(0, lhs);
  product->setOperand(1, rhs);
}

static bool isKnown(Value value) {
  return isa<TensorType>(value.getType())
             ? matchCompact(value) || findStoredWeights(value)
             : matchPattern(value, m_Constant());
}

/// Tells whether an op that is not just a way to store `weights` would compute
/// the same from them in each call.
static bool leadsToConstantWork(Value weights) {
  return llvm::any_of(weights.getUsers(), [&](Operation *user) {
    if (user->getNumResults() != 1 || !isMemoryEffectFree(user) ||
        isa<DimOp, GatherOp, ContractOp, ConvolutionOp>(user) ||
        !llvm::all_of(user->getOperands(), isKnown))
      return false;
    Value result = user->getResult(0);
    return !isa<TensorType>(result.getType()) || !findStoredWeights(result) ||
           leadsToConstantWork(result);
  });
}

/// Widens such weights, and folds what follows from them.
static void widenForConstantWork(ModuleOp module, ResourceSweeper &sweeper) {
  bool hasWidened = false;
  module.walk([&](ConvertOp op) {
    Folded narrow = matchCompact(op.getInput());
    Type type = op.getType().getElementType();
    if (!narrow || !widensWeights(*narrow, type) || !leadsToConstantWork(op))
      return;
    if (Folded wide = evaluateConvert(*narrow, type)) {
      NarrowBuilder b(op);
      op.replaceAllUsesWith(buildConstantLike(b, op, *wide));
      hasWidened = true;
    }
  });
  if (!hasWidened)
    return;
  RewritePatternSet patterns(module.getContext());
  module.getContext()
      ->getLoadedDialect<PrimDialect>()
      ->getCanonicalizationPatterns(patterns);
  (void)applyPatternsGreedily(
      module, std::move(patterns),
      GreedyRewriteConfig().setUseTopDownTraversal().setListener(&sweeper));
}

/// Returns what `op` adds to its left operand, if that is a constant `i32`.
static Folded matchOffset(BinaryOp op) {
  bool adds = op && op.getKind() == BinaryKind::Add;
  if (!op || (!adds && op.getKind() != BinaryKind::Sub) ||
      !op.getType().getElementType().isSignlessInteger(32))
    return std::nullopt;
  Folded offset = matchCompact(op.getRhs());
  return !offset || adds ? offset : evaluateUnary(UnaryKind::Neg, *offset);
}

/// A bias and the corrections for zero points and signs become one addition.
static void joinOffsets(BinaryOp op) {
  auto inner = op.getLhs().getDefiningOp<BinaryOp>();
  Folded second = matchOffset(op),
         first = second ? matchOffset(inner) : Folded();
  if (!first)
    return;
  SmallVector<Literal> both = {*first, *second};
  expandTogether(both);
  Folded sum = evaluateBinary(BinaryKind::Add, both[0], both[1]);
  if (!sum || sum->getNumElements() >
                  std::max(first->getNumElements(), second->getNumElements()))
    return;
  NarrowBuilder b(op);
  op.replaceAllUsesWith(b.binary(BinaryKind::Add, inner.getLhs(), *sum));
}

namespace {
struct NarrowProductsPass
    : prim::impl::NarrowProductsPassBase<NarrowProductsPass> {
  using Base::Base;

  void runOnOperation() override {
    ModuleOp module = getOperation();
    ResourceSweeper sweeper;
    takeRanges(module);
    widenForConstantWork(module, sweeper);
    module.walk([](Operation *op) {
      if (isa<ContractOp, ConvolutionOp>(op))
        takeNarrowOperands(op);
    });
    setInputSigns(module, signedInputs);
    module.walk(joinOffsets);
    eraseDeadOps(module, &sweeper);
    sweeper.sweep(module);
  }
};
} // namespace
