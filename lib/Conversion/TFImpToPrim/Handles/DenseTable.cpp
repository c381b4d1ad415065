//===- DenseTable.cpp - A hash table with open addressing -----------------===//

#include "Handles/DenseTable.h"

#include "Handles/Cells.h"
#include "Handles/TableColumn.h"
#include "Handles/Variable.h"

#include "TFImport/Dialect/Prim/Library/Selection.h"
#include "TFImport/Dialect/TFImp/DataTypes.h"
#include "TFImport/Dialect/TFImp/TFImpDialect.h"
#include "TFImport/Support/RuntimeFunctions.h"

using namespace mlir;
using namespace mlir::tfimp;
using namespace mlir::tfimp::prim;

/// Compares the keys along the last axis.
static Tensor isSameKey(Tensor x, Tensor y) {
  Tensor equal = x == y;
  return reduce(Combiner::Min, equal, equal.rank() - 1);
}

Tensor DenseTable::isUsed(Tensor keyRows) const {
  return ~(isSameKey(keyRows, emptyKey) | isSameKey(keyRows, deletedKey));
}

DenseTable::Buckets DenseTable::getEmpty(Expander &b, Dim count) const {
  return {broadcastTo(emptyKey, {count, emptyKey.size()}),
          b.zeros({count, product(valueShape)}, getStorageType(valueType))};
}

DenseTable::Buckets DenseTable::loadStored(Expander &b) const {
  Tensor keys = Variable(b, keyVariable).load();
  Tensor values = Variable(b, valueVariable).load();
  if (!b.hasFailed())
    ensureShape(values, {keys.dim(0), product(valueShape)},
                "the values of table '" + name + "'");
  return b.hasFailed() ? getEmpty(b, initialBuckets) : Buckets{keys, values};
}

DenseTable::Buckets DenseTable::load(Expander &b) const {
  Buckets stored = loadStored(b);
  Tensor keys = stored.keys, values = stored.values;
  TensorList parts = b.ifThenElse(
      keys.dim(0) > 0, [&] { return TensorList{keys, values}; },
      [&] {
        Buckets empty = getEmpty(b, initialBuckets);
        return TensorList{empty.keys, empty.values};
      });
  return {parts[0], withShape(parts[1], {parts[0].dim(0), values.dim(1)})};
}

void DenseTable::store(Expander &b, const Buckets &buckets) const {
  if (!b.check(buckets.keys.rank() == 2 && buckets.values.rank() == 2,
               "a dense table takes a row of keys and one of values for each "
               "bucket, not the shapes {0} and {1}",
               buckets.keys.shape(), buckets.values.shape()))
    return;
  b.unify(buckets.keys.dim(0), buckets.values.dim(0),
          "there are {0} rows of keys, but {1} of values");
  Variable(b, keyVariable).store(buckets.keys);
  Variable(b, valueVariable).store(buckets.values);
}

std::optional<std::pair<Dim, Tensor>>
DenseTable::placeInState(Expander &b, const Buckets &stored,
                         Tensor keyRows) const {
  std::optional<Patch> patch = b.getCells().findPatch(stored.keys);
  if (!patch || !patch->isEmpty() || !keyRows.isInteger())
    return std::nullopt;
  TensorList results =
      b.call(RuntimeFunction::PlaceInState,
             {getStateName(b, patch->getName()),
              convert(stack({emptyKey, deletedKey}, 0), b.i64()),
              convert(keyRows, b.i64()), hash(b, keyRows)},
             {{b.i64(), {}}, {b.i64(), {keyRows.dim(0)}}});
  return std::pair(asDim(results[0]), results[1]);
}

Dim DenseTable::size(Expander &b) const {
  if (auto placed = placeInState(b, loadStored(b), getEmpty(b, 0).keys))
    return placed->first;
  Tensor used = convert(isUsed(load(b).keys), b.i64());
  return asDim(reduceAll(Combiner::Add, used));
}

Tensor DenseTable::getKeyRows(Expander &b, Tensor keys) const {
  ShapeRef shape = keys.shape();
  if (!b.check(sameShape(shape.take_back(keyShape.size()), keyShape),
               "the keys have the shape {0}, which must end with {1}", shape,
               keyShape))
    return b.zeros({0, emptyKey.size()}, keys.type());
  Tensor rows = reshape(
      keys, {product(shape.drop_back(keyShape.size())), emptyKey.size()});
  b.checkAll(isUsed(rows),
             "the empty key and the deleted key of table '{0}' cannot be used",
             name);
  return rows;
}

