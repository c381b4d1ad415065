//===- GeneralConvolution.cpp - Convolutions of bytes, as XLA's -----------===//

#include "TFImport/Dialect/Prim/Library/GeneralConvolution.h"

#include "TFImport/Dialect/Prim/Library/IntegerFields.h"
#include "TFImport/Dialect/Prim/Library/Windows.h"

#include <numeric>

using namespace mlir;
using namespace mlir::tfimp;
using namespace mlir::tfimp::prim;

std::optional<ConvolutionAxes>
ConvolutionAxes::parse(TensorBuilder &b, StringRef message, int64_t rank) {
  enum Field {
    InputBatch = 1,
    InputFeature,
    InputSpatial,
    FilterInput,
    FilterOutput,
    FilterSpatial,
    OutputBatch,
    OutputFeature,
    OutputSpatial,
  };
  std::optional<IntegerFields> parsed = readIntegerFields(message);
  if (!parsed)
    return b.fail("'dimension_numbers' is truncated or malformed");
  IntegerFields &fields = *parsed;
  if (fields[InputSpatial].empty()) {
    fields = {{InputFeature, {1}}, {FilterInput, {1}}, {OutputFeature, {1}}};
    for (Field field : {InputSpatial, FilterSpatial, OutputSpatial})
      fields[field] = llvm::to_vector(llvm::seq<int64_t>(2, rank));
  }
  auto order = [&](StringRef name, ArrayRef<Field> parts) {
    SmallVector<int64_t> axes;
    for (Field part : parts) {
      ArrayRef<int64_t> values = fields[part];
      if (llvm::is_contained({InputSpatial, FilterSpatial, OutputSpatial},
                             part))
        llvm::append_range(axes, values);
      else // A field that is 0 is left out.
        axes.push_back(values.empty() ? 0 : values.back());
    }
    b.check(
        std::ssize(axes) == rank &&
            std::ranges::is_permutation(axes, llvm::to_vector(llvm::seq(rank))),
        "'dimension_numbers' must name each of the {0} axes of {1} once, "
        "but names {2}",
        rank, name, axes);
    return axes;
  };
  ConvolutionAxes axes = {
      order("'lhs'", {InputBatch, InputSpatial, InputFeature}),
      order("'rhs'", {FilterSpatial, FilterInput, FilterOutput}),
      order("the output", {OutputBatch, OutputSpatial, OutputFeature})};
  return b.hasFailed() ? std::nullopt : std::optional(axes);
}

/// Returns a value for each image in a shape that broadcasts to `rank` axes.
static Tensor alongBatch(Tensor values, size_t rank) {
  return reshape(values, join(values.size(), Shape(rank - 1, 1)));
}

/// Returns `x` with `dilations - 1` zeros between its pixels, and with the
/// padding of `windows`, which are on the spatial axes.
static Tensor spread(const OffsetBytes &x, ShapeRef dilations,
                     const Windows &windows) {
  TensorBuilder &b = x.bytes.builder();
  Tensor zero = convert(x.zeroPoint, x.bytes.type());
  bool isDilated =
      !llvm::all_of(dilations, [](Dim step) { return step.is(1); });
  Shape low = join(Dim(0), windows.low, Dim(0));
  Shape high = join(Dim(0), windows.high, Dim(0));
  if (!isDilated && zero.size().is(1))
    return pad(x.bytes, low, high, reshape(zero, {}));

  Shape shape = join(x.bytes.dim(0), windows.input, x.bytes.dim(-1));
  for (auto [size, before, after] : llvm::zip_equal(shape, low, high))
    size += before + after;
  TensorList indices = b.iotas(shape);
  Tensor isPixel = b.scalar(1, b.boolType());
  for (auto [index, before, size, dilation] :
       llvm::zip_equal(MutableArrayRef(indices).drop_front().drop_back(),
                       windows.low, windows.input, dilations)) {
    index = index - before;
    isPixel = isPixel & (index >= 0) & (index < size);
    if (isDilated) {
      isPixel = isPixel & (index % dilation == 0);
      index = index / dilation;
    }
  }
  Tensor pixels =
      isDilated ? gather(x.bytes, indices) : pad(x.bytes, low, high);
  return select(isPixel, pixels, alongBatch(zero, shape.size()));
}

