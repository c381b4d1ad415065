//===- Attention.cpp - Recognising softmax(Q K) V -------------------------===//
//
// The match goes backwards from the last product, and keeps track of which axes
// are the queries and the keys. So it does not matter how a model orders its
// axes, or where it reshapes and broadcasts.
//
//===----------------------------------------------------------------------===//

#include "TFImport/Codegen/Analysis/Attention.h"

#include "TFImport/Codegen/Analysis/Rows.h"
#include "TFImport/Dialect/Kernel/KernelOps.h"

#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;
using namespace mlir::tfimp;

/// The most ops on either side of the softmax.
static constexpr size_t kMaxPathOps = 16;

namespace {
struct Axes {
  unsigned query, key;
};

using Path = SmallVector<OpOperand *>;
} // namespace

//===----------------------------------------------------------------------===//
// Following the axes
//===----------------------------------------------------------------------===//

/// Collects the loops that `index` depends on, and tells whether it is affine.
static bool findLoops(Value index, Block *body, SmallVector<unsigned> &loops) {
  Operation *op = index.getDefiningOp();
  if (index.getParentBlock() != body || matchPattern(index, m_Constant()))
    return true;
  if (auto loop = dyn_cast_or_null<linalg::IndexOp>(op)) {
    loops.push_back(loop.getDim());
    return true;
  }
  // A second loop is refused, which also bounds the work.
  return isa_and_nonnull<arith::AddIOp, arith::SubIOp, arith::MulIOp>(op) &&
         findLoops(op->getOperand(0), body, loops) &&
         findLoops(op->getOperand(1), body, loops) && loops.size() <= 1;
}

/// Returns the loop that each axis of `use` follows, or -1 for none.
static std::optional<SmallVector<int>> findLoopsOfAxes(linalg::GenericOp op,
                                                       OpOperand &use) {
  SmallVector<int> result;
  if (auto extract = dyn_cast<tensor::ExtractOp>(use.getOwner())) {
    for (Value index : extract.getIndices()) {
      SmallVector<unsigned> loops;
      if (!findLoops(index, op.getBody(), loops))
        return std::nullopt;
      result.push_back(loops.empty() ? -1 : int(loops.front()));
    }
    return result;
  }
  AffineMap map = op.getMatchingIndexingMap(&use);
  if (!map.isProjectedPermutation(/*allowZeroInResults=*/true))
    return std::nullopt;
  for (AffineExpr expr : map.getResults()) {
    auto dim = dyn_cast<AffineDimExpr>(expr);
    result.push_back(dim ? int(dim.getPosition()) : -1);
  }
  return result;
}

/// Returns the axes of `use` that the `loops` of `op` walk.
static std::optional<Axes> findAxes(linalg::GenericOp op, OpOperand &use,
                                    Axes loops) {
  std::optional<SmallVector<int>> found = findLoopsOfAxes(op, use);
  if (!found || llvm::count(*found, loops.query) != 1 ||
      llvm::count(*found, loops.key) != 1)
    return std::nullopt;
  auto find = [&](unsigned loop) -> unsigned {
    return llvm::find(*found, loop) - found->begin();
  };
  return Axes{find(loops.query), find(loops.key)};
}

/// Returns the reads by which `op` could carry the scores.
static Path listReads(Operation *op) {
  if (isReshape(op) || isa<kernel::StageOp>(op))
    return {&op->getOpOperand(0)};
  auto generic = dyn_cast<linalg::GenericOp>(op);
  if (!generic || isReduction(op) || op->getNumResults() != 1 ||
      !generic.getIndexingMapsArray().back().isIdentity())
    return {};
  if (!isView(op) || generic.getNumDpsInputs() > 0)
    return generic.getDpsInputOperands();
  return {&(*generic.getBody()->getOps<tensor::ExtractOp>().begin())
               ->getOpOperand(0)};
}

/// Returns the axes in `use`, from those in the result of `op`.
static std::optional<Axes> follow(Operation *op, OpOperand &use, Axes axes) {
  auto type = dyn_cast<RankedTensorType>(use.get().getType());
  if (!type || type.getRank() < 2)
    return std::nullopt;
  if (auto generic = dyn_cast<linalg::GenericOp>(op))
    return findAxes(generic, use, axes);
  if (isa<kernel::StageOp>(op))
    return axes;
  unsigned rank = cast<ShapedType>(op->getResult(0).getType()).getRank();
  if (std::min(axes.query, axes.key) + 2 != rank || !keepsLastAxes(op, 2))
    return std::nullopt;
  unsigned shift = type.getRank() - rank;
  return Axes{axes.query + shift, axes.key + shift};
}

