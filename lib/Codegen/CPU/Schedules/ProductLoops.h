//===- ProductLoops.h - The loops of a contraction --------------*- C++ -*-===//

#ifndef TFIMPORT_LIB_CODEGEN_CPU_SCHEDULES_PRODUCTLOOPS_H
#define TFIMPORT_LIB_CODEGEN_CPU_SCHEDULES_PRODUCTLOOPS_H

#include "../Microkernels/Tiling.h"
#include "Schedules.h"

namespace mlir::tfimp::cpu {

/// The part of the depth that a task handles at once. The depth is split into
/// its innermost loops, and all the others.
struct Slab {
  Span outer, inner;
};

/// A contraction as rows, columns and depth, and the iteration being emitted.
class ProductLoops {
public:
  ProductLoops(Kernel &kernel, const Contraction &form);

  Index getSize(ArrayRef<unsigned> group) {
    return b.product(pick(loopSizes, group));
  }
  /// Sets the loops of `group` from their row-major number.
  void setLoops(ArrayRef<unsigned> group, const Index &number) {
    place(loops, group, b.delinearize(number, pick(loopSizes, group)));
  }
  /// Returns the iterations of `count` consecutive rows.
  SmallVector<Indices> listRows(const Index &first, int64_t count);
  /// Converts a factor to the type of the sums.
  Value widen(Value factor);

  /// Returns the position in the result, with the columns as one axis.
  Position locate(const Index &row, const Index &column);

  /// Copies a slab of one panel of the right operand to `buffer`. Each outer
  /// step of the slab takes `innerSteps` rows there.
  void packSlab(const Slab &slab, const Span &columns, int64_t innerSteps,
                Value buffer);

  Kernel &kernel;
  KernelBuilder &b;
  Contraction form;
  /// The weights in panels, or null.
  Value packed;
  /// The type of the sums.
  Type type;
  RegisterTile tile;
  Indices loopSizes, loops;
  SmallVector<unsigned> outerDepth, innerDepth;
  Index numRows, numColumns, outerSize, innerSize;

private:
  void packStep(const Span &columns, Value buffer, const Index &offset);
  void packTransposedSteps(const Index &first, const Span &columns,
                           Value buffer, const Index &offset);
};

/// Emits a block of the rows, on the current thread. All but the last block
/// hold whole register tiles, and none more than `maxRows`.
void emitProductRows(const ProductLoops &product, const Span &rows,
                     int64_t maxRows);

} // namespace mlir::tfimp::cpu

#endif // TFIMPORT_LIB_CODEGEN_CPU_SCHEDULES_PRODUCTLOOPS_H
