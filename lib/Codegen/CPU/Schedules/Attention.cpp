//===- Attention.cpp - Attention in memory linear in the length -----------===//
//
// A task makes the outputs of a block of queries, in one head.
//
//   for each block of keys:
//     copy its keys and its values to panels
//     for each strip of queries, as high as a register tile:
//       multiply the queries by the keys
//       update the running softmax, which gives the weights
//       fade the strip's outputs, and add its weights times the values
//   divide each output by its sum, and run the epilogue
//
// A strip skips a block if the mask makes all its weights exactly 0, whatever
// the scores. That is found when the kernel runs, so it covers causal masks,
// padding and sliding windows, however they are made.
//
//===----------------------------------------------------------------------===//

#include "ProductLoops.h"
#include "RunningSoftmax.h"

#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"

using namespace mlir;
using namespace mlir::tfimp;
using namespace mlir::tfimp::cpu;

static constexpr int64_t kBlockKeys = 128;
/// Copying the keys and values costs about as much as four queries do.
static constexpr int64_t kMaxBlockQueries = 256, kMinBlockQueries = 64;
static constexpr int64_t kMinTasks = 8;
/// Each query may take a general register for its address.
static constexpr int64_t kMaxTileRows = 12, kMaxTileVectors = 4;
static constexpr int64_t kUnrolledSteps = 4;

namespace {

class AttentionEmitter {
public:
  AttentionEmitter(const Attention &form, AttentionSchedule schedule,
                   const ProductLoops &scores, const ProductLoops &output);
  void emit();

private:
  void emitTask(const Index &head, const Span &queries);
  void copyPanels();
  void emitStrip(const Span &queries);
  using RowReader = function_ref<Value(int64_t, const Span &)>;
  Values multiply(ProductLoops &product, int64_t rows, const Index &depth,
                  RowReader readRow, Value panels, const Index &start);
  void multiplyKeys(const Span &queries);
  void multiplyValues(const Span &queries);
  void finish(const Span &queries);

  Value sumSquares(const Index &count, const Index &length,
                   function_ref<Value(const Index &, const Index &)> read);
  Value boundKeys();
  Value boundScores(const Index &query, Value keyBound);

  Kernel &kernel;
  KernelBuilder &b;
  const Attention &form;
  AttentionSchedule schedule;
  ProductLoops scores, output;
  RegisterTile tile;
  Index numKeys;
  /// The steps of a panel of keys and of one of values, and how many panels the
  /// values have.
  int64_t keySteps, valueSteps, numValuePanels;

  /// The state of the task being emitted.
  std::optional<RunningSoftmax> softmax;
  Value keyPanels, valuePanels, outputs;
};

} // namespace

AttentionEmitter::AttentionEmitter(const Attention &form,
                                   AttentionSchedule schedule,
                                   const ProductLoops &scores,
                                   const ProductLoops &output)
    : kernel(output.kernel), b(output.b), form(form), schedule(schedule),
      scores(scores), output(output), tile(output.tile),
      numKeys(output.innerSize),
      keySteps(
          llvm::divideCeil(scores.innerSize.constant, tile.getDepthGroup())),
      valueSteps(llvm::divideCeil(schedule.getBlockN(), tile.getDepthGroup())),
      numValuePanels(
          llvm::divideCeil(output.numColumns.constant, tile.getWidth())) {
  // Both right operands are copied, whatever they are.
  this->scores.packed = this->output.packed = nullptr;
  this->scores.decodesPanels = this->output.decodesPanels = false;
}

void AttentionEmitter::emit() {
  int64_t blockQueries = schedule.getBlockM();
  Indices counts = {output.getSize(output.form.batch),
                    b.ceilDiv(output.numRows, blockQueries)};
  Index cost = b.mul(b.min(output.numRows, blockQueries),
                     b.ceilDiv(numKeys, tile.lanes)) *
               (scores.innerSize + output.numColumns).constant;
  auto allocate = [&] {
    Type type = tile.microkernel->getPanelType(b);
    int64_t width = numValuePanels * tile.getWidth();
    keyPanels = b.allocate(type, keySteps * schedule.getBlockN());
    valuePanels = b.allocate(type, valueSteps * width);
    outputs = b.allocate(b.getF32Type(), blockQueries * width);
  };
  b.distribute(
      b.product(counts), cost,
      [&](const Index &task) {
        Indices numbers = b.delinearize(task, counts);
        Index first = numbers[1] * blockQueries;
        emitTask(numbers[0],
                 {first, b.min(output.numRows - first, blockQueries)});
      },
      allocate);
}

