//===- Boundary.cpp - What a graph says of its inputs and outputs ---------===//

#include "EntryPoints.h"
#include "Graph/Nodes.h"
#include "TFImport/Support/Limits.h"

#include "llvm/ADT/StringExtras.h"

using namespace mlir;
using namespace mlir::tfimp;
using namespace tfimport;

/// Whether `node` is run for its effects, or belongs to a saver, a summary or
/// an optimiser.
static bool isHousekeeping(const Node &node) {
  static constexpr StringLiteral prefixes[] = {"Assign",
                                               "Apply",
                                               "ResourceApply",
                                               "SparseApply",
                                               "Save",
                                               "Restore",
                                               "ShardedFile",
                                               "IsVariableInit",
                                               "VarIsInit",
                                               "InitializeTable",
                                               "LookupTableImport",
                                               "Queue",
                                               "MergeV2Checkpoints",
                                               "MakeIterator",
                                               "IteratorToStringHandle"};
  StringRef op = node.op;
  auto isGradientScope = [](StringRef scope) {
    return scope.rtrim("_0123456789") == "gradients" ||
           scope == "gradient_tape";
  };
  StringRef scopes = StringRef(node.name).take_front(node.name.rfind('/') + 1);
  return op.ends_with("Summary") ||
         llvm::any_of(llvm::split(scopes, '/'), isGradientScope) ||
         llvm::any_of(prefixes,
                      [&](StringRef prefix) { return op.starts_with(prefix); });
}

/// Whether `node` only repeats a constant, a variable, a placeholder or the
/// state of control flow, as what is left over from building a graph does.
static bool isLeftover(const Node &node, const NodeTable &nodes) {
  const Node *source = &node;
  if ((node.op == "Identity" || node.op == "ReadVariableOp") &&
      !node.inputs.empty())
    source = nodes.find(TensorName::parse(node.inputs.front()).node);
  if (!source || source->op == "Const" || source->isVariable())
    return true;
  return getRole(*source) == Role::Switch ||
         (source == &node && getRole(node) != Role::Op &&
          getRole(node) != Role::Merge);
}

SmallVector<NodeResult> tfimp::findSinks(const NodeTable &nodes) {
  llvm::StringSet<> used;
  for (const Node &node : nodes.getNodes())
    for (StringRef input : node.inputs)
      used.insert(TensorName::parse(input).node);

  SmallVector<NodeResult> sinks, leftovers;
  for (const Node &node : nodes.getNodes()) {
    // These are enough for the model to be refused.
    if (sinks.size() > limits::kMaxNodes)
      break;
    if (used.contains(node.name) || isHousekeeping(node))
      continue;
    size_t count = countResults(node, nodes.getContext()).value_or(1);
    if (getRole(node) != Role::Op)
      count = std::min<size_t>(count, 1);
    for (unsigned index = 0; index < count; ++index)
      (isLeftover(node, nodes) ? leftovers : sinks).push_back({&node, index});
  }
  return sinks.empty() ? leftovers : sinks;
}

Shape tfimp::getDeclaredShape(NodeResult tensor, const Graph &graph) {
  // Until then, a placeholder's empty shape stood for an unknown one.
  constexpr int32_t lastProducerWithoutScalars = 21;
  const Node &node = *tensor.node;
  const AttrMap &attrs = node.attrs;
  const auto *value = attrs.get<TensorRef>("value");
  if (node.op == "Const" && value)
    return (*value)->shape;

  const Shape *shape = nullptr;
  if (node.isPlaceholder() || node.op == "PlaceholderWithDefault" ||
      node.op == "VariableV2")
    shape = attrs.get<Shape>("shape");
  if (shape && shape->sizes.empty() && node.op == "Placeholder" &&
      graph.producer <= lastProducerWithoutScalars)
    shape = nullptr;
  for (StringRef name : {"output_shapes", "_output_shapes"})
    if (!shape || !shape->ranked)
      shape = attrs.getItem<Shape>(name, tensor.index);
  return shape ? *shape : Shape();
}

std::optional<TypeCode> tfimp::getDeclaredType(NodeResult tensor,
                                               MLIRContext *context) {
  const Node &node = *tensor.node;
  if (const OpSchema *schema = lookupSchema(context, node))
    return getDeclaredType(node, schema->results, tensor.index);
  if (getRole(node) == Role::Merge && tensor.index == 1)
    return TypeCode::of(DataType::Int32);

  // An op that we do not know may still use one of the usual names.
  const auto *type = node.attrs.get<TypeCode>("dtype");
  if (!type && getRole(node) != Role::Op)
    type = node.attrs.get<TypeCode>("T");
  for (StringRef name : {"Tout", "output_types", "component_types", "T"})
    if (!type)
      type = node.attrs.getItem<TypeCode>(name, tensor.index);
  return type ? std::optional(*type) : std::nullopt;
}
