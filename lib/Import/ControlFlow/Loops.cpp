//===- Loops.cpp - Finds the loops of v1 control flow ---------------------===//
//
// A loop is a frame. Each of its variables goes round like this:
//
//   Enter -> Merge -> Switch -(true)-> body -> NextIteration -> Merge
//                       `----(false)-> Exit
//
// Afterwards the graph has no cycle: a `Loop` vertex stands between the Enters
// and the Exits, and the Merges are the arguments of its regions.
//
//===----------------------------------------------------------------------===//

#include "Graph/Dataflow.h"

#include <map>

using namespace mlir;
using namespace mlir::tfimp;

namespace {
struct Frame {
  unsigned parent = 0;
  unsigned depth = 0;
  SmallVector<unsigned> members, enters, merges, switches, exits;
};

class LoopFinder {
public:
  explicit LoopFinder(Dataflow &graph)
      : graph(graph), frames(1), resultFrames(graph.vertices.size()) {}

  LogicalResult run();

private:
  bool is(Endpoint endpoint, Role role) const {
    return graph.vertices[endpoint.vertex].role == role;
  }
  InFlightDiagnostic refuse(unsigned vertex) const {
    return graph.emitError(vertex) << "the graph is not a structured loop: ";
  }

  LogicalResult assignFrame(unsigned id);
  LogicalResult checkInputs(unsigned id);
  LogicalResult addVariable(unsigned merge, Loop &loop, Vertex &loopVertex);
  LogicalResult buildLoop(const Frame &frame);

  Dataflow &graph;
  /// The first is the frame outside all loops.
  std::vector<Frame> frames;
  std::map<std::pair<unsigned, StringRef>, unsigned> framesByName;
  /// The frame in which each vertex's results are seen.
  std::vector<unsigned> resultFrames;
  DenseSet<unsigned> loopSwitches;
};
} // namespace

LogicalResult LoopFinder::assignFrame(unsigned id) {
  const Vertex &vertex = graph.vertices[id];
  SmallVector<unsigned, 2> sources = vertex.controls;
  bool hasBackEdge = false;
  for (Endpoint input : vertex.inputs) {
    if (!is(input, Role::NextIteration))
      sources.push_back(input.vertex);
    else if (vertex.role == Role::Merge)
      hasBackEdge = true;
    else
      return refuse(id) << "only a Merge can take a NextIteration";
  }
  unsigned frame = sources.empty() ? 0 : resultFrames[sources.front()];
  for (unsigned source : sources)
    if (resultFrames[source] != frame)
      return refuse(id) << "its inputs '"
                        << graph.vertices[sources.front()].node->name
                        << "' and '" << graph.vertices[source].node->name
                        << "' are in different frames";

  bool needsFrame = hasBackEdge || vertex.role == Role::Exit ||
                    vertex.role == Role::NextIteration;
  if (needsFrame && frame == 0)
    return refuse(id) << "no Enter leads to this node";
  frames[frame].members.push_back(id);
  if (hasBackEdge) {
    frames[frame].merges.push_back(id);
  } else if (vertex.role == Role::Switch) {
    frames[frame].switches.push_back(id);
  } else if (vertex.role == Role::Exit) {
    frames[frame].exits.push_back(id);
    frame = frames[frame].parent;
  } else if (vertex.role == Role::Enter) {
    unsigned depth = frames[frame].depth + 1;
    if (depth > kMaxNesting)
      return graph.emitError(id)
             << "loops are nested more than " << kMaxNesting << " deep";
    auto [entry, isNew] = framesByName.try_emplace(
        {frame, vertex.node->attrs.getString("frame_name")}, frames.size());
    if (isNew)
      frames.push_back({.parent = frame, .depth = depth});
    frame = entry->second;
    frames[frame].enters.push_back(id);
  }
  resultFrames[id] = frame;
  return success();
}

LogicalResult LoopFinder::addVariable(unsigned merge, Loop &loop,
                                      Vertex &loopVertex) {
  Vertex &vertex = graph.vertices[merge];
  Endpoint first = vertex.inputs.front(), next = vertex.inputs.back();
  if (is(first, Role::NextIteration))
    std::swap(first, next);
  if (vertex.inputs.size() != 2 || !is(first, Role::Enter) ||
      resultFrames[next.vertex] != resultFrames[merge])
    return refuse(merge) << "this Merge needs one Enter and one NextIteration "
                            "of the same frame";
  vertex.role = Role::LoopVariable;
  vertex.inputs = {first};
  loop.variables.push_back(merge);
  loop.nextValues.push_back(next);
  loopVertex.inputs.push_back(first);
  // The predicate is computed whenever the variables are.
  llvm::append_range(graph.vertices[loop.predicate.vertex].controls,
                     std::exchange(vertex.controls, {}));
  return success();
}

