//===- Ragged.cpp - Tensors whose rows differ in length -------------------===//

#include "TFImport/Dialect/TFImp/Ops/Ragged.h"

#include "Expansion.h"
#include "Handles/RaggedRows.h"

using namespace mlir;
using namespace mlir::tfimp;
using namespace mlir::tfimp::prim;

/// The rows at each level, from the outermost.
using Levels = SmallVector<RaggedRows, 2>;

/// Checks that each level divides the rows of the next, and the last `values`.
static Levels getLevels(ArrayRef<Tensor> splits, Tensor values) {
  values.builder().check(!splits.empty(), "has no row splits");
  Levels levels(splits.size());
  Dim total = values.dim(0);
  for (auto [level, own] : llvm::reverse(llvm::zip_equal(levels, splits))) {
    level = RaggedRows::fromSplits(own, total);
    total = level.getCount();
  }
  return levels;
}

/// Returns `starts[row] + place * steps[row]` for each value of `rows`.
static Tensor countInRows(const RaggedRows &rows, Tensor starts, Tensor steps) {
  Tensor coordinates = rows.getCoordinates();
  Tensor row = sliceAt(coordinates, 1, 0), place = sliceAt(coordinates, 1, 1);
  return take(starts, row, 0) +
         convert(place, starts.type()) *
             take(broadcastTo(steps, starts.shape()), row, 0);
}

static Results expand(Expander &b, RaggedRangeOp op, Tensor starts,
                      Tensor limits, Tensor deltas) {
  Type type = starts.type();
  Dim count = 1;
  for (const Tensor &operand : {starts, limits, deltas})
    count = operand.rank() ? operand.dim(0) : count;
  for (Tensor *operand : {&starts, &limits, &deltas})
    *operand = operand->rank() ? ensureShape(*operand, count, "an operand")
                               : broadcastTo(*operand, count);
  b.checkAll(deltas != 0, "a delta is 0");

  Tensor lengths;
  if (starts.isFloat()) {
    lengths = ceil((limits - starts) / deltas);
  } else {
    b.checkAll(abs(convert(limits, b.f64()) - convert(starts, b.f64())) <
                   0x1p63,
               "a row spans more than int64 holds");
    Tensor span = convert(limits, b.i64()) - convert(starts, b.i64());
    lengths = -floorDivide(-span, convert(deltas, b.i64()));
  }
  b.checkAll(convert(lengths, b.f64()) <= INT32_MAX, "a row is too long");
  auto rows = RaggedRows::fromLengths(convert(maximum(lengths, 0), b.i64()));
  return {convert(rows.splits, b.typeOf(op.getRtNestedSplits())),
          convert(countInRows(rows, widen(starts), widen(deltas)), type)};
}

static Results expand(Expander &b, RaggedTensorToSparseOp, TensorList splits,
                      Tensor values) {
  Levels levels = getLevels(splits, values);
  if (b.hasFailed())
    return b.giveUp();
  TensorList coordinates = b.iotas(values.shape());
  Shape shape(values.shape());
  for (const RaggedRows &level : llvm::reverse(levels)) {
    Tensor own = level.getCoordinates(), index = coordinates.front();
    coordinates.front() = take(sliceAt(own, 1, 1), index, 0);
    coordinates.insert(coordinates.begin(), take(sliceAt(own, 1, 0), index, 0));
    shape = replaceDim(shape, 0, {level.getCount(), level.getWidth()});
  }
  return {
      reshape(stack(coordinates, values.rank()), {values.size(), shape.size()}),
      flatten(values), b.fromDims(shape, b.i64())};
}

static Levels getLevels(Expander &b, RaggedTensorToTensorOp op,
                        ArrayRef<Tensor> partitions) {
  Levels levels;
  if (!b.check(op.getRowPartitionTypes().size() == partitions.size(),
               "has {0} row partitions, but {1} types for them",
               partitions.size(), op.getRowPartitionTypes().size()))
    return levels;
  std::optional<Dim> count;
  for (auto [kind, partition] :
       llvm::zip_equal(op.getRowPartitionTypes().getAsValueRange<StringAttr>(),
                       partitions)) {
    if (kind == "FIRST_DIM_SIZE" && !count) {
      count = asDim(partition);
      continue;
    }
    if (kind == "ROW_SPLITS") {
      levels.push_back(RaggedRows::fromSplits(flatten(partition)));
    } else if (kind == "VALUE_ROWIDS" && count) {
      levels.push_back(RaggedRows::fromIds(flatten(partition), *count));
    } else {
      b.fail("the row partition {0} is unknown, or out of place", kind);
      break;
    }
    count = levels.back().total;
  }
  b.check(!levels.empty(), "has no ROW_SPLITS or VALUE_ROWIDS");
  return levels;
}

