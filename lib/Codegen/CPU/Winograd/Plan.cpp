//===- Plan.cpp - Where Winograd's method pays ----------------------------===//

#include "../Microkernels/Microkernel.h"
#include "Products.h"
#include "TFImport/Codegen/Analysis/ReadOnlyTensors.h"
#include "TFImport/Codegen/Analysis/Weights.h"
#include "TFImport/Support/Annotations.h"
#include "Winograd.h"

#include "mlir/Dialect/MLProgram/IR/MLProgram.h"

using namespace mlir;
using namespace mlir::tfimp;
using namespace mlir::tfimp::cpu;

/// The cycles to fetch a weight from main memory, and to transform and move a
/// vector of a tile.
static constexpr double kWeightCycles = 0.8;
static constexpr double kTransformCycles = 8;
/// The rewrite costs memory and accuracy, so it must save this part of the
/// time. Beside the rounding to `bf16`, it costs only memory.
static constexpr double kMinSaving = 0.15, kMinNarrowSaving = 0.1;
/// The weights that a call reads may grow by this part, or by this many bytes
/// if that is more; half as many for weights of half the size.
static constexpr double kMaxGrowth = 0.25;
static constexpr double kMaxSmallGrowth = 4 << 20;
static constexpr int64_t kSpans[] = {1, 4, 5, 6, 7, 8, 9};
/// Rounding errors grow with the spans of a tile. They may be so many times
/// those of the direct method.
static constexpr double kMaxError = 8.5;
/// The guard asks more of a tile with an odd span. It would refuse sparse data
/// by chance, unless neighbouring windows have so many elements in common.
static constexpr int64_t kMinOddCore = 512;
/// Staging leaves only blocks of tiles for the threads to share.
static constexpr double kMinStagedTiles = 128;
/// A block of tiles is to stay in cache, and may hold two dozen.
static constexpr double kMaxStagedTileBytes = 40 << 10;
/// A filter is transformed in each call only with vectors so wide, and if a few
/// tiles of all its channels stay in cache. The direct method for a refused
/// tile then needs some outputs to be quick.
static constexpr int64_t kMinKeptVectorBytes = 64, kMaxKeptChannels = 1024,
                         kMinKeptOutputs = 8;
/// Networks halve an image as they double its channels, so an unknown height or
/// width is guessed from this product of the two.
static constexpr double kTypicalSizeTimesChannels = 3500;

namespace {
/// One way to compute a convolution. A tile of 1x1 is the direct method.
struct Option {
  WinogradPlan plan;
  double cycles, extraBytes;
};
using Options = SmallVector<Option, 0>;
} // namespace

/// Tells whether `form` is a plain 2-D convolution, of `f32` or of what the
/// user has had rounded to `bf16`.
static bool isCandidate(const Contraction &form, bool isRounded) {
  auto [lhs, rhs, sum] = form.getTypes();
  if (lhs != rhs || !sum.isF32() ||
      !(lhs.isF32() || (lhs.isBF16() && isRounded)))
    return false;
  linalg::GenericOp op = form.op;
  if (op.getNumLoops() != 7)
    return false;
  AffineExpr n, y, x, k, i, j, c;
  bindDims(op.getContext(), n, y, x, k, i, j, c);
  SmallVector<AffineMap, 4> maps = AffineMap::inferFromExprList(
      ArrayRef<ArrayRef<AffineExpr>>{
          {n, y + i, x + j, c}, {i, j, c, k}, {n, y, x, k}},
      op.getContext());
  // The transforms cover the whole image, and linalg allows reading less.
  ArrayRef<int64_t> image = op.getShape(form.lhs), taps = op.getShape(form.rhs);
  ArrayRef<int64_t> result = op.getShape(op.getDpsInitOperand(0));
  auto readsAll = [&](unsigned axis) {
    int64_t inputs = image[1 + axis], outputs = result[1 + axis];
    if (ShapedType::isDynamic(inputs) || ShapedType::isDynamic(outputs))
      return inputs == outputs;
    return inputs == outputs + taps[axis] - 1;
  };
  return op.getIndexingMapsArray() == maps &&
         form.rhs->getOperandNumber() == 1 &&
         ShapedType::isStaticShape(op.getShape(form.rhs)) && readsAll(0) &&
         readsAll(1) && taps[2] >= kMinGuardLanes;
}

winograd::Filter cpu::viewFilter(ElementsAttr weights,
                                 ArrayRef<int64_t> shape) {
  return {reinterpret_cast<const float *>(getBytes(weights).data()),
          shape[0] * shape[1], shape[2], shape[3]};
}

static bool isNarrow(const Contraction &form) {
  return form.getTypes().rhs.isBF16();
}