/// Searches backwards from `tensor` for one that `isEnd`, and lists the reads.
static bool findPath(Value tensor, Axes axes, Path &path,
                     function_ref<bool(Value, Axes)> isEnd) {
  Operation *op = tensor.getDefiningOp();
  if (!op)
    return false;
  if (isEnd(tensor, axes))
    return true;
  if (path.size() == kMaxPathOps)
    return false;
  for (OpOperand *use : listReads(op)) {
    std::optional<Axes> next = follow(op, *use, axes);
    if (!next || !use->get().hasOneUse())
      continue;
    path.push_back(use);
    if (findPath(use->get(), *next, path, isEnd))
      return true;
    path.pop_back();
  }
  return false;
}

//===----------------------------------------------------------------------===//
// What the ops on the way do
//===----------------------------------------------------------------------===//

/// Tells whether the element of `use` gets to the result of its op along one
/// chain of uses that are all `isAllowed`.
static bool passesOnlyThrough(OpOperand *use,
                              function_ref<bool(OpOperand &)> isAllowed) {
  auto op = dyn_cast<linalg::GenericOp>(use->getOwner());
  if (!op)
    return true;
  Value element = op.getMatchingBlockArgument(use);
  while (element.hasOneUse()) {
    OpOperand &next = *element.use_begin();
    if (isa<linalg::YieldOp>(next.getOwner()))
      return true;
    if (!isAllowed(next))
      return false;
    element = next.getOwner()->getResult(0);
  }
  return false;
}

/// Such a step commutes with dividing by the softmax's sum.
static bool isProportional(OpOperand &use) {
  Operation *op = use.getOwner();
  unsigned number = use.getOperandNumber();
  if (isa<arith::SelectOp>(op))
    return matchPattern(op->getOperand(3 - number), m_AnyZeroFloat());
  return isa<arith::MulFOp, arith::ExtFOp, arith::TruncFOp>(op) ||
         (isa<arith::DivFOp>(op) && number == 0);
}

/// Tells whether `use`, whose `axis` has the keys, reads each of them once. The
/// kernel sums over the keys that get to the last product, and no others.
static bool keepsKeys(OpOperand &use, unsigned axis) {
  auto extract = dyn_cast<tensor::ExtractOp>(use.getOwner());
  if (!extract)
    return true;
  auto loop = extract.getIndices()[axis].getDefiningOp<linalg::IndexOp>();
  OpFoldResult size = findSize(use.get(), axis);
  return loop && size &&
         size == findSize(extract->getParentOp()->getResult(0), loop.getDim());
}

static bool isMonotonic(OpOperand &use) {
  return isa<arith::SelectOp, arith::AddFOp, arith::SubFOp, arith::NegFOp,
             arith::MaximumFOp, arith::MinimumFOp, math::TanhOp>(
             use.getOwner()) ||
         isProportional(use);
}

//===----------------------------------------------------------------------===//
// The softmax
//===----------------------------------------------------------------------===//

/// Returns the number that fills `tensor`.
static std::optional<APFloat> findSplat(Value tensor) {
  if (auto fill = tensor.getDefiningOp<linalg::GenericOp>()) {
    tensor = fill.getBody()->getTerminator()->getOperand(0);
    if (auto argument = dyn_cast<BlockArgument>(tensor);
        argument && argument.getOwner() == fill.getBody())
      tensor = fill.getMatchingOpOperand(argument)->get();
  }
  APFloat value(0.0);
  if (matchPattern(tensor, m_ConstantFloat(&value)))
    return value;
  return std::nullopt;
}

static bool isZero(Value tensor) {
  std::optional<APFloat> value = findSplat(tensor);
  return value && value->isZero();
}

static bool isLowest(Value tensor) {
  std::optional<APFloat> value = findSplat(tensor);
  return value && value->isNegative() &&
         (value->isInfinity() || value->isLargest());
}

