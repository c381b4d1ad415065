//===- Reduction.cpp - The schedule that suits any reduction --------------===//
//
// The lanes lie along whichever is contiguous in memory: the elements of the
// result, or the terms of one element. They span several registers, which are
// independent accumulators.
//
// If there are few results, each thread joins a part of the terms instead, and
// the caller then joins the parts. Their bounds depend on the sizes alone.
//
//===----------------------------------------------------------------------===//

#include "Schedules.h"
#include "TFImport/Codegen/Analysis/LinalgForms.h"

#include "mlir/Dialect/Complex/IR/Complex.h"

using namespace mlir;
using namespace mlir::tfimp;
using namespace mlir::tfimp::cpu;

static constexpr int64_t kAccumulators = 4;
/// A float sum starts afresh after this many terms, to bound its rounding
/// error.
static constexpr int64_t kTermsPerPartialSum = 512;
/// Joining the lanes of a vector does not pay for fewer terms than this.
static constexpr int64_t kMinLaneTerms = 8;
/// The results of the parts wait on the caller's stack.
static constexpr int64_t kMaxParts = 16, kMaxPartialBytes = 8 << 10;

namespace {

class ReductionEmitter {
public:
  ReductionEmitter(Kernel &kernel, OpResult reduced, int64_t resultLanes,
                   int64_t termLanes);
  void emit();
  void emitParts(int64_t maxParts);
  Value reduce(ArrayRef<Index> indices);

  /// Returns about how many instructions the results in the lanes take.
  Index getCost();
  /// Returns how many parts are each worth a task.
  Index countParts(int64_t maxParts);

  function_ref<void(const Indices &)> visitIteration;

private:
  Value reduceFrom(ValueRange initial);
  Values reduceLoops(ArrayRef<unsigned> remaining, ValueRange accumulators);
  Value reduceAcrossLanes(Value initial);

  Kernel &kernel;
  KernelBuilder &b;
  OpResult reduced;
  linalg::GenericOp op;
  Operation *combiner;
  Indices loopSizes;
  /// The reduction loops, from outer to inner.
  SmallVector<unsigned> depth;
  /// The lanes of the result's inner axis, and of the innermost reduction loop.
  int64_t resultLanes, termLanes;
  /// The part of the outermost of those loops, and the iteration, being
  /// emitted.
  std::optional<Span> part;
  Indices loops;
};

} // namespace

/// Returns the reduction loop that the lanes can lie along, if there is one.
static std::optional<unsigned> findLaneLoop(linalg::GenericOp op) {
  return getCombiner(op) ? findContiguousReductionLoop(op) : std::nullopt;
}

ReductionEmitter::ReductionEmitter(Kernel &kernel, OpResult reduced,
                                   int64_t resultLanes, int64_t termLanes)
    : kernel(kernel), b(kernel.b), reduced(reduced),
      op(cast<linalg::GenericOp>(reduced.getOwner())),
      combiner(getCombiner(op)), loopSizes(kernel.getLoopSizes(op)),
      resultLanes(resultLanes), termLanes(termLanes) {
  op.getReductionDims(depth);
  // Terms that are neighbours in memory go innermost, unless the lanes lie
  // along the results.
  if (std::optional<unsigned> loop = findLaneLoop(op);
      loop && resultLanes == 1) {
    llvm::erase(depth, *loop);
    depth.push_back(*loop);
  }
  while (depth.size() > 1 && loopSizes[depth.front()] == 1)
    depth.erase(depth.begin());
}

/// Returns the op that adds each term, if `op` sums floats or complex numbers.
static Operation *findRoundedSum(linalg::GenericOp op) {
  Operation *last = op.getBody()->getTerminator()->getPrevNode();
  BlockArgument accumulator = op.getRegionOutputArgs().front();
  if (op.getNumResults() != 1 ||
      !isa_and_nonnull<arith::AddFOp, complex::AddOp>(last) ||
      !last->hasOneUse() || !accumulator.hasOneUse() ||
      *accumulator.user_begin() != last)
    return nullptr;
  return last;
}

