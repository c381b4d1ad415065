//===- Softmax.cpp - The arithmetic of a running softmax ------------------===//

#include "TFImport/Codegen/Emit/Softmax.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Math/IR/Math.h"

using namespace mlir;
using namespace mlir::tfimp;

static Value areEqual(LaneBuilder &b, Value x, Value y) {
  return arith::CmpFOp::create(b, arith::CmpFPredicate::OEQ, x, y);
}

static Value expOfDifference(LaneBuilder &b, Value x, Value y) {
  return math::ExpOp::create(b, arith::SubFOp::create(b, x, y));
}

Rescaling::Rescaling(LaneBuilder &b, Value before, Value now) {
  // If all logits so far are minus infinity, their weights must be 0.
  shift = arith::SelectOp::create(b, areEqual(b, now, b.getF32(-INFINITY)),
                                  b.getF32(0), now);
  // Equal infinities have no difference.
  fade = arith::SelectOp::create(b, areEqual(b, before, now), b.getF32(1),
                                 expOfDifference(b, before, now));
}

/// Returns whether all the weights are 0, though their probabilities are NaN.
static Value areAllDropped(LaneBuilder &b, const Index &numKeys,
                           WeightReader readWeight) {
  auto testKey = [&](const Index &key, ValueRange holds) -> Values {
    Value weight = readWeight(key, b.getF32(NAN));
    Value isZero = areEqual(b, weight, b.getZero(weight.getType()));
    return {arith::AndIOp::create(b, holds[0], isZero)};
  };
  return b.repeat(numKeys, b.getBool(true), testKey)[0];
}

Value tfimp::buildNormalizer(LaneBuilder &b, const Attention &form, Value max,
                             Value sum, const Index &numKeys,
                             WeightReader readWeight) {
  Value factor =
      form.roundsLogSum
          ? expOfDifference(b, max, b.add(math::LogOp::create(b, sum), max))
          : arith::DivFOp::create(b, b.getF32(1), sum);
  // With no keys, the output is an empty sum and not 0 / 0.
  if (!form.dropsWeights)
    return b.createOrFold<arith::SelectOp>(b.isInRange(0, numKeys), factor,
                                           b.getF32(0));

  // Unless the sum is positive, each probability is a NaN. A mask after the
  // softmax may drop them all, and the output is then a sum of zeros.
  Value isPositive =
      arith::CmpFOp::create(b, arith::CmpFPredicate::OGT, sum, b.getF32(0));
  return b.choose(
      isPositive, [&] { return Values{factor}; },
      [&] {
        return Values{
            arith::SelectOp::create(b, areAllDropped(b, numKeys, readWeight),
                                    b.getF32(0), b.getF32(NAN))};
      })[0];
}
