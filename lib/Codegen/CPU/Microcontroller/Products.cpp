//===- Products.cpp - Products in register tiles, on a small core ---------===//
//
// A few rows of the result are taken through all its columns, and each tile
// through the whole depth. Packed bytes have a `ByteTile`. For other types, the
// evaluator emits each multiplication of the tile.
//
//===----------------------------------------------------------------------===//

#include "../Packing/Layout.h"
#include "Microcontroller.h"
#include "Strips.h"

#include "mlir/Dialect/Vector/IR/VectorOps.h"

using namespace mlir;
using namespace mlir::tfimp;
using namespace mlir::tfimp::cpu;

/// The name of the microkernel that the evaluator emits.
static constexpr StringLiteral kPlainMicrokernel = "plain";

namespace {
class ProductEmitter {
public:
  ProductEmitter(Kernel &kernel, const Contraction &form)
      : kernel(kernel), b(kernel.b), form(form), op(form.op),
        loopSizes(kernel.getLoopSizes(op)), numRows(count(form.rows)),
        numColumns(count(form.columns)) {}

  void emitBytes(const ByteTile &tile, kernel::UnpackOp weights);
  void emitPlain(int64_t rows, int64_t columns);

private:
  Index count(ArrayRef<unsigned> loops) {
    return b.product(pick(loopSizes, loops));
  }
  /// Returns the iteration that starts an element. A row past the last, which
  /// fills up a tile, stands for the last.
  Indices locate(const Index &matrix, const Index &row, const Index &column);
  /// Runs `body` with lanes for `width` columns from `first` on.
  void withColumns(const Index &first, int64_t width,
                   function_ref<void(const Index &)> body);
  /// Runs the epilogue, unless the row or the column is past the last.
  void finish(Value sum, const Index &matrix, const Index &row,
              const Index &column);
  Values sumLoops(ArrayRef<unsigned> depth, MutableArrayRef<Indices> iterations,
                  ValueRange sums);

  Kernel &kernel;
  KernelBuilder &b;
  const Contraction &form;
  linalg::GenericOp op;
  Indices loopSizes;
  Index numRows, numColumns;
};
} // namespace

Indices ProductEmitter::locate(const Index &matrix, const Index &row,
                               const Index &column) {
  Indices loops(loopSizes.size());
  auto spread = [&](ArrayRef<unsigned> group, const Index &index) {
    place(loops, group, b.delinearize(index, pick(loopSizes, group)));
  };
  spread(form.batch, matrix);
  spread(form.rows, b.min(row, numRows - 1));
  spread(form.columns,
         b.getNumLanes() > 1 ? column : b.min(column, numColumns - 1));
  return loops;
}

void ProductEmitter::withColumns(const Index &first, int64_t width,
                                 function_ref<void(const Index &)> body) {
  KernelBuilder::LaneScope all(b, width);
  Index column = first + b.getLane();
  Value mask = numColumns.constant % width == 0
                   ? nullptr
                   : b.vary(b.isInRange(column, numColumns));
  KernelBuilder::LaneScope some(b, width, mask);
  body(column);
}

void ProductEmitter::finish(Value sum, const Index &matrix, const Index &row,
                            const Index &column) {
  Value isInside = b.isInRange(row, numRows);
  if (b.getNumLanes() == 1)
    isInside = b.createOrFold<arith::AndIOp>(isInside,
                                             b.isInRange(column, numColumns));
  b.when(isInside, [&] {
    OpResult reduced = kernel.layer.anchor;
    Indices indices = kernel.getIndices(*op.getDpsInitOperand(0),
                                        locate(matrix, row, column));
    kernel.finishSum(reduced, sum, {indices, kernel.getSizes(reduced)});
  });
}

