//===- Subgraph.cpp - From a subgraph's operators to nodes ----------------===//
//
// Operators run in the file's order. Nodes run in any, so each that has effects
// waits for the one before. A variable tensor, which an operator changes in
// place, becomes a variable that is read before the node and assigned after it.
//
//===----------------------------------------------------------------------===//

#include "Subgraph.h"

#include "llvm/ADT/Sequence.h"

using namespace llvm;
using namespace tfimport;
using namespace tfimport::tflite;
using schema::Builtin;

/// Converters join the names of all the nodes that they fuse.
static constexpr size_t kMaxNameSize = 400;

std::string Names::take(StringRef wanted) {
  std::string name = wanted.str();
  while (!counts.try_emplace(name, 0).second)
    name = wanted.str() + "_" + std::to_string(++counts[wanted]);
  return name;
}

std::string Callee::getName() const {
  return (isCondition ? "condition " : "subgraph ") + std::to_string(subgraph);
}

/// Returns the name of the tensor `name` as a node can have it.
static std::string toNodeName(StringRef name, StringRef fallback) {
  name = name.ltrim('^');
  name.consume_back(":0");
  std::string text =
      (name.empty() ? fallback : name).take_front(kMaxNameSize).str();
  replace(text, ':', '_');
  return text;
}

static bool isRecurrent(Builtin builtin) {
  using enum Builtin;
  return is_contained(
      {LSTM, UNIDIRECTIONAL_SEQUENCE_LSTM, BIDIRECTIONAL_SEQUENCE_LSTM, RNN,
       UNIDIRECTIONAL_SEQUENCE_RNN, BIDIRECTIONAL_SEQUENCE_RNN, SVDF},
      builtin);
}

bool tflite::hasEffects(Builtin builtin) {
  using enum Builtin;
  return isRecurrent(builtin) ||
         is_contained({READ_VARIABLE, ASSIGN_VARIABLE, HASHTABLE_IMPORT},
                      builtin);
}

//===----------------------------------------------------------------------===//
// Tensors
//===----------------------------------------------------------------------===//

std::string SubgraphReader::add(Node node, bool hasEffects) {
  node.name = body.names.take(node.name);
  if (hasEffects && !lastEffect.empty())
    node.inputs.push_back("^" + lastEffect);
  if (hasEffects)
    lastEffect = node.name;
  return body.nodes.emplace_back(std::move(node)).name;
}

static Error blame(const schema::Tensor &tensor, int64_t index, Error error) {
  return makeError("tensor {0} ('{1}'): {2}", index,
                   view(tensor.name()).take_front(kMaxNameSize),
                   toString(std::move(error)));
}

Expected<const TensorInfo *> SubgraphReader::getInfo(int64_t tensor) {
  size_t count = countOf(table->tensors());
  if (tensor < 0 || tensor >= count)
    return makeError("there is no tensor {0}; the subgraph has {1}", tensor,
                     count);
  std::optional<TensorInfo> &info = slots[tensor].info;
  const schema::Tensor &own = *table->tensors()->Get(tensor);
  if (!info)
    if (Error error = program.file.describe(own).moveInto(info))
      return blame(own, tensor, std::move(error));
  // Each use repeats the tensor's name and its scales.
  if (Error error = program.file.spend(
          sizeof(Node) + std::min(info->name.size(), kMaxNameSize) +
          info->scaleCount))
    return error;
  return &*info;
}

/// Notes on `node` what the file declares for its results.
Error SubgraphReader::describeResults(ArrayRef<int32_t> tensors, Node &node) {
  AttrList types, shapes, scales;
  for (int32_t tensor : tensors) {
    Expected<const TensorInfo *> info = getInfo(tensor);
    if (!info)
      return info.takeError();
    types.push_back({(*info)->type});
    shapes.push_back({(*info)->openShape});
    scales.push_back((*info)->quantization);
    if (node.name.empty())
      node.name = toNodeName((*info)->name, node.op);
  }
  if (node.name.empty())
    node.name = toNodeName("", node.op);
  node.attrs.set("_result_types", {std::move(types)});
  node.attrs.set("_output_shapes", {std::move(shapes)});
  node.attrs.set(kResultQuantizationAttr, {std::move(scales)});
  return Error::success();
}

