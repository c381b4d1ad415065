//===- PrepareProducts.cpp - Operands as tensor cores read them -----------===//
//
// Whatever is done to an operand here is not done in the main loop of its
// product, where every instruction competes with those of the tensor cores.
//
//===----------------------------------------------------------------------===//

#include "TFImport/Codegen/Analysis/DecodedTensors.h"
#include "TFImport/Codegen/Analysis/Weights.h"
#include "TFImport/Codegen/GPU/Passes.h"
#include "TFImport/Support/Annotations.h"
#include "TiledProduct.h"
#include "Tiling.h"

#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "llvm/Support/Endian.h"

namespace mlir::tfimp {
#define GEN_PASS_DEF_PREPAREPRODUCTSPASS
#include "TFImport/Codegen/GPU/Passes.h.inc"
} // namespace mlir::tfimp

using namespace mlir;
using namespace mlir::tfimp;
using namespace mlir::tfimp::cuda;

/// A pixel is padded to a multiple of so many bytes, and of 4 channels. Fewer
/// channels than a colour image has would grow too much.
static constexpr int64_t kPixelBytes = 8, kPixelChannels = 4, kMinChannels = 3;
/// A kernel that rounds the right operand pays if each of its elements is used
/// for so many rows, and if it is large enough to be worth a launch.
static constexpr int64_t kMinRoundedRows = 2048, kMinRoundedSide = 1024;

namespace {

/// What becomes of a right operand.
struct Repacking {
  /// Its sizes with the padding, and the order of its axes afterwards.
  SmallVector<int64_t> shape, order;
  bool rounds;
};

class Preparer {
public:
  Preparer(ModuleOp module, bool allowTF32)
      : allowTF32(allowTF32), uses(module), decoded(module) {}

  void prepare(Contraction form);

private:
  Value repackConstant(OpBuilder &builder, Value tensor, const Repacking &plan);

  bool allowTF32;
  WeightUses uses;
  DecodedTensors decoded;
  /// Products that share their weights, as entry points do, still do.
  std::map<std::tuple<const void *, const void *, SmallVector<int64_t>,
                      SmallVector<int64_t>>,
           TypedAttr>
      repacked;
};

} // namespace

static RankedTensorType getType(Value tensor) {
  return cast<RankedTensorType>(tensor.getType());
}

static RankedTensorType getRepackedType(Value tensor, const Repacking &plan) {
  return getType(tensor).clone(applyPermutation(plan.shape, plan.order));
}

//===----------------------------------------------------------------------===//
// Constants
//===----------------------------------------------------------------------===//

/// Ties go away from zero, as they do in the kernels.
static void roundNumbers(MutableArrayRef<char> data) {
  for (size_t at = 0; at < data.size(); at += sizeof(float)) {
    auto bits = llvm::support::endian::read32le(&data[at]);
    // Adding would carry a NaN into the sign.
    bits = std::isnan(llvm::bit_cast<float>(bits)) ? INT32_MAX
                                                   : bits + kTF32Unit / 2;
    llvm::support::endian::write32le(&data[at], bits & -kTF32Unit);
  }
}

/// Copies the row-major `source` to where `strides` put each of its axes.
static void scatter(const char *source, ArrayRef<int64_t> shape,
                    ArrayRef<int64_t> strides, int64_t bytes, char *target) {
  // A few rows at a time, so that a transposition fills whole lines of cache.
  static constexpr size_t kBandRows = 16;
  std::vector<int64_t> rows = {0};
  for (auto [size, stride] : llvm::zip(shape.drop_back(), strides))
    for (int64_t outer : std::exchange(rows, {}))
      for (int64_t index : llvm::seq(size))
        rows.push_back(outer + index * stride);
  for (size_t band = 0; band < rows.size(); band += kBandRows)
    for (int64_t column : llvm::seq(shape.back()))
      for (size_t row :
           llvm::seq(band, std::min(band + kBandRows, rows.size())))
        std::memcpy(target + (rows[row] + column * strides.back()) * bytes,
                    source + (row * shape.back() + column) * bytes, bytes);
}

