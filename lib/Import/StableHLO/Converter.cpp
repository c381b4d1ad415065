//===- Converter.cpp - From a stored module to the tfimp stage ------------===//

#include "Converter.h"

#include "Graph/Attributes.h"
#include "Graph/Nodes.h"
#include "TFImport/Dialect/HLO/HLODialect.h"
#include "TFImport/Dialect/TFImp/DataTypes.h"
#include "TFImport/Dialect/TFImp/Ops/ControlFlow.h"
#include "TFImport/Dialect/TFImp/Ops/Core.h"
#include "TFImport/Support/Limits.h"
#include "Versions.h"

#include "mlir/IR/TypeUtilities.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace mlir;
using namespace mlir::tfimp;
using namespace mlir::tfimp::stablehlo;
namespace limits = tfimport::limits;

/// Calls and regions count alike, since inlining makes one of the other.
constexpr unsigned kMaxDepth = 200;

Converter::Converter(const Artifact &artifact, const Node &node,
                     ImportState &state)
    : artifact(artifact), node(node), state(state),
      context(state.module.getContext()), loc(getNodeLoc(context, node)) {
  context->loadDialect<hlo::HLODialect>();
}

InFlightDiagnostic Converter::emitError() { return mlir::emitError(loc); }

LogicalResult Converter::countNodes(size_t count) {
  state.nodeCount += count;
  if (state.nodeCount > limits::kMaxNodes)
    return emitError() << "the outputs need more than the limit of "
                       << limits::kMaxNodes << " nodes and results";
  return success();
}

//===----------------------------------------------------------------------===//
// Types and values
//===----------------------------------------------------------------------===//

Type Converter::convertTensorType(Type type) {
  auto tensor = dyn_cast<TensorType>(type);
  std::optional<DataType> element =
      tensor ? getDataType(tensor.getElementType()) : std::nullopt;
  if (!element) {
    emitError() << "a value is not a tensor of numbers";
    return {};
  }
  return importTensorType(tensor.hasRank() ? exportShape(tensor)
                                           : tfimport::Shape(),
                          getElementType(context, *element), loc);
}

static SmallVector<Type> flatten(Type type) {
  SmallVector<Type> types = {type};
  if (auto tuple = dyn_cast<TupleType>(type))
    types.assign(tuple.getTypes());
  llvm::erase_if(types, isToken);
  return types;
}

FailureOr<SmallVector<Type>> Converter::convertTypes(TypeRange types) {
  SmallVector<Type> converted;
  for (Type type : types) {
    if (auto tuple = dyn_cast<TupleType>(type);
        failed(countNodes(tuple ? tuple.size() : 1)))
      return failure();
    for (Type part : flatten(type))
      if (!converted.emplace_back(convertTensorType(part)))
        return failure();
  }
  return converted;
}

LogicalResult Converter::bind(ValueRange stored, ValueRange converted) {
  size_t given = converted.size(), needed = 0;
  for (Value value : stored) {
    size_t count = flatten(value.getType()).size();
    values[value] = converted.take_front(count);
    converted = converted.drop_front(std::min(count, converted.size()));
    needed += count;
  }
  if (given != needed)
    return emitError() << "has " << countOf(given, "value")
                       << " where the module declares " << needed;
  return success();
}

FailureOr<Results> Converter::lookup(ValueRange stored) {
  Results found;
  for (Value value : stored) {
    auto known = values.find(value);
    if (known == values.end())
      return emitError() << "uses a value that is not defined before it";
    if (isa<TupleType>(value.getType()) &&
        failed(countNodes(known->second.size())))
      return failure();
    llvm::append_range(found, known->second);
  }
  return found;
}

Value Converter::createIntegers(OpBuilder &builder, ArrayRef<int64_t> integers,
                                bool isScalar) {
  auto type = RankedTensorType::get(
      SmallVector<int64_t>(!isScalar, integers.size()), builder.getI64Type());
  return ConstOp::create(
      builder, loc, type, ValueRange(),
      builder.getNamedAttr("value", DenseElementsAttr::get(type, integers)));
}

