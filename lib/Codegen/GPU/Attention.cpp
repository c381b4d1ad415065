//===- Attention.cpp - Attention with a running softmax -------------------===//
//
// A block makes the outputs of some queries, in one head. Each warp has 16 of
// them, and keeps their scores and outputs in registers.
//
//   copy the queries, and the first keys
//   for each step of the keys:
//     multiply the queries by the keys, while the values are copied
//     update the running softmax, which gives the weights
//     fade the outputs, and add the weights times the values, while the next
//         keys are copied
//   divide each output by its sum, and run the epilogue
//
// The scales, biases and masks are the model's own ops, which the evaluator
// emits for each score.
//
//===----------------------------------------------------------------------===//

#include "TFImport/Codegen/Analysis/Attention.h"
#include "Schedules.h"
#include "TFImport/Codegen/Emit/Softmax.h"
#include "TiledProduct.h"

#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"

#include <numbers>

using namespace mlir;
using namespace mlir::tfimp;
using namespace mlir::tfimp::cuda;

static constexpr int64_t kMaxQueries = 64;
/// With more than `kMaxKeys` channels, a warp has registers for half the keys.
static constexpr int64_t kMaxKeys = 64, kMaxChannels = 128;
/// Blocks that share their queries each compute the scores, which fewer
/// channels would not be worth.
static constexpr int64_t kMinSharedChannels = 32;

namespace {

/// What a block takes at a time.
struct BlockSizes {
  int64_t queries, keys, channels;
};

/// What a thread knows of one of its queries, after some of the keys.
struct RunningRow {
  /// The greatest logit, the thread's share of the sum, and its outputs.
  Value max, sum, outputs;
};

class AttentionEmitter {
public:
  AttentionEmitter(Kernel &kernel, const Attention &form);

  AttentionSchedule select(bool allowTF32);
  LogicalResult emit(AttentionSchedule schedule);

private:
  Position trace(Position position, ArrayRef<OpOperand *> path);
  Position locateWeight(const Index &query, const Index &key);
  Indices locateScore(const Indices &loops);

  SharedTile describe(OpOperand *operand) const;
  int64_t countSharedBytes() const;
  TileCopier makeCopier(OpOperand *operand);

  Value spread(Value scalar, Value vector);
  template <typename OpTy>
  Value joinElements(Value vector);
  template <typename OpTy>
  Value joinThreads(Value value);
  Value getRoughPowers(Value exponents);
  Value updateSoftmax(RunningRow &row, const Index &query,
                      const Index &firstKey, Value scores);
  Value normalize(const RunningRow &row, const Index &query);
  void emitBlock();

  Kernel &kernel;
  KernelBuilder &b;
  const Attention &form;
  TiledProduct output;
  Index numKeys;
  /// The loop of the scores that sums over a head, and its size.
  unsigned headLoop;
  int64_t headSize;

  BlockSizes block{};
  bool hasTensorCores = false;
  std::unique_ptr<WarpProduct> scoresWarp;
};

} // namespace

AttentionEmitter::AttentionEmitter(Kernel &kernel, const Attention &form)
    : kernel(kernel), b(kernel.b), form(form), output(kernel, form.output),
      numKeys(output.depth.count) {
  LoopGroup head(b, kernel.getLoopSizes(form.scores.op), form.scores.depth);
  headLoop = head.loops.back();
  headSize = head.count.constant;
}

//===----------------------------------------------------------------------===//
// Positions
//===----------------------------------------------------------------------===//

Position AttentionEmitter::trace(Position position,
                                 ArrayRef<OpOperand *> path) {
  for (OpOperand *use : path)
    position = kernel.trace(*use, position);
  return position;
}

Position AttentionEmitter::locateWeight(const Index &query, const Index &key) {
  Indices loops = output.iteration;
  loops[form.queryLoop] = query;
  loops[form.keyLoop] = key;
  return {kernel.getIndices(*form.output.lhs, loops)};
}

/// Returns the iteration of the scores, for one of the output that is followed
/// by a place in the head.
Indices AttentionEmitter::locateScore(const Indices &loops) {
  Position weight{
      kernel.getIndices(*form.output.lhs, ArrayRef(loops).drop_back())};
  Position score = trace(trace(weight, form.afterSoftmax), form.beforeSoftmax);
  Indices iteration =
      kernel.getIteration(cast<OpResult>(form.getScores()),
                          kernel.resolve(form.getScores(), score));
  iteration[headLoop] = loops.back();
  return iteration;
}

//===----------------------------------------------------------------------===//
// Tiles
//===----------------------------------------------------------------------===//

