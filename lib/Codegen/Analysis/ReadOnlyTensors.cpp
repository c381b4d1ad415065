//===- ReadOnlyTensors.cpp - What read-only variables decide --------------===//

#include "TFImport/Codegen/Analysis/ReadOnlyTensors.h"

#include "TFImport/Codegen/Analysis/LinalgForms.h"
#include "TFImport/Support/Annotations.h"
#include "TFImport/Support/RuntimeFunctions.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/MLProgram/IR/MLProgram.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/Matchers.h"
#include "mlir/Transforms/RegionUtils.h"
#include "llvm/ADT/StringSet.h"

using namespace mlir;
using namespace mlir::tfimp;

/// Returns the names of the variables that `tfimpWriteRows` is called for, or
/// nothing if one of those is not a constant.
static std::optional<llvm::StringSet<>> findRowWrites(ModuleOp module) {
  llvm::StringSet<> writers, names;
  for (auto function : module.getOps<func::FuncOp>())
    if (auto symbol = function->getAttrOfType<StringAttr>(kRuntimeFunctionAttr);
        symbol && symbol == "tfimpWriteRows")
      writers.insert(function.getName());
  WalkResult result = module.walk([&](func::CallOp call) {
    if (!writers.contains(call.getCallee()))
      return WalkResult::advance();
    DenseIntElementsAttr name;
    if (!matchPattern(call.getOperand(0), m_Constant(&name)))
      return WalkResult::interrupt();
    ArrayRef<char> bytes = name.getRawData();
    names.insert(StringRef(bytes.data(), bytes.size()).rtrim('\0'));
    return WalkResult::advance();
  });
  return result.wasInterrupted() ? std::nullopt : std::optional(names);
}

DenseSet<StringAttr> tfimp::findReadOnlyVariables(ModuleOp module) {
  DenseSet<StringAttr> symbols;
  std::optional<llvm::StringSet<>> written = findRowWrites(module);
  if (!written)
    return symbols;
  for (auto global : module.getOps<ml_program::GlobalOp>()) {
    auto name = global->getAttrOfType<StringAttr>(kNameAttr);
    auto dataType = global->getAttrOfType<StringAttr>(kDataTypeAttr);
    if (global.getValueAttr() && !global->hasAttr(kCounterAttr) &&
        !(dataType && dataType == "string") &&
        cast<ShapedType>(global.getType()).hasStaticShape() &&
        !written->contains(name ? name.getValue() : global.getSymName()))
      symbols.insert(global.getSymNameAttr());
  }
  if (!symbols.empty())
    module.walk([&](ml_program::GlobalStoreOp store) {
      symbols.erase(store.getGlobal().getRootReference());
    });
  return symbols;
}

static bool preparesWeights(func::FuncOp function) {
  using enum RuntimeFunction;
  auto symbol = function->getAttrOfType<StringAttr>(kRuntimeFunctionAttr);
  return symbol &&
         llvm::any_of(std::array{DescribePairs, GuardFilter, TransformFilter},
                      [&](RuntimeFunction known) {
                        return symbol == getRuntimeFunctionInfo(known).symbol;
                      });
}

ReadOnlyTensors::ReadOnlyTensors(ModuleOp module)
    : variables(findReadOnlyVariables(module)) {
  if (variables.empty())
    return;
  for (auto function : module.getOps<func::FuncOp>())
    if (preparesWeights(function))
      preparers.insert(function.getSymNameAttr());
  for (auto function : module.getOps<func::FuncOp>())
    for (Block &block : function)
      visit(block);
}

bool ReadOnlyTensors::isCompact(Value tensor) const {
  return contains(tensor) &&
         cast<ShapedType>(tensor.getType()).getNumElements() <=
             sourceSizes.lookup(tensor);
}

void ReadOnlyTensors::visit(Block &block) {
  for (Operation &op : block) {
    // What follows a check that always fails may read out of bounds.
    if (auto check = dyn_cast<cf::AssertOp>(op);
        check && matchPattern(check.getArg(), m_Zero()))
      return;
    if (!isa<scf::ForOp, scf::IfOp, scf::WhileOp>(op)) {
      visit(&op);
      continue;
    }
    for (Region &region : op.getRegions())
      for (Block &nested : region)
        visit(nested);
  }
}

void ReadOnlyTensors::visit(Operation *op) {
  if (op->getNumResults() != 1)
    return;
  Value result = op->getResult(0);
  auto type = dyn_cast<RankedTensorType>(result.getType());
  if (type && !type.hasStaticShape())
    return;
  if (auto load = dyn_cast<ml_program::GlobalLoadOp>(op)) {
    if (variables.contains(load.getGlobal().getRootReference()))
      sourceSizes[result] = std::max<int64_t>(type.getNumElements(), 1);
    return;
  }
  if (auto call = dyn_cast<func::CallOp>(op)) {
    if (preparers.contains(call.getCalleeAttr().getAttr()) &&
        llvm::all_of(call.getOperands(), [&](Value operand) {
          return sourceSizes.contains(operand);
        }))
      sourceSizes[result] = std::max<int64_t>(type.getNumElements(), 1);
    return;
  }
  if (!isReshape(op) &&
      !isa<arith::ConstantOp, linalg::FillOp, linalg::GenericOp,
           tensor::ConcatOp, tensor::EmptyOp, tensor::FromElementsOp,
           tensor::PadOp>(op))
    return;

  SetVector<Value> operands(op->operand_begin(), op->operand_end());
  getUsedValuesDefinedAbove(op->getRegions(), operands);
  int64_t size = 0;
  for (Value operand : operands) {
    auto source = sourceSizes.find(operand);
    if (source == sourceSizes.end())
      return;
    size = isa<tensor::ConcatOp>(op) ? size + source->second
                                     : std::max(size, source->second);
  }
  if (isMemoryEffectFree(op))
    sourceSizes[result] = size;
}
