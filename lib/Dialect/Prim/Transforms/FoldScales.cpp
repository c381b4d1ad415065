//===- FoldScales.cpp - Batch normalization into weights ------------------===//

#include "Constants.h"
#include "Sizes.h"
#include "TFImport/Dialect/Prim/Transforms/Passes.h"

#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/Iterators.h"
#include "mlir/IR/TypeUtilities.h"

#include <cmath>

namespace mlir::tfimp::prim {
#define GEN_PASS_DEF_FOLDSCALESPASS
#include "TFImport/Dialect/Prim/Transforms/Passes.h.inc"
} // namespace mlir::tfimp::prim

using namespace mlir;
using namespace mlir::tfimp;
using namespace mlir::tfimp::prim;

/// Weights that other ops use too are copied only up to this many elements.
static constexpr int64_t kMaxCopiedWeights = 1 << 14;

namespace {
/// The constant operand of a convolution or a contraction.
struct Weights {
  OpOperand *operand;
  Literal values;
  /// For each axis of the result, the axis of the weights that it runs along.
  SmallVector<std::optional<int64_t>> axes;
};

/// `x * scale + shift`, as compact literals of f64. A missing one does nothing.
struct Affine {
  Folded scale;
  Folded shift;
};
} // namespace

static std::optional<Weights> matchWeights(OpOperand &operand) {
  Operation *op = operand.getOwner();
  Value tensor = operand.get();
  Folded values = matchConstant(tensor);
  if (!values || !tensor.getDefiningOp<ConstantOp>() ||
      !(tensor.hasOneUse() || values->getNumElements() <= kMaxCopiedWeights))
    return std::nullopt;

  Weights weights{&operand, *values};
  weights.axes.resize(getType(op->getResult(0)).getRank());
  bool isRhs = operand.getOperandNumber() == 1;
  if (auto contract = dyn_cast<ContractOp>(op)) {
    for (auto [axis, label] : llvm::enumerate(isRhs ? contract.getRhsLabels()
                                                    : contract.getLhsLabels()))
      if (label < weights.axes.size())
        weights.axes[label] = axis;
  } else if (isRhs) {
    weights.axes.back() = values->getRank() - 1;
  }
  return weights;
}

static Folded combine(BinaryKind kind, const Literal &lhs, const Literal &rhs) {
  std::array<Literal, 2> operands = {lhs, rhs};
  expandTogether(operands);
  return evaluateBinary(kind, operands[0], operands[1]);
}

/// Returns `literal` as elements of `type`, which is f32 or f64, if all those
/// are finite.
static Folded keepIfFinite(const Folded &literal, Type type) {
  if (!literal)
    return std::nullopt;
  Folded result = literal->getElementType() == type
                      ? literal
                      : evaluateConvert(*literal, type);
  if (!result)
    return std::nullopt;
  Literal flat = result->compact().contiguous();
  auto isFinite = [](double value) { return std::isfinite(value); };
  bool holds = type.isF32() ? llvm::all_of(flat.getValues<float>(), isFinite)
                            : llvm::all_of(flat.getValues<double>(), isFinite);
  return holds ? result : std::nullopt;
}

/// Returns what `op` makes of `affine`, which is what gave its operand `input`.
static std::optional<Affine> extend(Affine affine, BinaryOp op, Value input,
                                    const Weights &weights) {
  bool isLeft = op.getLhs() == input;
  Folded constant =
      keepIfFinite(matchCompact(isLeft ? op.getRhs() : op.getLhs()),
                   Float64Type::get(op.getContext()));
  if (!constant || op.getType() != input.getType())
    return std::nullopt;
  for (auto [size, axis] : llvm::zip(constant->getShape(), weights.axes))
    if (size != 1 && !axis)
      return std::nullopt;

  bool isValid = true;
  auto apply = [&](BinaryKind kind, Folded &target, double otherwise) {
    if (!target)
      target = getScalar(constant->getElementType(), otherwise)
                   .broadcast(constant->getShape(), {});
    target = combine(kind, *target, *constant);
    isValid &= keepIfFinite(target, op.getType().getElementType()).has_value();
  };
  BinaryKind kind = op.getKind();
  if (kind == BinaryKind::Add || (kind == BinaryKind::Sub && isLeft)) {
    apply(kind, affine.shift, 0);
  } else if (kind == BinaryKind::Mul || (kind == BinaryKind::Div && isLeft)) {
    apply(kind, affine.scale, 1);
    if (affine.shift)
      apply(kind, affine.shift, 0);
  } else {
    return std::nullopt;
  }
  return isValid ? std::optional(affine) : std::nullopt;
}

static Folded scaleWeights(const Weights &weights, const Literal &scale) {
  Type type = weights.values.getElementType();
  SmallVector<int64_t> shape, axes;
  for (auto [size, axis] : llvm::zip(scale.getShape(), weights.axes)) {
    if (size != 1) {
      shape.push_back(size);
      axes.push_back(*axis);
    }
  }
  Folded narrowed = keepIfFinite(scale, type);
  if (!narrowed)
    return std::nullopt;
  Literal factors =
      narrowed->reshape(shape).broadcast(weights.values.getShape(), axes);
  return keepIfFinite(evaluateBinary(BinaryKind::Mul, weights.values, factors),
                      type);
}

