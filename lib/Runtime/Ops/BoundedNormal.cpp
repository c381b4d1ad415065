//===- BoundedNormal.cpp - Normal numbers between any two bounds ----------===//
//
// C. Robert, "Simulation of truncated normal variables". As in TensorFlow, each
// step rounds to the samples' type, and each try uses up whole blocks.
//
//===----------------------------------------------------------------------===//

#include "Philox.h"

#include <Eigen/Core>

using namespace tfimport::runtime;
namespace math = Eigen::numext;

static constexpr int kMaxTries = 1000;

namespace {
/// Fills a row with standard normal numbers from `low` to `high`, where `low`
/// is finite and `high` is not negative.
template <typename T>
class RowSampler {
public:
  RowSampler(Philox &random, std::span<T> row, T low, T high)
      : random(random), row(row), low(low), high(high) {}

  /// Returns false if too many tries in a row were rejected.
  bool fill() {
    T root = math::sqrt(low * low + T(4));
    T widestForUniforms =
        T(2) * math::exp(T(0.5) + low * (low - root) / T(4)) / (low + root);
    bool holdsBulk =
        (low < T(-1.3) && high >= T(0)) || (high > T(1.3) && low <= T(0));
    while (filled < row.size() && rejected < kMaxTries) {
      if (holdsBulk)
        tryNormals();
      else if (high - low < widestForUniforms)
        tryUniforms();
      else
        tryExponentials((low + root) / T(2));
    }
    return filled == row.size();
  }

private:
  using Wide = std::conditional_t<std::is_same_v<T, double>, double, float>;
  static constexpr int kPerBlock =
      Philox::kWordsPerBlock * sizeof(uint32_t) / sizeof(Wide);

  std::array<T, kPerBlock> drawUniforms() {
    std::array<T, kPerBlock> uniforms;
    for (T &uniform : uniforms)
      if constexpr (std::is_same_v<T, Wide>)
        uniform = random.drawUniform<T>();
      else
        uniform = T(float(random.drawBits() % 1024) / 1024);
    return uniforms;
  }

  void offer(T x, bool isAccepted) {
    rejected = isAccepted ? 0 : rejected + 1;
    if (isAccepted && filled < row.size())
      row[filled++] = x;
  }

  void tryNormals() {
    for (int i = 0; i < kPerBlock; i += 2)
      for (Wide x : random.drawNormals<Wide>())
        offer(T(x), T(x) >= low && T(x) <= high);
  }

  void tryUniforms() {
    std::array<T, kPerBlock> places = drawUniforms(), heights = drawUniforms();
    T nearestSquare = low < T(0) ? T(0) : low * low;
    for (int i = 0; i < kPerBlock; ++i) {
      T x = places[i] * (high - low) + low;
      offer(x, heights[i] <= math::exp((nearestSquare - x * x) / T(2)));
    }
  }

  void tryExponentials(T rate) {
    std::array<T, kPerBlock> uniforms = drawUniforms();
    for (int i = 0; i < kPerBlock; i += 2) {
      T x = -math::log(uniforms[i]) / rate + low;
      T distance = low < rate ? rate - x : low - rate;
      offer(x, uniforms[i + 1] <= math::exp(-distance * distance / T(2)) &&
                   x < high);
    }
  }

  Philox &random;
  std::span<T> row;
  T low, high;
  size_t filled = 0;
  int rejected = 0;
};
} // namespace

template <typename T>
static bool drawRow(Call *call, Philox &random, std::span<T> row, T mean,
                    T deviation, T low, T high) {
  auto show = [](T x) { return double(x); };
  if (!(deviation > T(0)))
    return fail(call, "a standard deviation is %g, but must be above 0",
                show(deviation));
  if (!(low < high) || (std::isinf(show(low)) && std::isinf(show(high))))
    return fail(
        call,
        "the bounds are %g and %g, but must increase, and one must be finite",
        show(low), show(high));
  // The sampler takes only tails on the right, so one on the left is mirrored.
  bool isMirrored = std::isinf(show(low)) || high < mean;
  T scale = isMirrored ? -deviation : deviation;
  T first = ((isMirrored ? high : low) - mean) / scale;
  T last = ((isMirrored ? low : high) - mean) / scale;
  if (!RowSampler<T>(random, row, first, last).fill())
    return fail(call,
                "found no sample from %g to %g in %d tries, with the mean %g "
                "and the standard deviation %g",
                show(low), show(high), kMaxTries, show(mean), show(deviation));
  for (T &sample : row)
    sample = sample * scale + mean;
  return true;
}

extern "C" bool tfimpBoundedNormal(Call *call,
                                   const BoundedNormalOperands &operands,
                                   const BoundedNormalResults &results) {
  Philox random(operands.key, operands.counter);
  uint64_t rows = getDim(results.samples, 0),
           width = getDim(results.samples, 1);
  random.reserve(results.counter, rows * (kMaxTries / 2) * (width + 3));
  if (width == 0)
    return true;
  return dispatch(
      call, results.samples.type, Floats() + Types<Float16>(),
      [&]<typename Stored>() {
        // Eigen's type rounds after every operation, as TensorFlow needs.
        using T = std::conditional_t<std::is_same_v<Stored, Float16>,
                                     Eigen::half, Stored>;
        for (uint64_t row = 0; row < rows; ++row) {
          auto get = [&](const TensorView &x) {
            return getElements<const T>(x)[row];
          };
          if (!drawRow(
                  call, random,
                  getElements<T>(results.samples).subspan(row * width, width),
                  get(operands.means), get(operands.deviations),
                  get(operands.lows), get(operands.highs)))
            return false;
        }
        return true;
      });
}
