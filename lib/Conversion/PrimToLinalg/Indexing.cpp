//===- Indexing.cpp - Gathers, scatters and scans -------------------------===//

#include "Patterns.h"
#include "Scalars.h"
#include "SizeProofs.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/IRMapping.h"
#include "mlir/Transforms/LoopInvariantCodeMotionUtils.h"
#include "mlir/Transforms/RegionUtils.h"

using namespace mlir;
using namespace mlir::tfimp;
using namespace mlir::tfimp::prim;

/// How many tensors a scatter may recompute for one index, rather than read.
static constexpr unsigned kMaxInlinedTensors = 12;

/// Returns the producer of `tensor` if that has one loop for each of its axes.
static linalg::GenericOp getGenerator(Value tensor) {
  auto op = tensor.getDefiningOp<linalg::GenericOp>();
  bool matches = op && op->getNumResults() == 1 &&
                 op.getIndexingMapsArray().back().isIdentity() &&
                 !op.payloadUsesValueFromOperand(op.getDpsInitOperand(0));
  return matches ? op : nullptr;
}

/// If `indices` is an iota that stays below `size`, returns its axis.
static std::optional<int64_t> matchIota(LinalgBuilder &b, Value indices,
                                        OpFoldResult size) {
  linalg::GenericOp op = getGenerator(indices);
  if (!op)
    return std::nullopt;
  Value element = op.getBody()->getTerminator()->getOperand(0);
  auto cast = element.getDefiningOp<arith::IndexCastOp>();
  auto loop = cast ? cast.getIn().getDefiningOp<linalg::IndexOp>() : nullptr;
  if (!loop || !LinearForm()
                    .add(size)
                    .subtract(b.getSizes(indices)[loop.getDim()])
                    .isNonNegative())
    return std::nullopt;
  return loop.getDim();
}

/// Tells whether the updates of a scatter had better be computed by `op` one at
/// a time than stored. It must be cheap, and gather only from what never
/// changes: delaying the read of a variable could make its update copy it.
static bool isWorthDelaying(linalg::GenericOp op) {
  bool isWorth = llvm::none_of(*op.getBody(), [](Operation &inner) {
    return isa<math::MathDialect>(inner.getDialect());
  });
  visitUsedValuesDefinedAbove(op.getRegion(), [&](OpOperand *use) {
    Value read = use->get();
    isWorth &= !isa<TensorType>(read.getType()) ||
               read.getDefiningOp<arith::ConstantOp>() ||
               (isa<BlockArgument>(read) &&
                isa<func::FuncOp>(read.getParentBlock()->getParentOp()));
  });
  return isWorth;
}

/// If `indices` only widens unsigned bytes, returns those.
static Value matchBytes(Value indices) {
  linalg::GenericOp op = getGenerator(indices);
  if (!op || op.getNumDpsInputs() != 1 ||
      !op.getIndexingMapsArray().front().isIdentity())
    return nullptr;
  Block &body = *op.getBody();
  auto widened =
      body.getTerminator()->getOperand(0).getDefiningOp<arith::ExtUIOp>();
  bool matches = widened && widened.getIn() == body.getArgument(0) &&
                 widened.getIn().getType().isInteger(8);
  return matches ? op.getInputs().front() : nullptr;
}

/// Builds an element of `tensor`, from the bodies of up to `budget` of the ops
/// that lead to it.
static Value inlineElement(LinalgBuilder &b, Value tensor, ValueRange position,
                           unsigned &budget, bool isUpdate = false) {
  linalg::GenericOp op = getGenerator(tensor);
  auto isPlain = [](AffineMap map) {
    return llvm::all_of(map.getResults(),
                        llvm::IsaPred<AffineDimExpr, AffineConstantExpr>);
  };
  if (!op || budget == 0 || !llvm::all_of(op.getIndexingMapsArray(), isPlain) ||
      (isUpdate && !isWorthDelaying(op)))
    return b.extract(tensor, position);
  --budget;

  IRMapping mapping;
  for (OpOperand *input : op.getDpsInputOperands()) {
    auto indices = llvm::map_to_vector(
        op.getMatchingIndexingMap(input).getResults(),
        [&](AffineExpr index) -> Value {
          if (auto loop = dyn_cast<AffineDimExpr>(index))
            return position[loop.getPosition()];
          return arith::ConstantIndexOp::create(
              b, cast<AffineConstantExpr>(index).getValue());
        });
    mapping.map(op.getMatchingBlockArgument(input),
                inlineElement(b, input->get(), indices, budget, isUpdate));
  }
  for (Operation &inner : op.getBody()->without_terminator()) {
    if (auto loop = dyn_cast<linalg::IndexOp>(inner))
      mapping.map(loop.getResult(), position[loop.getDim()]);
    else
      b.clone(inner, mapping);
  }
  return mapping.lookupOrDefault(op.getBody()->getTerminator()->getOperand(0));
}