/// If `value` is an `OpTy` in the body of a parallel op, or the tensor of such
/// a one, returns its operands: tensors, or scalars. Otherwise returns none.
/// Each tensor is read in place, or has one number for each row.
template <typename OpTy>
static SmallVector<Value, 2> matchElementwise(Value value) {
  if (auto whole = value.getDefiningOp<linalg::GenericOp>())
    value = whole.getBody()->getTerminator()->getOperand(0);
  auto op = value.getDefiningOp<OpTy>();
  auto generic = op ? dyn_cast<linalg::GenericOp>(op->getParentOp()) : nullptr;
  if (!generic || generic->getNumResults() != 1 || isReduction(generic))
    return {};
  SmallVector<Value, 2> operands;
  for (Value operand : op->getOperands()) {
    auto argument = dyn_cast<BlockArgument>(operand);
    if (argument && argument.getOwner() == generic.getBody()) {
      OpOperand *input = generic.getMatchingOpOperand(argument);
      if (!isReadInPlace(generic, *input) &&
          getRowLength(*input, getRowSize(generic.getResult(0))) != 1)
        return {};
      operand = input->get();
    }
    operands.push_back(operand);
  }
  return operands;
}

namespace {
class SoftmaxMatcher {
public:
  explicit SoftmaxMatcher(Value probabilities)
      : rowSize(getRowSize(probabilities)) {}

  bool match(Value probabilities);

  Value logits, max, sum;
  SmallVector<Value> tensors;
  bool roundsLogSum = false;

private:
  OpOperand *findOnlyUse(Value tensor);
  Value skipViews(Value tensor, int64_t length);
  template <typename OpTy>
  SmallVector<Value, 2> matchStep(Value value);
  bool matchLogSum(Value exponent, Value weights);
  bool matchSum(Value total, Value weights);
  template <typename OpTy>
  bool isReductionOf(Value reduced, Value terms);

  int64_t rowSize;
  /// The ops that turn the greatest logit and the sum into a row's factor.
  SmallPtrSet<Operation *, 4> factorOps;
};
} // namespace

/// Returns the use of `tensor` outside `factorOps`, if it has just one.
OpOperand *SoftmaxMatcher::findOnlyUse(Value tensor) {
  auto uses = llvm::make_filter_range(tensor.getUses(), [&](OpOperand &use) {
    return !factorOps.contains(use.getOwner());
  });
  return llvm::hasSingleElement(uses) ? &*uses.begin() : nullptr;
}

/// Returns the tensor with one number for each row that `tensor` spreads out,
/// or null. The rows of its reader's result have `length`.
Value SoftmaxMatcher::skipViews(Value tensor, int64_t length) {
  if (!isa<TensorType>(tensor.getType()) || !findOnlyUse(tensor))
    return nullptr;
  length = getRowLength(*findOnlyUse(tensor), length).value_or(0);
  while (findOnlyUse(tensor) && tensor.getDefiningOp()) {
    tensors.push_back(tensor);
    Operation *op = tensor.getDefiningOp();
    auto view = dyn_cast<linalg::GenericOp>(op);
    if (!isa<kernel::StageOp>(op) && !isReshape(op) &&
        !(view && isView(view) && view.getNumDpsInputs() == 1))
      return length == 1 ? tensor : nullptr;
    length = getRowLength(op->getOpOperand(0), length).value_or(0);
    if (length != 1)
      break;
    tensor = op->getOperand(0);
  }
  return nullptr;
}

template <typename OpTy>
bool SoftmaxMatcher::isReductionOf(Value reduced, Value terms) {
  auto op = reduced.getDefiningOp<linalg::GenericOp>();
  if (!isReduction(op) || op.getNumDpsInputs() != 1 ||
      op.getInputs().front() != terms)
    return false;
  Operation *combiner = getCombiner(op);
  Value initial = op.getDpsInits().front();
  return isa_and_nonnull<OpTy>(combiner) &&
         llvm::all_of(combiner->getOperands(), llvm::IsaPred<BlockArgument>) &&
         getRowLength(op->getOpOperand(0), 1) == rowSize &&
         (isa<arith::AddFOp>(combiner) ? isZero(initial) : isLowest(initial));
}

