//===- Calls.cpp - Calls, and the functional If, Case and While -----------===//

#include "Graph/Emitter.h"
#include "Graph/Nodes.h"
#include "TFImport/Dialect/TFImp/Ops/ControlFlow.h"

using namespace mlir;
using namespace mlir::tfimp;
using namespace tfimport;

namespace {
struct CallImporter {
  FailureOr<Results> call(const FunctionRef &callee, ValueRange operands);
  FailureOr<Results> toBool(ValueRange condition);
  FailureOr<Results> importBranches(StringRef opName, ValueRange operands);
  FailureOr<Results> importLoop(ValueRange operands);

  OpBuilder &builder;
  const Node &node;
  ImportState &state;
  ArrayRef<FunctionRef> callees;
  Location loc = getNodeLoc(builder.getContext(), node);
};
} // namespace

FailureOr<Results> CallImporter::call(const FunctionRef &callee,
                                      ValueRange operands) {
  func::FuncOp function = state.library.declare(callee, operands, node, state);
  if (!function)
    return failure();
  auto op = CallOp::create(builder, loc, function.getResultTypes(),
                           function.getName(), operands);
  return Results(op.getResults());
}

FailureOr<Results> CallImporter::toBool(ValueRange condition) {
  if (condition.size() != 1)
    return emitError(loc) << "its condition gives " << condition.size()
                          << " tensors, but must give one";
  Operation *op = importAs(builder, node, "ToBool", condition);
  if (!op)
    return failure();
  return Results(op->getResults());
}

FailureOr<Results> CallImporter::importBranches(StringRef opName,
                                                ValueRange operands) {
  if (operands.empty())
    return emitError(loc) << "has no input to choose a branch by";
  FailureOr<Results> selector = Results{operands.front()};
  if (opName == IfOp::getOperationName())
    selector = toBool(operands.front());
  if (failed(selector))
    return failure();
  return createRegionOp(builder, loc, opName, *selector, callees.size(),
                        [&](unsigned index, ValueRange) {
                          return call(callees[index], operands.drop_front());
                        });
}

FailureOr<Results> CallImporter::importLoop(ValueRange operands) {
  return createRegionOp(
      builder, loc, WhileOp::getOperationName(), operands, callees.size(),
      [&](unsigned index, ValueRange variables) {
        FailureOr<Results> results = call(callees[index], variables);
        return succeeded(results) && index == 0 ? toBool(*results) : results;
      });
}

FailureOr<Results> tfimp::importCall(OpBuilder &builder, const Node &node,
                                     ValueRange operands, ImportState &state) {
  FailureOr<SmallVector<FunctionRef>> callees = state.library.getCallees(node);
  if (failed(callees))
    return failure();
  CallImporter importer{builder, node, state, *callees};
  StringRef op = node.op;
  if (!state.model.graph.functions.contains(op)) {
    if (llvm::is_contained(IfOp::kNodeOps, op))
      return importer.importBranches(IfOp::getOperationName(), operands);
    if (llvm::is_contained(CaseOp::kNodeOps, op))
      return importer.importBranches(CaseOp::getOperationName(), operands);
    if (llvm::is_contained(WhileOp::kNodeOps, op))
      return importer.importLoop(operands);
  }
  return importer.call(callees->front(), operands);
}
