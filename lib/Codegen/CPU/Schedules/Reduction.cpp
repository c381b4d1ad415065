//===- Reduction.cpp - The schedule that suits any reduction --------------===//
//
// The lanes lie along whichever is contiguous in memory: the elements of the
// result, or the terms of one element. They span several registers, which are
// independent accumulators.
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

namespace {

class ReductionEmitter {
public:
  ReductionEmitter(Kernel &kernel, OpResult reduced, int64_t resultLanes,
                   int64_t termLanes);
  void emit();
  Value reduce(ArrayRef<Index> indices);

  function_ref<void(const Indices &)> visitIteration;

private:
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
  /// The iteration being emitted.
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
  int64_t lanes = remaining.empty() ? termLanes : 1;
  auto reduceRange = [&](const Index &start, const Index &count,
                         ValueRange initial) {
    auto body = [&](const Index &index, ValueRange current) {
      loops[loop] = start + index;
      return reduceLoops(remaining, current);
    };
    return lanes > 1 ? b.repeatVectors(count, lanes, initial, body)
                     : b.repeat(count, initial, body);
  };

  const Index &size = loopSizes[loop];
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

Value ReductionEmitter::reduce(ArrayRef<Index> indices) {
  loops = kernel.getIteration(reduced, indices);
  Values values;
  for (OpOperand &initial : op.getDpsInitsMutable())
    values.push_back(b.vary(kernel.read(initial, loops)));
  return termLanes > 1 ? reduceAcrossLanes(values.front())
                       : reduceLoops(depth, values)[reduced.getResultNumber()];
}

void ReductionEmitter::emit() {
  const Indices &sizes = kernel.getSizes(reduced);
  Index steps = b.ceilDiv(b.product(pick(loopSizes, depth)), termLanes);
  int64_t registers = llvm::divideCeil(resultLanes * termLanes,
                                       b.processor.getLanes(b.getF32Type()));
  Index cost = (steps * 2 + kernel.getCost()) * registers;

  forEachElement(b, kernel.layer.confine(sizes), resultLanes, cost,
                 [&](const Indices &confined) {
                   Indices indices = kernel.layer.locate(confined);
                   kernel.finish(reduced, reduce(indices), {indices, sizes});
                 });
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
  return ReductionSchedule::get(b.getContext(), resultLanes, termLanes);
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
  ReductionEmitter(kernel, kernel.layer.anchor, schedule.getResultLanes(),
                   schedule.getTermLanes())
      .emit();
  return success();
}
