//===- CustomOps.cpp - Ops that the user's files define -------------------===//

#include "CustomOps.h"

#include "Attributes.h"
#include "Dataflow.h"
#include "Nodes.h"
#include "TFImport/Dialect/TFImp/DataTypes.h"
#include "TFImport/Dialect/TFImp/Ops/ControlFlow.h"
#include "TFImport/Dialect/TFImp/Ops/Core.h"
#include "TFImport/Dialect/TFImp/Ops/Custom.h"
#include "TFImport/Dialect/TFImp/ShapeSignature.h"
#include "TFImport/Dialect/TFImp/TFImpDialect.h"
#include "TFImport/Support/Annotations.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/TypeUtilities.h"
#include "mlir/Parser/Parser.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"

using namespace mlir;
using namespace mlir::tfimp;
using namespace tfimport;

//===----------------------------------------------------------------------===//
// Loading
//===----------------------------------------------------------------------===//

static LogicalResult checkFunction(func::FuncOp function) {
  auto isTensor = [](Type type) {
    return isa<TensorType>(type) && getDataType(getElementTypeOrSelf(type));
  };
  if (function.isExternal() ||
      !llvm::all_of(function.getArgumentTypes(), isTensor) ||
      !llvm::all_of(function.getResultTypes(), isTensor))
    return function.emitError() << "'" << function.getName()
                                << "' needs a body, and must take and give "
                                   "tensors of TensorFlow's types";
  return success();
}

LogicalResult CustomOps::addDefinitions(ModuleOp file) {
  llvm::StringMap<SmallVector<Operation *, 1>> own;
  for (Operation &op : file.getOps()) {
    auto function = dyn_cast<func::FuncOp>(op);
    if (!function && !isa<DeclareOp>(op))
      return op.emitError("a file of custom ops may hold only func.func and "
                          "tfimp.Declare");
    if (function && failed(checkFunction(function)))
      return failure();
    if (function && function.isPrivate())
      continue;
    auto named = op.getAttrOfType<StringAttr>(kOpAttr);
    StringRef name = !function ? cast<DeclareOp>(op).getOpName()
                     : named   ? named.getValue()
                               : function.getName();
    if (getRole({.op = name.str()}) != Role::Op)
      return op.emitError() << name << " shapes the graph, and cannot be "
                            << "replaced";
    SmallVector<Operation *, 1> &same = own[name];
    if (!same.empty() && (!function || isa<DeclareOp>(same.front())))
      return op.emitError() << "the op " << name << " is defined twice";
    same.push_back(&op);
  }
  for (auto &[name, ops] : own)
    definitions[name] = std::move(ops);
  return success();
}

LogicalResult CustomOps::load(ArrayRef<std::string> paths,
                              MLIRContext *context) {
  context->loadDialect<TFImpDialect, func::FuncDialect>();
  for (auto [number, path] : llvm::enumerate(paths)) {
    if (!llvm::sys::fs::exists(path))
      return emitError(context)
             << "the file of custom ops '" << path << "' does not exist";
    ModuleOp file =
        files.emplace_back(parseSourceFile<ModuleOp>(path, context)).get();
    if (!file || failed(addDefinitions(file)))
      return failure();
    // No name of TensorFlow's has a colon, so these can join any model.
    SymbolTable symbols(file);
    for (auto function : llvm::to_vector(file.getOps<func::FuncOp>())) {
      function.setPrivate();
      if (failed(symbols.rename(function, "custom" + std::to_string(number) +
                                              ":" + function.getName().str())))
        return failure();
    }
  }
  return success();
}

SmallVector<StringRef> CustomOps::getResultNames(const Node &node) const {
  SmallVector<StringRef> names;
  Operation *definition = definitions.at(node.op).front();
  if (auto declared = dyn_cast<DeclareOp>(definition)) {
    ShapeSignature signature =
        llvm::cantFail(ShapeSignature::parse(declared.getSignature()));
    for (const ShapeSignature::Port &result : signature.results)
      names.push_back(result.label);
    return names;
  }
  auto function = cast<func::FuncOp>(definition);
  for (unsigned index : llvm::seq(function.getNumResults())) {
    auto name = function.getResultAttrOfType<StringAttr>(index, kNameAttr);
    names.push_back(name ? name.getValue() : "");
  }
  return names;
}

