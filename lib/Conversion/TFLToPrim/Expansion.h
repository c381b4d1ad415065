//===- Expansion.h - What a file of expansions includes ---------*- C++ -*-===//
//
// A file defines `expand(Expander &, SomeOp)` for each of its ops, and ends
// with a function that adds them to the table. The operands' ranks are known
// by then, but have not been checked.
//
//===----------------------------------------------------------------------===//

#ifndef TFIMPORT_LIB_CONVERSION_TFLTOPRIM_EXPANSION_H
#define TFIMPORT_LIB_CONVERSION_TFLTOPRIM_EXPANSION_H

#include "Encoding.h"
#include "TFImport/Dialect/TFL/TFLOps.h"

#include "llvm/ADT/StringMap.h"

namespace mlir::tfimp::tfl {

/// Lets ops share an overload: `expand(Expander &, OneOf<AOp, BOp> auto op)`.
template <typename Op, typename... Ops>
concept OneOf = llvm::is_one_of<Op, Ops...>::value;

using ExpansionTable = llvm::StringMap<Expansion>;

template <typename Op>
Results expandAs(Expander &b, Operation *op) {
  return expand(b, cast<Op>(op));
}

template <typename... Ops>
void addExpansions(ExpansionTable &table) {
  ((table[Ops::getOperationName()] = expandAs<Ops>), ...);
}

void addBinaryExpansions(ExpansionTable &table);
void addConvolutionExpansions(ExpansionTable &table);
void addDetectionExpansions(ExpansionTable &table);
void addImageExpansions(ExpansionTable &table);
void addMatrixExpansions(ExpansionTable &table);
void addRecurrentExpansions(ExpansionTable &table);
void addReductionExpansions(ExpansionTable &table);
void addStorageExpansions(ExpansionTable &table);
void addUnaryExpansions(ExpansionTable &table);

/// If `op` is a function of each element of its operand, returns it for the
/// elements `x` instead. Returns no tensor for any other op.
Tensor applyIfUnary(Operation *op, Tensor x);

} // namespace mlir::tfimp::tfl

#endif // TFIMPORT_LIB_CONVERSION_TFLTOPRIM_EXPANSION_H
