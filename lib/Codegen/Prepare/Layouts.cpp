//===- Layouts.cpp - Channels last, and weights in place ------------------===//
//
// The schedules put the lanes along the channels. So a convolution or a pooling
// with channels first becomes one with channels last, between two
// transpositions. The second then sinks through the ops that read it, until it
// cancels against the first of the next layer.
//
//===----------------------------------------------------------------------===//

#include "Steps.h"
#include "TFImport/Codegen/Analysis/LinalgForms.h"
#include "TFImport/Codegen/Analysis/LinalgStage.h"
#include "TFImport/Dialect/Prim/Literal.h"

#include "mlir/Dialect/Linalg/Transforms/Transforms.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace mlir::tfimp;
using namespace mlir::tfimp::prepare;
using linalg::GenericOp;

/// Axis `i` of a transposed tensor is axis `permutation[i]` of the original.
using Permutation = SmallVector<int64_t>;

namespace {

/// An axis of an image that a window slides along.
struct WindowAxis {
  int64_t axis;
  /// The loops over the positions of the window, and over its taps.
  unsigned positionLoop, tapLoop;
};

/// A transposition of a tensor, which is where that tensor is computed.
struct Transposed {
  Value tensor;
  Permutation permutation;
};

class LayoutRewriter {
public:
  explicit LayoutRewriter(MLIRContext *context) : rewriter(context) {}
  void visit(Operation *op);

private:
  Value foldTransposition(Value tensor, ArrayRef<int64_t> permutation);
  Value transpose(Value tensor, ArrayRef<int64_t> permutation);
  Value restore(Value transposed, ArrayRef<int64_t> permutation);
  void permuteOperand(GenericOp op, OpOperand &operand,
                      ArrayRef<int64_t> permutation);
  void permuteResult(GenericOp op, ArrayRef<int64_t> permutation);

  void moveChannelsLast(GenericOp op, ArrayRef<WindowAxis> windows);
  void orderFilter(GenericOp op);
  void rewrite(GenericOp op);
  void rewrite(tensor::PadOp op);
  void rewrite(tensor::ConcatOp op);

  IRRewriter rewriter;
  /// The tensors that `restore` has made, and what it made them from.
  DenseMap<Value, Transposed> restored;
  /// Transposed weights, by the original and the permutation.
  DenseMap<std::pair<Value, Attribute>, ElementsAttr> foldedWeights;
};

} // namespace

//===----------------------------------------------------------------------===//
// Transposing
//===----------------------------------------------------------------------===//

/// Returns the constant that `tensor` is a reshape of, if any.
static arith::ConstantOp findConstant(Value tensor) {
  while (isReshape(tensor.getDefiningOp()))
    tensor = tensor.getDefiningOp()->getOperand(0);
  return tensor.getDefiningOp<arith::ConstantOp>();
}

/// Returns the transposition as a constant, or null. Only constant weights are
/// packed or transformed at compile time.
Value LayoutRewriter::foldTransposition(Value tensor,
                                        ArrayRef<int64_t> permutation) {
  auto type = cast<RankedTensorType>(tensor.getType());
  arith::ConstantOp constant = findConstant(tensor);
  if (!constant || !type.hasStaticShape() ||
      !isa<Float32Type, Float64Type>(type.getElementType()))
    return nullptr;
  ElementsAttr &folded =
      foldedWeights[{tensor, rewriter.getDenseI64ArrayAttr(permutation)}];
  if (!folded) {
    std::optional<prim::Literal> literal =
        prim::Literal::fromAttr(constant.getValue());
    if (!literal || literal->getNumElements() != type.getNumElements())
      return nullptr;
    folded = literal->reshape(type.getShape()).transpose(permutation).toAttr();
  }
  return arith::ConstantOp::create(rewriter, tensor.getLoc(), folded);
}