bool SoftmaxMatcher::matchSum(Value total, Value weights) {
  SmallVector<Value, 2> power = matchElementwise<math::ExpOp>(weights);
  if (!total || power.empty() || !weights.hasNUses(2) ||
      !power[0].hasOneUse() || !isReductionOf<arith::AddFOp>(total, weights))
    return false;
  SmallVector<Value, 2> shifted = matchElementwise<arith::SubFOp>(power[0]);
  if (shifted.empty() || !shifted[0].hasNUses(2))
    return false;
  tensors.push_back(weights);
  if (isa<TensorType>(power[0].getType()))
    tensors.push_back(power[0]);
  logits = shifted[0];
  sum = total;
  max = skipViews(shifted[1], rowSize);
  return max && isReductionOf<arith::MaximumFOp>(max, logits);
}

/// Like `matchElementwise`, for a value that must have no other use.
template <typename OpTy>
SmallVector<Value, 2> SoftmaxMatcher::matchStep(Value value) {
  if (!value.hasOneUse())
    return {};
  if (isa<TensorType>(value.getType()))
    tensors.push_back(value);
  return matchElementwise<OpTy>(value);
}

/// Matches `max - (log(sum) + max)`, which --tfimp-flatten-attention writes.
bool SoftmaxMatcher::matchLogSum(Value exponent, Value weights) {
  SmallVector<Value, 2> difference = matchStep<arith::SubFOp>(exponent);
  if (difference.empty())
    return false;
  SmallVector<Value, 2> terms = matchStep<arith::AddFOp>(difference[1]);
  if (terms.empty() || terms[1] != difference[0])
    return false;
  SmallVector<Value, 2> logarithm = matchStep<math::LogOp>(terms[0]);
  if (logarithm.empty())
    return false;
  Value total = skipViews(logarithm[0], /*length=*/1);
  for (Value step : {exponent, difference[1]})
    factorOps.insert(isa<TensorType>(step.getType())
                         ? step.getDefiningOp()
                         : step.getDefiningOp()->getParentOp());
  roundsLogSum = true;
  auto stage = terms[1].getDefiningOp<kernel::StageOp>();
  return matchSum(total, weights) &&
         max == (stage ? stage.getSource() : terms[1]);
}

bool SoftmaxMatcher::match(Value probabilities) {
  if (auto quotient = matchElementwise<arith::DivFOp>(probabilities);
      !quotient.empty())
    return matchSum(skipViews(quotient[1], rowSize), quotient[0]);
  SmallVector<Value, 2> factors =
      matchElementwise<arith::MulFOp>(probabilities);
  if (factors.empty())
    return false;
  if (matchElementwise<math::ExpOp>(factors[0]).empty())
    std::swap(factors[0], factors[1]);
  Value inverse = skipViews(factors[1], rowSize);
  if (!inverse)
    return false;
  if (auto power = matchElementwise<math::ExpOp>(inverse); !power.empty())
    return matchLogSum(power[0], factors[0]);
  SmallVector<Value, 2> quotient = matchElementwise<arith::DivFOp>(inverse);
  std::optional<APFloat> one =
      quotient.empty() ? std::nullopt : findSplat(quotient[0]);
  return one && one->isExactlyValue(1) &&
         matchSum(skipViews(quotient[1], /*length=*/1), factors[0]);
}

//===----------------------------------------------------------------------===//
// Attention
//===----------------------------------------------------------------------===//

/// Returns those of `loops` that may have several iterations.
static SmallVector<unsigned> dropUnitLoops(const Contraction &form,
                                           ArrayRef<unsigned> loops) {
  SmallVector<int64_t> sizes = linalg::GenericOp(form.op).getStaticLoopRanges();
  return llvm::filter_to_vector(
      loops, [&](unsigned loop) { return sizes[loop] != 1; });
}

static bool isStatic(const Contraction &form, ArrayRef<unsigned> loops) {
  SmallVector<int64_t> sizes = linalg::GenericOp(form.op).getStaticLoopRanges();
  return llvm::all_of(loops, [&](unsigned loop) { return sizes[loop] > 0; });
}

/// Returns the product that makes `scores`, if its rows include the queries,
/// its columns are the keys, and its types are those of `output`.
static std::optional<Contraction> matchScores(Value scores, Axes axes,
                                              const Contraction &output) {
  std::optional<Contraction> form = Contraction::match(scores.getDefiningOp());
  if (!form)
    return std::nullopt;
  AffineMap map = form->op.getIndexingMapsArray().back();
  ProductTypes types = form->getTypes(), wanted = output.getTypes();
  if (!llvm::is_contained(form->rows, map.getDimPosition(axes.query)) ||
      dropUnitLoops(*form, form->columns) !=
          ArrayRef(map.getDimPosition(axes.key)) ||
      dropUnitLoops(*form, form->depth).size() != 1 ||
      !isStatic(*form, form->depth) || !isZero(form->op.getDpsInits()[0]) ||
      types.lhs != wanted.lhs || types.rhs != wanted.rhs || !types.sum.isF32())
    return std::nullopt;
  return form;
}

