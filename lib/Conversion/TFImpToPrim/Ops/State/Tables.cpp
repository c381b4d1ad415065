//===- Tables.cpp - Lookup tables -----------------------------------------===//

#include "TFImport/Dialect/TFImp/Ops/Tables.h"

#include "Expansion.h"
#include "Handles/Cells.h"
#include "Handles/DenseTable.h"
#include "Handles/LookupTable.h"
#include "Handles/StringConstant.h"
#include "Handles/Variable.h"
#include "Handles/VariableTable.h"
#include "TFImport/Dialect/Prim/Library/Selection.h"

#include "TFImport/Dialect/TFImp/DataTypes.h"
#include "TFImport/Dialect/TFImp/TFImpDialect.h"
#include "TFImport/Support/Annotations.h"

#include "mlir/IR/TypeUtilities.h"
#include "llvm/ADT/StringExtras.h"

using namespace mlir;
using namespace mlir::tfimp;
using namespace mlir::tfimp::prim;

using Entries = LookupTable::Entries;

//===----------------------------------------------------------------------===//
// Declaring
//===----------------------------------------------------------------------===//

/// An anonymous table has no variables of the instance.
template <typename Op>
concept NamedTable = requires(Op op) { op.getSharedName(); };

template <typename Op>
static std::string getName(Op op) {
  if constexpr (NamedTable<Op>)
    return op.getSharedName().str();
  else
    return getNodePath(op.getLoc());
}

static void checkEntryTypes(Expander &b, Type keyType, Type valueType) {
  for (Type type : {keyType, valueType})
    if (!getDataType(type) || isa<ResourceType, VariantType>(type))
      b.unsupported("a table can hold only numbers and strings");
}

/// Returns a table with no storage yet, or fails and returns null.
static std::shared_ptr<LookupTable> declareTable(Expander &b, auto op) {
  auto table = std::make_shared<LookupTable>();
  table->name = getName(op);
  table->keyType = op.getKeyDtype();
  table->valueType = op.getValueDtype();
  checkEntryTypes(b, table->keyType, table->valueType);
  return b.hasFailed() ? nullptr : table;
}

static Binding expand(Expander &b, OneOf<HashTableOp, HashTableV2Op> auto op) {
  std::shared_ptr<LookupTable> table = declareTable(b, op);
  if (!table)
    return b.giveUp();
  if (op->hasAttr(kKeptAttr)) {
    auto declare = [&](StringRef name, Type type) {
      return declareVariable(b, name,
                             RankedTensorType::get(ShapedType::kDynamic, type),
                             /*isReference=*/false);
    };
    auto [keysName, valuesName] = getTableVariables(table->name);
    table->storage =
        LookupTable::Changing{declare(keysName, table->keyType),
                              declare(valuesName, table->valueType)};
    return {std::move(table)};
  }
  auto getCell = [&](StringRef part, Binding initial) {
    return b.getCells().getShared(
        llvm::join_items(":", "table", part, getDataTypeName(table->keyType),
                         getDataTypeName(table->valueType), table->name),
        std::move(initial));
  };
  Entries empty = table->getEmpty(b);
  table->storage = LookupTable::FilledOnce{
      getCell("keys", empty.keyColumn), getCell("values", empty.valueColumn),
      getCell("filled", b.scalar(0, b.boolType()))};
  return {std::move(table)};
}

static Binding expand(Expander &b, AnonymousHashTableOp op) {
  std::shared_ptr<LookupTable> table = declareTable(b, op);
  if (!table)
    return b.giveUp();
  Entries empty = table->getEmpty(b);
  Cells &cells = b.getCells();
  table->storage = LookupTable::FilledOnce{
      cells.create(empty.keyColumn), cells.create(empty.valueColumn),
      cells.create(b.scalar(0, b.boolType()))};
  return {std::move(table)};
}

/// Returns a column of `type` with no entries.
static ElementsAttr getEmptyColumn(RankedTensorType type) {
  SmallVector<int64_t> shape(type.getShape());
  shape.front() = 0;
  if (isa<StringType>(type.getElementType()))
    return DenseElementsAttr::get(type.clone(shape), ArrayRef<StringRef>());
  return DenseElementsAttr::getFromRawBuffer(
      type.clone(shape, getStorageType(type.getElementType())), {});
}

