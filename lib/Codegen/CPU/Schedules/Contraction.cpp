//===- Contraction.cpp - Matrix products and convolutions -----------------===//
//
// The result is M rows by N columns, each a sum over a depth of K. The right
// operand is read in panels, each as wide as a register tile. A task makes one
// cache block: some rows of a group of panels. A strip is the rows of one
// register tile, and a slab is the block's part of the depth. Weights that are
// packed for wider vectors hold several such panels side by side.
//
//   for each slab of the depth:
//     copy the slab of the panel to scratch, unless it is a packed weight
//     for each strip of the block, as high as a register tile:
//       for each panel of the group:
//         add the slab's products to the tile's sums, which wait in scratch
//       after the last slab, run the epilogue along each row of the strip
//
// With few rows, narrow weights are widened in registers and not copied.
// A short epilogue runs on the registers instead. A tile that overhangs the
// result computes columns that the epilogue leaves out, or repeats rows.
//
//===----------------------------------------------------------------------===//

#include "../Microkernels/FoldedTile.h"
#include "PairedRows.h"

#include "llvm/Support/SaveAndRestore.h"

using namespace mlir;
using namespace mlir::tfimp;
using namespace mlir::tfimp::cpu;

/// With more strips than this, the last is not worth code of its own.
static constexpr int64_t kMaxStripsToTrim = 64;
/// The steps along the depth in one iteration of the inner loop.
static constexpr int64_t kUnrolledSteps = 4;
/// One row waits for its weights, and a core's prefetcher keeps up best with a
/// loop of so few loads.
static constexpr int64_t kMaxStreamedLoads = 8;
/// The independent sums that keep a core's pipelines full.
static constexpr int64_t kMinChains = 8;
/// If the number of rows is dynamic, up to so many widen weights in registers.
static constexpr int64_t kMaxDecodingRows = 2;
/// The longest epilogue that is repeated for each register of a tile.
static constexpr int64_t kMaxUnrolledEpilogue = 8;
/// The same beside a dot product, which leaves the epilogue more of the time.
static constexpr int64_t kMaxNarrowEpilogue = 48;
/// A longer one works on so many rows at once to hide its latency, or with few
/// rows on so many registers of each.
static constexpr int64_t kEpilogueRows = 6, kEpilogueVectors = 2;

namespace {

/// The rows that a register tile spans.
struct Strip {
  /// Its number in the block.
  Index number;
  Index firstRow;
  /// The iteration of each row.
  SmallVector<Indices> loops;
  /// Where its sums wait.
  Index offset;
};

class ContractionEmitter : ProductLoops {
public:
  ContractionEmitter(const ProductLoops &product, ContractionSchedule schedule);

  /// Emits the whole contraction, in parallel.
  void emit();
  /// Emits only `rows`, which are one cache block.
  void emitRows(const Span &rows);
  /// Emits only the row of the image to which the layer is confined.
  void emitImageRow();

private:
  void allocate();
  bool isBatchInRows();
  Span getBlockRows(const Index &number);
  Index orderTasks(const Index &task, ArrayRef<Index> counts);
  void emitTask(const Index &group, const Span &rows);
  void emitSlab(const Span &rows);
  void emitStrips(const Span &rows, ArrayRef<int64_t> heights);
  void emitStrip(const Strip &strip);
  void emitTile(const Strip &strip, const Index &number);
  Values multiplyTile(const Strip &strip, const Index &number);
  Index getSlabStart(const Index &panel, int64_t partStride);
  void prefetchWeights(const Strip &strip, const Index &number,
                       const Index &step, int64_t count);
  Values multiplySlab(const Strip &strip, const Index &number);
  Values multiplyStep(const Strip &strip, const Span &step, const Index &offset,
                      ValueRange sums);
  std::optional<FoldedTile> fold(const Strip &strip);
  void finishStrip(const Strip &strip);

  Span getSpan(const Index &number, int64_t size, const Index &total) {
    bool isWhole = total.getDivisor() % size == 0 && total.getConstant() != 0;
    return {number * size, isWhole ? size : b.min(total - number * size, size)};
  }
  /// Returns how many sums `bytes` hold.
  int64_t countSums(int64_t bytes) const {
    return bytes * 8 / types.sum.getIntOrFloatBitWidth();
  }
  /// Returns the steps of one run of the inner depth in a slab.
  int64_t getInnerSteps() const {
    return llvm::divideCeil(slabInner, tile.getDepthGroup());
  }
  int64_t getGroupWidth() const { return groupPanels * tile.getWidth(); }
  Value isLastSlab() { return b.isInRange(numSlabs - 1 - slabNumber, 1); }
  void finish(Value sum, const Index &row, const Index &column) {
    kernel.finishSum(form.op->getResult(0), sum,
                     locate(row, columns.start + column));
  }

