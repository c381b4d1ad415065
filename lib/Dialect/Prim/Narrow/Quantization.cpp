//===- Quantization.cpp - Weights as small integers -----------------------===//

#include "Quantization.h"

#include "RoundingErrors.h"

#include <cmath>

using namespace mlir;
using namespace mlir::tfimp;
using namespace mlir::tfimp::prim;

using Shape = SmallVector<int64_t>;

/// Returns zeros of `f64`, one for each channel of `weights`.
static Literal allocateChannels(const Literal &weights,
                                ArrayRef<int64_t> depthAxes) {
  Shape shape(weights.getShape());
  for (int64_t axis : depthAxes)
    shape[axis] = 1;
  return Literal::allocate(
      Float64Type::get(weights.getElementType().getContext()), shape);
}

/// Calls `visit` on the elements at each position of `literals`, which hold the
/// types `Ts`. The others are compact against the first.
template <typename... Ts>
static void forEachElement(std::array<Literal, sizeof...(Ts)> literals,
                           auto visit) {
  expandTogether(literals);
  auto pointers =
      llvm::to_vector_of<const Literal *>(llvm::make_pointer_range(literals));
  forEachRun(pointers, [&](auto runs, auto steps, int64_t length) {
    [&]<size_t... Is>(std::index_sequence<Is...>) {
      std::array starts = {runs[Is]...};
      std::array strides = {steps[Is]...};
      for (int64_t i = 0; i < length; ++i)
        visit(*reinterpret_cast<Ts *>(starts[Is] + i * strides[Is])...);
    }(std::index_sequence_for<Ts...>());
  });
}

/// Rounds a small number to the nearest integer, without a call of libm.
static int roundSmall(double value) {
  return static_cast<int>(value + std::copysign(0.5, value));
}

//===----------------------------------------------------------------------===//
// 8 bits
//===----------------------------------------------------------------------===//

/// Returns the weights of the channel that has this row-major number.
static SmallVector<double> getChannel(const Literal &weights,
                                      ArrayRef<int64_t> depthAxes,
                                      int64_t number) {
  Shape offsets(weights.getRank()), sizes(weights.getShape());
  for (int64_t axis : llvm::reverse(llvm::seq(weights.getRank()))) {
    if (llvm::is_contained(depthAxes, axis))
      continue;
    offsets[axis] = number % sizes[axis];
    number /= std::exchange(sizes[axis], 1);
  }
  return getFloats(weights.slice(offsets, sizes, Shape(sizes.size(), 1)));
}

static double getLargest(ArrayRef<double> values) {
  double largest = 0;
  for (double value : values)
    largest = std::max(largest, std::abs(value));
  return largest;
}

/// Returns a step that makes signed bytes of `values`, if there is one.
static std::optional<double> findStep(ArrayRef<double> values) {
  static constexpr double kTolerance = 1e-4;
  double largest = getLargest(values);
  for (int count = -INT8_MIN; count > 0 && largest > 0; --count) {
    double step = largest / count;
    if (llvm::all_of(values, [&](double value) {
          int steps = roundSmall(value / step);
          return steps <= INT8_MAX &&
                 std::abs(value / step - steps) < kTolerance;
        }))
      return step;
  }
  return std::nullopt;
}

bool prim::looksQuantized(const Literal &weights, ArrayRef<int64_t> depthAxes) {
  static constexpr int64_t kChannelsTried = 4;
  int64_t count = allocateChannels(weights, depthAxes).getNumElements();
  return llvm::all_of(
      llvm::seq(std::min(count, kChannelsTried)), [&](int64_t number) {
        SmallVector<double> channel = getChannel(weights, depthAxes, number);
        return getLargest(channel) == 0 || findStep(channel);
      });
}

SmallVector<double> prim::sumSquares(const Literal &weights, int64_t axis) {
  Shape others = llvm::to_vector(llvm::seq(weights.getRank()));
  llvm::erase(others, axis);
  Literal sums = allocateChannels(weights, others);
  forEachElement<float, double>({weights, sums}, [](float weight, double &sum) {
    sum += double(weight) * weight;
  });
  return getFloats(sums);
}

/// Returns the scales that take the largest weight of each channel to 127.
static Literal chooseScales(const Literal &weights, const Literal &factors,
                            ArrayRef<int64_t> depthAxes) {
  Literal scales = allocateChannels(weights, depthAxes);
  forEachElement<float, double, double>(
      {weights, factors, scales}, [](float weight, double factor, double &max) {
        max = std::max(max, std::abs(weight * factor));
      });
  forEachElement<double>({scales}, [](double &scale) { scale /= INT8_MAX; });
  return scales;
}

