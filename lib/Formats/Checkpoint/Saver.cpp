//===- Saver.cpp - Matches variables with a checkpoint's keys -------------===//
//
// A graph's saver restores each variable with `Assign(variable, Restore(key))`.
// In TensorFlow 2 that is in a function, whose arguments are the variables.
// Reading those nodes gives the keys of every kind of checkpoint.
//
//===----------------------------------------------------------------------===//

#include "Loaders.h"

#include "llvm/ADT/SetVector.h"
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

static bool isMutableTable(const Node &node) {
  return node.isTable() && node.op.starts_with("Mutable");
}

namespace {
/// A saver's assignment to one variable.
struct Restore {
  std::string variable;
  StoredValue stored;
  /// The tensor with the file's name, which tells savers apart.
  StringRef saver;
  /// `tf.train.init_from_checkpoint` restores too, but with the keys of an
  /// earlier model.
  bool isWarmStart;
  /// Its place in the graph's order.
  size_t position;
};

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
    bool isState =
        variable && (variable->isVariable() || isMutableTable(*variable));
    return isState ? variable : arguments.lookup(source);
  }
};
} // namespace

/// Input `input` of `assign` is the value of the variable that is named like
/// its first input, and `suffix`.
static void readAssignment(const Node &assign, unsigned input, StringRef suffix,
                           const Scope &scope, std::vector<Restore> &restores) {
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
  restores.push_back(
      {variable->getSharedName() + suffix.str(), stored,
       restore->inputs.empty() ? StringRef()
                               : StringRef(restore->inputs.front()),
       source.contains("checkpoint_initializer"), restores.size()});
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

/// Keras 3 wraps each variable. `tf.saved_model.save` then saves a copy that it
/// makes of the wrapper, while the functions use the variable itself. Python's
/// loader takes the two for one, so the copy's value is the variable's.
static void seeThroughCopies(const Graph &graph, const Scope &top,
                             std::vector<Restore> &restores) {
  StringSet<> restored;
  for (const Restore &restore : restores)
    restored.insert(restore.variable);
  StringMap<std::string> originals;
  for (const Node &node : graph.nodes) {
    const Node *copy = node.isAssignment() ? top.getVariable(node, 0) : nullptr;
    const Node *read =
        copy ? top.index.find(top.index.getSource(node, 1)) : nullptr;
    if (!read || read->name != copy->name + "/Initializer/ReadVariableOp")
      continue;
    const Node *original = top.getVariable(*read, 0);
    if (original && !restored.contains(original->getSharedName()))
      originals[copy->getSharedName()] = original->getSharedName();
  }
  for (Restore &restore : restores)
    if (auto found = originals.find(restore.variable); found != originals.end())
      restore.variable = found->second;
}

/// Returns the savers' assignments, and then those of warm starts.
static std::vector<Restore> findRestores(const Graph &graph,
                                         StringRef restoreOp) {
  std::vector<Restore> restores;
  std::deque<Scope> scopes;
  Scope &top = scopes.emplace_back(Scope{NodeIndex(graph.nodes)});
  const Node *root = top.index.find(restoreOp);
  top.nodes = root ? findAncestors(root, top.index) : getAddresses(graph.nodes);

  StringSet<> called;
  for (; !scopes.empty(); scopes.pop_front()) {
    const Scope &scope = scopes.front();
    for (const Node *node : scope.nodes) {
      if (node->isAssignment())
        readAssignment(*node, 1, "", scope, restores);
      if (node->op.starts_with("LookupTableImport")) {
        readAssignment(*node, 1, "-keys", scope, restores);
        readAssignment(*node, 2, "-values", scope, restores);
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
  // Only TensorFlow 2 restores in a function. A copy in a graph of TensorFlow 1
  // is a variable of its own, such as a moving average.
  if (root && root->attrs.get<FunctionRef>("f"))
    seeThroughCopies(graph, Scope{NodeIndex(graph.nodes)}, restores);
  sort(restores, [](const Restore &a, const Restore &b) {
    return std::tie(a.isWarmStart, a.position) <
           std::tie(b.isWarmStart, b.position);
  });
  return restores;
}

/// Of several savers, one whose keys the checkpoint has is the one that wrote
/// it.
static void chooseStoredValues(ArrayRef<Restore> restores, Model &model) {
  for (const Restore &restore : restores) {
    auto [entry, isNew] =
        model.variables.try_emplace(restore.variable, restore.stored);
    if (!isNew && model.checkpoint &&
        !model.checkpoint->contains(entry->second.key))
      entry->second = restore.stored;
  }
}

/// Puts first the saver that fits the checkpoint best, then the one that has
/// the most variables, and then the one that renames the fewest.
static void rankSavers(std::vector<Restore> &restores, const Model &model) {
  StringMap<std::array<int64_t, 3>> scores;
  for (const Restore &restore : restores) {
    std::array<int64_t, 3> &score = scores[restore.saver];
    score[0] +=
        model.checkpoint && model.checkpoint->contains(restore.stored.key);
    score[1] += 1;
    score[2] += restore.stored.key == restore.variable;
  }
  sort(restores, [&](const Restore &a, const Restore &b) {
    return std::tie(scores.at(b.saver), a.position) <
           std::tie(scores.at(a.saver), b.position);
  });
}

void tfimport::findStoredVariables(Model &model, StringRef restoreOp,
                                   const StringMap<SavedVariable> &defaults) {
  std::vector<Restore> restores = findRestores(model.graph, restoreOp);
  chooseStoredValues(restores, model);
  bool hasRestores = !restores.empty();
  erase_if(restores, [](const Restore &restore) {
    return restore.isWarmStart || restore.stored.key.empty();
  });
  rankSavers(restores, model);

  // No two variables are saved in one place.
  StringSet<> taken, restored;
  auto claim = [&](StringRef key, StringRef slice) {
    return taken.insert((key + " " + slice).str()).second;
  };
  for (const Restore &restore : restores) {
    StringRef name = restore.variable;
    const StoredValue &stored = restore.stored;
    restored.insert(name);
    if (!model.saved.contains(name) && claim(stored.key, stored.slice))
      model.saved[name] = {stored.key, stored.slice};
  }

  // A saver's default key is the node's name. If there is a saver, what it
  // leaves out may be a local variable.
  auto addDefault = [&](const Node &node, const char *suffix) {
    std::string name = node.getSharedName() + suffix;
    SavedVariable own = defaults.contains(node.name)
                            ? defaults.at(node.name)
                            : SavedVariable{node.name + suffix};
    if (model.checkpoint &&
        (model.checkpoint->contains(own.key) ||
         (!hasRestores && !own.isLocal && node.isVariable())))
      model.variables.try_emplace(name, StoredValue{own.key, own.slice});
    if (!model.saved.contains(name)) {
      own.isLocal |= !restored.empty() && !restored.contains(name);
      while (!claim(own.key, own.slice))
        own.key += "_";
      model.saved[name] = own;
    }
    model.saved[name].label = node.name + suffix;
  };
  for (const Node &node : model.graph.nodes) {
    if (node.isVariable())
      addDefault(node, "");
    if (isMutableTable(node))
      for (const char *suffix : {"-keys", "-values"})
        addDefault(node, suffix);
  }
}
