//===- Patch.h - A state with a few rows changed ----------------*- C++ -*-===//

#ifndef TFIMPORT_LIB_CONVERSION_TFIMPTOPRIM_HANDLES_PATCH_H
#define TFIMPORT_LIB_CONVERSION_TFIMPTOPRIM_HANDLES_PATCH_H

#include "Handles/RowMap.h"
#include "TFImport/Conversion/TFImpToPrim/Expander.h"

namespace mlir::tfimp {

/// Combines `updates` into the rows of a tensor at `indices`, which are valid
/// or -1. A row is what an index into the first `depth` axes selects, and
/// `indices` count them in row-major order.
struct RowUpdate {
  prim::Combiner combiner;
  prim::Tensor indices, updates;
  int64_t depth = 1;
};

/// The value that a state had when the call began, and the rows that the call
/// has written since. Through it, reading and writing a few rows does not need
/// the whole new value.
class Patch {
public:
  /// `base` is what the state called `name` holds. It is not a scalar.
  Patch(StringRef name, prim::Tensor base, bool hasStrings)
      : name(name), base(base), hasStrings(hasStrings), length(base.dim(0)) {}

  StringRef getName() const { return name; }
  bool isEmpty() const { return positions.isNull() && !carried; }
  prim::Tensor getBase() const { return base; }
  int64_t getDepth() const { return depth; }
  /// Whether `take` is any better than a gather from the whole value.
  bool savesWork() const { return hasStrings || !isEmpty(); }

  /// Gives the first axis the size `newLength`, and applies `update`, which
  /// writes all the rows that this adds.
  void apply(const RowUpdate &update, prim::Dim newLength);

  /// Returns a matrix of the rows at the vector `wanted`, as `RowUpdate` counts
  /// them.
  prim::Tensor take(prim::Tensor wanted, int64_t wantedDepth) const;

  /// Returns the last position of each of `keys` in a vector, or -1.
  prim::Tensor find(Expander &b, prim::Tensor keys) const;

  /// Has the runtime write the rows, if the call succeeds.
  void write() const;

  /// Returns the state's whole value.
  prim::Tensor applyToBase() const;

  /// Appends what a branch or a loop carries for this, with rows at `atDepth`,
  /// which is not less than this patch's.
  void pack(int64_t atDepth, prim::TensorList &parts) const;
  /// Returns a patch of the same state from the first of `parts`, and drops
  /// those.
  Patch unpack(int64_t atDepth, ArrayRef<prim::Tensor> &parts) const;

private:
  /// The rows that were written before the last edge of a region.
  struct Carried {
    RowMap rows;
    int64_t depth;
    /// For what may be a table's keys: where each was last written.
    std::optional<RowMap> places;
  };
  Carried makeCarried(int64_t atDepth) const;
  /// Moves those to the front of `positions` and `rows`.
  void spillCarried();

  /// Returns how many rows at `toDepth` one at `fromDepth` has.
  prim::Dim countRows(int64_t fromDepth, int64_t toDepth) const {
    return product(base.shape().slice(fromDepth, toDepth - fromDepth));
  }
  prim::Dim getWidth(int64_t atDepth) const {
    return countRows(atDepth, base.rank());
  }
  /// Cuts the rows into those of a greater depth.
  void deepen(int64_t newDepth);
  prim::Tensor takeFromBase(prim::Tensor wanted) const;

  std::string name;
  prim::Tensor base;
  bool hasStrings;
  prim::Dim length;
  std::optional<Carried> carried;
  /// The rows since then: a vector, and a matrix with a row for each. Later
  /// ones win.
  prim::Tensor positions, rows;
  int64_t depth = 1;
};

/// Returns the name of a state as the runtime takes it.
prim::Tensor getStateName(prim::TensorBuilder &b, StringRef name);

/// Returns the number of each element of `shape`, in row-major order.
prim::Tensor numberElements(prim::TensorBuilder &b, prim::ShapeRef shape);

/// Returns `select(source)`, where `select` picks along the first `depth` axes,
/// and gives zeros for what is outside. If `source` is a large string constant
/// or a patched state, only the rows that it picks are made.
prim::Tensor selectRows(Expander &b, const Binding &source, int64_t depth,
                        function_ref<prim::Tensor(prim::Tensor)> select);

} // namespace mlir::tfimp

#endif // TFIMPORT_LIB_CONVERSION_TFIMPTOPRIM_HANDLES_PATCH_H
