//===- Rewrite.cpp - Rewrites convolutions --------------------------------===//

#include "Winograd.h"

#include "../Packing/Layout.h"
#include "../Packing/RuntimeCall.h"
#include "TFImport/Codegen/Analysis/Weights.h"
#include "TFImport/Codegen/CPU/Passes.h"
#include "TFImport/Dialect/Kernel/KernelOps.h"

#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Dialect/Tensor/Utils/Utils.h"

namespace mlir::tfimp {
#define GEN_PASS_DEF_WINOGRADPASS
#include "TFImport/Codegen/CPU/Passes.h.inc"
} // namespace mlir::tfimp

using namespace mlir;
using namespace mlir::tfimp;
using namespace mlir::tfimp::cpu;

namespace {

class Rewriter {
public:
  Rewriter(const WinogradPlan &plan, const Processor &processor,
           RuntimeCaller &runtime);
  Value build();

private:
  /// Returns an empty `[batch, tile row, tile column, row, column, channel]`.
  Value createTiles(int64_t channels);
  /// Returns `tensor` in `f32`. Its readers widen it for themselves.
  Value widen(Value tensor);
  Value transformInput();
  /// Returns the filter as `[row, column, in, out]` of a tile.
  Value transformFilter();
  /// Returns a view of the filter as it is, in panels of output channels.
  Value packFilter();
  Value multiply(Value tiles);
  /// Makes `tiles` a stage of its reader, if the plan says so.
  Value stage(Value tiles);

  ImplicitLocOpBuilder b;
  const WinogradPlan &plan;
  const Processor &processor;
  RuntimeCaller &runtime;
  Value image, filter, initial;
  /// `[row, column, in, out]`.
  ArrayRef<int64_t> filterShape;
  /// How many pixels of the image a tile spans along each axis.
  std::array<int64_t, 2> span;
  /// The batch, and how many tiles there are along each axis.
  SmallVector<OpFoldResult> counts;
};

struct WinogradPass : tfimp::impl::WinogradPassBase<WinogradPass> {
  using Base::Base;
  void runOnOperation() override;
};

} // namespace

Rewriter::Rewriter(const WinogradPlan &plan, const Processor &processor,
                   RuntimeCaller &runtime)
    : b(plan.form.op->getLoc(), plan.form.op), plan(plan), processor(processor),
      runtime(runtime), image(plan.form.lhs->get()),
      filter(plan.form.rhs->get()), initial(plan.form.op->getOperands().back()),
      filterShape(cast<ShapedType>(filter.getType()).getShape()),
      span{plan.tile[0] + filterShape[0] - 1,
           plan.tile[1] + filterShape[1] - 1} {
  SmallVector<OpFoldResult> sizes =
      tensor::getMixedSizes(b, b.getLoc(), initial);
  counts.push_back(sizes[0]);
  for (unsigned axis : {0, 1})
    counts.push_back(getAsOpFoldResult(b.createOrFold<arith::CeilDivUIOp>(
        getValueOrCreateConstantIndexOp(b, b.getLoc(), sizes[1 + axis]),
        arith::ConstantIndexOp::create(b, plan.tile[axis]))));
}

Value Rewriter::createTiles(int64_t channels) {
  SmallVector<OpFoldResult> sizes = counts;
  for (int64_t size : {span[0], span[1], channels})
    sizes.push_back(b.getIndexAttr(size));
  return tensor::EmptyOp::create(b, sizes, b.getF32Type());
}

Value Rewriter::stage(Value tiles) {
  if (plan.method != WinogradPlan::Staged)
    return tiles;
  int64_t channels = cast<ShapedType>(tiles.getType()).getShape().back();
  return kernel::StageOp::create(
      b, tiles, ArrayRef<int64_t>{1, 1, 1, span[0], span[1], channels});
}

Value Rewriter::widen(Value tensor) {
  if (getElementTypeOrSelf(tensor).isF32())
    return tensor;
  Value wide = tensor::EmptyOp::create(
      b, tensor::getMixedSizes(b, b.getLoc(), tensor), b.getF32Type());
  return linalg::CopyOp::create(b, tensor, wide).getResult(0);
}

Value Rewriter::transformInput() {
  auto type = RankedTensorType::get(filterShape[2], b.getF32Type());
  Value channelWeights =
      plan.weights ? arith::ConstantOp::create(
                         b, DenseElementsAttr::get(
                                type, ArrayRef(plan.guard.channelWeights)))
                   : runtime.call(b, RuntimeFunction::GuardFilter, filter,
                                  plan.guard.ignoresShortData, type);
  return kernel::WinogradInputOp::create(b, widen(image), channelWeights,
                                         createTiles(filterShape[2]), plan.tile,
                                         plan.guard.ignoresShortData);
}

