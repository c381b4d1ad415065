//===- Initializers.h - Sorts the nodes that a loader runs ------*- C++ -*-===//
//
// A node that fills a `HashTable` from constants is part of each entry point
// that uses the table, so that the table is indexed at compile time. One that
// changes state runs once for an instance, in an entry point of its own.
//
//===----------------------------------------------------------------------===//

#ifndef TFIMPORT_LIB_IMPORT_INTERFACE_INITIALIZERS_H
#define TFIMPORT_LIB_IMPORT_INTERFACE_INITIALIZERS_H

#include "Graph/Library.h"
#include "TFImport/Formats/Model.h"

#include <set>

namespace mlir::tfimp {

class Initializers {
public:
  /// `keptTables` is that of `ImportOptions`.
  Initializers(const tfimport::Model &model, const NodeTable &nodes,
               const Library &library, ArrayRef<std::string> keptTables)
      : model(model), nodes(nodes), library(library),
        keepsTables(!keptTables.empty()), kept(llvm::from_range, keptTables) {}

  /// `feeds` are the tensors that the user has named as inputs.
  LogicalResult sort(ArrayRef<StringRef> feeds);

  /// Whether the `HashTable` of this shared name lasts between calls.
  bool isKept(StringRef table) const { return kept.contains(table); }
  auto getKeptTables() const { return kept.keys(); }

  /// Returns the nodes that `graph` must run ahead of its own.
  SmallVector<const Node *> findForEachCall(const Dataflow &graph) const;

  /// Returns the nodes that must have run once, for `graphs` to run.
  SmallVector<const Node *>
  findForInstance(ArrayRef<const Dataflow *> graphs) const;

private:
  /// What some nodes, and the functions that they call, use and do.
  struct Footprint {
    void merge(const Footprint &other);
    /// Whether it gives the same results whenever it runs.
    bool isConstant() const { return !isRandom && !usesState && !needsInput; }

    /// The shared names of variables and tables.
    std::set<std::string> used;
    /// Those that it may change; and of them, the `HashTable`s.
    std::set<std::string> written, filled;
    bool writesTables = false, fillsTables = false;
    bool usesState = false, isRandom = false;
    bool needsInput = false, restores = false, branches = false;
  };

  struct Once {
    const Node *node;
    Footprint footprint;
  };

  const Footprint &traceFunction(StringRef name) const;
  Footprint traceNode(const Node &node) const;
  SmallVector<const Node *> findAncestors(const Node &root) const;
  Footprint trace(const Node &root) const;
  /// Adds what `node` changes among the resources that it is given.
  void addWrites(const Node &node, Footprint &footprint) const;

  void addInitializer(const Node &root);
  void keepVaryingTables();
  void addVaryingTableInitializers();
  void addTableInitializers(const Dataflow &graph,
                            SmallVectorImpl<const Node *> &targets) const;

  const tfimport::Model &model;
  const NodeTable &nodes;
  const Library &library;
  bool keepsTables;
  llvm::StringSet<> kept, fed;
  SetVector<const Node *> eachCall;
  std::vector<Once> once;
  mutable llvm::StringMap<Footprint> functions;
};

} // namespace mlir::tfimp

#endif // TFIMPORT_LIB_IMPORT_INTERFACE_INITIALIZERS_H
