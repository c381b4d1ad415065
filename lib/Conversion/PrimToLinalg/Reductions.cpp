//===- Reductions.cpp - Reductions, windows and products ------------------===//

#include "Patterns.h"
#include "Scalars.h"

using namespace mlir;
using namespace mlir::tfimp;
using namespace mlir::tfimp::prim;

namespace {
/// A loop nest that combines the products of elements into a result.
struct Accumulation {
  Combiner combiner;
  Type elementType;
  SmallVector<Access> factors;
  /// Their element types, if those may be narrower than the result's.
  SmallVector<Type> factorTypes;
  /// The loops that index the result.
  SmallVector<AffineExpr> output;
  size_t loopCount;
  /// An operand that is never read, for loops that no other gives a size.
  std::optional<Access> window;
  bool extremaSkipNaN = false;
};
} // namespace

static Value buildStep(LinalgBuilder &b, const Accumulation &nest, Type type,
                       Value total, Value term) {
  bool isMax = nest.combiner == Combiner::Max;
  if (!nest.extremaSkipNaN || !isa<FloatType>(type) ||
      (!isMax && nest.combiner != Combiner::Min))
    return buildCombine(b, nest.combiner, type, total, term);
  Value isBeyond =
      buildCompare(b, isMax ? Predicate::GT : Predicate::LT, type, term, total);
  return arith::SelectOp::create(b, isBeyond, term, total);
}

static Value buildNest(LinalgBuilder &b, const Accumulation &nest,
                       SizesRef sizes) {
  Type type = nest.elementType;
  if (llvm::any_of(nest.factors,
                   [](const Access &factor) { return isEmpty(factor.tensor); }))
    return b.fill(sizes, buildIdentity(b, nest.combiner, type));

  Type wide = getArithmeticType(type);
  Value init = b.fill(sizes, buildIdentity(b, nest.combiner, wide));
  SmallVector<Access> inputs = nest.factors;
  if (nest.window)
    inputs.push_back(*nest.window);
  Value totals = b.generic(
      inputs, {init, nest.output}, nest.loopCount, [&](ValueRange elements) {
        Value product;
        for (size_t factor : llvm::seq(nest.factors.size())) {
          Type own = nest.factorTypes.empty() ? type : nest.factorTypes[factor];
          Value element = buildConvert(b, own, wide, elements[factor]);
          product =
              product ? buildBinary(b, BinaryKind::Mul, wide, product, element)
                      : element;
        }
        return buildStep(b, nest, wide, elements.back(), product);
      });
  if (wide == type)
    return totals;
  return b.map(sizes, type, totals, [&](ValueRange elements) {
    return buildConvert(b, wide, type, elements[0]);
  });
}

static Value lowerReduce(LinalgBuilder &b, ReduceOp op, ReduceOp::Adaptor in,
                         SizesRef sizes) {
  size_t rank = op.getInput().getType().getRank();
  Accumulation nest{op.getCombiner(), op.getType().getElementType()};
  nest.factors = {{in.getInput(), b.getLoops(rank)}};
  nest.loopCount = rank;
  for (size_t axis : llvm::seq(rank))
    if (!llvm::is_contained(op.getAxes(), axis))
      nest.output.push_back(b.getAffineDimExpr(axis));
  return buildNest(b, nest, sizes);
}

static Value lowerWindow(LinalgBuilder &b, WindowOp op, WindowOp::Adaptor in,
                         SizesRef sizes) {
  Accumulation nest{op.getCombiner(), op.getType().getElementType()};
  nest.output = b.getLoops(sizes.size());
  nest.loopCount = sizes.size();
  nest.extremaSkipNaN = !op.getKeepsNan();
  Access input{in.getInput(), nest.output};
  Access window;
  Sizes windowSizes;
  for (auto [index, size, stride, dilation] : llvm::zip(
           input.indices, op.getWindow(), op.getStrides(), op.getDilations())) {
    index = index * stride;
    if (size == 1)
      continue;
    window.indices.push_back(b.getAffineDimExpr(nest.loopCount++));
    windowSizes.push_back(b.getIndexAttr(size));
    index = index + window.indices.back() * dilation;
  }
  if (!windowSizes.empty()) {
    window.tensor = b.empty(windowSizes, nest.elementType);
    nest.window = window;
  }
  nest.factors = {input};
  return buildNest(b, nest, sizes);
}

static SmallVector<Type> getFactorTypes(Operation *product) {
  return {getElementTypeOrSelf(product->getOperand(0)),
          getElementTypeOrSelf(product->getOperand(1))};
}