LogicalResult LoopFinder::buildLoop(const Frame &frame) {
  auto getPredicate = [&](unsigned switchId) {
    return graph.skipIdentities(graph.vertices[switchId].inputs[1]);
  };
  Loop loop{.members = frame.members};
  for (unsigned exit : frame.exits) {
    Endpoint source = graph.vertices[exit].inputs.front();
    if (exit == frame.exits.front() && is(source, Role::Switch))
      loop.predicate = getPredicate(source.vertex);
    if (!is(source, Role::Switch) || source.index != 0 ||
        getPredicate(source.vertex) != loop.predicate ||
        !graph.vertices[exit].controls.empty())
      return refuse(exit) << "an Exit must take only the false output of a "
                             "Switch on its loop's condition";
  }

  unsigned loopId = graph.vertices.size();
  Vertex loopVertex{.node = graph.vertices[loop.predicate.vertex].node,
                    .role = Role::Loop,
                    .controls =
                        SmallVector<unsigned, 2>(ArrayRef(frame.enters)),
                    .detail = static_cast<unsigned>(graph.loops.size())};
  DenseMap<unsigned, unsigned> positions;
  for (unsigned merge : frame.merges) {
    positions[merge] = loop.variables.size();
    if (failed(addVariable(merge, loop, loopVertex)))
      return failure();
  }

  for (unsigned exit : frame.exits) {
    Vertex &vertex = graph.vertices[exit];
    Endpoint value = graph.skipIdentities(
        graph.vertices[vertex.inputs.front().vertex].inputs.front());
    if (value.index == 0 && positions.contains(value.vertex))
      value = {loopId, positions[value.vertex]};
    else if (!is(value, Role::Enter))
      return refuse(exit) << "only a loop's variables can leave it";
    vertex.inputs = {value};
    vertex.controls = {loopId};
  }
  // In the body, the loop's own Switches always pass their input on.
  for (unsigned id : frame.switches) {
    if (getPredicate(id) != loop.predicate)
      continue;
    loopSwitches.insert(id);
    graph.vertices[id].role = Role::Forward;
    graph.vertices[id].inputs.pop_back();
  }
  frames[frame.parent].members.push_back(loopId);
  graph.vertices.push_back(std::move(loopVertex));
  graph.loops.push_back(std::move(loop));
  return success();
}

/// Refuses the tensors that exist in only some of a loop's iterations.
LogicalResult LoopFinder::checkInputs(unsigned id) {
  Vertex &vertex = graph.vertices[id];
  for (Endpoint &input : vertex.inputs) {
    const Node &source = *graph.vertices[input.vertex].node;
    if (loopSwitches.contains(input.vertex)) {
      if (input.index == 0)
        return refuse(id) << "only an Exit can take the false output of '"
                          << source.name << "'";
      input.index = 0;
    }
    if (!is(input, Role::Enter) || vertex.role == Role::LoopVariable ||
        frames[resultFrames[input.vertex]].merges.empty())
      continue;
    const bool *isConstant = source.attrs.get<bool>("is_constant");
    if (!isConstant || !*isConstant)
      return refuse(id) << "only a Merge can take '" << source.name
                        << "', an Enter that is not constant";
  }
  return success();
}

LogicalResult LoopFinder::run() {
  FailureOr<SmallVector<unsigned>> order = graph.sortAll();
  if (failed(order))
    return failure();
  for (unsigned id : *order)
    if (failed(assignFrame(id)))
      return failure();

  SmallVector<unsigned> roots(graph.targets);
  for (Endpoint output : graph.outputs)
    roots.push_back(output.vertex);
  for (unsigned root : roots)
    if (resultFrames[root] != 0)
      return graph.emitError(root)
             << "is inside a loop, so it cannot be an output; ask for one of "
                "the loop's Exit nodes";

  // Inner loops come first, as they are members of outer ones.
  for (const Frame &frame : llvm::reverse(frames)) {
    if (frame.merges.empty())
      continue;
    if (frame.exits.empty())
      return refuse(frame.merges.front()) << "its loop has no Exit";
    if (failed(buildLoop(frame)))
      return failure();
  }
  for (unsigned id : *order)
    if (failed(checkInputs(id)))
      return failure();
  for (Vertex &vertex : graph.vertices)
    if (llvm::is_contained({Role::Enter, Role::Exit, Role::NextIteration},
                           vertex.role))
      vertex.role = Role::Forward;
  return success();
}

LogicalResult tfimp::findLoops(Dataflow &graph) {
  return LoopFinder(graph).run();
}