static RankedTensorType getColumnType(ArrayRef<int64_t> sizes, Type type) {
  SmallVector<int64_t> shape = {ShapedType::kDynamic};
  llvm::append_range(shape, sizes);
  return RankedTensorType::get(shape, type);
}

namespace {
/// The keys and the values of a mutable table, which start with no rows unless
/// they are stored.
struct Columns {
  Binding keys, values;
  /// Whether they are plain tensors, and not variables.
  bool isConstant = false;
};
} // namespace

static Columns declareColumns(Expander &b, StringRef name, bool isAnonymous,
                              RankedTensorType keysType,
                              RankedTensorType valuesType) {
  auto [keysName, valuesName] = getTableVariables(name);
  // A reference variable that nothing writes is its stored value.
  bool isConstant = !isAnonymous &&
                    !b.getVariables().lookup(keysName).isState &&
                    !b.getVariables().lookup(valuesName).isState;
  auto declare = [&](StringRef variable, RankedTensorType type) {
    if (!isAnonymous)
      return declareVariable(b, variable, type, isConstant,
                             getEmptyColumn(type));
    Shape shape = join(Dim(0), toShape(type.getShape().drop_front()));
    return declareTemporary(
        b, variable, type, /*isReference=*/false,
        b.zeros(shape, getStorageType(type.getElementType())));
  };
  return {declare(keysName, keysType), declare(valuesName, valuesType),
          isConstant};
}

template <typename Op>
static Binding declareMutable(Expander &b, Op op, ArrayRef<int64_t> sizes) {
  std::shared_ptr<LookupTable> table = declareTable(b, op);
  if (!table)
    return b.giveUp();
  table->valueShape = toShape(sizes);
  table->isMutable = true;
  auto [keys, values, isConstant] = declareColumns(
      b, table->name, !NamedTable<Op>, getColumnType({}, table->keyType),
      getColumnType(sizes, table->valueType));
  if (b.hasFailed())
    return b.giveUp();
  auto isStored = [&](StringRef name) {
    return bool(b.getVariables().lookup(name).stored);
  };
  if (!isConstant)
    table->storage = LookupTable::Changing{keys, values};
  else if (!llvm::all_of(getTableVariables(table->name), isStored))
    table->storage = table->getEmpty(b);
  else if (b.check(keys.getShape()->front() == values.getShape()->front(),
                   "the stored keys and values differ in number"))
    table->storage = Entries(keys, values);
  return {std::move(table)};
}

static Binding expand(Expander &b,
                      OneOf<MutableHashTableOp, MutableHashTableV2Op,
                            AnonymousMutableHashTableOp> auto op) {
  return declareMutable(b, op, {});
}

static Binding
expand(Expander &b,
       OneOf<MutableHashTableOfTensorsOp, MutableHashTableOfTensorsV2Op,
             AnonymousMutableHashTableOfTensorsOp> auto op) {
  ArrayRef<int64_t> sizes = op.getValueShape().getSizes();
  if (sizes.size() != 1 || ShapedType::isDynamic(sizes.front()))
    return b.fail("value_shape must be that of a vector of known size");
  return declareMutable(b, op, sizes);
}

/// Returns a column for constant `keys` that are one string each, or nothing.
static Binding getStringColumn(const Binding &keys, Type type) {
  const auto *constant = keys.getIf<StringConstant>();
  if (!constant || !keys.getShape()->back().is(1))
    return {};
  auto strings = llvm::to_vector(constant->getStrings());
  auto vector = DenseStringElementsAttr::get(
      RankedTensorType::get(strings.size(), type), strings);
  return TableColumn::get({std::make_shared<StringConstant>(vector)});
}

template <OneOf<MutableDenseHashTableOp, MutableDenseHashTableV2Op,
                AnonymousMutableDenseHashTableOp>
              Op>