static ElementsAttr getWideWeights(const Contraction &form) {
  ElementsAttr weights = findWeights(form.rhs->get());
  if (!isNarrow(form))
    return weights;
  auto type = cast<RankedTensorType>(form.rhs->get().getType());
  const auto *halves =
      reinterpret_cast<const uint16_t *>(getBytes(weights).data());
  auto widen = [&](MutableArrayRef<char> bytes) {
    auto *words = reinterpret_cast<uint32_t *>(bytes.data());
    for (int64_t i : llvm::seq(type.getNumElements()))
      words[i] = uint32_t{halves[i]} << 16;
  };
  return cast<ElementsAttr>(createWeights(
      type.clone(Float32Type::get(type.getContext())), "filter", widen));
}

/// Tells whether `processor` multiplies two pairs of operands in each lane.
static bool hasDotProduct(const Contraction &form, const Processor &processor) {
  return llvm::any_of(getDotProductMicrokernels(),
                      [&](const Microkernel *microkernel) {
                        return microkernel->accepts(form.getTypes(), processor);
                      });
}

static bool canKeepFilter(ArrayRef<int64_t> taps, std::array<int64_t, 2> tile) {
  return taps[0] > 1 && taps[1] > 1 && taps[2] <= kMaxKeptChannels &&
         tile[0] * tile[1] >= kMinKeptOutputs;
}

/// With 16 registers, a transform of the filter would serve only one tile.
static bool hasWideVectors(ModuleOp module) {
  auto processors = Processor::listVariants(module);
  return succeeded(processors) &&
         llvm::all_of(*processors, [](const Processor &processor) {
           return processor.vectorBytes >= kMinKeptVectorBytes;
         });
}

/// Returns the cycles that `kernel.winograd_products` takes for each vector of
/// output channels and each input channel.
static double estimateKeptFilter(ArrayRef<int64_t> taps,
                                 std::array<int64_t, 2> tile, int64_t numTiles,
                                 const Processor &processor) {
  int64_t height = tile[0] + taps[0] - 1, width = tile[1] + taps[1] - 1;
  int64_t group = countGroupTiles(processor, width, numTiles);
  // A row of the transformed filter takes a sum for each column of the filter,
  // and then half a sum for each of its own.
  double row = taps[0] * taps[1] + taps[1] * width / 2.0 + group * width;
  return llvm::divideCeil(numTiles, group) * height * row * kMultiplyCycles;
}

static Option estimate(const Contraction &form, std::array<int64_t, 2> tile,
                       bool keepsFilter, const Processor &processor) {
  linalg::GenericOp op = form.op;
  ArrayRef<int64_t> shape = op.getShape(op.getDpsInitOperand(0));
  ArrayRef<int64_t> filter = op.getShape(form.rhs);
  double inputs = filter[2], outputs = filter[3];
  double lanes = processor.getLanes(Float32Type::get(op.getContext()));
  double tiles = ShapedType::isDynamic(shape[0]) ? 1 : shape[0], products = 1;
  int64_t typicalSize = std::ceil(kTypicalSizeTimesChannels / inputs);
  for (auto [size, tileSize, taps] : llvm::zip(shape.slice(1), tile, filter)) {
    tiles *= llvm::divideCeil(ShapedType::isDynamic(size) ? typicalSize : size,
                              tileSize);
    products *= tileSize + taps - 1;
  }

  bool isDirect = tile[0] * tile[1] == 1;
  double matrices = keepsFilter ? filter[0] * filter[1] : products;
  double arithmetic = keepsFilter
                          ? estimateKeptFilter(filter, tile, tiles, processor)
                          : products * tiles * kMultiplyCycles;
  double cycles =
      inputs * outputs * std::max(arithmetic / lanes, matrices * kWeightCycles);
  if (isDirect && hasDotProduct(form, processor))
    cycles /= 2;
  if (!isDirect)
    cycles += products * tiles * kTransformCycles *
              (std::ceil(inputs / lanes) + std::ceil(outputs / lanes));
  // Each block of a staged kernel reads all the weights, which must then be
  // less to move than the transformed tiles are.
  bool isStaged =
      tiles >= kMinStagedTiles &&
      tiles * (inputs + outputs) > 2 * inputs * outputs &&
      products * (inputs + outputs) * sizeof(float) <= kMaxStagedTileBytes;
  WinogradPlan::Method method = keepsFilter ? WinogradPlan::KeepsFilter
                                : isStaged  ? WinogradPlan::Staged
                                            : WinogradPlan::Separate;
  double directBytes = filter[0] * filter[1] * (isNarrow(form) ? 2 : 4);
  double bytes = isDirect ? directBytes : matrices * sizeof(float);
  return {
      {form, tile, method}, cycles, (bytes - directBytes) * inputs * outputs};
}

