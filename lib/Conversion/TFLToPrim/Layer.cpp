//===- Layer.cpp - A product with weights, in any scheme ------------------===//

#include "Layer.h"

#include "TFImport/Dialect/Prim/Evaluate.h"

#include <cmath>

using namespace mlir;
using namespace mlir::tfimp;
using namespace mlir::tfimp::prim;
using namespace mlir::tfimp::tfl;

static Tensor multiplyFloatRows(Tensor x, Tensor weights) {
  return matmul(x, weights, /*transposeLhs=*/false, /*transposeRhs=*/true);
}

static bool isZero(const Tensor &x) {
  return x.getConstant() && llvm::all_of(getInts(*x.getConstant()),
                                         [](int64_t y) { return y == 0; });
}

static Tensor multiplyByteRows(const OffsetBytes &x,
                               const OffsetBytes &weights) {
  if (x.bytes.rank() == 2 && weights.bytes.rank() == 2)
    return multiplyBytes(x, weights, /*transposeLhs=*/false,
                         /*transposeRhs=*/true);
  Tensor wide = toI32(x.bytes);
  Tensor sums = multiplyFloatRows(wide, toI32(weights.bytes));
  if (sums.builder().hasFailed())
    return sums;
  if (!isZero(weights.zeroPoint))
    sums =
        sums - weights.zeroPoint * reduce(Combiner::Add, wide, wide.rank() - 1,
                                          /*keepDims=*/true);
  if (isZero(x.zeroPoint))
    return sums;
  int64_t last = weights.bytes.rank() - 1;
  return sums - x.zeroPoint * expandDims(weights.sum(last), last - 1);
}

Product tfl::getRowProduct() { return {multiplyFloatRows, multiplyByteRows}; }

bool Layer::check(int64_t channelAxis) const {
  TensorBuilder &b = x.values.builder();
  bool isHybrid = !x.isQuantized() && weights.isQuantized();
  b.check(x.isQuantized() ? weights.isQuantized()
          : isHybrid      ? x.storage.isF32() && weights.getBits() == 8
                          : true,
          "the type of its weights does not suit that of its input");
  b.check(bias.isNull() || bias.isInteger() == x.isQuantized(),
          "the type of its bias does not suit that of its input");
  return b.check(
      weights.scales.size() <= 1 || weights.axis == channelAxis,
      "its weights have scales along axis {0}, but may only along {1}",
      weights.axis, channelAxis);
}

namespace {
/// Floats as `(bytes - zeroPoint) * scale`, with a scale for each row.
struct RoundedRows {
  OffsetBytes steps;
  Tensor scales;
};
} // namespace

static RoundedRows roundRows(Tensor x, int64_t rowRank, bool isAsymmetric) {
  TensorBuilder &b = x.builder();
  auto axes = llvm::to_vector(llvm::seq(x.rank() - rowRank, x.rank()));
  auto findBound = [&](Combiner combiner, Tensor values) {
    return binary(getBinaryKind(combiner),
                  reduce(combiner, values, axes, /*keepDims=*/true), 0);
  };
  if (!isAsymmetric) {
    Tensor range = findBound(Combiner::Max, abs(x));
    Tensor steps = roundHalfAway(x * select(range == 0, 0, 127 / range));
    return {
        {saturate(maximum(steps, -127), b.intType(8)), b.scalar(0, b.i32())},
        range / 127};
  }
  Tensor low = convert(findBound(Combiner::Min, x), b.f64());
  Tensor high = convert(findBound(Combiner::Max, x), b.f64());
  Tensor exact = select(low == high, 1, (high - low) / 255);
  Tensor zero = convert(roundHalfAway(-128 - low / exact), b.f32());
  Tensor scales = convert(exact, b.f32());
  return {{saturate(roundHalfAway(zero + x * (1 / scales)), b.intType(8)),
           toI32(zero)},
          scales};
}