Values ReductionEmitter::reduceLoops(ArrayRef<unsigned> remaining,
                                     ValueRange accumulators) {
  if (remaining.empty()) {
    Values next = kernel.accumulate(op, loops, accumulators);
    if (visitIteration)
      visitIteration(loops);
    if (termLanes > 1)
      next.front() = b.whereOn(next.front(), accumulators.front());
    return next;
  }
  unsigned loop = remaining.consume_front();
  Span range = part && loop == depth.front() ? *part : Span{0, loopSizes[loop]};
  int64_t lanes = remaining.empty() ? termLanes : 1;
  auto reduceRange = [&](const Index &start, const Index &count,
                         ValueRange initial) {
    auto body = [&](const Index &index, ValueRange current) {
      loops[loop] = range.start + start + index;
      return reduceLoops(remaining, current);
    };
    return lanes > 1 ? b.repeatVectors(count, lanes, initial, body)
                     : b.repeat(count, initial, body);
  };

  const Index &size = range.count;
  int64_t innerTerms = std::clamp<int64_t>(
      b.getBounds(b.product(pick(loopSizes, remaining))).max, 1,
      kTermsPerPartialSum);
  int64_t blockSize = lanes * (kTermsPerPartialSum / innerTerms);
  Operation *add = findRoundedSum(op);
  if (!add || b.getBounds(size).max <= blockSize)
    return reduceRange(0, size, accumulators);
  return b.repeat(b.ceilDiv(size, blockSize), accumulators,
                  [&](const Index &block, ValueRange total) {
                    Index start = block * blockSize;
                    Index count = b.min(size - start, blockSize);
                    Value zero = b.getZero(total.front().getType());
                    Values partial = reduceRange(start, count, zero);
                    return Values{
                        b.combine(add, total.front(), partial.front())};
                  });
}

Value ReductionEmitter::reduceAcrossLanes(Value initial) {
  KernelBuilder::LaneScope scope(b, termLanes);
  Value lanes = reduceLoops(depth, b.getNeutral(combiner)).front();
  auto join = [&](Value x, Value y) { return b.combine(combiner, x, y); };
  return join(initial, b.joinLanes(lanes, join));
}

Value ReductionEmitter::reduceFrom(ValueRange initial) {
  return termLanes > 1 ? reduceAcrossLanes(initial.front())
                       : reduceLoops(depth, initial)[reduced.getResultNumber()];
}

Value ReductionEmitter::reduce(ArrayRef<Index> indices) {
  loops = kernel.getIteration(reduced, indices);
  Values values;
  for (OpOperand &initial : op.getDpsInitsMutable())
    values.push_back(b.vary(kernel.read(initial, loops)));
  return reduceFrom(values);
}

Index ReductionEmitter::getCost() {
  Index steps = b.ceilDiv(b.product(pick(loopSizes, depth)), termLanes);
  int64_t registers = llvm::divideCeil(resultLanes * termLanes,
                                       b.processor.getLanes(b.getF32Type()));
  return (steps * 2 + kernel.getCost()) * registers;
}

void ReductionEmitter::emit() {
  const Indices &sizes = kernel.getSizes(reduced);
  forEachElement(b, kernel.layer.confine(sizes), resultLanes, getCost(),
                 [&](const Indices &confined) {
                   Indices indices = kernel.layer.locate(confined);
                   kernel.finish(reduced, reduce(indices), {indices, sizes});
                 });
}

Index ReductionEmitter::countParts(int64_t maxParts) {
  Index vectors = b.ceilDiv(b.product(kernel.getSizes(reduced)), resultLanes);
  Index tasks =
      b.floorDiv(b.mul(getCost(), vectors), KernelBuilder::kMinTaskCost);
  return b.max(b.min(b.min(tasks, loopSizes[depth.front()]), maxParts), 1);
}

void ReductionEmitter::emitParts(int64_t maxParts) {
  const Indices &sizes = kernel.getSizes(reduced);
  int64_t numResults = b.product(sizes).constant;
  Type type = getElementTypeOrSelf(reduced);
  Value partials = b.allocate(type.isInteger(1) ? b.getI8Type() : type,
                              maxParts * numResults);
  auto locate = [&](const Index &number, const Indices &indices) {
    return number * numResults + b.linearize(indices, sizes);
  };

  // The parts are even, and hold whole vectors of terms.
  Index numParts = countParts(maxParts), size = loopSizes[depth.front()];
  int64_t lanes = depth.size() == 1 ? termLanes : 1;
  auto getStart = [&](const Index &number) {
    Index vectors = b.mul(number, b.ceilDiv(size, lanes));
    return b.min(b.floorDiv(vectors, numParts) * lanes, size);
  };
  b.distribute(numParts, KernelBuilder::kMinTaskCost, [&](const Index &number) {
    Index start = getStart(number);
    part = {start, b.min(getStart(number + 1) - start,
                         b.ceilDiv(b.ceilDiv(size, lanes), numParts) * lanes)};
    forEachElement(b, sizes, resultLanes, getCost(),
                   [&](const Indices &indices) {
                     loops = kernel.getIteration(reduced, indices);
                     b.store(reduceFrom(b.getNeutral(combiner)), partials,
                             locate(number, indices));
                   });
  });

  forEachElement(
      b, sizes, resultLanes, /*cost=*/1, [&](const Indices &indices) {
        Value initial = b.vary(kernel.read(
            *op.getDpsInitOperand(0), kernel.getIteration(reduced, indices)));
        Values total = b.repeat(
            numParts, initial, [&](const Index &number, ValueRange current) {
              Value partial =
                  b.vary(b.load(partials, locate(number, indices), type));
              return Values{b.combine(combiner, current.front(), partial)};
            });
        kernel.finish(reduced, total.front(), {indices, sizes});
      });
}

