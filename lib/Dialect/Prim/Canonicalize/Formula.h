//===- Formula.h - Matching elementwise expressions -------------*- C++ -*-===//

#ifndef TFIMPORT_LIB_DIALECT_PRIM_CANONICALIZE_FORMULA_H
#define TFIMPORT_LIB_DIALECT_PRIM_CANONICALIZE_FORMULA_H

#include "Constants.h"
#include "TFImport/Dialect/Prim/PrimOps.h"

#include <functional>

namespace mlir::tfimp::prim {

/// Tells whether a tensor is computed in a certain way.
using Formula = std::function<bool(Value)>;

inline Formula is(Value wanted) {
  return [=](Value tensor) { return tensor == wanted; };
}

/// Accepts any tensor, and keeps it in `found`.
inline Formula capture(Value &found) {
  return [&](Value tensor) {
    found = tensor;
    return true;
  };
}

inline Formula isNumber(float wanted) {
  return [=](Value tensor) { return matchUniform(tensor) == wanted; };
}

inline Formula isUnary(UnaryKind kind, const Formula &input) {
  return [=](Value tensor) {
    auto op = tensor.getDefiningOp<UnaryOp>();
    return op && op.getKind() == kind && input(op.getInput());
  };
}

inline Formula isBinary(BinaryKind kind, const Formula &lhs,
                        const Formula &rhs) {
  return [=](Value tensor) {
    auto op = tensor.getDefiningOp<BinaryOp>();
    return op && op.getKind() == kind && lhs(op.getLhs()) && rhs(op.getRhs());
  };
}

/// For `x < limit ? below : otherwise`.
inline Formula isChoice(const Formula &x, float limit, const Formula &below,
                        const Formula &otherwise) {
  return [=](Value tensor) {
    auto op = tensor.getDefiningOp<SelectOp>();
    auto test = op ? op.getCondition().getDefiningOp<CompareOp>() : nullptr;
    return test && test.getPredicate() == Predicate::LT && x(test.getLhs()) &&
           isNumber(limit)(test.getRhs()) && below(op.getOnTrue()) &&
           otherwise(op.getOnFalse());
  };
}

} // namespace mlir::tfimp::prim

#endif // TFIMPORT_LIB_DIALECT_PRIM_CANONICALIZE_FORMULA_H
