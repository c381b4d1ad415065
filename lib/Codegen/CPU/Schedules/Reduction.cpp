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
#include "mlir/Dialect/Vector/IR/VectorOps.h"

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
  ReductionEmitter(Kernel &kernel, OpResult reduced);
  void emit();

private:
  std::optional<unsigned> findLaneLoop();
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
  /// The lanes of the innermost reduction loop, if they lie along it.
  int64_t termLanes = 1;
  /// The iteration being emitted.
  Indices loops;
};

} // namespace

ReductionEmitter::ReductionEmitter(Kernel &kernel, OpResult reduced)
    : kernel(kernel), b(kernel.b), reduced(reduced),
      op(cast<linalg::GenericOp>(reduced.getOwner())),
      combiner(getCombiner(op)), loopSizes(kernel.getLoopSizes(op)) {
  op.getReductionDims(depth);
  if (std::optional<unsigned> loop = findLaneLoop()) {
    llvm::erase(depth, *loop);
    depth.push_back(*loop);
    // Masked lanes are wasted, so short loops get fewer accumulators.
    int64_t vectors = llvm::bit_floor<uint64_t>(
        std::clamp<int64_t>(b.getBounds(loopSizes[*loop]).max /
                                b.processor.getLanes(b.getF32Type()),
                            1, kAccumulators));
    termLanes = kernel.pickLanes(loopSizes[*loop], vectors);
  }
}

/// Returns the reduction loop for the lanes to lie along, if that pays.
std::optional<unsigned> ReductionEmitter::findLaneLoop() {
  std::optional<unsigned> loop = findContiguousReductionLoop(op);
  if (!combiner || !loop)
    return std::nullopt;
  if (b.getBounds(loopSizes[*loop]).max < kMinLaneTerms &&
      getInnerSize(kernel.getSizes(reduced)) != 1)
    return std::nullopt;
  return loop;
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
  for (int64_t half = termLanes / 2; half > 0; half /= 2) {
    auto getHalf = [&](int64_t start) {
      return vector::ShuffleOp::create(
          b, lanes, lanes, llvm::to_vector(llvm::seq(start, start + half)));
    };
    Value low = getHalf(0);
    lanes = b.combine(combiner, low, getHalf(half));
  }
  return b.combine(combiner, initial, vector::ExtractOp::create(b, lanes, 0));
}

void ReductionEmitter::emit() {
  const Indices &sizes = kernel.getSizes(reduced);
  int64_t lanes =
      termLanes > 1 ? 1 : kernel.pickLanes(getInnerSize(sizes), kAccumulators);
  Index steps = b.ceilDiv(b.product(pick(loopSizes, depth)), termLanes);
  int64_t registers =
      llvm::divideCeil(lanes * termLanes, b.processor.getLanes(b.getF32Type()));
  Index cost = (steps * 2 + kernel.getCost()) * registers;

  forEachElement(b, sizes, lanes, cost, [&](const Indices &indices) {
    loops = kernel.getIteration(reduced, indices);
    Values values;
    for (OpOperand &initial : op.getDpsInitsMutable())
      values.push_back(b.vary(kernel.read(initial, loops)));
    Value element = termLanes > 1
                        ? reduceAcrossLanes(values.front())
                        : reduceLoops(depth, values)[reduced.getResultNumber()];
    kernel.finish(reduced, element, {indices, sizes});
  });
}

void cpu::emitReduction(Kernel &kernel, OpResult reduced) {
  ReductionEmitter(kernel, reduced).emit();
}
