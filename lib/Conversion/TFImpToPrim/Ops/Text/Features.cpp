//===- Features.cpp - tf.Example messages, and crosses of features --------===//

#include "TFImport/Dialect/TFImp/Ops/Features.h"

#include "Expansion.h"
#include "Handles/RaggedRows.h"
#include "Handles/StringCalls.h"
#include "TFImport/Dialect/TFImp/DataTypes.h"
#include "TFImport/Dialect/TFImp/TFImpDialect.h"
#include "TFImport/Support/RuntimeFunctions.h"

#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::tfimp;
using namespace mlir::tfimp::prim;

//===----------------------------------------------------------------------===//
// Parsing
//===----------------------------------------------------------------------===//

namespace {
/// Takes the features out of one example or a vector, in the order of the keys.
class ExampleParser {
public:
  /// `results` has a value of the right type for each of `keys`.
  ExampleParser(Expander &b, Tensor examples, Tensor keys,
                ArrayRef<Value> results);

  /// Returns the indices, the values and the shape.
  TensorList takeSparse();
  Tensor takeDense(PartialShapeAttr shape, Tensor fallback);
  std::pair<RaggedRows, Tensor> takeRagged();

private:
  Dim getOwn(Tensor counts) const { return asDim(sliceAt(counts, 0, next)); }
  /// Calls `function` for the next feature.
  TensorList take(RuntimeFunction function, ArrayRef<Tensor> others,
                  ArrayRef<ResultSpec> results);
  Tensor takePadded(ShapeRef step, Tensor padding);

  Expander &b;
  Tensor examples;
  /// What every call for a feature starts with.
  TensorList operands;
  SmallVector<Type> types;
  /// For each key, the number of all its values, and the most in one example.
  Tensor totals, maxima;
  size_t next = 0;
};
} // namespace

ExampleParser::ExampleParser(Expander &b, Tensor examples, Tensor keys,
                             ArrayRef<Value> results)
    : b(b), examples(examples) {
  Shape codes;
  for (Value result : results) {
    types.push_back(b.typeOf(result));
    codes.push_back(int(*getDataType(getElementTypeOrSelf(result))));
  }
  Dim count = results.size();
  operands = {examples, ensureShape(keys, count, "the list of keys"),
              b.fromDims(codes, b.i64())};
  TensorList located = b.call(RuntimeFunction::ExampleLocate, operands,
                              {{b.i64(), {count, examples.size(), 3}},
                               {b.i64(), {count}},
                               {b.i64(), {count}}});
  operands.push_back(located[0]);
  totals = located[1];
  maxima = located[2];
}

TensorList ExampleParser::take(RuntimeFunction function,
                               ArrayRef<Tensor> others,
                               ArrayRef<ResultSpec> results) {
  TensorList inputs = operands;
  inputs.push_back(toOperand(b, next++));
  llvm::append_range(inputs, others);
  return b.call(function, inputs, results);
}

std::pair<RaggedRows, Tensor> ExampleParser::takeRagged() {
  Dim total = getOwn(totals);
  TensorList results =
      take(RuntimeFunction::ExampleRagged, {},
           {{b.i64(), {examples.size() + 1}}, {types[next], {total}}});
  return {{results[0], total}, results[1]};
}

TensorList ExampleParser::takeSparse() {
  Tensor shape = b.fromDims(join(examples.shape(), getOwn(maxima)), b.i64());
  auto [rows, values] = takeRagged();
  return {examples.rank() ? rows.getCoordinates() : b.iota({rows.total, 1}),
          values, shape};
}

/// Returns as many of `step` as the longest example has, for each.
Tensor ExampleParser::takePadded(ShapeRef step, Tensor padding) {
  Dim most = getOwn(maxima), stepSize = product(step);
  auto [rows, values] = takeRagged();
  Tensor lengths = rows.getLengths();
  b.checkAll(lengths % stepSize == 0,
             "a feature's number of values is no multiple of the shape {0}",
             step);
  b.check(padding.size() == 1, "a padding value has {0} elements, not 1",
          padding.size());
  TensorList at = b.iotas({examples.size(), most});
  Tensor padded =
      select(at[1] < expandDims(lengths, 1),
             prim::take(values, prim::take(rows.splits, at[0], 0) + at[1], 0),
             reshape(padding, {}));
  return reshape(padded,
                 join(examples.shape(), floorDiv(most, stepSize), step));
}