  ContractionSchedule schedule;
  /// A cache block, in register tiles and in the two parts of the depth.
  int64_t groupPanels, blockStrips, slabOuter = 1, slabInner = 1;
  Index numPanels, numGroups, innerSlabs, numSlabs;
  bool finishesInRegisters = false;
  /// Whether the last strip moves back to be whole.
  bool overlapsStrips = false;

  /// The state of the task being emitted.
  Index batch, firstPanel, slabNumber;
  Span columns;
  Slab slab;
  Value sumBuffer, panelBuffer;
  std::optional<PairedRows> paired;
  bool decodesInRegisters = false;
};

} // namespace

ContractionEmitter::ContractionEmitter(const ProductLoops &product,
                                       ContractionSchedule schedule)
    : ProductLoops(product), schedule(schedule),
      groupPanels(schedule.getBlockN() / schedule.getTileN()),
      blockStrips(schedule.getBlockM() / schedule.getTileM()) {
  slabInner = splitEvenly(innerSize, schedule.getBlockK());
  // Only the last slab may end with an incomplete group, or nibble of a byte.
  if (innerSize != slabInner)
    slabInner = llvm::alignTo(
        slabInner, tile.getDepthGroup() * (decodesPanels ? kUnrolledSteps : 1));
  slabOuter = splitEvenly(outerSize, schedule.getBlockK() / slabInner);
  // An empty depth still has a slab, for the sake of the epilogue.
  innerSlabs = b.max(b.ceilDiv(innerSize, slabInner), 1);
  numSlabs = b.mul(b.max(b.ceilDiv(outerSize, slabOuter), 1), innerSlabs);

  numPanels = b.ceilDiv(numColumns, tile.getWidth());
  numGroups = b.ceilDiv(numPanels, groupPanels);
  int64_t maxCost =
      tile.getDepthGroup() > 1 ? kMaxNarrowEpilogue : kMaxUnrolledEpilogue;
  finishesInRegisters =
      kernel.getEpilogueCost(form.op->getResult(0)) <= maxCost &&
      numColumns.getDivisor() % tile.getWidth() == 0 && !kernel.needsScalars();
}

//===----------------------------------------------------------------------===//
// Tasks
//===----------------------------------------------------------------------===//

void ContractionEmitter::allocate() {
  int64_t waiting = numSlabs == 1 ? 1 : blockStrips;
  sumBuffer = b.allocate(types.sum, waiting * tile.rows * getGroupWidth());
  panelBuffer = packed
                    ? kernel.getBuffer(packed)
                    : b.allocate(tile.microkernel->getPanelType(b),
                                 slabOuter * getInnerSteps() * tile.getWidth());
  if (tile.isPaired())
    paired.emplace(static_cast<ProductLoops &>(*this), schedule.getBlockM());
}

/// Tells whether each row of the result holds all of the batch, as it does the
/// groups of a convolution, and all the weights stay in cache. A block of rows
/// had then better go through the whole batch, and be fetched only once.
bool ContractionEmitter::isBatchInRows() {
  AffineMap map = form.op.getIndexingMapsArray().back();
  auto getAxis = [&](unsigned loop) {
    return map.getResultPosition(b.getAffineDimExpr(loop));
  };
  Index weights =
      b.product({getSize(form.batch), outerSize, innerSize, numColumns});
  return !form.batch.empty() && !form.rows.empty() &&
         getAxis(form.batch.front()) > getAxis(form.rows.back()) &&
         b.getBounds(weights).max <= countSums(b.processor.l2Bytes);
}

/// A recurrent layer multiplies a few rows by the same weights again and again.
/// Going back and forth over them, it meets the part that is still in cache.
Index ContractionEmitter::orderTasks(const Index &task,
                                     ArrayRef<Index> counts) {
  if (!packed || numRows.getConstant().value_or(INT64_MAX) > tile.rows)
    return task;
  Index repeats = b.countRepeats(), total = b.product(counts);
  Value isForward = b.isInRange(repeats - b.floorDiv(repeats, 2) * 2, 1);
  Value forward = b.materialize(task), back = b.materialize(total - 1 - task);
  return b.getIndex(b.createOrFold<arith::SelectOp>(isForward, forward, back),
                    b.getBounds(task));
}

