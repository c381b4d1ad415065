//===- ObjectGraph.h - The objects of a tf.train.Checkpoint -----*- C++ -*-===//
//
// An object-based checkpoint holds the graph of the Python objects that it was
// written from. A tensor's key is just one of the paths to its object, so two
// checkpoints of one model may have different keys, and are compared by their
// graphs. The compiler uses this file too.
//
//===----------------------------------------------------------------------===//

#ifndef TFIMPORT_LIB_RUNTIME_CHECKPOINT_OBJECTGRAPH_H
#define TFIMPORT_LIB_RUNTIME_CHECKPOINT_OBJECTGRAPH_H

#include "Wire.h"

#include <span>

namespace tfimport::runtime {

inline constexpr std::string_view kObjectGraphKey =
    "_CHECKPOINTABLE_OBJECT_GRAPH";

/// Returns the part of `key` that all the keys of its object start with, or
/// nothing if it is no object's key.
std::string_view getObjectPath(std::string_view key);

class ObjectGraph {
public:
  static constexpr int64_t kNone = -1;

  struct Edge {
    int64_t parent;
    /// For an optimiser's slot, the variable that it is for.
    int64_t variable;
    std::string_view name;
    int64_t child;
  };

  struct Node {
    std::string_view message;
    /// Empty if the object has no tensors.
    std::string_view path;
    /// The name that a variable was given, which need not be unique.
    std::string_view label;
    /// Sorted; the slots come last.
    std::span<const Edge> edges;
    /// Whether a save is to list the object's tensors.
    bool isSaved;
  };

  /// Refers to `message`, which may be empty. Returns false if it is malformed,
  /// or with an error if memory is short.
  bool read(std::string_view message, Error &error);

  int64_t size() const { return nodes.size(); }
  Node &operator[](int64_t id) const { return nodes[id]; }

  int64_t findChild(int64_t parent, std::string_view name,
                    int64_t variable = kNone) const;
  /// Returns the object that has the tensor `key`.
  int64_t findKey(std::string_view key) const;
  /// Returns the one variable that has been given the name `label`.
  int64_t findLabel(std::string_view label) const;
  /// Whether its label tells the object `id` from all others.
  bool hasOwnLabel(int64_t id) const;

private:
  bool readNode(std::string_view message, Error &error);

  Array<Node> nodes;
  Array<Edge> edges;
  /// The objects that have tensors.
  Array<int64_t> byPath, byLabel;
};

/// Pairs the objects of a model with those of a checkpoint.
class ObjectMatch {
public:
  ObjectMatch(const ObjectGraph &ours, const ObjectGraph &theirs, Error &error)
      : ours(ours), theirs(theirs), error(error) {}

  /// Follows equal names from the two roots, as TensorFlow does; or from an
  /// object near one root, if that pairs more tensors, as for
  /// `tf.train.Checkpoint(model=model)`. The variables that remain are paired
  /// by their labels. Returns false if memory is short.
  bool compute();

  /// Returns their path for the object of our tensor `key`, or nothing.
  std::string_view findPath(std::string_view key) const;

  /// Writes their graph, with the objects and edges that only ours has. Of our
  /// tensors it lists those that are to be saved.
  void merge(Encoder &graph) const;

private:
  void pair(int64_t our, int64_t their);
  /// Pairs what two objects lead to, and returns how many have tensors.
  int64_t walk(int64_t ourStart, int64_t theirStart);
  void followChildren(int64_t our);
  void followSlots(int64_t our);
  void pairLabels();

  const ObjectGraph &ours, &theirs;
  Error &error;
  /// For each object, its partner in the other graph.
  Array<int64_t> partners, theirPartners;
  /// Our first `pairedCount` objects that have partners.
  Array<int64_t> paired;
  int64_t pairedCount = 0;
};

} // namespace tfimport::runtime

#endif // TFIMPORT_LIB_RUNTIME_CHECKPOINT_OBJECTGRAPH_H
