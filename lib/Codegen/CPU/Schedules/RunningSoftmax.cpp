//===- RunningSoftmax.cpp - A softmax, a block of keys at a time ----------===//

#include "RunningSoftmax.h"
#include "TFImport/Codegen/Emit/Softmax.h"

#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"

using namespace mlir;
using namespace mlir::tfimp;
using namespace mlir::tfimp::cpu;
using Predicate = arith::CmpFPredicate;

/// Below this, the exponential of an `f32` is exactly 0.
static constexpr float kVanishingPower = -105;
/// The registers that a row is walked with, to hide the latency of `exp`.
static constexpr int64_t kRowVectors = 2;

/// A NaN may be lost here. It still gets to the sum, through its own weight.
static Value takeGreater(KernelBuilder &b, Value x, Value y) {
  return arith::SelectOp::create(
      b, arith::CmpFOp::create(b, Predicate::OGT, x, y), x, y);
}

RunningSoftmax::RunningSoftmax(Kernel &kernel, const Attention &form,
                               AttentionSchedule schedule, Indices loops)
    : kernel(kernel), b(kernel.b), form(form), blockKeys(schedule.getBlockN()),
      lanes(kernel.pickLanes(kernel.getLoopSizes(form.output.op)[form.keyLoop],
                             kRowVectors)),
      loops(std::move(loops)) {
  Type f32 = b.getF32Type();
  int64_t rows = schedule.getTileM();
  scores = b.allocate(f32, rows * blockKeys);
  weights = b.allocate(getElementTypeOrSelf(form.output.lhs->get()),
                       rows * blockKeys);
  maxima = b.allocate(f32, schedule.getBlockM());
  sums = b.allocate(f32, schedule.getBlockM() * lanes);
  shifts = b.allocate(f32, rows);
  fades = b.allocate(f32, rows);
}

//===----------------------------------------------------------------------===//
// The model's own ops
//===----------------------------------------------------------------------===//

Position RunningSoftmax::locateWeight(const Index &query, const Index &key) {
  Indices iteration = loops;
  iteration[form.queryLoop] = loops[form.queryLoop] + query;
  iteration[form.keyLoop] = keys.start + key;
  return {kernel.getIndices(*form.output.lhs, iteration)};
}

Position RunningSoftmax::trace(Position position, ArrayRef<OpOperand *> path) {
  for (OpOperand *use : path)
    position = kernel.trace(*use, position);
  return position;
}

Indices RunningSoftmax::locateScore(const Index &query, const Index &key) {
  Position position = trace(trace(locateWeight(query, key), form.afterSoftmax),
                            form.beforeSoftmax);
  return kernel.getIteration(cast<OpResult>(form.getScores()),
                             kernel.resolve(form.getScores(), position));
}

Value RunningSoftmax::readLogit(const Index &query, const Index &key,
                                Value score) {
  return b.vary(kernel.readGiven(
      form.logits, trace(locateWeight(query, key), form.afterSoftmax),
      form.getScores(), score));
}

Value RunningSoftmax::readWeight(const Index &query, const Index &key,
                                 Value probability) {
  return b.vary(kernel.readGiven(form.output.lhs->get(),
                                 locateWeight(query, key), form.probabilities,
                                 probability));
}

//===----------------------------------------------------------------------===//
// A block of keys
//===----------------------------------------------------------------------===//

void RunningSoftmax::reset(const Index &numQueries) {
  b.repeat(numQueries, [&](const Index &query) {
    b.store(b.getF32(-INFINITY), maxima, query);
    KernelBuilder::LaneScope scope(b, lanes);
    b.store(b.getF32(0), sums, query * lanes + b.getLane());
  });
}

/// Replaces a row of scores by their logits, and returns the greatest.
Value RunningSoftmax::findLogits(const Index &query, const Index &offset) {
  KernelBuilder::LaneScope scope(b, lanes);
  Values greatest = b.repeatVectors(
      keys.count, lanes, b.getF32(-INFINITY),
      [&](const Index &key, ValueRange current) -> Values {
        Value logit = readLogit(query, key, load(scores, offset + key));
        b.store(logit, scores, offset + key);
        return {b.whereOn(takeGreater(b, logit, current[0]), current[0])};
      });
  return b.joinLanes(greatest[0],
                     [&](Value x, Value y) { return takeGreater(b, x, y); });
}

