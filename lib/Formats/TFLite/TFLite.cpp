//===- TFLite.cpp - Loads a TFLite model ----------------------------------===//
//
// The subgraphs of all the signatures, and those that run once, share the
// model's graph. Those that operators call become functions.
//
//===----------------------------------------------------------------------===//

#include "Loaders.h"
#include "Subgraph.h"

#include "llvm/ADT/Sequence.h"

#include <set>

using namespace llvm;
using namespace tfimport;
using namespace tfimport::tflite;

using Port = Signature::Port;
using Role = SubgraphReader::Role;

/// A version of GraphDef in which every attribute has its present meaning.
static constexpr int32_t kProducer = 1000;

namespace {
class Loader {
public:
  Loader(File &file, Model &model, bool takesDefaultShapes)
      : program{file, model, takesDefaultShapes}, graph{model.graph.nodes} {}

  Error run();

private:
  Expected<SubgraphReader *> getEntryPoint(int64_t subgraph);
  Error addPort(SubgraphReader &reader, StringRef key, int64_t tensor,
                bool isInput, Signature &signature);
  Error readSignature(const schema::Signature &table);
  Error readFirstSubgraph();
  Error readInitializer(int64_t subgraph);
  Error readFunction(Callee callee);
  void declareVariables(std::vector<Node> &nodes) const;

  Program program;
  Body graph;
  std::map<int64_t, SubgraphReader> entryPoints;
};
} // namespace

Expected<SubgraphReader *> Loader::getEntryPoint(int64_t subgraph) {
  auto [entry, isNew] =
      entryPoints.try_emplace(subgraph, program, graph, Role::EntryPoint);
  if (isNew)
    if (Error error = entry->second.read(subgraph))
      return error;
  return &entry->second;
}

Error Loader::addPort(SubgraphReader &reader, StringRef key, int64_t tensor,
                      bool isInput, Signature &signature) {
  if (Error error = program.file.spend(key.size()))
    return error;
  Expected<std::string> value =
      isInput ? reader.getValue(tensor) : reader.getFinalValue(tensor);
  if (!value)
    return makeError("{0} '{1}': {2}", isInput ? "input" : "output", key,
                     toString(value.takeError()));
  Expected<const TensorInfo *> found = reader.getInfo(tensor);
  if (!found)
    return found.takeError();
  const TensorInfo &info = **found;
  Port &port = (isInput ? signature.inputs : signature.outputs)
                   .emplace_back(key.str(), *value, info.type, info.openShape);
  if (info.scaleCount == 1) {
    port.scale = info.scale;
    port.zeroPoint = info.zeroPoint;
  }
  return Error::success();
}

Error Loader::readSignature(const schema::Signature &table) {
  if (Error error = program.file.spend(view(table.key()).size()))
    return error;
  Expected<SubgraphReader *> reader = getEntryPoint(table.subgraph());
  if (!reader)
    return reader.takeError();
  Signature &signature =
      program.model.signatures.emplace_back(view(table.key()).str());
  if (signature.key.empty())
    signature.key = program.model.defaultSignature;
  for (bool isInput : {true, false}) {
    const auto *ports = isInput ? table.inputs() : table.outputs();
    for (size_t index : seq(countOf(ports)))
      if (Error error =
              addPort(**reader, view(ports->Get(index)->key()),
                      ports->Get(index)->tensor(), isInput, signature))
        return error;
  }
  std::ranges::sort(signature.inputs, {}, &Port::key);
  std::ranges::sort(signature.outputs, {}, &Port::key);
  return Error::success();
}

/// With no signature, the keys are the names of the first subgraph's tensors.
Error Loader::readFirstSubgraph() {
  Expected<SubgraphReader *> reader = getEntryPoint(0);
  if (!reader)
    return reader.takeError();
  Signature &signature =
      program.model.signatures.emplace_back(program.model.defaultSignature);
  const schema::Subgraph &table = (*reader)->getTable();
  for (bool isInput : {true, false}) {
    Names keys;
    for (int32_t tensor : view(isInput ? table.inputs() : table.outputs())) {
      Expected<const TensorInfo *> info = (*reader)->getInfo(tensor);
      if (!info)
        return info.takeError();
      StringRef name = (*info)->name;
      if (name.empty())
        name = isInput ? "input" : "output";
      if (Error error =
              addPort(**reader, keys.take(name), tensor, isInput, signature))
        return error;
    }
  }
  return Error::success();
}

