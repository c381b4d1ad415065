//===- Export.cpp - Writes what was read, for TensorFlow to run -----------===//
//
// This is how `tfimp.verify` reads a model. Each entry point is a MetaGraph of
// the nodes that it needs, with one signature. Running the nodes
// `tfimp/restore`, `tfimp/fill_tables` and `tfimp/initialize`, in this order,
// gives the state of a new instance.
//
//===----------------------------------------------------------------------===//

#include "Graph/Emitter.h"
#include "Importer.h"
#include "Interface/EntryPoints.h"
#include "Unfuse.h"

#include "llvm/Support/FileSystem.h"

using namespace mlir;
using namespace mlir::tfimp;
using namespace tfimport;
namespace fs = llvm::sys::fs;

static std::string makeAbsolute(const Twine &path) {
  SmallString<256> absolute;
  path.toVector(absolute);
  (void)fs::make_absolute(absolute);
  return absolute.str().str();
}

static void collectCallees(const Attr &attr,
                           SmallVectorImpl<StringRef> &names) {
  if (const auto *list = attr.as<AttrList>())
    for (const Attr &item : *list)
      collectCallees(item, names);
  if (const auto *callee = attr.as<FunctionRef>()) {
    names.push_back(callee->name);
    for (const NamedAttr &entry : callee->attrs.entries)
      collectCallees(entry.value, names);
  }
}

namespace {
/// Makes the graph of one entry point.
class Exporter {
public:
  Exporter(const Model &model, const Dataflow &flow, std::string prefix)
      : model(model), flow(flow), prefix(std::move(prefix)),
        loc(UnknownLoc::get(flow.context)) {}

  /// `tables` and `once` are the initialisers.
  LogicalResult write(const EntryPoint &entry, ArrayRef<const Node *> tables,
                      ArrayRef<const Node *> once);

private:
  std::string getName(unsigned id) const;
  std::string getName(Endpoint tensor) const {
    return getName(tensor.vertex) + ":" + std::to_string(tensor.index);
  }
  Node &add(std::string name, StringRef op, std::vector<std::string> inputs) {
    return graph.nodes.emplace_back(
        Node{std::move(name), op.str(), std::move(inputs)});
  }

  void addVertex(unsigned id, const EntryPoint &entry);
  void addFunctions();
  void locateFile(Tensor &value) const;
  void locateFiles(std::vector<Node> &nodes) const;
  FailureOr<std::string> addStoredValue(StringRef name);
  LogicalResult addRestore(const Node &node);

  const Model &model;
  const Dataflow &flow;
  /// Of the files.
  std::string prefix;
  Location loc;
  Graph graph;
  Signature signature;
  bool readsFiles = false;
  std::vector<std::string> restores;
};
} // namespace

std::string Exporter::getName(unsigned id) const {
  const Vertex &vertex = flow.vertices[id];
  // One node may have become several vertices.
  bool isPart = vertex.role == Role::Input ||
                (isOpenedCall(*vertex.node) &&
                 (vertex.role == Role::NoOp || vertex.detail));
  return isPart ? "tfimp/node_" + std::to_string(id) : vertex.node->name;
}

void Exporter::addVertex(unsigned id, const EntryPoint &entry) {
  const Vertex &vertex = flow.vertices[id];
  Node &node = add(getName(id), vertex.node->op, {});
  for (Endpoint input : vertex.inputs)
    node.inputs.push_back(getName(input));
  for (unsigned control : vertex.controls)
    node.inputs.push_back("^" + getName(control));
  if (vertex.role != Role::Input && !isOpenedCall(*vertex.node)) {
    node.attrs = vertex.node->attrs;
    // These may name nodes that are gone, and shapes that the user has changed.
    llvm::erase_if(node.attrs.entries, [](const NamedAttr &attr) {
      return attr.name == "_class" || attr.name == "_output_shapes";
    });
    return;
  }

  NodeResult tensor{vertex.node, vertex.detail};
  TypeCode type = getDeclaredType(tensor, flow.context)
                      .value_or(TypeCode::of(DataType::Float32));
  if (vertex.role != Role::Input) {
    node.op = vertex.role == Role::NoOp ? "NoOp" : "Identity";
    if (vertex.role != Role::NoOp)
      node.attrs.set("T", {type});
    return;
  }
  Shape shape;
  for (const EntryInput &input : entry.inputs) {
    if (input.tensor != tensor || input.isIgnored)
      continue;
    type = TypeCode::of(*input.spec.type);
    shape = *input.spec.shape;
    signature.inputs.push_back({input.spec.name, node.name + ":0"});
  }
  node.op = "Placeholder";
  node.attrs.set("dtype", {type});
  node.attrs.set("shape", {shape});
}

