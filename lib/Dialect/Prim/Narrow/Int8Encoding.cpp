//===- Int8Encoding.cpp - Tensors and products in 8-bit integers ----------===//
//
// An input x is an unsigned byte q, with x = (q - zero) * scale. A weight w is
// a signed byte p, with w = p * s and a scale s for each output channel. So
//
//   sum(x * w) = (sum(q * p) - zero * sum(p)) * scale * s
//
// in which only the first sum is not a constant, if the input has a range.
//
//===----------------------------------------------------------------------===//

#include "Encoding.h"
#include "Grid.h"
#include "Pixels.h"
#include "Quantization.h"
#include "Weights.h"

#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "mlir/IR/TypeUtilities.h"

#include <cmath>
#include <map>

using namespace mlir;
using namespace mlir::tfimp;
using namespace mlir::tfimp::prim;
using enum BinaryKind;

namespace {

/// An input with no grid, which its product rounds for itself.
struct LateInput {
  /// What each channel is divided by first. One stands for all.
  SmallVector<double> scales;
  /// The zeros of `Pixels`. Without them, each row is measured at run time.
  SmallVector<double> zeros;
  ArrayRef<float> means;
};

/// Weights as a product reads them. All but the bytes are compact.
struct QuantizedWeights {
  Value build(NarrowBuilder &b) const {
    return nibbles ? nibbles->decode(b) : ConstantOp::create(b, bytes);
  }
  Value decode(NarrowBuilder &b) const {
    return b.binary(Mul, b.convert(build(b), b.getF32Type()), rounded.scales);
  }

  ElementsAttr bytes;
  std::optional<Int4Weights> nibbles;
  /// What those two stand for.
  Int8Weights rounded;
  ChannelSums sums;
};

class Int8Encoding final : public Encoding {
public:
  Int8Encoding(ModuleOp module, const NarrowPlan &plan, const Ranges &ranges,
               bool hasInt4Weights);

  Value encode(NarrowBuilder &b, Value source, bool isLastUse) override;
  Value decode(NarrowBuilder &b, const Encoded &tensor) override;
  Literal encodePadding(double padding, Value source) override;
  Value multiply(NarrowBuilder &b, const Product &product, const Encoded &input,
                 const Encoded &) override;
  void finish(ModuleOp module) override { foldScales(module, conversions); }

private:
  Value quantize(NarrowBuilder &b, Value x, const Grid &grid, bool isLastUse);
  Value convertToFloat(NarrowBuilder &b, Value integers);
  std::optional<QuantizedWeights> quantizeWeights(const Product &product,
                                                  ArrayRef<double> scales);
  const QuantizedWeights *getPlainWeights(const Product &product);
  Value multiplyRows(NarrowBuilder &b, const Product &product,
                     const QuantizedWeights &weights, ArrayRef<double> scales);
  Value multiplyBytes(NarrowBuilder &b, const Product &product,
                      const QuantizedWeights &weights, Value bytes,
                      ArrayRef<double> scales, ArrayRef<double> zeros);

  const Ranges &ranges;
  bool hasInt4Weights;
  DenseMap<Value, Grid> grids;
  /// By the product that reads them.
  DenseMap<Operation *, LateInput> lateInputs;
  DenseMap<Operation *, Likeness> likenesses;
  DenseMap<Value, Value> dividedInputs;
  /// By the constant or the value, and the axes of the depth.
  std::map<std::pair<const void *, Axes>, std::optional<QuantizedWeights>>
      plainWeights;
  DenseSet<Value> conversions;
};

} // namespace

//===----------------------------------------------------------------------===//
// Tensors
//===----------------------------------------------------------------------===//

