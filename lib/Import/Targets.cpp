//===- Targets.cpp - What an entry point runs besides its outputs ---------===//

#include "EntryPoints.h"
#include "Support.h"

#include "llvm/ADT/SetVector.h"

using namespace mlir;
using namespace mlir::tfimp;
using namespace tfimport;

/// Adds the initialisers of the tables and variables that `graph` uses.
static LogicalResult addInitializers(const Dataflow &graph, const Model &model,
                                     const NodeTable &nodes,
                                     SmallVectorImpl<const Node *> &targets) {
  if (model.initializers.empty())
    return success();
  llvm::StringSet<> used;
  for (const Vertex &vertex : graph.vertices)
    if (vertex.role != Role::Input)
      used.insert(vertex.node->getSharedName());

  for (StringRef name : model.initializers) {
    FailureOr<NodeResult> initializer =
        nodes.resolve(name, UnknownLoc::get(graph.context), "initialiser");
    if (failed(initializer))
      return failure();
    bool hasSubject = false, isUsed = false;
    for (StringRef text : initializer->node->inputs) {
      TensorName input = TensorName::parse(text);
      const Node *subject = nodes.find(input.node);
      if (input.isControl || !subject || subject->op == "Const")
        continue;
      hasSubject = true;
      isUsed |= used.contains(subject->getSharedName());
    }
    if (isUsed || !hasSubject)
      targets.push_back(initializer->node);
  }
  return success();
}

/// Returns the name of the `HashTable` that `node` fills, or an empty one.
static std::string getFilledTable(const Node &node, const NodeTable &nodes) {
  if (node.inputs.empty() || !node.fillsTable())
    return "";
  const Node *table = nodes.find(TensorName::parse(node.inputs.front()).node);
  return table && table->op.starts_with("HashTable") ? table->getSharedName()
                                                     : "";
}

/// A frozen graph does not say which nodes a loader has to run. Adds the first
/// that fills each table which `graph` uses and does not fill.
static void addTableInitializers(const Dataflow &graph, const NodeTable &nodes,
                                 SmallVectorImpl<const Node *> &targets) {
  llvm::StringSet<> unfilled;
  for (const Vertex &vertex : graph.vertices)
    if (vertex.role != Role::Input && vertex.node->op.starts_with("HashTable"))
      unfilled.insert(vertex.node->getSharedName());
  if (unfilled.empty())
    return;
  for (const Vertex &vertex : graph.vertices)
    unfilled.erase(getFilledTable(*vertex.node, nodes));
  for (const Node &node : nodes.getNodes())
    if (unfilled.erase(getFilledTable(node, nodes)))
      targets.push_back(&node);
}

/// Adds the ancestors of the iterators that `graph` is cut at, as far as they
/// can be imported without more inputs. Nothing uses them, but they are
/// checked.
static LogicalResult
addIteratorAncestors(const Dataflow &graph, const Cut &cut,
                     const NodeTable &nodes, const Library &library,
                     SmallVectorImpl<const Node *> &targets) {
  SetVector<const Node *> iterators;
  DenseSet<const Node *> inputs;
  for (auto [id, vertex] : llvm::enumerate(graph.vertices)) {
    if (vertex.role != Role::Input)
      continue;
    inputs.insert(vertex.node);
    if (id >= cut.feeds.size() && vertex.node->op == "IteratorGetNext")
      iterators.insert(vertex.node);
  }
  for (NodeResult feed : cut.feeds)
    iterators.remove(feed.node);
  if (iterators.empty())
    return success();

  FailureOr<Dataflow> ancestry = prune(
      nodes, {.feeds = cut.feeds,
              .targets = SmallVector<const Node *>(iterators.getArrayRef())});
  if (failed(ancestry))
    return failure();
  FailureOr<SmallVector<unsigned>> order = ancestry->sortAll();
  if (failed(order))
    return failure();
  BitVector importable(order->size());
  for (unsigned id : *order) {
    const Vertex &vertex = ancestry->vertices[id];
    const Node &node = *vertex.node;
    if (vertex.role == Role::Input) {
      importable[id] = inputs.contains(&node);
      continue;
    }
    importable[id] =
        llvm::is_contained({Role::Op, Role::Forward, Role::NoOp},
                           vertex.role) &&
        isSupported(node, library, graph.context) && !library.isCall(node) &&
        llvm::all_of(
            vertex.inputs,
            [&](Endpoint input) { return importable[input.vertex]; }) &&
        llvm::all_of(vertex.controls,
                     [&](unsigned control) { return importable[control]; });
    if (importable[id])
      targets.push_back(&node);
  }
  return success();
}

FailureOr<SmallVector<const Node *>>
tfimp::findExtraTargets(const Dataflow &graph, const Cut &cut,
                        const Model &model, const NodeTable &nodes,
                        const Library &library) {
  SmallVector<const Node *> targets;
  if (model.initializers.empty())
    addTableInitializers(graph, nodes, targets);
  if (failed(addInitializers(graph, model, nodes, targets)) ||
      failed(addIteratorAncestors(graph, cut, nodes, library, targets)))
    return failure();
  return targets;
}
