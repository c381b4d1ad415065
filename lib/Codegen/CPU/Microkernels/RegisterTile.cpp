//===- RegisterTile.cpp - The cost model of contractions ------------------===//

#include "RegisterTile.h"

using namespace mlir;
using namespace mlir::tfimp;
using namespace mlir::tfimp::cpu;

// What the cores of the last decade have in common, in cycles.
/// For a vector that streams from the second level of cache.
static constexpr double kStreamCycles = 2.5;
/// What a load, and the loop itself, cost even when they are not the limit.
static constexpr double kIssueCycles = 0.1;

/// Each row may take a general register for its address.
static constexpr int64_t kMaxRows = 12;
static constexpr int64_t kMaxVectors = 8;
/// The size assumed for a dynamic one: large, yet not a multiple of any tile.
static constexpr int64_t kTypicalSize = 251;

std::optional<int64_t> cpu::getStaticSize(const Contraction &form,
                                          ArrayRef<unsigned> loops) {
  SmallVector<int64_t> sizes = linalg::GenericOp(form.op).getStaticLoopRanges();
  int64_t product = 1;
  for (unsigned loop : loops)
    if (ShapedType::isDynamic(sizes[loop]) ||
        llvm::MulOverflow(product, sizes[loop], product))
      return std::nullopt;
  return product;
}

namespace {
struct Sizes {
  explicit Sizes(const Contraction &form)
      : rows(getStaticSize(form, form.rows).value_or(kTypicalSize)),
        columns(getStaticSize(form, form.columns).value_or(kTypicalSize)),
        depth(getStaticSize(form, form.depth).value_or(kTypicalSize)) {}

  int64_t rows, columns, depth;
};
} // namespace

/// Returns the cycles that one step along the depth takes for the whole result.
static double estimateStep(const RegisterTile &tile, const Sizes &sizes,
                           const Processor &processor) {
  bool isCached = sizes.depth <= processor.getNearBytes() /
                                     (tile.vectors * processor.vectorBytes);
  auto estimateTile = [&](int64_t rows) {
    int64_t loads = rows + tile.vectors;
    return std::max(tile.microkernel->estimateStep(rows, tile.vectors),
                    isCached ? 0 : tile.vectors * kStreamCycles) +
           (loads + 2) * kIssueCycles;
  };
  auto [whole, rest] = std::div(sizes.rows, tile.rows);
  return (whole * estimateTile(tile.rows) + (rest ? estimateTile(rest) : 0)) *
         llvm::divideCeil(sizes.columns, tile.getWidth());
}

std::optional<RegisterTile> RegisterTile::choose(const Contraction &form,
                                                 const Processor &processor,
                                                 std::optional<int64_t> width) {
  Sizes sizes(form);
  int64_t maxRows = std::clamp<int64_t>(sizes.rows, 1, kMaxRows);
  std::optional<RegisterTile> best;
  double bestCycles = INFINITY;
  for (const Microkernel *microkernel : Microkernel::list(form, processor)) {
    for (int64_t vectors = 1; vectors <= kMaxVectors; ++vectors) {
      for (int64_t rows = 1; rows <= maxRows; ++rows) {
        RegisterTile tile{microkernel, rows, vectors,
                          microkernel->getLanes(processor)};
        if ((width && *width != tile.getWidth()) ||
            microkernel->countRegisters(rows, vectors) >
                processor.numVectorRegisters)
          continue;
        double cycles = estimateStep(tile, sizes, processor);
        if (cycles < bestCycles) {
          best = tile;
          bestCycles = cycles;
        }
      }
    }
  }
  return best;
}

std::optional<int64_t> cpu::choosePanelWidth(const Contraction &form,
                                             ArrayRef<Processor> processors) {
  SmallVector<RegisterTile> ownTiles;
  for (const Processor &processor : processors) {
    std::optional<RegisterTile> tile = RegisterTile::choose(form, processor);
    if (!tile)
      return std::nullopt;
    ownTiles.push_back(*tile);
  }
  if (processors.size() == 1)
    return ownTiles.front().getWidth();
  auto [narrowest, widest] =
      std::ranges::minmax(ownTiles, {}, &RegisterTile::lanes);

  // Each processor counts by how much slower it is than with its own width.
  Sizes sizes(form);
  int64_t best = widest.lanes;
  double bestLoss = INFINITY;
  for (int64_t width = widest.lanes; width <= kMaxVectors * narrowest.lanes;
       width += widest.lanes) {
    double loss = 0;
    for (auto [processor, own] : llvm::zip_equal(processors, ownTiles)) {
      std::optional<RegisterTile> tile =
          RegisterTile::choose(form, processor, width);
      loss += tile ? estimateStep(*tile, sizes, processor) /
                         estimateStep(own, sizes, processor)
                   : INFINITY;
    }
    if (loss < bestLoss) {
      best = width;
      bestLoss = loss;
    }
  }
  return best;
}