static Binding expand(Expander &b, Op op, Tensor emptyKey,
                      Tensor deletedKey = {}) {
  auto table = std::make_shared<DenseTable>();
  table->name = getName(op);
  table->keyType = getElementTypeOrSelf(op.getEmptyKey());
  table->valueType = op.getValueDtype();
  checkEntryTypes(b, table->keyType, table->valueType);

  table->keyShape = Shape(emptyKey.shape());
  table->emptyKey = table->deletedKey = flatten(emptyKey);
  std::optional<int64_t> keySize = emptyKey.size().getConstant();
  if (!keySize)
    return b.unsupported("needs the size of 'empty_key' at compile time");
  if (!deletedKey.isNull()) {
    deletedKey = ensureShape(deletedKey, emptyKey.shape(), "deleted_key");
    b.checkAll(reduceAll(Combiner::Max, deletedKey != emptyKey),
               "the empty key and the deleted key must differ");
    table->deletedKey = flatten(deletedKey);
  }

  ArrayRef<int64_t> sizes;
  if (PartialShapeAttr shape = op.getValueShapeAttr())
    sizes = shape.getSizes();
  b.check(sizes.size() <= 1 && !ShapedType::isDynamicShape(sizes),
          "value_shape must be that of a scalar, or of a vector of known size");
  table->valueShape = toShape(sizes);
  table->initialBuckets = op.getInitialNumBuckets();
  b.check(table->initialBuckets >= 4 &&
              llvm::isPowerOf2_64(table->initialBuckets),
          "initial_num_buckets is {0}, but must be a power of two from 4 up",
          table->initialBuckets);
  table->maxLoad = op.getMaxLoadFactor();
  if (!b.check(table->maxLoad > 0 && table->maxLoad < 1,
               "max_load_factor must be between 0 and 1"))
    return b.giveUp();

  Columns columns = declareColumns(
      b, table->name, !NamedTable<Op>, getColumnType(*keySize, table->keyType),
      getColumnType(sizes.empty() ? 1 : sizes.front(), table->valueType));
  table->keyVariable = columns.keys;
  table->valueVariable = columns.values;
  table->constantKeys = getStringColumn(columns.keys, table->keyType);
  return {std::move(table)};
}

/// Checks `table` against the types of `keys` and `values` where given.
static bool checkTypes(Expander &b, const auto &table, Value keys,
                       Value values = {}) {
  for (auto [given, own, role] : {std::tuple(keys, table.keyType, "keys"),
                                  {values, table.valueType, "values"}})
    if (given && getElementTypeOrSelf(given) != own)
      b.fail("the {0} of table '{1}' are {2}, not {3}", role, table.name,
             getDataTypeName(own),
             getDataTypeName(getElementTypeOrSelf(given)));
  return !b.hasFailed();
}

/// Returns the dense table that `handle` stands for, if it does and its types
/// are right.
static const DenseTable *getDense(Expander &b, const Binding &handle,
                                  Value keys = {}, Value values = {}) {
  const auto *table = handle.getIf<DenseTable>();
  return table && checkTypes(b, *table, keys, values) ? table : nullptr;
}

/// Returns the table that `handle` stands for, after checking it against the
/// types of `keys` and `values` where given. Fails and returns null otherwise.
static const LookupTable *getTable(Expander &b, const Binding &handle,
                                   Value keys = {}, Value values = {}) {
  const auto *table = handle.getIf<LookupTable>();
  if (!table) {
    b.unsupported("needs to know at compile time which table it is given");
    return nullptr;
  }
  return checkTypes(b, *table, keys, values) ? table : nullptr;
}

//===----------------------------------------------------------------------===//
// Writing
//===----------------------------------------------------------------------===//

/// Checks that there is a value for each key, and lines them up.
static Entries getEntries(Expander &b, const LookupTable &table, Binding keys,
                          Binding values) {
  std::optional<Shape> shape = keys.getShape(), own = values.getShape();
  if (!shape || !own)
    b.unsupported("needs the ranks of the keys and the values");
  else
    b.check(sameShape(*own, join(*shape, table.valueShape)),
            "there are keys of shape {0}, but values of shape {1}", *shape,
            *own);
  if (b.hasFailed())
    return table.getEmpty(b);
  if (shape->size() == 1)
    return {keys, values};
  return {flatten(keys.read(b)),
          reshape(values.read(b), join(product(*shape), table.valueShape))};
}

