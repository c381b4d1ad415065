//===- Filter.cpp - Which filters Winograd's method is safe for -----------===//
//
// The method's rounding error is in proportion to all the weights of an output
// channel, and a direct sum's only to those that meet the window's data. The
// two are alike if hardly any weight is far smaller than the rest. A filter
// with masked taps, pruned weights or groups of channels is not like that.
//
//===----------------------------------------------------------------------===//

#include "../Packing/Weights.h"
#include "Winograd.h"

using namespace mlir;
using namespace mlir::tfimp;
using namespace mlir::tfimp::cpu;

/// Within these bounds, no tile that the guard accepts overflows or underflows.
static constexpr double kMinScale = 0x1p-80, kMaxScale = 0x1p40;

/// Of an output channel's weights, only `share` may be under `magnitude` times
/// what is usual for their channels. Trained and random filters have about a
/// fifth of that.
static constexpr struct {
  double magnitude, share;
} kSmallWeights[] = {{0x1p-6, 1. / 12}, {0x1p-11, 1. / 256}, {0x1p-16, 0}};

static constexpr int kPrecision = std::numeric_limits<float>::digits;

namespace {
/// A filter as `[tap, input channel, output channel]`.
struct Filter {
  /// Calls `visit(weight, input, output)` on each weight.
  void forEach(auto visit) const {
    const float *next = weights;
    for (int64_t row : llvm::seq(taps * inputs))
      for (int64_t input = row % inputs, output = 0; output < outputs; ++output)
        visit(*next++, input, output);
  }

  const float *weights;
  int64_t taps, inputs, outputs;
};
} // namespace

/// Returns 0 for 0: a channel of zeros adds no error, and is left out.
static double invert(double scale) { return scale == 0 ? 0 : 1 / scale; }

/// Returns the root mean square of each output channel's weights, after they
/// are divided by the scales of their input channels.
static std::vector<double> measureOutputs(const Filter &filter,
                                          ArrayRef<double> inputScales) {
  auto factors = llvm::map_to_vector(inputScales, invert);
  std::vector<double> scales(filter.outputs);
  filter.forEach([&](double weight, int64_t input, int64_t output) {
    scales[output] += weight * factors[input] * weight * factors[input];
  });
  for (double &scale : scales)
    scale = std::sqrt(scale / (filter.taps * filter.inputs));
  return scales;
}

/// Does the same for the input channels.
static std::vector<double> measureInputs(const Filter &filter,
                                         ArrayRef<double> outputScales) {
  auto factors = llvm::map_to_vector(outputScales, invert);
  std::vector<double> scales(filter.inputs);
  filter.forEach([&](double weight, int64_t input, int64_t output) {
    scales[input] += weight * factors[output] * weight * factors[output];
  });
  for (double &scale : scales)
    scale = std::sqrt(scale / (filter.taps * filter.outputs));
  return scales;
}

static bool isDense(const Filter &filter, ArrayRef<double> inputScales) {
  std::vector<double> outputScales = measureOutputs(filter, inputScales);
  return llvm::all_of(kSmallWeights, [&](auto limit) {
    std::vector<int64_t> counts(filter.outputs);
    filter.forEach([&](double weight, int64_t input, int64_t output) {
      counts[output] +=
          std::abs(weight) <
          limit.magnitude * inputScales[input] * outputScales[output];
    });
    // A few may be anything: the guard finds more data than that in a window.
    return *llvm::max_element(counts) <
           kMinOccupiedLanes + limit.share * filter.taps * filter.inputs;
  });
}

/// Returns the fewest bits in which some output channel's weights are all
/// integers, but for a power of two.
static int countBits(const Filter &filter) {
  // The exponents of each channel's highest and lowest bit.
  std::vector<int> highest(filter.outputs, INT_MIN),
      lowest(filter.outputs, INT_MAX);
  filter.forEach([&](float weight, int64_t, int64_t output) {
    if (weight == 0)
      return;
    constexpr int kFractionBits = kPrecision - 1;
    uint32_t bits = std::bit_cast<uint32_t>(std::abs(weight));
    int exponent = bits >> kFractionBits;
    int unusedBits = std::min(std::countr_zero(bits), kFractionBits);
    highest[output] = std::max(highest[output], exponent);
    lowest[output] =
        std::min(lowest[output], exponent - kFractionBits + unusedBits);
  });
  int fewest = INT_MAX;
  for (auto [high, low] : llvm::zip_equal(highest, lowest))
    if (high >= low)
      fewest = std::min(fewest, high - low + 1);
  return fewest;
}

std::optional<WinogradGuard> WinogradGuard::of(ElementsAttr weights,
                                               ArrayRef<int64_t> shape) {
  Filter filter = {reinterpret_cast<const float *>(getBytes(weights).data()),
                   shape[0] * shape[1], shape[2], shape[3]};
  std::vector<double> outputScales =
      measureOutputs(filter, std::vector<double>(filter.inputs, 1));
  // A NaN or an infinity fails this too.
  if (!llvm::all_of(outputScales, [](double scale) {
        return scale == 0 || (scale >= kMinScale && scale <= kMaxScale);
      }))
    return std::nullopt;

  // Sums of short numbers are exact, and the transforms would round them.
  int bits = countBits(filter);
  std::vector<double> inputScales = measureInputs(filter, outputScales);
  if (bits <= kShortBits || !isDense(filter, inputScales))
    return std::nullopt;

  WinogradGuard guard = {.ignoresShortData = bits <= kPrecision};
  for (double scale : inputScales)
    guard.channelWeights.push_back(scale * scale);
  return guard;
}
