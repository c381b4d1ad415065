//===- Reductions.cpp - Sums, means and normalisations --------------------===//

#include "Expansion.h"
#include "TFImport/Dialect/Prim/Library/Softmax.h"

#include <cmath>

namespace mlir::tfimp::tfl {

using prim::Combiner;

static Tensor reduceRows(Combiner combiner, Tensor x) {
  return reduce(combiner, x, x.rank() - 1, /*keepDims=*/true);
}

static Input readRows(Expander &b, Value value) {
  Input x = Input::read(b, value);
  b.check(x.values.rank() > 0, "its input must not be a scalar");
  return x;
}

static Tensor expand(Expander &b, OneOf<MeanOp, SumOp> auto op) {
  Input x = Input::read(b, op.getInput());
  Encoding result = Encoding::of(op.getOutput());
  auto given = requireConstant(flatten(Tensor(b.lookup(op.getAxes()))), "axes");
  if (!given)
    return b.giveUp();
  SmallVector<int64_t> axes;
  Dim count = 1;
  for (int64_t signedAxis : *given) {
    std::optional<int64_t> axis = b.checkAxis(signedAxis, x.values.rank());
    if (!axis)
      return b.giveUp();
    if (!llvm::is_contained(axes, *axis))
      count *= x.values.dim(axes.emplace_back(*axis));
  }
  llvm::sort(axes);
  Tensor terms = b.scalar(count, b.i32());
  Tensor sums = reduce(Combiner::Add, toI32(x.values), axes, op.getKeepDims()) -
                terms * x.getZero();
  Multiplier factor = Multiplier::of(x.getScale() / result.getScale());
  Multipliers factors{b.scalar(factor.mantissa, b.i32()),
                      b.scalar(factor.shift, b.i32())};
  if (isa<MeanOp>(op)) {
    // The division joins the multiplier, which is first moved up to match.
    Tensor lift = minimum(31 - countLeadingZeros(terms), 31 + factor.shift);
    Tensor lifted = convert(factors.mantissa, b.i64())
                    << convert(lift, b.i64());
    factors = {toI32(lifted / convert(terms, b.i64())), factors.shift - lift};
  }
  return result.store(rescale(sums, factors) + result.getZero());
}

static Tensor expand(Expander &b, L2NormalizationOp op) {
  Input x = readRows(b, op.getInput());
  if (b.hasFailed())
    return b.giveUp();
  if (!x.isQuantized()) {
    Tensor v = widen(x.values);
    return convert(v / maximum(sqrt(reduceRows(Combiner::Add, v * v)), 1e-6),
                   x.storage);
  }
  // The result has the scale 1/128, and is centred in its type.
  Tensor steps = x.getSteps();
  Multipliers inverse = inverseRoot(reduceRows(Combiner::Add, steps * steps));
  Tensor scaled = x.values.isUnsigned()
                      ? rescale(steps << 7, inverse) + 128
                      : rescale(steps, {inverse.mantissa, inverse.shift + 7});
  return Encoding::of(op.getOutput()).store(scaled);
}

//===----------------------------------------------------------------------===//
// Softmax
//===----------------------------------------------------------------------===//

/// The integer bits of a logit, and of a sum of exponentials.
static constexpr int kLogitBits = 5, kSumBits = 12;

namespace {
/// Rows of bytes, as distances below their largest. The tables have an entry
/// for each distance.
struct ByteLogits {
  ByteLogits(const Input &x, double beta);

  /// The sum of each row's exponentials.
  Tensor sum(Tensor exponentials) const {
    return reduceRows(Combiner::Add,
                      ((exponentials >> (kSumBits - 1)) + 1) >> 1);
  }

