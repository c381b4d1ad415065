//===- DimEmitter.cpp - Computes symbolic sizes at run time ---------------===//

#include "DimEmitter.h"

#include "mlir/Dialect/Arith/IR/Arith.h"

using namespace mlir;
using namespace mlir::tfimp::prim;

using Kind = Atom::Kind;

void DimEmitter::forgetSince(size_t mark) {
  while (emitted.size() > mark)
    emitted.pop_back();
}

template <typename OpTy>
Value DimEmitter::emitBinary(Dim lhs, Dim rhs) {
  Value left = emit(lhs);
  return OpTy::create(builder, loc, left, emit(rhs));
}

Value DimEmitter::emit(Dim size) {
  Key key(size.getTerms(), size.getOffset(), /*width=*/64);
  if (Value known = emitted.lookup(key))
    return known;
  Value value;
  if (size.isConstant())
    value = arith::ConstantIndexOp::create(builder, loc, size.getOffset());
  else if (size.getOffset() != 0)
    value =
        emitBinary<arith::AddIOp>(Dim(size.getTerms(), 0), size.getOffset());
  else if (const Atom *atom = getAsAtom(size))
    value = emitAtom(*atom);
  else
    value = emitTerms(*size.getTerms());
  emitted.insert({key, value});
  return value;
}

Value DimEmitter::emitTerms(const Polynomial &polynomial) {
  Value sum;
  for (const auto &[monomial, coefficient] : polynomial.terms) {
    Value term = coefficient == 1 ? Value() : emit(Dim(coefficient));
    for (unsigned atom : monomial) {
      Value factor = emit(polynomial.context->getDim({{Monomial{atom}, 1}}));
      term = term ? arith::MulIOp::create(builder, loc, term, factor) : factor;
    }
    sum = sum ? arith::AddIOp::create(builder, loc, sum, term) : term;
  }
  return sum;
}

Value DimEmitter::emitSelect(Cond condition, Value onTrue, Value onFalse) {
  return builder.createOrFold<arith::SelectOp>(loc, emit(condition), onTrue,
                                               onFalse);
}

Value DimEmitter::emitFloorDiv(Dim lhs, Dim rhs) {
  if ((lhs >= 0 && rhs > 0).isTrue())
    return emitBinary<arith::DivUIOp>(lhs, rhs);
  // The processor traps on a divisor of 0, and on -1 with the lowest dividend.
  Dim dividend = select(rhs == -1, -lhs, lhs);
  return emitBinary<arith::FloorDivSIOp>(dividend,
                                         select(rhs == 0 || rhs == -1, 1, rhs));
}

Value DimEmitter::emitAtom(const Atom &atom) {
  ArrayRef<Dim> operands = atom.operands;
  switch (atom.kind) {
  case Kind::Symbol:
    return atom.value;
  case Kind::FloorDiv:
    return emitFloorDiv(operands[0], operands[1]);
  case Kind::Product:
    return emitBinary<arith::MulIOp>(operands[0], operands[1]);
  case Kind::Min:
    return emitBinary<arith::MinSIOp>(operands[0], operands[1]);
  case Kind::Max:
    return emitBinary<arith::MaxSIOp>(operands[0], operands[1]);
  case Kind::Select: {
    Value onTrue = emit(operands[1]);
    return emitSelect(Cond(operands[0]), onTrue, emit(operands[2]));
  }
  case Kind::Broadcast: {
    Value result = emit(operands.front());
    for (Dim size : operands.drop_front())
      result = emitSelect(size == 1, result, emit(size));
    return result;
  }
  case Kind::IsZero:
  case Kind::AtLeast: {
    bool isZero = atom.kind == Kind::IsZero;
    Value lhs = emit(operands[0]);
    Value holds = arith::CmpIOp::create(
        builder, loc,
        isZero ? arith::CmpIPredicate::eq : arith::CmpIPredicate::sge, lhs,
        emit(isZero ? Dim(0) : operands[1]));
    return arith::IndexCastUIOp::create(builder, loc, builder.getIndexType(),
                                        holds);
  }
  }
  llvm_unreachable("not a kind of atom");
}

Value DimEmitter::emit(Cond condition) {
  if (condition.isTrue() || condition.isFalse())
    return arith::ConstantOp::create(builder, loc,
                                     builder.getBoolAttr(condition.isTrue()));
  Dim flag = condition.asDim();
  Key key(flag.getTerms(), flag.getOffset(), /*width=*/1);
  if (Value known = emitted.lookup(key))
    return known;
  Value value = emitUndecided(condition);
  emitted.insert({key, value});
  return value;
}

Value DimEmitter::emitUndecided(Cond condition) {
  if (getAsAtom((!condition).asDim())) {
    Value opposite = emit(!condition);
    return arith::XOrIOp::create(builder, loc, opposite, emit(Cond(true)));
  }
  const Atom *atom = getAsAtom(condition.asDim());
  if (atom && atom->kind == Kind::Min) {
    Value first = emit(Cond(atom->operands[0]));
    return arith::AndIOp::create(builder, loc, first,
                                 emit(Cond(atom->operands[1])));
  }
  Value flag = emit(condition.asDim());
  if (auto widened = flag.getDefiningOp<arith::IndexCastUIOp>())
    return widened.getIn();
  return arith::CmpIOp::create(builder, loc, arith::CmpIPredicate::ne, flag,
                               emit(Dim(0)));
}