static void storeColumns(Expander &b, const LookupTable &table, Tensor keys,
                         Tensor values) {
  const auto &variables = std::get<LookupTable::Changing>(table.storage);
  Variable(b, variables.keys).store(keys);
  Variable(b, variables.values).store(values);
}

/// A table that is kept stays as it was first filled.
static void fillKept(Expander &b, const LookupTable &table,
                     const Entries &entries, Cond wasFilled) {
  auto read = [&](const Entries &source) {
    return TensorList{source.keys().read(b), source.values().read(b)};
  };
  Entries old = table.load(b);
  TensorList columns = b.ifThenElse(
      wasFilled, [&] { return read(old); }, [&] { return read(entries); });
  if (!b.hasFailed())
    storeColumns(b, table, columns[0], columns[1]);
}

static void fillOnce(Expander &b, const LookupTable &table,
                     const Entries &entries) {
  b.check(entries.size() > 0, "table '{0}' is given no entries", table.name);
  Cond wasFilled = table.isFilled(b);
  if (!wasFilled.isFalse())
    b.check(!wasFilled || table.load(b).size() == entries.size(),
            "table '{0}' has already been initialised with other entries",
            table.name);
  if (wasFilled.isTrue() || b.hasFailed())
    return;
  if (!entries.keys().isDistinct(b)) {
    auto [repeats, last] = entries.keys().findRepeats(b);
    b.checkAll(
        entries.values().take(b, repeats) == entries.values().take(b, last),
        "table '{0}' is given different values for the same key", table.name);
  }
  const auto *cells = std::get_if<LookupTable::FilledOnce>(&table.storage);
  if (!cells)
    return fillKept(b, table, entries, wasFilled);
  b.getCells().set(cells->keys, entries.keyColumn);
  b.getCells().set(cells->values, entries.valueColumn);
  b.getCells().set(cells->isFilled, b.scalar(1, b.boolType()));
}

static bool checkChanging(Expander &b, const LookupTable &table) {
  return b.check(
      table.isMutable &&
          std::holds_alternative<LookupTable::Changing>(table.storage),
      "table '{0}' cannot be changed", table.name);
}

static Results store(Expander &b, const LookupTable &table,
                     const Entries &entries) {
  if (checkChanging(b, table))
    storeColumns(b, table, entries.keys().read(b), entries.values().read(b));
  return {};
}

/// Gives a table that has the `old` entries `size` of them, and writes
/// `entries` at `positions`.
static Results storeAt(Expander &b, const LookupTable &table,
                       const Entries &old, Dim size, Tensor positions,
                       const Entries &entries) {
  const auto &variables = std::get<LookupTable::Changing>(table.storage);
  Variable(b, variables.keys)
      .resizeAndStoreRows(old.keys().read(b), size, positions,
                          entries.keys().read(b));
  Variable(b, variables.values)
      .resizeAndStoreRows(old.values().read(b), size, positions,
                          entries.values().read(b));
  return {};
}

static Results expand(Expander &b,
                      OneOf<InitializeTableOp, InitializeTableV2Op,
                            LookupTableImportOp, LookupTableImportV2Op> auto op,
                      Binding handle, Binding keys, Binding values) {
  if (const DenseTable *dense =
          getDense(b, handle, op.getKeys(), op.getValues())) {
    dense->store(b, {keys.read(b), values.read(b)});
    return {};
  }
  const LookupTable *table = getTable(b, handle, op.getKeys(), op.getValues());
  if (!table)
    return b.giveUp();
  Entries entries = getEntries(b, *table, keys, values);
  if (table->isMutable)
    return store(b, *table, entries.dropRepeats(b));
  fillOnce(b, *table, entries);
  return {};
}

