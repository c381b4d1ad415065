//===- Builtins.cpp - From TFLite's builtin ops to ours -------------------===//

#include "Builtins.h"

#include "BuiltinTable.h"
#include "Graph/Attributes.h"
#include "Graph/Dataflow.h"
#include "Graph/Nodes.h"
#include "TFImport/Dialect/TFImp/DataTypes.h"
#include "TFImport/Dialect/TFL/TFLOps.h"

#include "mlir/Dialect/Quant/IR/QuantTypes.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::tfimp;
using namespace tfimport;
using tflite::Quantization;

using Values = SmallVector<Value, 2>;

/// How many inputs an LSTM has, with those that are left out.
static constexpr size_t kLSTMInputs = 24;
static constexpr size_t kSVDFBias = 3;

bool tfimp::isSupportedBuiltin(const Node &node) {
  return tflite::isBuiltin(node) && Builtin::find(node.op);
}

void tfimp::eraseUnusedStorageCasts(Operation *root) {
  root->walk([](tfl::StorageCastOp op) {
    if (op.use_empty())
      op.erase();
  });
}

DictionaryAttr tfimp::describeQuantization(const Node &node, unsigned index,
                                           MLIRContext *context) {
  std::optional<Quantization> found =
      Quantization::find(node, tflite::kResultQuantizationAttr, index);
  if (!found || found->scales.size() != 1)
    return nullptr;
  Builder b(context);
  return b.getDictionaryAttr(
      {{"scale", b.getF32FloatAttr(found->scales.front())},
       {"zero_point",
        b.getI32IntegerAttr(int32_t(found->zeroPoints.front()))}});
}

namespace {
class BuiltinImporter {
public:
  BuiltinImporter(OpBuilder &builder, const Node &node)
      : builder(builder), node(node), make{builder, node},
        loc(getNodeLoc(builder.getContext(), node)) {}

  FailureOr<Values> import(const Builtin &builtin, ValueRange operands);

private:
  Type quantize(Type storage, StringRef attr, size_t index);
  LogicalResult readTypes(ValueRange operands);
  bool isQuantized() const;
  Value cast(Value value, Type element);
  Value makeInts(ArrayRef<int64_t> values, bool isVector = true,
                 DataType type = DataType::Int32);
  Value makeZeroPoint();

  Operation *createOwn(StringRef name, Values values, ArrayRef<Type> types,
                       ArrayRef<Type> results);
  FailureOr<Values> importOwn(StringRef name);
  FailureOr<Values> importBidirectional();
  void adaptToTensorFlow(AttrMap &attrs);
  FailureOr<Values> importAsTensorFlow(StringRef name);

  OpBuilder &builder;
  const Node &node;
  NodeExpression make;
  Location loc;
  /// An input that is left out is null.
  Values inputs;
  /// Element types, with their scales.
  SmallVector<Type> inputTypes, resultTypes;
};
} // namespace

//===----------------------------------------------------------------------===//
// Types
//===----------------------------------------------------------------------===//

/// Returns the element type of a tensor of `storage`, or null after an error.
Type BuiltinImporter::quantize(Type storage, StringRef attr, size_t index) {
  std::optional<Quantization> found = Quantization::find(node, attr, index);
  // The scale of a bias follows from those of the other operands.
  bool takesWords = node.op == "QUANTIZE" || node.op == "DEQUANTIZE";
  if (!found || !(storage.isInteger(8) || storage.isSignlessInteger(16) ||
                  (takesWords && storage.isSignlessInteger(32))))
    return storage;

  bool isSigned = !storage.isUnsignedInteger();
  unsigned bits = storage.getIntOrFloatBitWidth();
  int64_t lowest = isSigned ? llvm::minIntN(bits) : 0;
  int64_t highest = lowest + int64_t(llvm::maxUIntN(bits));
  for (int64_t zero : found->zeroPoints) {
    if (zero < lowest || zero > highest) {
      emitError(loc) << "the zero point " << zero << " does not fit "
                     << getDataTypeName(storage);
      return {};
    }
  }
  auto report = [&] { return emitError(loc); };
  unsigned flags = isSigned ? quant::QuantizationFlags::Signed : 0;
  Type signless = builder.getIntegerType(bits), real = builder.getF32Type();
  if (found->scales.size() == 1)
    return quant::UniformQuantizedType::getChecked(
        report, flags, signless, real, double(found->scales.front()),
        found->zeroPoints.front(), lowest, highest);
  auto scales = llvm::to_vector_of<double>(found->scales);
  return quant::UniformQuantizedPerAxisType::getChecked(
      report, flags, signless, real, ArrayRef(scales),
      ArrayRef(found->zeroPoints), int32_t(found->axis), lowest, highest);
}

