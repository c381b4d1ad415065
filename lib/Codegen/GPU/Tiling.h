//===- Tiling.h - The tiles of matrix products ------------------*- C++ -*-===//

#ifndef TFIMPORT_LIB_CODEGEN_GPU_TILING_H
#define TFIMPORT_LIB_CODEGEN_GPU_TILING_H

#include "Device.h"

namespace mlir::tfimp::cuda {

/// A product with fewer rows, columns or depth is better off as a reduction.
inline bool isWorthTiles(double rows, double columns, double depth) {
  return rows >= 8 && columns >= 8 && depth >= 4;
}

/// A batch of matrix products. Dynamic sizes are estimates.
struct ProductSizes {
  double batch, rows, columns, depth;
  int64_t elementBytes;
  bool usesTensorCores;
  /// Whether the sizes are sure enough to fix a split of the depth.
  bool isStatic;
  /// About how many instructions the kernel takes for a result, but for its
  /// sum.
  int64_t cost;
  /// Whether no operand has to go through registers.
  bool areCopiesAsync = true;
  /// Whether the tiles are for Hopper's `wgmma`.
  bool usesWarpgroups = false;

  /// Returns how much of the depth of each row and column a step takes.
  int64_t getStepBytes() const { return usesWarpgroups ? kSwizzleBytes : 64; }
  /// Sums are `f32` at least.
  int64_t getSumBytes() const { return elementBytes > 4 ? elementBytes : 4; }
};

/// How a product is divided among blocks and warps.
struct Tiling {
  static constexpr int64_t kMaxSplits = 32;

  /// Returns the tiling with the fewest estimated cycles. Unless it is for
  /// warpgroups, it gives each multiprocessor a block if any tiling does.
  static Tiling choose(const ProductSizes &sizes);
  /// Returns about how long an H100 takes.
  double estimateCycles(const ProductSizes &sizes) const;

  /// Tells whether the emitter has code for such tiles, of that type.
  bool isListed(const ProductSizes &sizes) const;
  /// Tells whether each split gets enough of the depth, and their sums fit.
  bool canSplit(const ProductSizes &sizes) const;

  double countBlocks(const ProductSizes &sizes) const;
  /// Returns how many steps of the depth one block takes.
  double countSteps(const ProductSizes &sizes) const;
  /// Tells whether a warpgroup leaves a product running over the barrier. That
  /// keeps the tensor cores busy, but its buffer cannot be filled meanwhile.
  bool overlapsProducts(const ProductSizes &sizes) const;
  /// Returns how many steps are being copied while one is multiplied.
  int64_t countStepsAhead(const ProductSizes &sizes) const;
  /// Returns the size of the sums that the splits leave for the second launch.
  double getPartialBytes(const ProductSizes &sizes) const;
  int64_t getMaxBuffers(const ProductSizes &sizes) const;
  int64_t getNumWarps() const {
    return rows / warpRows * (columns / warpColumns);
  }
  int64_t getNumThreads() const { return getNumWarps() * kWarpThreads; }

  /// What a block makes, and what a warp makes.
  int64_t rows, columns, warpRows, warpColumns;
  /// How many blocks share the depth of a tile.
  int64_t splits = 1;
  /// How many steps are in shared memory, or on their way there.
  int64_t buffers = 1;
};

} // namespace mlir::tfimp::cuda

#endif // TFIMPORT_LIB_CODEGEN_GPU_TILING_H