/// If the last block would be short, the blocks share the strips evenly, so
/// that their threads finish together.
Span ContractionEmitter::getBlockRows(const Index &number) {
  int64_t strips = llvm::divideCeil(numRows.constant, tile.rows);
  int64_t blocks = llvm::divideCeil(strips, blockStrips);
  if (!numRows.getConstant() || blocks * blockStrips - strips < 2)
    return getSpan(number, blockStrips * tile.rows, numRows);
  Index start = b.floorDiv(number * strips, blocks) * tile.rows;
  Index end = b.floorDiv((number + 1) * strips, blocks) * tile.rows;
  return {start, b.min(b.min(end, numRows) - start, blockStrips * tile.rows)};
}

void ContractionEmitter::emit() {
  Index numStrips = b.ceilDiv(numRows, tile.rows);
  // Two strips might not agree on whether a row is safe to pair.
  overlapsStrips =
      numStrips.getConstant() > kMaxStripsToTrim && !tile.isPaired();
  int64_t blockRows = blockStrips * tile.rows;
  Indices counts = {getSize(form.batch), b.ceilDiv(numRows, blockRows),
                    numGroups};
  std::array<unsigned, 3> order = {0, 1, 2};
  if (schedule.getColumnsOuter())
    order = {0, 2, 1};
  else if (isBatchInRows())
    order = {1, 0, 2};
  Index steps = b.mul(outerSize, b.ceilDiv(innerSize, tile.getDepthGroup()));
  Index cost = b.mul(steps + kernel.getCost(), b.min(numRows, blockRows)) *
               (groupPanels * tile.vectors);

  b.distribute(
      b.product(counts), cost,
      [&](const Index &task) {
        Indices numbers(counts.size());
        place(numbers, order,
              b.delinearize(orderTasks(task, counts), pick(counts, order)));
        batch = numbers[0];
        Span rows = getBlockRows(numbers[1]);
        if (paired) {
          paired->setBlock(rows);
          b.fillScratch(b.mul(numbers[1], counts[0]) + batch,
                        [&] { paired->scale(batch); });
        }
        fetchNextBlock(schedule, rows, numbers[2]);
        emitTask(numbers[2], rows);
      },
      [&] {
        allocate();
        kernel.lookahead.allocate();
      });
}

void ContractionEmitter::emitRows(const Span &rows) {
  allocate();
  b.repeat(getSize(form.batch), [&](const Index &number) {
    batch = number;
    if (paired) {
      paired->setBlock(rows);
      paired->scale(batch);
    }
    b.repeat(numGroups, [&](const Index &group) { emitTask(group, rows); });
  });
}

void ContractionEmitter::emitImageRow() {
  Index first = b.linearize(kernel.layer.locate(Indices(form.rows.size())),
                            pick(loopSizes, form.rows));
  int64_t blockRows = schedule.getBlockM();
  b.repeat(b.ceilDiv(numRows, blockRows), [&](const Index &block) {
    Span rows = getSpan(block, blockRows, numRows);
    emitRows({first + rows.start, rows.count});
  });
}

void ContractionEmitter::emitTask(const Index &group, const Span &rows) {
  setLoops(form.batch, batch);
  firstPanel = group * groupPanels;
  columns = getSpan(group, getGroupWidth(), numColumns);
  b.repeat(numSlabs, [&](const Index &number) {
    Index outer = b.floorDiv(number, innerSlabs);
    Index inner = innerSlabs == 1 ? 0 : number - b.mul(outer, innerSlabs);
    slabNumber = number;
    slab = {
        {outer * slabOuter, b.min(outerSize - outer * slabOuter, slabOuter)},
        {inner * slabInner, b.min(innerSize - inner * slabInner, slabInner)}};
    if (innerSize.getDivisor() % slabInner == 0 && innerSize.getConstant() > 0)
      slab.inner.count = slabInner;
    emitSlab(rows);
  });
}

//===----------------------------------------------------------------------===//
// Tiles
//===----------------------------------------------------------------------===//

