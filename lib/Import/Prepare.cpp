//===- Prepare.cpp - Opens the calls that a model is cut in ---------------===//
//
// A tensor inside a function is named after the calls that lead to it. Those
// calls are inlined into the graph, under such names, and from then on the
// tensor is like any other. All other calls stay as they are.
//
//===----------------------------------------------------------------------===//

#include "Graph/Emitter.h"
#include "Graph/Nodes.h"
#include "Graph/UnsupportedOps.h"
#include "Importer.h"
#include "Interface/Config.h"
#include "TFImport/Support/Limits.h"

#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/StringExtras.h"

using namespace mlir;
using namespace mlir::tfimp;
using namespace tfimport;

/// Notes on `node` the results that `groups` and its attributes give it.
static void noteResults(Node &node, ArrayRef<ResultGroup> groups) {
  AttrList names, types;
  for (const ResultGroup &group : groups) {
    const auto *list = node.attrs.get<AttrList>(group.typeListAttr);
    const auto *count = node.attrs.get<int64_t>(group.countAttr);
    const auto *type = node.attrs.get<TypeCode>(group.typeAttr);
    // The default of a list, which a node may leave out, is to be empty.
    bool isList = !group.typeListAttr.empty() || !group.countAttr.empty();
    int64_t size = list ? list->size() : count ? *count : !isList;
    if (size > limits::kMaxResultsPerNode)
      return;
    for (int64_t index = 0; index < size; ++index) {
      names.push_back({group.name});
      types.push_back(list ? (*list)[index] : Attr{type ? *type : group.type});
    }
  }
  node.attrs.set(kResultGroupsAttr, {std::move(names)});
  node.attrs.set(kResultTypesAttr, {std::move(types)});
}

static void noteUnsupportedResults(Model &model, MLIRContext *context) {
  if (model.opResults.empty())
    return;
  Library library(model.graph, context);
  auto note = [&](std::vector<Node> &nodes) {
    for (Node &node : nodes)
      if (auto groups = model.opResults.find(node.op);
          groups != model.opResults.end() &&
          !isSupported(node, library, context))
        noteResults(node, groups->second);
  };
  note(model.graph.nodes);
  for (auto &function : model.graph.functions)
    note(function.second.nodes);
}

/// Tells apart the results of the unsupported ops that the file does not
/// define, in the order of their uses. That is good enough to look at the
/// function.
static void guessUnsupportedResults(Function &function, const Library &library,
                                    MLIRContext *context) {
  llvm::StringMap<llvm::MapVector<StringRef, unsigned>> sizes;
  auto use = [&](StringRef text) {
    TensorName name = TensorName::parse(text);
    if (name.group.empty() || name.index >= limits::kMaxResultsPerNode)
      return;
    unsigned &size = sizes[name.node][name.group];
    size = std::max(size, name.index + 1);
  };
  for (const Node &node : function.nodes)
    llvm::for_each(node.inputs, use);
  for (const auto &returned : function.returns)
    use(returned.second);
  for (Node &node : function.nodes) {
    if (sizes[node.name].empty() || node.attrs.find(kResultGroupsAttr) ||
        isSupported(node, library, context))
      continue;
    AttrList names;
    for (auto [group, size] : sizes[node.name])
      names.insert(names.end(), size, {group.str()});
    // The declared shapes are in the true order.
    const auto *shapes = node.attrs.get<AttrList>("_output_shapes");
    if (shapes &&
        (sizes[node.name].size() > 1 || shapes->size() != names.size()))
      node.attrs.set("_output_shapes", {AttrList()});
    node.attrs.set(kResultGroupsAttr, {std::move(names)});
  }
}

/// Returns the names of the nodes that `options` and their config mention.
static SmallVector<StringRef> listNamedNodes(const Model &model,
                                             const ImportOptions &options) {
  SmallVector<StringRef> tensors;
  if (!options.config.empty())
    for (const Signature::Port &port : llvm::concat<const Signature::Port>(
             model.signatures.front().inputs, model.signatures.front().outputs))
      tensors.push_back(port.tensor);
  auto add = [&](ArrayRef<std::string> inputs, ArrayRef<std::string> outputs) {
    for (StringRef input : inputs)
      tensors.push_back(input.rsplit('=').first);
    for (StringRef output : outputs)
      llvm::SplitString(output, tensors, "(), ");
  };
  add(options.inputs, options.outputs);
  for (const EntryOptions &entry : options.entries)
    add(entry.inputs, entry.outputs);
  for (StringRef &tensor : tensors)
    tensor = TensorName::parse(tensor).node;
  return tensors;
}

namespace {
class CallOpener {
public:
  CallOpener(Graph &graph, MLIRContext *context)
      : graph(graph), context(context) {
    for (auto [position, node] : llvm::enumerate(graph.nodes))
      positions.try_emplace(node.name, position);
  }

  /// Opens the calls that lead to the node `name`.
  LogicalResult reach(StringRef name);

private:
  LogicalResult open(size_t position, const Function &function);
  SmallVector<StringRef> listEffects(const Function &function) const;
  LogicalResult checkResultsAreKnown(const Node &node) const;

  Graph &graph;
  MLIRContext *context;
  llvm::StringMap<size_t> positions;
};
} // namespace