Tensor ExampleParser::takeDense(PartialShapeAttr declared, Tensor fallback) {
  ArrayRef<int64_t> sizes = declared.getSizes();
  bool isPadded = !sizes.empty() && ShapedType::isDynamic(sizes.front());
  sizes = sizes.drop_front(isPadded);
  if (!declared.getRanked() || ShapedType::isDynamicShape(sizes))
    return b.fail("only the first size of a dense shape may be unknown");
  Shape shape = toShape(sizes);
  b.checkAddressable(shape);
  if (isPadded)
    return takePadded(shape, fallback);
  b.check(fallback.size() == 0 || sameShape(fallback.shape(), shape),
          "a default has the shape {0}, but its feature {1}", fallback.shape(),
          shape);
  Tensor rows = take(RuntimeFunction::ExampleDense, fallback,
                     {{types[next], {examples.size(), product(shape)}}})[0];
  return reshape(rows, join(examples.shape(), shape));
}

/// `keys` are the sparse, the dense and the ragged ones.
template <typename Op>
static Results parse(Expander &b, Op op, Tensor examples, Tensor keys,
                     ArrayRef<Tensor> defaults, ValueRange raggedValues = {},
                     ValueRange raggedSplits = {}) {
  size_t sparseCount = op.getSparseValues().size();
  if (!b.check(op.getSparseIndices().size() == sparseCount &&
                   op.getDenseShapes().size() == defaults.size() &&
                   op.getDenseValues().size() == defaults.size() &&
                   raggedValues.size() == raggedSplits.size(),
               "its attributes disagree on the number of features"))
    return b.giveUp();
  SmallVector<Value> features(op.getSparseValues());
  llvm::append_range(features, op.getDenseValues());
  llvm::append_range(features, raggedValues);
  ExampleParser parser(b, examples, keys, features);
  if (b.hasFailed())
    return b.giveUp();

  TensorList results(3 * sparseCount), splits;
  for (size_t i = 0; i < sparseCount; ++i)
    for (auto [part, tensor] : llvm::enumerate(parser.takeSparse()))
      results[part * sparseCount + i] = tensor;
  for (auto [shape, fallback] : llvm::zip_equal(op.getDenseShapes(), defaults))
    results.push_back(
        parser.takeDense(cast<PartialShapeAttr>(shape), fallback));
  for (Value declared : raggedSplits) {
    auto [rows, values] = parser.takeRagged();
    results.push_back(values);
    splits.push_back(convert(rows.splits, b.typeOf(declared)));
  }
  results.append(splits);
  return results;
}

/// Returns the strings of all of `parts` as one vector.
static Tensor collectKeys(Expander &b, ArrayRef<Binding> parts) {
  SmallVector<StringRef> known;
  for (const Binding &part : parts) {
    const auto *constant = part.getIf<StringConstant>();
    if (!constant)
      return concat(
          llvm::map_to_vector(
              parts, [&](const Binding &x) { return flatten(x.read(b)); }),
          0);
    llvm::append_range(known, constant->getStrings());
  }
  return internStrings(b, known);
}

static Results expand(Expander &b, ParseExampleOp op, Tensor examples,
                      Binding /*names*/, Bindings keys, Bindings denseKeys,
                      TensorList defaults) {
  keys.append(denseKeys);
  return parse(b, op, examples, collectKeys(b, keys), defaults);
}

static Results expand(Expander &b, ParseExampleV2Op op, Tensor examples,
                      Binding /*names*/, Binding sparseKeys, Binding denseKeys,
                      Binding raggedKeys, TensorList defaults) {
  return parse(b, op, examples,
               collectKeys(b, {sparseKeys, denseKeys, raggedKeys}), defaults,
               op.getRaggedValues(), op.getRaggedRowSplits());
}

static Results expand(Expander &b, ParseSingleExampleOp op, Tensor example,
                      TensorList defaults) {
  SmallVector<StringRef> keys;
  for (ArrayAttr some : {op.getSparseKeys(), op.getDenseKeys()})
    llvm::append_range(keys, some.getAsValueRange<StringAttr>());
  return parse(b, op, example, internStrings(b, keys), defaults);
}

