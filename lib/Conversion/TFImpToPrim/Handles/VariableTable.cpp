//===- VariableTable.cpp - What a module does with its variables ----------===//

#include "VariableTable.h"

#include "TFImport/Dialect/TFImp/Ops/ControlFlow.h"
#include "TFImport/Dialect/TFImp/Ops/Tables.h"
#include "TFImport/Dialect/TFImp/Ops/Variables.h"
#include "TFImport/Support/Annotations.h"

#include "mlir/IR/TypeUtilities.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSet.h"
#include "llvm/Support/GlobPattern.h"

using namespace mlir;
using namespace mlir::tfimp;

SmallVector<Value> tfimp::getWrittenOperands(Operation *op) {
  SmallVector<MemoryEffects::EffectInstance> effects;
  if (auto interface = dyn_cast<MemoryEffectOpInterface>(op))
    interface.getEffects(effects);
  SmallVector<Value> operands;
  for (const MemoryEffects::EffectInstance &effect : effects)
    if (isa<MemoryEffects::Write>(effect.getEffect()) && effect.getValue())
      operands.push_back(effect.getValue());
  return operands;
}

std::array<std::string, 2> tfimp::getTableVariables(StringRef name) {
  return {name.str() + "-keys", name.str() + "-values"};
}

/// Returns the names of the variables that `op` stands for.
static SmallVector<std::string, 2> getVariableNames(Operation *op) {
  using Names = SmallVector<std::string, 2>;
  return llvm::TypeSwitch<Operation *, Names>(op)
      .Case<VarHandleOp, VariableOp, VariableV2Op>(
          [](auto variable) { return Names{variable.getSharedName().str()}; })
      .Case<MutableHashTableOp, MutableHashTableV2Op,
            MutableHashTableOfTensorsOp, MutableHashTableOfTensorsV2Op,
            MutableDenseHashTableOp, MutableDenseHashTableV2Op>([](auto table) {
        return llvm::to_vector<2>(getTableVariables(table.getSharedName()));
      })
      .Default(Names());
}

/// Appends the values that `value` may be a plain copy of.
static void appendSources(Value value, SmallVectorImpl<Value> &sources) {
  auto result = dyn_cast<OpResult>(value);
  Operation *op =
      result ? result.getOwner() : value.getParentRegion()->getParentOp();
  unsigned index = result ? result.getResultNumber()
                          : cast<BlockArgument>(value).getArgNumber();
  auto appendYielded = [&](Region &region) {
    sources.push_back(region.front().getTerminator()->getOperand(index));
  };
  if (auto loop = dyn_cast<WhileOp>(op))
    appendYielded(loop.getBodyRegion());
  else if (isa<IfOp, CaseOp>(op))
    llvm::for_each(op->getRegions(), appendYielded);
  else if (auto choice = dyn_cast<RefSelectOp>(op))
    llvm::append_range(sources, choice.getInputs());
  // Ops that pass a variable on keep it at its position.
  if (index < op->getNumOperands() &&
      getElementTypeOrSelf(op->getOperand(index)) ==
          getElementTypeOrSelf(value))
    sources.push_back(op->getOperand(index));
}

/// Calls `visit` with the name of each variable that one of `values` may be.
static void findVariables(SmallVector<Value> values,
                          function_ref<void(StringRef)> visit) {
  DenseSet<Value> seen;
  while (!values.empty()) {
    Value value = values.pop_back_val();
    if (!seen.insert(value).second)
      continue;
    Operation *op = value.getDefiningOp();
    if (op)
      llvm::for_each(getVariableNames(op), visit);
    appendSources(value, values);
  }
}

VariableTable::VariableTable(ModuleOp module) : loc(module.getLoc()) {
  SmallVector<Value> written, reshaped;
  module.walk([&](Operation *op) {
    if (auto stored = dyn_cast<StoredVariableOp>(op);
        stored && !op->hasAttr(kSavedKeyAttr))
      variables[stored.getSharedName()].stored = stored.getValue();
    if (isa<HashTableOp, HashTableV2Op>(op) && op->hasAttr(kKeptAttr))
      for (StringRef name : getTableVariables(
               op->getAttrOfType<StringAttr>("shared_name").getValue()))
        variables[name].isState = true;
    for (StringRef name : getVariableNames(op))
      variables.try_emplace(name);
    if (auto assign = dyn_cast<AssignOp>(op))
      if (!assign.getValidateShape())
        reshaped.push_back(assign.getRef());
    written.append(getWrittenOperands(op));
  });
  findVariables(std::move(written),
                [&](StringRef name) { variables[name].isState = true; });
  findVariables(std::move(reshaped),
                [&](StringRef name) { variables[name].isReshaped = true; });
}

LogicalResult VariableTable::keepMarked(ModuleOp module) {
  llvm::StringSet<> readOnly;
  module.walk([&](Operation *op) {
    Attribute mark = op->getAttr(kKeptAttr);
    if (!mark)
      return;
    for (StringRef name : getVariableNames(op)) {
      variables[name].isState = true;
      if (isa<StringAttr>(mark))
        readOnly.insert(name);
    }
  });
  if (readOnly.empty())
    return success();
  WalkResult result = module.walk<WalkOrder::PreOrder>([&](Operation *op) {
    if (op->hasAttr(kInitializerAttr))
      return WalkResult::skip();
    std::optional<std::string> written;
    findVariables(getWrittenOperands(op), [&](StringRef name) {
      if (readOnly.contains(name))
        written = name;
    });
    if (!written)
      return WalkResult::advance();
    emitError(op->getLoc()) << "it writes the variable '" << *written
                            << "', which the config marks as readonly";
    return WalkResult::interrupt();
  });
  return failure(result.wasInterrupted());
}

LogicalResult VariableTable::keep(StringRef pattern) {
  std::optional<llvm::GlobPattern> glob =
      llvm::expectedToOptional(llvm::GlobPattern::create(pattern));
  // All of no variables is no mistake.
  bool found = pattern == "*";
  for (auto &[name, info] : variables)
    if (name == pattern || (glob && glob->match(name)))
      found = info.isState = true;
  if (found)
    return success();

  constexpr size_t kMaxNamesShown = 8;
  SmallVector<StringRef> names(variables.keys());
  llvm::sort(names);
  InFlightDiagnostic error = emitError(loc) << "no variable to keep matches '"
                                            << pattern << "'; the model has ";
  if (names.empty())
    return error << "none";
  return error << "'"
               << llvm::join(ArrayRef(names).take_front(kMaxNamesShown), "', '")
               << (names.size() > kMaxNamesShown ? "' and more" : "'");
}