void ProductEmitter::emitBytes(const ByteTile &tile, kernel::UnpackOp weights) {
  Strip strip(kernel, form, tile);
  int64_t depth = count(form.depth).constant;
  Index numStrips = b.ceilDiv(numRows, tile.rows);
  Index numPanels = b.ceilDiv(numColumns, tile.columns);
  Index matrixBytes =
      numPanels * tile.columns * llvm::alignTo(depth, tile.group);
  bool hasLanes = tile.instruction == ByteTile::Instruction::Helium &&
                  kernel.getMaxLanes() > 1;

  auto finishRow = [&](ValueRange sums, const Index &matrix, const Index &row,
                       const Index &first) {
    if (hasLanes)
      return withColumns(first, tile.columns, [&](const Index &column) {
        Type type = b.getVaryingType(b.getI32Type());
        finish(vector::FromElementsOp::create(b, type, sums), matrix, row,
               column);
      });
    for (auto [number, sum] : llvm::enumerate(sums))
      finish(sum, matrix, row, first + number);
  };
  auto emitStrip = [&](const Index &matrix, const Index &first) {
    Values rows = strip.fetch(
        [&](const Index &row) { return locate(matrix, first + row, 0); });
    Value start = getAddress(b, kernel.getBuffer(weights.getSource()),
                             b.mul(matrix, matrixBytes));
    b.repeat(numPanels, start, [&](const Index &panel, ValueRange address) {
      ByteTile::Result result = tile.multiply(b, rows, address.front(), depth);
      for (int64_t row : llvm::seq(tile.rows))
        finishRow(ArrayRef(result.sums).slice(row * tile.columns, tile.columns),
                  matrix, first + row, panel * tile.columns);
      return Values{result.nextWeights};
    });
  };
  auto allocate = [&] { strip.allocate(); };
  b.distribute(
      count(form.batch), KernelBuilder::kMinTaskCost,
      [&](const Index &matrix) {
        b.repeat(numStrips, [&](const Index &number) {
          emitStrip(matrix, number * tile.rows);
        });
      },
      strip.needsScratch() ? allocate : function_ref<void()>());
}

Values ProductEmitter::sumLoops(ArrayRef<unsigned> depth,
                                MutableArrayRef<Indices> iterations,
                                ValueRange sums) {
  if (depth.empty()) {
    Values next;
    for (auto [loops, sum] : llvm::zip_equal(iterations, sums))
      next.push_back(kernel.accumulate(op, loops, sum).front());
    return next;
  }
  unsigned loop = depth.consume_front();
  return b.repeat(loopSizes[loop], sums,
                  [&](const Index &index, ValueRange current) {
                    for (Indices &loops : iterations)
                      loops[loop] = index;
                    return sumLoops(depth, iterations, current);
                  });
}

void ProductEmitter::emitPlain(int64_t rows, int64_t columns) {
  bool hasLanes = kernel.getMaxLanes() > 1 && columns > 1;
  auto emitTile = [&](const Index &matrix, const Index &firstRow,
                      const Index &firstColumn) {
    SmallVector<std::pair<Index, Index>> elements;
    SmallVector<Indices> iterations;
    for (int64_t row : llvm::seq(rows)) {
      for (int64_t column : llvm::seq(hasLanes ? 1 : columns)) {
        elements.emplace_back(firstRow + row, firstColumn + column);
        iterations.push_back(
            locate(matrix, firstRow + row, firstColumn + column));
      }
    }
    Values zeros(elements.size(), b.vary(b.getZero(form.getTypes().sum)));
    for (auto [sum, element] :
         llvm::zip_equal(sumLoops(form.depth, iterations, zeros), elements))
      finish(sum, matrix, element.first, element.second);
  };
  b.repeat(count(form.batch), [&](const Index &matrix) {
    b.repeat(b.ceilDiv(numRows, rows), [&](const Index &strip) {
      b.repeat(b.ceilDiv(numColumns, columns), [&](const Index &panel) {
        if (!hasLanes)
          return emitTile(matrix, strip * rows, panel * columns);
        withColumns(panel * columns, columns, [&](const Index &column) {
          emitTile(matrix, strip * rows, column);
        });
      });
    });
  });
}

/// Returns the layer's product, if its sizes are static and not zero.
static std::optional<Contraction> matchProduct(Kernel &kernel) {
  std::optional<Contraction> form =
      Contraction::match(kernel.layer.anchor.getOwner());
  if (!form || !kernel.layer.row.empty() ||
      llvm::any_of(form->op.getStaticLoopRanges(),
                   [](int64_t size) { return size <= 0; }))
    return std::nullopt;
  return form;
}

/// Returns the weights of `form`, if they were packed for a `ByteTile`.
static kernel::UnpackOp findPackedWeights(Kernel &kernel,
                                          const Contraction &form) {
  auto unpack = form.rhs->get().getDefiningOp<kernel::UnpackOp>();
  std::optional<Layout> layout = Layout::of(form);
  bool isPacked = unpack && layout && !unpack.getRun() &&
                  kernel.getBuffer(unpack.getSource()) &&
                  unpack.getBatch() == ArrayRef(layout->batch) &&
                  unpack.getDepth() == ArrayRef(layout->depth) &&
                  unpack.getColumns() == ArrayRef(layout->columns);
  return isPacked ? unpack : nullptr;
}