/// Describes the tile of the queries, the keys, the weights or the values.
SharedTile AttentionEmitter::describe(OpOperand *operand) const {
  if (operand->getOwner() == form.output.op)
    return describeTile(form.output, operand,
                        operand == form.output.lhs ? block.queries
                                                   : block.channels,
                        block.keys, hasTensorCores);
  SharedTile tile =
      describeTile(form.scores, operand,
                   operand == form.scores.lhs ? block.queries : block.keys,
                   headSize, hasTensorCores);
  tile.depth = llvm::alignTo(headSize, 2 * tile.getVectorSize());
  return tile;
}

/// Returns the most that the tiles take, whichever layout they get.
int64_t AttentionEmitter::countSharedBytes() const {
  int64_t bytes = 0;
  for (OpOperand *operand :
       {form.scores.lhs, form.scores.rhs, form.output.lhs, form.output.rhs}) {
    if (operand == form.output.lhs && hasTensorCores)
      continue;
    SharedTile tile = describe(operand);
    tile.isSwizzled = false;
    SharedTile turned = tile;
    turned.isDepthInner = operand == form.scores.lhs;
    bytes += std::max(tile.getBytes(), turned.getBytes());
  }
  return bytes;
}

TileCopier AttentionEmitter::makeCopier(OpOperand *operand) {
  Factor factor{operand, output.loopSizes, output.columns, output.depth};
  if (operand != form.output.rhs) {
    // A thread must have the same rows of both products, which it does if both
    // left operands have the same order.
    factor.wantsDepthInner = operand == form.scores.lhs;
    factor.lines = operand == form.scores.lhs ? output.rows : output.depth;
    factor.loopSizes.push_back(headSize);
    factor.depth = LoopGroup(b, factor.loopSizes, output.loopSizes.size());
    factor.translate = [this](const Indices &at) { return locateScore(at); };
  }
  return {kernel, factor, describe(operand), /*slots=*/1,
          block.queries / kFragmentLines * kWarpThreads};
}

//===----------------------------------------------------------------------===//
// The running softmax
//===----------------------------------------------------------------------===//

/// Returns `scalar` in each element of a vector like `vector`.
Value AttentionEmitter::spread(Value scalar, Value vector) {
  return vector::BroadcastOp::create(b, vector.getType(), scalar);
}

template <typename OpTy>
Value AttentionEmitter::joinElements(Value vector) {
  Values elements = b.split(vector);
  Value total = elements.pop_back_val();
  for (Value element : elements)
    total = OpTy::create(b, total, element);
  return total;
}

/// Joins the values of the threads that share a query.
template <typename OpTy>
Value AttentionEmitter::joinThreads(Value value) {
  for (int64_t distance = 1; distance < scoresWarp->getThreadsPerRow();
       distance *= 2)
    value = OpTy::create(b, value, b.exchange(value, distance));
  return value;
}

/// Returns the exponentials of a vector with no positive element, to 5 digits.
/// That takes half the instructions, and tensor cores keep only 3 or 4 digits.
Value AttentionEmitter::getRoughPowers(Value exponents) {
  using namespace arith;
  // A minimax fit of 2^f on [-1/2, 1/2], highest power first.
  static constexpr float kCoefficients[] = {0.00958285294F, 0.0559064262F,
                                            0.240240991F, 0.693124175F, 1};
  static constexpr int kMantissaBits = 23, kBias = 127;
  KernelBuilder::LaneScope scope(
      b, cast<VectorType>(exponents.getType()).getNumElements());
  Value x =
      MulFOp::create(b, exponents, b.getF32(std::numbers::log2e_v<float>));
  x = MaximumFOp::create(b, x, b.getF32(-kBias));
  // For x = n + f, this sum has the biased n in its low bits. Shifted up, they
  // are the float 2^n, or 0.
  Value shifter = b.getF32((3 << (kMantissaBits - 1)) + kBias);
  Value sum = b.add(x, shifter);
  Value fraction = SubFOp::create(b, x, SubFOp::create(b, sum, shifter));
  Value bits = BitcastOp::create(b, b.getVaryingType(b.getI32Type()), sum);
  bits = ShLIOp::create(
      b, bits, b.vary(ConstantIntOp::create(b, kMantissaBits, /*width=*/32)));
  Value power = b.getF32(kCoefficients[0]);
  for (float coefficient : llvm::drop_begin(kCoefficients))
    power = vector::FMAOp::create(b, power, fraction, b.getF32(coefficient));
  return MulFOp::create(b, power, BitcastOp::create(b, x.getType(), bits));
}

