//===- Generics.cpp - The normal form of a linalg.generic -----------------===//
//
// A kernel computes each element of a result from that element's position. So
// a result's map must be a projected permutation, the loops that it leaves out
// are the reductions, and only a reduction reads its destination.
//
//===----------------------------------------------------------------------===//

#include "Steps.h"
#include "TFImport/Codegen/Analysis/LinalgForms.h"
#include "TFImport/Codegen/Analysis/LinalgStage.h"

#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/Linalg/Transforms/Transforms.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;
using namespace mlir::tfimp;
using namespace mlir::tfimp::prepare;
using linalg::GenericOp;
using utils::IteratorType;

Value prepare::buildEmptyLike(OpBuilder &builder, Location loc, Value tensor) {
  auto type = cast<RankedTensorType>(tensor.getType());
  SmallVector<Value> sizes;
  for (int64_t axis : llvm::seq(type.getRank()))
    if (type.isDynamicDim(axis))
      sizes.push_back(tensor::DimOp::create(builder, loc, tensor, axis));
  return tensor::EmptyOp::create(builder, loc, type, sizes);
}

Value prepare::buildElementwise(
    OpBuilder &builder, Location loc, ValueRange inputs, Value empty,
    function_ref<Value(OpBuilder &, ValueRange)> compute) {
  int64_t rank = cast<ShapedType>(empty.getType()).getRank();
  SmallVector<AffineMap> maps(inputs.size() + 1,
                              builder.getMultiDimIdentityMap(rank));
  auto buildBody = [&](OpBuilder &nested, Location, ValueRange elements) {
    linalg::YieldOp::create(nested, loc, compute(nested, elements.drop_back()));
  };
  return GenericOp::create(
             builder, loc, empty.getType(), inputs, empty, maps,
             SmallVector<IteratorType>(rank, IteratorType::parallel), buildBody)
      .getResult(0);
}

void prepare::setIndexingMaps(GenericOp op, ArrayRef<AffineMap> maps) {
  op.setIndexingMapsAttr(Builder(op).getAffineMapArrayAttr(maps));
}

void prepare::moveLoopsFirst(GenericOp op, ArrayRef<unsigned> outer) {
  SmallVector<unsigned> order(outer);
  for (unsigned loop : llvm::seq(op.getNumLoops()))
    if (!llvm::is_contained(outer, loop))
      order.push_back(loop);
  if (llvm::is_sorted(order))
    return;
  IRRewriter rewriter(op);
  (void)linalg::interchangeGenericOp(rewriter, op, order);
}

SmallVector<unsigned> prepare::getResultLoops(GenericOp op) {
  AffineMap map = op.getIndexingMapMatchingResult(op->getResult(0));
  return llvm::map_to_vector(
      llvm::seq(map.getNumResults()),
      [&](unsigned axis) { return map.getDimPosition(axis); });
}

static void setIterators(GenericOp op, ArrayRef<IteratorType> iterators) {
  Builder builder(op);
  op.setIteratorTypesAttr(builder.getArrayAttr(
      llvm::map_to_vector(iterators, [&](IteratorType type) -> Attribute {
        return builder.getAttr<linalg::IteratorTypeAttr>(type);
      })));
}

//===----------------------------------------------------------------------===//
// Several results
//===----------------------------------------------------------------------===//

/// Returns the results that must be computed along with `result`: itself, and
/// the accumulators that it reads, such as the maximum of an argmax.
static llvm::SmallBitVector findCompanions(GenericOp op, unsigned result) {
  Block *body = op.getBody();
  Operation *yield = body->getTerminator();
  llvm::SmallBitVector companions(op.getNumResults());
  companions.set(result);
  SetVector<Value> needed;
  needed.insert(yield->getOperand(result));
  for (size_t i = 0; i < needed.size(); ++i) {
    Value value = needed[i];
    if (value.getParentBlock() != body)
      continue;
    if (Operation *producer = value.getDefiningOp()) {
      producer->walk([&](Operation *nested) {
        needed.insert_range(nested->getOperands());
      });
      continue;
    }
    // An element that is written once is only ever read as it was at first.
    OpOperand *operand = op.getMatchingOpOperand(cast<BlockArgument>(value));
    if (op.isDpsInit(operand) &&
        !op.getMatchingIndexingMap(operand).isPermutation()) {
      unsigned other = op.getTiedOpResult(operand).getResultNumber();
      companions.set(other);
      needed.insert(yield->getOperand(other));
    }
  }
  return companions;
}