static PanelFormat getFormat(kernel::UnpackOp weights) {
  return {weights.getPanelWidth(), int64_t(weights.getGroup())};
}

std::optional<PanelFormat> cpu::chooseBytePanels(const PanelReader &reader,
                                                 const Processor &processor) {
  std::optional<ByteTile> tile =
      reader.isDirect ? ByteTile::choose(reader.form, processor) : std::nullopt;
  return tile ? std::optional(tile->getFormat()) : std::nullopt;
}

/// Returns the size up to `limit` that covers `count` in the fewest and fullest
/// tiles.
static int64_t fitTile(int64_t count, int64_t limit) {
  return llvm::divideCeil(count, llvm::divideCeil(count, limit));
}

/// Returns the rows and columns of a plain tile. Where each multiplication is a
/// call, a tile would only add code.
static std::pair<int64_t, int64_t> choosePlainTile(Kernel &kernel,
                                                   const Contraction &form) {
  const Machine &machine = kernel.b.processor.machine;
  int64_t rows = *getStaticSize(form, form.rows);
  int64_t columns = *getStaticSize(form, form.columns);
  Type sum = form.getTypes().sum;
  if (kernel.getMaxLanes() > 1 && !sum.isF64()) {
    constexpr int64_t kVectors = 4;
    int64_t height = fitTile(rows, kVectors);
    int64_t vectors = llvm::bit_floor<uint64_t>(kVectors / height);
    return {height, kernel.fitLanes(vectors * kernel.getMaxLanes(), columns)};
  }
  if (sum.isInteger())
    return {fitTile(rows, machine.has("thumb2") ? 2 : 1), fitTile(columns, 2)};
  if (!machine.has(sum.isF32() ? "vfp2sp" : "fp64"))
    return {1, 1};
  // The FPU holds 32 floats, or 16 doubles.
  return {fitTile(rows, sum.isF32() ? 4 : 2),
          fitTile(columns, rows == 1 ? 8 : 4)};
}

ContractionSchedule cpu::selectSmallProduct(Kernel &kernel) {
  std::optional<Contraction> form = matchProduct(kernel);
  if (!form)
    return nullptr;
  auto get = [&](StringRef microkernel, int64_t rows, int64_t columns) {
    return ContractionSchedule::get(kernel.b.getContext(), microkernel, rows,
                                    columns, rows, columns,
                                    *getStaticSize(*form, form->depth),
                                    /*columns_outer=*/false);
  };
  if (kernel::UnpackOp weights = findPackedWeights(kernel, *form))
    if (std::optional<ByteTile> tile =
            ByteTile::choose(*form, kernel.b.processor, getFormat(weights)))
      return get(tile->getName(), tile->rows, tile->columns);
  auto [rows, columns] = choosePlainTile(kernel, *form);
  return get(kPlainMicrokernel, rows, columns);
}

LogicalResult cpu::emitSmallProduct(Kernel &kernel,
                                    ContractionSchedule schedule) {
  std::optional<Contraction> form = matchProduct(kernel);
  if (!form)
    return kernel.body.refuseSchedule()
           << "its reduction is not a product of static sizes";
  int64_t rows = schedule.getTileM(), columns = schedule.getTileN();
  if (schedule.getMicrokernel() == kPlainMicrokernel) {
    ProductEmitter(kernel, *form).emitPlain(rows, columns);
    return success();
  }
  kernel::UnpackOp weights = findPackedWeights(kernel, *form);
  for (const ByteTile &tile :
       ByteTile::list(form->getTypes(), kernel.b.processor)) {
    if (!weights || tile.getName() != schedule.getMicrokernel() ||
        tile.rows != rows || tile.columns != columns ||
        getFormat(weights).width != columns ||
        getFormat(weights).group != tile.group)
      continue;
    ProductEmitter(kernel, *form).emitBytes(tile, weights);
    return success();
  }
  return kernel.body.refuseSchedule()
         << "no microkernel of that name and tile reads its weights";
}

int64_t cpu::chooseSmallWindow(int64_t width, const Processor &processor) {
  // Each pixel's sum takes a register, beside a row of weights and addresses.
  int64_t most = processor.machine.has("thumb2") ? 5 : 3;
  // The pixels that are left over go one by one, in a second copy of the code.
  for (int64_t count = most; count > 1; --count)
    if (width % count == 0)
      return count;
  return std::clamp<int64_t>(width, 1, most - 1);
}
