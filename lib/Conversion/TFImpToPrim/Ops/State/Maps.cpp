//===- Maps.cpp - Maps from tensors to tensors ----------------------------===//

#include "TFImport/Dialect/TFImp/Ops/Maps.h"

#include "Expansion.h"
#include "Handles/Carrier.h"
#include "Handles/ElementList.h"

#include "TFImport/Dialect/Prim/Library/Selection.h"
#include "TFImport/Dialect/TFImp/DataTypes.h"

#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::tfimp;
using namespace mlir::tfimp::prim;

namespace {
/// A list of keys, and one of their values.
struct Entries {
  static Entries getEmpty(Expander &b, Type keyType, Type valueType) {
    return {keyType,
            valueType,
            ElementList(b, keyType, std::nullopt, 0),
            ElementList(b, valueType, std::nullopt, 0),
            b.zeros(Dim(0), b.i64()),
            b.scalar(0, b.i64())};
  }

  /// Returns the position of `key`, or -1.
  Dim find(Expander &b, Tensor key) const;

  /// Lets the index find the key that has been put at `position`, if `isNew`.
  void noteKey(Expander &b, Dim position, ShapeRef shape, Cond isNew);

  Type keyType, valueType;
  ElementList keys, values;
  /// A hash index with linear probing: a position or -1 in each bucket, and how
  /// many are not -1. Positions may be out of date. There are no buckets until
  /// the map changes with a size that only the run knows.
  Tensor buckets, usedBuckets;

private:
  Dim scan(Expander &b, Tensor key) const;
  Dim probe(Expander &b, Tensor key) const;
};

struct MapHandle : Handle {
  explicit MapHandle(std::optional<Entries> entries)
      : Handle(TypeID::get<MapHandle>()), entries(std::move(entries)) {}

  static Binding get(std::optional<Entries> entries = {}) {
    return {std::make_shared<MapHandle>(std::move(entries))};
  }

  std::unique_ptr<Carrier> makeCarrier() const override;

  /// Absent until an insertion has told the types.
  std::optional<Entries> entries;

  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(MapHandle)
};

/// A path whose map has no types yet takes those of the others.
class MapCarrier : public Carrier {
public:
  bool admit(Expander &b, const Binding &value, unsigned depth) override;
  void pack(Expander &b, const Binding &value,
            TensorList &parts) const override;
  Binding unpack(Expander &b, ArrayRef<Tensor> &parts) const override;

private:
  std::optional<Entries> empty;
  std::unique_ptr<Carrier> keys, values;
  bool hasUntyped = false;
};
} // namespace

std::unique_ptr<Carrier> MapHandle::makeCarrier() const {
  return std::make_unique<MapCarrier>();
}

bool MapCarrier::admit(Expander &b, const Binding &value, unsigned depth) {
  const std::optional<Entries> &own = value.getIf<MapHandle>()->entries;
  hasUntyped |= !own;
  if (own && !empty) {
    empty = Entries::getEmpty(b, own->keyType, own->valueType);
    keys = own->keys.makeCarrier();
    values = own->values.makeCarrier();
  }
  bool changed = false;
  auto admitLists = [&](const Entries &entries) {
    changed |= keys->admit(b, entries.keys, depth);
    changed |= values->admit(b, entries.values, depth);
  };
  if (own)
    admitLists(*own);
  if (empty && hasUntyped)
    admitLists(*empty);
  return changed;
}

void MapCarrier::pack(Expander &b, const Binding &value,
                      TensorList &parts) const {
  if (!empty)
    return;
  Entries entries = value.getIf<MapHandle>()->entries.value_or(*empty);
  keys->pack(b, entries.keys, parts);
  values->pack(b, entries.values, parts);
  parts.append({entries.buckets, entries.usedBuckets});
}

Binding MapCarrier::unpack(Expander &b, ArrayRef<Tensor> &parts) const {
  std::optional<Entries> entries = empty;
  if (entries) {
    entries->keys = *keys->unpack(b, parts).getIf<ElementList>();
    entries->values = *values->unpack(b, parts).getIf<ElementList>();
    entries->buckets = parts.consume_front();
    entries->usedBuckets = parts.consume_front();
  }
  return MapHandle::get(entries);
}

