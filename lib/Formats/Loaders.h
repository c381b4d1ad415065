//===- Loaders.h - The loaders of the single formats ------------*- C++ -*-===//

#ifndef TFIMPORT_LIB_FORMATS_LOADERS_H
#define TFIMPORT_LIB_FORMATS_LOADERS_H

#include "Protobuf/Protobuf.h"

namespace tfimport {

/// These fill in a `model` that has its format, its folder and any checkpoint
/// that the user gave.
llvm::Error loadGraphDef(llvm::MemoryBufferRef file, ProtobufKind kind,
                         Model &model);
llvm::Error loadMetaGraph(llvm::MemoryBufferRef file, ProtobufKind kind,
                          Model &model);
llvm::Error loadSavedModel(llvm::MemoryBufferRef file, ProtobufKind kind,
                           llvm::ArrayRef<std::string> tags, Model &model);
llvm::Error loadTFJS(llvm::MemoryBufferRef file, Model &model);
llvm::Error loadTFLite(llvm::MemoryBufferRef file, bool takesDefaultShapes,
                       Model &model);

bool isTFLite(llvm::StringRef contents);

Signature convert(llvm::StringRef key, const proto::Signature &signature);

/// Makes a signature of each function of the object that TensorFlow 2 saved.
void addCallables(const proto::MetaGraph &meta, Model &model);

/// Fills in `model.variables` and `model.saved` from the nodes that `restoreOp`
/// runs, or from all the graph's nodes if that is empty. `defaults` has, by
/// their nodes, the variables that a new saver would not save under that name.
void findStoredVariables(Model &model, llvm::StringRef restoreOp,
                         const llvm::StringMap<SavedVariable> &defaults = {});

/// Adapts those to the keys that the model's checkpoint has, and fills in
/// `model.objectGraph`.
llvm::Error findKeys(Model &model);

/// Nodes by name.
class NodeIndex {
public:
  explicit NodeIndex(llvm::ArrayRef<Node> nodes);

  /// Returns the node that gives `tensor`, or null.
  const Node *find(llvm::StringRef tensor) const {
    return nodes.lookup(TensorName::parse(tensor).node);
  }

  /// Returns the name of input `index` of `node`, looking through Identity.
  llvm::StringRef getSource(const Node &node, unsigned index) const;

  /// Returns the value of that input if it is a valid constant, or null.
  TensorRef getConstant(const Node &node, unsigned index) const;

private:
  llvm::StringMap<const Node *> nodes;
};

/// Replaces each `_SwitchN` with Switches.
void lowerSwitchN(Graph &graph);

} // namespace tfimport

#endif // TFIMPORT_LIB_FORMATS_LOADERS_H