Int8Encoding::Int8Encoding(ModuleOp module, const NarrowPlan &plan,
                           const Ranges &ranges, bool hasInt4Weights)
    : ranges(ranges), hasInt4Weights(hasInt4Weights) {
  DenseMap<Attribute, int64_t> uses;
  module.walk([&](ConstantOp op) {
    uses[op.getValue()] += op.getResult().getNumUses();
  });
  // The scales of an input's channels go into the weights. Those must be the
  // product's own, and must not have been trained or stored as integers.
  auto canAbsorbScales = [&](const Product &product) {
    auto constant = product.getWeights().getDefiningOp<ConstantOp>();
    Folded values =
        constant ? Literal::fromAttr(constant.getValue()) : Folded();
    return values && uses[constant.getValue()] == 1 &&
           product.weighsChannels() &&
           isWithin(*values, std::numeric_limits<float>::max()) &&
           !looksQuantized(*values, product.getDepthAxes());
  };
  for (const auto &[tensor, source] : plan.sources) {
    auto found = ranges.find(tensor);
    const ValueBounds *range = found == ranges.end() ? nullptr : &found->second;
    std::optional<Pixels> pixels = Pixels::match(tensor);
    if (!range && !pixels) {
      if (!hasLongRows(tensor, source) ||
          !llvm::all_of(source.products, canAbsorbScales))
        continue;
      // With no samples, only the weights tell the channels apart.
      SmallVector<float> ones(getType(tensor).getShape().back(), 1);
      LateInput late{balanceChannels({ones, ones}, source.products), {}, {}};
      for (const Product &product : source.products)
        lateInputs[product.op] = late;
      continue;
    }
    // The taps of a dilated filter are not neighbours.
    for (const Product &product : source.products)
      if (auto filter = dyn_cast<ConvolutionOp>(product.op);
          range && filter && llvm::product_of(filter.getDilations()) == 1)
        likenesses[product.op] = range->spread.alike;
    bool scalesChannels = llvm::all_of(source.products, canAbsorbScales);
    LateInput late{{1}, {}, range ? range->mean : ArrayRef<float>()};
    if (pixels && scalesChannels && !(range && range->step) &&
        llvm::none_of(source.products, std::mem_fn(&Product::isDepthwise))) {
      late.scales = pixels->scales;
      late.zeros = pixels->zeros;
    } else if (!range) {
      continue;
    } else if (!needsRowRanges(tensor, source, *range)) {
      grids[tensor] =
          source.isShared
              ? Grid::withHeadroom(*range, scalesChannels, findCeiling(tensor))
              : Grid::of(*range, scalesChannels);
      continue;
    } else if (scalesChannels) {
      late.scales = balanceChannels(*range, source.products);
    }
    for (const Product &product : source.products)
      lateInputs[product.op] = late;
  }
}

/// Returns the operand of `x`, if `x` clamps it no more than `grid` would.
static Value findNeedlessClamp(Value x, const Grid &grid) {
  auto clamp = x.getDefiningOp<BinaryOp>();
  if (!clamp || (clamp.getKind() != Max && clamp.getKind() != Min))
    return nullptr;
  std::optional<double> bound = matchUniform(clamp.getRhs());
  bool isNeedless =
      bound && llvm::all_of(grid.scales, [&](double scale) {
        double byte = *bound / scale + grid.zero;
        return clamp.getKind() == Max ? byte < 0.5 : byte > UINT8_MAX - 0.5;
      });
  return isNeedless ? clamp.getLhs() : Value();
}

static Value divideChannels(NarrowBuilder &b, Value x,
                            ArrayRef<double> scales) {
  SmallVector<double> inverses =
      llvm::map_to_vector(scales, [](double scale) { return 1 / scale; });
  return b.binary(
      Mul, x, alongLastAxis(b.getContext(), inverses, getType(x).getRank()));
}

