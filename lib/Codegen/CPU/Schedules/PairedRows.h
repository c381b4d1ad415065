//===- PairedRows.h - A product by Winograd's inner product -----*- C++ -*-===//
//
// Runtime/PairedWeights.h explains the method. It adds elements of a row to
// weights, so the two must be of one size. A block of rows is therefore copied
// to scratch, each times a power of two, and measured on the way.
//
//===----------------------------------------------------------------------===//

#ifndef TFIMPORT_LIB_CODEGEN_CPU_SCHEDULES_PAIREDROWS_H
#define TFIMPORT_LIB_CODEGEN_CPU_SCHEDULES_PAIREDROWS_H

#include "ProductLoops.h"

namespace mlir::tfimp::cpu {

/// A register tile: a static number of rows, and a panel among all the batch's.
struct PairedTile {
  Span rows;
  Index panel;
};

class PairedRows {
public:
  /// Allocates scratch for a block of `maxRows`.
  PairedRows(ProductLoops &product, int64_t maxRows);

  /// Makes `rows` the block.
  void setBlock(const Span &rows) { block = rows; }
  /// Fills the scratch from the block of the matrix `batch`.
  void scale(const Index &batch);

  /// Tells whether a tile of so many rows is limited by its arithmetic.
  static bool paysFor(int64_t numRows) { return numRows > 3; }
  /// Returns whether pairs round about as little as plain steps would.
  Value isSafe(const PairedTile &tile);

  /// Returns the sums of one of `numSlabs` parts of the depth. They add up to
  /// the product, but only all together. `prefetch` is told of each few steps.
  Values multiply(const PairedTile &tile, const Index &slab, int64_t numSlabs,
                  function_ref<void(const Index &, int64_t)> prefetch);

private:
  /// What is kept of each row.
  enum Fact : int64_t { Scale, InverseScale, Correction, Density, NumFacts };
  Index locate(Fact fact, const Index &row) const {
    return fact * factStride + row;
  }
  Value load(Value buffer, const Index &offset) {
    return b.load(buffer, offset, b.getF32Type());
  }
  /// Loads from the `pairs` of a panel.
  Value loadPairs(const Index &panel, const Index &offset);

  void copyRow(const Index &row, Value target);
  void scaleRow(const Index &row);
  Values loadWeights(const PairedTile &tile, const Index &step);
  Value loadElement(const PairedTile &tile, int64_t row, const Index &step);
  Values multiplyThree(const PairedTile &tile, const Index &step,
                       bool isNegated, ValueRange sums);

  ProductLoops &product;
  KernelBuilder &b;
  int64_t depth, rowStride, factStride;
  Value copies, facts;
  Span block;
};

} // namespace mlir::tfimp::cpu

#endif // TFIMPORT_LIB_CODEGEN_CPU_SCHEDULES_PAIREDROWS_H
