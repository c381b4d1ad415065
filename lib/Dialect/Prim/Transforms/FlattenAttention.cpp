//===- FlattenAttention.cpp - One axis of queries, and one of keys --------===//
//
// Axes are known by their labels in a product. A group of them is merged into
// its first.
//
//===----------------------------------------------------------------------===//

#include "../Canonicalize/Constants.h"
#include "../Canonicalize/Sizes.h"
#include "SpelledSoftmax.h"
#include "TFImport/Dialect/Prim/Builder/Builder.h"
#include "TFImport/Dialect/Prim/Transforms/Passes.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Utils/StructuredOpsUtils.h"
#include "mlir/Interfaces/FunctionInterfaces.h"
#include "mlir/Transforms/RegionUtils.h"

namespace mlir::tfimp::prim {
#define GEN_PASS_DEF_FLATTENATTENTIONPASS
#include "TFImport/Dialect/Prim/Transforms/Passes.h.inc"
} // namespace mlir::tfimp::prim

using namespace mlir;
using namespace mlir::tfimp;
using namespace mlir::tfimp::prim;

/// The most ops between the two products.
static constexpr size_t kMaxOps = 48;

using Labels = SmallVector<int64_t>;
/// The size of each label.
using Sizes = DenseMap<int64_t, Dim>;

namespace {
/// Two products with a softmax between them.
struct Attention {
  ContractOp scores, output;
  /// The first product and all that follows from it, up to the second.
  SetVector<Operation *> ops;
  SpelledSoftmax softmax;
  Value probabilities;
  /// The reads that lead from the logits back to the scores, and from `output`
  /// back to the probabilities.
  SmallVector<OpOperand *> beforeSoftmax, afterSoftmax;
  /// Axes of the scores.
  Labels queries, keys;
};
} // namespace

static ArrayRef<int64_t> getLabels(ContractOp op, unsigned operand) {
  return operand == 0 ? op.getLhsLabels() : op.getRhsLabels();
}

//===----------------------------------------------------------------------===//
// Matching
//===----------------------------------------------------------------------===//

/// Follows the scores, and tells whether they all end in one product.
static bool findOutput(Attention &form) {
  form.ops.insert(form.scores);
  for (size_t i = 0; i < form.ops.size(); ++i) {
    for (Operation *user : form.ops[i]->getUsers()) {
      if (user->getBlock() != form.scores->getBlock() ||
          form.ops.size() > kMaxOps)
        return false;
      if (isa<ContractOp>(user) && (!form.output || form.output == user))
        form.output = cast<ContractOp>(user);
      else if (isa<UnaryOp, BinaryOp, CompareOp, SelectOp, ConvertOp, ReduceOp,
                   BroadcastOp, ReshapeOp>(user))
        form.ops.insert(user);
      else
        return false;
    }
  }
  return bool(form.output);
}

/// Returns the operand of `op` that follows from the scores, if just one does.
static OpOperand *findScoresOperand(const Attention &form, Operation *op) {
  auto found =
      llvm::make_filter_range(op->getOpOperands(), [&](OpOperand &operand) {
        return form.ops.contains(operand.get().getDefiningOp());
      });
  return llvm::hasSingleElement(found) ? &*found.begin() : nullptr;
}

/// Goes back from `tensor` through elementwise ops, and returns where they end.
static Value findPath(const Attention &form, Value tensor,
                      SmallVector<OpOperand *> &path) {
  while (isa<UnaryOp, BinaryOp, SelectOp, ConvertOp>(tensor.getDefiningOp()) &&
         !SpelledSoftmax::match(tensor)) {
    OpOperand *use = findScoresOperand(form, tensor.getDefiningOp());
    if (!use)
      break;
    path.push_back(use);
    tensor = use->get();
  }
  return tensor;
}

