//===- ObjectGraph.cpp - The objects of a tf.train.Checkpoint -------------===//

#include "ObjectGraph.h"

#include <algorithm>
#include <tuple>

using namespace tfimport;
using namespace tfimport::runtime;
using std::string_view;

namespace {
// The numbers of the fields in TensorFlow's `TrackableObjectGraph`.
enum { kNodes = 1 };
enum { kChildren = 1, kAttributes, kSlots, kHasValues = 5 };
enum { kChildNode = 1, kChildName };
enum { kAttributeLabel = 2, kAttributeKey };
enum { kSlotVariable = 1, kSlotName, kSlotNode };
} // namespace

using Edge = ObjectGraph::Edge;
static constexpr int64_t kNone = ObjectGraph::kNone, kRoot = 0;

string_view runtime::getObjectPath(string_view key) {
  constexpr string_view kSeparator = "/.ATTRIBUTES/";
  size_t position = key.rfind(kSeparator);
  return position == key.npos ? string_view()
                              : key.substr(0, position + kSeparator.size());
}

//===----------------------------------------------------------------------===//
// One graph
//===----------------------------------------------------------------------===//

static auto getOrder(const Edge &edge) {
  return std::tuple(edge.parent, edge.variable, edge.name);
}

bool ObjectGraph::readNode(string_view message, Error &error) {
  Node node = {message};
  auto readField = [&](const Field &field) {
    auto getId = [&](int number) -> int64_t {
      return uint32_t(findField(field.bytes, number).integer);
    };
    auto getText = [&](int number) {
      return findField(field.bytes, number).bytes;
    };
    if (field.number == kChildren)
      return append(edges,
                    {size(), kNone, getText(kChildName), getId(kChildNode)},
                    error);
    if (field.number == kSlots)
      return append(
          edges,
          {size(), getId(kSlotVariable), getText(kSlotName), getId(kSlotNode)},
          error);
    if (field.number == kAttributes && node.path.empty()) {
      node.path = getObjectPath(getText(kAttributeKey));
      node.label = getText(kAttributeLabel);
    }
    return true;
  };
  if (!forEachField(message, readField))
    return false;
  if (!node.path.empty() &&
      !(append(byPath, size(), error) && append(byLabel, size(), error)))
    return false;
  return append(nodes, node, error);
}

bool ObjectGraph::read(string_view message, Error &error) {
  if (!forEachNested(message, kNodes,
                     [&](string_view node) { return readNode(node, error); }))
    return false;
  std::ranges::sort(edges, {}, getOrder);
  for (const Edge &edge : edges) {
    if (edge.child >= size() || edge.variable >= size())
      return false;
    std::span<const Edge> &own = nodes[edge.parent].edges;
    own = {&edge - own.size(), own.size() + 1};
  }
  std::ranges::sort(byPath, {}, [&](int64_t id) { return nodes[id].path; });
  std::ranges::sort(byLabel, {}, [&](int64_t id) { return nodes[id].label; });
  return true;
}

int64_t ObjectGraph::findChild(int64_t parent, string_view name,
                               int64_t variable) const {
  auto found = std::ranges::equal_range(
      nodes[parent].edges, std::tuple(parent, variable, name), {}, getOrder);
  return found.empty() ? kNone : found.front().child;
}

int64_t ObjectGraph::findKey(string_view key) const {
  auto found =
      std::ranges::equal_range(byPath, getObjectPath(key), {},
                               [&](int64_t id) { return nodes[id].path; });
  return found.empty() ? kNone : found.front();
}

int64_t ObjectGraph::findLabel(string_view label) const {
  auto found = std::ranges::equal_range(
      byLabel, label, {}, [&](int64_t id) { return nodes[id].label; });
  return found.size() == 1 && !label.empty() ? found.front() : kNone;
}

bool ObjectGraph::hasOwnLabel(int64_t id) const {
  // That is what TensorFlow calls a variable that is given no name.
  string_view label = nodes[id].label;
  return label != "Variable" && findLabel(label) == id;
}

//===----------------------------------------------------------------------===//
// Pairing two graphs
//===----------------------------------------------------------------------===//

void ObjectMatch::pair(int64_t our, int64_t their) {
  if (our == kNone || their == kNone || partners[our] != kNone ||
      theirPartners[their] != kNone)
    return;
  partners[our] = their;
  theirPartners[their] = our;
  paired[pairedCount++] = our;
}

void ObjectMatch::followChildren(int64_t our) {
  // Taking the shorter list keeps the search for a starting point linear.
  int64_t their = partners[our];
  for (const Edge &edge : ours[our].edges.size() <= theirs[their].edges.size()
                              ? ours[our].edges
                              : theirs[their].edges)
    if (edge.variable == kNone)
      pair(ours.findChild(our, edge.name), theirs.findChild(their, edge.name));
}

void ObjectMatch::followSlots(int64_t our) {
  for (const Edge &edge : theirs[partners[our]].edges)
    if (edge.variable != kNone && theirPartners[edge.variable] != kNone)
      pair(ours.findChild(our, edge.name, theirPartners[edge.variable]),
           edge.child);
}