/// Returns the first bucket of `key` that is empty, or whose position it
/// `stops` at.
static Dim findBucket(Expander &b, Tensor buckets, Tensor key,
                      function_ref<Cond(Dim position)> stops) {
  Type word = b.intType(64, /*isUnsigned=*/true);
  constexpr uint64_t kGoldenRatio = 0x9e3779b97f4a7c15;
  Tensor factor = b.constant(Literal::get<uint64_t>(word, {}, kGoldenRatio));
  Tensor parts = flatten(key.isComplex() ? real(key) : key);
  parts = bitcast(getSortKeys(parts) + b.iota(parts.shape()), word);
  // The bits of a small float are all in the high half.
  for (int round = 0; round < 2; ++round)
    parts = (parts ^ (parts >> 32)) * factor;
  Tensor hash = bitcast(reduceAll(Combiner::Add, parts) >> 16, b.i64());

  Dim count = buckets.size();
  auto goesOn = [&](TensorList &place) {
    Dim position = asDim(take(buckets, place[0], 0));
    return asCond(b.ifThenElse(
        position >= 0,
        [&] { return TensorList{b.scalar(!stops(position), b.boolType())}; },
        [&] { return TensorList{b.scalar(0, b.boolType())}; })[0]);
  };
  return asDim(
      b.whileLoop(hash % max(count, 1), goesOn, [&](ArrayRef<Tensor> place) {
        return TensorList{select(place[0] + 1 == count, 0, place[0] + 1)};
      })[0]);
}

Dim Entries::probe(Expander &b, Tensor key) const {
  Dim place = findBucket(b, buckets, key, [&](Dim position) {
    auto compare = [&] {
      Tensor own = keys.get(position, Shape(key.shape()));
      return TensorList{reduceAll(Combiner::Min, own == key)};
    };
    return asCond(b.ifThenElse(position < keys.getLength(), compare, [&] {
      return TensorList{b.scalar(0, b.boolType())};
    })[0]);
  });
  return asDim(take(buckets, b.scalar(place, b.i64()), 0));
}

void Entries::noteKey(Expander &b, Dim position, ShapeRef shape, Cond isNew) {
  Dim length = keys.getLength();
  if (length.isConstant() || b.hasFailed()) {
    buckets = b.zeros(Dim(0), b.i64());
    usedBuckets = b.scalar(0, b.i64());
    return;
  }
  // An index that is half full is made anew, of all the keys.
  Cond isFull = 2 * asDim(usedBuckets) + 2 > buckets.size();
  Tensor index = b.ifThenElse(
      isFull, [&] { return TensorList{b.full(4 * length + 8, -1, b.i64())}; },
      [&] { return TensorList{buckets}; })[0];
  Dim first = select(isFull, 0, position);
  Dim count = select(isFull, length, isNew.asDim());
  buckets = b.forLoop(count, index, [&](Dim i, ArrayRef<Tensor> carried) {
    Dim place = findBucket(b, carried[0], keys.get(first + i, Shape(shape)),
                           [](Dim) { return Cond(false); });
    return TensorList{
        updateSlice(carried[0], b.fromDims(first + i, b.i64()), place)};
  })[0];
  usedBuckets =
      b.scalar(select(isFull, 0, asDim(usedBuckets)) + count, b.i64());
}

Dim Entries::find(Expander &b, Tensor key) const {
  if (keys.isBlank())
    return -1;
  if (buckets.size().is(0))
    return scan(b, key);
  Tensor found = b.ifThenElse(
      buckets.size() > 0,
      [&] { return TensorList{b.scalar(probe(b, key), b.i64())}; },
      [&] { return TensorList{b.scalar(scan(b, key), b.i64())}; })[0];
  return b.hasFailed() ? -1 : max(asDim(found), -1);
}

