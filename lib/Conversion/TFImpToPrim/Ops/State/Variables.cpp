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

static Tensor expand(Expander &b, ReadVariableOp op, Binding variable) {
  return Variable(b, variable, op.getValue()).load();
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

#include "TFImport/Conversion/TFImpToPrim/Variables.inc"