/// A variable tensor starts with zeros, or with its zero point.
Expected<std::string> SubgraphReader::getHandle(int32_t tensor) {
  Slot &slot = slots[tensor];
  if (!slot.variable.empty())
    return slot.variable;
  const TensorInfo &info = *slot.info;
  Tensor first{.type = info.type, .shape = info.shape, .abbreviated = true};
  if (info.type.get() == DataType::Int8)
    first.bytes = Bytes::own(std::string(1, char(info.zeroPoint)));
  if (Error error = first.verify())
    return blame(*info.table, tensor, std::move(error));
  std::string name = program.stateNames.take(toNodeName(info.name, "state"));
  program.model.variables[name] = {
      .value = std::make_shared<const Tensor>(std::move(first))};
  program.variables[name] = {info.type, info.shape};
  Node handle{.name = name, .op = "VarHandleOp"};
  handle.attrs.set("shared_name", {name});
  return slot.variable = add(std::move(handle));
}

Expected<std::string> SubgraphReader::getValue(int64_t tensor) {
  Expected<const TensorInfo *> found = getInfo(tensor);
  if (!found)
    return found.takeError();
  const TensorInfo &info = **found;
  Slot &slot = slots[tensor];
  if (!slot.value.empty())
    return slot.value;
  if (info.table->is_variable()) {
    Expected<std::string> handle = getHandle(tensor);
    if (!handle)
      return handle.takeError();
    Node read{*handle + "/read", "ReadVariableOp", {*handle}};
    read.attrs.set("dtype", {info.type});
    return add(std::move(read), /*hasEffects=*/true);
  }

  if (Error error = program.file.readElements(info).moveInto(slot.constant))
    return blame(*info.table, tensor, std::move(error));
  if (!slot.constant)
    return blame(*info.table, tensor,
                 makeError("it is read before it has a value"));
  Node constant{.op = "Const"};
  constant.attrs.set("dtype", {info.type});
  constant.attrs.set("value", {slot.constant});
  if (Error error = describeResults(int32_t(tensor), constant))
    return error;
  return slot.value = add(std::move(constant));
}

Error SubgraphReader::setValue(int32_t tensor, const std::string &value) {
  Slot &slot = slots[tensor];
  slot.constant = nullptr;
  if (!slot.info->table->is_variable()) {
    slot.value = value;
    return Error::success();
  }
  slot.value.clear();
  Expected<std::string> handle = getHandle(tensor);
  if (!handle)
    return handle.takeError();
  add({*handle + "/assign", "AssignVariableOp", {*handle, value}},
      /*hasEffects=*/true);
  return Error::success();
}

Expected<std::string> SubgraphReader::getFinalValue(int64_t tensor) {
  Expected<std::string> value = getValue(tensor);
  if (!value || lastEffect.empty())
    return value;
  Node last{.op = "Identity", .inputs = {*value, "^" + lastEffect}};
  last.attrs.set("T", {slots[tensor].info->type});
  if (Error error = describeResults(int32_t(tensor), last))
    return error;
  return add(std::move(last));
}

std::string SubgraphReader::toScalar(const std::string &value) {
  std::string name = TensorName::parse(value).node.str();
  std::string shape = add(Node::constant(
      name + "/shape", {.type = TypeCode::of(DataType::Int32),
                        .shape = {.ranked = true, .sizes = {0}}}));
  return add({name + "/scalar", "Reshape", {value, shape}});
}

Error SubgraphReader::addInput(int32_t tensor) {
  Node input{.op = "Placeholder"};
  if (Error error = describeResults(tensor, input))
    return error;
  Slot &slot = slots[tensor];
  if (role == Role::Function) {
    slot.value = body.names.take(input.name);
    arguments.push_back({slot.value, {slot.info->type}});
    return Error::success();
  }
  input.attrs.set("dtype", {slot.info->type});
  input.attrs.set("shape", {program.takesDefaultShapes ? slot.info->shape
                                                       : slot.info->openShape});
  if (slot.value.empty())
    slot.value = add(std::move(input));
  return Error::success();
}

//===----------------------------------------------------------------------===//
// Operators that become TensorFlow's nodes
//===----------------------------------------------------------------------===//

static Error lacksOptions(const Node &node) {
  return makeError("{0} lacks its options", node.op);
}

