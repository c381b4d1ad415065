//===- Plan.cpp - Which tensors become narrow -----------------------------===//
//
// A tensor is rounded where a kernel would store it: before the padding and the
// pooling that lead to a product, and at the end of a convolution's epilogue.
//
//===----------------------------------------------------------------------===//

#include "Plan.h"

#include "Weights.h"

#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::tfimp;
using namespace mlir::tfimp::prim;

ValueBounds ValueBounds::of(RangeOp op) {
  std::optional<float> step;
  if (op.getStep())
    step = op.getStep()->convertToFloat();
  return {op.getMin().value_or(ArrayRef<float>()),
          op.getMax().value_or(ArrayRef<float>()),
          op.getMean().value_or(ArrayRef<float>()),
          step,
          op.getUnrounded(),
          Spread::fromAttr(op->getAttr(kSpreadAttr)).value_or(Spread())};
}

Ranges prim::takeRanges(ModuleOp module) {
  Ranges ranges;
  SmallVector<RangeOp> ops;
  module.walk([&](RangeOp op) { ops.push_back(op); });
  // In this order, an op's operands are no longer results of others.
  for (RangeOp op : ops) {
    if (op.getMin())
      ranges.try_emplace(op.getInput(), ValueBounds::of(op));
    op.replaceAllUsesWith(op.getInput());
    op.erase();
  }
  return ranges;
}

static bool isMaxPooling(Operation *op) {
  auto window = dyn_cast_or_null<WindowOp>(op);
  return window && window.getCombiner() == Combiner::Max;
}

/// Tells whether the last axis of the result of `op` is that of its operand.
static bool keepsChannels(Operation *op) {
  ArrayRef<int64_t> from = getType(op->getOperand(0)).getShape();
  ArrayRef<int64_t> to = getType(op->getResult(0)).getShape();
  if (from.empty() || to.empty() || ShapedType::isDynamic(to.back()) ||
      from.back() != to.back())
    return false;
  if (auto pad = dyn_cast<PadOp>(op))
    return isZeroInteger(pad.getOffsets().back());
  if (auto window = dyn_cast<WindowOp>(op))
    return window.getWindow().back() == 1 && window.getStrides().back() == 1;
  if (auto transpose = dyn_cast<TransposeOp>(op))
    return transpose.getPermutation().back() == std::ssize(to) - 1;
  return true;
}

/// Tells whether `tensor` is below every number that a narrow type holds.
static bool isLowest(Value tensor) {
  return matchUniform(tensor).value_or(0) <=
         std::numeric_limits<float>::lowest();
}

bool prim::commutesWithRounding(Operation *op) {
  if (auto pad = dyn_cast<PadOp>(op))
    return keepsChannels(op) && (matchUniform(pad.getValue()) == 0 ||
                                 (isLowest(pad.getValue()) &&
                                  llvm::all_of(op->getUsers(), isMaxPooling)));
  // TensorFlow's pooling starts from the lowest finite number.
  if (auto floor = dyn_cast<BinaryOp>(op))
    return floor.getKind() == BinaryKind::Max && isLowest(floor.getRhs()) &&
           isMaxPooling(floor.getLhs().getDefiningOp());
  return (isMaxPooling(op) || isa<ReshapeOp, TransposeOp>(op)) &&
         keepsChannels(op);
}

static bool isElementwise(Operation *op) {
  return isa<UnaryOp, BinaryOp, SelectOp, CompareOp>(op);
}

/// Tells whether a product that is not planned reads `tensor`, or a view of it.
bool NarrowPlan::feedsWideProduct(Value tensor) const {
  return llvm::any_of(tensor.getUsers(), [&](Operation *user) {
    if (Product::match(user))
      return !productOps.contains(user);
    return commutesWithRounding(user) && feedsWideProduct(user->getResult(0));
  });
}

/// A reduction along the channels, or a change of shape on the way to one, is a
/// norm or a softmax. Results and loop variables are not rounded either.
bool NarrowPlan::toleratesRounding(Value tensor) const {
  return llvm::all_of(tensor.getUsers(), [&](Operation *user) {
    if (auto reduce = dyn_cast<ReduceOp>(user))
      return !llvm::is_contained(reduce.getAxes(),
                                 getType(tensor).getRank() - 1);
    if (isa<PadOp>(user))
      return toleratesRounding(user->getResult(0));
    return productOps.contains(user) || isElementwise(user) ||
           isa<WindowOp, ConcatOp, SliceOp, DimOp>(user);
  });
}