void AttentionEmitter::emitTask(const Index &head, const Span &queries) {
  output.setLoops(output.form.batch, head);
  output.setLoops(output.form.rows, queries.start);
  softmax.emplace(kernel, form, schedule, output.loops);
  softmax->reset(queries.count);
  b.repeatVectors(queries.count * (numValuePanels * tile.getWidth()),
                  tile.lanes,
                  [&](const Index &at) { b.store(b.getF32(0), outputs, at); });

  SmallVector<int64_t> heights = listStripHeights(output.numRows, tile.rows);
  int64_t blockKeys = schedule.getBlockN();
  bool maySkip = form.hasMask && form.isMonotonic &&
                 b.getBounds(numKeys).max > blockKeys && !kernel.needsScalars();
  b.repeat(b.ceilDiv(numKeys, blockKeys), [&](const Index &block) {
    Index first = block * blockKeys;
    bool isWhole = numKeys.getDivisor() % blockKeys == 0;
    softmax->keys = {first,
                     isWhole ? blockKeys : b.min(numKeys - first, blockKeys)};
    copyPanels();
    // Nothing vanishes beside the logits of no earlier block.
    Value isTested = maySkip ? b.isInRange(0, block) : b.getBool(false);
    Value keyBound = b.choose(
        isTested, [&] { return Values{boundKeys()}; },
        [&] { return Values{b.getF32(0)}; })[0];
    auto visitStrip = [&](const Span &strip) {
      auto bound = [&](const Index &query) {
        return boundScores(query, keyBound);
      };
      Value isMasked = b.choose(
          isTested, [&] { return Values{softmax->isMasked(strip, bound)}; },
          [&] { return Values{b.getBool(false)}; })[0];
      b.when(b.createOrFold<arith::XOrIOp>(isMasked, b.getBool(true)),
             [&] { emitStrip(strip); });
    };
    Index done;
    for (int64_t height : heights) {
      Index count = b.floorDiv(queries.count - done, height);
      b.repeat(count, [&](const Index &number) {
        visitStrip({done + number * height, height});
      });
      done = done + count * height;
    }
  });
  finish(queries);
}

void AttentionEmitter::copyPanels() {
  int64_t width = tile.getWidth();
  const Span &keys = softmax->keys;
  // A view on the way may have moved the keys, or spread one over all.
  scores.loops = softmax->locateScore(0, 0);
  Index first = b.linearize(pick(scores.loops, scores.form.columns),
                            pick(scores.loopSizes, scores.form.columns));
  Index second =
      b.linearize(pick(softmax->locateScore(0, 1), scores.form.columns),
                  pick(scores.loopSizes, scores.form.columns));
  scores.viewColumns({first, keys.count}, second - first);
  b.repeat(b.ceilDiv(keys.count, width), [&](const Index &panel) {
    scores.packSlab({{0, 1}, {0, scores.innerSize}},
                    {panel * width, b.min(keys.count - panel * width, width)},
                    keySteps, keyPanels, panel * (keySteps * width));
  });
  b.repeat(numValuePanels, [&](const Index &panel) {
    Index count = b.min(output.numColumns - panel * width, width);
    output.packSlab({{0, 1}, keys}, {panel * width, count}, valueSteps,
                    valuePanels, panel * (valueSteps * width));
  });
}

//===----------------------------------------------------------------------===//
// Strips
//===----------------------------------------------------------------------===//

void AttentionEmitter::emitStrip(const Span &queries) {
  multiplyKeys(queries);
  softmax->update(queries);
  multiplyValues(queries);
}

/// Returns a register tile: `rows` rows by the panel at `start`.
Values AttentionEmitter::multiply(ProductLoops &product, int64_t rows,
                                  const Index &depth, RowReader readRow,
                                  Value panels, const Index &start) {
  int64_t group = tile.getDepthGroup();
  auto step = [&](const Index &number, const Index &size, ValueRange sums) {
    Values vectors =
        llvm::map_to_vector(llvm::seq(tile.vectors), [&](int64_t at) {
          return product.loadGroups(panels, start + number * tile.getWidth() +
                                                at * tile.lanes);
        });
    auto read = [&](int64_t row) {
      return readRow(row, {number * group, size});
    };
    return tile.microkernel->step(b, {product.types, read, vectors}, sums);
  };
  Index steps = b.floorDiv(depth, group);
  Index rounds = b.floorDiv(steps, kUnrolledSteps);
  // With no loop around a step, LLVM would hoist all of a panel, and spill.
  if (rounds == 1)
    rounds = 0;
  Values sums =
      b.repeat(rounds, Values(rows * tile.vectors, b.getF32(0)),
               [&](const Index &round, Values current) {
                 for (int64_t at : llvm::seq(kUnrolledSteps))
                   current = step(round * kUnrolledSteps + at, group, current);
                 return current;
               });
  Index done = rounds * kUnrolledSteps, rest = depth - steps * group;
  sums = b.repeat(steps - done, sums, [&](const Index &at, ValueRange current) {
    return step(done + at, group, current);
  });
  return b.choose(
      b.isInRange(0, rest), [&] { return step(steps, rest, sums); },
      [&] { return sums; });
}

