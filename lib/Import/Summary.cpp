//===- Summary.cpp - What a model holds, for `--describe` -----------------===//

#include "TFImport/Import/Summary.h"

#include "Graph/Attributes.h"
#include "Graph/UnsupportedOps.h"
#include "Importer.h"
#include "Interface/EntryPoints.h"
#include "TFImport/Dialect/TFImp/DataTypes.h"
#include "TFImport/Formats/TFLite.h"
#include "TFImport/Support/Annotations.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Format.h"
#include "llvm/Support/JSON.h"

#include <set>

using namespace mlir;
using namespace mlir::tfimp;
using namespace tfimport;

using Port = Signature::Port;

static uint64_t countParameters(const Node &node) {
  const Shape *shape = nullptr;
  if (node.isVariable())
    shape = node.attrs.get<Shape>("shape");
  // Scalars, sizes, indices and masks are not learnt.
  if (const auto *value = node.attrs.get<TensorRef>("value");
      value && !(*value)->shape.sizes.empty() &&
      !llvm::is_contained(
          {DataType::Int32, DataType::Int64, DataType::Bool, DataType::String},
          (*value)->type.get()))
    shape = &(*value)->shape;
  return shape ? expectedToOptional(shape->countElements()).value_or(0) : 0;
}

static Port describeVariable(const Node &node) {
  const auto *type = node.attrs.get<TypeCode>("dtype");
  const auto *shape = node.attrs.get<Shape>("shape");
  return {node.getSharedName(), node.name + ":0", type ? *type : TypeCode(),
          shape ? *shape : Shape()};
}

namespace {
class Summarizer {
public:
  Summarizer(const Model &model, MLIRContext *context)
      : model(model), context(context), library(model.graph, context),
        nodes(context, model.graph.nodes, &library.customOps),
        summary{model.format, model.tags, model.signatures} {}

  ModelSummary run(ImportOptions options,
                   function_ref<LogicalResult(ModuleOp)> inferShapes);

private:
  Port describe(StringRef name, NodeResult tensor) const;
  void count(const NodesByOp &nodesByOp);
  LogicalResult addEntryPoints(const ImportOptions &options);
  void addWholeGraph();
  void refineOutputs(func::FuncOp entry);

  const Model &model;
  MLIRContext *context;
  Library library;
  NodeTable nodes;
  ModelSummary summary;
};
} // namespace

Port Summarizer::describe(StringRef name, NodeResult tensor) const {
  Port port{name.str(), tensor.node->name + ":" + std::to_string(tensor.index),
            getDeclaredType(tensor, context).value_or(TypeCode()),
            getDeclaredShape(tensor, model.graph)};
  if (auto found = tflite::Quantization::find(
          *tensor.node, tflite::kResultQuantizationAttr, tensor.index);
      found && found->scales.size() == 1) {
    port.scale = found->scales.front();
    port.zeroPoint = found->zeroPoints.front();
  }
  return port;
}

void Summarizer::count(const NodesByOp &nodesByOp) {
  for (const auto &[op, users] : nodesByOp) {
    summary.opCounts[op.str()] = users.size();
    std::set<std::string> missing;
    for (const Node *node : users) {
      for (const std::string &name : listUnsupported(*node, library, context))
        missing.insert(name);
      summary.parameters += countParameters(*node);
    }
    llvm::append_range(summary.unsupportedOps, missing);
  }
}

LogicalResult Summarizer::addEntryPoints(const ImportOptions &options) {
  Initializers initializers(model, nodes, library, options.keptTables);
  FailureOr<std::vector<EntryPoint>> entries =
      planEntryPoints(model, nodes, library, options, initializers);
  if (failed(entries))
    return failure();
  SmallVector<const StepTree *> trees;
  for (const EntryPoint &entry : *entries)
    trees.push_back(&entry.tree);
  FailureOr<NodesByOp> needed = collectNodes(trees, library);
  if (failed(needed))
    return failure();
  count(*needed);

  // Several signatures speak for themselves.
  if (entries->size() > 1 + entries->back().isInitializer)
    return success();
  const EntryPoint &entry = entries->front();
  for (const EntryInput &input : entry.inputs) {
    Port &port =
        summary.inputs.emplace_back(describe(input.spec.name, input.tensor));
    port.type = TypeCode::of(*input.spec.type);
    port.shape = *input.spec.shape;
  }
  for (const auto &[name, tensor] : entry.outputs)
    summary.outputs.push_back(describe(name, tensor));
  return success();
}

