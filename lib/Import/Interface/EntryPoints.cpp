//===- EntryPoints.cpp - Chooses the inputs and outputs -------------------===//

#include "EntryPoints.h"

#include "Config.h"
#include "Graph/Emitter.h"
#include "Graph/Nodes.h"

#include "llvm/ADT/SetVector.h"

using namespace mlir;
using namespace mlir::tfimp;
using namespace tfimport;

using Port = Signature::Port;

template <typename T>
static const T *findByKey(const std::vector<T> &items, StringRef key) {
  auto found =
      llvm::find_if(items, [&](const T &item) { return item.key == key; });
  return found == items.end() ? nullptr : &*found;
}

template <typename T>
static SmallVector<StringRef> getKeys(const std::vector<T> &items) {
  return llvm::map_to_vector(items,
                             [](const T &item) { return StringRef(item.key); });
}

namespace {
class Planner {
public:
  Planner(const Model &model, const NodeTable &nodes, const Library &library,
          const Initializers &initializers, const Signature &signature)
      : model(model), nodes(nodes), library(library),
        initializers(initializers), signature(signature),
        context(nodes.getContext()) {}

  /// `sharedInputs` are left out unless the outputs need them.
  FailureOr<EntryPoint> plan(ArrayRef<InputSpec> inputs,
                             ArrayRef<StringRef> outputs,
                             ArrayRef<InputSpec> sharedInputs = {});

private:
  FailureOr<NodeResult> resolve(StringRef name, const std::vector<Port> &ports,
                                StringRef role) const;
  bool hasNoResults(const Node &node) const;
  bool isConfig() const { return signature.key == kConfigSignature; }
  LogicalResult addOutput(StringRef name, SmallVectorImpl<NodeResult> &sources);
  LogicalResult addOutputs(ArrayRef<StringRef> given);
  LogicalResult reportNoOutputs() const;
  bool addFeed(EntryInput input);
  LogicalResult addFeeds(ArrayRef<InputSpec> inputs,
                         ArrayRef<InputSpec> sharedInputs,
                         bool isWholeSignature);
  void addUnfedInputs();
  LogicalResult completeInputs();

  const Model &model;
  const NodeTable &nodes;
  const Library &library;
  const Initializers &initializers;
  /// Empty if there is none.
  const Signature &signature;
  MLIRContext *context;

  Cut cut{.feedsIterators = true};
  EntryPoint entry;
  /// For each fed tensor, the place in `entry.inputs` of the input that feeds
  /// it.
  DenseMap<std::pair<const Node *, unsigned>, size_t> feeders;
  llvm::StringSet<> names;
  /// The vertices that are inputs only if they are used.
  DenseSet<unsigned> optionalInputs;
};
} // namespace

FailureOr<NodeResult> Planner::resolve(StringRef name,
                                       const std::vector<Port> &ports,
                                       StringRef role) const {
  Location loc = UnknownLoc::get(context);
  if (const Port *port = findByKey(ports, name))
    return nodes.resolve(port->tensor, loc, role);
  if (name.starts_with("^"))
    return emitError(loc) << role << " '" << name << "' is not a tensor";
  SmallVector<StringRef> keys = getKeys(ports);
  if (!keys.empty() && !nodes.find(TensorName::parse(name).node))
    return emitError(loc) << role << " '" << name
                          << "' is not in the graph, nor among the keys "
                          << quoteNames(keys) << " of signature '"
                          << signature.key << "'" << nodes.suggest(name, keys);
  return nodes.resolve(name, loc, role);
}

bool Planner::hasNoResults(const Node &node) const {
  if (library.customOps.defines(node))
    return library.customOps.getResultNames(node).empty();
  return countResults(node, context) == 0 || isTableFileInitializer(node);
}

