//===- UnsupportedOps.h - Finds the ops that cannot be imported -*- C++ -*-===//

#ifndef TFIMPORT_LIB_IMPORT_GRAPH_UNSUPPORTEDOPS_H
#define TFIMPORT_LIB_IMPORT_GRAPH_UNSUPPORTEDOPS_H

#include "Library.h"

#include <map>

namespace mlir::tfimp {

/// Returns the op of `node` if that cannot be imported, or else what cannot be
/// in the module that it holds.
SmallVector<std::string>
listUnsupported(const Node &node, const Library &library, MLIRContext *context);

bool isSupported(const Node &node, const Library &library,
                 MLIRContext *context);

/// Nodes, by their ops.
using NodesByOp = std::map<StringRef, SmallVector<const Node *>>;

/// Returns the nodes that can run in `trees` and in what they call.
FailureOr<NodesByOp> collectNodes(ArrayRef<const StepTree *> trees,
                                  Library &library);

/// Reports all the unsupported ops that `trees` need, in one error.
LogicalResult checkSupport(ArrayRef<const StepTree *> trees, Library &library,
                           MLIRContext *context);

/// Creates an unregistered op for `node`, or returns null after an error.
/// `consumed` has the types that the users of its results declare.
Operation *
importUnsupported(OpBuilder &builder, const Node &node, ValueRange operands,
                  ArrayRef<std::optional<tfimport::TypeCode>> consumed,
                  const tfimport::Graph &graph);

} // namespace mlir::tfimp

#endif // TFIMPORT_LIB_IMPORT_GRAPH_UNSUPPORTEDOPS_H
