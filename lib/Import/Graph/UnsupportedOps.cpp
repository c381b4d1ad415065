//===- UnsupportedOps.cpp - Finds the ops that cannot be imported ---------===//

#include "UnsupportedOps.h"

#include "Emitter.h"
#include "Nodes.h"

#include "llvm/ADT/SetVector.h"

using namespace mlir;
using namespace mlir::tfimp;
using namespace tfimport;

bool tfimp::isSupported(const Node &node, const Library &library,
                        MLIRContext *context) {
  return getRole(node) != Role::Op || lookupSchema(context, node) ||
         library.isCall(node) || library.customOps.defines(node) ||
         isTableFileInitializer(node);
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
      if (vertex.role == Role::Input || !seen.insert(&node).second)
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

LogicalResult tfimp::checkSupport(ArrayRef<const StepTree *> trees,
                                  Library &library, MLIRContext *context) {
  FailureOr<NodesByOp> nodes = collectNodes(trees, library);
  if (failed(nodes))
    return failure();
  std::erase_if(*nodes, [&](const NodesByOp::value_type &entry) {
    return isSupported(*entry.second.front(), library, context);
  });
  if (nodes->empty())
    return success();

  constexpr size_t maxShown = 3;
  InFlightDiagnostic error = emitError(context);
  error << "the outputs need " << countOf(nodes->size(), "unsupported op")
        << ":";
  for (auto &[op, users] : *nodes) {
    auto names = llvm::map_to_vector(
        ArrayRef(users).take_front(maxShown),
        [](const Node *node) { return StringRef(node->name); });
    error << "\n  " << op << " in " << quoteNames(names);
    if (users.size() > maxShown)
      error << " and " << users.size() - maxShown << " more";
  }
  return error << "\nto leave a node out, name a later tensor with --input, or "
                  "an earlier one with --output\nto supply an op yourself, use "
                  "--custom-ops or tfimp.register_op; see docs/custom-ops.md";
}