/// Adds the functions that the nodes refer to. TensorFlow would refuse others
/// for ops that it does not know.
void Exporter::addFunctions() {
  SmallVector<StringRef> left;
  auto visit = [&](ArrayRef<Node> nodes) {
    for (const Node &node : nodes) {
      readsFiles |= isTableFileInitializer(node);
      left.push_back(node.op);
      for (const NamedAttr &entry : node.attrs.entries)
        collectCallees(entry.value, left);
    }
  };
  visit(graph.nodes);
  while (!left.empty())
    if (auto found = model.graph.functions.find(left.pop_back_val());
        found != model.graph.functions.end() &&
        graph.functions.try_emplace(found->first(), found->second).second)
      visit(found->second.nodes);
}

/// If `value` names one of the model's files, makes it say where that is.
void Exporter::locateFile(Tensor &value) const {
  if (readsFiles && value.strings.size() == 1)
    if (std::optional<std::string> asset = model.findAsset(value.strings[0]))
      value.strings[0] = makeAbsolute(model.folder + "/" + *asset);
}

void Exporter::locateFiles(std::vector<Node> &nodes) const {
  for (Node &node : nodes) {
    if (const auto *file = node.attrs.get<std::string>("vocab_file"))
      if (std::optional<std::string> asset = model.findAsset(*file))
        node.attrs.set("vocab_file",
                       {makeAbsolute(model.folder + "/" + *asset)});
    const auto *value = node.attrs.get<TensorRef>("value");
    if (!value || (*value)->strings.size() != 1)
      continue;
    Tensor located = **value;
    locateFile(located);
    node.attrs.set("value", {std::make_shared<const Tensor>(located)});
  }
}

/// Returns the node that gives the stored value `name`, or an empty string if
/// there is none. Each is a file, since together they may be too large for one.
FailureOr<std::string> Exporter::addStoredValue(StringRef name) {
  auto stored = model.variables.find(name);
  if (stored == model.variables.end() ||
      (!stored->second.value && !model.checkpoint))
    return std::string();
  FailureOr<Tensor> value =
      takeOrReport(model.readVariable(stored->second), loc);
  if (failed(value))
    return failure();
  locateFile(*value);
  std::string number = std::to_string(graph.nodes.size());
  std::string path = prefix + "-" + number + ".tensor";
  if (llvm::Error error = writeTensor(path, *value))
    return emitError(loc) << toString(std::move(error));
  std::string node = "tfimp/stored_" + number;
  graph.nodes.push_back(Node::constant(node + "/path", Tensor::scalar(path)));
  add(node + "/bytes", "ReadFile", {node + "/path"});
  add(node, "ParseTensor", {node + "/bytes"})
      .attrs.set("out_type", {value->type});
  return node;
}