//===----------------------------------------------------------------------===//
// Crossing
//===----------------------------------------------------------------------===//

namespace {
struct Column {
  RaggedRows rows;
  Tensor values;
  bool holdsStrings;
};
} // namespace

static SmallVector<Column> getColumns(Expander &b, SparseCrossOp op,
                                      ArrayRef<Tensor> indices,
                                      ArrayRef<Tensor> values,
                                      ArrayRef<Tensor> shapes,
                                      ArrayRef<Tensor> dense) {
  auto holdsStrings = [](Value value) {
    return isa<StringType>(getElementTypeOrSelf(value));
  };
  SmallVector<Column> columns;
  b.check(indices.size() == values.size(),
          "has {0} sparse indices, but {1} values", indices.size(),
          values.size());
  for (auto [at, own, shape, operand] :
       llvm::zip(indices, values, shapes, op.getValues())) {
    Dim count = asDim(sliceAt(ensureShape(shape, Dim(2), "a shape"), 0, 0));
    Tensor ids = sliceAt(ensureShape(at, {own.size(), 2}, "indices"), 1, 0);
    columns.push_back(
        {RaggedRows::fromIds(ids, count), flatten(own), holdsStrings(operand)});
  }
  for (auto [matrix, operand] : llvm::zip_equal(dense, op.getDenseInputs()))
    if (b.check(matrix.rank() == 2,
                "a dense input has the shape {0}, but must "
                "be a matrix",
                matrix.shape()))
      columns.push_back({RaggedRows::uniform(b, matrix.dim(0), matrix.dim(1)),
                         flatten(matrix), holdsStrings(operand)});
  b.check(!columns.empty(), "has no inputs");
  return columns;
}

/// TensorFlow's `FingerprintCat64`.
static Tensor combineHashes(Tensor first, Tensor second) {
  constexpr auto kFactor = int64_t(0xc6a4a7935bd1e995);
  auto mix = [](Tensor bits) { return bits ^ bits >> 47; };
  Tensor hash = (first ^ kFactor ^ mix(second * kFactor) * kFactor) * kFactor;
  return mix(mix(hash) * kFactor);
}

static Results expand(Expander &b, SparseCrossOp op, TensorList indices,
                      TensorList values, TensorList shapes, TensorList dense) {
  SmallVector<Column> columns =
      getColumns(b, op, indices, values, shapes, dense);
  if (b.hasFailed())
    return b.giveUp();
  Tensor lengths = b.full(columns.front().rows.getCount(), 1, b.i64());
  for (const Column &column : columns)
    lengths = lengths * ensureShape(column.rows.getLengths(), lengths.shape(),
                                    "the batch of an input");
  auto rows = RaggedRows::fromLengths(lengths);
  TensorList results = rows.toSparse({});

  // A place in a row spells a choice from each column, the last varying
  // fastest.
  bool isJoined = isa<StringType>(getElementTypeOrSelf(op.getOutputValues()));
  Type u64 = b.intType(64, /*isUnsigned=*/true);
  Tensor row = sliceAt(results[0], 1, 0), place = sliceAt(results[0], 1, 1);
  TensorList parts;
  for (auto [own, features, holdsStrings] : llvm::reverse(columns)) {
    if (isJoined && !holdsStrings)
      features =
          callOnEach(RuntimeFunction::FormatNumbers, b.i64(), features, "%ld");
    else if (!isJoined)
      features = holdsStrings
                     ? callOnEach(RuntimeFunction::Fingerprint, u64, features)
                     : bitcast(features, u64);
    Tensor length = take(own.getLengths(), row, 0);
    parts.insert(parts.begin(),
                 take(features, take(own.splits, row, 0) + place % length, 0));
    place = place / length;
  }

  if (isJoined) {
    results[1] = RaggedRows::uniform(b, rows.total, parts.size())
                     .join(stack(parts, 1), "_X_");
    return results;
  }
  Tensor hash = b.scalar(op.getHashKey(), u64);
  for (const Tensor &part : parts)
    hash = combineHashes(hash, part);
  int64_t buckets = op.getNumBuckets() > 0 ? op.getNumBuckets() : INT64_MAX;
  results[1] = bitcast(hash % buckets, b.i64());
  return results;
}

#include "TFImport/Conversion/TFImpToPrim/Features.inc"