/// The runtime checks each value that a variable gets. The stored one tells
/// what to expect.
static std::optional<winograd::Guard> predictGuard(Value filter,
                                                   SymbolTable &symbols) {
  auto type = cast<ShapedType>(filter.getType());
  if (auto load = filter.getDefiningOp<ml_program::GlobalLoadOp>()) {
    auto global = symbols.lookup<ml_program::GlobalOp>(
        load.getGlobal().getRootReference());
    auto stored = dyn_cast<ElementsAttr>(global.getValueAttr());
    if (stored &&
        getBytes(stored).size() == type.getNumElements() * sizeof(float))
      return winograd::findGuard(viewFilter(stored, type.getShape()));
  }
  return winograd::Guard{.ignoresShortData = false};
}

/// Returns the direct method, and then the tiles that are safe and clearly
/// faster.
static Options listOptions(const Contraction &form, const Processor &processor,
                           bool isWide, SymbolTable &symbols) {
  ArrayRef<int64_t> taps = linalg::GenericOp(form.op).getShape(form.rhs);
  Options options = {estimate(form, {1, 1}, /*keepsFilter=*/false, processor)};
  double minSaving = isNarrow(form) ? kMinNarrowSaving : kMinSaving;
  auto getTileSize = [&](unsigned axis, int64_t span) -> int64_t {
    int64_t size = span - taps[axis] + 1;
    return size > 0 && (size == 1) == (taps[axis] == 1) ? size : 0;
  };
  int64_t core = std::max<int64_t>(taps[0] - 1, 1) *
                 std::max<int64_t>(taps[1] - 1, 1) * taps[2];
  for (int64_t height : kSpans) {
    for (int64_t width : kSpans) {
      std::array tile = {getTileSize(0, height), getTileSize(1, width)};
      if (tile[0] * tile[1] <= 1 ||
          ((isOddSpan(height) || isOddSpan(width)) && core < kMinOddCore) ||
          WinogradMatrices(tile[0], height).estimateError() *
                  WinogradMatrices(tile[1], width).estimateError() >
              kMaxError)
        continue;
      for (bool keepsFilter : {false, true}) {
        if (keepsFilter && !(isWide && canKeepFilter(taps, tile)))
          continue;
        Option option = estimate(form, tile, keepsFilter, processor);
        if (option.cycles < (1 - minSaving) * options.front().cycles)
          options.push_back(option);
      }
    }
  }
  if (options.size() == 1)
    return options;
  ElementsAttr weights = getWideWeights(form);
  std::optional<winograd::Guard> guard =
      weights ? winograd::findGuard(viewFilter(weights, taps))
              : predictGuard(form.rhs->get(), symbols);
  if (!guard)
    return {options.front()};
  // All rounded data is short, and its sums were not exact before rounding.
  guard->ignoresShortData &= !isNarrow(form);
  for (Option &option : options) {
    option.plan.guard = *guard;
    option.plan.weights = weights;
  }
  return options;
}

SmallVector<WinogradPlan, 0> cpu::planWinograd(ModuleOp module,
                                               const Processor &processor,
                                               bool takesVariables) {
  SymbolTable symbols(module);
  std::optional<ReadOnlyTensors> readOnly;
  if (takesVariables)
    readOnly.emplace(module);
  auto hasKnownFilter = [&](const Contraction &form) {
    return findWeights(form.rhs->get()) ||
           (readOnly && !isNarrow(form) &&
            readOnly->isCompact(form.rhs->get()));
  };
  SmallVector<Options, 0> convolutions;
  DenseSet<Attribute> weights;
  double bytes = 0;
  bool isRounded = module->hasAttr(kRoundedAttr);
  bool isWide = hasWideVectors(module);
  module.walk([&](Operation *op) {
    ElementsAttr constant;
    if (auto global = dyn_cast<ml_program::GlobalOp>(op); global && readOnly)
      constant = dyn_cast_if_present<ElementsAttr>(global.getValueAttr());
    if ((constant || matchPattern(op, m_Constant(&constant))) &&
        weights.insert(constant).second)
      bytes += getBytes(constant).size();
    if (std::optional<Contraction> form = Contraction::match(op);
        form && isCandidate(*form, isRounded) && hasKnownFilter(*form))
      convolutions.push_back(listOptions(*form, processor, isWide, symbols));
  });

  // The price of a byte, in cycles, rises until the best options are
  // affordable.
  double budget =
      std::max(kMaxGrowth * bytes, kMaxSmallGrowth / (isRounded ? 2 : 1));
  for (double price = 0.01;; price *= 1.05) {
    SmallVector<WinogradPlan, 0> plans;
    double extraBytes = 0;
    for (const Options &options : convolutions) {
      const Option *best =
          llvm::min_element(options, [&](const Option &x, const Option &y) {
            return x.cycles - y.cycles < price * (y.extraBytes - x.extraBytes);
          });
      extraBytes += best->extraBytes;
      if (best != options.begin())
        plans.push_back(best->plan);
    }
    if (extraBytes <= budget)
      return plans;
  }
}
