//===- DimEmitter.h - Computes symbolic sizes at run time -------*- C++ -*-===//

#ifndef TFIMPORT_LIB_DIALECT_PRIM_BUILDER_DIMEMITTER_H
#define TFIMPORT_LIB_DIALECT_PRIM_BUILDER_DIMEMITTER_H

#include "Polynomial.h"

#include "mlir/IR/Builders.h"
#include "llvm/ADT/MapVector.h"

namespace mlir::tfimp::prim {

/// Emits `arith` ops on `index` values, once for each size in a region.
class DimEmitter {
public:
  /// Both are the owner's, and are followed as they change.
  DimEmitter(OpBuilder &builder, const Location &loc)
      : builder(builder), loc(loc) {}

  Value emit(Dim size);
  /// Returns an `i1`.
  Value emit(Cond condition);

  /// What is emitted in a region is forgotten when that ends.
  size_t getMark() const { return emitted.size(); }
  void forgetSince(size_t mark);

private:
  /// The terms and the offset of a size, and the width that it is emitted in.
  using Key = std::tuple<const Polynomial *, int64_t, unsigned>;

  Value emitUndecided(Cond condition);
  Value emitTerms(const Polynomial &polynomial);
  Value emitAtom(const Atom &atom);
  Value emitFloorDiv(Dim lhs, Dim rhs);
  Value emitSelect(Cond condition, Value onTrue, Value onFalse);

  template <typename OpTy>
  Value emitBinary(Dim lhs, Dim rhs);

  OpBuilder &builder;
  const Location &loc;
  llvm::MapVector<Key, Value> emitted;
};

} // namespace mlir::tfimp::prim

#endif // TFIMPORT_LIB_DIALECT_PRIM_BUILDER_DIMEMITTER_H