/// Each of `groups` runs of output channels reads one batch group and one
/// feature group. Returns those parts of `x` side by side, as feature groups.
static Tensor regroup(Tensor x, int64_t batchGroups, int64_t featureGroups,
                      int64_t groups) {
  Dim images = floorDiv(x.dim(0), batchGroups);
  Dim channels = floorDiv(x.dim(-1), featureGroups);
  ShapeRef spatial = x.shape().drop_front().drop_back();
  TensorList indices =
      x.builder().iotas(join(images, spatial, {groups, channels}));
  Tensor channel = indices.pop_back_val(), group = indices.back();
  indices.front() = group / (groups / batchGroups) * images + indices.front();
  indices.back() = group / (groups / featureGroups) * channels + channel;
  return reshape(gather(x, indices), join(images, spatial, groups * channels));
}

Tensor GeneralConvolution::followImages(Tensor values, ShapeRef filter) const {
  if (values.rank() == 0)
    return values;
  if (batchGroups == 1)
    return alongBatch(values, filter.size());
  Dim images = floorDiv(values.dim(0), batchGroups);
  TensorList indices = values.builder().iotas(
      join(images, Shape(filter.size() - 2, 1), filter.back()));
  Tensor group = indices.back() / floorDiv(filter.back(), batchGroups);
  return take(values, group * images + indices.front(), 0);
}

Tensor GeneralConvolution::apply(const OffsetBytes &x,
                                 const OffsetBytes &filter) const {
  TensorBuilder &b = x.bytes.builder();
  auto checkGroups = [&](int64_t count, StringRef name, Dim size) {
    if (b.check(count > 0 && count <= INT32_MAX,
                "'{0}' must be a positive int32, but is {1}", name, count))
      b.check(floorMod(size, count) == 0 &&
                  floorMod(filter.bytes.dim(-1), count) == 0,
              "'{0}' is {1}, which must divide both {2} and the {3} output "
              "channels",
              name, count, size, filter.bytes.dim(-1));
  };
  checkGroups(batchGroups, "batch_group_count", x.bytes.dim(0));
  checkGroups(featureGroups, "feature_group_count", x.bytes.dim(-1));
  b.check(x.bytes.dim(-1) == filter.bytes.dim(-2) * featureGroups,
          "the input has {0} channels, but the filter expects {1}",
          x.bytes.dim(-1), filter.bytes.dim(-2) * featureGroups);

  Shape sizes(x.bytes.shape().drop_front().drop_back());
  auto orOnes = [&](ArrayRef<int64_t> list) {
    return list.empty() ? Shape(sizes.size(), 1) : toShape(list);
  };
  Shape gaps = orOnes(inputDilations);
  auto isStep = [](int64_t step) { return step > 0 && step <= INT32_MAX; };
  if (!b.check(gaps.size() == sizes.size() &&
                   llvm::all_of(inputDilations, isStep),
               "expected {0} positive int32 in 'lhs_dilation', but found {1}",
               sizes.size(), gaps))
    return b.giveUp();
  for (auto [size, gap] : llvm::zip_equal(sizes, gaps))
    size = max((size - 1) * gap + 1, 0);
  std::optional<Windows> windows =
      Windows::get(b, sizes,
                   {Shape(filter.bytes.shape().drop_back(2)), orOnes(strides),
                    orOnes(filterDilations), padding,
                    SmallVector<int64_t>(explicitPaddings)});
  if (!windows)
    return b.giveUp();

  Tensor bytes = spread(x, gaps, *windows);
  int64_t groups = std::lcm(batchGroups, featureGroups);
  if (batchGroups > 1)
    bytes = regroup(bytes, batchGroups, featureGroups, groups);
  return convolveBytes({bytes, followImages(x.zeroPoint, filter.bytes.shape())},
                       filter, getStaticShape(windows->strides),
                       getStaticShape(windows->dilations), groups);
}
