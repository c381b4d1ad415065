//===- Dataflow.cpp - The part of a graph that its outputs need -----------===//

#include "Dataflow.h"

#include "CustomOps.h"
#include "Nodes.h"

#include "llvm/ADT/StringSwitch.h"

using namespace mlir;
using namespace mlir::tfimp;
using namespace tfimport;

std::string NodeResult::getName() const {
  return index ? node->name + ":" + std::to_string(index) : node->name;
}

Role tfimp::getRole(const Node &node) {
  if (node.isPlaceholder())
    return Role::Input;
  StringRef op = node.op;
  if (op == "RefIdentity" || isOpenedCall(node))
    return Role::Forward;
  op.consume_front("Ref");
  return StringSwitch<Role>(op)
      .Cases({"PlaceholderWithDefault", "LoopCond"}, Role::Forward)
      .Cases({"NoOp", "ControlTrigger"}, Role::NoOp)
      .Case("Switch", Role::Switch)
      .Case("Merge", Role::Merge)
      .Case("Enter", Role::Enter)
      .Case("Exit", Role::Exit)
      .Case("NextIteration", Role::NextIteration)
      .Default(Role::Op);
}

std::optional<size_t> tfimp::countResults(const Node &node,
                                          MLIRContext *context) {
  if (isOpenedCall(node))
    return llvm::count_if(
        node.inputs, [](StringRef input) { return !input.starts_with("^"); });
  Role role = getRole(node);
  if (role == Role::Switch || role == Role::Merge)
    return 2;
  if (role != Role::Op)
    return role == Role::NoOp ? 0 : 1;
  const OpSchema *schema = lookupSchema(context, node);
  if (!schema) {
    if (const auto *groups = node.attrs.get<AttrList>(kResultGroupsAttr))
      return groups->size();
    if (const auto *noted = node.attrs.get<AttrList>(kResultTypesAttr))
      return noted->size();
    const auto *types = node.attrs.get<AttrList>("Tout");
    return types && node.attrs.find("Tin") ? std::optional(types->size())
                                           : std::nullopt;
  }
  size_t total = 0;
  for (const TensorSchema &tensor : schema->results) {
    std::optional<int64_t> count = countTensors(node, tensor);
    if (!count)
      return std::nullopt;
    total += *count;
  }
  return total;
}

//===----------------------------------------------------------------------===//
// NodeTable
//===----------------------------------------------------------------------===//

NodeTable::NodeTable(MLIRContext *context, ArrayRef<Node> nodes,
                     const CustomOps *customOps)
    : context(context), nodes(nodes), customOps(customOps) {
  for (const Node &node : nodes)
    if (!byName.try_emplace(node.name, &node).second)
      duplicates.insert(node.name);
}

/// Returns where the results that `node`'s op calls `group` start.
static std::optional<unsigned> findGroup(MLIRContext *context, const Node &node,
                                         StringRef group) {
  if (getRole(node) != Role::Op)
    return group == "output_true" || group == "value_index";
  const OpSchema *schema = lookupSchema(context, node);
  if (const auto *groups = node.attrs.get<AttrList>(kResultGroupsAttr);
      groups && !schema)
    for (auto [index, item] : llvm::enumerate(*groups))
      if (const auto *name = item.as<std::string>(); name && *name == group)
        return index;
  if (!schema || schema->results.size() <= 1)
    return 0;
  unsigned start = 0;
  for (const TensorSchema &tensor : schema->results) {
    if (tensor.name == group)
      return start;
    start += countTensors(node, tensor).value_or(0);
  }
  return std::nullopt;
}

std::string NodeTable::suggest(StringRef text,
                               ArrayRef<StringRef> otherNames) const {
  SmallVector<StringRef> candidates(otherNames);
  llvm::append_range(candidates, byName.keys());
  return suggestNames(TensorName::parse(text).node, candidates);
}

FailureOr<NodeResult> NodeTable::resolve(StringRef text, Location loc,
                                         StringRef role) const {
  TensorName name = TensorName::parse(text);
  const Node *node = find(name.node);
  if (!node)
    return emitError(loc) << role << " '" << text << "' is not in the graph"
                          << suggest(text);
  if (duplicates.contains(name.node))
    return emitError(context, *node) << "another node has the same name";
  if (name.group.empty())
    return NodeResult{node, name.index};
  if (customOps && customOps->defines(*node) && !lookupSchema(context, *node)) {
    SmallVector<StringRef> results = customOps->getResultNames(*node);
    unsigned start = llvm::find(results, name.group) - results.begin();
    if (start < results.size())
      return NodeResult{node, start + name.index};
    if (results.size() > 1)
      return emitError(loc)
             << role << " '" << text << "' needs the definition "
             << "of " << node->op << " to name a result '" << name.group << "'";
  }
  std::optional<unsigned> start = findGroup(context, *node, name.group);
  if (!start)
    return emitError(loc) << role << " '" << text
                          << "' does not exist: " << node->op
                          << " has no output '" << name.group << "'";
  return NodeResult{node, *start + name.index};
}

