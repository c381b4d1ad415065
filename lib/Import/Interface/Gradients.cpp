//===- Gradients.cpp - Outputs of the form grad(Y,X) ----------------------===//

#include "Gradients.h"

#include "Diagnostics.h"
#include "TFImport/Dialect/TFImp/DataTypes.h"
#include "TFImport/Dialect/TFImp/Ops/Differentiation.h"
#include "TFImport/Dialect/TFImp/Ops/Variables.h"

#include "mlir/IR/TypeUtilities.h"
#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/SetVector.h"

using namespace mlir;
using namespace mlir::tfimp;

FailureOr<OutputName> OutputName::parse(StringRef text, MLIRContext *context) {
  OutputName name{text};
  while (name.tensor.consume_front("grad(")) {
    bool isClosed = name.tensor.consume_back(")");
    auto [tensor, source] = name.tensor.rsplit(',');
    name.tensor = tensor.trim();
    name.sources.insert(name.sources.begin(), source.trim());
    if (!isClosed || name.tensor.empty() || name.sources.front().empty() ||
        source.contains(')'))
      return emitError(context)
             << "output '" << text
             << "' must have the form grad(Y,X), where X names a tensor or a "
                "variable, and Y a tensor or another gradient";
  }
  return name;
}

/// Returns the element type of a tensor, or that of a resource variable.
static Type getValueType(Value value) {
  if (auto watch = value.getDefiningOp<WatchOp>())
    value = watch.getInput();
  if (auto variable = value.getDefiningOp<VarHandleOp>())
    return variable.getDtype();
  return getElementTypeOrSelf(value);
}

static LogicalResult checkFloat(Value value, Type type, StringRef output) {
  if (isa<FloatType>(type))
    return success();
  return emitError(value.getLoc())
         << "output '" << output << "' needs floats, but this is "
         << getDataTypeName(type);
}

/// Makes all that use `source` use it through a `tfimp.watch`.
static void watch(Value source) {
  if (source.getDefiningOp<WatchOp>())
    return;
  OpBuilder builder(source.getContext());
  builder.setInsertionPointAfterValue(source);
  auto op = WatchOp::create(builder, source.getLoc(), source.getType(), source);
  source.replaceAllUsesExcept(op.getOutput(), op);
}

namespace {
/// The gradients of one tensor, which share a backward pass.
struct Group {
  StringRef name;
  SetVector<Value> sources;
  /// For each output, its index and its source.
  SmallVector<std::pair<size_t, Value>> outputs;
};
} // namespace

static void emitGroup(Value tensor, const Group &group, Operation *terminator) {
  OpBuilder builder(terminator);
  SmallVector<Value> operands = {tensor};
  SmallVector<Type> types;
  for (Value source : group.sources) {
    operands.push_back(source);
    types.push_back(UnrankedTensorType::get(getValueType(source)));
  }
  Location loc = NameLoc::get(builder.getStringAttr(group.name),
                              NameLoc::get(builder.getStringAttr("gradient")));
  auto op = GradientOp::create(builder, loc, types, operands);
  for (auto [index, source] : group.outputs)
    terminator->setOperand(index,
                           op->getResult(llvm::find(group.sources, source) -
                                         group.sources.begin()));
}

LogicalResult tfimp::emitGradients(func::FuncOp function,
                                   ArrayRef<GradientOutput> gradients) {
  Operation *terminator = function.front().getTerminator();
  size_t outputCount = terminator->getNumOperands(), highestOrder = 0;
  for (const GradientOutput &gradient : gradients) {
    outputCount -= gradient.sourceCount;
    highestOrder = std::max(highestOrder, gradient.sourceCount);
  }
  for (OpOperand &source : terminator->getOpOperands().drop_front(outputCount))
    watch(source.get());

  for (size_t order : llvm::seq(highestOrder)) {
    llvm::MapVector<Value, Group> groups;
    ValueRange sources = terminator->getOperands().drop_front(outputCount);
    for (const auto &[name, index, sourceCount] : gradients) {
      if (order < sourceCount) {
        Value tensor = terminator->getOperand(index), source = sources[order];
        if (failed(checkFloat(tensor, getElementTypeOrSelf(tensor), name)) ||
            failed(checkFloat(source, getValueType(source), name)))
          return failure();
        Group &group = groups.try_emplace(tensor, Group{name}).first->second;
        group.sources.insert(source);
        group.outputs.emplace_back(index, source);
      }
      sources = sources.drop_front(sourceCount);
    }
    for (const auto &[tensor, group] : groups)
      emitGroup(tensor, group, terminator);
  }

  terminator->eraseOperands(outputCount,
                            terminator->getNumOperands() - outputCount);
  function.setType(FunctionType::get(function.getContext(),
                                     function.getArgumentTypes(),
                                     terminator->getOperandTypes()));
  return success();
}