static Tensor expand(Expander &b, RaggedTensorToTensorOp op, Tensor wanted,
                     Tensor values, Tensor fill, TensorList partitions) {
  Levels levels = getLevels(b, op, partitions);
  if (b.hasFailed())
    return b.giveUp();
  b.check(levels.back().total <= values.dim(0),
          "the rows hold {0} values, but there are {1}", levels.back().total,
          values.dim(0));

  // A size of -1, or a scalar for all, is as large as the data need.
  int64_t rank = levels.size() + values.rank();
  Shape shape = wanted.rank() ? asDims(ensureShape(wanted, Dim(rank), "shape"))
                              : Shape(rank, Dim(-1));
  if (b.hasFailed())
    return b.giveUp();
  for (auto [axis, size] : llvm::enumerate(shape)) {
    if (axis > levels.size()) {
      Dim own = values.dim(axis - levels.size());
      b.check(size < 0 || size == own,
              "shape asks for the size {0}, where the values have {1}", size,
              own);
      size = own;
    } else if (!(size >= 0).isTrue()) {
      size = select(size >= 0, size,
                    axis ? levels[axis - 1].getWidth() : levels[0].getCount());
    }
  }
  b.checkAddressable(shape);

  TensorList at = b.iotas(shape);
  Tensor index = at.front(), isInside = index < levels[0].getCount();
  for (auto [level, place] : llvm::zip(levels, llvm::drop_begin(at))) {
    Tensor end = take(level.splits, index + 1, 0);
    index = take(level.splits, index, 0) + place;
    isInside = isInside & (index < end);
  }
  at.erase(at.begin(), at.begin() + levels.size());
  at.front() = index;
  return select(isInside, gather(values, at),
                broadcastTo(fill, values.shape().drop_front()));
}

static Results expand(Expander &b, RaggedGatherOp, TensorList splits,
                      Tensor values, Tensor indices) {
  Levels levels = getLevels(splits, values);
  if (b.hasFailed())
    return b.giveUp();
  checkIndices(indices, levels.front().getCount());
  TensorList results;
  for (int64_t axis = 1; axis < indices.rank(); ++axis)
    results.push_back(
        RaggedRows::uniform(b, product(indices.shape().take_front(axis)),
                            indices.dim(axis))
            .splits);
  Tensor taken = flatten(indices);
  for (const RaggedRows &level : levels) {
    auto rows = RaggedRows::fromLengths(take(level.getLengths(), taken, 0));
    results.push_back(rows.splits);
    taken =
        countInRows(rows, take(level.splits, taken, 0), b.scalar(1, b.i64()));
  }
  // One row has no splits of its own.
  if (indices.rank() == 0)
    results.erase(results.begin());
  for (Tensor &result : results)
    result = convert(result, splits.front().type());
  results.push_back(take(values, taken, 0));
  return results;
}

/// Returns `[count, size]` sums of `weights`, or counts if there are none.
static Tensor countBins(Expander &b, Tensor rows, Dim count, Tensor bins,
                        Tensor size, Tensor weights, bool isBinary) {
  bins = convert(ensureShape(flatten(bins), rows.shape(), "values"), b.i64());
  b.checkAll(bins >= 0, "the values must not be negative");
  b.check(weights.size() == 0 || weights.size() == bins.size(),
          "there are {0} weights for {1} values", weights.size(), bins.size());
  Tensor amounts = select(weights.size() == 0 || isBinary, 1,
                          take(flatten(weights), b.iota(bins.shape()), 0));
  return scatter(isBinary ? Combiner::Last : Combiner::Add,
                 b.zeros({count, asDim(size)}, weights.type()), {rows, bins},
                 amounts);
}

static Tensor expand(Expander &b, RaggedBincountOp op, Tensor splits,
                     Tensor bins, Tensor size, Tensor weights) {
  auto rows = RaggedRows::fromSplits(splits, bins.size());
  return countBins(b, sliceAt(rows.getCoordinates(), 1, 0), rows.getCount(),
                   bins, size, weights, op.getBinaryOutput());
}

static Tensor expand(Expander &b, SparseBincountOp op, Tensor indices,
                     Tensor bins, Tensor shape, Tensor size, Tensor weights) {
  Shape sizes = asShape(shape);
  if (!b.check(sizes.size() == 1 || sizes.size() == 2,
               "dense_shape has {0} sizes, but must have 1 or 2", sizes.size()))
    return b.giveUp();
  if (sizes.size() == 1)
    return squeeze(countBins(b, b.zeros(indices.dim(0), b.i64()), 1, bins, size,
                             weights, op.getBinaryOutput()),
                   0);
  Tensor rows =
      sliceAt(ensureShape(indices, {indices.dim(0), 2}, "indices"), 1, 0);
  checkIndices(rows, sizes[0], "row");
  return countBins(b, rows, sizes[0], bins, size, weights,
                   op.getBinaryOutput());
}

#include "TFImport/Conversion/TFImpToPrim/Ragged.inc"