static Value both(LinalgBuilder &b, Value lhs, Value rhs) {
  return lhs ? b.createOrFold<arith::AndIOp>(lhs, rhs) : rhs;
}

/// Builds `0 <= index < size`.
static Value isBelow(LinalgBuilder &b, Value index, OpFoldResult size) {
  return b.createOrFold<arith::CmpIOp>(arith::CmpIPredicate::ult, index,
                                       b.materialize(size));
}

/// Builds `condition ? buildThen() : otherwise`. A null condition holds.
static Value guard(LinalgBuilder &b, Value condition,
                   function_ref<Value()> buildThen, Value otherwise) {
  if (!condition)
    return buildThen();
  auto op = scf::IfOp::create(b, otherwise.getType(), condition,
                              /*withElseRegion=*/true);
  OpBuilder::InsertionGuard restore(b);
  b.setInsertionPointToStart(op.thenBlock());
  scf::YieldOp::create(b, buildThen());
  b.setInsertionPointToStart(op.elseBlock());
  scf::YieldOp::create(b, otherwise);
  return op.getResult(0);
}

static Value lowerGather(LinalgBuilder &b, GatherOp op, GatherOp::Adaptor in,
                         SizesRef sizes) {
  Type type = op.getType().getElementType();
  Value input = in.getInput();
  if (isEmpty(input))
    return b.fill(sizes, buildInteger(b, 0, type));

  // A table with an entry for each byte needs no checks, and no wide indices.
  if (cast<ShapedType>(input.getType()).getShape() == ArrayRef<int64_t>(256))
    if (Value bytes = matchBytes(in.getIndices().front()))
      return b.map(sizes, type, bytes, [&](ValueRange elements) -> Value {
        Value index =
            arith::IndexCastUIOp::create(b, b.getIndexType(), elements.front());
        return b.extract(input, index);
      });

  Sizes bounds = b.getSizes(input);
  SmallVector<std::optional<int64_t>> loops;
  SmallVector<Value> checked;
  // Index 0 stands in for one that is out of bounds, if there is an index 0.
  Value hasElements;
  for (auto [indices, bound] : llvm::zip(in.getIndices(), bounds)) {
    if (loops.emplace_back(matchIota(b, indices, bound)))
      continue;
    checked.push_back(indices);
    if (isa<Value>(bound))
      hasElements =
          both(b, hasElements,
               isBelow(b, arith::ConstantIndexOp::create(b, 0), bound));
  }

  return b.map(sizes, type, checked, [&](ValueRange elements) -> Value {
    SmallVector<Value> position;
    Value inBounds;
    auto next = elements.begin();
    for (auto [loop, bound] : llvm::zip(loops, bounds)) {
      if (loop) {
        position.push_back(linalg::IndexOp::create(b, *loop));
        continue;
      }
      Value index =
          b.createOrFold<arith::IndexCastOp>(b.getIndexType(), *next++);
      Value fits = isBelow(b, index, bound);
      inBounds = both(b, inBounds, fits);
      position.push_back(b.createOrFold<arith::SelectOp>(
          fits, index, arith::ConstantIndexOp::create(b, 0)));
    }
    Value zero = buildInteger(b, 0, type);
    Value element =
        guard(b, hasElements, [&] { return b.extract(input, position); }, zero);
    return inBounds ? b.createOrFold<arith::SelectOp>(inBounds, element, zero)
                    : element;
  });
}

/// Builds loops over `[starts, ends)` in row-major order, in which `update`
/// takes a position and the tensor, and returns the tensor's next value.
static Value updateInLoops(LinalgBuilder &b, Value tensor, SizesRef starts,
                           SizesRef ends,
                           function_ref<Value(ValueRange, Value)> update) {
  auto toValues = [&](SizesRef bounds) {
    return llvm::map_to_vector(
        bounds, [&](OpFoldResult bound) { return b.materialize(bound); });
  };
  SmallVector<Value> lower = toValues(starts);
  SmallVector<Value> upper = toValues(ends);
  SmallVector<Value> steps(ends.size(), arith::ConstantIndexOp::create(b, 1));
  scf::LoopNest nest =
      scf::buildLoopNest(b, b.getLoc(), lower, upper, steps, tensor,
                         [&](OpBuilder &, Location, ValueRange position,
                             ValueRange carried) -> scf::ValueVector {
                           return {update(position, carried[0])};
                         });
  return nest.results[0];
}