//===----------------------------------------------------------------------===//
// Functions and regions
//===----------------------------------------------------------------------===//

/// An op is a node that has the name that JAX gave it, or else that of its
/// kind.
static Location locate(Operation *op, MLIRContext *context) {
  constexpr size_t kMaxNameBytes = 256;
  StringRef kind = dropVersion(op->getName().getStringRef());
  auto named = dyn_cast<NameLoc>(op->getLoc());
  StringRef name = named ? named.getName().getValue().trim('/') : "";
  if (name.empty())
    name = kind;
  return getNodeLoc(context, {.name = name.take_back(kMaxNameBytes).str(),
                              .op = ("stablehlo." + kind).str()});
}

FailureOr<Results> Converter::convertRegion(OpBuilder &builder, Region &region,
                                            ValueRange arguments) {
  llvm::SaveAndRestore outerDepth(depth, depth + 1);
  llvm::SaveAndRestore outerLoc(loc);
  deepest = std::max(deepest, depth);
  if (depth > kMaxDepth)
    return emitError() << "calls and regions are nested more than " << kMaxDepth
                       << " deep";
  if (failed(convertTypes(region.getArgumentTypes())) ||
      failed(bind(region.getArguments(), arguments)))
    return failure();
  for (Operation &op : region.front()) {
    loc = locate(&op, context);
    FailureOr<Results> results = lookup(op.getOperands());
    if (failed(results) || failed(countNodes(op.getNumResults() == 0)))
      return failure();
    if (op.getName().getStringRef() == "vhlo.return_v1")
      return results;
    if (!isShardingHint(&op)) {
      FailureOr<SmallVector<Type>> types = convertTypes(op.getResultTypes());
      if (failed(types))
        return failure();
      results = Conversion{*this, builder, &op, *results, *types}.convert();
    } else if (op.getNumResults() == 0) {
      continue;
    } else if (op.getNumResults() != 1 || op.getNumOperands() != 1 ||
               isa<TupleType>(op.getResultTypes().front())) {
      return emitError() << "must pass one value on";
    }
    if (failed(results) || failed(bind(op.getResults(), *results)))
      return failure();
  }
  return emitError() << "a region returns nothing";
}

func::FuncOp Converter::getFunction(StringRef name) {
  Operation *stored = artifact.findFunction(name);
  if (!stored)
    return emitError() << "the module has no function '" << name << "'",
           nullptr;
  auto [entry, isNew] = functions.try_emplace(name);
  Function &function = entry->second;
  if (!isNew) {
    deepest = std::max(deepest, depth + function.height);
    if (function.op && deepest <= kMaxDepth)
      return function.op;
    emitError() << "function '" << name << "' calls itself, or is nested more "
                << "than " << kMaxDepth << " deep";
    return {};
  }

  Region &body = stored->getRegion(0);
  FailureOr<SmallVector<Type>> inputs = convertTypes(body.getArgumentTypes());
  if (failed(inputs))
    return {};
  // A name that is taken would start a search for another.
  auto op = func::FuncOp::create(
      UnknownLoc::get(context),
      ("hlo" + Twine(state.nodeCount++) + "." + name).str(),
      FunctionType::get(context, *inputs, {}));
  op.setPrivate();
  state.symbols.insert(op);
  auto builder = OpBuilder::atBlockEnd(op.addEntryBlock());
  llvm::SaveAndRestore outerValues(values, decltype(values)());
  unsigned outerDeepest = std::exchange(deepest, depth);
  FailureOr<Results> results = convertRegion(builder, body, op.getArguments());
  if (failed(results))
    return {};
  func::ReturnOp::create(builder, op.getLoc(), *results);
  op.setType(builder.getFunctionType(*inputs, ValueRange(*results).getTypes()));
  function = {op, deepest - depth};
  deepest = std::max(deepest, outerDeepest);
  return op;
}

