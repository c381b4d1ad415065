//===- Transforms.cpp - The kernels around Winograd's products ------------===//
//
// A whole tile is transformed at once, with the lanes along the channels: first
// its columns and then its rows, leaving out the coefficients that are zero.
//
// If the first two steps are stages of the last, a task takes a block of tiles
// through all three, and what lies between them stays in its cache.
//
//===----------------------------------------------------------------------===//

#include "../Schedules/ProductLoops.h"
#include "Guard.h"
#include "TFImport/Codegen/Analysis/Kernels.h"
#include "Winograd.h"

using namespace mlir;
using namespace mlir::tfimp;
using namespace mlir::tfimp::cpu;
using Matrix = WinogradMatrices::Matrix;

/// About how many instructions each element of a tile takes.
static constexpr int64_t kElementCost = 10;
/// A block uses each weight at most for this many tiles.
static constexpr int64_t kMaxBlockTiles = 48;

static Value dot(KernelBuilder &b, ArrayRef<double> coefficients,
                 ValueRange values) {
  auto fusable = arith::FastMathFlags::contract;
  Value sum;
  // Starting from a term that needs no product saves an instruction.
  for (bool isOne : {true, false}) {
    for (auto [coefficient, value] : llvm::zip_equal(coefficients, values)) {
      if (coefficient == 0 || (coefficient == 1) != isOne)
        continue;
      Value term = value;
      if (!isOne)
        term = arith::MulFOp::create(b, term,
                                     b.vary(arith::ConstantOp::create(
                                         b, b.getF32FloatAttr(coefficient))),
                                     fusable);
      sum = sum ? arith::AddFOp::create(b, sum, term, fusable) : term;
    }
  }
  return sum;
}

namespace {

/// Multiplies the tiles of the first input of a reduction by I or by O.
class Transform {
public:
  Transform(Kernel &kernel, linalg::GenericOp op);

  Index getNumTiles() { return b.product(tiles); }
  /// Returns about how many instructions a tile takes.
  Index getCost() {
    return b.ceilDiv(sizes.back(), kernel.pickLanes(sizes.back())) *
           (down.front().size() * across.front().size() * kElementCost);
  }
  /// Must start each task.
  void allocate();
  void emitTile(const Index &number);

private:
  SmallVector<Values>
  multiply(Indices loops, function_ref<void(int64_t, int64_t, Value)> emit);
  void finish(const Indices &indices, Value sum) {
    kernel.finishSum(op->getResult(0), sum, {indices, sizes});
  }
  void emitInput(const Index &n, const Index &y, const Index &x);
  void emitOutput(const Index &n, const Index &y, const Index &x);
  std::array<TileAxis, 2> locate(const Index &y, const Index &x);

  Kernel &kernel;
  KernelBuilder &b;
  linalg::GenericOp op;
  bool isInput;
  const Indices &sizes;
  /// The outputs of a tile along each axis.
  ArrayRef<int64_t> tile;
  Matrix down, across;
  std::optional<DirectTile> fallback;
  /// How many tiles there are along the batch and each axis.
  Indices tiles;
};

} // namespace

Transform::Transform(Kernel &kernel, linalg::GenericOp op)
    : kernel(kernel), b(kernel.b), op(op),
      isInput(op->hasAttr(kWinogradInputAttr)),
      sizes(kernel.getSizes(op.getResult(0))) {
  tile = op->getAttrOfType<DenseI64ArrayAttr>(isInput ? kWinogradInputAttr
                                                      : kWinogradOutputAttr);
  SmallVector<int64_t> loopSizes = op.getStaticLoopRanges();
  for (auto [matrix, size, span] :
       llvm::zip_equal(std::array{&down, &across}, tile,
                       ArrayRef(loopSizes).take_back(2))) {
    WinogradMatrices matrices(size, span);
    *matrix = isInput ? matrices.input : matrices.output;
  }
  const Indices &tiled = isInput ? sizes : kernel.getSizes(op.getOperand(0));
  tiles.assign(tiled.begin(), tiled.begin() + 3);
  if (!isInput)
    fallback.emplace(
        kernel,
        op.getOperand(kFallbackOperand).getDefiningOp<linalg::GenericOp>(), op);
}

void Transform::allocate() {
  if (fallback)
    fallback->allocate({tile[0], tile[1]});
}

std::array<TileAxis, 2> Transform::locate(const Index &y, const Index &x) {
  std::array<TileAxis, 2> axes = {
      {{tile[0], std::ssize(down.front()), y * tile[0], sizes[1]},
       {tile[1], std::ssize(across.front()), x * tile[1], sizes[2]}}};
  if (!isInput)
    return axes;
  // The outputs follow from the image as it was before it got whole tiles.
  Value image = op.getOperand(0);
  if (auto pad = image.getDefiningOp<tensor::PadOp>();
      pad && pad->hasAttr(kStageAttr))
    image = pad.getSource();
  for (auto [number, axis] : llvm::enumerate(axes))
    axis.total = kernel.getSizes(image)[1 + number] - (axis.span - axis.size);
  return axes;
}

/// Gives `emit` each element of a transformed tile. The tile is read at the
/// iterations that differ from `loops` in their last two indices. Returns its
/// rows as they were read.
SmallVector<Values>
Transform::multiply(Indices loops,
                    function_ref<void(int64_t, int64_t, Value)> emit) {
  SmallVector<Values> read(down.front().size()), halfway(down.size());
  for (int64_t column : llvm::seq(across.front().size())) {
    Values elements;
    for (int64_t row : llvm::seq(down.front().size())) {
      loops.pop_back_n(2);
      loops.append({row, column});
      elements.push_back(b.vary(kernel.read(*op.getDpsInputOperand(0), loops)));
      read[row].push_back(elements.back());
    }
    for (auto [coefficients, row] : llvm::zip_equal(down, halfway))
      row.push_back(dot(b, coefficients, elements));
  }
  for (auto [row, elements] : llvm::enumerate(halfway))
    for (auto [column, coefficients] : llvm::enumerate(across))
      emit(row, column, dot(b, coefficients, elements));
  return read;
}