void AttentionEmitter::multiplyKeys(const Span &queries) {
  int64_t rows = queries.count.constant, width = tile.getWidth();
  auto iterations = llvm::map_to_vector(llvm::seq(rows), [&](int64_t row) {
    return softmax->locateScore(queries.start + row, 0);
  });
  auto readQuery = [&](int64_t row, const Span &step) {
    return scores.readLhs(iterations[row], step);
  };
  b.repeat(b.ceilDiv(softmax->keys.count, width), [&](const Index &panel) {
    KernelBuilder::LaneScope scope(b, tile.lanes);
    Values sums = multiply(scores, rows, scores.innerSize, readQuery, keyPanels,
                           panel * (keySteps * width));
    for (auto [number, sum] : llvm::enumerate(sums))
      b.store(sum, softmax->scores,
              panel * width + number / tile.vectors * schedule.getBlockN() +
                  number % tile.vectors * tile.lanes + b.getLane());
  });
}

void AttentionEmitter::multiplyValues(const Span &queries) {
  int64_t width = tile.getWidth();
  Type type = getElementTypeOrSelf(softmax->weights);
  auto readWeights = [&](int64_t row, const Span &step) {
    return output.readGroup(
        step,
        [&](const Index &key) {
          return b.load(softmax->weights, key + row * schedule.getBlockN(),
                        type);
        },
        /*mayLookBack=*/false);
  };
  b.repeat(numValuePanels, [&](const Index &panel) {
    KernelBuilder::LaneScope scope(b, tile.lanes);
    Values sums =
        multiply(output, queries.count.constant, softmax->keys.count,
                 readWeights, valuePanels, panel * (valueSteps * width));
    for (auto [number, sum] : llvm::enumerate(sums)) {
      int64_t row = number / tile.vectors;
      Index offset = ((queries.start + row) * numValuePanels + panel) * width +
                     number % tile.vectors * tile.lanes + b.getLane();
      Value earlier = b.load(outputs, offset, b.getF32Type());
      b.store(vector::FMAOp::create(b, earlier, b.vary(softmax->loadFade(row)),
                                    sum),
              outputs, offset);
    }
  });
}

void AttentionEmitter::finish(const Span &queries) {
  int64_t width = numValuePanels * tile.getWidth();
  b.repeat(queries.count, [&](const Index &query) {
    Value normalizer = softmax->loadNormalizer(query);
    b.repeatVectors(
        output.numColumns, kernel.pickLanes(output.numColumns),
        [&](const Index &column) {
          Value sum = b.load(outputs, query * width + column, b.getF32Type());
          kernel.finishSum(form.output.op->getResult(0),
                           arith::MulFOp::create(b, sum, b.vary(normalizer)),
                           output.locate(queries.start + query, column));
        });
  });
}

//===----------------------------------------------------------------------===//
// Bounds on the scores
//===----------------------------------------------------------------------===//

/// Sums over `count` vectors of `length` elements.
Value AttentionEmitter::sumSquares(
    const Index &count, const Index &length,
    function_ref<Value(const Index &, const Index &)> read) {
  KernelBuilder::LaneScope scope(b, kernel.pickLanes(length, kMaxTileVectors));
  Values total =
      b.repeat(count, b.getF32(0), [&](const Index &row, ValueRange start) {
        return b.repeatVectors(
            length, b.getNumLanes(), start,
            [&](const Index &column, ValueRange sum) -> Values {
              Value x = b.vary(read(row, column));
              if (x.getType() != sum[0].getType())
                x = arith::ExtFOp::create(b, sum[0].getType(), x);
              Value next = b.add(sum[0], arith::MulFOp::create(b, x, x));
              return {b.whereOn(next, sum[0])};
            });
      });
  return b.joinLanes(total[0], [&](Value x, Value y) { return b.add(x, y); });
}