static Value lowerContract(LinalgBuilder &b, ContractOp op,
                           ContractOp::Adaptor in, SizesRef sizes) {
  // The label of each loop. Those that are summed over may have gaps.
  SmallVector<int64_t> labels(op.getLhsLabels());
  llvm::append_range(labels, op.getRhsLabels());
  llvm::sort(labels);
  labels.erase(llvm::unique(labels), labels.end());
  auto access = [&](Value tensor, ArrayRef<int64_t> axes) -> Access {
    return {tensor, llvm::map_to_vector(axes, [&](int64_t label) {
              return b.getAffineDimExpr(llvm::find(labels, label) -
                                        labels.begin());
            })};
  };

  Accumulation nest{Combiner::Add, op.getType().getElementType()};
  nest.factors = {access(in.getLhs(), op.getLhsLabels()),
                  access(in.getRhs(), op.getRhsLabels())};
  nest.factorTypes = getFactorTypes(op);
  nest.output = b.getLoops(sizes.size());
  nest.loopCount = labels.size();
  return buildNest(b, nest, sizes);
}

namespace {
/// A loop of a convolution, and its size.
struct Loop {
  AffineExpr index;
  OpFoldResult size;
};
} // namespace

/// The loops are (batch, spatial..., group, out, window..., in). A plain
/// convolution has no group; a grouped one has no `in` or `out` of size 1.
static Value lowerConvolution(LinalgBuilder &b, ConvolutionOp op,
                              ConvolutionOp::Adaptor in, SizesRef sizes) {
  Type type = op.getType().getElementType();
  if (isEmpty(in.getLhs()) || isEmpty(in.getRhs()))
    return b.fill(sizes, buildInteger(b, 0, type));

  size_t spatial = op.getStrides().size();
  int64_t groups = op.getGroups();
  Sizes inputSizes = b.getSizes(in.getLhs());
  Sizes filterSizes = b.getSizes(in.getRhs());
  OpFoldResult inSize = filterSizes[spatial];
  OpFoldResult outSize = sizes.back();
  if (groups > 1)
    outSize = getAsOpFoldResult(b.createOrFold<arith::DivUIOp>(
        b.materialize(outSize), arith::ConstantIndexOp::create(b, groups)));

  size_t loopCount = 0;
  auto addLoop = [&](OpFoldResult size, bool isNeeded = true) {
    return isNeeded ? Loop{b.getAffineDimExpr(loopCount++), size} : Loop{};
  };
  SmallVector<Loop> output = llvm::map_to_vector(sizes.drop_back(), addLoop);
  Loop group = addLoop(b.getIndexAttr(groups), groups > 1);
  Loop outChannel = addLoop(outSize, groups == 1 || !isOneInteger(outSize));
  SmallVector<Loop> filter =
      llvm::map_to_vector(SizesRef(filterSizes).take_front(spatial), addLoop);
  Loop inChannel = addLoop(inSize, groups == 1 || !isOneInteger(inSize));

  SmallVector<Loop> input = {{output[0].index, inputSizes[0]}};
  // Plain indices tell that the image has the sizes of the result.
  bool isPointwise =
      groups == 1 &&
      llvm::all_of(SizesRef(filterSizes).take_front(spatial), isOneInteger);
  for (size_t axis : llvm::seq(spatial)) {
    int64_t dilation = isPointwise ? 0 : op.getDilations()[axis];
    input.push_back({output[axis + 1].index * op.getStrides()[axis] +
                         filter[axis].index * dilation,
                     inputSizes[axis + 1]});
  }
  input.append({group, inChannel});
  filter.append({inChannel, group, outChannel});
  output.append({group, outChannel});

  auto split = [](ArrayRef<Loop> axes) {
    std::pair<SmallVector<AffineExpr>, Sizes> result;
    for (const Loop &axis : axes) {
      if (axis.index) {
        result.first.push_back(axis.index);
        result.second.push_back(axis.size);
      }
    }
    return result;
  };
  auto access = [&](Value tensor, ArrayRef<Loop> axes) -> Access {
    auto [indices, shape] = split(axes);
    return {groups == 1 ? tensor : b.reshape(tensor, shape), indices};
  };
  auto [outputIndices, outputSizes] = split(output);
  Accumulation nest{Combiner::Add, type};
  nest.factors = {access(in.getLhs(), input), access(in.getRhs(), filter)};
  nest.factorTypes = getFactorTypes(op);
  nest.output = outputIndices;
  nest.loopCount = loopCount;
  return b.reshape(buildNest(b, nest, outputSizes), sizes);
}

void prim::addReductionLowerings(Lowerings &lowerings) {
  lowerings.add(lowerReduce);
  lowerings.add(lowerWindow);
  lowerings.add(lowerContract);
  lowerings.add(lowerConvolution);
}
