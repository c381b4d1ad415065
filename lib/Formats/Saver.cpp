//===- Saver.cpp - Matches variables with a checkpoint's keys -------------===//
//
// A graph's saver restores each variable with `Assign(variable, Restore(key))`.
// In TensorFlow 2 that is in a function, whose arguments are the variables.
// Reading those nodes gives the keys of every kind of checkpoint.
//
//===----------------------------------------------------------------------===//

#include "Loaders.h"

#include "llvm/ADT/SetVector.h"
#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/ADT/StringSet.h"

#include <deque>

using namespace llvm;
using namespace tfimport;

NodeIndex::NodeIndex(ArrayRef<Node> all) {
  for (const Node &node : all)
    nodes.try_emplace(node.name, &node);
}

StringRef NodeIndex::getSource(const Node &node, unsigned index) const {
  // The limit ends a cycle.
  constexpr int maxIdentities = 16;
  StringRef source =
      index < node.inputs.size() ? node.inputs[index] : StringRef();
  for (int i = 0; i < maxIdentities; ++i) {
    const Node *producer = find(source);
    if (!producer || producer->op != "Identity" || producer->inputs.empty())
      break;
    source = producer->inputs.front();
  }
  return source;
}

TensorRef NodeIndex::getConstant(const Node &node, unsigned index) const {
  const Node *source = find(getSource(node, index));
  if (!source || source->op != "Const")
    return nullptr;
  const auto *value = source->attrs.get<TensorRef>("value");
  return value && !errorToBool((*value)->verify()) ? *value : nullptr;
}

/// Returns string `index` of `tensor`, or an empty one.
static std::string getString(const TensorRef &tensor, size_t index) {
  if (!tensor || tensor->strings.empty())
    return "";
  return tensor->strings[std::min(index, tensor->strings.size() - 1)];
}

namespace {
/// Some nodes of the graph, or a function's with the variables that it is
/// given.
struct Scope {
  NodeIndex index;
  std::vector<const Node *> nodes;
  StringMap<const Node *> arguments;

  /// Returns the variable or mutable table that is input `position` of `node`,
  /// or null.
  const Node *getVariable(const Node &node, unsigned position) const {
    StringRef source = index.getSource(node, position);
    const Node *variable = index.find(source);
    bool isState = variable && (variable->isVariable() ||
                                variable->op.starts_with("MutableHashTable"));
    return isState ? variable : arguments.lookup(source);
  }
};
} // namespace

/// Input `input` of `assign` is the value of the variable that is named like
/// its first input, and `suffix`.
static void readAssignment(const Node &assign, unsigned input, StringRef suffix,
                           const Scope &scope, Model &model) {
  const Node *variable = scope.getVariable(assign, 0);
  StringRef source = scope.index.getSource(assign, input);
  // A saver that was made with `reshape=True` puts a Reshape in between.
  if (const Node *node = scope.index.find(source);
      node && node->op == "Reshape")
    source = scope.index.getSource(*node, 0);
  const Node *restore = scope.index.find(source);
  if (!variable || !restore ||
      !is_contained({"Restore", "RestoreSlice", "RestoreV2"}, restore->op))
    return;
  unsigned position = TensorName::parse(source).index;
  StoredValue stored{getString(scope.index.getConstant(*restore, 1), position),
                     getString(scope.index.getConstant(*restore, 2), position)};
  // Of several savers, one whose keys the checkpoint has is the one that wrote
  // it.
  auto [entry, isNew] = model.variables.try_emplace(
      variable->getSharedName() + suffix.str(), stored);
  if (!isNew && model.checkpoint &&
      !model.checkpoint->contains(entry->second.key))
    entry->second = stored;
}

static std::vector<const Node *> getAddresses(ArrayRef<Node> nodes) {
  auto addresses = make_pointer_range(nodes);
  return {addresses.begin(), addresses.end()};
}

static std::vector<const Node *> findAncestors(const Node *root,
                                               const NodeIndex &index) {
  SetVector<const Node *, std::vector<const Node *>> found;
  found.insert(root);
  for (size_t i = 0; i < found.size(); ++i)
    for (StringRef input : found[i]->inputs)
      if (const Node *node = index.find(input))
        found.insert(node);
  return found.takeVector();
}

void tfimport::findStoredVariables(Model &model, StringRef restoreOp) {
  const Graph &graph = model.graph;
  std::deque<Scope> scopes;
  Scope &top = scopes.emplace_back(Scope{NodeIndex(graph.nodes)});
  const Node *root = top.index.find(restoreOp);
  top.nodes = root ? findAncestors(root, top.index) : getAddresses(graph.nodes);
  // `tf.train.init_from_checkpoint` restores too, but with the keys of an
  // earlier model, so the saver's own assignments go first.
  auto isWarmStart = [&](const Node *node) {
    return node->isAssignment() &&
           top.index.getSource(*node, 1).contains("checkpoint_initializer");
  };
  auto warmStarts = filter_to_vector(top.nodes, isWarmStart);
  erase_if(top.nodes, isWarmStart);
  append_range(top.nodes, warmStarts);

  StringSet<> called;
  for (; !scopes.empty(); scopes.pop_front()) {
    const Scope &scope = scopes.front();
    for (const Node *node : scope.nodes) {
      if (node->isAssignment())
        readAssignment(*node, 1, "", scope, model);
      if (node->op.starts_with("LookupTableImport")) {
        readAssignment(*node, 1, "-keys", scope, model);
        readAssignment(*node, 2, "-values", scope, model);
      }
      const auto *callee = node->attrs.get<FunctionRef>("f");
      auto found = graph.functions.find(callee ? callee->name : node->op);
      if (found == graph.functions.end() ||
          !called.insert(found->first()).second)
        continue;
      const Function &function = found->second;
      Scope body{NodeIndex(function.nodes), getAddresses(function.nodes)};
      for (auto [position, argument] : enumerate(function.arguments))
        body.arguments[argument.name] = scope.getVariable(*node, position);
      scopes.push_back(std::move(body));
    }
  }

  // A saver's default key is the node's name. If there is a saver, what it
  // leaves out may be a local variable.
  if (!model.checkpoint)
    return;
  bool hasSaver = !model.variables.empty();
  for (const Node &node : graph.nodes)
    if (node.isVariable() &&
        (!hasSaver || model.checkpoint->contains(node.name)))
      model.variables.try_emplace(node.getSharedName(), StoredValue{node.name});
}