/// An infinite logit gives a NaN in its own place under a logarithm, but in all
/// its row once that is rewritten. Tells whether the output is a NaN either
/// way, because nothing drops such a place after the softmax alone.
static bool keepsNaN(const Attention &form) {
  auto isMaskedAlike = [&](OpOperand *after) {
    return llvm::any_of(form.beforeSoftmax, [&](OpOperand *before) {
      auto mask = dyn_cast<SelectOp>(before->getOwner());
      unsigned number = before->getOperandNumber();
      return mask && number == after->getOperandNumber() &&
             mask.getCondition() == after->getOwner()->getOperand(0) &&
             matchUniform(mask->getOperand(3 - number)).value_or(NAN) <= 0 &&
             mask == form.softmax.logits.getDefiningOp();
    });
  };
  return llvm::all_of(form.afterSoftmax, [&](OpOperand *use) {
    Operation *op = use->getOwner();
    if (auto binary = dyn_cast<BinaryOp>(op))
      return binary.getKind() == BinaryKind::Mul;
    if (auto convert = dyn_cast<ConvertOp>(op))
      return isa<FloatType>(convert.getType().getElementType());
    return isa<ContractOp>(op) || (isa<SelectOp>(op) && isMaskedAlike(use));
  });
}

/// Finds the axes to merge, and tells whether each group is whole in any tensor
/// that has some of it.
static bool findAxes(Attention &form) {
  int64_t rank = form.scores.getType().getRank();
  int64_t firstKey = rank - form.softmax.numAxes;
  unsigned keysNumber =
      llvm::is_contained(form.scores.getRhsLabels(), rank - 1) ? 1 : 0;
  unsigned weightsNumber = form.afterSoftmax.front()->getOperandNumber();
  auto isOnlyOn = [&](unsigned operand, int64_t axis) {
    return !llvm::is_contained(getLabels(form.scores, 1 - operand), axis);
  };
  auto getOutputLabel = [&](int64_t axis) {
    return getLabels(form.output, weightsNumber)[axis];
  };

  form.keys = llvm::to_vector(llvm::seq(firstKey, rank));
  for (int64_t axis : form.keys)
    if (!isOnlyOn(keysNumber, axis) ||
        getOutputLabel(axis) < form.output.getType().getRank())
      return false;
  for (int64_t axis : llvm::reverse(llvm::seq(firstKey))) {
    if (!isOnlyOn(1 - keysNumber, axis) ||
        llvm::is_contained(getLabels(form.output, 1 - weightsNumber),
                           getOutputLabel(axis)))
      break;
    form.queries.insert(form.queries.begin(), axis);
  }
  return !form.queries.empty();
}

static std::optional<Attention> matchAttention(ContractOp scores) {
  Attention form{.scores = scores};
  OpOperand *weights =
      findOutput(form) ? findScoresOperand(form, form.output) : nullptr;
  if (!weights)
    return std::nullopt;
  form.afterSoftmax = {weights};
  form.probabilities = findPath(form, weights->get(), form.afterSoftmax);
  std::optional<SpelledSoftmax> softmax =
      SpelledSoftmax::match(form.probabilities);
  if (!softmax || (softmax->numAxes == 1 && !softmax->isLogarithmic))
    return std::nullopt;
  form.softmax = *softmax;
  if (findPath(form, softmax->logits, form.beforeSoftmax) != scores ||
      (softmax->isLogarithmic && !keepsNaN(form)) || !findAxes(form))
    return std::nullopt;
  return form;
}

//===----------------------------------------------------------------------===//
// Merging axes
//===----------------------------------------------------------------------===//

namespace {
/// The groups of labels that become one axis each.
struct Merger {
  bool isAbsorbed(int64_t label) const {
    return llvm::any_of(groups, [&](ArrayRef<int64_t> group) {
      return llvm::is_contained(group.drop_front(), label);
    });
  }

  /// Returns `labels` with the rest of each group moved behind its first.
  Labels arrange(ArrayRef<int64_t> labels) const {
    Labels order;
    for (int64_t label : labels) {
      const Labels *group = llvm::find_if(
          groups, [&](const Labels &found) { return found.front() == label; });
      if (group != groups.end())
        order.append(*group);
      else if (!isAbsorbed(label))
        order.push_back(label);
    }
    return order;
  }

  /// Returns the labels that are left, with no gaps in their numbers.
  Labels mergeLabels(ArrayRef<int64_t> labels) const {
    Labels merged;
    for (int64_t label : labels) {
      if (isAbsorbed(label))
        continue;
      merged.push_back(label);
      for (ArrayRef<int64_t> group : groups)
        merged.back() -= llvm::count_if(
            group.drop_front(), [&](int64_t other) { return other < label; });
    }
    return merged;
  }

  Shape mergeSizes(ArrayRef<int64_t> labels, const Sizes &sizes) const {
    Shape merged;
    for (int64_t label : arrange(labels)) {
      if (isAbsorbed(label))
        merged.back() = merged.back() * sizes.at(label);
      else
        merged.push_back(sizes.at(label));
    }
    return merged;
  }