/// For a graph that is too broken to prune.
void Summarizer::addWholeGraph() {
  NodesByOp all;
  for (const Node &node : nodes.getNodes()) {
    if (node.isPlaceholder())
      summary.inputs.push_back(describe(node.name, {&node}));
    else if (!isOpenedCall(node))
      all[node.op].push_back(&node);
  }
  count(all);
  for (NodeResult sink : findSinks(nodes, model))
    summary.outputs.push_back(describe(sink.getName(), sink));
}

void Summarizer::refineOutputs(func::FuncOp entry) {
  for (auto [port, type] : llvm::zip(summary.outputs, entry.getResultTypes())) {
    auto tensor = cast<TensorType>(type);
    port.type = TypeCode::of(*getDataType(tensor.getElementType()));
    if (tensor.hasRank())
      port.shape = exportShape(tensor);
  }
}

ModelSummary
Summarizer::run(ImportOptions options,
                function_ref<LogicalResult(ModuleOp)> inferShapes) {
  ScopedDiagnosticHandler collector(context, [&](Diagnostic &diagnostic) {
    if (diagnostic.getSeverity() != DiagnosticSeverity::Error)
      return;
    std::string node = describeNode(diagnostic.getLocation());
    summary.errors.push_back(node + (node.empty() ? "" : ": ") +
                             diagnostic.str());
  });
  for (const Node &node : nodes.getNodes()) {
    if (node.isVariable())
      summary.variables.push_back(describeVariable(node));
    else if (node.isTable() && node.op.starts_with("Mutable"))
      summary.mutableTables.push_back(node.name);
  }
  if (options.signatures.empty() && options.outputs.empty() &&
      options.entries.empty() && !findDefaultSignature(model))
    for (const Signature &signature : model.signatures)
      options.signatures.push_back(signature.key);

  options.savesStateOnly = true;
  if (failed(library.customOps.load(options.customOps, context)) ||
      failed(addEntryPoints(options)))
    addWholeGraph();
  else if (summary.unsupportedOps.empty())
    if (OwningOpRef<ModuleOp> module = importModel(model, options, context);
        module && succeeded(inferShapes(*module)))
      refineOutputs(*module->getOps<func::FuncOp>().begin());
  return std::move(summary);
}

FailureOr<ModelSummary>
tfimp::summarizeModel(StringRef path, const ImportOptions &options,
                      function_ref<LogicalResult(ModuleOp)> inferShapes,
                      MLIRContext *context) {
  FailureOr<Model> model = readModel(path, options, context);
  if (failed(model))
    return failure();
  return Summarizer(*model, context).run(options, inferShapes);
}

//===----------------------------------------------------------------------===//
// Printing
//===----------------------------------------------------------------------===//

static void printPorts(StringRef role, ArrayRef<Port> ports, raw_ostream &os) {
  for (const Port &port : ports) {
    os << role << ' ' << port.key << ": "
       << (port.type.get() ? port.type.str() : "unknown type,") << ' '
       << port.shape.str();
    if (port.scale != 0)
      os << ", scale " << Attr{port.scale}.str() << ", zero point "
         << port.zeroPoint;
    os << '\n';
  }
}