void Transform::emitInput(const Index &n, const Index &y, const Index &x) {
  const Index &channels = sizes.back();
  int64_t registers =
      llvm::divideCeil(kMinGuardLanes, b.processor.getLanes(b.getF32Type()));
  int64_t lanes = kernel.pickLanes(channels, registers);
  Value isAccepted;
  {
    KernelBuilder::LaneScope scope(b, lanes);
    TileTest test(b, locate(y, x), op->hasAttr(kIgnoresShortDataAttr));
    auto transformChannels = [&](const Index &c, ValueRange energies) {
      Indices loops = {n, y, x, 0, 0, c, 0, 0};
      SmallVector<Values> elements =
          multiply(loops, [&](int64_t row, int64_t column, Value sum) {
            finish({n, y, x, row, column, c}, sum);
          });
      return test.add(
          energies, elements,
          kernel.read(op->getOpOperand(kChannelWeightsOperand), loops));
    };
    isAccepted = test.accepts(
        b.repeatVectors(channels, lanes, test.getZeros(), transformChannels));
  }
  b.choose(
      isAccepted, [] { return Values(); },
      [&] {
        finish({n, y, x, 0, 0, 0},
               arith::ConstantOp::create(b, b.getF32FloatAttr(NAN)));
        return Values();
      });
}

void Transform::emitOutput(const Index &n, const Index &y, const Index &x) {
  Index top = y * tile[0], left = x * tile[1];
  auto transformChannels = [&](const Index &c) {
    multiply({n, top, left, c, 0, 0},
             [&](int64_t row, int64_t column, Value sum) {
               b.when(b.isInRange(top + row, sizes[1]), [&] {
                 b.when(b.isInRange(left + column, sizes[2]),
                        [&] { finish({n, top + row, left + column, c}, sum); });
               });
             });
  };
  // A marked tile has a NaN in every channel, so the first tells.
  Value mark =
      kernel.read(op->getOpOperand(kMarkOperand), {n, top, left, 0, 0, 0});
  b.choose(
      arith::CmpFOp::create(b, arith::CmpFPredicate::ORD, mark, mark),
      [&] {
        b.repeatVectors(sizes.back(), kernel.pickLanes(sizes.back()),
                        transformChannels);
        return Values();
      },
      [&] {
        fallback->emit(n, locate(y, x));
        return Values();
      });
}

void Transform::emitTile(const Index &number) {
  Indices place = b.delinearize(number, tiles);
  if (isInput)
    emitInput(place[0], place[1], place[2]);
  else
    emitOutput(place[0], place[1], place[2]);
}

static void emitStages(Kernel &kernel, const Contraction &products,
                       Transform &output) {
  KernelBuilder &b = kernel.b;
  std::array<Value, 2> stages = {products.lhs->get(),
                                 products.op->getResult(0)};
  Transform input(kernel, stages[0].getDefiningOp<linalg::GenericOp>());
  auto getTileSize = [&](Value stage) {
    return b.product(ArrayRef(kernel.getSizes(stage)).drop_front(3)).constant;
  };
  int64_t tileBytes =
      (getTileSize(stages[0]) + getTileSize(stages[1])) * sizeof(float);
  ProductLoops loops(kernel, products);
  int64_t rows = loops.tile.rows;
  int64_t blockTiles =
      rows * std::clamp<int64_t>(b.processor.l2Bytes / tileBytes / rows, 2,
                                 std::max<int64_t>(kMaxBlockTiles / rows, 2));

  std::array<Value, 2> buffers;
  auto allocate = [&] {
    for (auto [stage, buffer] : llvm::zip_equal(stages, buffers))
      buffer = b.allocate(b.getF32Type(), blockTiles * getTileSize(stage));
    output.allocate();
  };
  auto emitBlock = [&](const Index &number) {
    Index start = number * blockTiles;
    Span block{start, b.min(input.getNumTiles() - start, blockTiles)};
    for (auto [stage, buffer] : llvm::zip_equal(stages, buffers))
      kernel.stage(stage, buffer, start * getTileSize(stage));
    b.repeat(block.count, [&](const Index &i) { input.emitTile(start + i); });
    emitProductRows(loops, block, blockTiles);
    b.repeat(block.count, [&](const Index &i) { output.emitTile(start + i); });
  };
  b.distribute(b.ceilDiv(input.getNumTiles(), blockTiles),
               (input.getCost() + output.getCost()) * blockTiles, emitBlock,
               allocate);
}

LogicalResult cpu::emitWinogradTransform(Kernel &kernel, OpResult reduced) {
  auto op = cast<linalg::GenericOp>(reduced.getOwner());
  if (!op->hasAttr(kWinogradInputAttr) && !op->hasAttr(kWinogradOutputAttr))
    return failure();
  Transform transform(kernel, op);
  if (std::optional<Contraction> products =
          Contraction::match(op.getOperand(0).getDefiningOp()))
    emitStages(kernel, *products, transform);
  else
    kernel.b.distribute(
        transform.getNumTiles(), transform.getCost(),
        [&](const Index &tile) { transform.emitTile(tile); },
        [&] { transform.allocate(); });
  return success();
}