/// Builds a copy of `op` that has only the results in `kept`.
static GenericOp cloneResults(RewriterBase &rewriter, GenericOp op,
                              const llvm::SmallBitVector &kept) {
  // The other destinations become inputs, since they may give a loop its size.
  SmallVector<OpOperand *> inputs = op.getDpsInputOperands(), inits;
  for (auto [number, init] : llvm::enumerate(op.getDpsInitsMutable()))
    (kept.test(number) ? inits : inputs).push_back(&init);
  auto operands = llvm::to_vector(llvm::concat<OpOperand *>(inputs, inits));
  SmallVector<Value> values;
  SmallVector<AffineMap> maps;
  for (OpOperand *operand : operands) {
    values.push_back(operand->get());
    maps.push_back(op.getMatchingIndexingMap(operand));
  }

  auto buildBody = [&](OpBuilder &builder, Location loc, ValueRange elements) {
    IRMapping mapping;
    for (auto [operand, element] : llvm::zip_equal(operands, elements))
      mapping.map(op.getMatchingBlockArgument(operand), element);
    for (Operation &nested : op.getBody()->without_terminator())
      builder.clone(nested, mapping);
    SmallVector<Value> yielded;
    for (OpOperand *init : inits)
      yielded.push_back(
          mapping.lookupOrDefault(op.getMatchingYieldValue(init)->get()));
    linalg::YieldOp::create(builder, loc, yielded);
  };
  ValueRange destinations = ValueRange(values).take_back(inits.size());
  auto copy = GenericOp::create(rewriter, op.getLoc(), destinations.getTypes(),
                                ValueRange(values).take_front(inputs.size()),
                                destinations, maps, op.getIteratorTypesArray(),
                                buildBody);
  for (Operation &nested :
       llvm::make_early_inc_range(llvm::reverse(*copy.getBody())))
    if (isOpTriviallyDead(&nested))
      nested.erase();
  return linalg::deduplicateOperandsAndRemoveDeadResults(
             rewriter, copy, /*removeOutputs=*/false)
      .value_or(copy);
}

/// Only a generic with one result is fused, or is a product.
static void splitResults(RewriterBase &rewriter, GenericOp op) {
  for (OpResult result : op->getResults()) {
    unsigned number = result.getResultNumber();
    llvm::SmallBitVector kept = findCompanions(op, number);
    if (result.use_empty() || kept.all())
      continue;
    rewriter.setInsertionPoint(op);
    GenericOp part = cloneResults(rewriter, op, kept);
    unsigned position = llvm::count_if(
        kept.set_bits(), [&](unsigned other) { return other < number; });
    result.replaceAllUsesWith(part.getResult(position));
  }
  if (isOpTriviallyDead(op))
    op.erase();
}

//===----------------------------------------------------------------------===//
// Loops
//===----------------------------------------------------------------------===//

/// A reduction that keeps its axes indexes them with the constant 0. Each gets
/// a loop of one iteration instead.
static void addUnitLoops(GenericOp op) {
  OpOperand *first = op.getDpsInitOperand(0);
  for (auto [axis, size] : llvm::enumerate(op.getShape(first))) {
    SmallVector<AffineMap> maps = op.getIndexingMapsArray();
    auto isUnit = [&](OpOperand &init) {
      AffineMap map = maps[init.getOperandNumber()];
      return axis < map.getNumResults() && map.getResult(axis) == 0 &&
             op.getShape(&init)[axis] == 1;
    };
    if (!llvm::all_of(op.getDpsInitsMutable(), isUnit))
      continue;
    unsigned loop = op.getNumLoops();
    for (auto [number, map] : llvm::enumerate(maps)) {
      SmallVector<AffineExpr> indices(map.getResults());
      if (number >= first->getOperandNumber())
        indices[axis] = getAffineDimExpr(loop, op.getContext());
      map = AffineMap::get(loop + 1, 0, indices, op.getContext());
    }
    SmallVector<IteratorType> iterators = op.getIteratorTypesArray();
    iterators.push_back(IteratorType::parallel);
    setIterators(op, iterators);
    setIndexingMaps(op, maps);
  }
}

/// The result's map tells which loops reduce, whatever the op calls them.
static void orderLoops(GenericOp op) {
  SmallVector<unsigned> resultLoops = getResultLoops(op);
  SmallVector<IteratorType> iterators(op.getNumLoops(),
                                      IteratorType::reduction);
  for (unsigned loop : resultLoops)
    iterators[loop] = IteratorType::parallel;
  if (iterators != op.getIteratorTypesArray())
    setIterators(op, iterators);
  if (!llvm::is_sorted(resultLoops))
    moveLoopsFirst(op, resultLoops);
}

//===----------------------------------------------------------------------===//
// Operands
//===----------------------------------------------------------------------===//