/// For a gradient, appends to `sources` what it is taken for.
LogicalResult Planner::addOutput(StringRef name,
                                 SmallVectorImpl<NodeResult> &sources) {
  bool isEffect = name.consume_front("^");
  FailureOr<OutputName> parts = findByKey(signature.outputs, name)
                                    ? OutputName{name}
                                    : OutputName::parse(name, context);
  if (failed(parts))
    return failure();
  FailureOr<NodeResult> tensor =
      resolve(parts->tensor, signature.outputs, "output");
  if (failed(tensor))
    return failure();
  if (isEffect || (name == tensor->node->name && hasNoResults(*tensor->node))) {
    cut.targets.push_back(tensor->node);
    return success();
  }
  for (StringRef source : parts->sources) {
    FailureOr<NodeResult> found =
        resolve(source,
                findByKey(signature.outputs, source) &&
                        !findByKey(signature.inputs, source)
                    ? signature.outputs
                    : signature.inputs,
                "the gradient's source");
    if (failed(found))
      return failure();
    sources.push_back(*found);
  }
  if (!parts->sources.empty())
    entry.gradients.push_back(
        {name.str(), entry.outputs.size(), parts->sources.size()});
  entry.outputs.emplace_back(name, *tensor);
  return success();
}

/// A function that returns nothing is there for its effects.
LogicalResult Planner::reportNoOutputs() const {
  InFlightDiagnostic error = emitError(context);
  error << "signature '" << signature.key << "' has no outputs; name a tensor "
        << "with --output, or a node to run";
  for (const Node &node : nodes.getNodes())
    if (!signature.inputs.empty() && !node.inputs.empty() &&
        library.isCall(node) &&
        llvm::any_of(signature.inputs, [&](const Port &port) {
          return TensorName::parse(port.tensor).node == node.inputs.front();
        }))
      return error << ", as in --output '^" << node.name << "'";
  return error << " with --output '^NODE'";
}

LogicalResult Planner::addOutputs(ArrayRef<StringRef> given) {
  SmallVector<StringRef> chosen(given);
  if (chosen.empty())
    chosen = getKeys(signature.outputs);
  SmallVector<NodeResult> sources;
  for (StringRef name : chosen)
    if (failed(addOutput(name, sources)))
      return failure();
  if (chosen.empty() && !signature.key.empty())
    return reportNoOutputs();
  if (chosen.empty())
    for (NodeResult sink : findSinks(nodes, model))
      entry.outputs.emplace_back(sink.getName(), sink);
  llvm::append_range(cut.fetches, llvm::make_second_range(entry.outputs));
  cut.fetches.append(sources);
  if (cut.fetches.empty() && cut.targets.empty())
    return emitError(context)
           << (model.format == Format::SavedModel
                   ? "the SavedModel has no signature, no function that can be "
                     "called and no node that looks like an output; save it "
                     "with `signatures=`, or name a tensor with --output"
                   : "the graph has no node that looks like an output; name "
                     "one with --output");
  return success();
}

/// Returns false if the tensor is fed already, other than by another key.
bool Planner::addFeed(EntryInput input) {
  if (!names.insert(input.spec.name).second)
    return false;
  auto [fed, isNew] = feeders.try_emplace(
      {input.tensor.node, input.tensor.index}, entry.inputs.size());
  if (isNew) {
    input.vertex = cut.feeds.size();
    cut.feeds.push_back(input.tensor);
    entry.inputs.push_back(std::move(input));
    return true;
  }

  EntryInput &other = entry.inputs[fed->second];
  if (!findByKey(signature.inputs, other.spec.name) ||
      !findByKey(signature.inputs, input.spec.name))
    return false;
  // TensorFlow takes both keys too, and feeds the value of one.
  auto [ignored, used] = std::minmax(other.spec.name, input.spec.name);
  emitWarning(getNodeLoc(context, *input.tensor.node))
      << "the signature's keys '" << ignored << "' and '" << used
      << "' name the same tensor, so the value of '" << ignored
      << "' is ignored";
  input.vertex = other.vertex;
  if (input.spec.name == used) {
    other.isIgnored = true;
    fed->second = entry.inputs.size();
  } else {
    input.isIgnored = true;
  }
  entry.inputs.push_back(std::move(input));
  return true;
}

