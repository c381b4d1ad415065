//===- ProductLoops.h - The loops of a contraction --------------*- C++ -*-===//

#ifndef TFIMPORT_LIB_CODEGEN_CPU_SCHEDULES_PRODUCTLOOPS_H
#define TFIMPORT_LIB_CODEGEN_CPU_SCHEDULES_PRODUCTLOOPS_H

#include "../Microkernels/RegisterTile.h"
#include "Schedules.h"

namespace mlir::tfimp::cpu {

/// Returns the size of the fewest even parts of `total` that are within
/// `limit`.
int64_t splitEvenly(const Index &total, int64_t limit);

/// Returns the heights of the strips that cover `numRows`: that of a register
/// tile, and then those for the rows that are left over.
SmallVector<int64_t> listStripHeights(const Index &numRows, int64_t tileRows);

/// Returns the right operand of `form` if it is packed weights whose panels can
/// be read directly, or else null.
kernel::UnpackOp findPackedWeights(Kernel &kernel, const Contraction &form);

/// Returns the packed weights that the right operand of `form` is widened from,
/// or null.
kernel::UnpackOp findDecodedWeights(const Contraction &form);

/// A cache block of the depth. The depth is split into its innermost loops,
/// whose elements are neighbours in the left operand, and all the others.
struct Slab {
  Span outer, inner;
};

/// A contraction as rows, columns and depth, and the iteration being emitted.
class ProductLoops {
public:
  /// Has the register tile that should be fastest, if there is any.
  static std::optional<ProductLoops> choose(Kernel &kernel,
                                            const Contraction &form);
  /// Has the register tile of `schedule`, or refuses that.
  static FailureOr<ProductLoops> of(Kernel &kernel, const Contraction &form,
                                    ContractionSchedule schedule);

  /// Tells whether the depth is known to be at most `size`.
  bool fitsDepth(int64_t size) {
    return b.getBounds(b.mul(outerSize, innerSize)).max <= size;
  }

  int64_t getPanelWidth() const { return panelParts * tile.getWidth(); }

  Index getSize(ArrayRef<unsigned> group) {
    return b.product(pick(loopSizes, group));
  }
  /// Sets the loops of `group` from their row-major number.
  void setLoops(ArrayRef<unsigned> group, const Index &number) {
    place(loops, group, b.delinearize(number, pick(loopSizes, group)));
  }
  /// Returns the iterations of `count` consecutive rows.
  SmallVector<Indices> listRows(const Index &first, int64_t count);

  /// Returns the position in the result, with the columns as one axis.
  Position locate(const Index &row, const Index &column);

  /// Has the tasks of a block of `rows` fetch the part of the left operand that
  /// the next block reads, if the operand is too large to be in cache. This
  /// task has the panels of `group`.
  void fetchNextBlock(ContractionSchedule schedule, const Span &rows,
                      const Index &group);

  /// Returns the group of the left operand in the row of `iteration`. A step is
  /// its elements of the inner depth, which only in the last are not a group.
  Value readLhs(Indices iteration, const Span &step);
  /// Returns a group of the elements that `read` gives. The last may be loaded
  /// with the elements before it, if it `mayLookBack`.
  Value readGroup(const Span &step, function_ref<Value(const Index &)> read,
                  bool mayLookBack);
  /// Returns the groups of the right operand in the current columns, as a panel
  /// holds them.
  Value readRhs(const Span &step);
  /// Loads a register of groups from packed weights or from a copied panel.
  Value loadGroups(Value buffer, const Index &offset);

  /// Has `packSlab` see only so many columns, which are `stride` apart.
  void viewColumns(const Span &columns, const Index &stride);
  /// Copies a slab of one panel of the right operand to `buffer`, from `start`
  /// on. Each outer step of the slab takes `innerSteps` rows there.
  void packSlab(const Slab &slab, const Span &columns, int64_t innerSteps,
                Value buffer, const Index &start = 0);

  Kernel &kernel;
  KernelBuilder &b;
  Contraction form;
  /// The weights in panels, and their `pairs`. Either may be null.
  Value packed, pairs;
  /// Whether the right operand is computed from panels of narrow weights.
  bool decodesPanels = false;
  ProductTypes types;
  RegisterTile tile;
  /// How many register tiles lie side by side in a panel of `packed`.
  int64_t panelParts = 1;
  Indices loopSizes, loops;
  SmallVector<unsigned> outerDepth, innerDepth;
  Index numRows, numColumns, outerSize, innerSize;

private:
  ProductLoops(Kernel &kernel, const Contraction &form,
               const RegisterTile &tile);

  void splitDepth(std::optional<int64_t> run);
  void setColumn(const Index &column) {
    setLoops(form.columns, firstColumn + b.mul(column, columnStride));
  }
  void packStep(const Span &step, const Span &columns, Value buffer,
                const Index &offset);
  void packTransposedSteps(const Index &first, const Span &columns,
                           Value buffer, const Index &offset);

  Index firstColumn = 0, columnStride = 1;
};

/// Returns the schedule with the cache blocks that suit `product`. `blockM` is
/// given if the product is a stage, whose reader decides on the rows.
ContractionSchedule chooseBlocks(ProductLoops &product,
                                 std::optional<int64_t> blockM = std::nullopt);

/// Emits one cache block of the rows, on the current thread.
void emitProductRows(const ProductLoops &product, ContractionSchedule schedule,
                     const Span &rows);

} // namespace mlir::tfimp::cpu

#endif // TFIMPORT_LIB_CODEGEN_CPU_SCHEDULES_PRODUCTLOOPS_H
