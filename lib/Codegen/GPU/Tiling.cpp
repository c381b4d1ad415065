//===- Tiling.cpp - The tiles of matrix products --------------------------===//
//
// A large tile reads less memory for each multiplication, and a small one keeps
// more multiprocessors busy. So does splitting the depth among blocks, at the
// cost of a second launch. A model of the cycles weighs all the listed choices.
//
//===----------------------------------------------------------------------===//

#include "Tiling.h"

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/STLExtras.h"

#include <algorithm>
#include <cmath>
#include <optional>

using namespace mlir::tfimp::cuda;

/// The steps that are in shared memory, or on their way there. Those of a tile
/// with few lines are over sooner, so it takes more of them to cover a copy.
static constexpr int64_t kBuffers = 4, kSmallTileBuffers = 8;
static constexpr int64_t kSmallTileLines = 96;
static constexpr int64_t kWarpgroupBuffers = 6;
/// With fewer buffers, a warpgroup waits for each product before it goes on.
static constexpr int64_t kMinBuffersToOverlap = 4;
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
// A warp has 16 whole rows of these.
static constexpr Tiling kWarpgroupTilings[] = {
    {128, 256, 16, 256}, {128, 192, 16, 192}, {128, 128, 16, 128},
    {256, 128, 16, 128}, {128, 64, 16, 64},   {64, 128, 16, 128},
    {64, 64, 16, 64}};
static constexpr Tiling kFloatTilings[] = {
    {128, 128, 32, 64}, {128, 64, 32, 64}, {64, 128, 32, 64},
    {128, 32, 32, 32},  {64, 64, 32, 32},  {32, 64, 16, 32},
    {32, 32, 16, 32},   {16, 32, 16, 16},  {16, 16, 16, 16}};
static constexpr Tiling kDoubleTilings[] = {
    {128, 32, 32, 32}, {64, 64, 32, 32}, {32, 64, 16, 32},
    {32, 32, 16, 32},  {16, 32, 16, 16}, {16, 16, 16, 16}};

static bool hasEnoughWork(const ProductSizes &sizes) {
  double results = sizes.batch * sizes.rows * sizes.columns;
  double factors = sizes.batch * (sizes.rows + sizes.columns) * sizes.depth;
  return results * sizes.depth >= kEnoughMultiplications ||
         factors * sizes.elementBytes + results * sizes.getSumBytes() >=
             kEnoughBytes;
}

static llvm::ArrayRef<Tiling> listTilings(const ProductSizes &sizes) {
  if (sizes.usesWarpgroups)
    return kWarpgroupTilings;
  if (sizes.usesTensorCores)
    return kTensorTilings;
  if (sizes.elementBytes == sizeof(double))
    return kDoubleTilings;
  return kFloatTilings;
}

double Tiling::countBlocks(const ProductSizes &sizes) const {
  return splits * sizes.batch * std::ceil(sizes.rows / rows) *
         std::ceil(sizes.columns / columns);
}

double Tiling::countSteps(const ProductSizes &sizes) const {
  return std::ceil(sizes.depth * sizes.elementBytes / sizes.getStepBytes() /
                   splits);
}

bool Tiling::overlapsProducts(const ProductSizes &sizes) const {
  return sizes.usesWarpgroups && buffers >= kMinBuffersToOverlap;
}

int64_t Tiling::countStepsAhead(const ProductSizes &sizes) const {
  return buffers - (overlapsProducts(sizes) ? 2 : 1);
}

double Tiling::getPartialBytes(const ProductSizes &sizes) const {
  return splits * sizes.batch * sizes.rows * sizes.columns *
         sizes.getSumBytes();
}

int64_t Tiling::getMaxBuffers(const ProductSizes &sizes) const {
  if (sizes.usesWarpgroups)
    return std::min(kWarpgroupBuffers,
                    kMaxHopperSharedBytes / kSwizzleBytes / (rows + columns));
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
         countSteps(sizes) >= kMinStepsPerSplit &&
         getPartialBytes(sizes) <= kMaxPartialBytes;
}

Tiling Tiling::choose(const ProductSizes &sizes) {
  auto rate = [&](const Tiling &tiling) {
    // Guessed sizes are no reason to settle for small tiles, and little work is
    // not worth the second launch of a split.
    bool fills = !sizes.usesWarpgroups && sizes.isStatic &&
                 tiling.countBlocks(sizes) >= kMultiprocessors &&
                 (tiling.splits == 1 || hasEnoughWork(sizes));
    return std::pair(!fills, tiling.estimateCycles(sizes));
  };
  std::optional<Tiling> best;
  for (Tiling tiling : listTilings(sizes)) {
    do {
      // A short depth could not fill more buffers. Those of warpgroups are so
      // large that fewer may be better, to make room for another block.
      int64_t most = std::clamp<double>(tiling.countSteps(sizes) +
                                            (sizes.usesWarpgroups ? 1 : 0),
                                        2, tiling.getMaxBuffers(sizes));
      tiling.buffers = sizes.usesWarpgroups ? 2 : most;
      for (; tiling.buffers <= most; ++tiling.buffers)
        if (!best || rate(tiling) < rate(*best))
          best = tiling;
      ++tiling.splits;
    } while (tiling.canSplit(sizes));
  }
  return *best;
}
