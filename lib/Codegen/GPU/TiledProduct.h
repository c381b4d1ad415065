//===- TiledProduct.h - A block's tile of a product -------------*- C++ -*-===//

#ifndef TFIMPORT_LIB_CODEGEN_GPU_TILEDPRODUCT_H
#define TFIMPORT_LIB_CODEGEN_GPU_TILEDPRODUCT_H

#include "TFImport/Codegen/Analysis/LinalgForms.h"
#include "TileCopier.h"
#include "WarpProduct.h"

namespace mlir::tfimp::cuda {

/// Returns the type that the operands of `form` have in shared memory: their
/// own if tensor cores take that, and otherwise that of the sums.
Type getTileType(const Contraction &form);

/// Tells whether tensor cores can multiply tiles of `type`, and may.
bool usesTensorCores(Type type, bool allowTF32);

/// Reports it if a schedule asks for the wrong kind of product for `type`.
LogicalResult verifyTensorCores(const KernelBody &body, Type type,
                                bool areUsed);

/// Describes a tile of an operand of `form`.
SharedTile describeTile(const Contraction &form, OpOperand *operand,
                        int64_t lines, int64_t depth, bool usesTensorCores);

/// The product that gives a kernel its result, of which each block makes a
/// tile.
class TiledProduct {
public:
  TiledProduct(Kernel &kernel, const Contraction &form);

  /// Returns a guess at a group's size, if that is unknown.
  static double estimateSize(const LoopGroup &group);

  /// Returns how many batches there are, and tiles along the rows and columns.
  Indices countTiles(int64_t tileRows, int64_t tileColumns) const;
  /// Launches a block for each tile, `repeats` times over. `body` is told which
  /// time, and finds the tile in the members below.
  void launch(int64_t tileRows, int64_t tileColumns, const Index &repeats,
              int64_t blockThreads, function_ref<void(const Index &)> body);

  /// A thread's sums are scattered over the tile. This puts them in shared
  /// memory, in the place of all else.
  void shareSums(const ThreadSums &sums);
  /// Runs the epilogue on them, and writes the result.
  void finishSums();
  /// Writes them as they are to `buffer`, as a tensor that begins at `start`.
  void storeSums(Value buffer, const Index &start);

  Kernel &kernel;
  Contraction form;
  OpResult reduced;
  Indices loopSizes;
  LoopGroup batch, rows, columns, depth;

  /// The block's tile. Of the iteration, only the batch is set.
  Indices iteration;
  Index firstRow, firstColumn;

private:
  /// Visits the shared sums in vectors along the rows. What `compute` makes of
  /// one is given to `write`.
  void forEachSum(function_ref<Value(Value, const Position &)> compute,
                  function_ref<void(Value, const Position &)> write);

  KernelBuilder &b;
  int64_t height = 0, width = 0, threads = 0;
  Value sharedSums;
};

} // namespace mlir::tfimp::cuda

#endif // TFIMPORT_LIB_CODEGEN_GPU_TILEDPRODUCT_H