Error SubgraphReader::readControlFlow(const schema::Operator &op,
                                      Builtin builtin, Node &node) {
  auto refer = [&](StringRef attr, Callee callee) {
    program.callees.push_back(callee);
    node.attrs.set(attr, {FunctionRef{callee.getName()}});
  };
  if (const auto *options = op.options_as_If();
      options && builtin == Builtin::IF) {
    node.op = "If";
    refer("then_branch", {options->then_branch()});
    refer("else_branch", {options->else_branch()});
    if (!node.inputs.empty())
      node.inputs.front() = toScalar(node.inputs.front());
  } else if (const auto *options = op.options_as_While();
             options && builtin == Builtin::WHILE) {
    node.op = "While";
    refer("cond", {options->condition(), /*isCondition=*/true});
    refer("body", {options->body()});
  } else if (const auto *options = op.later_options_as_Composite();
             options && builtin == Builtin::STABLEHLO_COMPOSITE) {
    node.op = "StatefulPartitionedCall";
    refer("f", {options->decomposition()});
  } else {
    return lacksOptions(node);
  }
  return Error::success();
}

/// A handle does not say what its variable holds, so that is taken from its
/// uses.
void SubgraphReader::noteVariable(int32_t handle, const TensorInfo &value) {
  Shape &shape =
      program.variables
          .try_emplace(slots[handle].variable,
                       Program::Variable{value.type, value.openShape})
          .first->second.shape;
  if (shape.sizes.size() != value.openShape.sizes.size())
    shape = {};
  for (auto [size, other] : zip(shape.sizes, value.openShape.sizes))
    size = size == other ? size : -1;
}

/// A constant that an initialiser assigns before any other effect is simply
/// the variable's first value.
bool SubgraphReader::storesFirstValue(const schema::Operator &op) {
  ArrayRef<int32_t> inputs = view(op.inputs());
  if (role != Role::Initializer || !lastEffect.empty() || inputs.size() != 2 ||
      slots[inputs[0]].variable.empty() || !slots[inputs[1]].constant)
    return false;
  program.model.variables[slots[inputs[0]].variable] = {
      .value = slots[inputs[1]].constant};
  return true;
}

Error SubgraphReader::readResource(const schema::Operator &op, Builtin builtin,
                                   Node &node) {
  ArrayRef<int32_t> inputs = view(op.inputs()), outputs = view(op.outputs());
  auto hasArity = [&](size_t inputCount, size_t outputCount) {
    return node.inputs.size() == inputCount && inputs.size() == inputCount &&
           outputs.size() == outputCount;
  };
  if (builtin == Builtin::VAR_HANDLE && hasArity(0, 1)) {
    const auto *options = op.options_as_VarHandle();
    if (!options)
      return lacksOptions(node);
    StringRef container = view(options->container());
    StringRef own = view(options->shared_name());
    if (Error error = program.file.spend(container.size() + own.size()))
      return error;
    std::string name = (container + (container.empty() ? "" : "/") +
                        (own.empty() ? "variable" : own))
                           .str();
    node.op = "VarHandleOp";
    node.attrs.set("shared_name", {name});
    slots[outputs[0]].variable = name;
  } else if (builtin == Builtin::READ_VARIABLE && hasArity(1, 1)) {
    node.op = "ReadVariableOp";
    node.attrs.set("dtype", {slots[outputs[0]].info->type});
    noteVariable(inputs[0], *slots[outputs[0]].info);
  } else if (builtin == Builtin::ASSIGN_VARIABLE && hasArity(2, 0)) {
    node.op = "AssignVariableOp";
    noteVariable(inputs[0], *slots[inputs[1]].info);
  } else if (builtin == Builtin::HASHTABLE_IMPORT && hasArity(3, 0)) {
    node.op = "LookupTableImportV2";
  } else if (builtin == Builtin::HASHTABLE && hasArity(0, 1)) {
    const auto *options = op.options_as_Hashtable();
    if (!options)
      return lacksOptions(node);
    node.op = "HashTableV2";
    node.attrs.set("shared_name", {"table_" + std::to_string(options->id())});
    for (auto [name, type] :
         {std::pair("key_dtype", options->key_type()),
          std::pair("value_dtype", options->value_type())}) {
      Expected<TypeCode> code = convertType(type);
      if (!code)
        return code.takeError();
      node.attrs.set(name, {*code});
    }
  } else {
    return makeError("{0} cannot have {1} inputs and {2} outputs", node.op,
                     node.inputs.size(), outputs.size());
  }
  return Error::success();
}

//===----------------------------------------------------------------------===//
// Any operator
//===----------------------------------------------------------------------===//

