//===- WarpProduct.h - Multiplying tiles in shared memory -------*- C++ -*-===//
//
// The warps of a block form a grid over its tile of the result. Each multiplies
// a strip of the left operand's rows by a strip of the right one's columns,
// either with multiply-adds or on tensor cores. The sums stay in registers: a
// thread has a vector of them for each of its rows.
//
//===----------------------------------------------------------------------===//

#ifndef TFIMPORT_LIB_CODEGEN_GPU_WARPPRODUCT_H
#define TFIMPORT_LIB_CODEGEN_GPU_WARPPRODUCT_H

#include "SharedTile.h"

namespace mlir::tfimp::cuda {

/// Tensor cores take this many lines at once.
inline constexpr int64_t kFragmentLines = 16;

/// What a thread has of a block's tile of sums.
struct ThreadSums {
  /// Stores them at their places in the row-major tile.
  void store(KernelBuilder &b, Value buffer, int64_t stride) const;

  Indices rows, columns;
  /// For each of the rows, its sum in each of the columns.
  Values vectors;
};

/// Builds a warp's part of a block's product.
class WarpProduct {
public:
  struct Plan {
    SharedTile lhs, rhs;
    /// What a warp makes.
    int64_t rows, columns;
    bool usesTensorCores;
    /// Whether the sums are for another product's `multiplyResult`.
    bool feedsProduct = false;
  };
  /// Is called once a warp has read all of a slot. It returns the next slot,
  /// when that can be read.
  using Advance = function_ref<Index()>;

  static std::unique_ptr<WarpProduct> create(KernelBuilder &b,
                                             const Plan &plan);
  virtual ~WarpProduct() = default;

  /// Where the thread's sums are in the block's tile.
  ArrayRef<Index> getRows() const { return rows; }
  ArrayRef<Index> getColumns() const { return columns; }
  /// Returns how many neighbouring threads share each row.
  virtual int64_t getThreadsPerRow() const = 0;
  Values getZeros() const;

  /// Loads what `multiply` needs first of a slot.
  virtual Values loadAhead(const Index &slot) = 0;
  /// Adds the product of the tiles in `slot` to `sums`. With `advance`, it
  /// replaces `ahead` with that of the next slot before it is done.
  virtual Values multiply(const Index &slot, ValueRange sums, Values &ahead,
                          Advance advance) = 0;
  /// Does the same for tiles that have one slot.
  Values multiplyOnce(ValueRange sums);
  /// Likewise, but the left operand is `lhs`, which the threads hold as they do
  /// the sums of `source`. A warp must have whole rows of that.
  virtual Values multiplyResult(const WarpProduct &source, ValueRange lhs,
                                ValueRange sums) = 0;

  ThreadSums getSums(ValueRange sums) const { return {rows, columns, sums}; }

protected:
  /// The lines of a shared tile that a warp multiplies.
  struct Strip {
    SharedTile tile;
    Index first;
    int64_t lines;
  };

  WarpProduct(KernelBuilder &b, const Plan &plan);

  KernelBuilder &b;
  /// The number of the thread in its warp.
  Index thread;
  Strip left, right;
  Indices rows, columns;
};

std::unique_ptr<WarpProduct> createScalarProduct(KernelBuilder &b,
                                                 const WarpProduct::Plan &plan);
std::unique_ptr<WarpProduct> createTensorProduct(KernelBuilder &b,
                                                 const WarpProduct::Plan &plan);

} // namespace mlir::tfimp::cuda

#endif // TFIMPORT_LIB_CODEGEN_GPU_WARPPRODUCT_H