/// Takes the block's greatest logits from `shifts`, and leaves there what to
/// subtract from each logit. The lanes lie along the queries.
void RunningSoftmax::fade(const Span &queries) {
  int64_t count = queries.count.constant;
  b.repeatVectors(count, llvm::PowerOf2Ceil(count), [&](const Index &number) {
    Value before = load(maxima, queries.start + number);
    Value now = takeGreater(b, load(shifts, number), before);
    b.store(now, maxima, queries.start + number);
    Rescaling rescaling(b, before, now);
    b.store(rescaling.shift, shifts, number);
    b.store(rescaling.fade, fades, number);
  });
}

void RunningSoftmax::findWeights(const Index &query, const Index &number) {
  KernelBuilder::LaneScope scope(b, lanes);
  Value shift = b.vary(load(shifts, number));
  Index offset = number * blockKeys, sumOffset = query * lanes + b.getLane();
  Values sum = b.repeatVectors(
      keys.count, lanes, b.getF32(0),
      [&](const Index &key, ValueRange current) -> Values {
        Value power = math::ExpOp::create(
            b, arith::SubFOp::create(b, load(scores, offset + key), shift));
        b.store(readWeight(query, key, power), weights, offset + key);
        return {b.whereOn(b.add(current[0], power), current[0])};
      });
  Value faded =
      arith::MulFOp::create(b, load(sums, sumOffset), b.vary(loadFade(number)));
  b.store(b.add(faded, sum[0]), sums, sumOffset);
}

void RunningSoftmax::update(const Span &queries) {
  b.repeat(queries.count, [&](const Index &number) {
    b.store(findLogits(queries.start + number, number * blockKeys), shifts,
            number);
  });
  fade(queries);
  b.repeat(queries.count, [&](const Index &number) {
    findWeights(queries.start + number, number);
  });
}

Value RunningSoftmax::loadFade(const Index &number) {
  return load(fades, number);
}

Value RunningSoftmax::loadNormalizer(const Index &query) {
  Value sum;
  {
    KernelBuilder::LaneScope scope(b, lanes);
    sum = b.joinLanes(load(sums, query * lanes + b.getLane()),
                      [&](Value x, Value y) { return b.add(x, y); });
  }
  keys = {0, kernel.getLoopSizes(form.output.op)[form.keyLoop]};
  return buildNormalizer(b, form, load(maxima, query), sum, keys.count,
                         [&](const Index &key, Value probability) {
                           return readWeight(query, key, probability);
                         });
}

Value RunningSoftmax::isMasked(const Span &queries,
                               function_ref<Value(const Index &)> bound) {
  auto testRow = [&](const Index &query) -> Values {
    Value high = bound(query), low = arith::NegFOp::create(b, high);
    Value isBounded =
        arith::CmpFOp::create(b, Predicate::OLT, high, b.getF32(INFINITY));
    Value max = load(maxima, query);
    KernelBuilder::LaneScope scope(b, lanes);
    auto testKeys = [&](const Index &key, ValueRange current) -> Values {
      Value weight = readWeight(query, key, b.getF32(0));
      Value holds = arith::CmpFOp::create(b, Predicate::OEQ, weight,
                                          b.getZero(weight.getType()));
      for (Value score : {low, high}) {
        Value power = arith::SubFOp::create(
            b, readLogit(query, key, b.vary(score)), b.vary(max));
        holds = arith::AndIOp::create(
            b, holds,
            arith::CmpFOp::create(b, Predicate::OLT, power,
                                  b.getF32(kVanishingPower)));
      }
      holds = arith::AndIOp::create(b, holds, current[0]);
      return {b.whereOn(holds, current[0])};
    };
    Values all =
        b.repeatVectors(keys.count, lanes, b.vary(isBounded), testKeys);
    if (lanes == 1)
      return all;
    return {vector::ReductionOp::create(b, vector::CombiningKind::AND, all[0])};
  };
  // Under a causal mask the last query sees the most, so it goes first.
  return b.repeat(queries.count, b.getBool(true),
                  [&](const Index &number, ValueRange holds) {
                    Index query = queries.start + queries.count - 1 - number;
                    return b.choose(
                        holds[0], [&] { return testRow(query); },
                        [&] { return Values{holds[0]}; });
                  })[0];
}
