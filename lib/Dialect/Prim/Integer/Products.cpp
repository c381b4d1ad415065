//===- Products.cpp - Products of fixed-point numbers ---------------------===//

#include "Lowering.h"

#include "../Narrow/Quantization.h"
#include "../Narrow/Weights.h"

#include <cfloat>

using namespace mlir;
using namespace mlir::tfimp;
using namespace mlir::tfimp::prim;

/// Products of 16 bits have few to spare, so their operands get less room.
static constexpr double kHeadroom = 2;

static double findLargest(const Literal &values) {
  return *llvm::max_element(getFloats(values));
}

/// The scales and the offsets are compact against the weights.
static Fixed describeSums(const Product &product, Value sums, double bound,
                          const Literal &scales, const Literal &offsets) {
  Literal placed = product.placeOutputChannels(scales);
  Fixed result{sums, -int64_t(bound), int64_t(bound)};
  result.scales = getFloats(placed);
  result.offsets = getFloats(product.placeOutputChannels(offsets));
  result.shape.assign(placed.getShape());
  return result;
}

Fixed Lowering::multiplyBytes(const Product &product, const Literal &weights) {
  Value input = product.getInput();
  std::optional<Encoding> encoding = findEncoding(input);
  if (!encoding || !encoding->storage.isInteger(8))
    encoding = chooseEncoding(input, Width::Byte);
  Fixed x = encode(input, *encoding);
  Axes depth = product.getDepthAxes();
  Int8Weights bytes = Int8Weights::quantize(weights, depth);
  Value sums =
      product.rebuild(b, x.integers, b.constant(bytes.values), b.getI32Type());

  ChannelSums channels(bytes.values, depth);
  Literal scales = combine(bytes.scales, bytes.scales, [&](double own, double) {
    return own * encoding->scale;
  });
  Literal offsets =
      combine(scales, channels.getTotals(), [&](double scale, double total) {
        return -scale * total * double(encoding->zero);
      });
  // The offsets also make up for the mean error of the rounded weights.
  if (product.weighsChannels()) {
    Literal one = alongLastAxis(b.getContext(), 1.0, weights.getRank());
    Literal means = product.placeInputChannels(measurements.find(input)->means);
    offsets = combine(offsets, bytes.findBias(weights, one, means, depth),
                      std::plus<>());
  }
  double bound = findLargest(
      combine(channels.positive, channels.negative, std::minus<>()));
  return describeSums(product, sums, bound * double(x.getMagnitude()), scales,
                      offsets);
}

/// Returns the part of a tensor's range that one channel is to have. It leaves
/// room for data that excites the channel more, above all if it is rarely
/// active.
static double getRangeRatio(const Measurement &seen, size_t channel) {
  constexpr double kRoom = 8, kMostDeviations = 5;
  double share = seen.peaks[channel] / seen.range.getPeak();
  if (share == 0)
    return 1;
  bool isSteady =
      seen.peaks[channel] <= kMostDeviations * seen.deviations[channel];
  return std::min(std::sqrt(share), isSteady ? kRoom * share : 1);
}