LogicalResult Exporter::addRestore(const Node &node) {
  std::string name = node.getSharedName();
  Node restore{.inputs = {node.name}};
  auto copyType = [&](StringRef from, StringRef to) {
    if (const Attr *type = node.attrs.find(from))
      restore.attrs.set(to, *type);
  };
  SmallVector<std::string, 2> stored = {name};
  if (node.isTable()) {
    restore.op =
        node.op.ends_with("V2") ? "LookupTableImportV2" : "LookupTableImport";
    stored = {name + "-keys", name + "-values"};
    copyType("key_dtype", "Tin");
    copyType("value_dtype", "Tout");
  } else if (node.op == "VarHandleOp") {
    restore.op = "AssignVariableOp";
    copyType("dtype", "dtype");
  } else {
    restore.op = "Assign";
    copyType("dtype", "T");
    restore.attrs.set("validate_shape", {false});
  }
  for (StringRef each : stored) {
    FailureOr<std::string> value = addStoredValue(each);
    if (failed(value) || value->empty())
      return success(succeeded(value));
    restore.inputs.push_back(*value);
  }
  restore.name = restore.inputs.back() + "/restore";
  restores.push_back("^" + restore.name);
  graph.nodes.push_back(std::move(restore));
  return success();
}

LogicalResult Exporter::write(const EntryPoint &entry,
                              ArrayRef<const Node *> tables,
                              ArrayRef<const Node *> once) {
  graph.producer = model.graph.producer;
  signature.key = entry.name;
  for (unsigned id : llvm::seq(flow.vertices.size()))
    addVertex(id, entry);
  for (auto [output, tensor] : llvm::zip(entry.outputs, flow.outputs))
    signature.outputs.push_back({output.first, getName(tensor)});
  unfuse(graph.nodes);
  addFunctions();
  locateFiles(graph.nodes);
  for (auto &function : graph.functions)
    locateFiles(function.second.nodes);

  for (const Vertex &vertex : flow.vertices)
    if (vertex.role == Role::Op &&
        (vertex.node->isVariable() || vertex.node->isTable()) &&
        failed(addRestore(*vertex.node)))
      return failure();
  add("tfimp/restore", "NoOp", restores);
  auto addGroup = [&](const char *name, ArrayRef<const Node *> members) {
    std::vector<std::string> inputs;
    DenseSet<const Node *> isMember(llvm::from_range, members);
    for (unsigned id : flow.targets)
      if (isMember.erase(flow.vertices[id].node))
        inputs.push_back("^" + getName(id));
    add(name, "NoOp", inputs);
  };
  addGroup("tfimp/fill_tables", tables);
  addGroup("tfimp/initialize", once);
  if (llvm::Error error = writeMetaGraph(prefix + ".meta", graph, signature))
    return emitError(loc) << toString(std::move(error));
  return success();
}

LogicalResult tfimp::exportGraphs(StringRef path, const ImportOptions &options,
                                  StringRef folder, MLIRContext *context) {
  FailureOr<Model> model = readModel(path, options, context);
  if (failed(model))
    return failure();
  if (model->format == Format::TFLite)
    return emitError(context) << "a TFLite model has no graph that TensorFlow "
                                 "could run";
  Library library(model->graph, context);
  if (failed(library.customOps.load(options.customOps, context)))
    return failure();
  NodeTable nodes(context, model->graph.nodes, &library.customOps);
  Initializers initializers(*model, nodes, library, options.keptTables);
  FailureOr<std::vector<EntryPoint>> entries =
      planEntryPoints(*model, nodes, library, options, initializers);
  if (failed(entries))
    return failure();
  if (std::error_code error =
          fs::create_directory(folder, /*IgnoreExisting=*/false))
    return emitError(context) << "cannot make the new folder '" << folder
                              << "': " << error.message();

  Cut start = entries->back().isInitializer ? entries->back().cut : Cut();
  ArrayRef<const Node *> once =
      ArrayRef(start.targets).drop_front(start.initializerCount);
  for (auto [index, entry] : llvm::enumerate(*entries)) {
    if (entry.isInitializer)
      continue;
    Cut cut = entry.cut;
    cut.targets.truncate(cut.initializerCount);
    cut.targets.append(start.targets);
    FailureOr<Dataflow> flow = prune(nodes, cut);
    if (failed(flow) ||
        failed(
            Exporter(*model, *flow, makeAbsolute(folder + "/" + Twine(index)))
                .write(entry, ArrayRef(cut.targets).drop_back(once.size()),
                       once)))
      return failure();
  }
  return success();
}
