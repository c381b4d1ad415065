//===- KernelOps.cpp - The verifiers of the kernel dialect's ops ----------===//

#include "TFImport/Dialect/Kernel/KernelOps.h"

#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::tfimp::kernel;

#define GET_OP_CLASSES
#include "TFImport/Dialect/Kernel/KernelOps.cpp.inc"

static constexpr int64_t kDynamic = ShapedType::kDynamic;

/// Sizes that are dynamic on either side match.
static LogicalResult verifyShape(Operation *op, StringRef what,
                                 RankedTensorType found,
                                 ArrayRef<int64_t> expected) {
  if (succeeded(verifyCompatibleShape(found.getShape(), expected)))
    return success();
  return op->emitOpError("expects ")
         << what << " to be " << found.clone(expected) << ", but found "
         << found;
}

LogicalResult StageOp::verify() {
  ArrayRef<int64_t> shape = getType().getShape(), tile = getTile();
  if (tile.size() != shape.size())
    return emitOpError("expects a tile of rank ") << shape.size();
  size_t outer = tile.take_while([](int64_t size) { return size == 1; }).size();
  if (tile.drop_front(outer) != shape.drop_front(outer) ||
      ShapedType::isDynamicShape(tile))
    return emitOpError("expects a tile to be a run of elements: sizes of 1, "
                       "and then the static sizes of the last axes");
  return success();
}

LogicalResult CellOp::verify() {
  if (getStates().empty() || !getElementTypeOrSelf(getStates().front()).isF32())
    return emitOpError("expects a first state of f32");
  auto first = cast<ShapedType>(getStates().front().getType());
  int64_t units = first.getNumElements(), block = getBlock();
  int64_t sums = getSums().getType().getNumElements();
  if (units == 0 || units % block != 0 || sums % units != 0)
    return emitOpError("expects a state of whole blocks, and sums of whole "
                       "gates that are each as long");
  return verifyShape(*this, "its sums ahead", getAhead().getType(),
                     getAheadShape(units, sums / units, block));
}

LogicalResult UnpackOp::verify() {
  ArrayRef<int64_t> shape = getType().getShape();
  if (getType().getElementType() != getSource().getType().getElementType())
    return emitOpError("must keep the element type");
  SmallVector<bool> isListed(shape.size());
  SmallVector<int64_t> counts;
  for (ArrayRef<int64_t> axes : {getBatch(), getDepth(), getColumns()}) {
    int64_t &count = counts.emplace_back(1);
    for (int64_t axis : axes) {
      if (axis < 0 || axis >= std::ssize(shape) || isListed[axis])
        return emitOpError("lists axis ")
               << axis << ", which is out of range or is listed twice";
      isListed[axis] = true;
      count *= shape[axis];
    }
  }
  for (auto [axis, size] : llvm::enumerate(shape))
    if (!isListed[axis] && size != 1)
      return emitOpError("leaves out axis ") << axis << " of size " << size;
  int64_t width = std::max<int64_t>(getPanelWidth(), 1);
  int64_t group = getGroup(), run = getRunSize();
  if (counts[1] % run != 0)
    return emitOpError("cannot cut a depth of ")
           << counts[1] << " into runs of " << run;
  int64_t panels = llvm::divideCeilSigned(counts[2], width);
  if (getPairs() &&
      failed(verifyShape(*this, "its pairs",
                         cast<RankedTensorType>(getPairs().getType()),
                         {counts[0], panels, width + 2})))
    return failure();
  return verifyShape(*this, "its source", getSource().getType(),
                     {counts[0], panels,
                      counts[1] / run * llvm::divideCeilSigned(run, group),
                      width * group});
}

int64_t UnpackOp::getRunSize() {
  int64_t depth = 1;
  for (int64_t axis : getDepth())
    depth *= getType().getDimSize(axis);
  return getRun().value_or(std::max<int64_t>(depth, 1));
}

//===----------------------------------------------------------------------===//
// Winograd's method
//===----------------------------------------------------------------------===//

