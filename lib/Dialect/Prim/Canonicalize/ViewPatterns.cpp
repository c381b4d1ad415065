//===- ViewPatterns.cpp - Ops that only move elements ---------------------===//
//
// A reshape or a transpose between two ops can keep them out of one kernel.
// These patterns merge such views, absorb them, or move them later.
//
//===----------------------------------------------------------------------===//

#include "Constants.h"
#include "Patterns.h"
#include "Sizes.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "mlir/IR/IRMapping.h"

using namespace mlir;
using namespace mlir::tfimp;
using namespace mlir::tfimp::prim;

using Axes = SmallVector<int64_t>;

/// Returns `table[i]` for each `i` in `indices`.
static Axes lookUp(ArrayRef<int64_t> table, ArrayRef<int64_t> indices) {
  return llvm::map_to_vector(indices, [&](int64_t i) { return table[i]; });
}

//===----------------------------------------------------------------------===//
// Chains
//===----------------------------------------------------------------------===//

static LogicalResult mergeReshapes(ReshapeOp op, PatternRewriter &rewriter) {
  auto inner = op.getInput().getDefiningOp<ReshapeOp>();
  if (!inner)
    return failure();
  // Static counts can differ after a check that always fails.
  RankedTensorType source = inner.getInput().getType();
  if (source.hasStaticShape() && op.getType().hasStaticShape() &&
      source.getNumElements() != op.getType().getNumElements())
    return failure();
  rewriter.modifyOpInPlace(
      op, [&] { op.getInputMutable().assign(inner.getInput()); });
  return success();
}

static LogicalResult mergeTransposes(TransposeOp op,
                                     PatternRewriter &rewriter) {
  auto inner = op.getInput().getDefiningOp<TransposeOp>();
  if (!inner)
    return failure();
  rewriter.replaceOpWithNewOp<TransposeOp>(
      op, op.getType(), inner.getInput(),
      lookUp(inner.getPermutation(), op.getPermutation()));
  return success();
}

/// Returns the axis of the result of `view` that each axis of its input
/// becomes, if the op does no more than place those in order among new ones.
static std::optional<Axes> getPlacement(Operation *view) {
  if (auto broadcast = dyn_cast_if_present<BroadcastOp>(view)) {
    // The 1 that a later broadcast repeats has to be static in the input.
    for (auto [axis, size] : llvm::zip(
             broadcast.getAxes(), broadcast.getInput().getType().getShape()))
      if (broadcast.getType().getDimSize(axis) == 1 && size != 1)
        return std::nullopt;
    return Axes(broadcast.getAxes());
  }
  auto reshape = dyn_cast_if_present<ReshapeOp>(view);
  if (!reshape)
    return std::nullopt;
  Value input = reshape.getInput();
  Axes axes;
  for (auto [axis, size] : llvm::enumerate(reshape.getType().getShape())) {
    int64_t next = axes.size();
    if (next < getType(input).getRank() &&
        size == getType(input).getDimSize(next) &&
        haveSameSize(input, next, reshape, axis))
      axes.push_back(axis);
    else if (size != 1)
      return std::nullopt;
  }
  if (axes.size() != getType(input).getRank())
    return std::nullopt;
  return axes;
}

static LogicalResult mergeIntoBroadcast(BroadcastOp op,
                                        PatternRewriter &rewriter) {
  Operation *inner = op.getInput().getDefiningOp();
  std::optional<Axes> axes = getPlacement(inner);
  if (!axes)
    return failure();
  rewriter.replaceOpWithNewOp<BroadcastOp>(
      op, op.getType(), inner->getOperand(0), lookUp(op.getAxes(), *axes),
      op.getSizes());
  return success();
}

static LogicalResult broadcastIota(BroadcastOp op, PatternRewriter &rewriter) {
  auto iota = op.getInput().getDefiningOp<IotaOp>();
  if (!iota || iota.getType().getDimSize(iota.getAxis()) == 1)
    return failure();
  rewriter.replaceOpWithNewOp<IotaOp>(
      op, op.getType(), op.getAxes()[iota.getAxis()], op.getSizes());
  return success();
}

static LogicalResult transposeBroadcast(TransposeOp op,
                                        PatternRewriter &rewriter) {
  auto inner = op.getInput().getDefiningOp<BroadcastOp>();
  if (!inner)
    return failure();
  Axes axes =
      lookUp(invertPermutationVector(op.getPermutation()), inner.getAxes());
  if (!llvm::is_sorted(axes))
    return failure();
  rewriter.replaceOpWithNewOp<BroadcastOp>(op, op.getType(), inner.getInput(),
                                           axes,
                                           buildDynamicSizes(rewriter, op));
  return success();
}