Value Int8Encoding::quantize(NarrowBuilder &b, Value x, const Grid &grid,
                             bool isLastUse) {
  while (isLastUse && findNeedlessClamp(x, grid)) {
    x = findNeedlessClamp(x, grid);
    isLastUse = x.hasOneUse();
  }
  if (isLastUse)
    approximateActivation(x, *llvm::max_element(grid.scales));
  RankedTensorType type = getType(x);
  // The kernel that makes each part of a concatenation rounds it.
  auto concat = x.getDefiningOp<ConcatOp>();
  bool joinsChannels = concat && concat.getAxis() == type.getRank() - 1;
  if (concat && isLastUse &&
      (!joinsChannels || !type.isDynamicDim(concat.getAxis()))) {
    SmallVector<Value> parts;
    int64_t first = 0;
    for (Value input : concat.getInputs()) {
      int64_t count = getType(input).getShape().back();
      if (joinsChannels && ShapedType::isDynamic(count))
        break;
      parts.push_back(quantize(b, input,
                               joinsChannels ? grid.slice(first, count) : grid,
                               input.hasOneUse()));
      first += joinsChannels ? count : 0;
    }
    if (parts.size() == concat.getInputs().size())
      return b.cloneWith(concat, parts, b.getUI8Type());
  }

  x = divideChannels(b, x, grid.scales);
  return QuantizeOp::create(b, type.clone(b.getUI8Type()), x,
                            static_cast<uint64_t>(grid.zero));
}

Value Int8Encoding::encode(NarrowBuilder &b, Value source, bool isLastUse) {
  auto grid = grids.find(source);
  if (grid == grids.end())
    return nullptr;
  Value unrounded = ranges.at(source).unrounded;
  if (unrounded && isLastUse)
    return quantize(b, unrounded, grid->second, unrounded.hasOneUse());
  return quantize(b, source, grid->second, isLastUse);
}

Value Int8Encoding::convertToFloat(NarrowBuilder &b, Value integers) {
  Value floats = b.convert(integers, b.getF32Type());
  conversions.insert(floats);
  return floats;
}

Value Int8Encoding::decode(NarrowBuilder &b, const Encoded &tensor) {
  const Grid &grid = grids.at(tensor.source);
  Value steps = b.binary(Sub, convertToFloat(b, tensor.value), grid.zero);
  return b.binary(
      Mul, steps,
      alongLastAxis(b.getContext(), grid.scales, getType(steps).getRank()));
}

Literal Int8Encoding::encodePadding(double padding, Value source) {
  Type type = IntegerType::get(source.getContext(), 8, IntegerType::Unsigned);
  return getScalar(type, padding == 0 ? grids.at(source).zero : 0);
}

//===----------------------------------------------------------------------===//
// Products
//===----------------------------------------------------------------------===//

/// Quantises the weights times the scale of each channel of the input, unless
/// there are none.
std::optional<QuantizedWeights>
Int8Encoding::quantizeWeights(const Product &product, ArrayRef<double> scales) {
  Folded wide = evaluateWeights(product.getWeights(),
                                Float32Type::get(product.op->getContext()));
  if (!wide || !isWithin(*wide, std::numeric_limits<float>::max()))
    return std::nullopt;
  Axes depth = product.getDepthAxes();
  Likeness alike = likenesses.lookup(product.op);
  Int8Weights weights =
      scales.empty()
          ? Int8Weights::quantize(*wide, depth, alike)
          : Int8Weights::quantize(*wide, product.placeInputChannels(scales),
                                  depth, alike);
  std::optional<Int4Weights> nibbles;
  if (hasInt4Weights &&
      llvm::none_of(product.getWeights().getUsers(), llvm::IsaPred<GatherOp>))
    nibbles = Int4Weights::quantize(weights.values, depth);
  if (nibbles)
    weights.values = nibbles->rounded;
  return QuantizedWeights{nibbles ? ElementsAttr() : weights.values.toAttr(),
                          nibbles, weights, ChannelSums(weights.values, depth)};
}