  Tensor merge(Tensor x, ArrayRef<int64_t> labels, const Sizes &sizes) const;
  /// The inverse of `merge`.
  Tensor split(Tensor x, ArrayRef<int64_t> labels, const Sizes &sizes) const;

  std::array<Labels, 2> groups;
};
} // namespace

static Shape getShape(ArrayRef<int64_t> labels, const Sizes &sizes) {
  Shape shape;
  for (int64_t label : labels)
    shape.push_back(sizes.at(label));
  return shape;
}

/// Puts the axes of `x`, which have the labels `from`, in the order `to`.
static Tensor reorder(Tensor x, ArrayRef<int64_t> from, ArrayRef<int64_t> to) {
  return transpose(x, llvm::map_to_vector(to, [&](int64_t label) -> int64_t {
                     return llvm::find(from, label) - from.begin();
                   }));
}

Tensor Merger::merge(Tensor x, ArrayRef<int64_t> labels,
                     const Sizes &sizes) const {
  x = withShape(x, getShape(labels, sizes));
  return reshape(reorder(x, labels, arrange(labels)),
                 mergeSizes(labels, sizes));
}

Tensor Merger::split(Tensor x, ArrayRef<int64_t> labels,
                     const Sizes &sizes) const {
  Labels order = arrange(labels);
  return reorder(reshape(x, getShape(order, sizes)), order, labels);
}

//===----------------------------------------------------------------------===//
// Rewriting
//===----------------------------------------------------------------------===//

static Labels listAxes(Value tensor) {
  return llvm::to_vector(llvm::seq(getType(tensor).getRank()));
}

namespace {
class Flattener {
public:
  explicit Flattener(Attention &form)
      : form(form), merger{{form.queries, form.keys}},
        b(&form.output->getParentOfType<FunctionOpInterface>().front(),
          form.output.getLoc()) {
    b.getOpBuilder().setInsertionPoint(form.output);
  }

  /// Returns what replaces the second product.
  Value build();

private:
  Tensor buildScores();
  Tensor mergeMask(Value mask);
  Tensor buildPath(Tensor x, ArrayRef<OpOperand *> path);
  Tensor buildSoftmax(Tensor logits);
  Tensor buildOutput(Tensor weights);
  Tensor buildProduct(ContractOp op, ArrayRef<Tensor> operands,
                      const Merger &labels, const Sizes &sizes);

  Attention &form;
  /// For the labels of the first product, which start with the scores' axes.
  Merger merger;
  Sizes scoreSizes;
  TensorBuilder b;
};
} // namespace

/// Gives the `labels` the sizes of a tensor, and keeps any that are static.
static void noteSizes(Sizes &sizes, ArrayRef<int64_t> labels, ShapeRef shape) {
  for (auto [label, size] : llvm::zip_equal(labels, shape))
    if (!sizes.contains(label) || !sizes[label].isConstant())
      sizes[label] = size;
}

Tensor Flattener::buildProduct(ContractOp op, ArrayRef<Tensor> operands,
                               const Merger &labels, const Sizes &sizes) {
  return b.create<ContractOp>(
      op.getType().getElementType(), labels.mergeSizes(listAxes(op), sizes),
      operands[0], operands[1], labels.mergeLabels(op.getLhsLabels()),
      labels.mergeLabels(op.getRhsLabels()));
}

Tensor Flattener::buildScores() {
  ContractOp op = form.scores;
  b.setLoc(op.getLoc());
  TensorList operands = {b.wrap(op.getLhs()), b.wrap(op.getRhs())};
  for (auto [number, operand] : llvm::enumerate(operands))
    noteSizes(scoreSizes, getLabels(op, number), operand.shape());
  for (auto [number, operand] : llvm::enumerate(operands))
    operand = merger.merge(operand, getLabels(op, number), scoreSizes);
  return buildProduct(op, operands, merger, scoreSizes);
}