static LogicalResult reshapeBroadcastScalar(ReshapeOp op,
                                            PatternRewriter &rewriter) {
  auto inner = op.getInput().getDefiningOp<BroadcastOp>();
  if (!inner || !inner.getAxes().empty())
    return failure();
  rewriter.replaceOpWithNewOp<BroadcastOp>(op, op.getType(), inner.getInput(),
                                           Axes(), op.getSizes());
  return success();
}

/// Under `vmap`, JAX's softmax transposes the logits and their maxima apart.
/// Reducing the transposed logits leaves one view, outside the softmax.
static LogicalResult reduceTransposedRows(TransposeOp op,
                                          PatternRewriter &rewriter) {
  auto reduce = op.getInput().getDefiningOp<ReduceOp>();
  int64_t last = op.getType().getRank();
  if (!reduce || !reduce->hasOneUse() || reduce.getAxes() != ArrayRef(last) ||
      !reduce.getInput().hasNUses(2))
    return failure();
  Axes permutation(op.getPermutation());
  permutation.push_back(last);
  for (Operation *user : reduce.getInput().getUsers()) {
    auto rows = dyn_cast<TransposeOp>(user);
    if (!rows || rows.getPermutation() != ArrayRef(permutation) ||
        rows->getBlock() != op->getBlock())
      continue;
    if (op->isBeforeInBlock(rows))
      rewriter.moveOpBefore(rows, op);
    rewriter.replaceOp(op, ReduceOp::create(rewriter, reduce.getLoc(),
                                            op.getType(), reduce.getCombiner(),
                                            rows, reduce.getAxes()));
    return success();
  }
  return failure();
}

/// Tells whether all of the input of `op` is evidently in its result.
static bool keepsInput(PadOp op) {
  RankedTensorType input = op.getInput().getType();
  return llvm::all_of(llvm::seq(input.getRank()), [&](int64_t axis) {
    std::optional<int64_t> offset = getConstantIntValue(op.getOffsets()[axis]);
    if (!offset || *offset < 0)
      return false;
    if (input.isDynamicDim(axis) || op.getType().isDynamicDim(axis))
      return *offset == 0 && haveSameSize(op.getInput(), axis, op, axis);
    return *offset <= op.getType().getDimSize(axis) - input.getDimSize(axis);
  });
}

/// The driver makes equal constants one value.
static LogicalResult mergePads(PadOp op, PatternRewriter &rewriter) {
  auto inner = op.getInput().getDefiningOp<PadOp>();
  if (!inner || inner.getValue() != op.getValue() || !keepsInput(inner))
    return failure();
  SmallVector<Value> offsets;
  for (auto [first, second] : llvm::zip(inner.getOffsets(), op.getOffsets()))
    offsets.push_back(
        rewriter.createOrFold<arith::AddIOp>(op.getLoc(), first, second));
  rewriter.replaceOpWithNewOp<PadOp>(op, op.getType(), inner.getInput(),
                                     op.getValue(), offsets, op.getSizes());
  return success();
}

//===----------------------------------------------------------------------===//
// Contractions
//===----------------------------------------------------------------------===//

static LogicalResult absorbOperandTransposes(ContractOp op,
                                             PatternRewriter &rewriter) {
  auto absorb = [](Value operand, ArrayRef<int64_t> labels) {
    auto transpose = operand.getDefiningOp<TransposeOp>();
    if (!transpose)
      return std::pair(operand, Axes(labels));
    return std::pair<Value, Axes>(
        transpose.getInput(),
        lookUp(labels, invertPermutationVector(transpose.getPermutation())));
  };
  auto [lhs, lhsLabels] = absorb(op.getLhs(), op.getLhsLabels());
  auto [rhs, rhsLabels] = absorb(op.getRhs(), op.getRhsLabels());
  if (lhs == op.getLhs() && rhs == op.getRhs())
    return failure();
  rewriter.replaceOpWithNewOp<ContractOp>(op, op.getType(), lhs, rhs, lhsLabels,
                                          rhsLabels);
  return success();
}