/// Returns into how many parts the terms of the kernel's layer may be cut.
static int64_t getMaxParts(Kernel &kernel) {
  OpResult reduced = kernel.layer.anchor;
  auto type = cast<ShapedType>(reduced.getType());
  if (!getCombiner(cast<linalg::GenericOp>(reduced.getOwner())) ||
      !kernel.layer.row.empty() || !type.hasStaticShape() ||
      type.getNumElements() == 0 || !type.getElementType().isIntOrFloat())
    return 1;
  int64_t bytes = llvm::divideCeil(type.getElementTypeBitWidth(), 8);
  return std::max<int64_t>(kMaxPartialBytes / bytes / type.getNumElements(), 1);
}

/// Tells whether the terms of each result lie all over the memory of the input,
/// so that threads would each read what the others have just written.
static bool reducesOuterAxis(linalg::GenericOp op) {
  if (op.getNumDpsInputs() == 0)
    return false;
  OpOperand *input = op.getDpsInputOperand(0);
  for (auto [size, expr] : llvm::zip_equal(
           op.getShape(input), op.getMatchingIndexingMap(input).getResults())) {
    auto loop = dyn_cast<AffineDimExpr>(expr);
    if (size != 1)
      return loop && op.getIteratorTypesArray()[loop.getPosition()] ==
                         utils::IteratorType::reduction;
  }
  return false;
}

Value cpu::reduceRow(Kernel &kernel, OpResult reduced, ArrayRef<Index> indices,
                     int64_t lanes, function_ref<void(const Indices &)> visit) {
  ReductionEmitter emitter(kernel, reduced, /*resultLanes=*/1, lanes);
  emitter.visitIteration = visit;
  return emitter.reduce(indices);
}

ReductionSchedule cpu::selectReduction(Kernel &kernel) {
  KernelBuilder &b = kernel.b;
  auto op = cast<linalg::GenericOp>(kernel.layer.anchor.getOwner());
  Index rowSize = getInnerSize(kernel.getSizes(kernel.layer.anchor));
  int64_t termLanes = 1;
  if (std::optional<unsigned> loop = findLaneLoop(op)) {
    Index terms = kernel.getLoopSizes(op)[*loop];
    int64_t maxTerms = b.getBounds(terms).max;
    // Masked lanes are wasted, so short loops get fewer accumulators.
    int64_t vectors = llvm::bit_floor<uint64_t>(std::clamp<int64_t>(
        maxTerms / b.processor.getLanes(b.getF32Type()), 1, kAccumulators));
    if (maxTerms >= kMinLaneTerms || rowSize == 1)
      termLanes = kernel.pickLanes(terms, vectors);
  }
  int64_t resultLanes =
      termLanes > 1 ? 1 : kernel.pickLanes(rowSize, kAccumulators);
  // A row that fits the registers is read in one pass, in the order of memory.
  if (int64_t most = b.processor.numVectorRegisters / 2;
      resultLanes > 1 && op.getNumDpsInputs() == 1 && rowSize.getConstant() &&
      rowSize.constant <= kernel.getMaxLanes(most))
    resultLanes = kernel.pickLanes(rowSize, most);
  int64_t parts = 1;
  if (b.processor.hasThreads() && reducesOuterAxis(op)) {
    ReductionEmitter emitter(kernel, kernel.layer.anchor, resultLanes,
                             termLanes);
    Index worthwhile =
        emitter.countParts(std::min(getMaxParts(kernel), kMaxParts));
    parts = llvm::bit_floor<uint64_t>(b.getBounds(worthwhile).max);
  }
  return ReductionSchedule::get(b.getContext(), resultLanes, termLanes, parts);
}

LogicalResult cpu::emitReduction(Kernel &kernel, ReductionSchedule schedule) {
  auto op = cast<linalg::GenericOp>(kernel.layer.anchor.getOwner());
  if (schedule.getTermLanes() > 1 && !findLaneLoop(op))
    return kernel.body.refuseSchedule()
           << "its terms are not neighbours in memory that may be joined in "
              "any order";
  if (failed(kernel.checkLanes(schedule.getResultLanes() *
                               schedule.getTermLanes())))
    return failure();
  if (int64_t most = getMaxParts(kernel); schedule.getParts() > most)
    return kernel.body.refuseSchedule() << "'parts' can be at most " << most;
  ReductionEmitter emitter(kernel, kernel.layer.anchor,
                           schedule.getResultLanes(), schedule.getTermLanes());
  if (schedule.getParts() > 1)
    emitter.emitParts(schedule.getParts());
  else
    emitter.emit();
  return success();
}
