//===- Crosses.cpp - Each combination of a row's features -----------------===//

#include "TFImport/Dialect/TFImp/Ops/Crosses.h"

#include "Expansion.h"
#include "Handles/RaggedRows.h"
#include "Handles/StringCalls.h"
#include "TFImport/Dialect/TFImp/TFImpDialect.h"
#include "TFImport/Support/RuntimeFunctions.h"

#include "mlir/IR/TypeUtilities.h"

#include <map>

using namespace mlir;
using namespace mlir::tfimp;
using namespace mlir::tfimp::prim;

namespace {
struct Column {
  RaggedRows rows;
  Tensor values;
  bool holdsStrings;
};

using Columns = SmallVector<Column, 2>;

/// The combinations of each row, and the feature that each column gives them.
struct Crosses {
  RaggedRows rows;
  TensorList parts;
};
} // namespace

static bool holdsStrings(Value value) {
  return isa<StringType>(getElementTypeOrSelf(value));
}

static Columns getSparseColumns(Expander &b, ArrayRef<Tensor> indices,
                                ArrayRef<Tensor> values,
                                ArrayRef<Tensor> shapes, ValueRange declared) {
  Columns columns;
  b.check(indices.size() == values.size(),
          "has {0} sparse indices, but {1} values", indices.size(),
          values.size());
  for (auto [at, own, shape, operand] :
       llvm::zip(indices, values, shapes, declared)) {
    Dim count = asDim(sliceAt(ensureShape(shape, Dim(2), "a shape"), 0, 0));
    Tensor ids = sliceAt(ensureShape(at, {own.size(), 2}, "indices"), 1, 0);
    columns.push_back(
        {RaggedRows::fromIds(ids, count), flatten(own), holdsStrings(operand)});
  }
  return columns;
}

static Columns getDenseColumns(Expander &b, ArrayRef<Tensor> dense,
                               ValueRange declared) {
  Columns columns;
  for (auto [matrix, operand] : llvm::zip_equal(dense, declared))
    if (b.check(matrix.rank() == 2,
                "a dense input has the shape {0}, but must be a matrix",
                matrix.shape()))
      columns.push_back({RaggedRows::uniform(b, matrix.dim(0), matrix.dim(1)),
                         flatten(matrix), holdsStrings(operand)});
  return columns;
}

/// Returns the columns of one of the `SparseCross` ops.
static Columns getColumns(Expander &b, auto op, ArrayRef<Tensor> indices,
                          ArrayRef<Tensor> values, ArrayRef<Tensor> shapes,
                          ArrayRef<Tensor> dense) {
  Columns columns =
      getSparseColumns(b, indices, values, shapes, op.getValues());
  columns.append(getDenseColumns(b, dense, op.getDenseInputs()));
  return columns;
}

static std::optional<Crosses> cross(Expander &b, ArrayRef<Column> columns) {
  if (!b.check(!columns.empty(), "has no inputs"))
    return std::nullopt;
  Tensor lengths = b.full(columns.front().rows.getCount(), 1, b.i64());
  Tensor estimates = convert(lengths, b.f64());
  for (const Column &column : columns) {
    Tensor own = ensureShape(column.rows.getLengths(), lengths.shape(),
                             "the batch of an input");
    lengths = lengths * own;
    estimates = estimates * convert(own, b.f64());
  }
  b.checkAll(reduceAll(Combiner::Add, estimates) < double(kMaxSize),
             "there are too many combinations to count");
  Crosses crosses = {RaggedRows::fromLengths(lengths), {}};

  // A place in a row spells a choice from each column, the last varying
  // fastest.
  Tensor at = crosses.rows.getCoordinates();
  Tensor row = sliceAt(at, 1, 0), place = sliceAt(at, 1, 1);
  for (const Column &column : llvm::reverse(columns)) {
    Tensor length = take(column.rows.getLengths(), row, 0);
    Tensor position = take(column.rows.splits, row, 0) + place % length;
    crosses.parts.insert(crosses.parts.begin(),
                         take(column.values, position, 0));
    place = place / length;
  }
  return crosses;
}

/// Returns the rows of the combinations, and those as strings.
static std::pair<RaggedRows, Tensor> crossAsText(Expander &b, Columns columns,
                                                 Tensor separator) {
  for (Column &column : columns)
    if (!column.holdsStrings)
      column.values = callOnEach(RuntimeFunction::FormatNumbers, b.i64(),
                                 column.values, "%lld");
  std::optional<Crosses> crosses = cross(b, columns);
  if (!crosses)
    return {RaggedRows::uniform(b, 0, 0), b.giveUp()};
  Dim total = crosses->rows.total;
  Tensor splits = RaggedRows::uniform(b, total, columns.size()).splits;
  return {crosses->rows, b.call(RuntimeFunction::JoinRows,
                                {stack(crosses->parts, 1), splits, separator,
                                 b.scalar(0, b.i64())},
                                {{b.i64(), {total}}})[0]};
}

/// TensorFlow's `FingerprintCat64`.
static Tensor combineHashes(Tensor first, Tensor second) {
  constexpr auto kFactor = int64_t(0xc6a4a7935bd1e995);
  auto mix = [](Tensor bits) { return bits ^ bits >> 47; };
  Tensor hash = (first ^ kFactor ^ mix(second * kFactor) * kFactor) * kFactor;
  return mix(mix(hash) * kFactor);
}