LogicalResult BuiltinImporter::readTypes(ValueRange operands) {
  size_t next = 0;
  for (const Attr &item :
       *node.attrs.get<AttrList>(tflite::kPresentInputsAttr)) {
    bool isPresent =
        item.as<bool>() && *item.as<bool>() && next < operands.size();
    inputs.push_back(isPresent ? operands[next] : Value());
    Type &type = inputTypes.emplace_back();
    if (isPresent && !(type = quantize(getElementTypeOrSelf(inputs.back()),
                                       tflite::kInputQuantizationAttr, next++)))
      return failure();
  }
  while (!inputs.empty() && !inputs.back()) {
    inputs.pop_back();
    inputTypes.pop_back();
  }
  while (const auto *code = node.attrs.getItem<TypeCode>(kResultTypesAttr,
                                                         resultTypes.size())) {
    Type type = importElementType(*code, loc);
    if (type)
      type =
          quantize(type, tflite::kResultQuantizationAttr, resultTypes.size());
    if (!resultTypes.emplace_back(type))
      return failure();
  }
  return success();
}

bool BuiltinImporter::isQuantized() const {
  return !inputTypes.empty() &&
         isa_and_present<quant::QuantizedType>(inputTypes.front());
}

/// Returns the integers `value` with the scales of `element`, or with none.
Value BuiltinImporter::cast(Value value, Type element) {
  if (auto earlier = value.getDefiningOp<tfl::StorageCastOp>();
      earlier && getElementTypeOrSelf(earlier.getInput()) == element)
    return earlier.getInput();
  if (getElementTypeOrSelf(value) == element)
    return value;
  return tfl::StorageCastOp::create(builder, loc,
                                    UnrankedTensorType::get(element), value);
}

Value BuiltinImporter::makeInts(ArrayRef<int64_t> values, bool isVector,
                                DataType type) {
  Tensor tensor{.type = TypeCode::of(type), .shape = {.ranked = true}};
  if (isVector)
    tensor.shape.sizes = {std::ssize(values)};
  std::string bytes;
  for (int64_t value : values)
    bytes.append(reinterpret_cast<const char *>(&value), getInfo(type).bytes);
  tensor.bytes = Bytes::own(std::move(bytes));
  return importConstant(builder, node, tensor);
}

/// Returns the scalar that stands for 0 in the first input.
Value BuiltinImporter::makeZeroPoint() {
  DataType type = *getDataType(inputTypes.front());
  if (auto uniform = dyn_cast<quant::UniformQuantizedType>(inputTypes.front()))
    return makeInts(uniform.getZeroPoint(), /*isVector=*/false, type);
  return importConstant(builder, node,
                        {.type = TypeCode::of(type),
                         .shape = {.ranked = true},
                         .abbreviated = true});
}

//===----------------------------------------------------------------------===//
// Ops of the tfl dialect
//===----------------------------------------------------------------------===//

static AttrKind getKind(const Attr &attr) {
  if (const auto *list = attr.as<AttrList>())
    return !list->empty() && list->front().as<float>() ? AttrKind::Floats
                                                       : AttrKind::Ints;
  if (attr.as<int64_t>())
    return AttrKind::Int;
  if (attr.as<float>())
    return AttrKind::Float;
  return attr.as<bool>() ? AttrKind::Bool : AttrKind::String;
}

/// Returns null after an error.
Operation *BuiltinImporter::createOwn(StringRef name, Values values,
                                      ArrayRef<Type> types,
                                      ArrayRef<Type> results) {
  OperationState state(loc, "tfl." + name.lower());
  if (!state.name.isRegistered()) {
    emitError(loc) << "this op cannot be compiled for quantised tensors";
    return nullptr;
  }
  bool hasGaps = state.name.hasTrait<OpTrait::AttrSizedOperandSegments>();
  for (auto [index, value] : llvm::enumerate(values)) {
    if (value) {
      state.addOperands(cast(value, types[index]));
    } else if (!hasGaps && (name != "SVDF" || index != kSVDFBias)) {
      emitError(loc) << "its input " << index << " cannot be left out";
      return nullptr;
    }
  }
  if (hasGaps && values.size() <= kLSTMInputs) {
    values.resize(kLSTMInputs);
    state.addAttribute(
        "operandSegmentSizes",
        builder.getDenseI32ArrayAttr(llvm::map_to_vector(
            values, [](Value value) { return int32_t(bool(value)); })));
    // The getters of an op's operands rely on these being there.
    for (size_t index : {0, 2, 3, 4, 6, 7, 8, 13, 14, 15, 18, 19}) {
      if (!values[index]) {
        emitError(loc) << "its input " << index << " cannot be left out";
        return nullptr;
      }
    }
  }
  for (Type element : results)
    state.addTypes(UnrankedTensorType::get(element));
  for (StringAttr attrName : state.name.getAttributeNames()) {
    const Attr *attr = node.attrs.find(attrName);
    if (!attr || attrName == "operandSegmentSizes")
      continue;
    Attribute value = importAttr(*attr, {attrName, getKind(*attr)}, node,
                                 builder.getContext());
    if (!value)
      return nullptr;
    state.addAttribute(attrName, value);
  }
  Operation *op = builder.create(state);
  return succeeded(verifyImportedOp(op)) ? op : nullptr;
}

