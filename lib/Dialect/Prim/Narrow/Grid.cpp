//===- Grid.cpp - The scales of a tensor of bytes -------------------------===//

#include "Grid.h"
#include "Quantization.h"
#include "Weights.h"

#include <cmath>

using namespace mlir;
using namespace mlir::tfimp;
using namespace mlir::tfimp::prim;
using enum BinaryKind;

/// Fewer channels than this share a scale, so that vectors can span pixels.
static constexpr size_t kMinScaledChannels = 16;
/// Any channel may reach so many times what this share of them stays under.
static constexpr double kUsualHeadroom = 1.1;
static constexpr size_t kUsualPercent = 90;
/// Finer steps for a small channel make its weights coarser. At 1/2 both would
/// lose alike, but the rounding of tensors adds more error than that of
/// weights.
static constexpr double kShareExponent = 2.0 / 3;
/// A channel that the samples left small may yet be this share of the largest.
static constexpr double kMinChannelShare = 1.0 / 8;
/// A convolution's results get room for other data: so many standard deviations
/// of each channel's peak in a batch.
static constexpr double kHeadroomDeviations = 2;
/// Rows get ranges of their own if that gains them a bit, on average.
static constexpr double kMinRowSpread = 2;
/// The peaks of shorter rows differ much by chance alone.
static constexpr int64_t kMinRowLength = 128;

/// Returns each channel's step, as a share of the largest. A few channels are
/// often far larger than the rest, which then get finer steps, and coarser
/// weights. The rest all get one range, since a few samples do not show how
/// large each of them can be.
static SmallVector<double> getChannelShares(const ValueBounds &range) {
  SmallVector<double> shares;
  for (auto [min, max] : llvm::zip_equal(range.min, range.max))
    shares.push_back(std::max<double>({-min, max, kMinScale}));
  SmallVector<double> sorted = shares;
  llvm::sort(sorted);
  double usual = kUsualHeadroom * sorted[sorted.size() * kUsualPercent / 100];
  for (double &share : shares)
    share = std::clamp(
        std::pow(std::max(share, usual) / sorted.back(), kShareExponent),
        kMinChannelShare, 1.0);
  return shares;
}

SmallVector<double> prim::balanceChannels(const ValueBounds &range,
                                          ArrayRef<Product> products) {
  SmallVector<double> peaks, squares(range.min.size());
  for (auto [min, max] : llvm::zip_equal(range.min, range.max))
    peaks.push_back(std::max<double>({-min, max, kMinScale}));
  for (const Product &product : products) {
    Literal weights = *evaluateWeights(
        product.getWeights(), Float32Type::get(product.op->getContext()));
    for (auto [total, sum] : llvm::zip_equal(
             squares, sumSquares(weights, product.getChannelAxis())))
      total += sum;
  }
  // Small channels and small weights lose little, so they are all alike.
  SmallVector<double> sorted = peaks;
  llvm::sort(sorted);
  double leastPeak = std::max(sorted[sorted.size() / 2], sorted.back() * 1e-4);
  double leastSquare =
      std::max(llvm::sum_of(squares) / double(squares.size()) / 4, kMinScale);
  SmallVector<double> scales;
  for (auto [peak, square] : llvm::zip_equal(peaks, squares))
    scales.push_back(std::sqrt(std::max(peak, leastPeak) /
                               std::sqrt(std::max(square, leastSquare))));
  // None is under 1, so that dividing by it cannot overflow.
  double least = *llvm::min_element(scales);
  for (double &scale : scales)
    scale /= least;
  return scales;
}

Grid Grid::of(const ValueBounds &range, bool scalesChannels) {
  if (range.step)
    return {{*range.step}, -std::round(range.min.front() / *range.step)};
  SmallVector<double> shares = {1};
  if (scalesChannels && range.min.size() >= kMinScaledChannels)
    shares = getChannelShares(range);
  // Zero is on the grid, since padding and ReLU make so much of it.
  double low = 0, high = 0;
  for (auto [channel, min, max] : llvm::enumerate(range.min, range.max)) {
    double share = shares[channel % shares.size()];
    low = std::min(low, min / share);
    high = std::max(high, max / share);
  }
  double scale = std::max((high - low) / UINT8_MAX, kMinScale);
  for (double &share : shares)
    share *= scale;
  return {shares, std::round(-low / scale)};
}

double prim::findCeiling(Value tensor) {
  while (auto clamp = tensor.getDefiningOp<BinaryOp>()) {
    std::optional<double> bound = matchUniform(clamp.getRhs());
    if (bound && clamp.getKind() == Min)
      return *bound;
    if (!bound || clamp.getKind() != Max)
      break;
    tensor = clamp.getLhs();
  }
  return INFINITY;
}

Grid Grid::withHeadroom(ValueBounds range, bool scalesChannels,
                        double ceiling) {
  SmallVector<float> min(range.min), max(range.max);
  for (auto [low, high, deviation] :
       llvm::zip(min, max, range.spread.batches)) {
    double peak = std::max<double>({-low, high, kMinScale});
    double factor = 1 + kHeadroomDeviations * deviation / peak;
    if (peak * factor < std::numeric_limits<float>::max()) {
      low = std::min(low, static_cast<float>(low * factor));
      high =
          std::max(high, static_cast<float>(std::min(high * factor, ceiling)));
    }
  }
  range.min = min;
  range.max = max;
  return of(range, scalesChannels);
}

/// Tells whether each row of the input can have a range of its own.
static bool sumsAlongRows(const Product &product) {
  int64_t rank = getType(product.getInput()).getRank();
  return isa<ContractOp>(product.op) &&
         std::ssize(product.getRowAxes()) == rank - 1 &&
         !llvm::is_contained(product.getRowAxes(), rank - 1);
}

bool prim::hasLongRows(Value tensor, const NarrowPlan::Source &source) {
  // An input's range is the user's to give, and a loop's state is small.
  return !isa<BlockArgument>(tensor) && !source.isShared &&
         llvm::all_of(source.products, sumsAlongRows) &&
         getType(tensor).getRank() > 0 &&
         getType(tensor).getShape().back() >= kMinRowLength;
}

bool prim::needsRowRanges(Value tensor, const NarrowPlan::Source &source,
                          const ValueBounds &range) {
  int64_t length = std::ssize(range.min), count = range.spread.count;
  if (!hasLongRows(tensor, source) || length < kMinRowLength || count == 0)
    return false;
  // Rows that come a few at a time have no spread, and cost little to measure.
  return range.spread.rows > 0 ? range.spread.rows >= kMinRowSpread
                               : count < length;
}