static void captureScalarInputs(GenericOp op) {
  for (unsigned number : llvm::reverse(llvm::seq(op.getInputs().size()))) {
    Value input = op.getInputs()[number];
    if (isa<ShapedType>(input.getType()))
      continue;
    SmallVector<AffineMap> maps = op.getIndexingMapsArray();
    maps.erase(maps.begin() + number);
    op.getBody()->getArgument(number).replaceAllUsesWith(input);
    op.getBody()->eraseArgument(number);
    op.getInputsMutable().erase(number);
    setIndexingMaps(op, maps);
  }
}

/// Gives an op that reduces nothing an empty destination. The old one becomes
/// an input if the body reads it, and is not computed in vain if not.
static void emptyDestination(RewriterBase &rewriter, GenericOp op) {
  Value init = op.getDpsInits().front();
  BlockArgument element = op.getRegionOutputArgs().front();
  if (!element.use_empty()) {
    SmallVector<AffineMap> maps = op.getIndexingMapsArray();
    maps.push_back(AffineMap(maps.back()));
    element.replaceAllUsesWith(op.getBody()->insertArgument(
        element.getArgNumber(), element.getType(), element.getLoc()));
    op.getInputsMutable().append(init);
    setIndexingMaps(op, maps);
  }
  if (!init.getDefiningOp<tensor::EmptyOp>())
    op.setDpsInitOperand(0, buildEmptyLike(rewriter, op.getLoc(), init));
}

/// Fills and plain copies would hide zeros and weights from later passes.
static void simplifyTrivialBody(RewriterBase &rewriter, GenericOp op) {
  if (!op.getBody()->without_terminator().empty())
    return;
  Value element = op.getBody()->getTerminator()->getOperand(0);
  if (element.getParentBlock() != op.getBody()) {
    rewriter.replaceOpWithNewOp<linalg::FillOp>(op, element, op.getOutputs());
    return;
  }
  OpOperand *input = op.getMatchingOpOperand(cast<BlockArgument>(element));
  if (op.getMatchingIndexingMap(input).isIdentity())
    rewriter.replaceOp(op, rewriter.createOrFold<tensor::CastOp>(
                               op.getLoc(), op.getType(0), input->get()));
}

static bool isZero(Value value) {
  return matchPattern(value, m_AnyZeroFloat()) || matchPattern(value, m_Zero());
}

static bool isZeros(Value tensor) {
  auto fill = tensor.getDefiningOp<linalg::FillOp>();
  return fill && isZero(fill.value());
}

/// Adds the accumulator of a sum of products, often a bias, in its epilogue.
static void detachAccumulator(RewriterBase &rewriter, GenericOp op) {
  Value init = op.getDpsInits().front();
  if (isZeros(init))
    return;
  Location loc = op.getLoc();
  Value empty = buildEmptyLike(rewriter, loc, init);
  Value zero = arith::ConstantOp::create(
      rewriter, loc, rewriter.getZeroAttr(getElementTypeOrSelf(init)));
  op.setDpsInitOperand(
      0, linalg::FillOp::create(rewriter, loc, zero, empty).result());
  if (isZero(init))
    return;

  rewriter.setInsertionPointAfter(op);
  Value sum = op.getResult(0);
  Value total = buildElementwise(
      rewriter, loc, {sum, init}, empty,
      [&](OpBuilder &builder, ValueRange elements) -> Value {
        return ArithBuilder(builder, loc).add(elements[0], elements[1]);
      });
  sum.replaceAllUsesExcept(total, total.getDefiningOp());
}

static void normalize(RewriterBase &rewriter, GenericOp op) {
  captureScalarInputs(op);
  addUnitLoops(op);
  if (!hasPlainResultMaps(op))
    return;
  orderLoops(op);
  rewriter.setInsertionPoint(op);
  if (llvm::is_contained(op.getStaticLoopRanges(), 0)) {
    rewriter.replaceOp(op, op.getDpsInits());
  } else if (isReduction(op)) {
    if (isSumOfProducts(op))
      detachAccumulator(rewriter, op);
  } else if (op.getNumResults() == 1) {
    emptyDestination(rewriter, op);
    simplifyTrivialBody(rewriter, op);
  }
}

void prepare::normalizeGenerics(func::FuncOp function) {
  IRRewriter rewriter(function.getContext());
  for (GenericOp op : collectOps<GenericOp>(function))
    if (op.getNumResults() > 1 && op.hasPureTensorSemantics())
      splitResults(rewriter, op);
  for (GenericOp op : collectOps<GenericOp>(function))
    if (op.getNumResults() > 0 && op.hasPureTensorSemantics())
      normalize(rewriter, op);
}