LogicalResult Planner::addFeeds(ArrayRef<InputSpec> inputs,
                                ArrayRef<InputSpec> sharedInputs,
                                bool isWholeSignature) {
  bool feedsNodes = false;
  for (const InputSpec &spec : inputs) {
    FailureOr<NodeResult> tensor =
        resolve(spec.name, signature.inputs, "input");
    if (failed(tensor))
      return failure();
    if (!addFeed({.spec = spec, .tensor = *tensor}))
      return emitError(context) << "input '" << spec.name << "' is given twice";
    feedsNodes |= !findByKey(signature.inputs, spec.name);
  }
  for (const InputSpec &spec : sharedInputs) {
    FailureOr<NodeResult> tensor =
        resolve(spec.name, signature.inputs, "input");
    if (failed(tensor))
      return failure();
    if (addFeed({.spec = spec, .tensor = *tensor}))
      optionalInputs.insert(entry.inputs.back().vertex);
  }
  // Inputs that follow from others are computed, unless the user feeds only
  // such inputs.
  llvm::StringSet<> computed = findComputedInputs(nodes, signature);
  if (isConfig() || (!entry.inputs.empty() &&
                     llvm::all_of(entry.inputs, [&](const EntryInput &input) {
                       return computed.contains(input.spec.name);
                     })))
    computed.clear();
  for (const Port &port : signature.inputs) {
    if (computed.contains(port.key))
      continue;
    FailureOr<NodeResult> tensor = resolve(port.key, signature.inputs, "input");
    if (failed(tensor))
      return failure();
    // The user's own cut may lie ahead of the signature's.
    if (feedsNodes && !isConfig() && !tensor->node->isPlaceholder())
      continue;
    if (addFeed({.spec = {port.key},
                 .tensor = *tensor,
                 .isImplied = !isConfig()}) &&
        (feedsNodes || !isWholeSignature))
      optionalInputs.insert(entry.inputs.back().vertex);
  }
  return success();
}

/// Makes the inputs those that were asked for and those that are needed.
void Planner::addUnfedInputs() {
  const StepTree &tree = entry.tree;
  std::vector<EntryInput> unfed;
  for (unsigned id : tree.liveVertices) {
    const Vertex &vertex = tree.graph.vertices[id];
    NodeResult tensor{vertex.node, vertex.detail};
    if (id < cut.feeds.size())
      optionalInputs.erase(id);
    else if (vertex.role == Role::Input)
      unfed.push_back({{tensor.getName()}, tensor, id, /*isImplied=*/true});
  }
  llvm::erase_if(entry.inputs, [&](const EntryInput &input) {
    return optionalInputs.contains(input.vertex);
  });
  // The nodes are in one array, so this is the order of the file.
  llvm::sort(unfed, [](const EntryInput &a, const EntryInput &b) {
    return std::tie(a.tensor.node, a.tensor.index) <
           std::tie(b.tensor.node, b.tensor.index);
  });
  llvm::append_range(entry.inputs, unfed);
}