namespace {
/// The sizes of a convolution along its two axes.
struct WinogradSizes {
  SmallVector<int64_t, 2> taps, outputs, tiles;
};
} // namespace

/// `transformed` is `[batch, tile row, tile column, row, column, channel]`.
static FailureOr<WinogradSizes> verifyTiles(Operation *op,
                                            ArrayRef<int64_t> tile,
                                            ArrayRef<int64_t> image,
                                            ArrayRef<int64_t> transformed) {
  WinogradSizes sizes;
  for (unsigned axis : {0, 1}) {
    int64_t span = transformed[3 + axis], input = image[1 + axis];
    if (!llvm::is_contained({1, 4, 5, 6, 7, 8, 9}, span) || tile[axis] < 1 ||
        tile[axis] > span)
      return op->emitOpError("expects a tile to span 1, or 4 to 9 pixels, and "
                             "to make between 1 and that many");
    int64_t taps = span - tile[axis] + 1;
    bool isStatic = ShapedType::isStatic(input);
    int64_t outputs = isStatic ? std::max<int64_t>(input - taps + 1, 0) : 0;
    sizes.taps.push_back(taps);
    sizes.outputs.push_back(isStatic ? outputs : kDynamic);
    sizes.tiles.push_back(isStatic ? llvm::divideCeil(outputs, tile[axis])
                                   : kDynamic);
  }
  return sizes;
}

LogicalResult WinogradInputOp::verify() {
  ArrayRef<int64_t> image = getImage().getType().getShape();
  FailureOr<WinogradSizes> sizes =
      verifyTiles(*this, getTile(), image, getType().getShape());
  if (failed(sizes))
    return failure();
  int64_t channels = getType().getShape().back();
  if (ShapedType::isDynamic(channels))
    return emitOpError("expects a static number of channels");
  return success(
      succeeded(verifyShape(*this, "its result", getType(),
                            {image[0], sizes->tiles[0], sizes->tiles[1],
                             kDynamic, kDynamic, image[3]})) &&
      succeeded(verifyShape(*this, "its channel weights",
                            getChannelWeights().getType(), channels)));
}

LogicalResult WinogradProductsOp::verify() {
  RankedTensorType filter = getFilter().getType();
  if (!filter.hasStaticShape())
    return emitOpError("expects a filter of static shape");
  SmallVector<int64_t> shape(getType().getShape());
  for (unsigned axis : {0, 1}) {
    int64_t span = shape[3 + axis], taps = filter.getDimSize(axis);
    if (span < 4 || span > 9 || taps < 2 || taps > span)
      return emitOpError("expects a tile to span 4 to 9 pixels, and the filter "
                         "between 2 and that many");
  }
  shape.back() = filter.getDimSize(3);
  if (failed(verifyShape(*this, "its result", getType(), shape)))
    return failure();
  shape.back() = filter.getDimSize(2);
  return verifyShape(*this, "its tiles", getTiles().getType(), shape);
}

LogicalResult WinogradOutputOp::verify() {
  ArrayRef<int64_t> image = getImage().getType().getShape();
  RankedTensorType products = getProducts().getType();
  RankedTensorType filter = getFilter().getType();
  FailureOr<WinogradSizes> sizes =
      verifyTiles(*this, getTile(), image, products.getShape());
  if (failed(sizes))
    return failure();
  if (!filter.hasStaticShape())
    return emitOpError("expects a filter of static shape");
  int64_t channels = filter.getDimSize(3);
  return success(
      succeeded(
          verifyShape(*this, "its filter", filter,
                      {sizes->taps[0], sizes->taps[1], image[3], channels})) &&
      succeeded(verifyShape(*this, "its products", products,
                            {image[0], sizes->tiles[0], sizes->tiles[1],
                             kDynamic, kDynamic, channels})) &&
      succeeded(verifyShape(
          *this, "its result", getType(),
          {image[0], sizes->outputs[0], sizes->outputs[1], channels})));
}