Value Preparer::repackConstant(OpBuilder &builder, Value tensor,
                               const Repacking &plan) {
  ElementsAttr weights = findWeights(tensor);
  RankedTensorType type = getRepackedType(tensor, plan);
  TypedAttr &result =
      repacked[{weights.getAsOpaquePointer(),
                tensor.getType().getAsOpaquePointer(), plan.shape, plan.order}];
  if (!result)
    result = createWeights(type, "packed", [&](MutableArrayRef<char> data) {
      scatter(getBytes(weights).data(), getType(tensor).getShape(),
              applyPermutation(computeStrides(type.getShape()),
                               invertPermutationVector(plan.order)),
              type.getElementTypeBitWidth() / 8, data.data());
      if (plan.rounds)
        roundNumbers(data);
    });
  return arith::ConstantOp::create(builder, tensor.getLoc(), result);
}

//===----------------------------------------------------------------------===//
// Tensors that only the run has
//===----------------------------------------------------------------------===//

/// Adds zeros to the end of an axis. Fusion leaves a pad `nofold` if it is to
/// be `stored`.
static Value padAxis(ImplicitLocOpBuilder &b, Value tensor, unsigned axis,
                     int64_t size, bool isStored) {
  RankedTensorType type = getType(tensor);
  SmallVector<OpFoldResult> low(type.getRank(), b.getIndexAttr(0)), high = low;
  high[axis] = b.getIndexAttr(size - type.getDimSize(axis));
  Value zero =
      arith::ConstantOp::create(b, b.getZeroAttr(type.getElementType()));
  return tensor::PadOp::create(b, Type(), tensor, low, high, zero, isStored);
}

/// Does to `tensor` what `repackConstant` would, for a plan that rounds.
static Value buildRounding(ImplicitLocOpBuilder &b, Value tensor,
                           const Repacking &plan) {
  auto buildBody = [](OpBuilder &nested, Location loc, ValueRange elements) {
    using namespace arith;
    ImplicitLocOpBuilder b(loc, nested);
    auto get = [&](int32_t bits) { return ConstantIntOp::create(b, bits, 32); };
    Value x = elements.front();
    Value bits = BitcastOp::create(b, b.getI32Type(), x);
    bits = AddIOp::create(b, bits, get(kTF32Unit / 2));
    Value isNaN = CmpFOp::create(b, CmpFPredicate::UNO, x, x);
    bits = SelectOp::create(b, isNaN, get(INT32_MAX), bits);
    bits = AndIOp::create(b, bits, get(-kTF32Unit));
    linalg::YieldOp::create(b,
                            BitcastOp::create(b, x.getType(), bits).getOut());
  };
  RankedTensorType type = getRepackedType(tensor, plan);
  Value empty = tensor::EmptyOp::create(b, type, ValueRange());
  std::array maps = {AffineMap::getPermutationMap(
                         invertPermutationVector(plan.order), b.getContext()),
                     b.getMultiDimIdentityMap(type.getRank())};
  return linalg::GenericOp::create(
             b, type, tensor, empty, maps,
             SmallVector<utils::IteratorType>(type.getRank(),
                                              utils::IteratorType::parallel),
             buildBody)
      .getResult(0);
}

//===----------------------------------------------------------------------===//
// Products
//===----------------------------------------------------------------------===//

/// Returns how many iterations some loops have, or `unknown`.
static int64_t count(Contraction form, ArrayRef<unsigned> loops,
                     int64_t unknown) {
  SmallVector<int64_t> sizes = form.op.getStaticLoopRanges();
  int64_t product = 1;
  for (unsigned loop : loops) {
    if (ShapedType::isDynamic(sizes[loop]))
      return unknown;
    product *= sizes[loop];
  }
  return product;
}

/// Returns how many channels a convolution should have, if `loop` runs over
/// them and they are too odd to be copied whole.
static std::optional<int64_t> findPaddedChannels(Contraction form,
                                                 unsigned loop) {
  AffineMap map = form.op.getMatchingIndexingMap(form.lhs);
  if (map.isProjectedPermutation(/*allowZeroInResults=*/true) ||
      map.getResults().back() != getAffineDimExpr(loop, map.getContext()) ||
      map.dropResult(map.getNumResults() - 1).isFunctionOfDim(loop))
    return std::nullopt;
  RankedTensorType image = getType(form.lhs->get());
  int64_t channels = image.getShape().back();
  int64_t multiple = std::max<int64_t>(
      kPixelChannels, kPixelBytes * 8 / image.getElementTypeBitWidth());
  if (channels < kMinChannels || channels % multiple == 0)
    return std::nullopt;
  return llvm::alignTo(channels, multiple);
}