FailureOr<Results> Converter::call(OpBuilder &builder, func::FuncOp function,
                                   ValueRange operands) {
  if (!function || failed(countNodes(function.getNumResults())))
    return failure();
  if (operands.size() != function.getNumArguments())
    return emitError() << "gives " << countOf(operands.size(), "argument")
                       << " to a function that takes "
                       << function.getNumArguments();
  for (auto [index, operand, type] :
       llvm::enumerate(operands, function.getArgumentTypes()))
    if (getElementTypeOrSelf(operand) != getElementTypeOrSelf(type))
      return emitError() << "argument " << index << " is "
                         << getDataTypeName(getElementTypeOrSelf(operand))
                         << ", but the module takes "
                         << getDataTypeName(getElementTypeOrSelf(type));
  return Results(CallOp::create(builder, loc, function.getResultTypes(),
                                function.getName(), operands)
                     .getResults());
}

//===----------------------------------------------------------------------===//
// Ops
//===----------------------------------------------------------------------===//

/// Returns an attribute of the file in the form that the hlo dialect has, or
/// null.
static Attribute convertAttribute(Attribute stored, Builder &builder) {
  // Larger numbers are of no use, and arithmetic on them could wrap.
  auto isModest = llvm::isInt<48>;
  if (auto flag = dyn_cast<BoolAttr>(stored))
    return builder.getBoolAttr(flag.getValue());
  if (auto text = dyn_cast<StringAttr>(stored))
    return builder.getStringAttr(text.getValue());
  if (auto number = dyn_cast<FloatAttr>(stored))
    return builder.getF32FloatAttr(float(number.getValueAsDouble()));
  if (auto integer = dyn_cast<IntegerAttr>(stored)) {
    std::optional<int64_t> value = integer.getValue().trySExtValue();
    if (!value || !isModest(*value))
      return {};
    // LAPACK's options are letters.
    if (integer.getType().isUnsignedInteger(8))
      return builder.getStringAttr(Twine(char(*value)));
    return builder.getI64IntegerAttr(*value);
  }
  std::optional<SmallVector<int64_t>> list = getIntegers(stored);
  if (list && llvm::all_of(*list, isModest))
    return builder.getDenseI64ArrayAttr(*list);
  return {};
}

/// The body is the stored op's region, or else the function that it names.
LogicalResult Conversion::addRegions(OperationState &state) {
  auto add = [&](TypeRange arguments, auto fill) -> LogicalResult {
    OpBuilder::InsertionGuard guard(builder);
    Block *block = builder.createBlock(
        state.addRegion(), {}, arguments,
        SmallVector<Location>(arguments.size(), state.location));
    FailureOr<Results> results = fill(block->getArguments());
    if (failed(results))
      return failure();
    return verifyImportedOp(builder.create(
        state.location, builder.getStringAttr("hlo.return"), *results));
  };
  for (Region &region : op->getRegions()) {
    auto arguments = converter.convertTypes(region.getArgumentTypes());
    if (failed(arguments) || failed(add(*arguments, [&](ValueRange values) {
          return converter.convertRegion(builder, region, values);
        })))
      return failure();
  }
  auto callees = op->getAttrOfType<ArrayAttr>("called_computations");
  if (!callees || callees.size() != 1 || !isa<StringAttr>(callees[0]) ||
      !state.name.hasTrait<OpTrait::OneRegion>())
    return success();
  func::FuncOp callee = converter.getFunction(cast<StringAttr>(callees[0]));
  if (!callee || failed(converter.countNodes(callee.getNumArguments())))
    return failure();
  return add(callee.getArgumentTypes(), [&](ValueRange values) {
    return converter.call(builder, callee, values);
  });
}