/// Takes in the thread's `scores` of one query, and returns their weights.
Value AttentionEmitter::updateSoftmax(RunningRow &row, const Index &query,
                                      const Index &firstKey, Value scores) {
  using arith::SelectOp;
  // Keys past the end count for nothing.
  bool isWhole = numKeys.getDivisor() % block.keys == 0;
  std::vector<Position> positions;
  Values areInside, logits;
  for (auto [column, score] :
       llvm::zip_equal(scoresWarp->getColumns(), b.split(scores))) {
    Index key = firstKey + column;
    areInside.push_back(isWhole ? b.getBool(true) : b.isInRange(key, numKeys));
    positions.push_back(
        locateWeight(query, isWhole ? key : b.min(key, numKeys - 1)));
    Value logit = kernel.readGiven(form.logits,
                                   trace(positions.back(), form.afterSoftmax),
                                   form.getScores(), score);
    logits.push_back(
        b.createOrFold<SelectOp>(areInside.back(), logit, b.getF32(-INFINITY)));
  }

  // A NaN is lost here. It still gets to the sum, through its own power.
  Value all = b.join(logits);
  Value max = arith::MaxNumFOp::create(
      b, row.max,
      joinThreads<arith::MaxNumFOp>(joinElements<arith::MaxNumFOp>(all)));
  auto [shift, fade] = Rescaling(b, row.max, max);
  Value shifted = arith::SubFOp::create(b, all, spread(shift, all));
  Value powers = hasTensorCores ? getRoughPowers(shifted)
                                : math::ExpOp::create(b, shifted);
  Value faded = arith::MulFOp::create(b, row.sum, fade);
  row.max = max;
  row.sum = b.add(faded, joinElements<arith::AddFOp>(powers));
  row.outputs =
      arith::MulFOp::create(b, row.outputs, spread(fade, row.outputs));

  Values weights;
  for (auto [position, isInside, power] :
       llvm::zip_equal(positions, areInside, b.split(powers))) {
    Value weight = kernel.readGiven(form.output.lhs->get(), position,
                                    form.probabilities, power);
    weights.push_back(b.createOrFold<SelectOp>(isInside, weight,
                                               b.getZero(weight.getType())));
  }
  return widenFor(b, describe(form.output.lhs), b.join(weights));
}

Value AttentionEmitter::normalize(const RunningRow &row, const Index &query) {
  Value sum = joinThreads<arith::AddFOp>(row.sum);
  auto readWeight = [&](const Index &key, Value probability) {
    return kernel.readGiven(form.output.lhs->get(), locateWeight(query, key),
                            form.probabilities, probability);
  };
  Value factor = buildNormalizer(b, form, row.max, sum, numKeys, readWeight);
  return arith::MulFOp::create(b, row.outputs, spread(factor, row.outputs));
}

//===----------------------------------------------------------------------===//
// A block
//===----------------------------------------------------------------------===//

// A loop carries the rows as one list of values.

static Values flatten(ArrayRef<RunningRow> rows) {
  Values values;
  for (const RunningRow &row : rows)
    values.append({row.max, row.sum, row.outputs});
  return values;
}

static SmallVector<RunningRow> unflatten(ValueRange values) {
  SmallVector<RunningRow> rows;
  for (; !values.empty(); values = values.drop_front(3))
    rows.push_back({values[0], values[1], values[2]});
  return rows;
}

void AttentionEmitter::emitBlock() {
  TileCopier queries = makeCopier(form.scores.lhs);
  TileCopier keys = makeCopier(form.scores.rhs);
  TileCopier values = makeCopier(form.output.rhs);
  scoresWarp = WarpProduct::create(b, {queries.getTile(), keys.getTile(),
                                       kFragmentLines, block.keys,
                                       hasTensorCores, /*feedsProduct=*/true});
  std::unique_ptr<WarpProduct> outputWarp =
      WarpProduct::create(b, {describe(form.output.lhs), values.getTile(),
                              kFragmentLines, block.channels, hasTensorCores});

  Indices head = output.iteration;
  head.push_back(0);
  Index steps = b.ceilDiv(numKeys, block.keys);
  auto copyKeys = [&](const Index &step) {
    b.when(b.isInRange(step, steps), [&] {
      keys.aim(head, step * block.keys);
      keys.copy(/*step=*/0, /*slot=*/0);
    });
    b.commitCopies();
  };
  b.when(b.isInRange(0, steps), [&] {
    queries.aim(head, output.firstRow);
    queries.copy(/*step=*/0, /*slot=*/0);
  });
  copyKeys(0);
  values.aim(output.iteration, output.firstColumn);

  // Queries past the end repeat the last one.
  Indices ownQueries;
  for (const Index &row : scoresWarp->getRows())
    ownQueries.push_back(b.min(output.firstRow + row, output.rows.count - 1));
  auto takeKeys = [&](const Index &step, ValueRange carried) {
    // Each barrier also frees the tile that is filled next.
    b.awaitCopies(/*groupsLeft=*/0);
    values.copy(step, /*slot=*/0);
    b.commitCopies();
    Values scores = scoresWarp->multiplyOnce(scoresWarp->getZeros());
    b.awaitCopies(/*groupsLeft=*/0);
    copyKeys(step + 1);

    SmallVector<RunningRow> rows = unflatten(carried);
    Values weights, outputs;
    for (auto [row, query, own] : llvm::zip_equal(rows, ownQueries, scores)) {
      weights.push_back(updateSoftmax(row, query, step * block.keys, own));
      outputs.push_back(row.outputs);
    }
    outputs = outputWarp->multiplyResult(*scoresWarp, weights, outputs);
    for (auto [row, sums] : llvm::zip_equal(rows, outputs))
      row.outputs = sums;
    return flatten(rows);
  };

  SmallVector<RunningRow> rows;
  for (Value zeros : outputWarp->getZeros())
    rows.push_back({b.getF32(-INFINITY), b.getF32(0), zeros});
  rows = unflatten(b.repeat(steps, flatten(rows), takeKeys));
  Values outputs;
  for (auto [row, query] : llvm::zip_equal(rows, ownQueries))
    outputs.push_back(normalize(row, query));
  output.shareSums(outputWarp->getSums(outputs));
  output.finishSums();
}

