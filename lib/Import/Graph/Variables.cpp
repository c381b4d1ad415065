//===- Variables.cpp - Variables, stored and frozen -----------------------===//

#include "Attributes.h"
#include "Emitter.h"
#include "Interface/Config.h"
#include "Nodes.h"
#include "TFImport/Dialect/TFImp/Ops/ControlFlow.h"
#include "TFImport/Dialect/TFImp/Ops/Core.h"
#include "TFImport/Support/Annotations.h"

#include "llvm/ADT/StringSwitch.h"

using namespace mlir;
using namespace mlir::tfimp;
using namespace tfimport;

/// Whether `value` is what the variable `node` declares.
static bool fits(const Tensor &value, const Node &node) {
  const auto *type = node.attrs.get<TypeCode>("dtype");
  if (type && type->get() != value.type.get())
    return false;
  // The first Variable op could not tell a scalar from an unknown shape.
  const auto *shape = node.attrs.get<Shape>("shape");
  if (!shape || !shape->ranked ||
      (shape->sizes.empty() && node.op == "Variable"))
    return true;
  return llvm::equal(shape->sizes, value.shape.sizes,
                     [](int64_t declared, int64_t stored) {
                       return declared == -1 || declared == stored;
                     });
}

static LogicalResult importStoredValue(const Node &node, StringRef sharedName,
                                       ImportState &state) {
  auto stored = state.model.variables.find(sharedName);
  if (stored == state.model.variables.end() ||
      !state.storedVariables.insert(sharedName).second)
    return success();
  Location loc = getNodeLoc(state.module.getContext(), node);
  FailureOr<Tensor> tensor =
      takeOrReport(state.model.readVariable(stored->second), loc);
  if (failed(tensor))
    return failure();
  if (!fits(*tensor, node)) {
    auto describe = [&](StringRef name) {
      const Attr *attr = node.attrs.find(name);
      return attr ? attr->str() : "no " + name.str();
    };
    return emitError(loc) << "its stored value is " << tensor->type.str() << " "
                          << tensor->shape.str() << ", but it declares "
                          << describe("dtype") << " and " << describe("shape")
                          << "; is the checkpoint from another model?";
  }
  ElementsAttr value = importTensor(*tensor, sharedName, loc);
  if (!value)
    return failure();
  auto builder = OpBuilder::atBlockBegin(state.module.getBody());
  StoredVariableOp::create(builder, loc, sharedName, value);
  return success();
}

Operation *tfimp::importVariable(OpBuilder &builder, const Node &node,
                                 ValueRange operands, ImportState &state) {
  Node named = node;
  std::string sharedName = node.getSharedName();
  named.attrs.set("shared_name", {sharedName});
  Operation *op = importNode(builder, named, operands);
  if (!op)
    return nullptr;
  // A mutable table always lasts between calls.
  if (node.op.starts_with("HashTable") &&
      state.initializers->isKept(sharedName))
    op->setAttr(kKeptAttr, builder.getUnitAttr());
  if (const auto *isReadOnly = node.attrs.get<bool>(kConfiguredAttr))
    op->setAttr(kKeptAttr, *isReadOnly
                               ? Attribute(builder.getStringAttr("read_only"))
                               : builder.getUnitAttr());
  SmallVector<std::string, 2> stored = {sharedName};
  if (node.isTable())
    stored = {sharedName + "-keys", sharedName + "-values"};
  for (StringRef name : stored)
    if (failed(importStoredValue(node, name, state)))
      return nullptr;
  return op;
}

/// Returns the op that gives what `op` would, without a variable.
static StringRef getFrozenOp(StringRef op) {
  return StringSwitch<StringRef>(op)
      .Cases({"Assign", "ReadVariableOp"}, "Identity")
      .Case("AssignAdd", "Add")
      .Case("AssignSub", "Sub")
      .Default("");
}

bool tfimp::isFreezingLeftover(const Node &node, ValueRange operands) {
  if (operands.empty() || getFrozenOp(node.op).empty())
    return false;
  Value variable = operands.front();
  while (auto identity = variable.getDefiningOp<IdentityOp>())
    variable = identity.getInput();
  return variable.getDefiningOp<ConstOp>();
}

Operation *tfimp::importFreezingLeftover(OpBuilder &builder, const Node &node,
                                         ValueRange operands) {
  if (node.op == "Assign")
    operands = operands.drop_front();
  return importAs(builder, node, getFrozenOp(node.op), operands);
}