Tensor DenseTable::hash(Expander &b, Tensor keyRows) const {
  Type word = b.intType(64, /*isUnsigned=*/true);
  Tensor parts = isa<StringType>(keyType)
                     ? b.call(RuntimeFunction::MurmurHash, keyRows,
                              {{word, Shape(keyRows.shape())}})[0]
                     : bitcast(convert(keyRows, b.i64()), word);
  if (keyRows.dim(1).is(1))
    return bitcast(squeeze(parts, 1), b.i64());
  constexpr uint64_t kGoldenRatio = 0x9e3779b97f4a7800;
  Tensor offset = b.constant(Literal::get<uint64_t>(word, {}, kGoldenRatio));
  auto combine = [&](Dim i, ArrayRef<Tensor> carried) {
    const Tensor &sum = carried[0];
    return TensorList{
        sum ^ (sliceAt(parts, 1, i) + offset + (sum << 10) + (sum >> 4))};
  };
  return bitcast(
      b.forLoop(keyRows.dim(1), b.zeros(keyRows.dim(0), word), combine)[0],
      b.i64());
}

static Tensor takeRows(Expander &b, Tensor matrix, Tensor places) {
  return TableColumn(matrix).take(b, places);
}

/// Returns the first bucket for each of `hashes` at which it `stops`. Each step
/// is one longer than the last, which reaches every one of a power of two.
static Tensor probe(Expander &b, Tensor bucketKeys, Tensor hashes,
                    function_ref<Tensor(Tensor keys)> stops) {
  Dim count = bucketKeys.dim(0);
  auto isDone = [&](Tensor places) {
    return stops(takeRows(b, bucketKeys, places));
  };
  return b.whileLoop(
      {hashes & (count - 1), b.scalar(1, b.i64())},
      [&](TensorList &carried) {
        return !asCond(reduceAll(Combiner::Min, isDone(carried[0])));
      },
      [&](ArrayRef<Tensor> carried) {
        const Tensor &places = carried[0], &step = carried[1];
        b.checkAll(step < count, "the table has no empty bucket left");
        return TensorList{
            select(isDone(places), places, (places + step) & (count - 1)),
            step + 1};
      })[0];
}

/// Returns the bucket of each key, or -1.
Tensor DenseTable::locate(Expander &b, Tensor bucketKeys,
                          Tensor keyRows) const {
  auto search = [&] {
    Tensor places = probe(b, bucketKeys, hash(b, keyRows), [&](Tensor keys) {
      return isSameKey(keys, keyRows) | isSameKey(keys, emptyKey);
    });
    return TensorList{select(
        isSameKey(takeRows(b, bucketKeys, places), keyRows), places, -1)};
  };
  return b.ifThenElse(bucketKeys.dim(0) > 0, search, [&] {
    return TensorList{b.full(keyRows.dim(0), -1, b.i64())};
  })[0];
}

Tensor DenseTable::find(Expander &b, Tensor keys, Tensor fallback) const {
  Tensor rows = getKeyRows(b, keys);
  Buckets buckets = loadStored(b);
  if (b.hasFailed())
    return b.giveUp();
  const auto *column = constantKeys.getIf<TableColumn>();
  Tensor places =
      column ? column->find(b, flatten(rows)) : locate(b, buckets.keys, rows);
  Shape shape = join(keys.shape().drop_back(keyShape.size()), valueShape);
  Tensor found = takeRows(b, buckets.values, places);
  fallback = reshape(broadcastTo(fallback, shape), found.shape());
  return reshape(select(expandDims(places, 1) >= 0, found, fallback), shape);
}