Tensor Layer::multiplyFloats() const {
  TensorBuilder &b = x.values.builder();
  if (!weights.isQuantized())
    return product.ofFloats(x.values, convert(weights.values, x.storage));
  RoundedRows rows = roundRows(x.values, rowRank, isAsymmetric);
  // Such weights are signed and symmetric, whatever old files declare.
  Tensor bytes = weights.values.isUnsigned()
                     ? bitcast(weights.values, b.intType(8))
                     : weights.values;
  Tensor sums = product.ofBytes(rows.steps, {bytes, b.scalar(0, b.i32())});
  Tensor scales =
      perChannel(b, llvm::to_vector_of<double>(weights.scales), b.f32());
  return convert(sums, b.f32()) * (rows.scales * scales);
}

/// Returns the bytes of `x`, the lowest first. Products of bytes have
/// instructions, and their sums fit 32 bits.
static SmallVector<OffsetBytes, 2> splitIntoBytes(const Input &x) {
  TensorBuilder &b = x.values.builder();
  Tensor zero = perChannel(b, x.zeros, b.i32());
  if (x.getBits() == 8)
    return {{x.values, zero}};
  return {{convert(x.values, b.intType(8, /*isUnsigned=*/true)), zero},
          {convert(x.values >> 8, b.intType(8)), b.scalar(0, b.i32())}};
}

Tensor Layer::sum(Type type) const {
  Tensor total;
  for (auto [i, lhs] : llvm::enumerate(splitIntoBytes(x))) {
    for (auto [j, rhs] : llvm::enumerate(splitIntoBytes(weights))) {
      Tensor part = convert(product.ofBytes(lhs, rhs), type);
      total = total.isNull() ? part : total + (part << 8 * (i + j));
    }
  }
  return total;
}

/// Returns a magnitude that no sum of `layer` exceeds, with its bias.
static int64_t findBound(const Layer &layer) {
  std::optional<int64_t> depth = layer.depth.getConstant();
  if (!depth || (!layer.bias.isNull() && !layer.bias.getConstant()))
    return INT32_MAX;
  double bias = 0;
  if (!layer.bias.isNull())
    for (int64_t value : getInts(*layer.bias.getConstant()))
      bias = std::max(bias, std::abs(double(value)));
  double terms = double(*depth) * double(layer.x.getReach()) *
                 double(layer.weights.getReach());
  return int64_t(std::min<double>(terms + bias, INT32_MAX));
}

Tensor Layer::apply(const Encoding &result, StringRef activation) const {
  TensorBuilder &b = x.values.builder();
  if (!b.check(x.isQuantized() ? result.isQuantized()
                               : result.storage == x.storage,
               "the type of its output does not suit that of its input"))
    return b.giveUp();
  // Sums of 16-bit inputs have 64 bits, unless the bias has 32.
  bool isWide = x.isQuantized() && x.getBits() == 16 &&
                (bias.isNull() || bias.type() == b.i64());
  Tensor sums =
      !x.isQuantized() ? multiplyFloats() : sum(isWide ? b.i64() : b.i32());
  if (b.hasFailed())
    return b.giveUp();
  if (!bias.isNull())
    sums = sums + convert(ensureShape(flatten(bias), sums.dim(-1), "the bias"),
                          sums.type());
  if (!x.isQuantized())
    return activate(sums, activation);

  SmallVector<double> factors;
  for (float scale : weights.scales)
    factors.push_back(x.getScale() * scale / result.getScale());
  if (scalesInDouble) {
    bool dropsNegatives = result.getRange(activation).low >= result.getZero();
    return result.store(
        rescaleAsDouble(sums, factors, result.getReach(),
                        {findBound(*this), result.getZero(), dropsNegatives}),
        activation);
  }
  auto multipliers = llvm::map_to_vector(factors, Multiplier::of);
  if (isWide)
    return result.store(rescaleWide(sums, multipliers) + result.getZero(),
                        activation);
  return result.requantize(sums, multipliers, findBound(*this), activation);
}