/// A batch of matrix products gives weights a leading axis of size 1. Without
/// it they are the same constant as for their other readers, such as a gather.
static LogicalResult dropUnitBatch(ContractOp op, PatternRewriter &rewriter) {
  RankedTensorType type = op.getRhs().getType();
  if (type.getRank() < 3 || type.getDimSize(0) != 1 ||
      !op.getRhs().getDefiningOp<ConstantOp>())
    return failure();
  int64_t label = op.getRhsLabels().front();
  if (label >= op.getType().getRank() ||
      !llvm::is_contained(op.getLhsLabels(), label))
    return failure();
  Value rhs = ReshapeOp::create(rewriter, op.getLoc(),
                                type.clone(type.getShape().drop_front()),
                                op.getRhs(), ValueRange());
  rewriter.replaceOpWithNewOp<ContractOp>(op, op.getType(), op.getLhs(), rhs,
                                          op.getLhsLabels(),
                                          op.getRhsLabels().drop_front());
  return success();
}

/// Tells whether a batch of products can end its result with the axis `label`
/// at no cost. That takes its operands in the other order, and is free if the
/// right one has to be transposed in each call anyway. Keras's attention gets
/// its scores so, and JAX's its result.
static bool maySwapOperands(ContractOp contract, int64_t label) {
  ArrayRef<int64_t> lhs = contract.getLhsLabels();
  ArrayRef<int64_t> rhs = contract.getRhsLabels();
  int64_t rank = contract.getType().getRank();
  auto isBatch = [&](int64_t own) {
    return own < rank && llvm::is_contained(rhs, own);
  };
  return llvm::any_of(lhs, isBatch) && !llvm::is_contained(rhs, label) &&
         rhs.back() >= rank && !contract.getLhs().getDefiningOp<ConstantOp>() &&
         !contract.getRhs().getDefiningOp<ConstantOp>();
}

/// Kernels put their vectors along the last axis, so that mostly has to stay.
static LogicalResult absorbResultTranspose(TransposeOp op,
                                           PatternRewriter &rewriter) {
  auto contract = op.getInput().getDefiningOp<ContractOp>();
  int64_t rank = op.getType().getRank();
  if (!contract || !contract->hasOneUse() || rank == 0)
    return failure();
  int64_t last = op.getPermutation().back();
  if (last != rank - 1 && !maySwapOperands(contract, last))
    return failure();
  Axes inverse = invertPermutationVector(op.getPermutation());
  auto relabel = [&](ArrayRef<int64_t> labels) {
    return llvm::map_to_vector(labels, [&](int64_t label) {
      return label < rank ? inverse[label] : label;
    });
  };
  Value lhs = contract.getLhs(), rhs = contract.getRhs();
  Axes lhsLabels = relabel(contract.getLhsLabels());
  Axes rhsLabels = relabel(contract.getRhsLabels());
  // The columns stay on the right.
  if (last != rank - 1) {
    std::swap(lhs, rhs);
    std::swap(lhsLabels, rhsLabels);
  }
  rewriter.setInsertionPoint(contract);
  rewriter.replaceOp(op, ContractOp::create(rewriter, contract.getLoc(),
                                            op.getType(), lhs, rhs, lhsLabels,
                                            rhsLabels));
  return success();
}

/// A language model computes the logits of all its tokens, and then takes those
/// of the last. Only those rows need to be multiplied.
static LogicalResult sliceRowsFirst(SliceOp op, PatternRewriter &rewriter) {
  auto contract = op.getInput().getDefiningOp<ContractOp>();
  auto isOne = [](Value stride) { return isOneInteger(stride); };
  if (!contract || !contract->hasOneUse() ||
      contract->getBlock() != op->getBlock() ||
      !llvm::all_of(op.getStrides(), isOne))
    return failure();
  RankedTensorType type = op.getType(), lhsType = contract.getLhs().getType();
  ArrayRef<int64_t> rhsLabels = contract.getRhsLabels();
  for (int64_t label : rhsLabels)
    if (label < type.getRank() &&
        (type.isDynamicDim(label) ||
         type.getDimSize(label) != contract.getType().getDimSize(label)))
      return failure();

  ImplicitLocOpBuilder b(op.getLoc(), rewriter);
  Axes shape(lhsType.getShape());
  SmallVector<Value> sizes;
  SmallVector<Value> offsets(shape.size(),
                             arith::ConstantIndexOp::create(b, 0));
  SmallVector<Value> strides(shape.size(),
                             arith::ConstantIndexOp::create(b, 1));
  for (auto [axis, label] : llvm::enumerate(contract.getLhsLabels())) {
    if (llvm::is_contained(rhsLabels, label)) {
      if (lhsType.isDynamicDim(axis))
        sizes.push_back(DimOp::create(b, contract.getLhs(), axis));
      continue;
    }
    offsets[axis] = op.getOffsets()[label];
    shape[axis] = type.getDimSize(label);
    if (type.isDynamicDim(label))
      sizes.push_back(op.getSizes()[type.getDynamicDimIndex(label)]);
  }
  Value rows = SliceOp::create(b, lhsType.clone(shape), contract.getLhs(),
                               offsets, strides, sizes);
  rewriter.replaceOp(op, ContractOp::create(rewriter, contract.getLoc(), type,
                                            rows, contract.getRhs(),
                                            contract.getLhsLabels(),
                                            contract.getRhsLabels()));
  return success();
}