void ModelSummary::print(raw_ostream &os) const {
  os << "format: " << getFormatName(format) << '\n';
  if (!tags.empty())
    os << "tags: " << llvm::join(tags, ",") << '\n';
  for (const Signature &signature : signatures) {
    os << "signature " << signature.key << ":\n";
    printPorts("  input", signature.inputs, os);
    printPorts("  output", signature.outputs, os);
  }
  printPorts("input", inputs, os);
  printPorts("output", outputs, os);
  os << "parameters: " << parameters << "\nops:\n";
  SmallVector<std::pair<StringRef, size_t>> ops(opCounts.begin(),
                                                opCounts.end());
  llvm::sort(ops, [](const auto &a, const auto &b) {
    return std::tie(b.second, a.first) < std::tie(a.second, b.first);
  });
  for (auto [op, count] : ops)
    os << llvm::format_decimal(count, /*Width=*/8) << ' ' << op << '\n';
  os << "unsupported ops: "
     << (unsupportedOps.empty() ? "none" : llvm::join(unsupportedOps, ", "))
     << '\n';
  for (StringRef error : errors)
    os << "cannot be imported: " << error << '\n';
}

/// JSON needs valid UTF-8, which a model's names need not be.
static std::string toText(StringRef bytes) {
  return llvm::json::isUTF8(bytes) ? bytes.str() : llvm::json::fixUTF8(bytes);
}

static llvm::json::Array listTexts(ArrayRef<std::string> texts) {
  return llvm::json::Array(llvm::map_range(texts, toText));
}

static llvm::json::Array listPorts(ArrayRef<Port> ports) {
  using llvm::json::Value;
  llvm::json::Array list;
  for (const Port &port : ports) {
    llvm::json::Array sizes;
    for (int64_t size : port.shape.sizes)
      sizes.push_back(size < 0 ? Value(nullptr) : size);
    list.push_back(llvm::json::Object{
        {"name", toText(port.key)},
        {"tensor", toText(port.tensor)},
        {"dtype", port.type.get() ? Value(port.type.str()) : nullptr},
        {"shape", port.shape.ranked ? Value(std::move(sizes)) : nullptr}});
    if (port.scale != 0) {
      llvm::json::Object &fields = *list.back().getAsObject();
      fields["scale"] = port.scale;
      fields["zero_point"] = port.zeroPoint;
    }
  }
  return list;
}

void ModelSummary::printJSON(raw_ostream &os) const {
  using llvm::json::Object;
  Object signaturesByKey, ops;
  for (const Signature &signature : signatures)
    signaturesByKey[toText(signature.key)] =
        Object{{"inputs", listPorts(signature.inputs)},
               {"outputs", listPorts(signature.outputs)}};
  for (const auto &[op, count] : opCounts)
    ops[toText(op)] = count;
  llvm::json::OStream(os, /*IndentSize=*/2)
      .value(Object{{"format", getFormatName(format)},
                    {"tags", listTexts(tags)},
                    {"signatures", std::move(signaturesByKey)},
                    {"inputs", listPorts(inputs)},
                    {"outputs", listPorts(outputs)},
                    {"variables", listPorts(variables)},
                    {"mutable_tables", listTexts(mutableTables)},
                    {"parameters", parameters},
                    {"ops", std::move(ops)},
                    {"unsupported_ops", listTexts(unsupportedOps)},
                    {"errors", listTexts(errors)}});
  os << '\n';
}

LogicalResult tfimp::listModelFiles(StringRef path,
                                    const ImportOptions &options,
                                    raw_ostream &os, MLIRContext *context) {
  FailureOr<Model> model = takeOrReport(
      loadModel(path, getLoadOptions(options)), UnknownLoc::get(context));
  if (failed(model))
    return failure();
  auto print = [&](StringRef role, StringRef name) {
    if (name.empty())
      return;
    os << role << ": ";
    os.write_escaped(name) << '\n';
  };
  print("graph", model->path);
  print("own checkpoint", model->ownCheckpoint);
  print("checkpoint", model->checkpoint ? model->checkpoint->getPrefix() : "");
  for (StringRef asset : model->listAssets())
    print("asset", asset);
  return success();
}
