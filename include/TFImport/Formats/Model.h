//===- Model.h - A model in memory, whatever its format ---------*- C++ -*-===//

#ifndef TFIMPORT_FORMATS_MODEL_H
#define TFIMPORT_FORMATS_MODEL_H

#include "TFImport/Formats/Checkpoint.h"
#include "TFImport/Formats/Graph.h"

#include "llvm/Support/MemoryBufferRef.h"

namespace tfimport {

enum class Format { GraphDef, MetaGraph, SavedModel, TFJS, TFLite };

llvm::StringRef getFormatName(Format format);

struct Signature {
  struct Port {
    std::string key;
    /// The name of a tensor in the graph.
    std::string tensor;
    TypeCode type;
    Shape shape;
    /// Unless the scale is 0, `q` stands for `(q - zeroPoint) * scale`.
    float scale = 0;
    int64_t zeroPoint = 0;
  };

  std::string key;
  /// Both are sorted by key, unless the file has only their order.
  std::vector<Port> inputs;
  std::vector<Port> outputs;
};

/// A variable's value, or the arguments of `Checkpoint::read` for it.
struct StoredValue {
  std::string key;
  std::string slice;
  TensorRef value;
};

/// How a variable is saved, and told from those of other models.
struct SavedVariable {
  /// As in `StoredValue`.
  std::string key, slice;
  /// Where the model's own object graph has it, if there is one.
  std::string path;
  /// The name that it was given, and whether that fails to tell it from others.
  std::string label;
  bool isUnnamed = false;
  /// Whether TensorFlow leaves it out of checkpoints.
  bool isLocal = false;
};

/// A result of an op, or a list of them, as the op's definition has it.
struct ResultGroup {
  std::string name;
  /// The type, unless an attribute gives it.
  TypeCode type;
  /// The names of the node's attributes, or nothing.
  std::string typeAttr, countAttr, typeListAttr;
};

struct Model {
  Format format = Format::GraphDef;
  Graph graph;
  std::vector<std::string> tags;
  /// Sorted by key.
  std::vector<Signature> signatures;
  /// The key of the one that is compiled unless the user chooses.
  std::string defaultSignature = "serving_default";
  /// The results of the ops that the file defines, by the ops' names.
  llvm::StringMap<std::vector<ResultGroup>> opResults;
  /// The nodes that fill tables, and variables that no checkpoint holds.
  std::vector<std::string> initializers;
  /// Null if the model has none.
  std::unique_ptr<Checkpoint> checkpoint;
  /// By the variables' shared names.
  llvm::StringMap<StoredValue> variables;
  /// Likewise, for every variable and for the two of each mutable table.
  llvm::StringMap<SavedVariable> saved;
  /// The `TrackableObjectGraph` that their keys belong to, or nothing.
  std::string objectGraph;

  /// The graph's file, and the folder of that.
  std::string path, folder;
  /// The prefix of the checkpoint that comes with the model, or nothing.
  std::string ownCheckpoint;
  /// The files in the folder that hold a TensorFlow.js model's weights.
  std::vector<std::string> shards;

  llvm::Expected<Tensor> readVariable(const StoredValue &variable) const;

  /// Reads a file that the model refers to, from inside its folder only.
  llvm::Expected<Bytes> readAsset(llvm::StringRef name) const;
  /// Returns the path in the folder of such a file, if it can be read.
  std::optional<std::string> findAsset(llvm::StringRef name) const;
  /// Returns the paths in the folder of all the files that it may refer to.
  std::vector<std::string> listAssets() const;
};

struct LoadOptions {
  /// Chooses among a SavedModel's graphs. The default is `serve`, or else the
  /// graph with no tags.
  std::vector<std::string> tags;
  std::string checkpoint;
  /// Gives an input of unknown size the shape that the file has for when nobody
  /// chooses one. Only TFLite files have such.
  bool takesDefaultShapes = false;
};

/// Loads the file or folder `path`, whose format is told from its content.
llvm::Expected<Model> loadModel(llvm::StringRef path,
                                const LoadOptions &options);

/// Loads a file that has been read. Its identifier is its path.
llvm::Expected<Model> loadModel(llvm::MemoryBufferRef file,
                                const LoadOptions &options);

/// Writes a binary MetaGraph that TensorFlow can load.
llvm::Error writeMetaGraph(llvm::StringRef path, const Graph &graph,
                           const Signature &signature);

/// Writes a binary `TensorProto`.
llvm::Error writeTensor(llvm::StringRef path, const Tensor &tensor);

/// Returns the `HashTable`, the mutable table or the constant that result
/// `index` of `node` is, looking into calls and through Identity; or null. If
/// it is instead an input of `node`, sets `input` to the position of that.
const Node *findReturnedNode(const Graph &graph, const Node &node,
                             unsigned index, std::optional<unsigned> &input);

/// Returns the function that `node` calls exactly once, or null.
const Function *findCallee(const Graph &graph, const Node &node);

} // namespace tfimport

#endif // TFIMPORT_FORMATS_MODEL_H