  Tensor distances;
  /// Whether a logit of that distance fits its bits, and so counts.
  Tensor countsTable;
  Tensor logitTable, expTable;
};
} // namespace

ByteLogits::ByteLogits(const Input &x, double beta) {
  TensorBuilder &b = x.values.builder();
  Type byte = b.intType(8, /*isUnsigned=*/true);
  distances = convert(reduceRows(Combiner::Max, x.values) - x.values, byte);
  constexpr int kFractionBits = 31 - kLogitBits;
  Multiplier factor =
      Multiplier::of(std::ldexp(beta * x.getScale(), kFractionBits));
  double radius =
      std::ldexp((1 << kLogitBits) - 1, kFractionBits - factor.shift);
  Tensor all = toI32(listBytes(b, byte));
  countsTable = all <= int64_t(std::min(radius, 256.0));
  logitTable = rescale(-all, factor);
  expTable = select(countsTable, kFixed32.exp(logitTable, kLogitBits), 0);
}

static Tensor softmaxOfBytes(const Input &x, float beta,
                             const Encoding &result) {
  ByteLogits logits(x, beta);
  Tensor exponentials = lookUp(logits.expTable, logits.distances);
  Multipliers inverse = reciprocal(logits.sum(exponentials));
  Tensor drop = (kSumBits - int(result.getBits())) - inverse.shift;
  // Nothing here is negative, so a rounding shift is two shifts. A row so long
  // that every result is 0 gets that from the first.
  Tensor halves =
      kFixed32.multiply(exponentials, inverse.mantissa) >> (drop - 1);
  return result.store(((halves + 1) >> 1) + result.getRange().low);
}

static Tensor softmaxOfShorts(const Input &x, float beta,
                              const Encoding &result) {
  TensorBuilder &b = x.values.builder();
  // The tables are for exp over [-10, 0], and for 1 / (1 + x) over [0, 1].
  constexpr double kStep = 1.0 / UINT16_MAX;
  auto expTable =
      Interpolation::sample<double>(b, 10.0 / UINT16_MAX, INT16_MAX, 2 * kStep,
                                    [](double v) { return std::exp(v); });
  auto inverseTable = Interpolation::sample<double>(
      b, kStep, INT16_MIN, 2 * kStep, [](double v) { return 1 / (1 + v); });
  Tensor logits =
      rescale(toI32(x.values) - toI32(reduceRows(Combiner::Max, x.values)),
              Multiplier::of(x.getScale() * beta / (10.0 / UINT16_MAX)),
              {UINT16_MAX, INT16_MAX});
  Tensor exponentials = expTable.apply(clip(logits, INT16_MIN, INT16_MAX));
  Tensor sums = reduceRows(Combiner::Add, exponentials);
  Tensor zeros = countLeadingZeros(sums);
  Tensor fraction = ((((sums << (zeros - 1)) >> 13) + 1) >> 1) - (3 << 15);
  Tensor inverse = inverseTable.apply(clip(fraction, INT16_MIN, INT16_MAX));
  Tensor halves = (exponentials * inverse) >> (30 - zeros);
  return result.store(maximum((halves + 1) >> 1, 0));
}

static Tensor expand(Expander &b, SoftmaxOp op) {
  Input x = readRows(b, op.getInput());
  Encoding result = Encoding::of(op.getOutput());
  b.check(x.isQuantized()
              ? result.isQuantized() && result.getBits() >= x.getBits()
              : result.storage == x.storage,
          "the type of its output does not suit that of its input");
  if (b.hasFailed())
    return b.giveUp();
  float beta = op.getBeta();
  if (!x.isQuantized())
    return softmax(beta == 1 ? x.values : x.values * beta);
  return x.getBits() == 8 ? softmaxOfBytes(x, beta, result)
                          : softmaxOfShorts(x, beta, result);
}

/// The result has the scale 1/16, and 0 is the highest integer.
static Tensor expand(Expander &b, LogSoftmaxOp op) {
  Input x = readRows(b, op.getInput());
  if (b.hasFailed())
    return b.giveUp();
  Encoding result = Encoding::of(op.getOutput());
  ByteLogits logits(x, /*beta=*/1);
  Tensor logSum =
      logarithm(logits.sum(lookUp(logits.expTable, logits.distances)), kSumBits,
                kLogitBits);
  // Any logit from -16 down gives the lowest result.
  int64_t lowest = kFixed32.constant(-16, kLogitBits);
  Tensor table =
      select(logits.countsTable, maximum(logits.logitTable, lowest), lowest);
  return result.store(shiftRounding(lookUp(table, logits.distances) - logSum,
                                    31 - kLogitBits - 4) +
                      result.getRange().high);
}

void addReductionExpansions(ExpansionTable &table) {
  addExpansions<MeanOp, SumOp, L2NormalizationOp, SoftmaxOp, LogSoftmaxOp>(
      table);
}

} // namespace mlir::tfimp::tfl
