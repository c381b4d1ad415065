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

/// Returns the part of the input's range that each of its channels is to have,
/// or nothing if they share it all. A faint channel gets less only as far as
/// its large weights need that, since other data may excite it more.
static SmallVector<double> shareRange(const Product &product,
                                      const Literal &weights,
                                      const Measurement &input) {
  constexpr double kLeastRoom = 4, kTypicalRoom = 32;
  double peak = input.range.getPeak();
  if (input.isBound || peak == 0 || !product.weighsChannels())
    return {};
  SmallVector<double> squares =
      sumSquares(weights, isa<ContractOp>(product.op) ? product.getChannelAxis()
                                                      : weights.getRank() - 2);
  if (squares.size() != input.peaks.size())
    return {};
  double typical = 0;
  for (auto [square, deviation] : llvm::zip_equal(squares, input.deviations))
    typical += square * deviation * deviation / double(squares.size());
  SmallVector<double> shares;
  for (auto [square, own] : llvm::zip_equal(squares, input.peaks)) {
    bool matters = own > 0 && square > 0 && typical > 0;
    double range = matters
                       ? std::max(kTypicalRoom * std::sqrt(typical / square),
                                  kLeastRoom * own)
                       : peak;
    shares.push_back(std::min(range / peak, 1.0));
  }
  return *llvm::min_element(shares) < 0.5 ? shares : SmallVector<double>();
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
  SmallVector<double> ratios;
  if (seen && !widths.hasByteWeights(product.op))
    ratios = shareRange(product, weights, *seen);
  if (!ratios.empty()) {
    auto inverses =
        llvm::map_to_vector(ratios, [](double ratio) { return 1 / ratio; });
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
