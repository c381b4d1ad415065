//===- RuntimeCall.cpp - Has the runtime prepare weights ------------------===//

#include "RuntimeCall.h"

#include "TFImport/Support/Annotations.h"
#include "TFImport/Support/NumberTypes.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::tfimp;
using namespace mlir::tfimp::cpu;

Value RuntimeCaller::call(OpBuilder &builder, RuntimeFunction function,
                          Value weights, TypedAttr constant,
                          RankedTensorType resultType) {
  Location loc = weights.getLoc();
  SmallVector<Value> operands = {
      weights, arith::ConstantOp::create(builder, loc, constant),
      tensor::EmptyOp::create(builder, loc, resultType, ValueRange())};
  StringAttr symbol =
      builder.getStringAttr(getRuntimeFunctionInfo(function).symbol);
  FunctionType type =
      builder.getFunctionType(ValueRange(operands).getTypes(), resultType);
  StringAttr &name = declared[{symbol, type}];
  if (!name) {
    auto declaration =
        func::FuncOp::create(loc, ("runtime." + symbol.strref()).str(), type);
    declaration.setPrivate();
    declaration->setAttr(kRuntimeFunctionAttr, symbol);
    for (auto [position, input] : llvm::enumerate(type.getInputs()))
      declaration.setArgAttr(
          position, kDataTypeAttr,
          builder.getStringAttr(
              getInfo(*getNumberDataType(getElementTypeOrSelf(input))).name));
    name = symbols.insert(declaration);
  }
  return func::CallOp::create(builder, loc, name, resultType, operands)
      .getResult(0);
}

Value RuntimeCaller::call(OpBuilder &builder, RuntimeFunction function,
                          Value weights, int64_t number,
                          RankedTensorType resultType) {
  auto scalar = RankedTensorType::get({}, builder.getI64Type());
  return call(builder, function, weights,
              DenseElementsAttr::get(scalar, number), resultType);
}
