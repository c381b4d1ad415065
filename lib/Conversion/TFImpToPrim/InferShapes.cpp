//===- InferShapes.cpp - Refines the types of tfimp values ----------------===//

#include "EntryPoints.h"
#include "Handles/VariableTable.h"

#include "TFImport/Conversion/TFImpToPrim/Passes.h"
#include "TFImport/Dialect/TFImp/Ops/Core.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

namespace mlir::tfimp {
#define GEN_PASS_DEF_INFERSHAPESPASS
#include "TFImport/Conversion/TFImpToPrim/Passes.h.inc"
} // namespace mlir::tfimp

using namespace mlir;
using namespace mlir::tfimp;

/// A branch that is not taken may expect other ranks than those that were
/// found. Its ops stay valid by not knowing them.
static void hideWrongRanks(Operation *op) {
  const OpSchema *schema = getSchema(op);
  if (!schema)
    return;
  OpOperand *next = op->getOpOperands().begin();
  (void)visitOperands(op, *schema, [&](const TensorSchema &spec, Value value) {
    OpOperand &operand = *next++;
    auto type = dyn_cast<RankedTensorType>(value.getType());
    if (type && (type.getRank() < spec.minRank ||
                 (spec.maxRank >= 0 && type.getRank() > spec.maxRank))) {
      OpBuilder builder(op);
      operand.set(IdentityOp::create(
          builder, op->getLoc(), UnrankedTensorType::get(type.getElementType()),
          value));
    }
    return success();
  });
}

LogicalResult tfimp::inferShapes(func::FuncOp function,
                                 const VariableTable &variables) {
  Region scratch;
  Expander expander(&scratch.emplaceBlock(), function, variables);
  if (failed(expandEntryPoint(expander, function, scratch.front())))
    return failure();
  for (auto [value, type] : expander.getInferredTypes())
    Value(value).setType(type);
  function.walk(hideWrongRanks);
  function.setType(
      FunctionType::get(function.getContext(), function.getArgumentTypes(),
                        function.front().getTerminator()->getOperandTypes()));
  return success();
}

namespace {
struct InferShapesPass : tfimp::impl::InferShapesPassBase<InferShapesPass> {
  void runOnOperation() override {
    VariableTable variables(getOperation());
    for (func::FuncOp function : getEntryPoints(getOperation()))
      if (failed(inferShapes(function, variables)))
        return signalPassFailure();
  }
};
} // namespace
