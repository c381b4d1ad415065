//===- TiledProduct.cpp - A block's tile of a product ---------------------===//

#include "TiledProduct.h"

#include <numeric>

using namespace mlir;
using namespace mlir::tfimp;
using namespace mlir::tfimp::cuda;

/// What is unknown is taken to be large, since a tile that is too small loses
/// more than one that is too large.
static constexpr double kMinUnknownSize = 1024;

//===----------------------------------------------------------------------===//
// Types
//===----------------------------------------------------------------------===//

Type cuda::getTileType(const Contraction &form) {
  auto [lhs, rhs, sum] = form.getTypes();
  bool areBytes = lhs.isInteger(8) && rhs.isInteger(8);
  bool areHalves = lhs == rhs && (lhs.isF16() || lhs.isBF16()) && sum.isF32();
  return areBytes || areHalves ? getElementTypeOrSelf(form.lhs->get()) : sum;
}

bool cuda::usesTensorCores(Type type, bool allowTF32) {
  return type.getIntOrFloatBitWidth() < 32 || (type.isF32() && allowTF32);
}

LogicalResult cuda::verifyTensorCores(const KernelBody &body, Type type,
                                      bool areUsed) {
  if (usesTensorCores(type, /*allowTF32=*/areUsed) == areUsed)
    return success();
  return body.refuseSchedule()
         << "products of " << type << (areUsed ? " cannot use" : " need")
         << " tensor cores";
}

SharedTile cuda::describeTile(const Contraction &form, OpOperand *operand,
                              int64_t lines, int64_t depth,
                              bool usesTensorCores) {
  SharedTile tile{getTileType(form), lines, depth};
  ProductTypes types = form.getTypes();
  bool isRight = operand == form.rhs;
  tile.isUnsigned = (isRight ? types.rhs : types.lhs).isUnsignedInteger();
  tile.needsRounding = usesTensorCores && tile.type.isF32() &&
                       !(isRight && form.op->hasAttr(kTF32RhsAttr));
  return tile;
}

//===----------------------------------------------------------------------===//
// Tiles
//===----------------------------------------------------------------------===//

TiledProduct::TiledProduct(Kernel &kernel, const Contraction &form)
    : kernel(kernel), form(form), reduced(form.op->getResult(0)),
      loopSizes(kernel.getLoopSizes(form.op)),
      batch(kernel.b, loopSizes, form.batch),
      rows(kernel.b, loopSizes, form.rows),
      columns(kernel.b, loopSizes, form.columns),
      depth(kernel.b, loopSizes, form.depth), iteration(loopSizes.size()),
      b(kernel.b) {}

double TiledProduct::estimateSize(const LoopGroup &group) {
  return std::max(estimate(group.sizes),
                  group.count.getConstant() ? 0 : kMinUnknownSize);
}

Indices TiledProduct::countTiles(int64_t tileRows, int64_t tileColumns) const {
  return {batch.count, b.ceilDiv(rows.count, tileRows),
          b.ceilDiv(columns.count, tileColumns)};
}

void TiledProduct::launch(int64_t tileRows, int64_t tileColumns,
                          const Index &repeats, int64_t blockThreads,
                          function_ref<void(const Index &)> body) {
  height = tileRows;
  width = tileColumns;
  threads = blockThreads;
  Indices grid = {repeats};
  grid.append(countTiles(height, width));
  b.launch(b.product(grid), threads, [&](const Index &block) {
    Indices place = b.delinearize(block, grid);
    // The bounds of a remainder keep what follows in 32 bits.
    for (auto [index, size] : llvm::zip_equal(place, grid))
      index = b.getIndex(getAsOpFoldResult(b.materialize(index)),
                         {0, std::min(b.getBounds(size).max, kMaxBlocks) - 1});
    batch.set(b, iteration, place[1]);
    firstRow = place[2] * height;
    firstColumn = place[3] * width;
    body(place[0]);
  });
}

void TiledProduct::shareSums(const WarpProduct &product, ValueRange sums) {
  b.barrier();
  b.releaseShared();
  int64_t stride = width + kBankPadding;
  sharedSums = b.allocateShared(getElementTypeOrSelf(reduced), height * stride);
  product.store(sums, sharedSums, stride);
  b.barrier();
}

/// The threads form a grid. Each keeps to one vector of columns while it goes
/// down the rows, so it loads a bias only once.
void TiledProduct::forEachSum(
    function_ref<void(Value, const Position &)> visit) {
  int64_t lanes = kernel.pickLanes(reduced, columns.sizes.back());
  int64_t across = std::gcd(width / lanes, threads), down = threads / across;
  Index top = b.floorDiv(b.getThread(), across);
  Index count = height / down;
  if (rows.count.getDivisor() % height != 0)
    count =
        b.min(count, b.ceilDiv(b.max(rows.count - firstRow - top, 0), down));

  auto visitVector = [&](const Index &row, const Index &column) {
    KernelBuilder::LaneScope scope(b, lanes);
    Value sum =
        b.load(sharedSums, row * (width + kBankPadding) + column + b.getLane(),
               getElementTypeOrSelf(reduced));
    Indices loops = iteration;
    rows.set(b, loops, firstRow + row);
    columns.set(b, loops, b.floorDiv(firstColumn + column, lanes), lanes);
    Index &inner = loops[columns.loops.back()];
    inner = inner + b.getLane();
    visit(sum, {kernel.getIndices(*form.op.getDpsInitOperand(0), loops),
                kernel.getSizes(reduced)});
  };
  b.repeat(width / lanes / across, [&](const Index &pass) {
    Index column = (pass * across + b.mod(b.getThread(), across)) * lanes;
    Value isInside = columns.count.getDivisor() % width == 0
                         ? b.getBool(true)
                         : b.isInRange(firstColumn + column, columns.count);
    b.when(isInside, [&] {
      b.repeat(count, [&](const Index &step) {
        visitVector(top + step * down, column);
      });
    });
  });
}