//===----------------------------------------------------------------------===//
// Attributes as tensors
//===----------------------------------------------------------------------===//

namespace {
/// Adds an item to a tensor, or returns false if a tensor cannot hold it.
struct ItemAppender {
  bool operator()(int64_t value) { return addNumber(DataType::Int64, value); }
  bool operator()(float value) { return addNumber(DataType::Float32, value); }
  bool operator()(bool value) { return addNumber(DataType::Bool, value); }
  bool operator()(TypeCode type) { return (*this)(type.str()); }
  bool operator()(const std::string &text) {
    tensor.type = TypeCode::of(DataType::String);
    tensor.strings.push_back(text);
    return true;
  }
  bool operator()(const auto &) { return false; }

  bool addNumber(DataType type, auto value) {
    tensor.type = TypeCode::of(type);
    bytes.append(reinterpret_cast<const char *>(&value), sizeof value);
    return true;
  }

  Tensor tensor = {.type = TypeCode::of(DataType::Int64),
                   .shape = {.ranked = true}};
  std::string bytes;
};
} // namespace

/// A list or a shape is a vector, and a type is its name.
static std::optional<Tensor> toTensor(const Attr &attr) {
  if (const auto *tensor = attr.as<TensorRef>())
    return **tensor;
  ItemAppender appender;
  if (const auto *shape = attr.as<Shape>(); shape && shape->ranked) {
    appender.tensor.shape.sizes = {int64_t(shape->sizes.size())};
    llvm::for_each(shape->sizes, std::ref(appender));
  } else {
    const auto *list = attr.as<AttrList>();
    if (list)
      appender.tensor.shape.sizes = {int64_t(list->size())};
    for (const Attr &item : list ? ArrayRef(*list) : ArrayRef(attr))
      if (!std::visit(appender, item.value))
        return std::nullopt;
  }
  appender.tensor.bytes = Bytes::own(std::move(appender.bytes));
  return std::move(appender.tensor);
}

//===----------------------------------------------------------------------===//
// Importing
//===----------------------------------------------------------------------===//

static Operation *importDeclared(OpBuilder &builder, const Node &node,
                                 ValueRange operands, DeclareOp declared) {
  Location loc = getNodeLoc(builder.getContext(), node);
  NamedAttrList attributes;
  for (const NamedAttr &entry : node.attrs.entries) {
    // Names like `_output_shapes` are TensorFlow's own notes.
    std::optional<Tensor> tensor = toTensor(entry.value);
    if (!tensor || entry.name.empty() || entry.name.starts_with('_'))
      continue;
    ElementsAttr value = importTensor(*tensor, node.name, loc);
    if (!value)
      return nullptr;
    attributes.set(entry.name, value);
  }
  DictionaryAttr dictionary = attributes.getDictionary(builder.getContext());
  FailureOr<SmallVector<Type>> types = takeOrReport(
      llvm::cantFail(ShapeSignature::parse(declared.getSignature()))
          .inferElementTypes(operands, dictionary, builder.getContext()),
      loc);
  if (failed(types))
    return nullptr;
  for (Type &type : *types)
    type = UnrankedTensorType::get(type);
  auto op =
      CustomOp::create(builder, loc, *types, operands, declared.getOpNameAttr(),
                       declared.getSignatureAttr(), declared.getFunctionAttr(),
                       declared.getGradientAttr(), dictionary);
  return succeeded(verifyImportedOp(op)) ? op : nullptr;
}

/// Returns the types of the arguments that take the node's inputs.
static SmallVector<Type> getInputTypes(func::FuncOp function) {
  SmallVector<Type> types;
  for (auto [index, type] : llvm::enumerate(function.getArgumentTypes()))
    if (!function.getArgAttr(index, kAttributeAttr))
      types.push_back(type);
  return types;
}