void Preparer::prepare(Contraction form) {
  Type type = getTileType(form);
  Value rhs = form.rhs->get();
  if (!usesTensorCores(type, allowTF32) || getElementTypeOrSelf(rhs) != type ||
      !isWorthTiles(count(form, form.rows, INT64_MAX),
                    count(form, form.columns, 0), count(form, form.depth, 0)) ||
      !isa<TensorType>(rhs.getType()) || !getType(rhs).hasStaticShape())
    return;

  // The depth's axes, in the order of their loops, go after the others.
  AffineMap map = form.op.getMatchingIndexingMap(form.rhs);
  auto getRank = [&](int64_t axis) -> int64_t {
    unsigned loop = map.getDimPosition(axis);
    bool isDepth = llvm::is_contained(form.depth, loop);
    return isDepth && getType(rhs).getDimSize(axis) > 1 ? int64_t{loop} : -1;
  };
  auto axes = llvm::to_vector(llvm::seq(getType(rhs).getRank()));
  Repacking plan{llvm::to_vector(getType(rhs).getShape()), axes, type.isF32()};
  std::ranges::sort(plan.order, {}, [&](int64_t axis) {
    return std::pair(getRank(axis), axis);
  });
  if (axes.empty() || getRank(plan.order.back()) < 0)
    return;
  int64_t inner = plan.order.back();

  ImplicitLocOpBuilder b(form.op.getLoc(), form.op);
  std::optional<int64_t> channels =
      findPaddedChannels(form, map.getDimPosition(inner));
  if (channels) {
    Value image = form.lhs->get();
    form.lhs->set(padAxis(b, image, getType(image).getRank() - 1, *channels,
                          /*isStored=*/true));
    plan.shape[inner] = *channels;
  }
  // Halves need no transposition, and narrow copies would cost more than one.
  int64_t bytes = type.getIntOrFloatBitWidth() / 8;
  if (bytes == 2 || plan.shape[inner] * bytes % kVectorBytes != 0)
    plan.order = axes;

  // A table that is also gathered from is not worth keeping twice.
  bool isOwn = llvm::all_of(rhs.getUsers(), [](Operation *user) {
    return Contraction::match(user).has_value();
  });
  bool changes = channels || (isOwn && (plan.rounds || plan.order != axes));
  bool isLarge = count(form, form.rows, 0) >= kMinRoundedRows &&
                 count(form, form.columns, 0) >= kMinRoundedSide &&
                 count(form, form.depth, 0) >= kMinRoundedSide;
  if (findWeights(rhs)) {
    if (!changes)
      return;
    form.rhs->set(repackConstant(b, rhs, plan));
    uses.eraseIfDead(rhs);
  } else if (channels) {
    return form.rhs->set(padAxis(b, rhs, inner, *channels, /*isStored=*/false));
  } else if (plan.rounds && isLarge && !decoded.isWeights(rhs)) {
    form.rhs->set(buildRounding(b, rhs, plan));
  } else {
    return;
  }

  SmallVector<AffineMap> maps = form.op.getIndexingMapsArray();
  maps[form.rhs->getOperandNumber()] =
      AffineMap::getPermutationMap(plan.order, b.getContext()).compose(map);
  form.op.setIndexingMapsAttr(b.getAffineMapArrayAttr(maps));
  if (plan.rounds)
    form.op->setAttr(kTF32RhsAttr, b.getUnitAttr());
}

namespace {
struct PrepareProductsPass
    : tfimp::impl::PrepareProductsPassBase<PrepareProductsPass> {
  using Base::Base;

  void runOnOperation() override {
    SmallVector<Contraction, 0> products;
    getOperation().walk<WalkOrder::PreOrder>([&](Operation *op) {
      if (std::optional<Contraction> form = Contraction::match(op))
        products.push_back(*form);
      // The host runs the init op.
      return op->hasAttr(kInitializerAttr) ? WalkResult::skip()
                                           : WalkResult::advance();
    });
    Preparer preparer(getOperation(), allowTF32);
    for (const Contraction &form : products)
      preparer.prepare(form);
  }
};
} // namespace
