//===- UnsupportedOps.cpp - Finds the ops that cannot be imported ---------===//

#include "UnsupportedOps.h"

#include "Attributes.h"
#include "Emitter.h"
#include "Interface/EntryPoints.h"
#include "Nodes.h"
#include "StableHLO/CallModule.h"
#include "TFImport/Dialect/TFImp/DataTypes.h"
#include "TFImport/Support/Annotations.h"
#include "TFLite/Builtins.h"

#include "llvm/ADT/SetVector.h"
#include "llvm/ADT/StringExtras.h"

using namespace mlir;
using namespace mlir::tfimp;
using namespace tfimport;

SmallVector<std::string> tfimp::listUnsupported(const Node &node,
                                                const Library &library,
                                                MLIRContext *context) {
  if (getRole(node) != Role::Op || lookupSchema(context, node) ||
      library.isCall(node) || library.customOps.defines(node) ||
      isTableFileInitializer(node) || isSupportedBuiltin(node))
    return {};
  if (isCallModule(node))
    return listUnsupportedInModule(node);
  return {node.op};
}

bool tfimp::isSupported(const Node &node, const Library &library,
                        MLIRContext *context) {
  return listUnsupported(node, library, context).empty();
}

FailureOr<NodesByOp> tfimp::collectNodes(ArrayRef<const StepTree *> trees,
                                         Library &library) {
  NodesByOp nodes;
  DenseSet<const Node *> seen;
  SetVector<const StepTree *> worklist(trees.begin(), trees.end());
  for (size_t i = 0; i < worklist.size(); ++i) {
    const StepTree &tree = *worklist[i];
    for (unsigned id : tree.liveVertices) {
      const Vertex &vertex = tree.graph.vertices[id];
      const Node &node = *vertex.node;
      if (vertex.role == Role::Input || isOpenedCall(node) ||
          !seen.insert(&node).second)
        continue;
      nodes[node.op].push_back(&node);
      FailureOr<SmallVector<FunctionRef>> callees = library.getCallees(node);
      if (failed(callees))
        return failure();
      for (const FunctionRef &callee : *callees) {
        if (callee.name.empty())
          continue;
        const StepTree *body = library.getStepTree(callee.name, node);
        if (!body)
          return failure();
        worklist.insert(body);
      }
    }
  }
  return nodes;
}

/// Returns the path of the node at `loc`. No tensor inside a branch or a loop
/// can be named, so this also gives the outermost one around the node.
static std::string describePlace(Location loc) {
  std::string text = "'" + getNodePath(loc) + "'", around;
  while (auto call = dyn_cast<CallSiteLoc>(loc)) {
    loc = call.getCaller();
    auto own = loc->findInstanceOf<NameLoc>();
    StringRef op = cast<NameLoc>(own.getChildLoc()).getName();
    op.consume_front("Stateless");
    if (llvm::is_contained({"If", "Case", "While"}, op))
      around = " (cut at the " + op.str() + " '" + getNodePath(loc) + "')";
  }
  return text + around;
}

LogicalResult tfimp::checkSupport(ArrayRef<const StepTree *> trees,
                                  Library &library, MLIRContext *context) {
  FailureOr<NodesByOp> nodes = collectNodes(trees, library);
  if (failed(nodes))
    return failure();
  std::map<std::string, SmallVector<const Node *>> missing;
  for (ArrayRef<const Node *> users : llvm::make_second_range(*nodes))
    for (const Node *node : users)
      for (const std::string &name : listUnsupported(*node, library, context))
        missing[name].push_back(node);
  if (missing.empty())
    return success();

  constexpr size_t maxShown = 3;
  InFlightDiagnostic error = emitError(context);
  error << "the outputs need " << countOf(missing.size(), "unsupported op")
        << ":";
  for (auto &[op, users] : missing) {
    auto names = llvm::map_to_vector(
        ArrayRef(users).take_front(maxShown),
        [&](const Node *node) { return describePlace(library.locate(*node)); });
    error << "\n  " << op << " in " << llvm::join(names, ", ");
    if (users.size() > maxShown)
      error << " and " << users.size() - maxShown << " more";
  }
  return error
         << "\nto leave a node out, name its result or a later tensor "
            "with --input, or an earlier one with --output; "
            "--describe=tensors lists them\nto supply an op yourself, use "
            "--custom-ops or tfimp.register_op; see docs/custom-ops.md";
}

Operation *tfimp::importUnsupported(OpBuilder &builder, const Node &node,
                                    ValueRange operands,
                                    ArrayRef<std::optional<TypeCode>> consumed,
                                    const Graph &graph) {
  MLIRContext *context = builder.getContext();
  context->allowUnregisteredDialects();
  OperationState state(getNodeLoc(context, node), "unsupported." + node.op);
  state.addOperands(operands);
  SmallVector<int64_t> untyped;
  size_t count = countResults(node, context).value_or(consumed.size());
  for (unsigned index = 0; index < count; ++index) {
    std::optional<TypeCode> type = getDeclaredType({&node, index}, context);
    if (!node.attrs.find(kResultTypesAttr) && index < consumed.size() &&
        consumed[index])
      type = consumed[index];
    std::optional<DataType> known = type ? type->get() : std::nullopt;
    if (!known)
      untyped.push_back(index);
    // What a handle holds is unknown, and so the ops that use it are left open.
    Shape shape = known == DataType::Resource || known == DataType::Variant
                      ? Shape()
                      : getDeclaredShape({&node, index}, graph);
    Type result = importTensorType(
        shape, getElementType(context, known.value_or(DataType::Float32)),
        state.location);
    if (!result)
      return nullptr;
    state.addTypes(result);
  }
  state.addAttribute(kUntypedResultsAttr,
                     builder.getDenseI64ArrayAttr(untyped));
  return builder.create(state);
}
