//===- Rewrite.cpp - Rewrites convolutions --------------------------------===//

#include "Winograd.h"

#include "../Packing/Weights.h"
#include "TFImport/Codegen/Analysis/Kernels.h"
#include "TFImport/Codegen/CPU/Passes.h"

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
using Matrix = WinogradMatrices::Matrix;

/// Returns points whose powers stay near 1, which loses the fewest bits.
static SmallVector<double> getPoints(int64_t count) {
  switch (count) {
  case 3:
    return {0, 1, -1};
  case 5:
    return {0, 0.625, -0.625, 1.5, -1.5};
  case 7:
    return {0, 0.5, -0.5, 1, -1, 2, -2};
  default:
    return {};
  }
}

/// This is Toom and Cook's multiplication of polynomials, transposed.
WinogradMatrices::WinogradMatrices(int64_t tileSize, int64_t span)
    : output(tileSize) {
  SmallVector<double> points = getPoints(span - 1);
  int64_t taps = span - tileSize + 1;
  // The last point is infinity, where a polynomial is its highest coefficient.
  for (size_t i = 0; i <= points.size(); ++i) {
    bool isFinite = i < points.size();
    auto getPower = [&](int64_t exponent, int64_t count) -> double {
      return isFinite ? std::pow(points[i], exponent) : exponent == count - 1;
    };
    SmallVector<double> &polynomial =
        input.emplace_back(points.size() + 1, 0.0);
    polynomial[0] = 1;
    double scale = 1;
    for (auto [j, root] : llvm::enumerate(points)) {
      if (j == i)
        continue;
      for (size_t k = polynomial.size(); k-- > 0;)
        polynomial[k] = (k > 0 ? polynomial[k - 1] : 0) - root * polynomial[k];
      scale *= isFinite ? points[i] - root : 1;
    }
    filter.push_back(llvm::map_to_vector(llvm::seq(taps), [&](int64_t tap) {
      return getPower(tap, taps) / scale;
    }));
    for (auto [row, coefficients] : llvm::enumerate(output))
      coefficients.push_back(getPower(row, tileSize));
  }
}

/// Returns the transformed filter, as `[row, column, in, out]`.
static TypedAttr transformFilter(ElementsAttr weights, ArrayRef<int64_t> shape,
                                 const Matrix &down, const Matrix &across) {
  auto type = RankedTensorType::get(
      {std::ssize(down), std::ssize(across), shape[2], shape[3]},
      weights.getElementType());
  int64_t count = shape[2] * shape[3];
  const auto *source =
      reinterpret_cast<const float *>(getBytes(weights).data());
  return createWeights(type, "winograd", [&](MutableArrayRef<char> bytes) {
    auto *target = reinterpret_cast<float *>(bytes.data());
    std::vector<double> sums(count);
    for (ArrayRef<double> rowFactors : down) {
      for (ArrayRef<double> columnFactors : across) {
        llvm::fill(sums, 0);
        for (int64_t tap : llvm::seq(shape[0] * shape[1])) {
          double factor =
              rowFactors[tap / shape[1]] * columnFactors[tap % shape[1]];
          for (int64_t i = 0; factor != 0 && i < count; ++i)
            sums[i] += factor * source[tap * count + i];
        }
        target = llvm::copy(sums, target);
      }
    }
  });
}

namespace {

class Rewriter {
public:
  explicit Rewriter(const WinogradPlan &plan)
      : b(plan.form.op->getLoc(), plan.form.op), plan(plan) {}
  Value build();

private:
  Value getZero() { return arith::ConstantOp::create(b, b.getF32FloatAttr(0)); }
  Value getConstant(const Matrix &matrix);
  Value getZeros(ArrayRef<OpFoldResult> sizes);
  linalg::GenericOp sumProducts(ValueRange factors, Value initial,
                                ArrayRef<ArrayRef<AffineExpr>> indices);
  Value addInput(linalg::GenericOp op, Value tensor,
                 ArrayRef<AffineExpr> indices);
  void addFallback(linalg::GenericOp output);
  void markStage(Operation *op) { op->setAttr(kStageAttr, b.getUnitAttr()); }