static Value lowerScatter(LinalgBuilder &b, ScatterOp op, ScatterOp::Adaptor in,
                          SizesRef sizes) {
  if (isEmpty(in.getUpdates()))
    return in.getInput();
  Sizes ends = b.getSizes(in.getUpdates());
  Sizes starts(ends.size(), b.getIndexAttr(0));
  SmallVector<Value> position;
  Value inBounds;
  // Sets those two, but leaves out the axes that just follow a loop.
  auto locate = [&](ValueRange source) {
    position.assign(sizes.size(), Value());
    inBounds = nullptr;
    for (auto [indices, bound, index] :
         llvm::zip(in.getIndices(), sizes, position)) {
      if (matchIota(b, indices, bound))
        continue;
      unsigned budget = kMaxInlinedTensors;
      index = b.createOrFold<arith::IndexCastOp>(
          b.getIndexType(), inlineElement(b, indices, source, budget));
      inBounds = both(b, inBounds, isBelow(b, index, bound));
    }
  };

  // A whole row often has one place. Its loop then goes inside the test of that
  // place, where it can be vectorised. A draft tells which loops those are.
  size_t outerRank = ends.size();
  {
    OpBuilder::InsertionGuard restore(b);
    // The conversion must not hear of these ops.
    OpBuilder::Listener *listener = b.getListener();
    b.setListener(nullptr);
    Region region;
    Block *draft = b.createBlock(&region, {},
                                 SmallVector<Type>(outerRank, b.getIndexType()),
                                 SmallVector<Location>(outerRank, b.getLoc()));
    locate(draft->getArguments());
    b.setListener(listener);
    while (outerRank > 1 && draft->getArgument(outerRank - 1).use_empty() &&
           !llvm::is_contained(position, draft->getArgument(outerRank - 1)))
      --outerRank;
  }

  auto write = [&](ValueRange source, Value tensor) -> Value {
    for (auto [indices, bound, index] :
         llvm::zip(in.getIndices(), sizes, position))
      if (std::optional<int64_t> loop = matchIota(b, indices, bound))
        index = source[*loop];
    Value old = b.extract(tensor, position);
    unsigned budget = kMaxInlinedTensors;
    Value element = buildCombine(
        b, op.getCombiner(), op.getType().getElementType(), old,
        inlineElement(b, in.getUpdates(), source, budget, /*isUpdate=*/true));
    return tensor::InsertOp::create(b, element, tensor, position);
  };
  auto updateRow = [&](ValueRange outer, Value tensor) {
    // No index reads the inner axes, so any value stands for them until then.
    SmallVector<Value> source(outer);
    if (!outer.empty())
      source.resize(ends.size(), outer.back());
    locate(source);
    auto writeRow = [&] {
      Value updated =
          updateInLoops(b, tensor, SizesRef(starts).drop_front(outerRank),
                        SizesRef(ends).drop_front(outerRank),
                        [&](ValueRange inner, Value current) {
                          llvm::copy(inner, source.begin() + outerRank);
                          return write(source, current);
                        });
      if (auto loop = updated.getDefiningOp<scf::ForOp>())
        loop->walk([](scf::ForOp each) { moveLoopInvariantCode(each); });
      return updated;
    };
    return guard(b, inBounds, writeRow, tensor);
  };
  return b.withSizes(
      updateInLoops(b, in.getInput(), SizesRef(starts).take_front(outerRank),
                    SizesRef(ends).take_front(outerRank), updateRow),
      sizes);
}

static Value lowerScan(LinalgBuilder &b, ScanOp op, ScanOp::Adaptor in,
                       SizesRef sizes) {
  Sizes starts(sizes.size(), b.getIndexAttr(0));
  starts[op.getAxis()] = b.getIndexAttr(1);
  auto update = [&](ValueRange position, Value tensor) -> Value {
    SmallVector<Value> before(position);
    before[op.getAxis()] = arith::SubIOp::create(
        b, position[op.getAxis()], arith::ConstantIndexOp::create(b, 1));
    Value total = b.extract(tensor, before);
    total = buildCombine(b, op.getCombiner(), op.getType().getElementType(),
                         total, b.extract(tensor, position));
    return tensor::InsertOp::create(b, total, tensor, position);
  };
  return b.withSizes(updateInLoops(b, in.getInput(), starts, sizes, update),
                     sizes);
}

void prim::addIndexingLowerings(Lowerings &lowerings) {
  lowerings.add(lowerGather);
  lowerings.add(lowerScatter);
  lowerings.add(lowerScan);
}
