//===- Products.cpp - Tiles times a filter that is transformed on the way -===//
//
// A small image has too few tiles to make up for fetching a transformed filter,
// which is several times as large. So this kernel reads the filter as it is.
//
// A task multiplies a group of tiles by one vector of output channels:
//
//   for each slab of the input channels, whose weights stay in cache:
//     for each row of a tile:
//       for each channel of the slab:
//         make that row of the transformed filter, in registers
//         add its products to the sums of the same row of each tile
//
//===----------------------------------------------------------------------===//

#include "Products.h"

#include "TileArithmetic.h"

using namespace mlir;
using namespace mlir::tfimp;
using namespace mlir::tfimp::cpu;

/// The registers that hold weights and coefficients, and not sums.
static constexpr int64_t kSpareRegisters = 8;
/// The weights of two slabs fit the first level of cache.
static constexpr int64_t kSlabChannels = 32;

namespace {

/// A filter's transform, with each row divided by its first coefficient. That
/// saves a multiplication for each weight, since the tiles can take the factor.
struct FactoredMatrix {
  FactoredMatrix(int64_t tileSize, int64_t span);

  WinogradMatrices::Matrix rows;
  SmallVector<double> factors;
};

class ProductsEmitter {
public:
  ProductsEmitter(Kernel &kernel, kernel::WinogradProductsOp op,
                  int64_t maxLanes);
  void emit();

private:
  void allocate();
  void copyTiles();
  void emitTask(const Index &channel);
  void emitRow(const Index &slab, int64_t row, const Index &channel);
  Values transformFilter(int64_t row, const Index &input, const Index &channel);
  void prefetchFilter(int64_t row, const Index &input, const Index &first);

  /// Sums are numbered by their column, and then by their tile in the group.
  int64_t countRowSums() const { return span[1] * groupTiles; }
  /// Returns where an element of a tile of the group is, in either tensor.
  Indices locate(const Index &tile, const Index &row, const Index &column,
                 const Index &channel);
  /// Returns where the copy has an element of a slab.
  Index locateCopy(const Index &slab, const Index &row, const Index &sum,
                   const Index &inSlab) const {
    return ((slab * span[0] + row) * countRowSums() + sum) * kSlabChannels +
           inSlab;
  }
  Index locateSum(const Index &row, const Index &sum) const {
    return (row * countRowSums() + sum) * lanes + b.getLane();
  }
  Index countChannels(const Index &slab) {
    return b.min(Index(inputs) - slab * kSlabChannels, kSlabChannels);
  }

  Kernel &kernel;
  KernelBuilder &b;
  kernel::WinogradProductsOp op;
  ArrayRef<int64_t> span, taps;
  FactoredMatrix down, across;
  /// The batch, and how many tiles there are along each axis.
  Indices counts;
  int64_t inputs, outputs, lanes, groupTiles, numSlabs;

  /// The state of the task being emitted.
  Index firstTile, firstOutput;
  Value copy, sums;
};

} // namespace

FactoredMatrix::FactoredMatrix(int64_t tileSize, int64_t span)
    : rows(WinogradMatrices(tileSize, span).filter) {
  for (SmallVector<double> &row : rows) {
    factors.push_back(*llvm::find_if(row, [](double x) { return x != 0; }));
    for (double &coefficient : row)
      coefficient /= factors.back();
  }
}

int64_t cpu::countGroupTiles(const Processor &processor, int64_t span,
                             int64_t numTiles) {
  return splitEvenly(numTiles,
                     (processor.numVectorRegisters - kSpareRegisters) / span);
}

ProductsEmitter::ProductsEmitter(Kernel &kernel, kernel::WinogradProductsOp op,
                                 int64_t maxLanes)
    : kernel(kernel), b(kernel.b), op(op),
      span(op.getType().getShape().slice(3, 2)),
      taps(op.getFilter().getType().getShape().take_front(2)),
      down(span[0] - taps[0] + 1, span[0]),
      across(span[1] - taps[1] + 1, span[1]),
      counts(ArrayRef(kernel.getSizes(op)).take_front(3)),
      inputs(op.getFilter().getType().getDimSize(2)),
      outputs(op.getFilter().getType().getDimSize(3)), lanes(maxLanes),
      groupTiles(
          countGroupTiles(b.processor, span[1],
                          b.product(counts).getConstant().value_or(INT32_MAX))),
      numSlabs(llvm::divideCeil(inputs, kSlabChannels)) {}

/// The last group may repeat the last tile.
Indices ProductsEmitter::locate(const Index &tile, const Index &row,
                                const Index &column, const Index &channel) {
  Indices indices =
      b.delinearize(b.min(firstTile + tile, b.product(counts) - 1), counts);
  indices.append({row, column, channel});
  return indices;
}

void ProductsEmitter::allocate() {
  int64_t numSums = span[0] * countRowSums();
  copy = b.allocate(b.getF32Type(), numSlabs * numSums * kSlabChannels);
  sums = b.allocate(b.getF32Type(), numSums * lanes);
}