FailureOr<Values> BuiltinImporter::importOwn(StringRef name) {
  if (name == tflite::kDetectionOp)
    name = "detection_post_process";
  Operation *op = createOwn(name, inputs, inputTypes, resultTypes);
  if (!op)
    return failure();
  return llvm::map_to_vector<2>(op->getResults(), [&](Value result) {
    return cast(result, getStorageType(getElementTypeOrSelf(result)));
  });
}

/// The inputs are the sequence, each direction's weights and state, and perhaps
/// another sequence for the backward direction.
FailureOr<Values> BuiltinImporter::importBidirectional() {
  bool isLSTM = StringRef(node.op).ends_with("LSTM");
  // An RNN's state follows its own weights, and an LSTM's those of both.
  size_t weights = isLSTM ? 17 : 4, states = isLSTM ? 2 : 1;
  size_t other = isLSTM ? 1 + 2 * (weights + states) : 1 + 2 * weights;
  auto isSet = [&](StringRef name) {
    const bool *flag = node.attrs.get<bool>(name);
    return flag && *flag;
  };
  size_t outputs = isSet("merge_outputs") ? 1 : 2;
  if (inputs.size() < other || !inputs.front() ||
      resultTypes.size() != outputs + 2 * states)
    return emitError(loc) << "has too few inputs, or the wrong outputs";
  if (inputs.size() > other + 1)
    return emitError(loc) << "weights for an auxiliary input are not supported";

  Value time = makeInts(int64_t(isSet("time_major") ? 0 : 1));
  Values results, newStates;
  for (size_t isBackward : {0, 1}) {
    auto positions = llvm::to_vector(llvm::seq(weights + 1));
    for (size_t &position : llvm::drop_begin(positions))
      position += isBackward * weights;
    if (isLSTM)
      llvm::append_range(positions,
                         llvm::seq(other - (2 - isBackward) * states,
                                   other - (1 - isBackward) * states));
    if (isBackward && inputs.size() > other)
      positions.front() = other;
    Values values;
    SmallVector<Type> types;
    for (size_t position : positions) {
      values.push_back(inputs[position]);
      types.push_back(inputTypes[position]);
    }
    if (isBackward && !(values.front() = make("ReverseV2", {values[0], time})))
      return failure();
    Operation *op = createOwn(
        isLSTM ? "unidirectional_sequence_lstm" : "unidirectional_sequence_rnn",
        values, types, SmallVector<Type>(1 + states, builder.getF32Type()));
    if (!op)
      return failure();
    Value output = op->getResult(0);
    results.push_back(isBackward ? make("ReverseV2", {output, time}) : output);
    llvm::append_range(newStates, op->getResults().drop_front());
  }
  if (outputs == 1)
    results = {make("ConcatV2", {results[0], results[1],
                                 makeInts(-1, /*isVector=*/false)})};
  results.append(newStates);
  return results;
}

//===----------------------------------------------------------------------===//
// Ops of TensorFlow
//===----------------------------------------------------------------------===//

/// Returns the shape for a RESHAPE that has no operand for it.
static SmallVector<int64_t> findNewShape(const Node &node) {
  SmallVector<int64_t> sizes;
  while (const auto *size =
             node.attrs.getItem<int64_t>("new_shape", sizes.size()))
    sizes.push_back(*size);
  // Old converters wrote that for a scalar.
  if (sizes == SmallVector<int64_t>{0})
    return {};
  const auto *declared = node.attrs.getItem<Shape>("_output_shapes", 0);
  if (sizes.empty() && declared)
    llvm::append_range(sizes, declared->sizes);
  return sizes;
}