  ImplicitLocOpBuilder b;
  const WinogradPlan &plan;
};

struct WinogradPass : tfimp::impl::WinogradPassBase<WinogradPass> {
  void runOnOperation() override;
};

} // namespace

Value Rewriter::getConstant(const Matrix &matrix) {
  SmallVector<float> elements;
  for (ArrayRef<double> row : matrix)
    llvm::append_range(elements, row);
  auto type = RankedTensorType::get({std::ssize(matrix), std::ssize(matrix[0])},
                                    b.getF32Type());
  return arith::ConstantOp::create(
      b, DenseElementsAttr::get(type, ArrayRef(elements)));
}

Value Rewriter::getZeros(ArrayRef<OpFoldResult> sizes) {
  Value empty = tensor::EmptyOp::create(b, sizes, b.getF32Type());
  return linalg::FillOp::create(b, getZero(), empty).getResult(0);
}

/// The first loops are the axes of the result, and the others are summed over.
linalg::GenericOp
Rewriter::sumProducts(ValueRange factors, Value initial,
                      ArrayRef<ArrayRef<AffineExpr>> indices) {
  auto maps = AffineMap::inferFromExprList(indices, b.getContext());
  unsigned rank = cast<ShapedType>(initial.getType()).getRank();
  unsigned numLoops = maps.front().getNumDims();
  maps.push_back(b.getMultiDimIdentityMap(numLoops).getMajorSubMap(rank));
  SmallVector<utils::IteratorType> iterators(rank,
                                             utils::IteratorType::parallel);
  iterators.resize(numLoops, utils::IteratorType::reduction);
  return linalg::GenericOp::create(
      b, initial.getType(), factors, initial, maps, iterators,
      [](OpBuilder &body, Location loc, ValueRange elements) {
        Value product = elements.front();
        for (Value factor : elements.drop_front().drop_back())
          product = arith::MulFOp::create(body, loc, product, factor);
        Value sum = arith::AddFOp::create(body, loc, elements.back(), product);
        linalg::YieldOp::create(body, loc, sum);
      });
}

/// Makes `tensor` the last input of `op`, and returns its element in the body.
Value Rewriter::addInput(linalg::GenericOp op, Value tensor,
                         ArrayRef<AffineExpr> indices) {
  unsigned position = op.getNumDpsInputs();
  SmallVector<AffineMap> maps = op.getIndexingMapsArray();
  maps.insert(maps.begin() + position,
              AffineMap::get(op.getNumLoops(), 0, indices, b.getContext()));
  op.setIndexingMapsAttr(b.getAffineMapArrayAttr(maps));
  op.getInputsMutable().append(tensor);
  return op.getBody()->insertArgument(position, b.getF32Type(), b.getLoc());
}

/// Has `output` take the plain convolution where a tile's first product is NaN.
void Rewriter::addFallback(linalg::GenericOp output) {
  OpBuilder::InsertionGuard guard(b);
  b.setInsertionPoint(output);
  // A pad with two readers would be stored, so the fallback gets its own.
  IRMapping mapping;
  if (auto pad = plan.form.lhs->get().getDefiningOp<tensor::PadOp>())
    markStage(b.clone(*pad, mapping));
  Operation *fallback = b.clone(*plan.form.op, mapping);
  markStage(fallback);
  fallback->setAttr(kWinogradFallbackAttr, b.getUnitAttr());

  AffineExpr n, y, x, c, zero = b.getAffineConstantExpr(0);
  bindDims(b.getContext(), n, y, x, c);
  Value mark = addInput(
      output, output.getInputs().front(),
      {n, y.floorDiv(plan.tile[0]), x.floorDiv(plan.tile[1]), zero, zero, c});
  Value direct = addInput(output, fallback->getResult(0), {n, y, x, c});
  Operation *yield = output.getBody()->getTerminator();
  b.setInsertionPoint(yield);
  Value isRefused =
      arith::CmpFOp::create(b, arith::CmpFPredicate::UNO, mark, mark);
  yield->setOperand(
      0, arith::SelectOp::create(b, isRefused, direct, yield->getOperand(0)));
}