/// Merges the axes of a tensor like the scores. It is broadcast last, along the
/// merged axes on which it does not vary.
Tensor Flattener::mergeMask(Value mask) {
  Labels axes = listAxes(mask), sourceAxes = axes;
  Tensor source;
  if (Folded constant = matchCompact(mask)) {
    source = b.constant(*constant);
  } else if (auto broadcast = mask.getDefiningOp<BroadcastOp>()) {
    source = b.wrap(broadcast.getInput());
    sourceAxes = llvm::to_vector(broadcast.getAxes());
  } else {
    source = b.wrap(mask);
  }

  Sizes sizes;
  noteSizes(sizes, axes, Shape(axes.size(), 1));
  for (auto [axis, size] : llvm::zip_equal(sourceAxes, source.shape()))
    if (!size.is(1))
      sizes[axis] = scoreSizes[axis];
  source = withShape(source, getShape(sourceAxes, sizes));
  for (ArrayRef<int64_t> group : merger.groups)
    if (!product(getShape(group, sizes)).is(1))
      for (int64_t axis : group)
        sizes[axis] = scoreSizes[axis];
  source = broadcastInDims(source, getShape(axes, sizes), sourceAxes);
  return broadcastTo(merger.merge(source, axes, sizes),
                     merger.mergeSizes(axes, scoreSizes));
}

/// Applies the ops that read along `path` to `x`.
Tensor Flattener::buildPath(Tensor x, ArrayRef<OpOperand *> path) {
  for (OpOperand *use : llvm::reverse(path)) {
    Operation *op = use->getOwner();
    b.setLoc(op->getLoc());
    SmallVector<Value> operands;
    for (OpOperand &operand : op->getOpOperands())
      operands.push_back(
          b.getValue(&operand == use ? x : mergeMask(operand.get())));
    Type type = TensorBuilder::getTensorType(
        getType(op->getResult(0)).getElementType(), x.shape());
    Operation *merged = clone(b.getOpBuilder(), op, type, operands);
    x = b.wrap(merged->getResult(0), x.shape());
  }
  return x;
}

Tensor Flattener::buildSoftmax(Tensor logits) {
  b.setLoc(form.probabilities.getLoc());
  int64_t last = logits.rank() - 1;
  auto spread = [&](Tensor x) {
    return broadcastInDims(x, logits.shape(), llvm::to_vector(llvm::seq(last)));
  };
  Tensor max = reduce(Combiner::Max, logits, last);
  Tensor powers = exp(logits - spread(max));
  Tensor sum = reduce(Combiner::Add, powers, last);
  if (form.softmax.isLogarithmic)
    return powers * spread(exp(max - (log(sum) + max)));
  return powers / spread(sum);
}

Tensor Flattener::buildOutput(Tensor weights) {
  ContractOp op = form.output;
  b.setLoc(op.getLoc());
  unsigned number = form.afterSoftmax.front()->getOperandNumber();
  ArrayRef<int64_t> weightLabels = getLabels(op, number);
  ArrayRef<int64_t> valueLabels = getLabels(op, 1 - number);
  Merger relabelled = merger;
  for (Labels &group : relabelled.groups)
    for (int64_t &label : group)
      label = weightLabels[label];

  Tensor values = b.wrap(op->getOperand(1 - number));
  Sizes sizes;
  noteSizes(sizes, valueLabels, values.shape());
  noteSizes(sizes, weightLabels, getShape(listAxes(form.scores), scoreSizes));
  TensorList operands(2, weights);
  operands[1 - number] = relabelled.merge(values, valueLabels, sizes);
  return relabelled.split(buildProduct(op, operands, relabelled, sizes),
                          listAxes(op), sizes);
}

Value Flattener::build() {
  Tensor x = buildPath(buildScores(), form.beforeSoftmax);
  x = buildPath(buildSoftmax(x), ArrayRef(form.afterSoftmax).drop_front());
  Value result = b.getValue(buildOutput(x));
  return b.hasFailed() ? nullptr : b.relax(result, form.output.getType());
}

namespace {
struct FlattenAttentionPass
    : prim::impl::FlattenAttentionPassBase<FlattenAttentionPass> {
  void runOnOperation() override {
    SmallVector<ContractOp> products;
    getOperation().walk([&](ContractOp op) { products.push_back(op); });
    bool hasMatched = false;
    for (ContractOp op : products) {
      std::optional<Attention> form = matchAttention(op);
      if (!form)
        continue;
      hasMatched = true;
      if (Value result = Flattener(*form).build())
        form->output.replaceAllUsesWith(result);
    }
    // What was replaced has stayed until now, since it may be in that list.
    IRRewriter rewriter(&getContext());
    if (hasMatched)
      (void)runRegionDCE(rewriter, getOperation()->getRegions());
  }
};
} // namespace
