//===- WinogradFilter.h - Filters for Winograd's method ---------*- C++ -*-===//
//
// The compiler uses this on constants, and the runtime on replaceable weights.
//
// The method's rounding error is in proportion to all the weights of an output
// channel, and a direct sum's only to those that meet the window's data. The
// two are alike if hardly any weight is far smaller than the rest. A filter
// with masked taps, pruned weights or groups of channels is not like that.
//
// Training leaves some input channels dead: most outputs ignore them, and a few
// do not. Their data may add to the error, and cannot be relied on to add to a
// window. The guard counts them so, and only the other channels must be dense.
//
//===----------------------------------------------------------------------===//

#ifndef TFIMPORT_RUNTIME_WINOGRADFILTER_H
#define TFIMPORT_RUNTIME_WINOGRADFILTER_H

#include <algorithm>
#include <bit>
#include <climits>
#include <cmath>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

namespace tfimport::runtime::winograd {

/// In so many lanes, every window of an accepted tile has data.
inline constexpr int64_t kMinOccupiedLanes = 4;
/// With fewer lanes or channels, the guard would refuse tiles by chance.
inline constexpr int64_t kMinGuardLanes = 2 * kMinOccupiedLanes;
/// A number with no more significant bits is short: the product of two is
/// exact.
inline constexpr int kShortBits = 12;

/// What the test of each tile must know of the filter.
struct Guard {
  /// The mean square of each input channel's weights, relative to the others'.
  /// It is negated for a channel that counts towards a tile but no window.
  std::vector<float> channelWeights;
  /// Whether the weights have so few bits that their sums with short data could
  /// be exact. Such data then does not fill a window.
  bool ignoresShortData;
};

/// Within these bounds, no tile that the guard accepts overflows or underflows.
inline constexpr double kMinScale = 0x1p-80, kMaxScale = 0x1p40;

/// Of an output channel's weights, only `share` may be under `magnitude` times
/// what is usual for their channels. Trained and random filters have about a
/// fifth of that.
struct SmallWeights {
  double magnitude, share;
};
inline constexpr SmallWeights kSmallWeights[] = {
    {0x1p-6, 1. / 12}, {0x1p-11, 1. / 256}, {0x1p-16, 0}};

/// At most this part of the input channels may be dead. The guard refuses more
/// tiles as their weights grow beside the others', so those have a limit too.
inline constexpr double kMaxDeadShare = 0.25, kMaxDeadScale = 16;
/// The square of a smaller scale could vanish in a float.
inline constexpr double kMinDeadScale = 0x1p-60;

inline constexpr int kPrecision = std::numeric_limits<float>::digits;

enum class Side { Inputs, Outputs };

/// A filter as `[tap, input channel, output channel]`.
struct Filter {
  /// Calls `visit(weight, input, output)` on each weight.
  void forEach(auto visit) const {
    const float *next = weights;
    for (int64_t row = 0; row < taps * inputs; ++row)
      for (int64_t input = row % inputs, output = 0; output < outputs; ++output)
        visit(*next++, input, output);
  }

  const float *weights;
  int64_t taps, inputs, outputs;
};

/// Returns 0 for 0: a channel of zeros adds no error, and is left out.
inline double invert(double scale) { return scale == 0 ? 0 : 1 / scale; }

/// Returns the root mean square of the weights of each channel on `side`, after
/// they are divided by the scales of their channels on the other side.
template <Side side>
inline std::vector<double> measure(const Filter &filter,
                                   std::span<const double> otherScales) {
  constexpr bool isInput = side == Side::Inputs;
  std::vector<double> factors(otherScales.size());
  std::ranges::transform(otherScales, factors.begin(), invert);
  std::vector<double> scales(isInput ? filter.inputs : filter.outputs);
  filter.forEach([&](double weight, int64_t input, int64_t output) {
    double scaled = weight * factors[isInput ? output : input];
    scales[isInput ? input : output] += scaled * scaled;
  });
  for (double &scale : scales)
    scale = std::sqrt(scale / (filter.taps * otherScales.size()));
  return scales;
}

/// A weight is usually about the product of its two channels' scales.
struct Scales {
  /// Returns nothing if the weights are too large or small, or not finite.
  static std::optional<Scales> of(const Filter &filter);

  /// Counts, for each channel on `side`, the weights that are under `magnitude`
  /// times the usual.
  template <Side side>
  std::vector<int64_t> countSmall(const Filter &filter,
                                  double magnitude) const {
    constexpr bool isInput = side == Side::Inputs;
    std::vector<int64_t> counts(isInput ? filter.inputs : filter.outputs);
    filter.forEach([&](double weight, int64_t input, int64_t output) {
      counts[isInput ? input : output] +=
          std::abs(weight) < magnitude * inputs[input] * outputs[output];
    });
    return counts;
  }