/// Changes the inputs and `attrs` where TensorFlow's op takes others.
void BuiltinImporter::adaptToTensorFlow(AttrMap &attrs) {
  StringRef op = node.op;
  if (op == "GATHER" || op == "CONCATENATION") {
    const auto *axis = attrs.get<int64_t>("axis");
    inputs.push_back(makeInts(axis ? *axis : 0, /*isVector=*/false));
  } else if ((op == "PAD" || op == "PADV2") && inputs.size() == 2) {
    inputs.push_back(makeZeroPoint());
  } else if (op == "RESHAPE") {
    auto type = dyn_cast<RankedTensorType>(inputs.back().getType());
    if (inputs.size() == 1 || (type && type.getRank() != 1))
      inputs = {inputs.front(), makeInts(findNewShape(node))};
  } else if (op == "STRIDED_SLICE" && inputs.size() == 4) {
    if (const bool *flag = attrs.get<bool>("end_is_relative"); flag && *flag)
      inputs[2] = make("AddV2", {inputs[1], inputs[2]});
  } else if (op.starts_with("NON_MAX_SUPPRESSION")) {
    attrs.set("pad_to_max_output_size", {true});
  } else if (op == "HASHTABLE_FIND") {
    inputs.back() = make("Reshape", {inputs.back(), makeInts({})});
  } else if (op == "SPACE_TO_BATCH_ND" && isQuantized()) {
    // The padding is zeros, and integers wrap.
    inputs.front() = make("Sub", {inputs.front(), makeZeroPoint()});
  }
}

FailureOr<Values> BuiltinImporter::importAsTensorFlow(StringRef name) {
  if (inputs.empty() || llvm::is_contained(inputs, Value()))
    return emitError(loc) << "its inputs cannot be left out";
  if (StringRef activation = node.attrs.getString("activation");
      !activation.empty() && activation != "NONE")
    return emitError(loc) << "cannot have the activation " << activation;
  Node twin{.name = node.name, .op = name.str(), .attrs = node.attrs};
  adaptToTensorFlow(twin.attrs);
  if (llvm::is_contained(inputs, Value()))
    return failure();

  const OpSchema &schema = *lookupSchema(builder.getContext(), twin);
  // A vector of one element serves TFLite as a scalar.
  if (schema.operands.size() == inputs.size()) {
    for (auto [operand, value] : llvm::zip(schema.operands, inputs)) {
      auto type = dyn_cast<RankedTensorType>(value.getType());
      if (operand.maxRank == 0 && (!type || type.getRank() > 0) &&
          !(value = make("Reshape", {value, makeInts({})})))
        return failure();
    }
  }
  for (auto [result, type] : llvm::zip(schema.results, resultTypes)) {
    if (!result.typeAttr.empty())
      twin.attrs.set(result.typeAttr, {TypeCode::of(*getDataType(type))});
    if (!result.countAttr.empty())
      twin.attrs.set(result.countAttr, {std::ssize(resultTypes)});
  }
  Operation *op = importNode(builder, twin, inputs);
  if (!op)
    return failure();
  op->setLoc(loc);
  auto haveOneStorage = [](Type found, Type declared) {
    return getElementTypeOrSelf(found) == getStorageType(declared) ||
           getElementTypeOrSelf(found) == declared;
  };
  if (!llvm::equal(op->getResultTypes(), resultTypes, haveOneStorage))
    return emitError(loc) << "its outputs are not as many as it gives, or have "
                             "other types";

  Values results(op->getResults());
  if (node.op == "SPACE_TO_BATCH_ND" && isQuantized())
    results = {make("AddV2", {results.front(), makeZeroPoint()})};
  else if (node.op == "HASHTABLE_SIZE")
    results = {make("Reshape", {results.front(), makeInts(1)})};
  return results;
}

FailureOr<Values> BuiltinImporter::import(const Builtin &builtin,
                                          ValueRange operands) {
  using enum Builtin::Kind;
  builder.getContext()->loadDialect<tfl::TFLDialect>();
  if (failed(readTypes(operands)))
    return failure();
  if (builtin.kind == Bidirectional)
    return importBidirectional();
  if (builtin.kind == Own || (builtin.kind == Computes && isQuantized()))
    return importOwn(builtin.name);
  return importAsTensorFlow(builtin.tensorFlowOp);
}

FailureOr<Values> tfimp::importBuiltin(OpBuilder &builder, const Node &node,
                                       ValueRange operands) {
  FailureOr<Values> results =
      BuiltinImporter(builder, node).import(*Builtin::find(node.op), operands);
  if (failed(results) || llvm::is_contained(*results, Value()))
    return failure();
  return results;
}
