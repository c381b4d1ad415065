//===- Config.cpp - Applies tfcompile's config to a model -----------------===//

#include "Config.h"

#include "Diagnostics.h"
#include "TFImport/Formats/Config.h"

using namespace mlir;
using namespace mlir::tfimp;
using namespace tfimport;

/// Calls `visit` on each node that declares a variable, also in functions.
static void forEachVariable(Graph &graph, function_ref<void(Node &)> visit) {
  auto visitAll = [&](std::vector<Node> &nodes) {
    for (Node &node : nodes)
      if (node.isVariable())
        visit(node);
  };
  visitAll(graph.nodes);
  for (auto &function : graph.functions)
    visitAll(function.second.nodes);
}

static LogicalResult checkDeclaration(const Config::Item &item,
                                      const Node &node, MLIRContext *context) {
  const auto *type = node.attrs.get<TypeCode>("dtype");
  if (type && item.type.get() && type->get() != item.type.get())
    return emitError(context, node)
           << "the config gives this variable the type " << item.type.str()
           << ", but the graph " << type->str();
  const auto *shape = node.attrs.get<Shape>("shape");
  if (!item.shape || !item.shape->ranked || !shape || !shape->ranked ||
      llvm::equal(shape->sizes, item.shape->sizes, [](int64_t a, int64_t b) {
        return a == b || a == -1 || b == -1;
      }))
    return success();
  return emitError(context, node)
         << "the config gives this variable the shape " << item.shape->str()
         << ", but the graph " << shape->str();
}

template <typename T>
static void rename(llvm::StringMap<T> &map,
                   const llvm::StringMap<std::string> &names) {
  llvm::StringMap<T> renamed;
  for (auto &[name, value] : map)
    renamed[names.contains(name) ? names.at(name) : name] = std::move(value);
  map = std::move(renamed);
}

static LogicalResult markVariables(Model &model, ArrayRef<Config::Item> items,
                                   MLIRContext *context) {
  llvm::StringMap<const Node *> nodes;
  for (const Node &node : model.graph.nodes)
    if (node.isVariable())
      nodes[node.name] = &node;
  // Both go by the shared names that the graph has.
  llvm::StringMap<const Config::Item *> chosen;
  llvm::StringMap<std::string> newNames;
  for (const Config::Item &item : items) {
    const Node *node = nodes.lookup(item.tensor);
    if (!node)
      return emitError(context)
             << "the config's variable '" << item.tensor
             << "' is no variable of the graph"
             << (nodes.empty() ? ", which has none; if it is frozen, use a feed"
                               : suggestNames(item.tensor,
                                              llvm::to_vector(nodes.keys())));
    if (failed(checkDeclaration(item, *node, context)))
      return failure();
    std::string shared = node->getSharedName();
    chosen[shared] = &item;
    newNames[shared] = item.name;
    // A checkpoint still has it under its old name.
    model.saved.try_emplace(shared,
                            SavedVariable{.key = node->name, .label = shared});
  }

  llvm::StringMap<std::string> owners;
  std::optional<std::string> clash;
  forEachVariable(model.graph, [&](Node &node) {
    std::string shared = node.getSharedName();
    const Config::Item *item = chosen.lookup(shared);
    std::string name = item ? item->name : shared;
    if (owners.try_emplace(name, shared).first->second != shared)
      clash = name;
    if (!item)
      return;
    node.attrs.set("container", {std::string()});
    node.attrs.set("shared_name", {name});
    node.attrs.set(kConfiguredAttr, {item->isReadOnly});
    if (item->shape && item->shape->ranked &&
        !llvm::is_contained(item->shape->sizes, -1))
      node.attrs.set("shape", {*item->shape});
  });
  if (clash)
    return emitError(context) << "the config calls a variable '" << *clash
                              << "', which is the name of another";
  rename(model.variables, newNames);
  rename(model.saved, newNames);
  return success();
}

LogicalResult tfimp::applyConfig(Model &model, const ImportOptions &options,
                                 MLIRContext *context) {
  if (options.config.empty())
    return success();
  if (!options.signatures.empty())
    return emitError(context) << "--config takes the place of a signature, so "
                                 "--signature cannot be given too";
  FailureOr<Config> config =
      takeOrReport(Config::read(options.config), UnknownLoc::get(context));
  if (failed(config))
    return failure();
  Signature signature{kConfigSignature.str()};
  for (const Config::Item &feed : config->feeds)
    signature.inputs.push_back({feed.name, feed.tensor, feed.type,
                                feed.shape.value_or(Shape{.ranked = true})});
  for (const Config::Item &fetch : config->fetches)
    signature.outputs.push_back({fetch.name, fetch.tensor});
  model.signatures = {signature};
  return markVariables(model, config->variables, context);
}