static std::string describeElementTypes(TypeRange types) {
  auto getName = [](Type type) {
    return getDataTypeName(getElementTypeOrSelf(type));
  };
  return "(" + llvm::join(llvm::map_range(types, getName), ", ") + ")";
}

/// Creates an op for `node`, with one attribute. Returns null after an error.
static Value applyOp(OpBuilder &builder, const Node &node, StringRef op,
                     Value operand, StringRef name, Attr value) {
  Node step{.name = node.name, .op = op.str()};
  step.attrs.set(name, std::move(value));
  Operation *created = operand ? importNode(builder, step, operand) : nullptr;
  if (!created)
    return {};
  created->setLoc(getNodeLoc(builder.getContext(), node));
  return created->getResult(0);
}

/// Returns the value for an argument that takes an attribute, or null.
static Value importAttribute(OpBuilder &builder, const Node &node,
                             func::FuncOp function, BlockArgument argument) {
  unsigned index = argument.getArgNumber();
  auto name = function.getArgAttrOfType<StringAttr>(index, kAttributeAttr);
  const Attr *attr = name ? node.attrs.find(name) : nullptr;
  std::optional<Tensor> tensor = attr ? toTensor(*attr) : std::nullopt;
  auto fallback = function.getArgAttrOfType<ElementsAttr>(index, kDefaultAttr);
  Location loc = getNodeLoc(builder.getContext(), node);
  Value value;
  if (tensor)
    value = importConstant(builder, node, *tensor);
  else if (fallback && !attr)
    value = ConstOp::create(builder, loc, fallback.getType(), ValueRange(),
                            builder.getNamedAttr("value", fallback));
  else
    emitError(loc) << "the op's definition needs the attribute "
                   << function.getArgAttr(index, kAttributeAttr)
                   << ", as a number, a string, a list or a tensor";

  Type type = getElementTypeOrSelf(argument);
  if (!value || getElementTypeOrSelf(value) == type)
    return value;
  return applyOp(builder, node, "Cast", value, "DstT",
                 {TypeCode::of(*getDataType(type))});
}

static Operation *importFunction(OpBuilder &builder, const Node &node,
                                 ValueRange operands, func::FuncOp function,
                                 SymbolTable &symbols) {
  if (!symbols.lookup(function.getName()))
    for (auto each : function->getBlock()->getOps<func::FuncOp>())
      symbols.insert(each.clone());

  SmallVector<Value> arguments;
  auto operand = operands.begin();
  for (BlockArgument argument : function.getArguments()) {
    Value value = function.getArgAttr(argument.getArgNumber(), kAttributeAttr)
                      ? importAttribute(builder, node, function, argument)
                      : *operand++;
    if (auto type = dyn_cast<RankedTensorType>(argument.getType()))
      value = applyOp(builder, node, "EnsureShape", value, "shape",
                      {exportShape(type)});
    if (!arguments.emplace_back(value))
      return nullptr;
  }
  return CallOp::create(builder, getNodeLoc(builder.getContext(), node),
                        function.getResultTypes(), function.getName(),
                        arguments);
}

Operation *CustomOps::import(OpBuilder &builder, const Node &node,
                             ValueRange operands, SymbolTable &symbols) const {
  std::string given = describeElementTypes(operands);
  SmallVector<std::string> offered;
  for (Operation *definition : definitions.at(node.op)) {
    if (auto declared = dyn_cast<DeclareOp>(definition))
      return importDeclared(builder, node, operands, declared);
    auto function = cast<func::FuncOp>(definition);
    if (offered.emplace_back(describeElementTypes(getInputTypes(function))) ==
        given)
      return importFunction(builder, node, operands, function, symbols);
  }
  emitError(builder.getContext(), node)
      << "has the inputs " << given << ", but the op is defined for "
      << llvm::join(offered, " and ");
  return nullptr;
}