LogicalResult Planner::completeInputs() {
  auto consumed = findConsumedTypes(entry.tree.graph, [](const Vertex &vertex) {
    return vertex.role == Role::Input;
  });
  llvm::StringSet<> seen;
  for (EntryInput &input : entry.inputs) {
    InputSpec &spec = input.spec;
    const Node &node = *input.tensor.node;
    if (!seen.insert(spec.name).second)
      return emitError(context, node)
             << "another input is called '" << spec.name
             << "' too; name this one as '" << spec.name << ":0' with --input";
    std::optional<size_t> count = countResults(node, context);
    if (count && input.tensor.index >= *count)
      return reportMissingResult(UnknownLoc::get(context), node,
                                 input.tensor.index, *count);

    const Port *port = findByKey(signature.inputs, spec.name);
    if (port && isConfig() && !spec.shape && port->shape.ranked)
      spec.shape = port->shape;
    if (port && isConfig() && !spec.type)
      spec.type = port->type.get();
    if (!spec.shape)
      spec.shape = getDeclaredShape(input.tensor, model.graph);
    // Old signatures give an empty shape for an unknown one.
    if (!spec.shape->ranked && port && !port->shape.sizes.empty())
      spec.shape = port->shape;
    if (spec.type)
      continue;
    std::optional<TypeCode> type = getDeclaredType(input.tensor, context);
    if (!type && port && port->type.get())
      type = port->type;
    if (!type)
      type = consumed[{input.vertex, 0}];
    if (!type)
      return emitError(context, node)
             << "the graph does not give the type of input '" << spec.name
             << "'; end its shape in one, as in --input " << spec.name
             << "=1x8xf32";
    spec.type = type->get();
    if (!spec.type)
      return emitError(context, node)
             << type->str() << " is not a supported element type";
  }
  return success();
}

FailureOr<EntryPoint> Planner::plan(ArrayRef<InputSpec> inputs,
                                    ArrayRef<StringRef> outputs,
                                    ArrayRef<InputSpec> sharedInputs) {
  if (failed(addFeeds(inputs, sharedInputs,
                      /*isWholeSignature=*/outputs.empty())) ||
      failed(addOutputs(outputs)))
    return failure();
  SmallVector<NodeResult> named;
  for (const EntryInput &input : entry.inputs)
    if (!input.isImplied)
      named.push_back(input.tensor);
  cut.cutOff = findCutOffNodes(nodes, library, cut, named);
  FailureOr<Dataflow> graph = prune(nodes, cut);
  if (failed(graph))
    return failure();
  FailureOr<SmallVector<const Node *>> targets =
      findExtraTargets(*graph, cut, initializers, nodes, library);
  if (failed(targets))
    return failure();
  cut.initializerCount = targets->size();
  cut.writesVariables = [&](const Node &node) {
    return library.writesVariables(node);
  };
  cut.targets.insert(cut.targets.begin(), targets->begin(), targets->end());
  FailureOr<StepTree> tree = buildStepTree(nodes, cut);
  if (failed(tree))
    return failure();
  entry.tree = std::move(*tree);
  addUnfedInputs();
  if (failed(completeInputs()))
    return failure();
  entry.cut = std::move(cut);
  entry.cut.writesVariables = nullptr;
  return std::move(entry);
}

const Signature *tfimp::findDefaultSignature(const Model &model) {
  if (model.signatures.size() == 1)
    return &model.signatures.front();
  return findByKey(model.signatures, model.defaultSignature);
}

static FailureOr<SmallVector<const Signature *>>
chooseSignatures(const Model &model, const ImportOptions &options,
                 MLIRContext *context) {
  std::string keys = quoteNames(getKeys(model.signatures));
  SetVector<const Signature *, SmallVector<const Signature *>> chosen;
  for (StringRef key : options.signatures) {
    const Signature *signature = findByKey(model.signatures, key);
    if (!signature)
      return emitError(context)
             << "the model has no signature '" << key << "'; it has "
             << (keys.empty() ? "none" : keys);
    chosen.insert(signature);
  }
  if (chosen.empty()) {
    if (const Signature *signature = findDefaultSignature(model))
      chosen.insert(signature);
    else if (!keys.empty() && options.outputs.empty())
      return emitError(context)
             << "the model has no default signature; choose among " << keys
             << " with --signature";
  }
  return chosen.takeVector();
}

static FailureOr<SmallVector<InputSpec>>
parseInputs(ArrayRef<std::string> texts, MLIRContext *context) {
  SmallVector<InputSpec> inputs;
  for (StringRef text : texts) {
    FailureOr<InputSpec> spec =
        takeOrReport(InputSpec::parse(text), UnknownLoc::get(context));
    if (failed(spec))
      return failure();
    inputs.push_back(std::move(*spec));
  }
  return inputs;
}

