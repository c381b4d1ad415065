//===- Tiling.cpp - The tiles of matrix products --------------------------===//
//
// A large tile reads less memory for each multiplication, and a small one keeps
// more multiprocessors busy. So does splitting the depth among blocks, at the
// cost of a second launch. A model of the cycles weighs all the listed choices.
//
// The rates are for one multiprocessor. They are derived from the H100's
// published peaks, and have not been fitted to measurements.
//
//===----------------------------------------------------------------------===//

#include "Tiling.h"

#include "llvm/ADT/ArrayRef.h"

#include <algorithm>
#include <cmath>

using namespace mlir::tfimp::cuda;

/// Multiplications per cycle, times the bytes of a factor.
static constexpr double kScalarRate = 128 * 4, kTensorRate = 640 * 4;
static constexpr double kSharedBytesPerCycle = 128, kGlobalBytesPerCycle = 32;
static constexpr double kMemoryLatency = 600, kLaunchCycles = 4000;
/// A multiprocessor needs a warp for each of its schedulers.
static constexpr double kSchedulers = 4;
static constexpr double kResidentBlocks = 2;

/// The steps that are in shared memory, or on their way there. Those of a tile
/// with few lines are over sooner, so it takes more of them to cover a copy.
static constexpr int64_t kBuffers = 4, kSmallTileBuffers = 8;
static constexpr int64_t kSmallTileLines = 64;
static constexpr int64_t kMinStepsPerSplit = 4;
static constexpr double kMaxPartialBytes = 16 << 20;

/// A product with so many multiplications, or bytes, has work for the whole
/// chip.
static constexpr double kEnoughMultiplications = 1 << 24;
static constexpr double kEnoughBytes = 1 << 20;

// Tensor cores outrun shared memory unless the tile of a warp is large. Scalar
// code is better off with more warps, and doubles take twice the registers.
static constexpr Tiling kTensorTilings[] = {
    {128, 128, 64, 64}, {128, 64, 64, 32}, {64, 128, 32, 64},
    {128, 32, 32, 32},  {64, 64, 32, 32},  {32, 64, 16, 32},
    {32, 32, 16, 32},   {16, 32, 16, 16},  {16, 16, 16, 16}};
static constexpr Tiling kFloatTilings[] = {
    {128, 128, 32, 64}, {128, 64, 32, 64}, {64, 128, 32, 64},
    {128, 32, 32, 32},  {64, 64, 32, 32},  {32, 64, 16, 32},
    {32, 32, 16, 32},   {16, 32, 16, 16},  {16, 16, 16, 16}};
static constexpr Tiling kDoubleTilings[] = {
    {128, 32, 32, 32}, {64, 64, 32, 32}, {32, 64, 16, 32},
    {32, 32, 16, 32},  {16, 32, 16, 16}, {16, 16, 16, 16}};

/// Sums are `f32` at least.
static double getSumBytes(const ProductSizes &sizes) {
  return std::max<int64_t>(sizes.elementBytes, 4);
}

/// Returns the size of the sums that the splits leave for the second launch.
static double getPartialBytes(const ProductSizes &sizes, int64_t splits) {
  return splits * sizes.batch * sizes.rows * sizes.columns * getSumBytes(sizes);
}

/// Returns how many steps of the depth one block takes.
static double getSteps(const ProductSizes &sizes, int64_t splits) {
  return std::ceil(sizes.depth * sizes.elementBytes / kStepBytes / splits);
}

static double countBlocks(const ProductSizes &sizes, const Tiling &tiling) {
  return tiling.splits * sizes.batch * std::ceil(sizes.rows / tiling.rows) *
         std::ceil(sizes.columns / tiling.columns);
}

static bool hasEnoughWork(const ProductSizes &sizes) {
  double results = sizes.batch * sizes.rows * sizes.columns;
  double factors = sizes.batch * (sizes.rows + sizes.columns) * sizes.depth;
  return results * sizes.depth >= kEnoughMultiplications ||
         factors * sizes.elementBytes + results * getSumBytes(sizes) >=
             kEnoughBytes;
}

static double estimateCycles(const ProductSizes &sizes, const Tiling &tiling) {
  // How many blocks the busiest multiprocessor runs.
  double waves = std::ceil(countBlocks(sizes, tiling) / kMultiprocessors);
  double area = tiling.rows * tiling.columns;

  // The cycles of one step of one block, in each unit that could limit it. Too
  // few warps leave schedulers idle.
  double arithmetic = area * kStepBytes /
                      (sizes.usesTensorCores ? kTensorRate : kScalarRate) *
                      std::max(1.0, kSchedulers / tiling.getNumWarps() / waves);
  double shared = tiling.getNumWarps() *
                  (tiling.warpRows + tiling.warpColumns) * kStepBytes /
                  kSharedBytesPerCycle;
  double global =
      (tiling.rows + tiling.columns) * kStepBytes / kGlobalBytesPerCycle;
  // Half of the reads of shared memory hide behind arithmetic. A step also
  // waits for its copy, unless the copies in flight cover the latency.
  double inFlight = sizes.areCopiesAsync ? tiling.getMaxBuffers() - 1 : 1;
  double step =
      std::max(waves * std::max(arithmetic + shared / 2, global),
               std::ceil(waves / kResidentBlocks) * kMemoryLatency / inFlight);
  // The steps, and then writing the tile.
  double cycles = getSteps(sizes, tiling.splits) * step +
                  waves * area * getSumBytes(sizes) / kGlobalBytesPerCycle;
  if (tiling.splits == 1)
    return cycles;
  return cycles + kLaunchCycles +
         getPartialBytes(sizes, tiling.splits) / kGlobalBytesPerCycle /
             kMultiprocessors;
}

static llvm::ArrayRef<Tiling> listTilings(const ProductSizes &sizes) {
  if (sizes.usesTensorCores)
    return kTensorTilings;
  if (sizes.elementBytes == sizeof(double))
    return kDoubleTilings;
  return kFloatTilings;
}

int64_t Tiling::getMaxBuffers() const {
  return rows + columns <= kSmallTileLines ? kSmallTileBuffers : kBuffers;
}

bool Tiling::isListed(const ProductSizes &sizes) const {
  return std::ranges::any_of(listTilings(sizes), [&](const Tiling &listed) {
    return rows == listed.rows && columns == listed.columns &&
           warpRows == listed.warpRows && warpColumns == listed.warpColumns;
  });
}

bool Tiling::canSplit(const ProductSizes &sizes) const {
  return sizes.isStatic && splits <= kMaxSplits &&
         getSteps(sizes, splits) >= kMinStepsPerSplit &&
         getPartialBytes(sizes, splits) <= kMaxPartialBytes;
}

Tiling Tiling::choose(const ProductSizes &sizes) {
  auto rate = [&](const Tiling &tiling) {
    // Guessed sizes are no reason to settle for small tiles, and little work is
    // not worth the second launch of a split.
    bool fills = sizes.isStatic &&
                 countBlocks(sizes, tiling) >= kMultiprocessors &&
                 (tiling.splits == 1 || hasEnoughWork(sizes));
    return std::pair(!fills, estimateCycles(sizes, tiling));
  };
  Tiling best = listTilings(sizes).front();
  for (Tiling tiling : listTilings(sizes)) {
    do {
      if (rate(tiling) < rate(best))
        best = tiling;
      ++tiling.splits;
    } while (tiling.canSplit(sizes));
  }
  // A short depth could not fill more buffers.
  best.buffers =
      std::clamp<double>(getSteps(sizes, best.splits), 2, best.getMaxBuffers());
  return best;
}