void ContractionEmitter::emitSlab(const Span &rows) {
  SmallVector<int64_t> heights =
      listStripHeights(overlapsStrips ? tile.rows : numRows, tile.rows);
  auto readPanel = [&] {
    if (!packed)
      packSlab(slab, columns, getInnerSteps(), panelBuffer);
    emitStrips(rows, heights);
    return Values();
  };
  if (!decodesPanels) {
    readPanel();
    return;
  }

  // One strip would read a copy only once. The scales of a panel that overhangs
  // do not exist, so that one is copied with masks.
  int64_t maxRows =
      numRows.getConstant() ? tile.rows : std::min(tile.rows, kMaxDecodingRows);
  auto decode = [&] {
    llvm::SaveAndRestore mode(decodesInRegisters, true);
    emitStrips(rows, llvm::filter_to_vector(heights, [&](int64_t height) {
                 return height <= maxRows;
               }));
    return Values();
  };
  b.choose(b.createOrFold<arith::AndIOp>(
               b.isInRange(numRows, maxRows + 1),
               b.isInRange(tile.getWidth() - 1, columns.count)),
           decode, readPanel);
}

void ContractionEmitter::emitStrips(const Span &rows,
                                    ArrayRef<int64_t> heights) {
  Index doneRows, doneStrips;
  for (int64_t height : heights) {
    Index count = overlapsStrips ? b.ceilDiv(rows.count, height)
                                 : b.floorDiv(rows.count - doneRows, height);
    b.repeat(count, [&](const Index &number) {
      Index row = doneRows + number * height, first = rows.start + row;
      if (overlapsStrips)
        first = b.min(first, numRows - height);
      emitStrip({doneStrips + number, first, listRows(first, height),
                 numSlabs == 1 ? 0 : row * getGroupWidth()});
    });
    doneRows = doneRows + count * height;
    doneStrips = doneStrips + count;
  }
}

void ContractionEmitter::emitStrip(const Strip &strip) {
  b.repeat(b.ceilDiv(columns.count, tile.getWidth()),
           [&](const Index &number) { emitTile(strip, number); });
  if (finishesInRegisters)
    return;
  b.when(isLastSlab(), [&] { finishStrip(strip); });
}

void ContractionEmitter::emitTile(const Strip &strip, const Index &number) {
  Index firstColumn = number * tile.getWidth();
  kernel.lookahead.advance(std::ssize(strip.loops) * tile.getWidth() *
                           slabOuter * slabInner);
  // The epilogue's memory arrives while the products are made.
  b.when(isLastSlab(), [&] {
    for (int64_t row : llvm::seq(strip.loops.size()))
      kernel.prefetch(form.op->getResult(0),
                      locate(strip.firstRow + row, columns.start + firstColumn),
                      tile.getWidth());
  });

  KernelBuilder::LaneScope scope(b, tile.lanes);
  int64_t numSums = strip.loops.size() * tile.vectors;
  auto getColumn = [&](int64_t sum) {
    return firstColumn + sum % tile.vectors * tile.lanes + b.getLane();
  };
  auto getOffset = [&](int64_t sum) {
    return strip.offset + sum / tile.vectors * getGroupWidth() + getColumn(sum);
  };
  // Each slab starts afresh, to bound the rounding error.
  Values partial = multiplyTile(strip, number);
  auto addEarlierSlabs = [&](int64_t sum) -> Value {
    return b.add(b.load(sumBuffer, getOffset(sum), types.sum), partial[sum]);
  };
  Values sums = b.choose(
      b.isInRange(slabNumber, 1), [&] { return partial; },
      [&] { return llvm::map_to_vector(llvm::seq(numSums), addEarlierSlabs); });
  b.choose(
      finishesInRegisters ? isLastSlab() : b.getBool(false),
      [&] {
        for (auto [sum, value] : llvm::enumerate(sums))
          finish(value, strip.firstRow + sum / tile.vectors, getColumn(sum));
        return Values();
      },
      [&] {
        for (auto [sum, value] : llvm::enumerate(sums))
          b.store(value, sumBuffer, getOffset(sum));
        return Values();
      });
}

/// Returns the sums of the slab, for the tile `number` of `strip`.
Values ContractionEmitter::multiplyTile(const Strip &strip,
                                        const Index &number) {
  auto multiply = [&] { return multiplySlab(strip, number); };
  if (!paired || !paired->paysFor(strip.loops.size()))
    return multiply();
  PairedTile part{{strip.firstRow, std::ssize(strip.loops)},
                  b.mul(batch, numPanels) + firstPanel + number};
  auto prefetch = [&](const Index &step, int64_t count) {
    prefetchWeights(strip, number, step, count);
  };
  return b.choose(
      paired->isSafe(part),
      [&] {
        return paired->multiply(part, slabNumber, numSlabs.constant, prefetch);
      },
      multiply);
}

