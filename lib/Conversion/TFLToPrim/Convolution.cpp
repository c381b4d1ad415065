//===- Convolution.cpp - Convolutions, and their transposes ---------------===//

#include "Expansion.h"
#include "Layer.h"
#include "TFImport/Dialect/Prim/Builder/Adjoints.h"
#include "TFImport/Dialect/Prim/Library/Slicing.h"
#include "TFImport/Dialect/Prim/Library/Windows.h"

namespace mlir::tfimp::tfl {

namespace {
/// How a filter slides, along the spatial axes.
struct Sliding {
  /// Places `filter`, which is laid out for `prim.convolution`, on `shape`.
  std::optional<Windows> place(ShapeRef shape, const Tensor &filter) const {
    auto surround = [](ShapeRef sizes) { return join(Dim(1), sizes, Dim(1)); };
    return Windows::get(filter.builder(), shape,
                        {.sizes = surround(filter.shape().drop_back(2)),
                         .strides = surround(prim::toShape(strides)),
                         .dilations = surround(prim::toShape(dilations)),
                         .padding = padding});
  }

  SmallVector<int64_t> strides, dilations;
  StringRef padding;
};
} // namespace

template <typename Op>
static Sliding getSliding(Op op) {
  Sliding sliding{{op.getStrideH(), op.getStrideW()}, {1, 1}, op.getPadding()};
  if constexpr (!OneOf<Op, TransposeConvOp>)
    sliding.dilations = {op.getDilationH(), op.getDilationW()};
  if constexpr (OneOf<Op, Conv3DOp, Conv3DTransposeOp>) {
    sliding.strides.insert(sliding.strides.begin(), op.getStrideD());
    sliding.dilations.insert(sliding.dilations.begin(), op.getDilationD());
  }
  return sliding;
}

static std::optional<Layer> readLayer(Expander &b, auto op, int64_t rank,
                                      int64_t channelAxis) {
  Layer layer{.x = Input::read(b, op.getInput(), "input", rank),
              .weights = Input::read(b, op.getFilter(), "filter", rank),
              .bias = Input::read(b, op.getBias()).values,
              .rowRank = rank - 1};
  if (!layer.check(channelAxis))
    return std::nullopt;
  layer.isAsymmetric = layer.weights.scales.size() > 1;
  return layer;
}

/// The weights of `layer` are laid out for `prim.convolution`.
static Tensor convolve(Layer layer, const Sliding &sliding,
                       const Encoding &result, StringRef activation) {
  Tensor x = layer.x.values, filter = layer.weights.values;
  TensorBuilder &b = x.builder();
  std::optional<int64_t> channels = x.dim(-1).getConstant();
  std::optional<int64_t> inputs = filter.dim(-2).getConstant();
  // An unknown number of channels is taken to be the filter's.
  int64_t groups =
      channels && inputs > 0 ? std::max<int64_t>(*channels / *inputs, 1) : 1;
  std::optional<Windows> windows = sliding.place(x.shape(), filter);
  if (!windows)
    return b.giveUp();
  layer.x.values = windows->pad(x, layer.x.getZero());
  layer.depth = product(filter.shape().drop_back());
  auto ofFloats = [&](Tensor lhs, Tensor rhs) {
    return prim::convolve(lhs, rhs, sliding.strides, sliding.dilations, groups);
  };
  auto ofBytes = [&](const OffsetBytes &lhs, const OffsetBytes &rhs) {
    return convolveBytes(lhs, rhs, sliding.strides, sliding.dilations, groups);
  };
  layer.product = {ofFloats, ofBytes};
  return layer.apply(result, activation);
}

static Tensor expand(Expander &b, Conv2DOp op) {
  std::optional<Layer> layer = readLayer(b, op, 4, /*channelAxis=*/0);
  if (!layer)
    return b.giveUp();
  layer->weights.values = moveAxis(layer->weights.values, 0, -1);
  return convolve(*layer, getSliding(op), Encoding::of(op.getOutput()),
                  op.getActivation());
}

static Tensor expand(Expander &b, DepthwiseConv2DOp op) {
  std::optional<Layer> layer = readLayer(b, op, 4, /*channelAxis=*/3);
  if (!layer)
    return b.giveUp();
  Tensor &filter = layer->weights.values;
  if (!b.check(filter.dim(0) == 1,
               "the filter has the shape {0}, which must "
               "start with 1",
               filter.shape()))
    return b.giveUp();
  if (!layer->x.values.dim(-1).isConstant())
    return b.unsupported("needs the number of channels at compile time");
  filter = reshape(filter, {filter.dim(1), filter.dim(2), 1, filter.dim(3)});
  layer->isAsymmetric = true;
  return convolve(*layer, getSliding(op), Encoding::of(op.getOutput()),
                  op.getActivation());
}

static Tensor expand(Expander &b, Conv3DOp op) {
  std::optional<Layer> layer = readLayer(b, op, 5, /*channelAxis=*/4);
  if (!layer)
    return b.giveUp();
  return convolve(*layer, getSliding(op), Encoding::of(op.getOutput()),
                  op.getActivation());
}

/// The weights of `layer` are those of the convolution that is transposed.
static Tensor convolveTransposed(Layer layer, Tensor sizes,
                                 const Sliding &sliding, const Encoding &result,
                                 StringRef activation) {
  Tensor x = layer.x.values, filter = layer.weights.values;
  TensorBuilder &b = x.builder();
  Shape shape = readOperand(sizes, x.rank(), "output_shape");
  shape.front() = x.dim(0);
  shape.back() = b.unify(shape.back(), filter.dim(-2),
                         "the output has {0} channels, but the filter {1}");
  if (!b.checkShape(x.type(), shape))
    return b.giveUp();
  b.checkAddressable(shape);
  std::optional<Windows> windows = sliding.place(shape, filter);
  if (!windows)
    return b.giveUp();
  layer.x.values = ensureShape(
      x, join(ShapeRef(windows->counts).drop_back(), filter.dim(-1)),
      "the input");
  if (b.hasFailed())
    return b.giveUp();
  prim::ConvolutionSpec spec{
      Shape(ShapeRef(windows->low).drop_front().drop_back()), sliding.strides,
      sliding.dilations, /*groups=*/1};
  auto ofFloats = [&](Tensor lhs, Tensor rhs) {
    return convolutionInputGradient(lhs, rhs, shape, spec);
  };
  auto ofBytes = [&](const OffsetBytes &lhs, const OffsetBytes &rhs) {
    Tensor zero =
        rhs.zeroPoint.rank() ? expandDims(rhs.zeroPoint, 1) : rhs.zeroPoint;
    return ofFloats(toI32(lhs.bytes) - lhs.zeroPoint, toI32(rhs.bytes) - zero);
  };
  layer.product = {ofFloats, ofBytes};
  layer.depth = product(filter.shape().drop_back(2)) * filter.dim(-1);
  layer.isAsymmetric = true;
  return layer.apply(result, activation);
}

static Tensor expand(Expander &b,
                     OneOf<TransposeConvOp, Conv3DTransposeOp> auto op) {
  bool is2D = isa<TransposeConvOp>(op);
  std::optional<Layer> layer = readLayer(b, op, is2D ? 4 : 5, is2D ? 0 : 3);
  if (!layer)
    return b.giveUp();
  if (is2D)
    layer->weights.values = moveAxis(layer->weights.values, 0, -2);
  return convolveTransposed(*layer, b.lookup(op.getOutputShape()),
                            getSliding(op), Encoding::of(op.getOutput()),
                            op.getActivation());
}

void addConvolutionExpansions(ExpansionTable &table) {
  addExpansions<Conv2DOp, DepthwiseConv2DOp, Conv3DOp, TransposeConvOp,
                Conv3DTransposeOp>(table);
}

} // namespace mlir::tfimp::tfl
