//===- Fragile.cpp - Convolutions that int8 leaves wide -------------------===//
//
// A network's first layers often carry the image's brightness in a few large
// channels, and its detail in many small ones. Bytes lose the detail, and every
// later layer passes the loss on.
//
//===----------------------------------------------------------------------===//

#include "Fragile.h"

#include "Weights.h"

using namespace mlir;
using namespace mlir::tfimp;
using namespace mlir::tfimp::prim;

/// The share of a function's multiplications that may stay wide.
static constexpr double kMaxWideShare = 1.0 / 16;
/// A channel that varies this many times more takes 3 bits from the rest.
static constexpr double kMinChannelSpread = 8;
/// Up to this depth, a convolution spends much of its time on wide tensors.
static constexpr int64_t kMaxShallowDepth = 64;
/// What an unknown height, width or length of an input is taken to be.
static constexpr double kUsualSize = 256;

namespace {
/// Estimates the multiplications of products, also where sizes are unknown.
class WorkEstimate {
public:
  explicit WorkEstimate(Operation *function);

  double of(const Product &product) const;

private:
  /// The product of the strides that lead to a tensor, along unknown axes.
  DenseMap<Value, double> shrinkage;
};
} // namespace

WorkEstimate::WorkEstimate(Operation *function) {
  function->walk([&](Operation *op) {
    double factor = 1;
    for (Value operand : op->getOperands())
      factor = std::max(factor, shrinkage.lookup(operand));
    ArrayRef<int64_t> strides;
    if (auto convolution = dyn_cast<ConvolutionOp>(op))
      strides = convolution.getStrides();
    else if (auto window = dyn_cast<WindowOp>(op))
      strides = window.getStrides().drop_front(!window.getStrides().empty());
    for (auto [axis, stride] : llvm::enumerate(strides))
      if (getType(op->getResult(0)).isDynamicDim(axis + 1))
        factor *= double(stride);
    if (factor > 1)
      for (Value result : op->getResults())
        shrinkage[result] = factor;
  });
}

static int64_t getDepth(const Product &product) {
  int64_t depth = 1;
  for (int64_t axis : product.getDepthAxes())
    depth *= getType(product.getWeights()).getDimSize(axis);
  return depth;
}

double WorkEstimate::of(const Product &product) const {
  double known = double(getDepth(product)), unknown = 1;
  for (auto [axis, size] :
       llvm::enumerate(getType(product.getResult()).getShape()))
    if (ShapedType::isStatic(size))
      known *= double(size);
    else if (axis > 0)
      unknown *= kUsualSize;
  return known *
         std::max(unknown / shrinkage.lookup_or(product.getResult(), 1.0), 1.0);
}

/// Returns the range of the input of `product`, or null.
static const ValueBounds *findRange(const Product &product,
                                    const Ranges &ranges) {
  for (Value tensor = product.getInput();;) {
    if (auto range = ranges.find(tensor); range != ranges.end())
      return &range->second;
    Operation *view = tensor.getDefiningOp();
    if (!view || !commutesWithRounding(view))
      return nullptr;
    tensor = view->getOperand(0);
  }
}

/// With no samples, the layers that gain the least from bytes are spared.
static bool isFragile(const Product &product, const Ranges &ranges) {
  if (!isa<ConvolutionOp>(product.op) || product.isDepthwise())
    return false;
  if (const ValueBounds *range = findRange(product, ranges))
    return range->spread.channels >= kMinChannelSpread;
  return getDepth(product) <= kMaxShallowDepth;
}

void prim::keepFragileConvolutions(ModuleOp module, const Ranges &ranges,
                                   KeptNodes &kept) {
  for (Operation &function : module.getOps()) {
    WorkEstimate work(&function);
    SmallVector<Product> fragile;
    double budget = 0;
    function.walk([&](Operation *op) {
      std::optional<Product> product = Product::match(op);
      if (!product || !isWeights(product->getWeights()))
        return;
      budget += kMaxWideShare * work.of(*product);
      if (!kept.contains(op) && isFragile(*product, ranges))
        fragile.push_back(*product);
    });
    for (const Product &product : fragile) {
      budget -= work.of(product);
      if (budget < 0)
        break;
      kept.insert(product.op);
    }
  }
}
