//===- Xla.cpp - XLA's ops, as nodes of a graph ---------------------------===//

#include "TFImport/Dialect/TFImp/Ops/Xla.h"

#include "Expansion.h"
#include "ScalarRegions.h"

#include "TFImport/Dialect/Prim/Library/Bits.h"
#include "TFImport/Dialect/Prim/Library/Decompositions.h"
#include "TFImport/Dialect/Prim/Library/Einsum.h"
#include "TFImport/Dialect/Prim/Library/IntegerFields.h"
#include "TFImport/Dialect/Prim/Library/Xla/Indexing.h"
#include "TFImport/Dialect/Prim/Library/Xla/Products.h"
#include "TFImport/Dialect/Prim/Library/Xla/RandomBits.h"
#include "TFImport/Dialect/Prim/Library/Xla/Reductions.h"

using namespace mlir;
using namespace mlir::tfimp;
using namespace mlir::tfimp::prim;

namespace {
/// One of XLA's messages of dimension numbers.
class DimensionNumbers {
public:
  DimensionNumbers(Expander &b, StringRef message) {
    std::optional<IntegerFields> read = readIntegerFields(message);
    if (b.check(read.has_value(),
                "'dimension_numbers' is truncated or malformed"))
      fields = std::move(*read);
  }

  ArrayRef<int64_t> getList(int field) { return fields[field]; }

  /// A field that is 0 is left out.
  int64_t get(int field) {
    return fields[field].empty() ? 0 : fields[field].back();
  }

  /// A gather's and a scatter's messages number their fields alike.
  xla::SliceAxes getSliceAxes() {
    return {.window = getList(1),
            .collapsed = getList(2),
            .batch = getList(5),
            .indicesBatch = getList(6),
            .indexed = getList(3),
            .vector = get(4)};
  }

private:
  IntegerFields fields;
};
} // namespace

//===----------------------------------------------------------------------===//
// Hints and sizes
//===----------------------------------------------------------------------===//

static Tensor expand(Expander &, XlaShardingOp, Tensor x) { return x; }

static Tensor expand(Expander &, XlaSetBoundOp, Tensor x, Tensor) { return x; }

static TensorList expand(Expander &, XlaOptimizationBarrierOp, TensorList xs) {
  return xs;
}

static TensorList expand(Expander &b, XlaSetDynamicDimensionSizeOp, Tensor x,
                         Tensor index, Tensor length) {
  Dim size = asDim(length);
  return b.switchOnAxis(asDim(index), x.rank(), [&](int64_t axis) {
    b.check(size >= 0 && size <= x.dim(axis),
            "the size is {0}, but must be from 0 to {1}", size, x.dim(axis));
    return TensorList{sliceAxis(x, axis, 0, size)};
  });
}

/// Returns the bound of the `size` of `axis`, if one of the ops that `value` is
/// computed from has set it. Equal constants must also be of the same axis.
static Dim findBound(Expander &b, Value value, int64_t axis, Dim size) {
  SetVector<Value> sources;
  sources.insert(value);
  for (size_t i = 0; i < sources.size(); ++i) {
    Operation *op = sources[i].getDefiningOp();
    if (!op)
      continue;
    sources.insert_range(op->getOperands());
    if (!isa<XlaSetDynamicDimensionSizeOp>(op))
      continue;
    Shape whole =
        b.lookup(op->getOperand(0)).binding.getShape().value_or(Shape());
    Shape part = b.lookup(sources[i]).binding.getShape().value_or(Shape());
    for (auto [index, bound] : llvm::enumerate(whole))
      if (index < part.size() && part[index].is(size) && !bound.is(size) &&
          (index == axis || !size.isConstant()))
        return bound;
  }
  return size;
}

static TensorList expand(Expander &b, XlaRemoveDynamicDimensionSizeOp op,
                         Tensor x, Tensor index) {
  return b.switchOnAxis(asDim(index), x.rank(), [&](int64_t axis) {
    Dim bound = findBound(b, op.getInput(), axis, x.dim(axis));
    return TensorList{
        padTo(x, Shape(x.rank(), 0), replaceDim(x.shape(), axis, bound))};
  });
}