/// Returns the group of the right operand at which the slab of `panel` starts.
/// The panels that lie side by side in packed weights are `partStride` apart.
Index ContractionEmitter::getSlabStart(const Index &panel, int64_t partStride) {
  if (!packed)
    return 0;
  // A slab has several outer steps only if it has all the inner ones.
  int64_t group = tile.getDepthGroup();
  Index whole = b.floorDiv(panel, panelParts);
  Index step = b.linearize(
      {batch, whole, slab.outer.start, b.floorDiv(slab.inner.start, group)},
      {0, b.ceilDiv(numPanels, panelParts), outerSize,
       b.ceilDiv(innerSize, group)});
  return step * getPanelWidth() + (panel - whole * panelParts) * partStride;
}

/// Each tile fetches its share of the weights that come after this task's. This
/// is the part of that share for `count` steps.
void ContractionEmitter::prefetchWeights(const Strip &strip,
                                         const Index &number, const Index &step,
                                         int64_t count) {
  if (!packed || blockStrips == 1)
    return;
  int64_t slabSteps = slabOuter * getInnerSteps();
  int64_t slabSize = slabSteps * tile.getWidth();
  // If the number of rows is dynamic, there are instructions enough for one
  // strip to fetch it all. With more strips, their addresses lie closer.
  int64_t fewest = numRows.getConstant() ? blockStrips : 1;
  int64_t mostShare = llvm::divideCeil(tile.getWidth(), fewest);
  Index strips =
      b.min(b.max(b.ceilDiv(numRows, tile.rows), fewest), blockStrips);
  Index share = b.min(b.ceilDiv(tile.getWidth(), strips), mostShare);
  Index next = getSlabStart(firstPanel, slabSize) +
               std::max(groupPanels, panelParts) * slabSize +
               b.mul((b.min(strip.number, strips - 1) * groupPanels + number) *
                             slabSteps +
                         step,
                     share);
  for (int64_t offset = 0; offset < count * mostShare;
       offset += countSums(b.processor.cacheLineBytes))
    b.prefetch(panelBuffer, (next + b.floorDiv(share * offset, mostShare)) *
                                tile.getDepthGroup());
}

Values ContractionEmitter::multiplySlab(const Strip &strip,
                                        const Index &number) {
  int64_t group = tile.getDepthGroup();
  Index slabStart = getSlabStart(firstPanel + number, tile.getWidth());

  // A small tile has several sets of sums, which take the steps in turn.
  std::optional<FoldedTile> folded = fold(strip);
  int64_t numSums =
      folded ? folded->getNumSums() : strip.loops.size() * tile.vectors;
  int64_t numSets = std::min<int64_t>(
      kUnrolledSteps,
      llvm::bit_floor<uint64_t>(std::max<int64_t>(kMinChains / numSums, 1)));
  Values sums(numSets * numSums, b.getZero(b.getVaryingType(types.sum)));
  // Takes `count` steps from the one numbered `inner` on, of `size` elements.
  auto multiply = [&](const Index &outer, const Index &inner, int64_t count,
                      const Index &size, Values current) {
    for (int64_t step : llvm::seq(count)) {
      auto set =
          MutableArrayRef(current).slice(step % numSets * numSums, numSums);
      Index row = outer * getInnerSteps() + inner + step;
      Span elements = {slab.inner.start + (inner + step) * group, size};
      llvm::copy(
          multiplyStep(strip, elements, slabStart + row * getPanelWidth(), set),
          set.begin());
    }
    return current;
  };

  Index wholeSteps = b.floorDiv(slab.inner.count, group);
  Index lastSize = slab.inner.count - wholeSteps * group;
  int64_t unrolled = kUnrolledSteps;
  if (strip.loops.size() == 1 && !decodesInRegisters)
    unrolled = std::clamp(kMaxStreamedLoads / tile.vectors, numSets, unrolled);
  // Weights of 4 bits need two steps for their shifts to be constant.
  if (b.processor.hoistsLoads())
    unrolled = std::max<int64_t>(numSets, decodesInRegisters ? 2 : 1);
  Index rounds = b.floorDiv(wholeSteps, unrolled);
  // With no loop around a step, LLVM would hoist all the weights, and spill.
  if (rounds == 1 && numSets == 1)
    rounds = 0;
  Index done = rounds * unrolled;
  auto multiplyRun = [&](const Index &outer, ValueRange start) {
    setLoops(outerDepth, slab.outer.start + outer);
    Values partial =
        b.repeat(rounds, start, [&](const Index &round, ValueRange current) {
          Index inner = round * unrolled;
          prefetchWeights(strip, number, outer * getInnerSteps() + inner,
                          unrolled);
          return multiply(outer, inner, unrolled, group, current);
        });
    partial = b.repeat(wholeSteps - done, partial,
                       [&](const Index &rest, ValueRange current) {
                         return multiply(outer, done + rest, 1, group, current);
                       });
    return b.choose(
        b.isInRange(0, lastSize),
        [&] { return multiply(outer, wholeSteps, 1, lastSize, partial); },
        [&] { return partial; });
  };
  sums = b.repeat(slab.outer.count, sums, multiplyRun);
  while (sums.size() > numSums) {
    Value last = sums.pop_back_val();
    Value &sum = sums[sums.size() % numSums];
    sum = b.add(sum, last);
  }
  return folded ? folded->unfold(sums) : sums;
}