//===----------------------------------------------------------------------===//
// The schedule
//===----------------------------------------------------------------------===//

/// Returns the whole fragments that a share of `lines` takes.
static int64_t getShare(double lines, double shares) {
  return llvm::alignTo(std::max(std::ceil(lines / shares), 1.0),
                       kFragmentLines);
}

/// Returns the least tile that covers `lines` as few times as one of `most`.
static int64_t fitTile(double lines, int64_t most) {
  return getShare(lines, std::max(std::ceil(lines / most), 1.0));
}

AttentionSchedule AttentionEmitter::select(bool allowTF32) {
  hasTensorCores = usesTensorCores(getTileType(form.output), allowTF32);
  double queries = TiledProduct::estimateSize(output.rows);
  double channels = TiledProduct::estimateSize(output.columns);
  block.queries = fitTile(queries, kMaxQueries);
  block.channels = fitTile(channels, kMaxChannels);
  block.keys = fitTile(TiledProduct::estimateSize(output.depth),
                       block.channels > kMaxKeys ? kMaxKeys / 2 : kMaxKeys);
  auto halve = [](int64_t &size) { size = getShare(size, 2); };
  while (countSharedBytes() > kMaxSharedBytes &&
         std::max(block.queries, block.keys) > kFragmentLines)
    halve(block.queries > block.keys ? block.queries : block.keys);

  auto leavesIdle = [&] {
    return estimate(output.batch.sizes) * std::ceil(queries / block.queries) *
               std::ceil(channels / block.channels) <
           kMultiprocessors;
  };
  while (leavesIdle() && block.queries > kFragmentLines)
    halve(block.queries);
  while (leavesIdle() && block.channels > kMinSharedChannels)
    halve(block.channels);
  return AttentionSchedule::get(b.getContext(), block.queries, block.keys,
                                block.channels, hasTensorCores);
}

LogicalResult AttentionEmitter::emit(AttentionSchedule schedule) {
  block = {schedule.getQueries(), schedule.getKeys(), schedule.getChannels()};
  hasTensorCores = schedule.getTensorCores();
  if (failed(verifyTensorCores(kernel.body, getTileType(form.output),
                               hasTensorCores)))
    return failure();
  if (int64_t bytes = countSharedBytes(); bytes > kMaxSharedBytes)
    return kernel.body.refuseSchedule()
           << "its tiles take " << bytes << " bytes of shared memory, but may "
           << "have " << kMaxSharedBytes;
  output.launch(block.queries, block.channels, /*repeats=*/1,
                block.queries / kFragmentLines * kWarpThreads,
                [&](const Index &) { emitBlock(); });
  return success();
}

AttentionSchedule cuda::selectAttention(Kernel &kernel, bool allowTF32) {
  std::optional<Attention> form = Attention::of(kernel.body);
  return form ? AttentionEmitter(kernel, *form).select(allowTF32) : nullptr;
}

LogicalResult cuda::emitAttention(Kernel &kernel, AttentionSchedule schedule) {
  std::optional<Attention> form = Attention::of(kernel.body);
  if (!form)
    return kernel.body.refuseSchedule()
           << "its stages are not the scores and the softmax of an attention";
  return AttentionEmitter(kernel, *form).emit(schedule);
}