Value LayoutRewriter::transpose(Value tensor, ArrayRef<int64_t> permutation) {
  if (isIdentityPermutation(permutation))
    return tensor;
  if (auto found = restored.find(tensor);
      found != restored.end() && permutation.equals(found->second.permutation))
    return found->second.tensor;
  if (Value constant = foldTransposition(tensor, permutation))
    return constant;

  Location loc = tensor.getLoc();
  auto type = cast<RankedTensorType>(tensor.getType());
  SmallVector<Value> sizes;
  for (int64_t axis : permutation)
    if (type.isDynamicDim(axis))
      sizes.push_back(tensor::DimOp::create(rewriter, loc, tensor, axis));
  Value empty = tensor::EmptyOp::create(
      rewriter, loc, type.clone(applyPermutation(type.getShape(), permutation)),
      sizes);
  if (tensor.getDefiningOp<tensor::EmptyOp>())
    return empty;
  if (auto fill = tensor.getDefiningOp<linalg::FillOp>())
    return linalg::FillOp::create(rewriter, loc, fill.value(), empty).result();

  Value result =
      buildElementwise(rewriter, loc, tensor, empty,
                       [](OpBuilder &, ValueRange read) { return read[0]; });
  setIndexingMaps(result.getDefiningOp<GenericOp>(),
                  {AffineMap::getPermutationMap(
                       invertPermutationVector(permutation), loc.getContext()),
                   rewriter.getMultiDimIdentityMap(permutation.size())});
  return result;
}

/// Returns the tensor that `permutation` transposes to `transposed`.
Value LayoutRewriter::restore(Value transposed, ArrayRef<int64_t> permutation) {
  Value original = transpose(transposed, invertPermutationVector(permutation));
  restored[original] = {transposed, Permutation(permutation)};
  return original;
}

void LayoutRewriter::permuteOperand(GenericOp op, OpOperand &operand,
                                    ArrayRef<int64_t> permutation) {
  rewriter.setInsertionPoint(op);
  operand.set(transpose(operand.get(), permutation));
  SmallVector<AffineMap> maps = op.getIndexingMapsArray();
  AffineMap &map = maps[operand.getOperandNumber()];
  map = AffineMap::get(map.getNumDims(), 0,
                       applyPermutation(map.getResults(), permutation),
                       op.getContext());
  setIndexingMaps(op, maps);
}

void LayoutRewriter::permuteResult(GenericOp op,
                                   ArrayRef<int64_t> permutation) {
  if (isIdentityPermutation(permutation))
    return;
  Value result = op.getResult(0);
  auto uses = llvm::to_vector(llvm::make_pointer_range(result.getUses()));
  permuteOperand(op, *op.getDpsInitOperand(0), permutation);
  result.setType(op.getDpsInits().front().getType());
  moveLoopsFirst(op, getResultLoops(op));
  rewriter.setInsertionPointAfter(op);
  Value original = restore(result, permutation);
  for (OpOperand *use : uses)
    use->set(original);
}

//===----------------------------------------------------------------------===//
// Convolutions and pooling
//===----------------------------------------------------------------------===//

/// Returns the axes of the first input that are indexed by one parallel loop
/// and one reduction loop together.
static SmallVector<WindowAxis> findWindowAxes(GenericOp op) {
  SmallVector<WindowAxis> windows;
  if (op.getNumDpsInputs() != 2 || !isReduction(op))
    return windows;
  SmallVector<utils::IteratorType> iterators = op.getIteratorTypesArray();
  AffineMap map = op.getMatchingIndexingMap(op.getDpsInputOperand(0));
  for (auto [axis, index] : llvm::enumerate(map.getResults())) {
    SmallVector<unsigned> positions, taps;
    for (auto [loop, iterator] : llvm::enumerate(iterators))
      if (index.isFunctionOfDim(loop))
        (linalg::isParallelIterator(iterator) ? positions : taps)
            .push_back(loop);
    if (positions.size() == 1 && taps.size() == 1)
      windows.push_back({int64_t(axis), positions.front(), taps.front()});
  }
  return windows;
}