static FailureOr<std::vector<EntryPoint>>
planNamedEntryPoints(const Model &model, const NodeTable &nodes,
                     const Library &library, const ImportOptions &options,
                     const Initializers &initializers,
                     ArrayRef<InputSpec> sharedInputs) {
  MLIRContext *context = nodes.getContext();
  if (!options.outputs.empty() || !options.signatures.empty())
    return emitError(context)
           << "with --entry, each --output must come after "
              "its entry point, and --signature cannot be used";
  const Signature none, *signature = findDefaultSignature(model);
  std::vector<EntryPoint> entries;
  llvm::StringSet<> names;
  for (const auto &[name, inputTexts, outputTexts] : options.entries) {
    if (name.empty() || !names.insert(name).second)
      return emitError(context) << "each entry point needs a name of its own, "
                                << "which '" << name << "' is not";
    if (outputTexts.empty())
      return emitError(context)
             << "entry point '" << name << "' needs an --output after it";
    FailureOr<SmallVector<InputSpec>> inputs = parseInputs(inputTexts, context);
    if (failed(inputs))
      return failure();
    SetVector<StringRef> outputs(outputTexts.begin(), outputTexts.end());
    FailureOr<EntryPoint> entry =
        Planner(model, nodes, library, initializers,
                signature ? *signature : none)
            .plan(*inputs, outputs.getArrayRef(), sharedInputs);
    if (failed(entry))
      return failure();
    entry->name = name;
    entries.push_back(std::move(*entry));
  }
  return entries;
}

static FailureOr<std::vector<EntryPoint>>
planSignatures(const Model &model, const NodeTable &nodes,
               const Library &library, const ImportOptions &options,
               const Initializers &initializers, ArrayRef<InputSpec> inputs) {
  MLIRContext *context = nodes.getContext();
  SetVector<StringRef> outputs(options.outputs.begin(), options.outputs.end());

  FailureOr<SmallVector<const Signature *>> signatures =
      chooseSignatures(model, options, context);
  if (failed(signatures))
    return failure();
  Signature none;
  if (signatures->empty())
    signatures->push_back(&none);

  // With several signatures, a key is meant for those that have it.
  auto isFor = [&](const Signature *signature, StringRef name, auto ports) {
    auto hasKey = [&](const Signature *s) {
      return findByKey(s->*ports, name);
    };
    return hasKey(signature) || llvm::none_of(*signatures, hasKey);
  };
  std::vector<EntryPoint> entries;
  for (const Signature *signature : *signatures) {
    auto ownInputs = llvm::filter_to_vector(inputs, [&](const InputSpec &spec) {
      return isFor(signature, spec.name, &Signature::inputs);
    });
    auto ownOutputs = llvm::filter_to_vector(outputs, [&](StringRef name) {
      return isFor(signature, name, &Signature::outputs);
    });
    FailureOr<EntryPoint> entry =
        Planner(model, nodes, library, initializers, *signature)
            .plan(ownInputs, ownOutputs);
    if (failed(entry))
      return failure();
    entry->name = signatures->size() > 1 ? signature->key : "main";
    entries.push_back(std::move(*entry));
  }
  return entries;
}

FailureOr<std::vector<EntryPoint>>
tfimp::planEntryPoints(const Model &model, const NodeTable &nodes,
                       const Library &library, const ImportOptions &options,
                       Initializers &initializers) {
  FailureOr<SmallVector<InputSpec>> inputs =
      parseInputs(options.inputs, nodes.getContext());
  if (failed(inputs) || failed(initializers.sort(llvm::map_to_vector(
                            *inputs, [](const InputSpec &spec) {
                              return StringRef(spec.name);
                            }))))
    return failure();
  auto plan = options.entries.empty() ? planSignatures : planNamedEntryPoints;
  FailureOr<std::vector<EntryPoint>> entries =
      plan(model, nodes, library, options, initializers, *inputs);
  if (failed(entries) ||
      failed(addInitializingEntryPoint(*entries, initializers, nodes)))
    return failure();
  return entries;
}