//===----------------------------------------------------------------------===//
// Dataflow
//===----------------------------------------------------------------------===//

InFlightDiagnostic Dataflow::emitError(unsigned vertex) const {
  return tfimp::emitError(context, *vertices[vertex].node);
}

Endpoint Dataflow::skipIdentities(Endpoint endpoint) const {
  for (;;) {
    const Vertex &vertex = vertices[endpoint.vertex];
    StringRef op = vertex.node->op;
    bool isIdentity = op == "Identity" || op == "PlaceholderWithDefault";
    if (!isIdentity || vertex.inputs.size() != 1)
      return endpoint;
    endpoint = vertex.inputs.front();
  }
}

/// Each vertex of `cycle` needs the next, and the last needs the first.
static LogicalResult reportCycle(const Dataflow &graph,
                                 ArrayRef<unsigned> cycle) {
  constexpr size_t maxShown = 20;
  InFlightDiagnostic error = graph.emitError(cycle.front());
  error << "the graph has a cycle: ";
  for (unsigned vertex : cycle.take_front(maxShown))
    error << "'" << graph.vertices[vertex].node->name << "' needs ";
  if (cycle.size() > maxShown)
    error << "... needs ";
  return error << "'" << graph.vertices[cycle.front()].node->name << "'";
}

FailureOr<SmallVector<unsigned>>
Dataflow::sort(ArrayRef<unsigned> roots, PredecessorFn addPredecessors) const {
  SmallVector<unsigned> order;
  DenseMap<unsigned, bool> isDone;
  // A depth-first search. `waiting` holds what is left to visit for all the
  // vertices on `path`, and `marks` how much of it belongs to earlier ones.
  SmallVector<unsigned> waiting(llvm::reverse(roots));
  SmallVector<unsigned> path, marks;
  while (!waiting.empty() || !path.empty()) {
    if (!path.empty() && waiting.size() == marks.back()) {
      marks.pop_back();
      order.push_back(path.pop_back_val());
      isDone[order.back()] = true;
      continue;
    }
    unsigned vertex = waiting.pop_back_val();
    auto [entry, isNew] = isDone.try_emplace(vertex, false);
    if (!isNew && !entry->second)
      return reportCycle(*this, ArrayRef(llvm::find(path, vertex), path.end()));
    if (!isNew)
      continue;
    path.push_back(vertex);
    marks.push_back(waiting.size());
    addPredecessors(vertex, waiting);
    std::reverse(waiting.begin() + marks.back(), waiting.end());
  }
  return order;
}

FailureOr<SmallVector<unsigned>> Dataflow::sortAll() const {
  auto addPredecessors = [&](unsigned id, SmallVectorImpl<unsigned> &result) {
    const Vertex &vertex = vertices[id];
    llvm::append_range(result, vertex.controls);
    for (Endpoint input : vertex.inputs)
      if (vertex.role != Role::Merge ||
          vertices[input.vertex].role != Role::NextIteration)
        result.push_back(input.vertex);
  };
  return sort(llvm::to_vector(llvm::seq<unsigned>(vertices.size())),
              addPredecessors);
}

//===----------------------------------------------------------------------===//
// Pruning
//===----------------------------------------------------------------------===//

namespace {
class Pruner {
public:
  Pruner(const NodeTable &nodes, const Cut &cut)
      : nodes(nodes), cut(cut), graph{.context = nodes.getContext()} {}

  FailureOr<Dataflow> run();

private:
  bool isCutIterator(const Node &node) const {
    return cut.feedsIterators && node.op == "IteratorGetNext" &&
           !node.attrs.find(kInlinedAttr);
  }

  Endpoint addInput(NodeResult result);
  unsigned addNode(const Node &node);
  FailureOr<Endpoint> addTensor(NodeResult result, Location user);
  LogicalResult addControl(const Node &node, Vertex &vertex,
                           DenseSet<const Node *> &passed);
  LogicalResult connect(unsigned vertex);

  const NodeTable &nodes;
  const Cut &cut;
  Dataflow graph;
  DenseMap<std::pair<const Node *, unsigned>, unsigned> inputVertices,
      callResults;
  DenseMap<const Node *, unsigned> nodeVertices;
};
} // namespace

Endpoint Pruner::addInput(NodeResult result) {
  auto [entry, isNew] = inputVertices.try_emplace({result.node, result.index},
                                                  graph.vertices.size());
  if (isNew)
    graph.vertices.push_back(
        {.node = result.node, .role = Role::Input, .detail = result.index});
  return {entry->second, 0};
}