int64_t ObjectMatch::walk(int64_t ourStart, int64_t theirStart) {
  for (; pairedCount > 0; --pairedCount) {
    int64_t &their = partners[paired[pairedCount - 1]];
    theirPartners[their] = kNone;
    their = kNone;
  }
  pair(ourStart, theirStart);
  for (int64_t i = 0; i < pairedCount; ++i)
    followChildren(paired[i]);
  for (int64_t i = 0; i < pairedCount; ++i)
    followSlots(paired[i]);
  return std::count_if(
      paired.begin(), paired.begin() + pairedCount, [&](int64_t our) {
        return !ours[our].path.empty() && !theirs[partners[our]].path.empty();
      });
}

void ObjectMatch::pairLabels() {
  for (int64_t our = 0; our < ours.size(); ++our)
    if (ours.hasOwnLabel(our))
      pair(our, theirs.findLabel(ours[our].label));
}

bool ObjectMatch::compute() {
  if (!partners.growTo(ours.size(), error) ||
      !paired.growTo(ours.size(), error) ||
      !theirPartners.growTo(theirs.size(), error))
    return false;
  std::ranges::fill(partners, kNone);
  std::ranges::fill(theirPartners, kNone);
  if (ours.size() == 0 || theirs.size() == 0)
    return true;

  const std::pair<int64_t, int64_t> roots = {kRoot, kRoot};
  std::pair<int64_t, int64_t> best = roots;
  int64_t bestCount = walk(kRoot, kRoot);
  auto consider = [&](int64_t our, int64_t their) {
    if (best == std::pair(our, their) || ours[our].edges.empty() ||
        theirs[their].edges.empty())
      return;
    // Between two copies of the model, there is no telling which is meant.
    int64_t count = walk(our, their);
    if (count >= bestCount)
      best = count > bestCount ? std::pair(our, their) : roots;
    bestCount = std::max(bestCount, count);
  };
  for (const Edge &edge : ours[kRoot].edges)
    consider(edge.child, kRoot);
  for (const Edge &edge : theirs[kRoot].edges) {
    consider(kRoot, edge.child);
    for (const Edge &next : theirs[edge.child].edges)
      consider(kRoot, next.child);
  }
  walk(best.first, best.second);
  pairLabels();
  return true;
}

string_view ObjectMatch::findPath(string_view key) const {
  int64_t our = ours.findKey(key);
  return our == kNone || partners[our] == kNone ? string_view()
                                                : theirs[partners[our]].path;
}

//===----------------------------------------------------------------------===//
// Merging
//===----------------------------------------------------------------------===//

static void addEdge(Encoder &node, const Edge &edge, Error &error) {
  Encoder message(error);
  if (edge.variable == kNone) {
    message.addField(kChildNode, edge.child);
    message.addField(kChildName, edge.name);
  } else {
    message.addField(kSlotVariable, edge.variable);
    message.addField(kSlotName, edge.name);
    message.addField(kSlotNode, edge.child);
  }
  node.addField(edge.variable == kNone ? kChildren : kSlots, message.get());
}

/// Adds the fields of `source` that refer to no other object.
static void addContents(Encoder &node, const ObjectGraph::Node &source) {
  forEachField(source.message, [&](const Field &field) {
    if ((field.number == kAttributes && source.isSaved) ||
        field.number == kHasValues)
      node.addField(field.number, field.bytes);
    return true;
  });
}

void ObjectMatch::merge(Encoder &graph) const {
  // Their objects keep their numbers, which a SavedModel refers to.
  Array<int64_t> ids;
  int64_t count = theirs.size();
  for (int64_t their : partners)
    if (!append(ids, their == kNone ? count++ : their, error))
      return;

  // Adds the edges of our object `source`, but those that another one has.
  auto addEdges = [&](Encoder &node, int64_t source, int64_t their,
                      int64_t our) {
    for (Edge edge : ours[source].edges) {
      if (our != kNone &&
          ours.findChild(our, edge.name, edge.variable) != kNone)
        continue;
      edge.child = ids[edge.child];
      edge.variable = edge.variable == kNone ? kNone : ids[edge.variable];
      if (their == kNone ||
          theirs.findChild(their, edge.name, edge.variable) == kNone)
        addEdge(node, edge, error);
    }
  };
  for (int64_t their = 0; their < theirs.size(); ++their) {
    Encoder node(error);
    node.addBytes(theirs[their].message);
    int64_t our = theirPartners[their];
    if (our != kNone) {
      addEdges(node, our, their, kNone);
      if (theirs[their].path.empty() && ours[our].isSaved)
        addContents(node, ours[our]);
    }
    // The paths of both graphs then lead from the root.
    if (their == kRoot && our != kRoot && ours.size() > 0)
      addEdges(node, kRoot, their, our);
    graph.addField(kNodes, node.get());
  }
  for (int64_t our = 0; our < ours.size(); ++our) {
    if (partners[our] != kNone)
      continue;
    Encoder node(error);
    addEdges(node, our, kNone, kNone);
    addContents(node, ours[our]);
    graph.addField(kNodes, node.get());
  }
}
