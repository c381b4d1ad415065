//===- Polynomial.h - The representation of symbolic sizes ------*- C++ -*-===//

#ifndef TFIMPORT_LIB_DIALECT_PRIM_BUILDER_POLYNOMIAL_H
#define TFIMPORT_LIB_DIALECT_PRIM_BUILDER_POLYNOMIAL_H

#include "TFImport/Dialect/Prim/Builder/Dim.h"

#include "mlir/IR/Value.h"

#include <deque>
#include <map>
#include <vector>

namespace mlir::tfimp::prim {

class DimContext;

/// Inclusive bounds. Sizes are taken not to overflow, so bounds saturate.
struct Bounds {
  int64_t low = std::numeric_limits<int64_t>::min();
  int64_t high = std::numeric_limits<int64_t>::max();

  Bounds operator+(Bounds rhs) const;
  Bounds operator*(Bounds rhs) const;
};

int64_t saturate(__int128 value);

/// What a size depends on.
struct Provenance {
  /// The depth of the innermost region that defines one of its symbols.
  unsigned depth = 0;
  /// Whether one of its symbols is a tensor's element rather than a size.
  bool fromData = false;
  /// How deep its atoms nest, and so how deep emitting it may recurse.
  unsigned nesting = 0;

  void merge(Provenance other) {
    depth = std::max(depth, other.depth);
    fromData |= other.fromData;
    nesting = std::max(nesting, other.nesting);
  }
};

/// An unknown of the polynomials: a symbol, or a function of other sizes.
struct Atom {
  enum class Kind {
    Symbol,
    FloorDiv,
    /// A product that has too many terms to be multiplied out.
    Product,
    Min,
    Max,
    Select,
    Broadcast,
    IsZero,
    AtLeast,
  };

  Kind kind;
  SmallVector<Dim, 2> operands;
  /// The `index` value of a symbol.
  Value value;
  Bounds bounds;
  Provenance provenance;
};

/// Maps products of atoms, as their sorted numbers, to their coefficients.
using Monomial = SmallVector<unsigned, 2>;
using Terms = std::map<Monomial, int64_t>;

/// A sum of terms without a constant, uniqued in its context.
struct Polynomial {
  DimContext *context;
  unsigned number;
  Terms terms;
  Provenance provenance;
  /// Narrowed by assumptions while they hold.
  mutable Bounds bounds;
};

/// Owns the polynomials of one function, and what is assumed of them.
class DimContext {
public:
  Dim getSymbol(Value value, Bounds bounds, Provenance provenance);

  /// `bounds` must hold wherever the atom can be computed.
  Dim getAtom(Atom::Kind kind, ArrayRef<Dim> operands, Bounds bounds);

  /// The empty monomial in `terms` is the constant.
  Dim getDim(Terms terms);

  const Atom &operator[](unsigned number) const { return atoms[number]; }

  /// Records a fact, until `forgetSince` an earlier `getMark`.
  void assume(Cond fact);
  void assumeWithin(Dim dim, Bounds bounds);
  size_t getMark() const { return replacedBounds.size(); }
  void forgetSince(size_t mark);

private:
  Dim addAtom(Atom atom);

  std::deque<Atom> atoms;
  std::map<std::vector<int64_t>, Dim> atomsByKey;
  std::map<Terms, Polynomial> polynomials;
  std::vector<std::pair<const Polynomial *, Bounds>> replacedBounds;
};

/// Returns the terms of `dim`, with its constant under the empty monomial.
Terms getAllTerms(Dim dim);

/// Returns the bounds of `dim` under the current assumptions.
Bounds getBounds(Dim dim);

/// Returns the bounds of `dim` that hold without any assumption.
Bounds getIntrinsicBounds(Dim dim);

Provenance getProvenance(Dim dim);

/// Returns the atom that `dim` is, or null if it is anything more.
const Atom *getAsAtom(Dim dim);

/// Orders sizes the same way in every run.
inline std::pair<int64_t, int64_t> getSortKey(Dim dim) {
  return {dim.isConstant() ? int64_t(-1) : dim.getTerms()->number,
          dim.getOffset()};
}

} // namespace mlir::tfimp::prim

#endif // TFIMPORT_LIB_DIALECT_PRIM_BUILDER_POLYNOMIAL_H
