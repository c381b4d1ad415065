//===- Variables.cpp - Resource and reference variables -------------------===//

#include "TFImport/Dialect/TFImp/Ops/Variables.h"

#include "Expansion.h"
#include "Handles/Variable.h"

#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::tfimp;
using namespace mlir::tfimp::prim;

static TensorType getTensorType(PartialShapeAttr shape, Type elementType) {
  if (!shape.getRanked())
    return UnrankedTensorType::get(elementType);
  return RankedTensorType::get(shape.getSizes(), elementType);
}

static Binding expand(Expander &b, VarHandleOp op) {
  if (!TensorType::isValidElementType(op.getDtype()))
    return b.fail("its dtype is not the type of a tensor's elements");
  return declareVariable(b, op.getSharedName(),
                         getTensorType(op.getShape(), op.getDtype()),
                         /*isReference=*/false);
}

static Binding expand(Expander &b, OneOf<VariableOp, VariableV2Op> auto op) {
  Type element = getElementTypeOrSelf(op.getRef());
  TensorType type = getTensorType(op.getShape(), element);
  if (isa<VariableOp>(*op) && op.getShape().getSizes().empty())
    type = UnrankedTensorType::get(element);
  return declareVariable(b, op.getSharedName(), type, /*isReference=*/true);
}

static Tensor expand(Expander &b,
                     OneOf<VarIsInitializedOp, IsVariableInitializedOp> auto,
                     Binding variable) {
  return b.scalar(Variable(b, variable).isInitialized(), b.boolType());
}

static Binding expand(Expander &b, ReadVariableOp op, Binding variable) {
  return Variable(b, variable, op.getValue()).loadLazily();
}

static Tensor expand(Expander &b, VariableShapeOp op, Binding variable) {
  return b.fromDims(Variable(b, variable).load().shape(), b.typeOf(op));
}

static Results expand(Expander &b, OneOf<AssignVariableOp, AssignOp> auto op,
                      Binding target, Tensor value) {
  Variable variable(b, target, op.getValue());
  if (op.getValidateShape() && variable.isInitialized().isTrue())
    value = ensureShape(value, variable.load().shape(), "the new value");
  return variable.store(value);
}

template <
    OneOf<AssignAddVariableOp, AssignSubVariableOp, AssignAddOp, AssignSubOp>
        Op>
static Results expand(Expander &b, Op op, Binding target, Tensor value) {
  Variable variable(b, target, op.getValue());
  Tensor old = variable.load();
  value = ensureShape(value, old.shape(), "the update");
  if (b.hasFailed())
    return b.giveUp();
  return variable.store(
      OneOf<Op, AssignAddVariableOp, AssignAddOp> ? old + value : old - value);
}

static Tensor expand(Expander &b,
                     OneOf<CountUpToOp, ResourceCountUpToOp> auto op,
                     Binding target) {
  Variable variable(b, target, op.getOutput());
  Tensor count = ensureShape(variable.load(), {}, "the variable");
  if (b.hasFailed())
    return b.giveUp();
  b.checkAll(convert(count, b.i64()) < op.getLimit(),
             "has reached its limit of {0}", op.getLimit());
  variable.store(count + 1);
  return count;
}

static Results expand(Expander &, DisableCopyOnReadOp, Binding) { return {}; }

static Results expand(Expander &b, DestroyResourceOp op, Binding resource) {
  destroyResource(b, resource, /*mustExist=*/!op.getIgnoreLookupError());
  return {};
}

static Binding expand(Expander &b, TemporaryVariableOp op) {
  Type element = getElementTypeOrSelf(op.getRef());
  TensorType declared = getTensorType(op.getShape(), element);
  if (!declared.hasStaticShape())
    return b.fail("its shape must be fully known");
  // An `Assign` may give it any other shape.
  return declareTemporary(
      b, op.getVarName(), UnrankedTensorType::get(element),
      /*isReference=*/true,
      b.zeros(toShape(declared.getShape()), b.typeOf(op.getRef())));
}

static Tensor expand(Expander &b, DestroyTemporaryVariableOp op,
                     Binding variable) {
  return Variable(b, variable, op.getValue()).load();
}

namespace {
/// One of several reference variables, chosen at run time. It can only be read.
struct ChosenReference : Handle {
  ChosenReference(Dim index, Bindings choices)
      : Handle(TypeID::get<ChosenReference>()), index(index),
        choices(std::move(choices)) {}

  bool isReference() const override { return true; }
  std::optional<Shape> getShape() const override { return std::nullopt; }
  Tensor read(Expander &b) const override {
    auto readOne = [&](int64_t i) { return TensorList{choices[i].read(b)}; };
    return b.switchOn(index, 0, choices.size(), readOne).front();
  }

  Dim index;
  Bindings choices;

  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(ChosenReference)
};
} // namespace

static Binding expand(Expander &b, RefSelectOp, Tensor selector,
                      Bindings choices) {
  Dim index = asDim(selector);
  if (!b.check(index >= 0 && index < choices.size() && !choices.empty(),
               "index {0} is out of range for {1} variables", index,
               choices.size()))
    return b.giveUp();
  if (std::optional<int64_t> known = index.getConstant())
    return choices[*known];
  return {std::make_shared<ChosenReference>(index, std::move(choices))};
}

#include "TFImport/Conversion/TFImpToPrim/Variables.inc"