Error Loader::readInitializer(int64_t subgraph) {
  SubgraphReader reader(program, graph, Role::Initializer);
  if (Error error = reader.read(subgraph))
    return error;
  if (reader.getLastEffect().empty())
    return Error::success();
  std::string name = graph.names.take("initializer");
  graph.nodes.push_back({name, "NoOp", {"^" + reader.getLastEffect()}});
  program.model.initializers.push_back(name);
  return Error::success();
}

Error Loader::readFunction(Callee callee) {
  auto [entry, isNew] =
      program.model.graph.functions.try_emplace(callee.getName());
  if (!isNew)
    return Error::success();
  Function &function = entry->second;
  function.name = callee.getName();
  Body body{function.nodes};
  SubgraphReader reader(program, body, Role::Function);
  if (Error error = reader.read(callee.subgraph))
    return error;
  function.arguments = reader.getArguments();
  for (int32_t tensor : view(reader.getTable().outputs())) {
    Expected<const TensorInfo *> info = reader.getInfo(tensor);
    if (!info)
      return info.takeError();
    Expected<std::string> value = reader.getValue(tensor);
    if (!value)
      return value.takeError();
    std::string name = "result_" + std::to_string(function.results.size());
    function.results.push_back({name, {(*info)->type}});
    function.returns[name] =
        callee.isCondition ? reader.toScalar(*value) : *value;
  }
  if (!reader.getLastEffect().empty())
    function.controlReturns = {reader.getLastEffect()};
  return Error::success();
}

void Loader::declareVariables(std::vector<Node> &nodes) const {
  for (Node &node : nodes) {
    if (node.op != "VarHandleOp" || node.attrs.find("dtype"))
      continue;
    Program::Variable variable{TypeCode::of(DataType::Float32)};
    if (auto own = program.variables.find(node.getSharedName());
        own != program.variables.end())
      variable = own->second;
    else if (auto any = program.variables.find("");
             any != program.variables.end())
      variable.type = any->second.type;
    node.attrs.set("dtype", {variable.type});
    node.attrs.set("shape", {variable.shape});
  }
}

Error Loader::run() {
  Model &model = program.model;
  model.graph.producer = kProducer;
  const auto *codes = program.file.getModel().codes();
  for (size_t index : seq(countOf(codes)))
    program.hasEffects |= hasEffects(getBuiltin(*codes->Get(index)));

  const auto *signatures = program.file.getModel().signatures();
  for (size_t index : seq(countOf(signatures)))
    if (Error error = readSignature(*signatures->Get(index)))
      return error;
  if (model.signatures.empty())
    if (Error error = readFirstSubgraph())
      return error;
  std::ranges::sort(model.signatures, {}, &Signature::key);

  // Reading a subgraph may add to either list.
  std::set<int64_t> initialized;
  for (size_t next = 0;
       next < program.initializers.size() || !program.callees.empty();) {
    if (!program.callees.empty()) {
      Callee callee = program.callees.back();
      program.callees.pop_back();
      if (Error error = readFunction(callee))
        return error;
    } else if (int64_t subgraph = program.initializers[next++];
               initialized.insert(subgraph).second) {
      if (Error error = readInitializer(subgraph))
        return error;
    }
  }
  declareVariables(model.graph.nodes);
  for (auto &function : model.graph.functions)
    declareVariables(function.second.nodes);
  return Error::success();
}

bool tfimport::isTFLite(StringRef contents) {
  return contents.substr(4).starts_with(schema::ModelIdentifier());
}

Error tfimport::loadTFLite(MemoryBufferRef file, bool takesDefaultShapes,
                           Model &model) {
  Expected<File> opened = File::open(file.getBuffer());
  Error error = opened ? Loader(*opened, model, takesDefaultShapes).run()
                       : opened.takeError();
  if (!error)
    return error;
  return makeError("cannot read the TFLite model '{0}': {1}",
                   file.getBufferIdentifier(), toString(std::move(error)));
}