/// Returns the weights as they are for any input, or null.
const QuantizedWeights *Int8Encoding::getPlainWeights(const Product &product) {
  Value wide = product.getWeights();
  auto [entry, isNew] =
      plainWeights.try_emplace({identifyWeights(wide), product.getDepthAxes()});
  if (isNew)
    entry->second = quantizeWeights(product, /*scales=*/{});
  if (!entry->second)
    return nullptr;
  auto b = NarrowBuilder::after(wide);
  redirectGathers(wide, entry->second->decode(b));
  return &*entry->second;
}

/// Gives each row of the input the grid of its own range, at run time. Its
/// channels are divided by `scales` first, if there are several.
Value Int8Encoding::multiplyRows(NarrowBuilder &b, const Product &product,
                                 const QuantizedWeights &weights,
                                 ArrayRef<double> scales) {
  Value x = product.getInput();
  if (scales.size() > 1) {
    // Products that share it then share its bytes too.
    Value &divided = dividedInputs[x];
    auto early = NarrowBuilder::after(x);
    x = divided = divided ? divided : divideChannels(early, x, scales);
  }
  Axes rows = product.getRowAxes(), depth, rowShape;
  for (auto [axis, size] : llvm::enumerate(getType(x).getShape()))
    if (llvm::is_contained(rows, axis))
      rowShape.push_back(size);
    else
      depth.push_back(axis);
  // The range holds 0 anyway, so padding need not be stored to be measured.
  Value measured = x;
  if (auto pad = x.getDefiningOp<PadOp>();
      pad && matchUniform(pad.getValue()) == 0 &&
      llvm::all_of(rows, [&](int64_t axis) {
        return isZeroInteger(pad.getOffsets()[axis]) &&
               haveSameSize(x, axis, pad.getInput(), axis) &&
               getType(x).getDimSize(axis) ==
                   getType(pad.getInput()).getDimSize(axis);
      }))
    measured = pad.getInput();
  // Divided by the number of steps, so that the difference cannot overflow.
  auto findBound = [&](Combiner combiner) {
    Value bound = ReduceOp::create(b, getType(x).clone(rowShape), combiner,
                                   measured, depth);
    return b.binary(Mul, b.binary(getBinaryKind(combiner), bound, 0.0),
                    1.0 / UINT8_MAX);
  };
  Value low = findBound(Combiner::Min), high = findBound(Combiner::Max);
  Value scale = b.binary(Max, b.binary(Sub, high, low), kMinScale);
  Value one = buildConstantLike(
      b, scale, getScalar(b.getF32Type(), 1.0).reshape(Axes(rows.size(), 1)));
  Value inverse = b.binary(Div, one, scale);
  Value zero =
      UnaryOp::create(b, low.getType(), UnaryKind::RoundEven,
                      b.binary(Mul, b.binary(Mul, low, inverse), -UINT8_MAX));
  Value steps = b.binary(Add, b.binary(Mul, x, b.broadcast(inverse, x, rows)),
                         b.broadcast(zero, x, rows));
  Value bytes = QuantizeOp::create(b, getType(x).clone(b.getUI8Type()), steps);

  Value sums =
      b.convert(product.rebuild(b, bytes, weights.build(b), b.getI32Type()),
                b.getF32Type());
  // The result may have the rows in another order.
  Axes places = product.getResultRowAxes();
  Axes order = llvm::to_vector(llvm::seq<int64_t>(places.size()));
  std::ranges::sort(order, {}, [&](int64_t axis) { return places[axis]; });
  llvm::sort(places);
  auto spread = [&](Value perRow) {
    if (!llvm::is_sorted(order))
      perRow = TransposeOp::create(
          b, getType(perRow).clone(applyPermutation(rowShape, order)), perRow,
          order);
    return b.broadcast(perRow, sums, places);
  };
  Value offsets = b.binary(
      Mul, spread(zero), product.placeOutputChannels(weights.sums.getTotals()));
  Value y = b.binary(Mul, b.binary(Sub, sums, offsets), spread(scale));
  // The scales that follow can join that of the weights.
  conversions.insert(y);
  return b.binary(Mul, y, product.placeOutputChannels(weights.rounded.scales));
}