static Int8Weights roundToBytes(const Literal &weights, const Literal &factors,
                                const Literal &scales,
                                ArrayRef<int64_t> depthAxes, Likeness alike) {
  Literal values = Literal::allocate(
      IntegerType::get(weights.getElementType().getContext(), 8),
      weights.getShape());
  Literal inverses = combine(scales, scales, [](double scale, double) {
    return scale > 0 ? 1 / scale : 0;
  });
  forEachElement<float, double, double, int8_t>(
      {weights, factors, inverses, values},
      [](float weight, double factor, double inverse, int8_t &value) {
        value = static_cast<int8_t>(roundSmall(weight * factor * inverse));
      });
  if (weights.getRank() > 1 &&
      llvm::equal(depthAxes, llvm::seq(weights.getRank() - 1))) {
    Literal steps =
        Literal::allocate(weights.getElementType(), weights.getShape());
    forEachElement<float, double, double, float>(
        {weights, factors, inverses, steps},
        [](float weight, double factor, double inverse, float &exact) {
          exact = static_cast<float>(weight * factor * inverse);
        });
    cancelRoundingErrors(steps.getValues<float>(), weights.getShape(), alike,
                         reinterpret_cast<int8_t *>(values.getMutableData()));
  }
  return {values, scales};
}

Literal Int8Weights::multiply(const Literal &inputs,
                              ArrayRef<int64_t> depthAxes) const {
  Literal sums = allocateChannels(values, depthAxes);
  forEachElement<int8_t, double, double>(
      {values, inputs, sums},
      [](int8_t byte, double input, double &sum) { sum += byte * input; });
  return sums;
}

Literal Int8Weights::findBias(const Literal &weights, const Literal &factors,
                              const Literal &means,
                              ArrayRef<int64_t> depthAxes) const {
  Literal bias = allocateChannels(weights, depthAxes);
  Literal scaledMeans = combine(means, factors, std::divides<>());
  forEachElement<float, double, int8_t, double, double, double>(
      {weights, factors, values, scales, scaledMeans, bias},
      [](float weight, double factor, int8_t byte, double scale, double mean,
         double &sum) { sum += (weight * factor - byte * scale) * mean; });
  return bias;
}

Int8Weights Int8Weights::quantize(const Literal &weights,
                                  const Literal &factors,
                                  ArrayRef<int64_t> depthAxes, Likeness alike) {
  return roundToBytes(weights, factors,
                      chooseScales(weights, factors, depthAxes), depthAxes,
                      alike);
}

Int8Weights Int8Weights::quantize(const Literal &weights,
                                  ArrayRef<int64_t> depthAxes, Likeness alike) {
  Literal one = alongLastAxis(weights.getElementType().getContext(), 1.0,
                              weights.getRank());
  Literal scales = chooseScales(weights, one, depthAxes);
  if (looksQuantized(weights, depthAxes)) {
    int64_t number = 0;
    forEachElement<double>({scales}, [&](double &scale) {
      scale =
          findStep(getChannel(weights, depthAxes, number++)).value_or(scale);
    });
  }
  return roundToBytes(weights, one, scales, depthAxes, alike);
}

ChannelSums::ChannelSums(const Literal &bytes, ArrayRef<int64_t> depthAxes)
    : positive(allocateChannels(bytes, depthAxes)),
      negative(allocateChannels(bytes, depthAxes)) {
  forEachElement<int8_t, double, double>(
      {bytes, positive, negative}, [](int8_t byte, double &up, double &down) {
        up += std::max<int>(byte, 0);
        down += std::min<int>(byte, 0);
      });
}

bool ChannelSums::cannotOverflow() const {
  return std::max(getLargest(getFloats(positive)),
                  getLargest(getFloats(negative))) *
             UINT8_MAX <=
         INT32_MAX / 2;
}

//===----------------------------------------------------------------------===//
// 4 bits
//===----------------------------------------------------------------------===//

static constexpr int kLowestNibble = -8, kHighestNibble = 7;

using WeightBlock = std::array<float, Int4Weights::kBlockSize>;

static int roundToNibble(float weight, float scale) {
  if (scale == 0)
    return 0;
  return roundSmall(
      std::clamp<float>(weight / scale, kLowestNibble, kHighestNibble));
}

/// Returns the scale with the least squared error, of a few that take the
/// largest weight to about -8, the end that has a step more. They are `bf16`.
static float chooseFloatScale(const WeightBlock &block) {
  float extreme = *std::ranges::max_element(
      block, {}, [](float weight) { return std::abs(weight); });
  float best = 0;
  double leastError = INFINITY;
  for (float steps : {-8.0f, -7.5f, -8.5f, -7.0f}) {
    auto scale = llvm::bit_cast<float>(
        llvm::bit_cast<uint32_t>(extreme / steps) & 0xFFFF0000);
    double error = 0;
    for (float weight : block) {
      double difference = roundToNibble(weight, scale) * double(scale) - weight;
      error += difference * difference;
    }
    if (error < leastError)
      std::tie(best, leastError) = std::pair(scale, error);
  }
  return best;
}