/// Returns the order that puts `spatial` right after the first other axis.
static Permutation getChannelsLastOrder(int64_t rank,
                                        ArrayRef<int64_t> spatial) {
  Permutation order =
      llvm::filter_to_vector(llvm::seq(rank), [&](int64_t axis) {
        return !llvm::is_contained(spatial, axis);
      });
  order.insert(order.empty() ? order.end() : std::next(order.begin()),
               spatial.begin(), spatial.end());
  return order;
}

void LayoutRewriter::moveChannelsLast(GenericOp op,
                                      ArrayRef<WindowAxis> windows) {
  OpOperand &image = *op.getDpsInputOperand(0);
  // Before the spatial axes come the batch, the groups and the channels. A
  // pooling has no groups: with more such axes, it slides along its channels.
  int64_t numLeading = op.getRank(&image) - windows.size();
  if (windows.front().axis != numLeading || numLeading < 2 ||
      (numLeading > 2 && !isSumOfProducts(op)))
    return;
  SmallVector<unsigned> resultLoops = getResultLoops(op);
  SetVector<int64_t> imageAxes, resultAxes;
  for (const WindowAxis &window : windows) {
    imageAxes.insert(window.axis);
    resultAxes.insert(llvm::find(resultLoops, window.positionLoop) -
                      resultLoops.begin());
  }
  permuteOperand(
      op, image,
      getChannelsLastOrder(op.getRank(&image), imageAxes.getArrayRef()));
  permuteResult(
      op, getChannelsLastOrder(resultLoops.size(), resultAxes.getArrayRef()));
}

/// Orders the loops of a convolution as (result..., taps..., in), and the axes
/// of its filter as (taps..., in, out...).
void LayoutRewriter::orderFilter(GenericOp op) {
  OpOperand &filter = *op.getDpsInputOperand(1);
  if (!op.getMatchingIndexingMap(&filter).isProjectedPermutation())
    return;
  SetVector<unsigned> loops(llvm::from_range, getResultLoops(op));
  unsigned numResultLoops = loops.size();
  for (const WindowAxis &window : findWindowAxes(op))
    loops.insert(window.tapLoop);
  moveLoopsFirst(op, loops.getArrayRef());

  AffineMap map = op.getMatchingIndexingMap(&filter);
  Permutation order = llvm::to_vector(llvm::seq<int64_t>(map.getNumResults()));
  auto getRank = [&](int64_t axis) {
    unsigned loop = map.getDimPosition(axis);
    return std::pair(loop < numResultLoops, loop);
  };
  llvm::sort(order, [&](int64_t lhs, int64_t rhs) {
    return getRank(lhs) < getRank(rhs);
  });
  permuteOperand(op, filter, order);
}

/// Takes the taps of a 1x1 filter out of the image's indices. Plain indices
/// tell the schedule that the image's rows can be joined into one matrix.
static void dropUnitWindows(GenericOp op) {
  SmallVector<AffineMap> maps = op.getIndexingMapsArray();
  for (unsigned loop : getResultLoops(op))
    if (maps[0].isFunctionOfDim(loop) && maps[1].isFunctionOfDim(loop))
      return; // It has groups.
  SmallVector<int64_t> loopSizes = op.getStaticLoopRanges();
  ArrayRef<int64_t> imageShape = op.getShape(op.getDpsInputOperand(0));
  SmallVector<AffineExpr> indices(maps[0].getResults());
  for (auto [axis, positionLoop, tapLoop] : findWindowAxes(op)) {
    indices[axis] =
        indices[axis].replace(getAffineDimExpr(tapLoop, op.getContext()),
                              getAffineConstantExpr(0, op.getContext()));
    // An image may be larger than a convolution needs, but not than its loop.
    bool hasLoopSize = ShapedType::isStatic(imageShape[axis]) &&
                       imageShape[axis] == loopSizes[positionLoop];
    if (loopSizes[tapLoop] != 1 ||
        (isa<AffineDimExpr>(indices[axis]) && !hasLoopSize))
      return;
  }
  maps[0] = AffineMap::get(op.getNumLoops(), 0, indices, op.getContext());
  setIndexingMaps(op, maps);
}