/// Before there were control outputs, every node with effects ran.
SmallVector<StringRef> CallOpener::listEffects(const Function &function) const {
  auto names = llvm::to_vector_of<StringRef>(function.controlReturns);
  auto isSwitch = [](const Node &node) {
    return getRole(node) == Role::Switch;
  };
  if (names.empty() && llvm::none_of(function.nodes, isSwitch))
    for (const Node &node : function.nodes)
      if (isTableFileInitializer(node) ||
          (lookupSchema(context, node) &&
           getEffects(context, node) == Effects::Any))
        names.push_back(node.name);
  return names;
}

LogicalResult CallOpener::open(size_t position, const Function &function) {
  // Adding nodes moves them.
  const Node call = graph.nodes[position];
  SmallVector<std::string> operands, controls;
  for (const std::string &input : call.inputs)
    (input.starts_with('^') ? controls : operands).push_back(input);
  if (operands.size() != function.arguments.size())
    return emitError(context, call)
           << "function '" << function.name << "' takes "
           << countOf(function.arguments.size(), "argument")
           << ", but is given " << operands.size();
  if (graph.nodes.size() + function.nodes.size() > 2 * limits::kMaxNodes)
    return emitError(context, call)
           << "the functions that are cut have too many nodes";

  const AttrMap &given = call.op == function.name
                             ? call.attrs
                             : call.attrs.get<FunctionRef>("f")->attrs;
  AttrMap attrs = function.attrs;
  for (NamedAttr &entry : attrs.entries)
    if (const Attr *value = given.find(entry.name))
      entry.value = *value;

  llvm::StringMap<StringRef> arguments;
  for (auto [argument, operand] : llvm::zip_equal(function.arguments, operands))
    arguments[argument.name] = operand;
  auto rename = [&](StringRef text) -> std::string {
    StringRef mark = text.consume_front("^") ? "^" : "";
    auto argument = arguments.find(TensorName::parse(text).node);
    if (argument == arguments.end())
      return (mark + call.name + "/" + text).str();
    StringRef operand = argument->second;
    return (mark + (mark.empty() ? operand : TensorName::parse(operand).node))
        .str();
  };

  for (Node node : function.nodes) {
    // The other nodes wait through these.
    bool isFirst = llvm::all_of(node.inputs, [&](StringRef input) {
      return arguments.contains(TensorName::parse(input).node);
    });
    node.name = call.name + "/" + node.name;
    for (std::string &input : node.inputs)
      input = rename(input);
    if (isFirst)
      llvm::append_range(node.inputs, controls);
    for (NamedAttr &entry : node.attrs.entries)
      entry.value = substitute(entry.value, attrs);
    node.attrs.set(kInlinedAttr, {true});
    positions.try_emplace(node.name, graph.nodes.size());
    graph.nodes.push_back(std::move(node));
  }

  Node &opened = graph.nodes[position];
  opened.op = kOpenedCallOp;
  opened.inputs.clear();
  AttrList types;
  for (const Function::Parameter &result : function.results) {
    auto returned = function.returns.find(result.name);
    if (returned == function.returns.end() || returned->second.starts_with('^'))
      return emitError(context, call)
             << "function '" << function.name << "' returns nothing for '"
             << result.name << "'";
    opened.inputs.push_back(rename(returned->second));
    types.push_back(substitute(result.type, attrs));
  }
  opened.attrs.set(kResultTypesAttr, {std::move(types)});
  for (StringRef effect : listEffects(function))
    opened.inputs.push_back(rename(("^" + effect).str()));
  llvm::append_range(opened.inputs, controls);
  return success();
}

/// A function names a node's results, where users number them.
LogicalResult CallOpener::checkResultsAreKnown(const Node &node) const {
  bool isGuessed =
      node.attrs.find(kResultGroupsAttr) && !node.attrs.find(kResultTypesAttr);
  if (!node.attrs.find(kInlinedAttr) ||
      (countResults(node, context) && !isGuessed))
    return success();
  llvm::StringSet<> groups;
  for (const Node &user : graph.nodes)
    for (StringRef input : user.inputs)
      if (TensorName name = TensorName::parse(input);
          name.node == node.name && !name.group.empty())
        groups.insert(name.group);
  if (groups.size() <= 1)
    return success();
  return emitError(context, node)
         << "the file does not say in which order this op gives its results; "
            "name the tensors that are computed from them";
}

LogicalResult CallOpener::reach(StringRef name) {
  for (size_t slash = name.find('/');
       slash != StringRef::npos && !positions.contains(name);
       slash = name.find('/', slash + 1)) {
    auto call = positions.find(name.take_front(slash));
    if (call == positions.end())
      continue;
    if (const Function *function = findCallee(graph, graph.nodes[call->second]))
      if (failed(open(call->second, *function)))
        return failure();
  }
  auto found = positions.find(name);
  return found == positions.end()
             ? success()
             : checkResultsAreKnown(graph.nodes[found->second]);
}

LogicalResult tfimp::prepareModel(Model &model, const ImportOptions &options,
                                  MLIRContext *context) {
  if (failed(applyConfig(model, options, context)))
    return failure();
  noteUnsupportedResults(model, context);
  if (options.allowsUnsupported) {
    Library library(model.graph, context);
    for (auto &function : model.graph.functions)
      guessUnsupportedResults(function.second, library, context);
  }
  CallOpener opener(model.graph, context);
  for (StringRef name : listNamedNodes(model, options))
    if (failed(opener.reach(name)))
      return failure();
  return success();
}