/// Returns a scale by which any nibble is still a signed byte.
static float chooseIntegerScale(const WeightBlock &block) {
  auto [least, most] = std::ranges::minmax(block);
  float scale = std::max(least / kLowestNibble, most / kHighestNibble);
  return std::clamp<float>(std::round(scale), 1, INT8_MIN / kLowestNibble);
}

/// Returns `shape` with `sizes` in place of one axis.
static Shape splitAxis(ArrayRef<int64_t> shape, int64_t axis,
                       ArrayRef<int64_t> sizes) {
  Shape split(shape.take_front(axis));
  llvm::append_range(split, sizes);
  llvm::append_range(split, shape.drop_front(axis + 1));
  return split;
}

Int4Weights::Int4Weights(const Literal &weights, int64_t axis)
    : rounded(Literal::allocate(weights.getElementType(), weights.getShape())),
      axis(axis) {
  Builder types(weights.getElementType().getContext());
  bool isFloat = weights.getElementType().isF32();
  ArrayRef<int64_t> shape = weights.getShape();
  int64_t blocks = shape[axis] / kBlockSize;
  Literal packed = Literal::allocate(
      types.getI8Type(), splitAxis(shape, axis, {blocks, kBlockSize / 2}));
  Literal factors =
      Literal::allocate(isFloat ? Type(types.getBF16Type()) : types.getI8Type(),
                        splitAxis(shape, axis, blocks));

  // All four are row-major, so a block's neighbours lie `stride` apart in each.
  Literal source = weights.contiguous();
  int64_t stride = ShapedType::getNumElements(shape.drop_front(axis + 1));
  auto at = []<typename T>(Literal &literal, T, int64_t offset) -> T & {
    return reinterpret_cast<T *>(literal.getMutableData())[offset];
  };
  for (int64_t number : llvm::seq(factors.getNumElements())) {
    auto locate = [&](int64_t index, int64_t count) {
      return (number / stride * count + index) * stride + number % stride;
    };
    WeightBlock block;
    for (auto [index, weight] : llvm::enumerate(block)) {
      int64_t offset = locate(index, kBlockSize);
      weight = isFloat ? at(source, float(), offset)
                       : float(at(source, int8_t(), offset));
    }
    float scale = isFloat ? chooseFloatScale(block) : chooseIntegerScale(block);
    if (isFloat)
      at(factors, uint16_t(), number) = llvm::bit_cast<uint32_t>(scale) >> 16;
    else
      at(factors, int8_t(), number) = static_cast<int8_t>(scale);
    for (auto [index, weight] : llvm::enumerate(block)) {
      int nibble = roundToNibble(weight, scale);
      at(packed, uint8_t(), locate(index / 2, kBlockSize / 2)) |=
          (nibble & 0xF) << index % 2 * 4;
      if (int64_t offset = locate(index, kBlockSize); isFloat)
        at(rounded, float(), offset) = float(nibble) * scale;
      else
        at(rounded, int8_t(), offset) = static_cast<int8_t>(nibble * scale);
    }
  }
  bytes = packed.toAttr();
  scales = factors.toAttr();
}

std::optional<Int4Weights> Int4Weights::quantize(const Literal &weights,
                                                 ArrayRef<int64_t> depthAxes) {
  if (depthAxes.empty() || weights.getShape()[depthAxes.back()] % kBlockSize)
    return std::nullopt;
  return Int4Weights(weights, depthAxes.back());
}

Value Int4Weights::decode(NarrowBuilder &b) const {
  ArrayRef<int64_t> shape = rounded.getShape();
  auto split = RankedTensorType::get(
      splitAxis(shape, axis, {shape[axis] / kBlockSize, kBlockSize / 2, 2}),
      b.getI64Type());
  int64_t halfAxis = axis + 2;
  Value half = IotaOp::create(b, split, halfAxis, ValueRange());
  Shape axes = llvm::to_vector(llvm::seq(split.getRank()));

  // A shift takes the nibble to the top, and another back with its sign.
  llvm::erase(axes, halfAxis);
  Value words = b.convert(b.broadcast(ConstantOp::create(b, bytes), half, axes),
                          b.getI32Type());
  Value distance = b.binary(
      BinaryKind::Add,
      b.binary(BinaryKind::Mul, b.convert(half, b.getI32Type()), -4.0), 28.0);
  Value nibbles = b.binary(BinaryKind::Shr,
                           b.binary(BinaryKind::Shl, words, distance), 28.0);

  llvm::erase(axes, halfAxis - 1);
  Type type = rounded.getElementType();
  Type wide = type.isF32() ? type : b.getI32Type();
  Value factors =
      b.broadcast(b.convert(ConstantOp::create(b, scales), wide), half, axes);
  Value weights = b.binary(BinaryKind::Mul, b.convert(nibbles, wide), factors);
  return ReshapeOp::create(b, RankedTensorType::get(shape, type),
                           b.convert(weights, type), ValueRange());
}