std::optional<Attention> Attention::match(Operation *op) {
  std::optional<Contraction> output = Contraction::match(op);
  if (!output || output->depth.size() != 1 || !output->getTypes().sum.isF32() ||
      !isStatic(*output, output->columns) || !output->lhs->get().hasOneUse())
    return std::nullopt;
  Attention form{.output = *output, .keyLoop = output->depth.front()};

  // Several heads may share their keys and values, and so count as rows too.
  // The queries are the rows that lie innermost in the weights.
  SmallVector<unsigned> rows = dropUnitLoops(*output, output->rows);
  std::optional<SmallVector<int>> loops =
      findLoopsOfAxes(output->op, *output->lhs);
  if (!loops)
    return std::nullopt;
  auto query = std::find_first_of(loops->rbegin(), loops->rend(), rows.begin(),
                                  rows.end());
  if (query == loops->rend())
    return std::nullopt;
  form.queryLoop = *query;
  std::optional<Axes> axes =
      findAxes(output->op, *output->lhs, {form.queryLoop, form.keyLoop});

  auto isScores = [&](Value tensor, Axes found) {
    std::optional<Contraction> scores = matchScores(tensor, found, *output);
    form.scores = scores.value_or(Contraction());
    return scores.has_value();
  };
  auto isProbabilities = [&](Value tensor, Axes found) {
    auto type = cast<ShapedType>(tensor.getType());
    SoftmaxMatcher softmax(tensor);
    if (found.key != getInnerAxis(type.getShape()) ||
        !type.getElementType().isF32() || !softmax.match(tensor))
      return false;
    form.probabilities = tensor;
    form.logits = softmax.logits;
    form.reductions = {softmax.max, softmax.sum};
    form.tensors = softmax.tensors;
    form.roundsLogSum = softmax.roundsLogSum;
    return findPath(form.logits, found, form.beforeSoftmax, isScores);
  };
  if (!axes ||
      !findPath(output->lhs->get(), *axes, form.afterSoftmax, isProbabilities))
    return std::nullopt;

  form.tensors.append({form.logits, output->lhs->get()});
  for (OpOperand *use : form.afterSoftmax) {
    Operation *reader = form.tensors.back().getDefiningOp();
    axes = follow(reader, *use, *axes);
    if (!passesOnlyThrough(use, isProportional) || !keepsKeys(*use, axes->key))
      return std::nullopt;
    form.dropsWeights |= !passesOnlyThrough(use, [](OpOperand &step) {
      return !isa<arith::SelectOp>(step.getOwner());
    });
    form.tensors.push_back(use->get());
  }
  for (OpOperand *use : form.beforeSoftmax) {
    form.isMonotonic &= passesOnlyThrough(use, ::isMonotonic);
    form.tensors.push_back(use->get());
    if (auto generic = dyn_cast<linalg::GenericOp>(use->getOwner()))
      form.hasMask |=
          generic.getNumDpsInputs() > 1 || generic.hasIndexSemantics();
  }
  // Each of these is made again for each query, which a loop would repeat.
  if (!llvm::all_of(form.tensors, [&](Value tensor) {
        return tensor.getParentBlock() == op->getBlock();
      }))
    return std::nullopt;
  return form;
}

std::optional<Attention> Attention::of(const KernelBody &body) {
  std::optional<Attention> form =
      body.anchor ? match(body.anchor.getOwner()) : std::nullopt;
  if (!form || body.stages.size() != 3 ||
      !llvm::all_of(body.stages, [&](kernel::StageOp stage) {
        return llvm::is_contained(form->tensors, stage.getResult());
      }))
    return std::nullopt;
  // Other rows than the queries are heads that share their keys.
  llvm::erase(form->output.rows, form->queryLoop);
  form->output.batch.append(form->output.rows);
  form->output.rows = {form->queryLoop};
  return form;
}
