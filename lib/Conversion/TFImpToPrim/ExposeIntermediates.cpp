//===- ExposeIntermediates.cpp - Returns the tensors of every node --------===//

#include "EntryPoints.h"
#include "Handles/VariableTable.h"

#include "TFImport/Conversion/TFImpToPrim/Passes.h"
#include "TFImport/Dialect/TFImp/DataTypes.h"
#include "TFImport/Dialect/TFImp/Ops/Core.h"
#include "TFImport/Support/Annotations.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/TypeUtilities.h"
#include "llvm/ADT/StringSet.h"

namespace mlir::tfimp {
#define GEN_PASS_DEF_EXPOSEINTERMEDIATESPASS
#include "TFImport/Conversion/TFImpToPrim/Passes.h.inc"
} // namespace mlir::tfimp

using namespace mlir;
using namespace mlir::tfimp;

/// Returns the results of the ops that are checked but never run, and of their
/// users.
static DenseSet<Value> findUncomputed(Block &body) {
  DenseSet<Value> values;
  for (Operation &op : body) {
    const OpSchema *schema = getSchema(&op);
    if ((schema && !schema->executable) ||
        llvm::any_of(op.getOperands(),
                     [&](Value operand) { return values.contains(operand); }))
      values.insert_range(op.getResults());
  }
  return values;
}

static bool holdsValues(Value value, const Binding &binding) {
  return !isa<ResourceType, VariantType>(getElementTypeOrSelf(value)) &&
         binding.isKnown() &&
         (!binding.isHandle() || binding.getHandle()->isTensor());
}

static LogicalResult expose(func::FuncOp function, ArrayRef<IdentityOp> marks,
                            const VariableTable &variables) {
  // Only the expansion tells a tensor from a handle of the same type.
  Region scratch;
  Expander expander(&scratch.emplaceBlock(), function, variables);
  if (failed(expandEntryPoint(expander, function, scratch.front())))
    return failure();
  DenseSet<Value> uncomputed = findUncomputed(function.front());

  Builder b(function);
  SmallVector<DictionaryAttr> resultAttrs;
  function.getAllResultAttrs(resultAttrs);
  llvm::StringSet<> names;
  for (DictionaryAttr attrs : resultAttrs)
    if (auto name = attrs.getAs<StringAttr>(kNameAttr))
      names.insert(name);

  Operation *terminator = function.front().getTerminator();
  SmallVector<Value> results(terminator->getOperands());
  for (IdentityOp mark : marks) {
    Value value = mark.getInput();
    std::string name =
        llvm::formatv("{0}:{1}", getNodePath(mark.getLoc()),
                      mark->getAttrOfType<IntegerAttr>(kIntermediateAttr)
                          .getValue()
                          .getLimitedValue());
    if (mark->getParentOp() != function || uncomputed.contains(value) ||
        !holdsValues(value, expander.lookup(value).binding) ||
        !names.insert(name).second)
      continue;
    results.push_back(value);
    StringRef type = getDataTypeName(getElementTypeOrSelf(value));
    resultAttrs.push_back(
        b.getDictionaryAttr({{kNameAttr, b.getStringAttr(name)},
                             {kDataTypeAttr, b.getStringAttr(type)}}));
  }
  terminator->setOperands(results);
  function.setFunctionType(b.getFunctionType(function.getArgumentTypes(),
                                             terminator->getOperandTypes()));
  function.setAllResultAttrs(resultAttrs);
  return success();
}

namespace {
struct ExposeIntermediatesPass
    : tfimp::impl::ExposeIntermediatesPassBase<ExposeIntermediatesPass> {
  void runOnOperation() override {
    for (func::FuncOp function : getEntryPoints(getOperation())) {
      SmallVector<IdentityOp> marks;
      function.walk([&](IdentityOp op) {
        if (op->hasAttrOfType<IntegerAttr>(kIntermediateAttr) &&
            op->use_empty())
          marks.push_back(op);
      });
      if (marks.empty() || function->hasAttr(kInitializerAttr))
        continue;
      if (failed(expose(function, marks, VariableTable(getOperation()))))
        return signalPassFailure();
      for (IdentityOp mark : marks)
        mark.erase();
    }
  }
};
} // namespace