/// `tensordot` flattens its operand's leading axes for a product of matrices,
/// and restores them afterwards. A contraction can keep them.
static LogicalResult absorbFlattening(ReshapeOp op, PatternRewriter &rewriter) {
  auto contract = op.getInput().getDefiningOp<ContractOp>();
  if (!contract || !contract->hasOneUse() ||
      contract->getBlock() != op->getBlock() ||
      !contract.getLhs().getDefiningOp<ReshapeOp>())
    return failure();
  ArrayRef<int64_t> lhsLabels = contract.getLhsLabels();
  ArrayRef<int64_t> rhsLabels = contract.getRhsLabels();
  if (contract.getType().getRank() != 2 || lhsLabels.size() != 2 ||
      rhsLabels.size() != 2 || lhsLabels[0] != 0 || lhsLabels[1] < 2 ||
      llvm::is_contained(rhsLabels, 0))
    return failure();
  Axes shape(op.getType().getShape());
  int64_t columns = contract.getType().getDimSize(1);
  int64_t depth = contract.getLhs().getType().getDimSize(1);
  if (shape.empty() || shape.back() != columns || columns < 1 || depth < 1)
    return failure();

  int64_t rank = shape.size();
  shape.back() = depth;
  Value lhs =
      ReshapeOp::create(rewriter, contract.getLoc(), op.getType().clone(shape),
                        contract.getLhs(), op.getSizes());
  Axes newLhsLabels = llvm::to_vector(llvm::seq(rank - 1));
  newLhsLabels.push_back(rank);
  Axes newRhsLabels = llvm::map_to_vector(
      rhsLabels, [&](int64_t label) { return label == 1 ? rank - 1 : rank; });
  rewriter.replaceOp(
      op, ContractOp::create(rewriter, contract.getLoc(), op.getType(), lhs,
                             contract.getRhs(), newLhsLabels, newRhsLabels));
  return success();
}

//===----------------------------------------------------------------------===//
// Elementwise ops
//===----------------------------------------------------------------------===//

static bool isElementwise(Operation *op) {
  return isa<PrimDialect>(op->getDialect()) &&
         op->hasTrait<OpTrait::SameOperandsAndResultShape>();
}

/// Tells whether two views do the same to their inputs.
static bool isSameView(Operation *view, Operation *other) {
  if (!other || view->getName() != other->getName())
    return false;
  Value input = view->getOperand(0);
  Value otherInput = other->getOperand(0);
  if (getType(input).getShape() != getType(otherInput).getShape())
    return false;
  if (auto transpose = dyn_cast<TransposeOp>(view))
    return transpose.getPermutation() ==
           cast<TransposeOp>(other).getPermutation();
  return llvm::all_of(llvm::seq(getType(input).getRank()), [&](int64_t axis) {
    return haveSameSize(input, axis, otherInput, axis);
  });
}

/// Returns the axes of the input of `view` that become the `axes` of its
/// result, if there are such and they keep their order.
static std::optional<Axes> traceAxes(Operation *view, ArrayRef<int64_t> axes) {
  if (auto transpose = dyn_cast<TransposeOp>(view)) {
    Axes traced = lookUp(transpose.getPermutation(), axes);
    return llvm::is_sorted(traced) ? std::optional(traced) : std::nullopt;
  }
  ArrayRef<int64_t> from = getType(view->getOperand(0)).getShape();
  ArrayRef<int64_t> to = getType(view->getResult(0)).getShape();
  size_t trailing = axes.empty() ? 0 : to.size() - axes.front();
  if (trailing > from.size() ||
      from.take_back(trailing) != to.take_back(trailing) ||
      ShapedType::isDynamicShape(to.take_back(trailing)))
    return std::nullopt;
  int64_t shift = int64_t(from.size()) - int64_t(to.size());
  return llvm::map_to_vector(axes, [&](int64_t axis) { return axis + shift; });
}