/// Returns the rows of the combinations, and their buckets. A column's strings
/// are fingerprinted, and its numbers are their own hashes.
static std::pair<RaggedRows, Tensor> crossAsHashes(Expander &b, Columns columns,
                                                   std::optional<int64_t> key,
                                                   Dim buckets) {
  Type u64 = b.intType(64, /*isUnsigned=*/true);
  for (Column &column : columns)
    column.values =
        column.holdsStrings
            ? callOnEach(RuntimeFunction::Fingerprint, u64, column.values)
            : bitcast(column.values, u64);
  std::optional<Crosses> crosses = cross(b, columns);
  if (!crosses)
    return {RaggedRows::uniform(b, 0, 0), b.giveUp()};
  ArrayRef<Tensor> parts = crosses->parts;
  Tensor hash = key ? b.scalar(*key, u64) : parts.consume_front();
  for (const Tensor &part : parts)
    hash = combineHashes(hash, part);
  Tensor count = b.scalar(buckets, b.i64());
  return {crosses->rows,
          bitcast(hash % bitcast(select(count > 0, count, INT64_MAX), u64),
                  b.i64())};
}

/// Crosses as the attributes of `SparseCross` or `RaggedCross` say.
static std::pair<RaggedRows, Tensor> crossByAttributes(Expander &b, auto op,
                                                       const Columns &columns) {
  if (holdsStrings(op.getOutputValues()))
    return crossAsText(b, columns, internString(b, "_X_"));
  return crossAsHashes(b, columns, op.getHashKey(), op.getNumBuckets());
}

static Results expand(Expander &b, SparseCrossOp op, TensorList indices,
                      TensorList values, TensorList shapes, TensorList dense) {
  auto [rows, crosses] = crossByAttributes(
      b, op, getColumns(b, op, indices, values, shapes, dense));
  return rows.toSparse(crosses);
}

static Results expand(Expander &b, SparseCrossV2Op op, TensorList indices,
                      TensorList values, TensorList shapes, TensorList dense,
                      Tensor separator) {
  auto [rows, crosses] = crossAsText(
      b, getColumns(b, op, indices, values, shapes, dense), separator);
  return rows.toSparse(crosses);
}

static Results expand(Expander &b, SparseCrossHashedOp op, TensorList indices,
                      TensorList values, TensorList shapes, TensorList dense,
                      Tensor buckets, Tensor isStrong, Tensor salt) {
  Type u64 = b.intType(64, /*isUnsigned=*/true);
  salt = ensureShape(salt, Dim(2), "salt");
  Columns columns = getColumns(b, op, indices, values, shapes, dense);
  for (auto [i, column] : llvm::enumerate(columns)) {
    // TensorFlow hashes the low four bytes of an integer, but leaves that of a
    // dense column as it is unless the hash is strong.
    Tensor own = column.values;
    auto getTexts = [&, holdsStrings = column.holdsStrings] {
      return holdsStrings ? own
                          : packBytes(expandDims(convert(own, b.i32()), 1));
    };
    bool staysRaw = !column.holdsStrings && i >= indices.size();
    column.values = b.ifThenElse(
        asCond(isStrong),
        [&]() -> TensorList {
          return {callOnEach(RuntimeFunction::SipHash, u64, getTexts(), salt)};
        },
        [&]() -> TensorList {
          return {staysRaw ? bitcast(own, u64)
                           : callOnEach(RuntimeFunction::Fingerprint, u64,
                                        getTexts())};
        })[0];
    column.holdsStrings = false;
  }
  auto [rows, crosses] =
      crossAsHashes(b, columns, std::nullopt, asDim(buckets));
  return rows.toSparse(crosses);
}

static Results expand(Expander &b, RaggedCrossOp op, TensorList raggedValues,
                      TensorList splits, TensorList indices, TensorList values,
                      TensorList shapes, TensorList dense) {
  b.check(splits.size() == raggedValues.size(),
          "has {0} row splits, but {1} ragged values", splits.size(),
          raggedValues.size());
  std::map<char, Columns> unused = {
      {'S', getSparseColumns(b, indices, values, shapes, op.getSparseValues())},
      {'D', getDenseColumns(b, dense, op.getDenseInputs())}};
  for (auto [own, ownSplits, operand] :
       llvm::zip(raggedValues, splits, op.getRaggedValues()))
    if (b.check(own.rank() == 1 && ownSplits.rank() == 1,
                "a ragged input must have rank 2"))
      unused['R'].push_back({RaggedRows::fromSplits(ownSplits, own.dim(0)), own,
                             holdsStrings(operand)});

  Columns columns;
  for (char kind : op.getInputOrder()) {
    if (unused[kind].empty())
      break;
    columns.push_back(unused[kind].front());
    unused[kind].erase(unused[kind].begin());
  }
  b.check(columns.size() == op.getInputOrder().size() &&
              columns.size() == splits.size() + values.size() + dense.size(),
          "input_order '{0}' does not fit the inputs", op.getInputOrder());
  auto [rows, crosses] = crossByAttributes(b, op, columns);
  return {crosses, convert(rows.splits, b.typeOf(op.getOutputRowSplits()))};
}

#include "TFImport/Conversion/TFImpToPrim/Crosses.inc"