FailureOr<Results> Conversion::create(StringRef name, ValueRange inputs,
                                      TypeRange outputs, DictionaryAttr stored,
                                      ArrayRef<NamedAttribute> own) {
  if (llvm::is_contained(inputs, Value()))
    return failure();
  OperationState state(converter.loc, ("hlo." + name).str(), inputs, outputs,
                       own);
  if (!state.name.isRegistered())
    return emitError() << "is not supported here";
  for (StringAttr key : state.name.getAttributeNames()) {
    Attribute value = stored ? stored.get(key.getValue()) : Attribute();
    if (!value || state.attributes.get(key))
      continue;
    if (!(value = convertAttribute(value, builder)))
      return emitError() << "attribute '" << key.getValue()
                         << "' is malformed, or out of range";
    state.addAttribute(key, value);
  }
  if (failed(addRegions(state)))
    return failure();
  Operation *created = builder.create(state);
  for (NamedAttribute given : state.attributes)
    if (created->getAttr(given.getName()) != given.getValue())
      return emitError() << "attribute '" << given.getName().getValue()
                         << "' is of the wrong kind";
  if (failed(verifyImportedOp(created)))
    return failure();
  return Results(created->getResults());
}

Value Conversion::createMirrored(StringRef name, ArrayRef<Value> inputs,
                                 tfimport::AttrMap attrs) {
  auto named = cast<NameLoc>(converter.loc);
  Node node = {.name = named.getName().str(),
               .op = cast<NameLoc>(named.getChildLoc()).getName().str()};
  return NodeExpression{builder, node}(name, inputs, std::move(attrs));
}

/// `shape` is needed if `type` is not static.
Value Conversion::createZeros(Type type, Value shape) {
  auto tensor = cast<TensorType>(type);
  if (!shape && !tensor.hasStaticShape())
    return emitError() << "a result's shape is unknown", Value();
  tfimport::Tensor zero = {
      .type = tfimport::TypeCode::of(*getDataType(tensor.getElementType())),
      .shape = {.ranked = true},
      .abbreviated = true};
  Value value =
      createMirrored("Const", {}, Node::constant("", std::move(zero)).attrs);
  if (!shape)
    shape = converter.createIntegers(builder, tensor.getShape(), false);
  return createMirrored("BroadcastTo", {value, shape});
}

FailureOr<Results> Conversion::convertCall(StringRef callee) {
  return converter.call(builder, converter.getFunction(callee), operands);
}

FailureOr<Results> Conversion::convertConstant() {
  Attribute stored = op->getAttr("value");
  ElementsAttr &value = converter.constants[stored];
  if (!value) {
    std::optional<std::string> bytes = getBytes(stored);
    if (!bytes)
      return emitError() << "its elements do not fit its shape";
    auto type = cast<TensorType>(cast<TypedAttr>(stored).getType());
    std::optional<DataType> element = getDataType(type.getElementType());
    if (!element)
      return emitError() << "its value is not a tensor of numbers";
    value = importTensor({.type = tfimport::TypeCode::of(*element),
                          .shape = exportShape(type),
                          .bytes = tfimport::Bytes::own(std::move(*bytes)),
                          .abbreviated = true},
                         "hlo" + std::to_string(converter.state.nodeCount),
                         converter.loc);
    if (!value)
      return failure();
  }
  return Results{ConstOp::create(builder, converter.loc, value.getType(),
                                 ValueRange(),
                                 builder.getNamedAttr("value", value))};
}

FailureOr<Results> Conversion::convertControlFlow(StringRef opName) {
  return createRegionOp(builder, converter.loc, opName, operands,
                        op->getNumRegions(),
                        [&](unsigned index, ValueRange arguments) {
                          return converter.convertRegion(
                              builder, op->getRegion(index), arguments);
                        });
}

