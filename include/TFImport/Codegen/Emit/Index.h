//===- Index.h - Symbolic index arithmetic ----------------------*- C++ -*-===//
//
// Indices stay linear combinations until an op needs their value. That shows
// how the lanes of a vector lie in memory, removes bounds checks that always
// hold, and lets the divisions of a reshape cancel when the address is formed.
//
//===----------------------------------------------------------------------===//

#ifndef TFIMPORT_CODEGEN_EMIT_INDEX_H
#define TFIMPORT_CODEGEN_EMIT_INDEX_H

#include "mlir/IR/Builders.h"

#include <map>

namespace mlir::tfimp {

/// A constant plus multiples of atoms, which are values that an `IndexBuilder`
/// has numbered. Arithmetic wraps.
class Index {
public:
  struct Term {
    unsigned atom;
    int64_t factor;
    auto operator<=>(const Term &) const = default;
  };

  Index(int64_t constant = 0) : constant(constant) {}
  explicit Index(Term term) : terms{term} {}

  std::optional<int64_t> getConstant() const {
    return terms.empty() ? std::optional(constant) : std::nullopt;
  }
  /// Returns the largest number known to divide the index, or 0 if it is 0.
  uint64_t getDivisor() const;

  friend Index operator+(const Index &lhs, const Index &rhs);
  friend Index operator*(const Index &lhs, int64_t rhs);
  friend Index operator-(const Index &lhs, const Index &rhs) {
    return lhs + rhs * -1;
  }
  auto operator<=>(const Index &) const = default;

  int64_t constant = 0;
  /// In the order of their atoms, which puts those of outer loops first.
  std::vector<Term> terms;
};

using Indices = SmallVector<Index, 4>;

/// Returns the elements of `values` at `positions`.
inline Indices pick(ArrayRef<Index> values, ArrayRef<unsigned> positions) {
  return llvm::map_to_vector<4>(positions,
                                [&](unsigned at) { return values[at]; });
}

/// Sets the elements of `target` at `positions`.
inline void place(Indices &target, ArrayRef<unsigned> positions,
                  ArrayRef<Index> values) {
  for (auto [at, value] : llvm::zip_equal(positions, values))
    target[at] = value;
}

/// Drops the axes of size 1 from the end.
ArrayRef<Index> trimUnitAxes(ArrayRef<Index> sizes);

/// Returns the size of the inner axis, or 1 if there is none.
Index getInnerSize(ArrayRef<Index> sizes);

/// Inclusive bounds.
struct Interval {
  int64_t min = INT64_MIN;
  int64_t max = INT64_MAX;
};

/// The bounds of a dynamic size.
inline constexpr Interval kAnySize = {0, int64_t(1) << 48};

/// How an index differs between the lanes of a vector.
struct LaneLayout {
  /// The index in the first lane.
  Index first;
  /// The step from each lane to the next.
  Index stride;
};

/// Builds index arithmetic, for all the lanes of a vector at once. It appends
/// to blocks, and reuses what it has built in the enclosing ones.
class IndexBuilder : public ImplicitLocOpBuilder {
public:
  using ImplicitLocOpBuilder::ImplicitLocOpBuilder;

  int64_t getNumLanes() const { return numLanes; }
  /// Returns each lane's own number.
  Index getLane() const;
  /// Returns a vector with a `type` for each lane, or `type` if there is one.
  Type getVaryingType(Type type) const;
  /// Repeats a scalar in each lane.
  Value vary(Value value);

  /// Wraps an `index` or `i64`, or a vector of them.
  Index getIndex(OpFoldResult value, Interval bounds = {});
  /// Returns an `index`, or a vector of them if the lanes differ.
  Value materialize(const Index &index);

  Interval getBounds(const Index &index) const;
  /// Returns nothing if the lanes are not evenly spaced.
  std::optional<LaneLayout> getLaneLayout(const Index &index);

  Index mul(const Index &lhs, const Index &rhs);
  Index product(ArrayRef<Index> factors);
  /// The divisor must be positive.
  Index floorDiv(const Index &index, const Index &divisor);
  Index ceilDiv(const Index &index, const Index &divisor) {
    return floorDiv(index + divisor - 1, divisor);
  }
  Index min(const Index &lhs, const Index &rhs);
  Index max(const Index &lhs, const Index &rhs);
  Index evaluate(AffineExpr expr, ArrayRef<Index> dims);
  Value getBool(bool value);
  /// Returns whether `0 <= index < size`, as an `i1` or a vector of them.
  Value isInRange(const Index &index, const Index &size);

  /// Convert between indices and the row-major offset.
  Index linearize(ArrayRef<Index> indices, ArrayRef<Index> sizes);
  Indices delinearize(Index offset, ArrayRef<Index> sizes);

protected:
  /// Tells whether what was built in `region` can be used here.
  bool isVisible(Region *region) const {
    return region->isAncestor(getInsertionBlock()->getParent());
  }

  int64_t numLanes = 1;
  /// Whether to compute in 32 bits where the bounds allow it.
  bool narrowsIndices = false;

private:
  struct Atom {
    /// Null for the first atom, which is the lane's number.
    Value value;
    Interval bounds;
    /// Set if the atom is the lane's number times this.
    std::optional<Index> laneStride;
  };
  enum class Operator { Value, Add, Mul, Div, Min, Max, InRange };

  bool isUniform(const Index &index) const;
  bool canNarrow(Operator op, const Index &lhs, const Index &rhs) const;
  Value getOrBuild(Operator op, const Index &lhs, const Index &rhs,
                   function_ref<Value()> build);
  Value apply(Operator op, const Index &lhs, const Index &rhs,
              function_ref<Value(Value, Value)> build);
  Index divideRest(const Index &rest, const Index &divisor);

  std::vector<Atom> atoms{1};
  DenseMap<Value, unsigned> atomOf;
  std::map<std::tuple<Operator, int64_t, Index, Index>, Value> built;
};

} // namespace mlir::tfimp

#endif // TFIMPORT_CODEGEN_EMIT_INDEX_H