/// The operands share the 31 bits of a sum, so they may get fewer than 16.
Fixed Lowering::multiplyHalves(const Product &product, const Literal &weights) {
  // An input has rarer peaks than weights have, and headroom too.
  constexpr double kInputShare = 8;
  Value input = product.getInput();
  Fixed x = get(input);
  double peak = getRange(input, kHeadroom).getPeak();
  Axes depth = product.getDepthAxes();

  // Faint channels get finer steps, and their weights make up for that.
  Literal scaled = weights;
  const Measurement *seen = measurements.find(input);
  if (seen && !seen->isBound && seen->range.getPeak() > 0 &&
      product.weighsChannels() && !widths.hasByteWeights(product.op)) {
    SmallVector<double> ratios, inverses;
    for (size_t channel : llvm::seq(seen->peaks.size())) {
      ratios.push_back(getRangeRatio(*seen, channel));
      inverses.push_back(1 / ratios.back());
    }
    Literal compact =
        alongLastAxis(b.getContext(), ratios, getType(input).getRank());
    x = *getPlain(input).map(compact.getShape(), inverses,
                             SmallVector<double>(ratios.size(), 0));
    peak = expect(input, kHeadroom).getPeak();
    scaled = combine(weights, product.placeInputChannels(ratios),
                     std::multiplies<>());
  }

  Literal peaks = reduceMagnitudes(Combiner::Max, scaled, depth);
  double terms = findLargest(combine(
      reduceMagnitudes(Combiner::Add, scaled, depth), peaks,
      [](double sum, double largest) { return sum > 0 ? sum / largest : 1; }));
  double levels = std::min<double>(
      std::floor(std::sqrt(INT32_MAX / terms / kInputShare)),
      widths.hasByteWeights(product.op) ? INT8_MAX : INT16_MAX);
  Literal steps = combine(peaks, peaks, [&](double largest, double) {
    return largest > 0 ? largest / levels : 1;
  });
  Literal rounded = combine(scaled, steps, [](double weight, double step) {
    return std::round(weight / step);
  });
  double total = std::max(
      findLargest(reduceMagnitudes(Combiner::Add, rounded, depth)), 1.);
  int64_t limit = std::min<int64_t>(INT32_MAX / int64_t(total), INT16_MAX);
  double scale = (peak > 0 ? peak : 1) / double(limit);
  x = x.encode(b, {b.getI16Type(), scale, 0, -limit, limit});

  Type storage = b.getIntegerType(levels > INT8_MAX ? 16 : 8);
  Value stored = b.constant(
      expand(packIntegers(storage, rounded.getShape(),
                          llvm::to_vector_of<int64_t>(getFloats(rounded))),
             rounded.getShape()));
  Value sums = product.rebuild(
      b, on(x).toBits(32), b.convert(stored, b.getI32Type()), b.getI32Type());
  return describeSums(
      product, sums, total * double(limit),
      combine(steps, steps, [&](double step, double) { return step * scale; }),
      combine(steps, steps, [](double, double) { return 0; }));
}

Fixed Lowering::multiplyActivations(const Product &product) {
  // Operands that would get fewer steps are summed in 64 bits instead.
  constexpr double kLeastLevels = 2047;
  Axes depthAxes = product.getDepthAxes();
  double terms = 1;
  for (int64_t axis : depthAxes) {
    int64_t size = getType(product.getWeights()).getDimSize(axis);
    terms *= ShapedType::isDynamic(size) ? HUGE_VAL : std::max<double>(size, 1);
  }
  double levels =
      std::min<double>(std::floor(std::sqrt(INT32_MAX / terms)), INT16_MAX);
  // Probabilities sum to 1, and rounding at most doubles each.
  const Measurement *seen = measurements.find(product.getInput());
  bool isMean = seen && seen->isDistribution && isa<ContractOp>(product.op) &&
                depthAxes.size() == 1 && product.weighsChannels() &&
                product.getChannelAxis() == depthAxes.front();
  bool isWide = !isMean && levels < kLeastLevels;
  if (isMean || isWide)
    levels = INT16_MAX;

  Type type = b.getIntegerType(isWide ? 64 : 32);
  double scale = 1;
  auto read = [&](Value operand) {
    double peak = getRange(operand, kHeadroom).getPeak();
    double step = (peak > 0 ? peak : 1) / levels;
    scale *= step;
    auto limit = int64_t(levels);
    return on(encode(operand, {b.getI16Type(), step, 0, -limit, limit}))
        .to(type);
  };
  Integers lhs = read(product.getInput()), rhs = read(product.getWeights());
  Integers sums(b, product.rebuild(b, lhs, rhs, type));
  double bound = levels * levels * (isMean ? 2 : terms);
  if (isWide)
    return narrowSums(product.getResult(), sums, scale, {-bound, bound});
  return {sums, -int64_t(bound), int64_t(bound), {scale}};
}

Fixed Lowering::multiply(const Product &product) {
  Folded weights = isWeights(product.getWeights())
                       ? evaluateWeights(product.getWeights(), b.getF32Type())
                       : std::nullopt;
  if (!weights || weights->getRank() == 0)
    return multiplyActivations(product);
  if (!isWithin(*weights, FLT_MAX)) {
    refuse(product.op->getLoc(),
           "a weight is infinite or NaN, which --integer-only cannot hold");
    return refuseOp(product.op);
  }
  return widths.takesBytes(product.op) ? multiplyBytes(product, *weights)
                                       : multiplyHalves(product, *weights);
}