Dim Entries::scan(Expander &b, Tensor key) const {
  Tensor all = keys.stack(Shape(key.shape()));
  if (b.hasFailed())
    return -1;
  Tensor matches =
      reduce(Combiner::Min, reshape(all == key, {all.dim(0), key.size()}), {1});
  Tensor positions = select(matches, b.iota(matches.shape()), -1);
  return max(asDim(reduceAll(Combiner::Max, positions)), -1);
}

/// Returns the entries of `map`, after checking them against the types of `key`
/// and `value` where given. Fails otherwise.
static std::optional<Entries> getEntries(Expander &b, const Binding &map,
                                         Value key = {}, Value value = {}) {
  const auto *handle = map.getIf<MapHandle>();
  if (!handle)
    return b.unsupported("needs to know at compile time how its map was made");
  auto typeOr = [](Value given, Type other) {
    return given ? getElementTypeOrSelf(given) : other;
  };
  Entries entries = handle->entries.value_or(
      Entries::getEmpty(b, typeOr(key, b.i64()), typeOr(value, b.i64())));
  if (typeOr(key, entries.keyType) != entries.keyType ||
      typeOr(value, entries.valueType) != entries.valueType)
    return b.unsupported("the map is from {0} to {1}, and cannot be used with "
                         "other types",
                         getDataTypeName(entries.keyType),
                         getDataTypeName(entries.valueType));
  return entries;
}

static Binding expand(Expander &, EmptyTensorMapOp) { return MapHandle::get(); }

static Binding expand(Expander &b, TensorMapInsertOp op, Binding map,
                      Tensor key, Tensor value) {
  auto entries = getEntries(b, map, op.getKey(), op.getValue());
  if (!entries)
    return b.giveUp();
  Dim found = entries->find(b, key);
  Dim position = select(found < 0, entries->keys.getLength(), found);
  entries->keys.extend(position + 1);
  entries->values.extend(position + 1);
  entries->keys.set(position, key);
  entries->values.set(position, value);
  entries->noteKey(b, position, key.shape(), found < 0);
  return MapHandle::get(entries);
}

static Dim findPresent(Expander &b, const Entries &entries, Tensor key) {
  Dim position = entries.find(b, key);
  b.check(position >= 0, "the key is not in the map");
  return position;
}

static Binding expand(Expander &b, TensorMapEraseOp op, Binding map,
                      Tensor key) {
  auto entries = getEntries(b, map, op.getKey());
  if (!entries)
    return b.giveUp();
  Dim position = findPresent(b, *entries, key);
  // The last entry fills the gap.
  for (ElementList *list : {&entries->keys, &entries->values}) {
    if (b.hasFailed())
      return b.giveUp();
    list->set(position, list->get(list->getLength() - 1));
    list->pop(std::nullopt);
  }
  entries->noteKey(b, position, key.shape(),
                   position < entries->keys.getLength());
  return MapHandle::get(entries);
}

static Tensor expand(Expander &b, TensorMapLookupOp op, Binding map,
                     Tensor key) {
  auto entries = getEntries(b, map, op.getKey(), op.getValue());
  if (!entries)
    return b.giveUp();
  return entries->values.get(findPresent(b, *entries, key));
}

static Tensor expand(Expander &b, TensorMapHasKeyOp op, Binding map,
                     Tensor key) {
  auto entries = getEntries(b, map, op.getKey());
  if (!entries)
    return b.giveUp();
  return b.scalar(entries->find(b, key) >= 0, b.boolType());
}

static Tensor expand(Expander &b, TensorMapSizeOp, Binding map) {
  auto entries = getEntries(b, map);
  if (!entries)
    return b.giveUp();
  return b.scalar(entries->keys.getLength(), b.i32());
}

static Tensor expand(Expander &b, TensorMapStackKeysOp op, Binding map) {
  auto entries = getEntries(b, map, op.getKeys());
  if (!entries ||
      !b.check(entries->keys.getLength() > 0, "the map has no keys to stack"))
    return b.giveUp();
  return entries->keys.stack();
}

#include "TFImport/Conversion/TFImpToPrim/Maps.inc"
