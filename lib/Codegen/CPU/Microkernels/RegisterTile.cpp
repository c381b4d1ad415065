//===- RegisterTile.cpp - The cost model of contractions ------------------===//

#include "RegisterTile.h"
#include "TFImport/Codegen/Analysis/RecurrentCell.h"

#include <set>

using namespace mlir;
using namespace mlir::tfimp;
using namespace mlir::tfimp::cpu;

// What the cores of the last decade have in common, in cycles.
/// For a vector that streams from the second level of cache.
static constexpr double kStreamCycles = 2.5;
/// What a load, and the loop itself, cost even when they are not the limit.
static constexpr double kIssueCycles = 0.1;
/// What pairing adds: for each row, each of its vectors, and each vector of
/// sums.
static constexpr double kScaleRowCycles = 40, kScaleVectorCycles = 5,
                        kCorrectCycles = 1.5;

/// A tile that spans a part of each row of a panel is slower by this factor,
/// since its weights do not follow each other in memory.
static constexpr double kPartPenalty = 1.08;
/// It does so only if the registers cannot hold so many rows of a whole panel.
static constexpr int64_t kMinPartRows = 4;

/// With fewer rows, a product waits for its weights. A deeper one would need
/// too much scratch for its scaled rows.
static constexpr int64_t kMinPairedRows = 8, kMaxPairedDepth = 16384;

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

/// Returns the cycles that the whole product takes.
static double estimateCycles(const RegisterTile &tile, const Sizes &sizes,
                             const Processor &processor, int64_t panelWidth) {
  int64_t steps =
      llvm::divideCeil(std::max<int64_t>(sizes.depth, 1), tile.getDepthGroup());
  // A single row reads each panel only once.
  bool isCached = sizes.rows > 1 &&
                  steps <= processor.getNearBytes() / (panelWidth / tile.lanes *
                                                       processor.vectorBytes);
  auto estimateTile = [&](int64_t rows) {
    int64_t loads = rows + tile.vectors;
    return std::max(tile.microkernel->estimateStep(rows, tile.vectors),
                    isCached ? 0 : tile.vectors * kStreamCycles) +
           (loads + 2) * kIssueCycles;
  };
  auto [whole, rest] = std::div(sizes.rows, tile.rows);
  double cycles =
      (whole * estimateTile(tile.rows) + (rest ? estimateTile(rest) : 0)) *
      llvm::divideCeil(sizes.columns, tile.getWidth()) * steps;
  if (tile.isPaired())
    cycles += sizes.rows *
              (kScaleRowCycles + sizes.depth * kScaleVectorCycles / tile.lanes +
               sizes.columns * kCorrectCycles / tile.lanes);
  return panelWidth > tile.getWidth() ? cycles * kPartPenalty : cycles;
}

/// Tells whether `tile` can read panels of `width`.
static bool fitsPanels(const RegisterTile &tile, int64_t width,
                       const Processor &processor) {
  bool isTooWide =
      width / tile.lanes * kMinPartRows >= processor.numVectorRegisters;
  return width == tile.getWidth() ||
         (isTooWide && !tile.isPaired() && width % tile.getWidth() == 0);
}

std::optional<RegisterTile> RegisterTile::choose(const Contraction &form,
                                                 const Processor &processor,
                                                 std::optional<int64_t> width,
                                                 std::optional<int64_t> group,
                                                 bool canPair) {
  Sizes sizes(form);
  int64_t maxRows = std::clamp<int64_t>(sizes.rows, 1, kMaxRows);
  std::optional<RegisterTile> best;
  double bestCycles = INFINITY;
  for (const Microkernel *microkernel :
       Microkernel::list(form.getTypes(), processor)) {
    if (microkernel == getPairedMicrokernel() &&
        !(canPair && sizes.rows >= kMinPairedRows &&
          sizes.depth <= kMaxPairedDepth))
      continue;
    for (int64_t vectors = 1; vectors <= kMaxVectors; ++vectors) {
      for (int64_t rows = 1; rows <= maxRows; ++rows) {
        RegisterTile tile{microkernel, rows, vectors,
                          microkernel->getLanes(processor)};
        if ((width && !fitsPanels(tile, *width, processor)) ||
            (group && *group != tile.getDepthGroup()) ||
            microkernel->countRegisters(rows, vectors) +
                    (processor.hoistsLoads() ? rows - 1 : 0) >
                processor.numVectorRegisters)
          continue;
        double cycles = estimateCycles(tile, sizes, processor,
                                       width.value_or(tile.getWidth()));
        if (cycles < bestCycles) {
          best = tile;
          bestCycles = cycles;
        }
      }
    }
  }
  return best;
}

std::optional<PanelFormat>
cpu::choosePanelFormat(ArrayRef<PanelReader> readers,
                       ArrayRef<Processor> processors) {
  // A cell has no register tile to choose, and is run most often.
  for (const PanelReader &reader : readers)
    if (kernel::CellOp cell = findCellOf(reader.form.op))
      return PanelFormat{int64_t(cell.getBlock()), /*group=*/1};

  struct Use {
    const PanelReader &reader;
    const Processor &processor;
    RegisterTile ownTile;
  };
  SmallVector<Use> uses;
  std::set<int64_t> groups;
  int64_t lanes = 1;
  for (const PanelReader &reader : readers) {
    for (const Processor &processor : processors) {
      std::optional<RegisterTile> tile = RegisterTile::choose(
          reader.form, processor, std::nullopt, std::nullopt, reader.canPair);
      if (!tile)
        return std::nullopt;
      uses.push_back({reader, processor, *tile});
      groups.insert(reader.isDirect ? tile->getDepthGroup() : 1);
      lanes = std::max(lanes, tile->lanes);
    }
  }
  PanelFormat best = {uses.front().ownTile.getWidth(), *groups.begin()};
  if (uses.size() == 1)
    return best;

  // Each use counts by how much slower it is than with its own format.
  auto estimateLoss = [&](const Use &use, PanelFormat format) -> double {
    const auto &[form, isDirect, canPair] = use.reader;
    if (!isDirect && format.group != 1)
      return INFINITY;
    std::optional<RegisterTile> tile = RegisterTile::choose(
        form, use.processor, format.width,
        isDirect ? std::optional(format.group) : std::nullopt, canPair);
    Sizes sizes(form);
    return tile ? estimateCycles(*tile, sizes, use.processor, format.width) /
                      estimateCycles(use.ownTile, sizes, use.processor,
                                     use.ownTile.getWidth())
                : INFINITY;
  };
  double bestLoss = INFINITY;
  for (int64_t group : groups) {
    for (int64_t vectors = 1; vectors <= kMaxVectors; ++vectors) {
      PanelFormat format = {vectors * lanes, group};
      double loss = 0;
      for (const Use &use : uses)
        loss += estimateLoss(use, format);
      if (loss < bestLoss) {
        best = format;
        bestLoss = loss;
      }
    }
  }
  return best;
}
