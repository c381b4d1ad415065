//===- Blocking.cpp - Chooses the tiles and blocks of a product -----------===//

#include "ProductLoops.h"

using namespace mlir;
using namespace mlir::tfimp;
using namespace mlir::tfimp::cpu;

/// With fewer rows than this, copying a panel costs more than tiles gain.
static constexpr int64_t kMinRowsToPack = 3;
/// Bounds the sums that wait in scratch.
static constexpr int64_t kMaxBlockRows = 256;
/// Bounds the scaled rows of a paired product, which are in scratch too.
static constexpr int64_t kMaxScaledBytes = 2 << 20;
/// Rows are split until there are this many tasks, for threads to balance.
static constexpr int64_t kMinTasks = 16;
/// With fewer strips in a block, a paired product waits for its weights.
static constexpr int64_t kMinPairedStrips = 3;
static constexpr int64_t kMaxUnevenStrips = 7;

/// Returns how many sums of `product` fit in `bytes`.
static int64_t countSums(const ProductLoops &product, int64_t bytes) {
  return bytes * 8 / product.types.sum.getIntOrFloatBitWidth();
}

/// Returns how many panels a block has. Shallow ones are grouped, as long as
/// they fit the first level of cache, so that the result is written in long
/// runs.
static int64_t countPanels(ProductLoops &product, int64_t blockK) {
  KernelBuilder &b = product.b;
  if (!product.packed || !product.fitsDepth(blockK))
    return 1;
  int64_t width = product.tile.getWidth();
  return splitEvenly(
      b.ceilDiv(product.numColumns, width),
      countSums(product, b.processor.getNearBytes()) /
          (llvm::divideCeil(blockK, product.tile.getDepthGroup()) * width));
}

/// Returns about the `wanted` strips of a paired product's block. A block that
/// two threads share is scaled twice, so their shares should end with blocks.
static int64_t balanceStrips(ProductLoops &product, int64_t wanted,
                             int64_t most, int64_t otherTasks) {
  int64_t strips =
      llvm::divideCeil(product.numRows.constant, product.tile.rows);
  wanted = std::min(std::max(wanted, kMinPairedStrips), most);
  uint64_t blocks = llvm::divideCeil(strips, wanted);
  if (blocks == 0 || blocks >= kMinTasks ||
      product.getSize(product.form.batch) != 1)
    return wanted;
  // The halves of so few strips would differ by more than scaling costs.
  if (strips <= kMaxUnevenStrips && strips % 2 != 0 && otherTasks % 2 == 0 &&
      strips <= most)
    return strips;
  int64_t higher = llvm::divideCeil(strips, llvm::bit_floor(blocks));
  return higher <= most ? higher
                        : llvm::divideCeil(strips, llvm::bit_ceil(blocks));
}

/// Returns how many register tiles high a block is.
static int64_t countStrips(ProductLoops &product, int64_t blockN) {
  KernelBuilder &b = product.b;
  Index strips = b.ceilDiv(product.numRows, product.tile.rows);
  int64_t maxStrips = kMaxBlockRows / product.tile.rows;
  if (product.tile.isPaired()) {
    // Large weights are worth fetching only for many rows.
    int64_t depth = product.getSize(product.form.depth).constant;
    bool areWeightsNear = b.getBounds(product.numColumns).max * depth <=
                          countSums(product, b.processor.l2Bytes);
    int64_t bytes = areWeightsNear ? b.processor.l2Bytes / 2 : kMaxScaledBytes;
    maxStrips = std::clamp<int64_t>(
        countSums(product, bytes) / (depth * product.tile.rows), 1, maxStrips);
  }
  std::optional<int64_t> otherTasks =
      b.mul(product.getSize(product.form.batch),
            b.ceilDiv(product.numColumns, blockN))
          .getConstant();
  if (otherTasks.value_or(0) > 0 && strips.getConstant() &&
      product.kernel.layer.row.empty()) {
    int64_t wantedStrips = llvm::divideCeil(
        strips.constant, llvm::divideCeil(kMinTasks, *otherTasks));
    if (product.tile.isPaired())
      wantedStrips =
          balanceStrips(product, wantedStrips, maxStrips, *otherTasks);
    maxStrips = std::min(maxStrips, wantedStrips);
  }
  return splitEvenly(strips, maxStrips);
}

/// Neighbouring tasks go to one thread. Each thread then either reads all the
/// panels, or reads all the rows and writes rows that others will read. Tells
/// whether the latter moves less.
static bool prefersColumnsOuter(ProductLoops &product) {
  auto estimate = [&](const Index &size) -> double {
    return product.b.getBounds(size).max;
  };
  double m = estimate(product.numRows), n = estimate(product.numColumns);
  double k = estimate(product.outerSize) * estimate(product.innerSize);
  return k * n > m * (k + n);
}

std::optional<ProductLoops> ProductLoops::choose(Kernel &kernel,
                                                 const Contraction &form) {
  std::optional<RegisterTile> tile;
  if (kernel::UnpackOp weights = findPackedWeights(kernel, form))
    tile = RegisterTile::choose(
        form, kernel.b.processor, weights.getPanelWidth(), weights.getGroup(),
        kernel.getBuffer(weights.getPairs()) && !kernel.needsScalars());
  else if (kernel::UnpackOp narrow = findDecodedWeights(form))
    tile =
        RegisterTile::choose(form, kernel.b.processor, narrow.getPanelWidth());
  if (!tile)
    tile = RegisterTile::choose(form, kernel.b.processor);
  if (!tile)
    return std::nullopt;
  return ProductLoops(kernel, form, *tile);
}

ContractionSchedule cpu::chooseBlocks(ProductLoops &product,
                                      std::optional<int64_t> blockM) {
  KernelBuilder &b = product.b;
  const RegisterTile &tile = product.tile;
  // A block of a panel stays in cache beside the rows, and the next block.
  int64_t panelBytes = b.processor.l2Bytes / 2;
  int64_t blockK = std::clamp<int64_t>(
      b.getBounds(b.mul(product.outerSize, product.innerSize)).max, 1,
      countSums(product, panelBytes) / product.getPanelWidth() *
          tile.getDepthGroup());
  int64_t blockN = countPanels(product, blockK) * tile.getWidth();
  return ContractionSchedule::get(
      b.getContext(), tile.microkernel->getName(), tile.rows, tile.getWidth(),
      blockM ? *blockM : countStrips(product, blockN) * tile.rows, blockN,
      blockK, !blockM && !tile.isPaired() && prefersColumnsOuter(product));
}

ContractionSchedule cpu::selectContraction(Kernel &kernel) {
  std::optional<Contraction> form =
      Contraction::match(kernel.layer.anchor.getOwner());
  std::optional<ProductLoops> product =
      form ? ProductLoops::choose(kernel, *form) : std::nullopt;
  if (!product ||
      (!product->packed && !product->decodesPanels &&
       getStaticSize(*form, form->rows).value_or(INT64_MAX) < kMinRowsToPack))
    return nullptr;
  return chooseBlocks(*product);
}
