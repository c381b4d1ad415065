//===- WarpgroupProduct.h - A product on Hopper's tensor cores --*- C++ -*-===//
//
// Four warps form a warpgroup, whose `wgmma` multiplies 64 rows by up to 256
// columns. Unlike `mma.sync`, it reads both operands from shared memory by
// itself, and runs while the threads go on.
//
//===----------------------------------------------------------------------===//

#ifndef TFIMPORT_LIB_CODEGEN_GPU_WARPGROUPPRODUCT_H
#define TFIMPORT_LIB_CODEGEN_GPU_WARPGROUPPRODUCT_H

#include "WarpProduct.h"

namespace mlir::tfimp::cuda {

/// Builds a warpgroup's part of a block's product: 64 whole rows of its tile.
class WarpgroupProduct {
public:
  /// The tiles must be swizzled.
  WarpgroupProduct(KernelBuilder &b, const SharedTile &lhs,
                   const SharedTile &rhs);

  /// Returns a zero for each of the thread's registers of sums.
  Values getZeros() const;
  /// Lets `wgmma` see what the thread has written to shared memory. The other
  /// threads' instructions also need a barrier after this.
  void publishTiles();
  /// Starts to add the product of the tiles in `slot` to `registers`.
  Values start(const Index &slot, ValueRange registers);
  /// Waits for all but the last products that have been started.
  void await(int64_t productsLeft);
  /// Returns the sums that `registers` hold once all products are done.
  ThreadSums getSums(ValueRange registers);

private:
  Value describe(const SharedTile &tile, const Index &slot, const Index &line,
                 int64_t at);

  KernelBuilder &b;
  SharedTile lhs, rhs;
  Index firstRow;
};

} // namespace mlir::tfimp::cuda

#endif // TFIMPORT_LIB_CODEGEN_GPU_WARPGROUPPRODUCT_H