/// Several `scales` are in the weights already.
Value Int8Encoding::multiplyBytes(NarrowBuilder &b, const Product &product,
                                  const QuantizedWeights &weights, Value bytes,
                                  ArrayRef<double> scales,
                                  ArrayRef<double> zeros) {
  Value sums = convertToFloat(
      b, product.rebuild(b, bytes, weights.build(b), b.getI32Type()));
  auto times = [&](const Literal &literal, double factor) {
    return combine(literal, literal,
                   [&](double value, double) { return value * factor; });
  };
  Literal offsets =
      zeros.size() == 1
          ? times(weights.sums.getTotals(), zeros[0])
          : weights.rounded.multiply(product.placeInputChannels(zeros),
                                     product.getDepthAxes());
  Literal factors =
      times(weights.rounded.scales, scales.size() > 1 ? 1 : scales[0]);
  return b.binary(Mul,
                  b.binary(Sub, sums, product.placeOutputChannels(offsets)),
                  product.placeOutputChannels(factors));
}

/// Returns the bytes that the elements of `x` were made of.
static Value recoverPixels(NarrowBuilder &b, Value x, ArrayRef<double> scales,
                           ArrayRef<double> zeros) {
  x = b.binary(Add, divideChannels(b, x, scales),
               alongLastAxis(b.getContext(), zeros, getType(x).getRank()));
  return QuantizeOp::create(b, getType(x).clone(b.getUI8Type()), x);
}

Value Int8Encoding::multiply(NarrowBuilder &b, const Product &product,
                             const Encoded &input, const Encoded &) {
  // Measuring its input would cost more than a depthwise convolution does.
  if (!input.value && product.isDepthwise())
    return nullptr;
  // What is known of the input's channels.
  ArrayRef<double> scales, zeros;
  ArrayRef<float> means;
  if (input.value) {
    const Grid &grid = grids.at(input.source);
    scales = grid.scales;
    zeros = grid.zero;
    means = ranges.at(input.source).mean;
  } else if (auto late = lateInputs.find(product.op);
             late != lateInputs.end()) {
    scales = late->second.scales;
    zeros = late->second.zeros;
    means = late->second.means;
  }
  bool absorbsScales = scales.size() > 1;
  std::optional<QuantizedWeights> scaled;
  if (absorbsScales)
    scaled = quantizeWeights(product, scales);
  const QuantizedWeights *weights =
      scaled ? &*scaled : getPlainWeights(product);
  if (!weights || (absorbsScales && !scaled))
    return nullptr;
  if (!weights->sums.cannotOverflow()) {
    weights = getPlainWeights(product);
    return product.rebuild(b, product.getInput(), weights->decode(b),
                           b.getF32Type());
  }
  Value bytes = input.value;
  if (!bytes && !zeros.empty())
    bytes = recoverPixels(b, product.getInput(), scales, zeros);
  Value y = bytes ? multiplyBytes(b, product, *weights, bytes, scales, zeros)
                  : multiplyRows(b, product, *weights, scales);

  // Rounded weights shift each channel's mean, which no later average undoes.
  Folded wide = means.empty() || !product.weighsChannels()
                    ? std::nullopt
                    : evaluateWeights(product.getWeights(), b.getF32Type());
  if (!wide)
    return y;
  Literal bias = weights->rounded.findBias(
      *wide, product.placeInputChannels(absorbsScales ? scales : ArrayRef(1.0)),
      product.placeInputChannels(llvm::to_vector_of<double>(means)),
      product.getDepthAxes());
  return b.binary(Add, y, product.placeOutputChannels(bias));
}

std::unique_ptr<Encoding> prim::createInt8Encoding(ModuleOp module,
                                                   const NarrowPlan &plan,
                                                   const Ranges &ranges,
                                                   bool hasInt4Weights) {
  return std::make_unique<Int8Encoding>(module, plan, ranges, hasInt4Weights);
}
