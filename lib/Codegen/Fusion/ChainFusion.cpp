//===- ChainFusion.cpp - Layers of an image as one kernel -----------------===//
//
// A large image leaves the cache between the kernel that writes it and the one
// that reads it. As a stage of its reader, only a band of it exists at a time.
// The price is that each layer reads all its weights for every row.
//
//===----------------------------------------------------------------------===//

#include "Fusion.h"
#include "TFImport/Codegen/Analysis/Bands.h"
#include "TFImport/Codegen/Analysis/LinalgForms.h"
#include "TFImport/Dialect/Kernel/KernelOps.h"

using namespace mlir;
using namespace mlir::tfimp;

/// A smaller image stays in a core's cache anyway.
static constexpr int64_t kMinImageBytes = 128 << 10;
/// The bands and the weights of a chain must fit the second level.
static constexpr int64_t kMaxChainBytes = 512 << 10;
/// A row of fewer pixels does not make up for fetching the weights, and fewer
/// rows are too few tasks.
static constexpr int64_t kMinImageSize = 24;
/// A thread that starts in the middle of an image repeats the rows above it,
/// and more of them with each layer.
static constexpr int64_t kMaxBandHeight = 12;
static constexpr size_t kMaxLayers = 7;

/// Takes a dynamic batch for 1.
static int64_t countBytes(Value tensor) {
  auto type = cast<ShapedType>(tensor.getType());
  int64_t bytes = llvm::divideCeil(type.getElementTypeBitWidth(), 8);
  for (int64_t size : type.getShape())
    bytes *= std::max<int64_t>(size, 1);
  return bytes;
}

/// Returns the bytes of weights that the kernel of `root` reads for each row,
/// if it can be a layer of a chain.
static std::optional<int64_t> measureLayer(const FusionPlan &plan, Value root) {
  if (!isStaticImage(root) || findMovedInnerAxis(root))
    return std::nullopt;
  ArrayRef<int64_t> shape = cast<ShapedType>(root.getType()).getShape();
  if (std::min(shape[1], shape[2]) < kMinImageSize)
    return std::nullopt;
  int64_t weightBytes = 0;
  for (Operation *op : plan.listOps(root.getDefiningOp())) {
    Value tensor = op->getResult(0);
    if (plan.stages.contains(tensor) || isa<kernel::StageOp>(op) ||
        isa<tensor::ConcatOp>(op) ||
        (isAnchor(op) && !canMakeOneRow(tensor, root)))
      return std::nullopt;
    std::optional<Contraction> form = Contraction::match(op);
    if (!form)
      continue;
    // Other operands are copied to panels, which would be done for each row.
    if (!form->rhs->get().getDefiningOp<kernel::UnpackOp>())
      return std::nullopt;
    weightBytes += countBytes(form->rhs->get());
  }
  return weightBytes;
}

namespace {
/// What is known of a chain, from its result up to some layer.
struct Chain {
  size_t numLayers;
  /// The weights and the bands, which should all stay in cache.
  int64_t bytes;
  /// The rows of that layer for one row of the result.
  Band band;
};
} // namespace

void FusionPlan::fuseChains() {
  // The layers that can still take a stage.
  DenseMap<Value, Chain> open;
  SmallVector<Value> staged;
  for (Value root : llvm::reverse(roots)) {
    std::optional<int64_t> weightBytes = measureLayer(*this, root);
    if (!weightBytes)
      continue;
    open[root] = {1, *weightBytes, Band()};
    Value reader = onlyReaders.lookup(root);
    if (!reader || !open.contains(reader) || countBytes(root) < kMinImageBytes)
      continue;
    std::optional<Band> band = findBand(
        reader, root, [&](Value tensor) { return fused.contains(tensor); });
    if (!band)
      continue;

    ArrayRef<int64_t> shape = cast<ShapedType>(root.getType()).getShape();
    int64_t rowBytes =
        countBytes(root) / std::max<int64_t>(shape[0], 1) / shape[1];
    Chain chain = open.at(reader);
    chain.band = band->under(chain.band);
    chain.bytes += *weightBytes + chain.band.height * rowBytes;
    if (++chain.numLayers > kMaxLayers || chain.bytes > kMaxChainBytes ||
        chain.band.height > kMaxBandHeight)
      continue;
    open.erase(reader);
    open[root] = chain;
    staged.push_back(root);
  }

  for (Value image : staged) {
    fused.insert(image);
    stages[image] = /*tileRank=*/2;
  }
  llvm::erase_if(roots, [&](OpResult root) { return stages.contains(root); });
}