Value Rewriter::build() {
  linalg::GenericOp op = plan.form.op;
  Value initial = op.getDpsInits().front(), image = plan.form.lhs->get();
  SmallVector<OpFoldResult> sizes =
      tensor::getMixedSizes(b, b.getLoc(), initial);
  ArrayRef<int64_t> filterShape = op.getShape(plan.form.rhs);
  auto [height, width] = plan.tile;
  WinogradMatrices down(height, height + filterShape[0] - 1);
  WinogradMatrices across(width, width + filterShape[1] - 1);

  // The image is padded to whole tiles.
  SmallVector<OpFoldResult> tiles, low(4, b.getIndexAttr(0)), high = low;
  for (unsigned axis : {1, 2}) {
    Value step = arith::ConstantIndexOp::create(b, plan.tile[axis - 1]);
    Value size = getValueOrCreateConstantIndexOp(b, b.getLoc(), sizes[axis]);
    Value count = b.createOrFold<arith::CeilDivUIOp>(size, step);
    tiles.push_back(getAsOpFoldResult(count));
    high[axis] = getAsOpFoldResult(b.createOrFold<arith::SubIOp>(
        b.createOrFold<arith::MulIOp>(count, step), size));
  }
  if (high != low) {
    image = tensor::PadOp::create(b, Type(), image, low, high, getZero());
    markStage(image.getDefiningOp());
  }
  Value channelWeights = arith::ConstantOp::create(
      b, DenseElementsAttr::get(
             RankedTensorType::get(filterShape[2], b.getF32Type()),
             ArrayRef(plan.guard.channelWeights)));

  auto getTiled = [&](int64_t channels) {
    return getZeros(
        {sizes[0], tiles[0], tiles[1], b.getIndexAttr(down.input.size()),
         b.getIndexAttr(across.input.size()), b.getIndexAttr(channels)});
  };
  AffineExpr n, y, x, p, q, c, i, j;
  bindDims(b.getContext(), n, y, x, p, q, c, i, j);
  linalg::GenericOp input =
      sumProducts({image, getConstant(down.input), getConstant(across.input)},
                  getTiled(filterShape[2]),
                  {{n, y * height + i, x * width + j, c}, {p, i}, {q, j}});
  input->setAttr(kWinogradInputAttr, b.getDenseI64ArrayAttr(plan.tile));
  // These only steer the guard, which may mark any tile without harm.
  addInput(input, channelWeights, c);
  if (plan.guard.ignoresShortData)
    input->setAttr(kIgnoresShortDataAttr, b.getUnitAttr());

  Value filter = arith::ConstantOp::create(
      b, transformFilter(findWeights(plan.form.rhs->get()), filterShape,
                         down.filter, across.filter));
  linalg::GenericOp products =
      sumProducts({input.getResult(0), filter}, getTiled(filterShape[3]),
                  {{n, y, x, p, q, i}, {p, q, i, c}});
  if (plan.isStaged)
    for (Operation *stage : {input, products})
      markStage(stage);

  bindDims(b.getContext(), n, y, x, c, p, q);
  linalg::GenericOp output =
      sumProducts({products.getResult(0), getConstant(down.output),
                   getConstant(across.output)},
                  initial,
                  {{n, y.floorDiv(height), x.floorDiv(width), p, q, c},
                   {y % height, p},
                   {x % width, q}});
  output->setAttr(kWinogradOutputAttr, b.getDenseI64ArrayAttr(plan.tile));
  addFallback(output);
  return output.getResult(0);
}

void WinogradPass::runOnOperation() {
  FailureOr<Processor> processor = Processor::of(getOperation());
  if (failed(processor))
    return signalPassFailure();
  for (const WinogradPlan &plan : planWinograd(getOperation(), *processor)) {
    plan.form.op->getResult(0).replaceAllUsesWith(Rewriter(plan).build());
    plan.form.op->erase();
  }
}