void NarrowPlan::addOperand(Value operand, const Product &product,
                            const Ranges &ranges) {
  SmallVector<Operation *> passed;
  while (Operation *op = operand.getDefiningOp()) {
    if (ranges.contains(operand) || !commutesWithRounding(op) ||
        !(operand.hasOneUse() || toleratesRounding(operand)))
      break;
    passed.push_back(op);
    operand = op->getOperand(0);
  }
  views.insert_range(llvm::reverse(passed));
  sources[operand].products.push_back(product);
}

/// Follows each convolution through the elementwise ops that its kernel will
/// have, to the tensors that the kernel stores.
void NarrowPlan::addStoredResults(ModuleOp module) {
  // The convolution that each tensor is an epilogue of, by its number.
  DenseMap<Value, unsigned> epilogueOf;
  DenseSet<Value> followsConvolution;
  SetVector<Value> stored;
  unsigned count = 0;
  module.walk([&](Operation *op) {
    if (op->getNumResults() != 1)
      return;
    Value result = op->getResult(0);
    bool follows = llvm::any_of(op->getOperands(), [&](Value operand) {
      return followsConvolution.contains(operand);
    });
    unsigned kernel = 0;
    if (isa<ConvolutionOp>(op) ? productOps.contains(op)
                               : isa<ConcatOp>(op) && follows) {
      kernel = ++count;
    } else if (isElementwise(op)) {
      // A kernel has one convolution, so those of the other operands end here.
      for (Value operand : op->getOperands())
        kernel = std::max(kernel, epilogueOf.lookup(operand));
      for (Value operand : op->getOperands())
        if (epilogueOf.lookup_or(operand, kernel) != kernel)
          stored.insert(operand);
    }
    if (kernel == 0)
      return;
    followsConvolution.insert(result);
    if (llvm::all_of(op->getUsers(), isElementwise))
      epilogueOf[result] = kernel;
    // The only reader of a concatenation's input rounds it.
    else if (!result.hasOneUse() || !isa<ConcatOp>(*op->user_begin()))
      stored.insert(result);
  });

  // What no narrow product depends on is not between two of them.
  DenseSet<Value> needed;
  SmallVector<Value> worklist = llvm::to_vector(sources.keys());
  while (!worklist.empty())
    if (Value tensor = worklist.pop_back_val();
        needed.insert(tensor).second && tensor.getDefiningOp())
      llvm::append_range(worklist, tensor.getDefiningOp()->getOperands());

  for (Value tensor : stored)
    if (needed.contains(tensor) && getElementTypeOrSelf(tensor).isF32() &&
        toleratesRounding(tensor) && !feedsWideProduct(tensor))
      sources[tensor].isShared = true;
}

/// Tells whether the kernel that makes `tensor` can as well store it narrow.
static bool isFreeToRound(Value tensor) {
  while (Operation *op = tensor.getDefiningOp()) {
    if (!tensor.hasOneUse())
      return false;
    if (!isa<ReshapeOp, TransposeOp, PadOp>(op))
      return isElementwise(op) || Product::match(op);
    tensor = op->getOperand(0);
  }
  return false;
}

NarrowPlan::NarrowPlan(ModuleOp module, const KeptNodes &kept,
                       const Ranges &ranges, Factors factors) {
  module.walk([&](Operation *op) {
    std::optional<Product> product = Product::match(op);
    if (!product || kept.contains(op) ||
        !getElementTypeOrSelf(product->getInput()).isF32() ||
        !getElementTypeOrSelf(product->getWeights()).isF32())
      return;
    bool hasWeights = isWeights(product->getWeights());
    if (factors == (hasWeights ? Factors::Activations : Factors::Weights))
      return;
    if (hasWeights || (isFreeToRound(product->getInput()) &&
                       isFreeToRound(product->getWeights()))) {
      products.push_back(*product);
      productOps.insert(op);
    }
  });
  for (const Product &product : products) {
    addOperand(product.getInput(), product, ranges);
    if (!isWeights(product.getWeights()))
      addOperand(product.getWeights(), product, ranges);
  }
  addStoredResults(module);
}