//===----------------------------------------------------------------------===//
// The ops between them
//===----------------------------------------------------------------------===//

/// Returns how `op` transposes its one input, if that is all that it does.
static std::optional<Permutation> matchTransposition(GenericOp op) {
  if (op.getNumDpsInputs() != 1 || !isView(op))
    return std::nullopt;
  AffineMap map = op.getMatchingIndexingMap(op.getDpsInputOperand(0));
  if (!map.isPermutation() || map.isEmpty())
    return std::nullopt;
  Permutation permutation(map.getNumResults());
  for (unsigned axis : llvm::seq(map.getNumResults()))
    permutation[map.getDimPosition(axis)] = axis;
  return permutation;
}

void LayoutRewriter::rewrite(GenericOp op) {
  if (op.getNumResults() != 1 || !op.hasPureTensorSemantics() ||
      !hasPlainResultMaps(op))
    return;
  if (SmallVector<WindowAxis> windows = findWindowAxes(op); !windows.empty()) {
    moveChannelsLast(op, windows);
    if (isSumOfProducts(op)) {
      orderFilter(op);
      dropUnitWindows(op);
    }
    return;
  }

  std::optional<Permutation> transposition = matchTransposition(op);
  if (transposition && op.getInputs().front().hasOneUse()) {
    Value constant = foldTransposition(op.getInputs().front(), *transposition);
    if (constant)
      return op.getResult(0).replaceAllUsesWith(
          rewriter.createOrFold<tensor::CastOp>(op.getLoc(), op.getType(0),
                                                constant));
  }

  // Any op can read a tensor through its transposition. One that works element
  // by element then has its result in that layout too.
  std::optional<Permutation> resultOrder;
  for (OpOperand *input : op.getDpsInputOperands()) {
    auto found = restored.find(input->get());
    if (found == restored.end())
      continue;
    Permutation permutation = found->second.permutation;
    if (isReadInPlace(op, *input))
      resultOrder = permutation;
    permuteOperand(op, *input, permutation);
  }
  if (resultOrder)
    permuteResult(op, *resultOrder);
}

void LayoutRewriter::rewrite(tensor::PadOp op) {
  auto found = restored.find(op.getSource());
  if (found == restored.end() || !op.getConstantPaddingValue())
    return;
  auto [source, permutation] = Transposed(found->second);
  RankedTensorType type = op.getType();
  auto padded = tensor::PadOp::create(
      rewriter, op.getLoc(),
      type.clone(applyPermutation(type.getShape(), permutation)), source,
      applyPermutation(op.getMixedLowPad(), permutation),
      applyPermutation(op.getMixedHighPad(), permutation));
  // The padding does not depend on the indices, so their order does not matter.
  padded.getRegion().takeBody(op.getRegion());
  rewriter.replaceOp(op, restore(padded, permutation));
}

void LayoutRewriter::rewrite(tensor::ConcatOp op) {
  Permutation permutation = restored.lookup(op.getInputs()[0]).permutation;
  SmallVector<Value> inputs;
  for (Value input : op.getInputs()) {
    Transposed transposed = restored.lookup(input);
    if (!transposed.tensor || transposed.permutation != permutation)
      return;
    inputs.push_back(transposed.tensor);
  }
  RankedTensorType type = op.getType();
  Value joined = tensor::ConcatOp::create(
      rewriter, op.getLoc(),
      type.clone(applyPermutation(type.getShape(), permutation)),
      invertPermutationVector(permutation)[op.getDim()], inputs);
  rewriter.replaceOp(op, restore(joined, permutation));
}

void LayoutRewriter::visit(Operation *op) {
  rewriter.setInsertionPoint(op);
  TypeSwitch<Operation *>(op).Case<GenericOp, tensor::PadOp, tensor::ConcatOp>(
      [&](auto typed) { rewrite(typed); });
}

void prepare::chooseLayouts(func::FuncOp function) {
  LayoutRewriter rewriter(function.getContext());
  for (Operation *op : collectOps<Operation *>(function))
    rewriter.visit(op);
}