  std::vector<double> inputs, outputs;
};

inline std::optional<Scales> Scales::of(const Filter &filter) {
  std::vector<double> outputs =
      measure<Side::Outputs>(filter, std::vector<double>(filter.inputs, 1));
  // A NaN or an infinity fails this too.
  if (!std::ranges::all_of(outputs, [](double scale) {
        return scale == 0 || (scale >= kMinScale && scale <= kMaxScale);
      }))
    return std::nullopt;
  std::vector<double> inputs = measure<Side::Inputs>(filter, outputs);
  return Scales{inputs, measure<Side::Outputs>(filter, inputs)};
}

inline bool isDense(const Filter &filter, const Scales &scales) {
  return std::ranges::all_of(kSmallWeights, [&](auto limit) {
    std::vector<int64_t> counts =
        scales.countSmall<Side::Outputs>(filter, limit.magnitude);
    // A few may be anything: the guard finds more data than that in a window.
    return std::ranges::max(counts) <
           kMinOccupiedLanes + limit.share * filter.taps * filter.inputs;
  });
}

/// Returns the fewest bits in which some output channel's weights are all
/// integers, but for a power of two.
inline int countBits(const Filter &filter) {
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
  for (int64_t output = 0; output < filter.outputs; ++output)
    if (highest[output] >= lowest[output])
      fewest = std::min(fewest, highest[output] - lowest[output] + 1);
  return fewest;
}

/// Returns the guard of a filter that has no dead channels, if it is safe.
inline std::optional<Guard> guardDense(const Filter &filter,
                                       const Scales &scales) {
  // Sums of short numbers are exact, and the transforms would round them.
  int bits = countBits(filter);
  if (bits <= kShortBits || !isDense(filter, scales))
    return std::nullopt;
  Guard guard = {.ignoresShortData = bits <= kPrecision};
  for (double scale : scales.inputs)
    guard.channelWeights.push_back(scale * scale);
  return guard;
}

/// Returns the input channels of which most weights are small.
inline std::vector<bool> findDeadChannels(const Filter &filter,
                                          const Scales &scales) {
  std::vector<bool> isDead;
  for (int64_t count :
       scales.countSmall<Side::Inputs>(filter, kSmallWeights[0].magnitude))
    isDead.push_back(2 * count > filter.taps * filter.outputs);
  return isDead;
}

/// Returns the most that `input` weighs for any output, beside that output's
/// scale. It is infinite if an output has no other weights.
inline double boundScale(const Filter &filter, int64_t input,
                         std::span<const double> outputScales) {
  double most = 0;
  for (int64_t output = 0; output < filter.outputs; ++output) {
    double squares = 0;
    for (int64_t tap = 0; tap < filter.taps; ++tap) {
      double weight =
          filter
              .weights[(tap * filter.inputs + input) * filter.outputs + output];
      squares += weight * weight;
    }
    if (squares != 0)
      most = std::max(most,
                      std::sqrt(squares / filter.taps) / outputScales[output]);
  }
  return most;
}

/// Returns the guard of a filter that is safe without the channels `isDead`.
inline std::optional<Guard>
guardWithDeadChannels(const Filter &filter, const std::vector<bool> &isDead) {
  int64_t deadInputs = std::count(isDead.begin(), isDead.end(), true);
  int64_t liveInputs = filter.inputs - deadInputs;
  if (deadInputs == 0 || deadInputs > kMaxDeadShare * filter.inputs ||
      liveInputs < kMinGuardLanes)
    return std::nullopt;

  std::vector<float> liveWeights;
  filter.forEach([&](float weight, int64_t input, int64_t) {
    if (!isDead[input])
      liveWeights.push_back(weight);
  });
  Filter live = {liveWeights.data(), filter.taps, liveInputs, filter.outputs};
  std::optional<Scales> scales = Scales::of(live);
  std::optional<Guard> guard =
      scales ? guardDense(live, *scales) : std::nullopt;
  if (!guard)
    return std::nullopt;

  for (int64_t input = 0; input < filter.inputs; ++input) {
    if (!isDead[input])
      continue;
    double scale =
        std::max(boundScale(filter, input, scales->outputs), kMinDeadScale);
    if (scale > kMaxDeadScale)
      return std::nullopt;
    guard->channelWeights.insert(guard->channelWeights.begin() + input,
                                 -scale * scale);
  }
  return guard;
}

/// Returns nothing if no test of the data could make the filter safe.
inline std::optional<Guard> findGuard(const Filter &filter) {
  std::optional<Scales> scales = Scales::of(filter);
  if (!scales)
    return std::nullopt;
  if (std::optional<Guard> guard = guardDense(filter, *scales))
    return guard;
  return guardWithDeadChannels(filter, findDeadChannels(filter, *scales));
}

/// Writes a matrix from input to output channels for each row of `factors`,
/// which has a factor for each tap.
inline void transform(const Filter &filter, std::span<const double> factors,
                      float *target) {
  int64_t count = filter.inputs * filter.outputs;
  std::vector<double> sums(count);
  for (; !factors.empty(); factors = factors.subspan(filter.taps)) {
    std::ranges::fill(sums, 0);
    for (int64_t tap = 0; tap < filter.taps; ++tap)
      for (int64_t i = 0; factors[tap] != 0 && i < count; ++i)
        sums[i] += factors[tap] * filter.weights[tap * count + i];
    target = std::ranges::copy(sums, target).out;
  }
}

} // namespace tfimport::runtime::winograd

#endif // TFIMPORT_RUNTIME_WINOGRADFILTER_H