/// In their own tensor, the elements that a step needs would share a few sets
/// of the cache.
void ProductsEmitter::copyTiles() {
  b.repeat(groupTiles, [&](const Index &tile) {
    for (int64_t row : llvm::seq(span[0])) {
      for (int64_t column : llvm::seq(span[1])) {
        b.repeatVectors(
            inputs, std::min(lanes, kSlabChannels), [&](const Index &input) {
              Value element = arith::MulFOp::create(
                  b,
                  b.vary(kernel.read(op.getTiles(),
                                     {locate(tile, row, column, input)})),
                  b.getF32(down.factors[row] * across.factors[column]));
              Index slab = b.floorDiv(input, kSlabChannels);
              b.store(element, copy,
                      locateCopy(slab, row, tile + column * groupTiles,
                                 input - slab * kSlabChannels));
            });
      }
    }
  });
}

/// Each row of a tile fetches its share of the next slab's weights.
void ProductsEmitter::prefetchFilter(int64_t row, const Index &input,
                                     const Index &first) {
  auto packed = op.getFilter().getDefiningOp<kernel::UnpackOp>();
  Value buffer = packed ? kernel.getBuffer(packed.getSource()) : nullptr;
  if (!buffer || !b.processor.canPrefetch())
    return;
  int64_t width = packed.getPanelWidth(), size = taps[0] * taps[1] * width;
  int64_t share = llvm::divideCeil(size, span[0]);
  Index next =
      (b.floorDiv(firstOutput, width) * inputs + first + kSlabChannels) * size;
  int64_t line = b.processor.cacheLineBytes / sizeof(float);
  for (int64_t offset = 0; offset < share; offset += line)
    b.prefetch(buffer,
               next + (input - first + row * kSlabChannels) * share + offset);
}

/// Returns one row of the transformed filter, but for the factors.
Values ProductsEmitter::transformFilter(int64_t row, const Index &input,
                                        const Index &channel) {
  Values halfway;
  for (int64_t x : llvm::seq(taps[1])) {
    Values weights = llvm::map_to_vector(llvm::seq(taps[0]), [&](int64_t y) {
      return b.vary(kernel.read(op.getFilter(), {{y, x, input, channel}}));
    });
    halfway.push_back(dot(b, down.rows[row], weights));
  }
  return transformVector(b, across.rows, halfway);
}

void ProductsEmitter::emitRow(const Index &slab, int64_t row,
                              const Index &channel) {
  Index first = slab * kSlabChannels;
  Values partial =
      b.repeat(countChannels(slab), Values(countRowSums(), b.getF32(0)),
               [&](const Index &inSlab, ValueRange current) {
                 prefetchFilter(row, first + inSlab, first);
                 Values weights = transformFilter(row, first + inSlab, channel);
                 return llvm::map_to_vector(
                     llvm::seq(countRowSums()), [&](int64_t sum) -> Value {
                       Value element =
                           b.load(copy, locateCopy(slab, row, sum, inSlab),
                                  b.getF32Type());
                       return multiplyAdd(b, element, weights[sum / groupTiles],
                                          current[sum]);
                     });
               });
  for (auto [sum, value] : llvm::enumerate(partial)) {
    Index offset = locateSum(row, sum);
    b.store(b.add(b.load(sums, offset, b.getF32Type()), value), sums, offset);
  }
}

void ProductsEmitter::emitTask(const Index &channel) {
  b.repeat(span[0] * countRowSums(), [&](const Index &sum) {
    b.store(b.getF32(0), sums, locateSum(0, sum));
  });
  b.repeat(numSlabs, [&](const Index &slab) {
    for (int64_t row : llvm::seq(span[0]))
      emitRow(slab, row, channel);
  });
  b.repeat(groupTiles, [&](const Index &tile) {
    b.repeat(span[0], [&](const Index &row) {
      b.repeat(span[1], [&](const Index &column) {
        Index offset = locateSum(row, column * groupTiles + tile);
        kernel.finish(
            op, b.load(sums, offset, b.getF32Type()),
            {locate(tile, row, column, channel), kernel.getSizes(op)});
      });
    });
  });
}

void ProductsEmitter::emit() {
  Indices tasks = {b.ceilDiv(b.product(counts), groupTiles),
                   llvm::divideCeil(outputs, lanes)};
  auto emitVector = [&](const Index &task) {
    Indices numbers = b.delinearize(task, tasks);
    firstTile = numbers[0] * groupTiles;
    firstOutput = numbers[1] * lanes;
    b.fillScratch(numbers[0], [&] { copyTiles(); });
    Index count = outputs % lanes == 0
                      ? lanes
                      : b.min(Index(outputs) - firstOutput, lanes);
    b.repeatVectors(count, lanes,
                    [&](const Index &lane) { emitTask(firstOutput + lane); });
  };
  b.distribute(b.product(tasks), inputs * span[0] * countRowSums(), emitVector,
               [&] { allocate(); });
}

void cpu::emitWinogradProducts(Kernel &kernel, kernel::WinogradProductsOp op,
                               int64_t lanes) {
  ProductsEmitter(kernel, op, lanes).emit();
}