unsigned Pruner::addNode(const Node &node) {
  auto [entry, isNew] = nodeVertices.try_emplace(&node, graph.vertices.size());
  if (isNew)
    graph.vertices.push_back(
        {.node = &node,
         .role = isOpenedCall(node) ? Role::NoOp : getRole(node)});
  return entry->second;
}

FailureOr<Endpoint> Pruner::addTensor(NodeResult result, Location user) {
  // Ops are checked when they are created; these become none.
  Role role = getRole(*result.node);
  if (role != Role::Op) {
    size_t count = *countResults(*result.node, graph.context);
    if (result.index >= count)
      return reportMissingResult(user, *result.node, result.index, count);
  }
  if (role == Role::Input || isCutIterator(*result.node) ||
      inputVertices.contains({result.node, result.index}))
    return addInput(result);
  if (!isOpenedCall(*result.node))
    return Endpoint{addNode(*result.node), result.index};
  // One result of a call does not need the others.
  auto [entry, isNew] = callResults.try_emplace({result.node, result.index},
                                                graph.vertices.size());
  if (isNew)
    graph.vertices.push_back(
        {.node = result.node, .role = role, .detail = result.index});
  return Endpoint{entry->second, 0};
}

/// Makes `vertex` wait for `node`. `passed` has the nodes that are cut off and
/// have been looked through.
LogicalResult Pruner::addControl(const Node &node, Vertex &vertex,
                                 DenseSet<const Node *> &passed) {
  for (SmallVector<const Node *> left = {&node}; !left.empty();) {
    const Node *next = left.pop_back_val();
    if (!cut.cutOff.contains(next)) {
      // Nothing is left to wait for in a node that is only there to be fed.
      bool isFedDefault = next->op == "PlaceholderWithDefault" &&
                          inputVertices.contains({next, 0});
      if (!next->isPlaceholder() && !isCutIterator(*next) && !isFedDefault)
        vertex.controls.push_back(addNode(*next));
      continue;
    }
    if (!passed.insert(next).second)
      continue;
    for (StringRef text : next->inputs) {
      if (!text.starts_with("^"))
        continue;
      FailureOr<NodeResult> source =
          nodes.resolve(text, getNodeLoc(graph.context, *next), "input");
      if (failed(source))
        return failure();
      left.push_back(source->node);
    }
  }
  return success();
}

LogicalResult Pruner::connect(unsigned id) {
  // Adding vertices moves them.
  Vertex vertex = graph.vertices[id];
  if (vertex.role == Role::Input || vertex.role == Role::Trigger)
    return success();
  Location loc = getNodeLoc(graph.context, *vertex.node);
  DenseSet<const Node *> passed;
  for (auto [position, name] : llvm::enumerate(vertex.node->inputs)) {
    StringRef text = name;
    if (isOpenedCall(*vertex.node) && !text.starts_with("^") &&
        (vertex.role == Role::NoOp || position != vertex.detail))
      continue;
    FailureOr<NodeResult> source = nodes.resolve(text, loc, "input");
    if (failed(source))
      return failure();
    if (!text.starts_with("^")) {
      FailureOr<Endpoint> input = addTensor(*source, loc);
      if (failed(input))
        return failure();
      vertex.inputs.push_back(*input);
      continue;
    }
    if (failed(addControl(*source->node, vertex, passed)))
      return failure();
  }

  if (vertex.node->op == "ControlTrigger") {
    for (unsigned &control : vertex.controls) {
      graph.vertices.push_back(
          {.node = vertex.node, .role = Role::Trigger, .controls = {control}});
      control = graph.vertices.size() - 1;
    }
  }

  size_t found = vertex.inputs.size();
  size_t needed = vertex.role == Role::Switch  ? 2
                  : vertex.role == Role::NoOp  ? 0
                  : vertex.role == Role::Merge ? std::max<size_t>(found, 1)
                                               : 1;
  if (vertex.role != Role::Op && found != needed)
    return emitError(loc) << "has " << countOf(found, "input") << ", but needs "
                          << needed;
  graph.vertices[id] = std::move(vertex);
  return success();
}

FailureOr<Dataflow> Pruner::run() {
  for (NodeResult feed : cut.feeds)
    addInput(feed);
  for (const Node *target : cut.targets)
    if (!target->isPlaceholder())
      graph.targets.push_back(addNode(*target));
  for (NodeResult fetch : cut.fetches) {
    FailureOr<Endpoint> output =
        addTensor(fetch, UnknownLoc::get(graph.context));
    if (failed(output))
      return failure();
    graph.outputs.push_back(*output);
  }
  for (unsigned vertex = 0; vertex < graph.vertices.size(); ++vertex)
    if (failed(connect(vertex)))
      return failure();
  return std::move(graph);
}

FailureOr<Dataflow> tfimp::prune(const NodeTable &nodes, const Cut &cut) {
  return Pruner(nodes, cut).run();
}