namespace {
/// Moves an elementwise op before a view of one operand, if it is the only user
/// of that view and each other operand is the same view or is broadcast.
struct HoistBeforeView
    : OpTraitRewritePattern<OpTrait::SameOperandsAndResultShape> {
  using OpTraitRewritePattern::OpTraitRewritePattern;

  LogicalResult matchAndRewrite(Operation *op,
                                PatternRewriter &rewriter) const override {
    if (!isElementwise(op))
      return failure();
    for (Value operand : op->getOperands()) {
      Operation *view = operand.getDefiningOp();
      if (isa_and_present<ReshapeOp, TransposeOp>(view) && joins(op, view) &&
          succeeded(hoist(op, view, rewriter)))
        return success();
    }
    return failure();
  }

private:
  /// Tells whether `view` is all that parts `op` from a computation.
  static bool joins(Operation *op, Operation *view) {
    Operation *producer = view->getOperand(0).getDefiningOp();
    return producer && producer->getBlock() == op->getBlock() &&
           (isa<ContractOp, ConvolutionOp, WindowOp>(producer) ||
            isElementwise(producer)) &&
           // Transposes go on regardless, to meet their inverses.
           (producer->hasOneUse() || isa<TransposeOp>(view)) &&
           getType(view->getResult(0)).getShape() ==
               getType(op->getResult(0)).getShape() &&
           isOnlyUsedBy(view, op);
  }

  static bool isOnlyUsedBy(Operation *view, Operation *op) {
    return llvm::all_of(view->getUsers(),
                        [&](Operation *user) { return user == op; });
  }

  static LogicalResult hoist(Operation *op, Operation *view,
                             PatternRewriter &rewriter) {
    auto canFollow = [&](Value operand) {
      auto broadcast = operand.getDefiningOp<BroadcastOp>();
      return isSameView(view, operand.getDefiningOp()) ||
             (broadcast && traceAxes(view, broadcast.getAxes())) ||
             isSplat(operand);
    };
    if (!llvm::all_of(op->getOperands(), canFollow))
      return failure();

    Value source = view->getOperand(0);
    auto likeSource = [&](Value tensor) {
      return getType(tensor).clone(getType(source).getShape());
    };
    IRMapping mapping;
    for (Value operand : op->getOperands()) {
      Operation *producer = operand.getDefiningOp();
      if (isSameView(view, producer)) {
        mapping.map(operand, producer->getOperand(0));
        continue;
      }
      Value input;
      Axes axes;
      if (auto broadcast = dyn_cast<BroadcastOp>(producer)) {
        input = broadcast.getInput();
        axes = *traceAxes(view, broadcast.getAxes());
      } else {
        input = ConstantOp::create(rewriter, producer->getLoc(),
                                   matchCompact(operand)->reshape({}).toAttr());
      }
      mapping.map(operand,
                  BroadcastOp::create(rewriter, producer->getLoc(),
                                      likeSource(operand), input, axes,
                                      buildDynamicSizes(rewriter, source)));
    }
    Value result = op->getResult(0);
    Value hoisted = rewriter.clone(*op, mapping)->getResult(0);
    hoisted.setType(likeSource(result));
    Operation *moved = rewriter.clone(*view);
    moved->setOperand(0, hoisted);
    moved->getResult(0).setType(result.getType());
    rewriter.replaceOp(op, moved);
    return success();
  }

  static bool isSplat(Value tensor) {
    auto constant = tensor.getDefiningOp<ConstantOp>();
    return constant && isa<SplatElementsAttr>(constant.getValue()) &&
           !constant.getValue().empty();
  }
};
} // namespace

void prim::populateViewPatterns(RewritePatternSet &patterns) {
  patterns.add(mergeReshapes)
      .add(mergeTransposes)
      .add(mergeIntoBroadcast)
      .add(broadcastIota)
      .add(transposeBroadcast)
      .add(reshapeBroadcastScalar)
      .add(reduceTransposedRows)
      .add(mergePads)
      .add(absorbOperandTransposes)
      .add(dropUnitBatch)
      .add(absorbResultTranspose)
      .add(sliceRowsFirst)
      .add(absorbFlattening)
      .add<HoistBeforeView>(patterns.getContext());
}