/// Returns at least the squared length of each key of the block. That is not a
/// number unless all the values are finite, since 0 times infinity is not 0.
Value AttentionEmitter::boundKeys() {
  const Span &keys = softmax->keys;
  Value keyEnergy = sumSquares(keys.count, scores.innerSize,
                               [&](const Index &key, const Index &at) {
                                 Indices loops = softmax->locateScore(0, key);
                                 loops[scores.innerDepth.back()] = at;
                                 return kernel.read(*scores.form.rhs, loops);
                               });
  Value valueEnergy = sumSquares(
      keys.count, output.numColumns, [&](const Index &key, const Index &at) {
        output.setLoops(output.form.depth, keys.start + key);
        output.setLoops(output.form.columns, at);
        return kernel.read(*output.form.rhs, output.loops);
      });
  return b.add(keyEnergy, arith::MulFOp::create(b, valueEnergy, b.getF32(0)));
}

/// Returns more than any score of `query`, by Cauchy and Schwarz. The margin is
/// for rounding, and for squares that underflow.
Value AttentionEmitter::boundScores(const Index &query, Value keyBound) {
  Value energy =
      sumSquares(1, scores.innerSize, [&](const Index &, const Index &at) {
        Indices loops = softmax->locateScore(query, 0);
        loops[scores.innerDepth.back()] = at;
        return kernel.read(*scores.form.lhs, loops);
      });
  Value margin = b.getF32(0x1p-100F);
  Value product =
      arith::MulFOp::create(b, b.add(energy, margin), b.add(keyBound, margin));
  return arith::MulFOp::create(
      b, math::SqrtOp::create(b, b.add(product, margin)), b.getF32(1.01F));
}

//===----------------------------------------------------------------------===//
// The schedule
//===----------------------------------------------------------------------===//

AttentionSchedule cpu::selectAttention(Kernel &kernel) {
  std::optional<Attention> form = Attention::of(kernel.body);
  std::optional<ProductLoops> product =
      form ? ProductLoops::choose(kernel, form->output) : std::nullopt;
  if (!product)
    return nullptr;
  KernelBuilder &b = kernel.b;
  const Microkernel *microkernel = product->tile.microkernel;
  int64_t lanes = product->tile.lanes;
  int64_t vectors = splitEvenly(b.ceilDiv(product->numColumns, lanes),
                                b.processor.numVectorRegisters / 8);
  // Keys are many, so their tiles should not be held up by loads.
  vectors = std::clamp<int64_t>(vectors, 2, kMaxTileVectors);
  int64_t rows = kMaxTileRows;
  while (microkernel->countRegisters(rows, vectors) >
         b.processor.numVectorRegisters)
    --rows;
  rows = splitEvenly(product->numRows, rows);

  int64_t maxQueries = kMaxBlockQueries;
  Index heads = product->getSize(product->form.batch);
  while (maxQueries > kMinBlockQueries && product->numRows.getConstant() &&
         b.getBounds(heads).max <
             llvm::divideCeilSigned(
                 kMinTasks * maxQueries,
                 std::max<int64_t>(product->numRows.constant, 1)))
    maxQueries /= 2;
  int64_t width = vectors * lanes;
  return AttentionSchedule::get(
      b.getContext(), microkernel->getName(), rows, width,
      llvm::alignTo(splitEvenly(product->numRows, maxQueries), rows),
      llvm::alignTo(std::clamp<int64_t>(b.getBounds(product->innerSize).max, 1,
                                        kBlockKeys),
                    width));
}

LogicalResult cpu::emitAttention(Kernel &kernel, AttentionSchedule schedule) {
  std::optional<Attention> form = Attention::of(kernel.body);
  if (!form)
    return kernel.body.refuseSchedule()
           << "its stages are not the scores and the softmax of an attention";
  auto tiles = ContractionSchedule::get(
      kernel.b.getContext(), schedule.getMicrokernel(), schedule.getTileM(),
      schedule.getTileN(), schedule.getTileM(), schedule.getTileN(),
      /*block_k=*/1, /*columns_outer=*/false);
  FailureOr<ProductLoops> output =
      ProductLoops::of(kernel, form->output, tiles);
  if (failed(output))
    return failure();
  FailureOr<ProductLoops> scores =
      ProductLoops::of(kernel, form->scores, tiles);
  if (failed(scores))
    return failure();
  AttentionEmitter(*form, schedule, *scores, *output).emit();
  return success();
}