static TensorList expand(Expander &b, XlaBroadcastHelperOp, Tensor lhs,
                         Tensor rhs, Tensor dims) {
  auto axes = requireConstant(dims, "broadcast_dims");
  Tensor &lower = lhs.rank() < rhs.rank() ? lhs : rhs;
  int64_t rank = std::max(lhs.rank(), rhs.rank());
  if (!axes || (axes->empty() && lower.rank() == rank))
    return {lhs, rhs};
  xla::getOtherAxes(b, *axes, rank, "'broadcast_dims'");
  if (!b.check(axes->size() == lower.rank() && llvm::is_sorted(*axes),
               "'broadcast_dims' must be {0} axes in order, but is {1}",
               lower.rank(), *axes))
    return b.giveUp();
  // As in TensorFlow, a scalar stays one.
  Shape shape(axes->empty() ? 0 : rank, 1);
  for (auto [axis, size] : llvm::zip_equal(*axes, lower.shape()))
    shape[axis] = size;
  lower = reshape(lower, shape);
  return {lhs, rhs};
}

//===----------------------------------------------------------------------===//
// Elements
//===----------------------------------------------------------------------===//

static Tensor expand(Expander &, XlaReducePrecisionOp op, Tensor x) {
  return reducePrecision(x, op.getExponentBits(), op.getMantissaBits());
}

static Tensor expand(Expander &b, XlaDequantizeOp op, Tensor words) {
  Type type = b.typeOf(op);
  Tensor bytes = reverse(reinterpret(words, b.intType(8, /*isUnsigned=*/true)),
                         words.rank());
  bytes = reshape(bytes, join(words.shape().drop_back(), words.dim(-1) * 4));
  Tensor low = b.scalar(op.getMinRange(), type);
  Tensor y = convert(bytes, type) * ((op.getMaxRange() - low) / 255) + low;
  return op.getTransposeOutput()
             ? transpose(y, llvm::to_vector(llvm::reverse(llvm::seq(y.rank()))))
             : y;
}

static TensorList expand(Expander &b, XlaRngBitGeneratorOp op, Tensor algorithm,
                         Tensor state, Tensor sizes) {
  enum Algorithm { Philox = 1, ThreeFry, Default };
  Dim chosen = asDim(algorithm);
  Shape shape = asShape(sizes);
  b.check(chosen >= int(Philox) && chosen <= int(Default),
          "there is no algorithm {0}", chosen);
  auto generate = [&](bool usesThreeFry) {
    return xla::generateBits(state, shape, b.typeOf(op.getOutput()),
                             usesThreeFry);
  };
  return b.ifThenElse(
      chosen == int(ThreeFry), [&] { return generate(true); },
      [&] { return generate(false); });
}

static Tensor expand(Expander &, XlaPadOp, Tensor x, Tensor value, Tensor low,
                     Tensor high, Tensor interior) {
  Shape before = asDims(low), after = asDims(high);
  return xla::padAndDilate(x, value, before, after, asDims(interior));
}

static Tensor expand(Expander &b, XlaGatherOp op, Tensor x, Tensor indices,
                     Tensor sizes) {
  DimensionNumbers numbers(b, op.getDimensionNumbers());
  return xla::gatherSlices(x, indices, asDims(sizes), numbers.getSliceAxes());
}

static Tensor expand(Expander &, XlaSortOp, Tensor x) {
  return xla::pick(x, xla::findOrder(x, x.dim(-1), /*isDescending=*/false));
}

static TensorList expand(Expander &, XlaKeyValueSortOp, Tensor keys,
                         Tensor values) {
  values = ensureShape(values, keys.shape(), "'values'");
  Tensor order = xla::findOrder(keys, keys.dim(-1), /*isDescending=*/false);
  return {xla::pick(keys, order), xla::pick(values, order)};
}

//===----------------------------------------------------------------------===//
// Linear algebra
//===----------------------------------------------------------------------===//

static Tensor expand(Expander &b, OneOf<XlaDotOp, XlaDotV2Op> auto op,
                     Tensor lhs, Tensor rhs) {
  enum Field { LhsContracted = 1, RhsContracted, LhsBatch, RhsBatch };
  DimensionNumbers numbers(b, op.getDimensionNumbers());
  return xla::dot(
      lhs, {numbers.getList(LhsBatch), numbers.getList(LhsContracted)}, rhs,
      {numbers.getList(RhsBatch), numbers.getList(RhsContracted)},
      b.typeOf(op));
}