Value Rewriter::transformFilter() {
  WinogradMatrices down(plan.tile[0], span[0]), across(plan.tile[1], span[1]);
  SmallVector<double> factors;
  for (ArrayRef<double> rowFactors : down.filter)
    for (ArrayRef<double> columnFactors : across.filter)
      for (double rowFactor : rowFactors)
        for (double columnFactor : columnFactors)
          factors.push_back(rowFactor * columnFactor);
  auto type = RankedTensorType::get(
      {span[0], span[1], filterShape[2], filterShape[3]}, b.getF32Type());
  if (!plan.weights) {
    auto list = RankedTensorType::get(std::ssize(factors), b.getF64Type());
    return runtime.call(b, RuntimeFunction::TransformFilter, filter,
                        DenseElementsAttr::get(list, ArrayRef(factors)), type);
  }
  auto transform = [&](MutableArrayRef<char> bytes) {
    winograd::transform(viewFilter(plan.weights, filterShape), factors,
                        reinterpret_cast<float *>(bytes.data()));
  };
  return arith::ConstantOp::create(b,
                                   createWeights(type, "winograd", transform));
}

Value Rewriter::packFilter() {
  // All the taps of an input channel are read together.
  Layout layout{to_vector(filterShape), /*batch=*/{}, /*depth=*/{2, 0, 1},
                /*columns=*/{3}};
  PanelFormat format = {processor.getLanes(b.getF32Type()), /*group=*/1};
  int64_t depth = layout.count(layout.depth);
  Value panels = plan.weights
                     ? arith::ConstantOp::create(
                           b, layout.pack(getBytes(plan.weights),
                                          b.getF32Type(), format, depth))
                     : layout.pack(b, filter, format, depth);
  return kernel::UnpackOp::create(
      b, RankedTensorType::get(filterShape, b.getF32Type()), panels,
      /*pairs=*/Value(), layout.batch, layout.depth, layout.columns,
      /*group=*/1, /*run=*/IntegerAttr());
}

/// Each element of a tile has a matrix of its own, from channels to channels.
Value Rewriter::multiply(Value tiles) {
  if (plan.method == WinogradPlan::KeepsFilter)
    return kernel::WinogradProductsOp::create(b, tiles, filter,
                                              createTiles(filterShape[3]));
  Value matrices = transformFilter();
  Value zero = arith::ConstantOp::create(b, b.getF32FloatAttr(0));
  Value zeros =
      linalg::FillOp::create(b, zero, createTiles(filterShape[3])).getResult(0);

  SmallVector<utils::IteratorType> iterators(6, utils::IteratorType::parallel);
  iterators.push_back(utils::IteratorType::reduction);
  auto accumulate = [](OpBuilder &body, Location loc, ValueRange elements) {
    Value product = arith::MulFOp::create(body, loc, elements[0], elements[1]);
    Value sum = arith::AddFOp::create(body, loc, elements[2], product);
    linalg::YieldOp::create(body, loc, sum);
  };
  return linalg::GenericOp::create(
             b, zeros.getType(), ValueRange{tiles, matrices}, zeros,
             getTileProductMaps(b.getContext()), iterators, accumulate)
      .getResult(0);
}

Value Rewriter::build() {
  Value tiles = stage(transformInput());
  if (plan.method == WinogradPlan::KeepsFilter)
    filter = packFilter();
  Value products = stage(multiply(tiles));
  // A pad with two readers would be stored, so the fallback gets its own.
  Value sameImage = image;
  if (auto pad = image.getDefiningOp<tensor::PadOp>())
    sameImage = b.clone(*pad)->getResult(0);
  if (!getElementTypeOrSelf(filter).isF32())
    filter = arith::ConstantOp::create(b, cast<TypedAttr>(plan.weights));
  return kernel::WinogradOutputOp::create(b, products, widen(sameImage), filter,
                                          initial, plan.tile);
}

SmallVector<AffineMap, 4> cpu::getTileProductMaps(MLIRContext *context) {
  AffineExpr n, y, x, row, column, out, in;
  bindDims(context, n, y, x, row, column, out, in);
  return AffineMap::inferFromExprList(
      ArrayRef<ArrayRef<AffineExpr>>{{n, y, x, row, column, in},
                                     {row, column, in, out},
                                     {n, y, x, row, column, out}},
      context);
}

void WinogradPass::runOnOperation() {
  FailureOr<Processor> processor = Processor::of(getOperation());
  if (failed(processor))
    return signalPassFailure();
  // The larger filters and the tiles would not fit its memory.
  if (processor->isMicrocontroller())
    return;
  RuntimeCaller runtime(getOperation());
  for (const WinogradPlan &plan :
       planWinograd(getOperation(), *processor, variables)) {
    plan.form.op->getResult(0).replaceAllUsesWith(
        Rewriter(plan, *processor, runtime).build());
    plan.form.op->erase();
  }
}