/// Adds one of `entries` after another to `buckets`, which have room for them.
DenseTable::Buckets DenseTable::place(Expander &b, Buckets buckets,
                                      const Buckets &entries) const {
  Tensor hashes = hash(b, entries.keys);
  auto placeOne = [&](Dim i, ArrayRef<Tensor> carried) {
    Tensor key = sliceAxis(entries.keys, 0, i, 1);
    Tensor bucket =
        probe(b, carried[0], sliceAxis(hashes, 0, i, 1), [&](Tensor keys) {
          return isSameKey(keys, key) | ~isUsed(keys);
        });
    return TensorList{updateSlice(carried[0], key, {asDim(bucket), 0}),
                      updateSlice(carried[1], bucket, i)};
  };
  TensorList placed =
      b.forLoop(hashes.size(), {buckets.keys, b.zeros(hashes.shape(), b.i64())},
                placeOne);
  return {placed[0],
          put(Combiner::Last, buckets.values, placed[1], entries.values, 0)};
}

Tensor DenseTable::isOverloaded(Tensor entries, Tensor buckets) const {
  Type type = entries.builder().f32();
  return convert(entries, type) > convert(buckets, type) * maxLoad;
}

/// Doubles the buckets until `added` new keys would not overload them.
DenseTable::Buckets DenseTable::makeRoom(Expander &b, const Buckets &buckets,
                                         Dim added) const {
  Tensor used = isUsed(buckets.keys);
  Tensor needed = reduceAll(Combiner::Add, convert(used, b.i64())) + added;
  Dim count = asDim(b.whileLoop(
      b.scalar(buckets.keys.dim(0), b.i64()),
      [&](TensorList &carried) {
        return asCond(isOverloaded(needed, carried[0]));
      },
      [&](ArrayRef<Tensor> carried) {
        b.checkAll(carried[0] < kMaxSize / 2, "table '{0}' is too large", name);
        return TensorList{carried[0] * 2};
      })[0]);
  TensorList parts = b.ifThenElse(
      count == buckets.keys.dim(0),
      [&] { return TensorList{buckets.keys, buckets.values}; },
      [&] {
        Tensor kept = findTrue(used);
        Buckets grown =
            place(b, getEmpty(b, max(count, 1)),
                  {take(buckets.keys, kept, 0), take(buckets.values, kept, 0)});
        return TensorList{grown.keys, grown.values};
      });
  return {parts[0], parts[1]};
}

void DenseTable::insert(Expander &b, Tensor keys, Tensor values) const {
  Tensor rows = getKeyRows(b, keys);
  if (b.hasFailed())
    return;
  values = ensureShape(
      values, join(keys.shape().drop_back(keyShape.size()), valueShape),
      "'values'");
  values = reshape(values, {rows.dim(0), product(valueShape)});
  auto rewriteAll = [&] {
    Buckets buckets = makeRoom(b, load(b), rows.dim(0));
    return b.hasFailed() ? buckets : place(b, buckets, {rows, values});
  };
  Buckets stored = loadStored(b);
  auto placed = placeInState(b, stored, rows);
  if (!placed) {
    if (Buckets all = rewriteAll(); !b.hasFailed())
      store(b, all);
    return;
  }

  // Only a table that grows has all its buckets written.
  Dim count = stored.keys.dim(0);
  Cond grows =
      count == 0 ||
      asCond(isOverloaded(b.scalar(placed->first + rows.dim(0), b.i64()),
                          b.scalar(count, b.i64())));
  TensorList parts = b.ifThenElse(
      grows,
      [&] {
        Buckets all = rewriteAll();
        return TensorList{b.iota(all.keys.dim(0)), all.keys, all.values};
      },
      [&] { return TensorList{placed->second, rows, values}; });
  if (b.hasFailed())
    return;
  count = select(grows, parts[0].size(), count);
  Variable(b, keyVariable)
      .resizeAndStoreRows(stored.keys, count, parts[0], parts[1]);
  Variable(b, valueVariable)
      .resizeAndStoreRows(stored.values, count, parts[0], parts[2]);
}

void DenseTable::remove(Expander &b, Tensor keys) const {
  Tensor rows = getKeyRows(b, keys);
  Buckets buckets = loadStored(b);
  if (!b.check(!deletedKey.is(emptyKey),
               "table '{0}' has no deleted key, so it cannot remove entries",
               name))
    return;
  Tensor places = locate(b, buckets.keys, rows);
  Variable(b, keyVariable)
      .storeRows(buckets.keys, {Combiner::Last, places,
                                broadcastTo(deletedKey, rows.shape())});
}
