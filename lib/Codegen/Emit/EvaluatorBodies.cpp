//===- EvaluatorBodies.cpp - The scalar ops in a kernel's bodies ----------===//
//
// Index arithmetic stays symbolic. Any other op is copied, on vectors if one of
// its operands varies from lane to lane.
//
//===----------------------------------------------------------------------===//

#include "TFImport/Codegen/Emit/Evaluator.h"

#include "mlir/Dialect/SCF/IR/SCF.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace mlir::tfimp;

Evaluator::Element Evaluator::lookUp(Value value, const Scope &scope) {
  return scope.elements.lookup_or(value, Element{value});
}

Index Evaluator::toIndex(const Element &element) {
  return element.index ? *element.index : b.getIndex(element.value);
}

Value Evaluator::toValue(const Element &element, Type type) {
  if (element.value)
    return element.value;
  Value value = b.materialize(*element.index);
  if (type.isIndex())
    return value;
  return b.createOrFold<arith::IndexCastOp>(
      isa<VectorType>(value.getType()) ? b.getVaryingType(type) : type, value);
}

Position Evaluator::getPosition(tensor::ExtractOp op, const Scope &scope) {
  return {llvm::map_to_vector<4>(op.getIndices(), [&](Value index) {
    return toIndex(lookUp(index, scope));
  })};
}

/// Runs `op` symbolically, if it is index arithmetic. A load at the result can
/// then tell a run of neighbours from a gather.
std::optional<Index> Evaluator::runOnIndices(Operation *op, Scope &scope) {
  auto isWide = [](Type type) { return type.isIndex() || type.isInteger(64); };
  auto get = [&](unsigned number) {
    return toIndex(lookUp(op->getOperand(number), scope));
  };
  if (auto index = dyn_cast<linalg::IndexOp>(op))
    return scope.loops[index.getDim()];
  if (auto dim = dyn_cast<tensor::DimOp>(op)) {
    // Of these terms, only that of the axis asked for is not zero.
    Index size;
    for (auto [axis, candidate] : llvm::enumerate(getSizes(dim.getSource()))) {
      Index distance = b.max(get(1) - axis, axis - get(1));
      size = size + b.mul(candidate, b.max(1 - distance, 0));
    }
    return size;
  }
  if (!llvm::all_of(op->getOperandTypes(), isWide) ||
      !llvm::all_of(op->getResultTypes(), isWide))
    return std::nullopt;
  if (isa<arith::IndexCastOp, arith::IndexCastUIOp>(op))
    return get(0);
  if (op->getNumOperands() != 2)
    return std::nullopt;
  Index lhs = get(0), rhs = get(1);
  return TypeSwitch<Operation *, std::optional<Index>>(op)
      .Case([&](arith::AddIOp) { return lhs + rhs; })
      .Case([&](arith::SubIOp) { return lhs - rhs; })
      .Case([&](arith::MulIOp) { return b.mul(lhs, rhs); })
      .Case([&](arith::MinSIOp) { return b.min(lhs, rhs); })
      .Case([&](arith::MaxSIOp) { return b.max(lhs, rhs); })
      .Default(std::nullopt);
}

/// Emits a copy of `op`, on vectors if any of its operands is one.
Values Evaluator::runOnValues(Operation *op, Scope &scope) {
  Values operands = llvm::map_to_vector(op->getOperands(), [&](Value operand) {
    return toValue(lookUp(operand, scope), operand.getType());
  });
  if (auto branch = dyn_cast<scf::IfOp>(op); branch && branch.elseBlock())
    return b.choose(
        operands.front(),
        [&] { return runAndYield(*branch.thenBlock(), scope); },
        [&] { return runAndYield(*branch.elseBlock(), scope); });

  bool isVarying =
      llvm::any_of(ValueRange(operands).getTypes(), llvm::IsaPred<VectorType>);
  if (isVarying) {
    // A lane that is off must not divide by zero.
    if (isa<arith::DivSIOp, arith::DivUIOp, arith::RemSIOp, arith::RemUIOp,
            arith::FloorDivSIOp, arith::CeilDivSIOp, arith::CeilDivUIOp>(op))
      operands[1] = b.whereOn(
          operands[1], arith::ConstantOp::create(
                           b, b.getOneAttr(op->getOperand(1).getType())));
    for (Value &operand : operands)
      operand = b.vary(operand);
  }
  Operation *copy = b.insert(op->cloneWithoutRegions());
  copy->setOperands(operands);
  if (isVarying)
    for (Value value : copy->getResults())
      value.setType(b.getVaryingType(value.getType()));
  // Only the terms of a sum may become fused multiply-adds.
  if (scope.isAccumulating && isa<arith::AddFOp, arith::MulFOp>(op))
    copy->setAttr(
        arith::AddFOp::getFastMathAttrName(),
        b.getAttr<arith::FastMathFlagsAttr>(arith::FastMathFlags::contract));

  // Other ops with regions, such as loops, only ever see scalars.
  for (auto [from, to] : llvm::zip(op->getRegions(), copy->getRegions())) {
    for (Block &block : from) {
      OpBuilder::InsertionGuard guard(b);
      Block *target = b.createBlock(&to);
      for (BlockArgument argument : block.getArguments())
        scope.elements[argument] = {
            target->addArgument(argument.getType(), argument.getLoc())};
      run(block, scope);
      runOnValues(block.getTerminator(), scope);
    }
  }
  return copy->getResults();
}

void Evaluator::run(Operation &op, Scope &scope) {
  if (auto extract = dyn_cast<tensor::ExtractOp>(op)) {
    scope.elements[extract] =
        evaluate(extract.getTensor(), getPosition(extract, scope));
  } else if (std::optional<Index> index = runOnIndices(&op, scope)) {
    scope.elements[op.getResult(0)] = {{}, index};
  } else {
    for (auto [original, value] :
         llvm::zip_equal(op.getResults(), runOnValues(&op, scope)))
      scope.elements[original] = {value};
  }
}

void Evaluator::run(Block &body, Scope &scope) {
  for (Operation &op : body.without_terminator())
    run(op, scope);
}

Values Evaluator::runAndYield(Block &body, Scope &scope) {
  run(body, scope);
  return llvm::map_to_vector(
      body.getTerminator()->getOperands(), [&](Value value) {
        return toValue(lookUp(value, scope), value.getType());
      });
}