FailureOr<Results> Conversion::convertTupleElement() {
  auto index = op->getAttrOfType<IntegerAttr>("index");
  auto tuple = op->getNumOperands() == 1
                   ? dyn_cast<TupleType>(op->getOperandTypes().front())
                   : TupleType();
  if (!index || !tuple || index.getValue().uge(tuple.size()))
    return emitError() << "takes an element that its operand does not have";
  ArrayRef<Type> upTo =
      tuple.getTypes().take_front(index.getValue().getZExtValue() + 1);
  if (isToken(upTo.back()))
    return Results();
  return Results{operands[upTo.size() - 1 - llvm::count_if(upTo, isToken)]};
}

/// What a device exchanges with itself alone stays as it is.
FailureOr<Results> Conversion::convertCollective() {
  std::optional<SmallVector<int64_t>> devices =
      getIntegers(op->getAttr("replica_groups"));
  if (!devices || devices->size() > 1)
    return emitError() << "needs several devices; export the model for one";
  return operands;
}

FailureOr<Results> Conversion::convertRandom() {
  if (operands.size() != 3 || types.size() != 1)
    return emitError() << "needs two parameters, a shape and a result";
  Value low = operands[0], high = operands[1], shape = operands[2], result;
  Type type = getElementTypeOrSelf(types[0]);
  bool isNormal = getString(op, "rng_distribution") == "NORMAL";
  if (isa<IntegerType>(type) && !isNormal) {
    result = createMirrored("RandomUniformInt", {shape, low, high});
  } else {
    tfimport::AttrMap attrs;
    attrs.set("dtype", {tfimport::TypeCode::of(*getDataType(type))});
    Value unit = createMirrored(
        isNormal ? "RandomStandardNormal" : "RandomUniform", shape, attrs);
    // A normal distribution has a mean and a deviation instead.
    Value scale = isNormal ? high : createMirrored("Sub", {high, low});
    result =
        createMirrored("AddV2", {low, createMirrored("Mul", {unit, scale})});
  }
  return asResults(result);
}

FailureOr<Results> Conversion::convert() {
  StringRef name = dropVersion(op->getName().getStringRef());
  auto is = [&](auto... names) { return ((name == names) || ...); };
  if (is("constant"))
    return convertConstant();
  if (is("call"))
    return convertCall(getString(op, "callee"));
  if (is("custom_call"))
    return convertCustomCall();
  if (is("composite"))
    return convertComposite();
  if (is("if"))
    return convertControlFlow(IfOp::getOperationName());
  if (is("case"))
    return convertControlFlow(CaseOp::getOperationName());
  if (is("while"))
    return convertControlFlow(WhileOp::getOperationName());
  if (is("tuple", "optimization_barrier", "after_all", "create_token"))
    return operands;
  if (is("get_tuple_element"))
    return convertTupleElement();
  if (is("all_gather", "all_reduce", "all_to_all", "reduce_scatter"))
    return convertCollective();
  if (is("rng"))
    return convertRandom();
  if (is("partition_id", "replica_id") && types.size() == 1)
    return asResults(createZeros(types[0]));
  if (is("rng_bit_generator") && types.size() == 2 &&
      cast<TensorType>(types[1]).hasStaticShape())
    operands.push_back(converter.createIntegers(
        builder, cast<TensorType>(types[1]).getShape(), /*isScalar=*/false));
  for (StringRef key : {"block_scaling_config", "sparsity_config"})
    if (op->hasAttr(key) && !isa<TypeAttr>(op->getAttr(key)))
      return emitError() << "'" << key << "' is not supported";
  return create(name, operands, types, op->getAttrDictionary());
}

bool stablehlo::isShardingHint(Operation *op) {
  return llvm::is_contained({"sdy.mesh", "sdy.sharding_constraint",
                             "sdy.sharding_group", "sdy.reshard",
                             "sdy.propagation_barrier",
                             "builtin.unrealized_conversion_cast"},
                            op->getName().getStringRef());
}