Error SubgraphReader::readInputs(ArrayRef<int32_t> tensors, bool isBuiltin,
                                 Node &node) {
  if (Error error = program.file.spend(tensors.size() * sizeof(Attr)))
    return error;
  AttrList present, scales;
  for (int32_t tensor : tensors) {
    present.push_back({tensor != -1});
    if (tensor == -1)
      continue;
    if (Error error = getValue(tensor).moveInto(node.inputs.emplace_back()))
      return error;
    scales.push_back(slots[tensor].info->quantization);
  }
  if (isBuiltin) {
    node.attrs.set(kPresentInputsAttr, {std::move(present)});
    node.attrs.set(kInputQuantizationAttr, {std::move(scales)});
  }
  return Error::success();
}

/// An integer LSTM keeps the scales of its gates in tensors with no values.
Error SubgraphReader::readIntermediates(const schema::Operator &op,
                                        Node &node) {
  AttrList scales, zeroPoints;
  for (int32_t tensor : view(op.intermediates())) {
    Expected<const TensorInfo *> info = getInfo(tensor);
    if (!info)
      return info.takeError();
    scales.push_back({(*info)->scale});
    zeroPoints.push_back({(*info)->zeroPoint});
  }
  if (!scales.empty()) {
    node.attrs.set("intermediate_scales", {std::move(scales)});
    node.attrs.set("intermediate_zero_points", {std::move(zeroPoints)});
  }
  return Error::success();
}

Error SubgraphReader::readOperator(const schema::Operator &op) {
  using enum Builtin;
  Expected<const schema::OperatorCode *> code = program.file.getCode(op);
  if (!code)
    return code.takeError();
  Builtin builtin = getBuiltin(**code);
  Node node{.op = schema::EnumNameBuiltin(builtin)};
  if (node.op.empty())
    node.op = formatv("the builtin op {0}", int32_t(builtin));
  if (builtin == CALL_ONCE) {
    if (!op.options_as_CallOnce())
      return lacksOptions(node);
    program.initializers.push_back(op.options_as_CallOnce()->subgraph());
    return Error::success();
  }

  bool isCall = is_contained({IF, WHILE, STABLEHLO_COMPOSITE}, builtin);
  bool isResource = is_contained(
      {VAR_HANDLE, READ_VARIABLE, ASSIGN_VARIABLE, HASHTABLE, HASHTABLE_IMPORT},
      builtin);
  bool isBuiltin = !isCall && !isResource;
  if (builtin == CUSTOM) {
    Expected<StringRef> options = program.file.readCustomOptions(op);
    if (!options)
      return options.takeError();
    if (Error error = readCustomOp(view((*code)->custom_name()), *options, node,
                                   program.file))
      return error;
    isBuiltin = node.op == kDetectionOp;
  } else if (isBuiltin) {
    if (Error error = readBuiltinOptions(op, node, program.file))
      return error;
  }

  ArrayRef<int32_t> inputs = view(op.inputs());
  if (Error error = readInputs(inputs, isBuiltin, node))
    return error;
  // The new state of a recurrent op comes after its own results.
  SmallVector<int32_t> results(view(op.outputs()));
  bool takesResource = false;
  for (int32_t tensor :
       make_filter_range(inputs, [](int x) { return x >= 0; })) {
    const TensorInfo &info = *slots[tensor].info;
    if (isRecurrent(builtin) && info.table->is_variable())
      results.push_back(tensor);
    takesResource |= info.type.get() == DataType::Resource;
  }
  if (Error error = describeResults(results, node))
    return error;
  if (Error error = isCall       ? readControlFlow(op, builtin, node)
                    : isResource ? readResource(op, builtin, node)
                                 : readIntermediates(op, node))
    return error;
  if (builtin == ASSIGN_VARIABLE && storesFirstValue(op))
    return Error::success();

  bool isOrdered = hasEffects(builtin) || (isCall && program.hasEffects) ||
                   results.empty() ||
                   (takesResource && (isCall || builtin == CUSTOM));
  std::string name = add(std::move(node), isOrdered);
  for (auto [index, tensor] : enumerate(results))
    if (Error error = setValue(tensor, name + ":" + std::to_string(index)))
      return error;
  return Error::success();
}

Error SubgraphReader::read(int64_t index) {
  if (Error error = program.file.getSubgraph(index).moveInto(table))
    return error;
  for (int32_t tensor : view(table->inputs()))
    if (Error error = addInput(tensor))
      return makeError("an input of subgraph {0}: {1}", index,
                       toString(std::move(error)));
  for (size_t number : seq(countOf(table->operators()))) {
    Error error = program.file.spend(sizeof(Node));
    if (error || (error = readOperator(*table->operators()->Get(number))))
      return makeError("operator {0} of subgraph {1}: {2}", number, index,
                       toString(std::move(error)));
  }
  return Error::success();
}