static void eraseIfDead(RewriterBase &rewriter, Operation *op) {
  if (!op->use_empty())
    return;
  Operation *source =
      isa<BroadcastOp>(op) ? op->getOperand(0).getDefiningOp() : nullptr;
  rewriter.eraseOp(op);
  if (source)
    eraseIfDead(rewriter, source);
}

static void foldScales(RewriterBase &rewriter, Operation *product) {
  Value result = product->getResult(0);
  Type type = getType(result).getElementType();
  if (!type.isF32() && !type.isF64())
    return;
  std::optional<Weights> weights = matchWeights(product->getOpOperand(1));
  if (!weights)
    weights = matchWeights(product->getOpOperand(0));
  if (!weights)
    return;

  Affine affine;
  SmallVector<BinaryOp> chain;
  for (Value last = result; last.hasOneUse(); last = chain.back()) {
    auto op = dyn_cast<BinaryOp>(*last.user_begin());
    std::optional<Affine> next =
        op ? extend(affine, op, last, *weights) : std::nullopt;
    if (!next)
      break;
    affine = *next;
    chain.push_back(op);
  }
  if (!affine.scale && chain.size() < 2)
    return;

  if (affine.scale) {
    Folded scaled = scaleWeights(*weights, *affine.scale);
    if (!scaled)
      return;
    Operation *old = weights->operand->get().getDefiningOp();
    rewriter.setInsertionPoint(old);
    weights->operand->set(
        ConstantOp::create(rewriter, old->getLoc(), scaled->toAttr()));
    eraseIfDead(rewriter, old);
  }
  if (affine.shift) {
    rewriter.setInsertionPoint(chain.back());
    Value shift =
        buildConstantLike(rewriter, result, *keepIfFinite(affine.shift, type));
    result = BinaryOp::create(rewriter, chain.back().getLoc(), result.getType(),
                              BinaryKind::Add, result, shift);
  }
  rewriter.replaceAllUsesWith(chain.back(), result);
  for (BinaryOp op : llvm::reverse(chain)) {
    Value constant = matchCompact(op.getRhs()) ? op.getRhs() : op.getLhs();
    rewriter.eraseOp(op);
    eraseIfDead(rewriter, constant.getDefiningOp());
  }
}

/// Tells whether the result of `op` jumps where its operand is a round number.
static bool isStep(Operation *op) {
  if (auto unary = dyn_cast<UnaryOp>(op))
    return llvm::is_contained(
        {UnaryKind::Floor, UnaryKind::Ceil, UnaryKind::RoundEven},
        unary.getKind());
  if (auto binary = dyn_cast<BinaryOp>(op))
    return binary.getKind() == BinaryKind::Rem;
  if (auto compare = dyn_cast<CompareOp>(op))
    return llvm::is_contained({Predicate::EQ, Predicate::NE},
                              compare.getPredicate());
  return isa<ConvertOp>(op) &&
         getType(op->getResult(0)).getElementType().isInteger();
}

/// Tells whether `op` gives a value in `stepped`, as a result or to a region.
/// A terminator gives what the branch or the loop around it does.
static bool givesAnyOf(Operation *op, const DenseSet<Value> &stepped) {
  if (isa<scf::YieldOp, scf::ConditionOp>(op))
    op = op->getParentOp();
  auto isStepped = [&](Value value) { return stepped.contains(value); };
  return llvm::any_of(op->getResults(), isStepped) ||
         llvm::any_of(op->getRegions(), [&](Region &region) {
           return llvm::any_of(region.getArguments(), isStepped);
         });
}

/// Lists the products but for those that a step follows. A product of integers
/// is exact, so `floor(x @ w / 3)` must not see weights that were rounded.
static SmallVector<Operation *> listFoldableProducts(ModuleOp module) {
  SmallVector<Operation *> products;
  DenseSet<Value> stepped;
  module.walk<WalkOrder::PostOrder, ReverseIterator>([&](Operation *op) {
    bool isStepped = givesAnyOf(op, stepped);
    if (isa<ContractOp, ConvolutionOp>(op)) {
      if (!isStepped)
        products.push_back(op);
    } else if (isStepped || isStep(op)) {
      for (Value operand : op->getOperands())
        if (isa<FloatType>(getElementTypeOrSelf(operand)))
          stepped.insert(operand);
    }
  });
  std::ranges::reverse(products);
  return products;
}

namespace {
struct FoldScalesPass : prim::impl::FoldScalesPassBase<FoldScalesPass> {
  void runOnOperation() override {
    ResourceSweeper sweeper;
    IRRewriter rewriter(&getContext(), &sweeper);
    for (Operation *product : listFoldableProducts(getOperation()))
      foldScales(rewriter, product);
    sweeper.sweep(getOperation());
  }
};
} // namespace