std::optional<FoldedTile> ContractionEmitter::fold(const Strip &strip) {
  if (decodesInRegisters || !FoldedTile::suits(tile, numColumns, b.processor) ||
      strip.loops.size() % 2 != 0 || types.lhs != types.sum)
    return std::nullopt;
  return FoldedTile(b, *tile.microkernel, strip.loops.size(), tile.vectors);
}

Values ContractionEmitter::multiplyStep(const Strip &strip, const Span &step,
                                        const Index &offset, ValueRange sums) {
  Values vectors;
  for (int64_t column = 0; column < tile.getWidth(); column += tile.lanes) {
    if (decodesInRegisters)
      setLoops(form.columns, columns.start + column + b.getLane());
    vectors.push_back(decodesInRegisters
                          ? b.vary(readRhs(step))
                          : loadGroups(panelBuffer, offset + column));
  }
  auto readRow = [&](int64_t row) { return readLhs(strip.loops[row], step); };
  if (std::optional<FoldedTile> folded = fold(strip))
    return folded->step({types, readRow, vectors}, sums);
  return tile.microkernel->step(b, {types, readRow, vectors}, sums);
}

void ContractionEmitter::finishStrip(const Strip &strip) {
  // A few rows go together, and the last few move back to be as many.
  int64_t height = std::ssize(strip.loops);
  bool isLong =
      kernel.getEpilogueCost(form.op->getResult(0)) > kMaxUnrolledEpilogue;
  int64_t together =
      isLong && !kernel.needsScalars() ? splitEvenly(height, kEpilogueRows) : 1;
  // The widest vectors that need no mask, or else single registers.
  int64_t lanes =
      kernel.pickLanes(columns.count, together > 3 ? 1 : kEpilogueVectors);
  while (lanes > tile.lanes && columns.count.getDivisor() % lanes != 0)
    lanes /= 2;
  b.repeat(llvm::divideCeil(height, together), [&](const Index &number) {
    Index first = b.min(number * together, height - together);
    b.repeatVectors(columns.count, lanes, [&](const Index &column) {
      for (int64_t next : llvm::seq(together)) {
        Index row = first + next;
        Index offset = strip.offset + row * getGroupWidth() + column;
        finish(b.load(sumBuffer, offset, types.sum), strip.firstRow + row,
               column);
      }
    });
  });
}

LogicalResult cpu::emitContraction(Kernel &kernel,
                                   ContractionSchedule schedule) {
  std::optional<Contraction> form =
      Contraction::match(kernel.layer.anchor.getOwner());
  if (!form)
    return kernel.body.refuseSchedule() << "its reduction is not a product";
  FailureOr<ProductLoops> product = ProductLoops::of(kernel, *form, schedule);
  if (failed(product))
    return failure();
  ContractionEmitter emitter(*product, schedule);
  if (kernel.layer.row.empty())
    emitter.emit();
  else
    emitter.emitImageRow();
  return success();
}

void cpu::emitProductRows(const ProductLoops &product,
                          ContractionSchedule schedule, const Span &rows) {
  ContractionEmitter(product, schedule).emitRows(rows);
}
