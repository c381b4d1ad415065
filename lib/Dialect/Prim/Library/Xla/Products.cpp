//===- Products.cpp - XLA's products and convolutions ---------------------===//

#include "TFImport/Dialect/Prim/Library/Xla/Products.h"

#include "TFImport/Dialect/Prim/Builder/Adjoints.h"
#include "TFImport/Dialect/Prim/Library/Xla/Indexing.h"

#include "mlir/Dialect/Utils/IndexingUtils.h"

using namespace mlir;
using namespace mlir::tfimp;
using namespace mlir::tfimp::prim;
using namespace mlir::tfimp::xla;

/// Bools are multiplied as integers, whose sum is 0 if theirs is false.
static Tensor prepareFactor(Tensor x, Type type) {
  x = convert(x, type);
  return x.isBool() ? convert(x, x.builder().i32()) : x;
}

Tensor xla::dot(Tensor lhs, const DotAxes &lhsAxes, Tensor rhs,
                const DotAxes &rhsAxes, Type type) {
  TensorBuilder &b = lhs.builder();
  int64_t batch = lhsAxes.batch.size(), contracted = lhsAxes.contracted.size();
  b.check(
      rhsAxes.batch.size() == batch && rhsAxes.contracted.size() == contracted,
      "the operands must have equally many batch axes, and contracted axes");
  int64_t rank = lhs.rank() + rhs.rank() - batch - 2 * contracted;
  int64_t nextFree = batch;
  auto label = [&](const Tensor &x, const DotAxes &axes) {
    SmallVector<int64_t> order(axes.batch), labels(x.rank());
    llvm::append_range(order, axes.contracted);
    auto free =
        getOtherAxes(b, order, x.rank(), "the batch and contracted axes");
    if (!free)
      return labels;
    for (auto [index, axis] : llvm::enumerate(axes.batch))
      labels[axis] = index;
    for (auto [index, axis] : llvm::enumerate(axes.contracted))
      labels[axis] = rank + index;
    for (int64_t axis : *free)
      labels[axis] = nextFree++;
    return labels;
  };
  SmallVector<int64_t> lhsLabels = label(lhs, lhsAxes);
  SmallVector<int64_t> rhsLabels = label(rhs, rhsAxes);
  lhs = prepareFactor(lhs, type);
  rhs = prepareFactor(rhs, type);
  return convert(contract(lhs, lhsLabels, rhs, rhsLabels, rank), type);
}

/// Puts the groups of the batch side by side, as groups of features.
static Tensor moveGroupsToFeatures(Tensor x, int64_t groups) {
  Dim images = floorDiv(x.dim(0), groups);
  Tensor split = reshape(x, join({groups, images}, x.shape().drop_front()));
  return reshape(
      moveAxis(split, 0, -2),
      join(images, x.shape().drop_front().drop_back(), x.dim(-1) * groups));
}

/// XLA writes a transposed convolution as a plain one of an input with zeros
/// between its pixels. If that is what `window` does, returns the convolution
/// whose gradient it is, which can be computed without those zeros.
static std::optional<ConvolutionSpec> matchTransposed(const Window &window,
                                                      int64_t groups) {
  auto isOne = [](Dim value) { return value.is(1); };
  auto strides = getConstants(window.baseDilations);
  if (!strides || !getConstants(window.sizes) ||
      llvm::all_of(window.baseDilations, isOne) ||
      !llvm::all_of(join(window.strides, window.dilations), isOne))
    return std::nullopt;
  ConvolutionSpec spec{{}, *strides, getStaticShape(window.dilations), groups};
  for (auto [axis, size] : llvm::enumerate(window.sizes)) {
    Dim low = window.padding[2 * axis], high = window.padding[2 * axis + 1];
    if (!(low >= 0 && low < size && high >= 0).isTrue())
      return std::nullopt;
    spec.lowPadding.push_back(size - 1 - low);
  }
  return spec;
}

/// Reverses the taps of `filter`, and swaps the inputs and the outputs of each
/// group.
static Tensor transposeFilter(Tensor filter, int64_t groups) {
  Shape taps(filter.shape().drop_back(2));
  Dim in = filter.dim(-2), out = floorDiv(filter.dim(-1), groups);
  for (int64_t axis : llvm::seq<int64_t>(taps.size()))
    filter = reverse(filter, axis);
  filter = reshape(filter, join(taps, {in, groups, out}));
  SmallVector<int64_t> order = llvm::to_vector(llvm::seq(filter.rank()));
  std::reverse(order.end() - 3, order.end());
  return reshape(transpose(filter, order), join(taps, {out, groups * in}));
}

Tensor Convolution::apply(Tensor x, Tensor filter, Type type) const {
  TensorBuilder &b = x.builder();
  int64_t rank = x.rank();
  for (ArrayRef<int64_t> order : {axes.input, axes.filter, axes.output})
    b.check(rank >= 2 && order.size() == rank && isPermutationVector(order),
            "the dimension numbers must name each of {0} axes once, but name "
            "{1}",
            rank, order);
  int64_t groups = std::max(featureGroups, batchGroups);
  b.check(std::min(featureGroups, batchGroups) == 1 && groups <= INT32_MAX,
          "there are {0} groups of features and {1} of the batch; one count "
          "must be 1, and the other a positive int32",
          featureGroups, batchGroups);
  b.check(reversed.empty() || reversed.size() == rank - 2,
          "the window's reversal must have {0} entries", rank - 2);
  x = transpose(x, axes.input);
  filter = transpose(filter, axes.filter);
  if (b.hasFailed())
    return x;

  Window placed = window;
  placed.sizes = Shape(filter.shape().drop_back(2));
  if (!placed.complete(b, rank - 2))
    return x;
  auto strides = getConstants(placed.strides);
  auto dilations = getConstants(placed.dilations);
  if (!strides || !dilations)
    return b.unsupported("needs its strides and dilations at compile time");
  for (auto [axis, isReversed] : llvm::enumerate(reversed))
    filter = isReversed ? reverse(filter, axis) : filter;
  if (batchGroups > 1)
    x = moveGroupsToFeatures(x, batchGroups);
  x = prepareFactor(x, type);
  filter = prepareFactor(filter, type);
  Tensor spread = placed.spread(x, b.scalar(0, x.type()), /*first=*/1);
  if (b.hasFailed())
    return x;

  Shape counts = placed.count(spread.shape().drop_front());
  Shape shape = join(x.dim(0), counts, filter.dim(-1));
  // Otherwise `convolve` checks the channels.
  Cond channelsFit = x.dim(-1) == filter.dim(-2) * groups &&
                     floorMod(filter.dim(-1), groups) == 0;
  std::optional<ConvolutionSpec> forward = matchTransposed(placed, groups);
  Tensor result;
  if (isEmpty(counts))
    result = b.zeros(shape, type);
  else if (rank == 2)
    result = squeeze(
        convolve(expandDims(x, 1), expandDims(filter, 0), 1, 1, groups), 1);
  else if (forward && x.isFloat() && channelsFit.isTrue() &&
           !isEmpty(filter.shape()))
    result = convolutionInputGradient(x, transposeFilter(filter, groups), shape,
                                      *forward);
  else
    result = convolve(spread, filter, *strides, *dilations, groups);
  return transpose(convert(result, type), invertPermutationVector(axes.output));
}