static ConvolutionAxes getConvolutionAxes(DimensionNumbers numbers) {
  enum Field {
    FilterInput = 3,
    FilterOutput,
    FilterSpatial = 6,
    InputBatch,
    InputFeature,
    OutputBatch,
    OutputFeature,
    InputSpatial,
    OutputSpatial,
  };
  ConvolutionAxes axes = {{numbers.get(InputBatch)},
                          SmallVector<int64_t>(numbers.getList(FilterSpatial)),
                          {numbers.get(OutputBatch)}};
  llvm::append_range(axes.input, numbers.getList(InputSpatial));
  axes.input.push_back(numbers.get(InputFeature));
  axes.filter.append({numbers.get(FilterInput), numbers.get(FilterOutput)});
  llvm::append_range(axes.output, numbers.getList(OutputSpatial));
  axes.output.push_back(numbers.get(OutputFeature));
  return axes;
}

template <OneOf<XlaConvOp, XlaConvV2Op> Op>
static Tensor expand(Expander &b, Op op, Tensor x, Tensor filter,
                     Tensor strides, Tensor padding, Tensor baseDilations,
                     Tensor dilations, Tensor groups) {
  auto featureGroups = requireConstant(groups, "feature_group_count");
  if (!featureGroups)
    return x;
  xla::Convolution convolution = {
      getConvolutionAxes({b, op.getDimensionNumbers()}),
      {{},
       asDims(strides),
       asDims(baseDilations),
       asDims(dilations),
       asDims(padding)},
      featureGroups->front(),
      /*batchGroups=*/1};
  if constexpr (OneOf<Op, XlaConvV2Op>)
    convolution.batchGroups = op.getBatchGroupCount();
  return convolution.apply(x, filter, b.typeOf(op));
}

static Tensor expand(Expander &b, XlaEinsumOp op, Tensor x, Tensor y) {
  return einsum(b, op.getEquation(), {x, y});
}

static TensorList expand(Expander &, XlaSelfAdjointEigOp op, Tensor a) {
  TensorList found =
      findEigenvalues(prepareSquare(op.getLower() ? a : adjoint(a)),
                      /*isHermitian=*/true, /*wantsVectors=*/true);
  return {convert(found[0], a.type()), convert(found[1], a.type())};
}

static TensorList expand(Expander &, XlaSvdOp, Tensor a) {
  return findSingularValues(a, /*wantsVectors=*/true, /*wantsAll=*/true);
}

//===----------------------------------------------------------------------===//
// Ops with functions
//===----------------------------------------------------------------------===//

static TensorList expand(Expander &b, XlaReduceOp op, Tensor x, Tensor init) {
  return xla::reduceWith(b, x, init, op.getDimensionsToReduce(),
                         expandScalarRegion(b, op.getBody()));
}

static TensorList
expand(Expander &b, OneOf<XlaVariadicReduceOp, XlaVariadicReduceV2Op> auto op,
       TensorList xs, TensorList inits) {
  return xla::reduceWith(b, xs, inits, op.getDimensionsToReduce(),
                         expandScalarRegion(b, op.getBody()));
}

static TensorList expand(Expander &b, XlaReduceWindowOp op, Tensor x,
                         Tensor init, Tensor sizes, Tensor strides,
                         Tensor baseDilations, Tensor dilations,
                         Tensor padding) {
  xla::Window window = {asDims(sizes), asDims(strides), asDims(baseDilations),
                        asDims(dilations), asDims(padding)};
  return xla::reduceWindows(b, x, init, window,
                            expandScalarRegion(b, op.getBody()));
}

static TensorList expand(Expander &b, XlaScatterOp op, Tensor x, Tensor indices,
                         Tensor updates) {
  DimensionNumbers numbers(b, op.getDimensionNumbers());
  return xla::scatterSlices(x, indices, updates, numbers.getSliceAxes(),
                            expandScalarRegion(b, op.getBody()));
}

static TensorList expand(Expander &b, XlaVariadicSortOp op, TensorList xs,
                         Tensor axis) {
  if (xs.empty())
    return b.fail("needs at least one input");
  xla::ScalarFunction precedes = expandScalarRegion(b, op.getBody());
  return b.switchOnAxis(asDim(axis), xs[0].rank(), [&](int64_t known) {
    return xla::sortWith(b, xs, known, precedes);
  });
}

static Tensor expand(Expander &b, XlaSelectAndScatterOp op, Tensor x,
                     Tensor sizes, Tensor strides, Tensor padding,
                     Tensor source, Tensor init) {
  xla::ScalarFunction keeps = expandScalarRegion(b, op.getSelecting());
  xla::ScalarFunction combine = expandScalarRegion(b, op.getCombining());
  return xla::selectAndScatter(x, source, init,
                               {.sizes = asDims(sizes),
                                .strides = asDims(strides),
                                .padding = asDims(padding)},
                               keeps, combine);
}

#include "TFImport/Conversion/TFImpToPrim/Xla.inc"