static Results expand(Expander &b,
                      OneOf<LookupTableInsertOp, LookupTableInsertV2Op> auto op,
                      Binding handle, Tensor keys, Tensor values) {
  if (const DenseTable *dense =
          getDense(b, handle, op.getKeys(), op.getValues())) {
    dense->insert(b, keys, values);
    return {};
  }
  const LookupTable *table = getTable(b, handle, op.getKeys(), op.getValues());
  if (!table || !checkChanging(b, *table))
    return b.giveUp();
  Entries old = table->load(b);
  Entries added = getEntries(b, *table, keys, values).dropRepeats(b);
  // A key keeps its place, and new ones go to the end.
  Tensor found = old.keys().find(b, added.keys().read(b));
  Tensor isNew = convert(found < 0, b.i64());
  Dim count = max(asDim(reduceAll(Combiner::Add, isNew)), 0);
  return storeAt(b, *table, old, old.size() + count,
                 select(found < 0, sumBefore(isNew) + old.size(), found),
                 added);
}

static Results expand(Expander &b, LookupTableRemoveV2Op op, Binding handle,
                      Tensor keys) {
  if (const DenseTable *dense = getDense(b, handle, op.getKeys())) {
    dense->remove(b, keys);
    return {};
  }
  const LookupTable *table = getTable(b, handle, op.getKeys());
  if (!table || !checkChanging(b, *table))
    return b.giveUp();
  Entries old = table->load(b);
  Tensor found = old.keys().find(b, flatten(keys));
  Tensor isFirst = findFirstEqualKey(found) == b.iota(found.shape());
  Tensor removed = take(found, findTrue(isFirst & (found >= 0)), 0);
  // The entries that stay beyond the new end move to the gaps before it.
  Dim size = max(old.size() - removed.size(), 0);
  Tensor gaps = take(removed, findTrue(removed < size), 0);
  Tensor moved =
      findTrue(countEach(removed - size, removed.size()) == 0) + size;
  moved = ensureShape(moved, gaps.shape(), "the entries that move");
  return storeAt(b, *table, old, size, gaps, old.take(b, moved));
}

//===----------------------------------------------------------------------===//
// Reading
//===----------------------------------------------------------------------===//

static Entries loadFilled(Expander &b, const LookupTable &table) {
  b.check(table.isFilled(b),
          "table '{0}' is not initialised: nothing fills it before this node",
          table.name);
  return table.load(b, /*isKnownFilled=*/true);
}

static Tensor expand(Expander &b,
                     OneOf<LookupTableFindOp, LookupTableFindV2Op> auto op,
                     Binding handle, Tensor keys, Tensor fallback) {
  if (const DenseTable *dense =
          getDense(b, handle, op.getKeys(), op.getValues()))
    return dense->find(b, keys, fallback);
  const LookupTable *table = getTable(b, handle, op.getKeys(), op.getValues());
  if (!table)
    return b.giveUp();
  Entries entries = loadFilled(b, *table);
  Tensor positions = entries.keys().find(b, keys);
  Tensor found = entries.values().take(b, positions);
  if (!table->valueShape.empty())
    positions = expandDims(positions, positions.rank());
  return select(positions >= 0, found, broadcastTo(fallback, found.shape()));
}

static Tensor expand(Expander &b,
                     OneOf<LookupTableSizeOp, LookupTableSizeV2Op> auto,
                     Binding handle) {
  if (const DenseTable *dense = getDense(b, handle))
    return b.scalar(dense->size(b), b.i64());
  const LookupTable *table = getTable(b, handle);
  if (!table)
    return b.giveUp();
  Entries entries = table->load(b);
  Dim repeats =
      table->isMutable ? 0 : entries.keys().findRepeats(b).first.size();
  return b.scalar(entries.size() - repeats, b.i64());
}

static Results expand(Expander &b,
                      OneOf<LookupTableExportOp, LookupTableExportV2Op> auto op,
                      Binding handle) {
  if (const DenseTable *dense =
          getDense(b, handle, op.getKeys(), op.getValues())) {
    DenseTable::Buckets buckets = dense->load(b);
    return {buckets.keys, buckets.values};
  }
  const LookupTable *table = getTable(b, handle, op.getKeys(), op.getValues());
  if (!table)
    return b.giveUp();
  Entries entries = loadFilled(b, *table).dropRepeats(b);
  return {entries.keys().read(b), entries.values().read(b)};
}

#include "TFImport/Conversion/TFImpToPrim/Tables.inc"
