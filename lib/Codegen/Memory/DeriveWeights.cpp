//===- DeriveWeights.cpp - Folds what only read-only variables decide -----===//

#include "TFImport/Codegen/Analysis/LinalgForms.h"
#include "TFImport/Codegen/Analysis/ReadOnlyTensors.h"
#include "TFImport/Codegen/Memory/Passes.h"
#include "TFImport/Dialect/Host/HostAttrs.h"
#include "TFImport/Dialect/Host/HostOps.h"
#include "TFImport/Dialect/Kernel/KernelOps.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/MLProgram/IR/MLProgram.h"
#include "mlir/IR/Dominance.h"
#include "mlir/IR/IRMapping.h"
#include "mlir/IR/Iterators.h"
#include "mlir/IR/TypeUtilities.h"
#include "mlir/Transforms/CSE.h"
#include "mlir/Transforms/RegionUtils.h"

namespace mlir::tfimp {
#define GEN_PASS_DEF_DERIVEWEIGHTSPASS
#include "TFImport/Codegen/Memory/Passes.h.inc"
} // namespace mlir::tfimp

using namespace mlir;
using namespace mlir::tfimp;

/// Returns the values that `op` and its body take from outside.
static SetVector<Value> listOperands(Operation *op) {
  SetVector<Value> operands(op->operand_begin(), op->operand_end());
  getUsedValuesDefinedAbove(op->getRegions(), operands);
  return operands;
}

/// Tells whether `tensor` had better be stored than computed in each call.
static bool isWorthStoring(Value tensor, const ReadOnlyTensors &readOnly) {
  Operation *op = tensor.getDefiningOp();
  if (isReshape(op) || isa<ml_program::GlobalLoadOp>(op) ||
      getElementTypeOrSelf(tensor).isIndex())
    return false;
  return readOnly.isCompact(tensor) ||
         llvm::any_of(tensor.getUsers(), llvm::IsaPred<kernel::UnpackOp>);
}

/// Returns the last read-only tensors on the way to the ops that need more, of
/// those that are worth storing.
static SmallVector<Value> findTensorsToStore(ModuleOp module,
                                             const ReadOnlyTensors &readOnly) {
  SetVector<Value> needed;
  auto need = [&](Value value) {
    if (readOnly.contains(value))
      needed.insert(value);
  };
  module.walk<WalkOrder::PreOrder>([&](Operation *op) {
    if (op->getNumResults() == 1 && readOnly.contains(op->getResult(0)))
      return WalkResult::skip();
    llvm::for_each(op->getOperands(), need);
    return WalkResult::advance();
  });

  SmallVector<Value> stored;
  // The list grows on the way.
  for (size_t index = 0; index != needed.size(); ++index) {
    Value tensor = needed[index];
    if (isWorthStoring(tensor, readOnly))
      stored.push_back(tensor);
    else
      llvm::for_each(listOperands(tensor.getDefiningOp()), need);
  }
  return stored;
}

/// Returns a function that returns `tensors`. Equal ones are one value there.
static func::FuncOp buildDeriver(ModuleOp module, ArrayRef<Value> tensors) {
  SetVector<Value> needed(tensors.begin(), tensors.end());
  for (size_t index = 0; index != needed.size(); ++index)
    needed.insert_range(listOperands(needed[index].getDefiningOp()));

  IRRewriter b(module.getContext());
  auto deriver = func::FuncOp::create(module.getLoc(), "derive.weights",
                                      b.getFunctionType({}, {}));
  deriver->setAttr(host::kDerivedAttr, b.getUnitAttr());
  b.setInsertionPointToEnd(deriver.addEntryBlock());
  IRMapping mapping;
  DenseMap<Attribute, Value> loads;
  module.walk([&](Operation *op) {
    if (op->getNumResults() != 1 || !needed.contains(op->getResult(0)))
      return;
    auto load = dyn_cast<ml_program::GlobalLoadOp>(op);
    if (load && loads.contains(load.getGlobal()))
      return mapping.map(load.getResult(), loads.at(load.getGlobal()));
    Operation *copy = b.clone(*op, mapping);
    if (load)
      loads[load.getGlobal()] = copy->getResult(0);
  });
  func::ReturnOp::create(b, module.getLoc(),
                         llvm::map_to_vector(tensors, [&](Value tensor) {
                           return mapping.lookup(tensor);
                         }));
  DominanceInfo dominance;
  eliminateCommonSubExpressions(b, dominance, deriver);
  // That leaves calls alone, since it does not know that these are pure.
  for (bool hasMerged = true; std::exchange(hasMerged, false);) {
    DenseMap<std::tuple<Attribute, Value, Value>, func::CallOp> calls;
    for (auto call :
         llvm::make_early_inc_range(deriver.getOps<func::CallOp>())) {
      auto [first, isNew] = calls.try_emplace(
          {call.getCalleeAttr(), call.getOperand(0), call.getOperand(1)}, call);
      if (!isNew)
        b.replaceOp(call, first->second);
      hasMerged |= !isNew;
    }
    if (hasMerged)
      eliminateCommonSubExpressions(b, dominance, deriver);
  }
  return deriver;
}

namespace {
struct DeriveWeightsPass
    : tfimp::impl::DeriveWeightsPassBase<DeriveWeightsPass> {
  void runOnOperation() override;
};
} // namespace

void DeriveWeightsPass::runOnOperation() {
  ModuleOp module = getOperation();
  bool hasDeriver = llvm::any_of(module.getOps(), [](Operation &op) {
    return op.hasAttr(host::kDerivedAttr);
  });
  ReadOnlyTensors readOnly(module);
  SmallVector<Value> tensors;
  if (!hasDeriver)
    tensors = findTensorsToStore(module, readOnly);
  if (tensors.empty())
    return markAllAnalysesPreserved();

  func::FuncOp deriver = buildDeriver(module, tensors);
  SymbolTable symbols(module);
  Operation *results = deriver.front().getTerminator();
  DenseMap<Value, ml_program::GlobalOp> globals;
  for (auto [tensor, derived] :
       llvm::zip_equal(tensors, results->getOperands())) {
    ImplicitLocOpBuilder b(tensor.getLoc(), &getContext());
    ml_program::GlobalOp &global = globals[derived];
    if (!global) {
      global = ml_program::GlobalOp::create(
          b, ("derived." + Twine(globals.size() - 1)).str(), tensor.getType(),
          /*is_mutable=*/true, Attribute(), b.getStringAttr("private"));
      global->setAttr(host::kDerivedAttr, b.getUnitAttr());
      symbols.insert(global);
      b.setInsertionPoint(results);
      ml_program::GlobalStoreOp::create(b, SymbolRefAttr::get(global), derived);
    }
    // At the start of the entry point, a loop does not repeat the load.
    b.setInsertionPointToStart(
        &tensor.getDefiningOp()->getParentOfType<func::FuncOp>().front());
    tensor.replaceAllUsesWith(ml_program::GlobalLoadOp::create(
        b, tensor.getType(), SymbolRefAttr::get(global)));
  }
  results->setOperands({});
  symbols.insert(deriver);

  module.walk<WalkOrder::PostOrder, ReverseIterator>([&](Operation *op) {
    if (op->getNumResults() > 0 && op->use_empty() &&
        (readOnly.contains(op->getResult(0)) || isOpTriviallyDead(op)))
      op->erase();
  });
}
