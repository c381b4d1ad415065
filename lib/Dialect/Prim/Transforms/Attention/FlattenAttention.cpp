//===- FlattenAttention.cpp - One axis of queries, and one of keys --------===//

#include "../../Canonicalize/Constants.h"
#include "../../Canonicalize/Sizes.h"
#include "AxisMerger.h"
#include "SpelledAttention.h"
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

/// Bounds how much of what makes a mask is built again.
static constexpr int kMaxMaskDepth = 6;

static Labels listAxes(Value tensor) {
  return llvm::to_vector(llvm::seq(getType(tensor).getRank()));
}

namespace {
class Flattener {
public:
  explicit Flattener(SpelledAttention &form)
      : form(form), merger({form.queries, form.keys}),
        b(&form.output->getParentOfType<FunctionOpInterface>().front(),
          form.output.getLoc()) {
    b.getOpBuilder().setInsertionPoint(form.output);
  }

  /// Returns what replaces the second product.
  Value build();

private:
  Tensor buildScores();
  Tensor mergeMask(Value mask, ArrayRef<int64_t> axes, int depth);
  Tensor rebuild(Operation *op, ShapeRef shape,
                 function_ref<Tensor(OpOperand &)> getOperand);
  Tensor buildPath(Tensor x, ArrayRef<OpOperand *> path);
  Tensor buildSoftmax(Tensor logits);
  Tensor buildOutput(Tensor weights);
  Tensor buildProduct(ContractOp op, ArrayRef<Tensor> operands,
                      const AxisMerger &labels, const LabelSizes &sizes);

  SpelledAttention &form;
  /// For the labels of the first product, which start with the scores' axes.
  AxisMerger merger;
  LabelSizes scoreSizes;
  TensorBuilder b;
};
} // namespace

/// Gives the `labels` the sizes of a tensor, and keeps any that are static.
static void noteSizes(LabelSizes &sizes, ArrayRef<int64_t> labels,
                      ShapeRef shape) {
  for (auto [label, size] : llvm::zip_equal(labels, shape))
    if (!sizes.contains(label) || !sizes[label].isConstant())
      sizes[label] = size;
}

Tensor Flattener::buildProduct(ContractOp op, ArrayRef<Tensor> operands,
                               const AxisMerger &labels,
                               const LabelSizes &sizes) {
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

/// Merges a tensor that is read beside the scores, along their `axes`. A merged
/// axis on which it does not vary gets the size 1.
Tensor Flattener::mergeMask(Value mask, ArrayRef<int64_t> axes, int depth) {
  Operation *op = mask.getDefiningOp();
  Folded constant = matchCompact(mask);
  if (auto broadcast = dyn_cast_if_present<BroadcastOp>(op);
      broadcast && !constant)
    return mergeMask(
        broadcast.getInput(),
        llvm::map_to_vector(broadcast.getAxes(),
                            [&](int64_t axis) { return axes[axis]; }),
        depth);

  Labels all = listAxes(form.scores);
  Tensor source = constant ? b.constant(*constant) : b.wrap(mask);
  LabelSizes sizes;
  noteSizes(sizes, all, Shape(all.size(), 1));
  for (auto [axis, size] : llvm::zip_equal(axes, source.shape()))
    if (!size.is(1))
      sizes[axis] = scoreSizes[axis];
  source = withShape(source, getLabelledShape(axes, sizes));
  int numVarying = 0;
  for (const Labels &group : {form.queries, form.keys}) {
    if (product(getLabelledShape(group, sizes)).is(1))
      continue;
    ++numVarying;
    for (int64_t axis : group)
      sizes[axis] = scoreSizes[axis];
  }

  // If it joins a mask of the queries and one of the keys, each is merged while
  // it is small.
  if (numVarying == 2 && depth < kMaxMaskDepth &&
      isa_and_present<UnaryOp, BinaryOp, CompareOp, SelectOp, ConvertOp>(op))
    return rebuild(op, merger.mergeSizes(all, sizes), [&](OpOperand &operand) {
      return mergeMask(operand.get(), axes, depth + 1);
    });
  return merger.merge(
      broadcastInDims(source, getLabelledShape(all, sizes), axes), all, sizes);
}

/// Builds an elementwise op again, on operands that broadcast to `shape`.
Tensor Flattener::rebuild(Operation *op, ShapeRef shape,
                          function_ref<Tensor(OpOperand &)> getOperand) {
  SmallVector<Value> operands;
  for (OpOperand &operand : op->getOpOperands())
    operands.push_back(b.getValue(broadcastTo(getOperand(operand), shape)));
  if (b.hasFailed())
    return b.giveUp();
  Type type = TensorBuilder::getTensorType(
      getType(op->getResult(0)).getElementType(), shape);
  return b.wrap(clone(b.getOpBuilder(), op, type, operands)->getResult(0),
                shape);
}

/// Applies the ops that read along `path` to `x`.
Tensor Flattener::buildPath(Tensor x, ArrayRef<OpOperand *> path) {
  for (OpOperand *use : llvm::reverse(path)) {
    b.setLoc(use->getOwner()->getLoc());
    x = rebuild(use->getOwner(), x.shape(), [&](OpOperand &operand) {
      return &operand == use
                 ? x
                 : mergeMask(operand.get(), listAxes(form.scores), /*depth=*/0);
    });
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
  auto relabel = [&](ArrayRef<int64_t> axes) {
    return llvm::map_to_vector(
        axes, [&](int64_t axis) { return weightLabels[axis]; });
  };
  AxisMerger relabelled({relabel(form.queries), relabel(form.keys)});

  Tensor values = b.wrap(op->getOperand(1 - number));
  LabelSizes sizes;
  noteSizes(sizes, valueLabels, values.shape());
  noteSizes(sizes, weightLabels,
            getLabelledShape(listAxes(form.scores), scoreSizes));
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
      std::optional<SpelledAttention> form = SpelledAttention::match(op);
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
