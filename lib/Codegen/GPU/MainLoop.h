//===- MainLoop.h - A block's steps along the depth -------------*- C++ -*-===//

#ifndef TFIMPORT_LIB_CODEGEN_GPU_MAINLOOP_H
#define TFIMPORT_LIB_CODEGEN_GPU_MAINLOOP_H

#include "TileCopier.h"
#include "Tiling.h"
#include "WarpProduct.h"

namespace mlir::tfimp::cuda {

/// The steps of the depth that a block takes.
struct Share {
  Index first, steps;
};

/// Builds the loop in which a block copies the tiles of a product's operands,
/// and multiplies them.
class MainLoop {
public:
  /// `copiers` are for the left operand and the right one.
  MainLoop(KernelBuilder &b, const ProductSizes &sizes, const Tiling &tiling,
           MutableArrayRef<TileCopier> copiers, Share share)
      : b(b), sizes(sizes), tiling(tiling), copiers(copiers),
        share(std::move(share)) {}

  ThreadSums emit() {
    return sizes.usesWarpgroups ? multiplyInWarpgroups() : multiplyInWarps();
  }

private:
  Index getSlot(const Index &step);
  void startCopies(const Index &step, const Index &slot);
  ThreadSums multiplyInWarps();
  ThreadSums multiplyInWarpgroups();

  KernelBuilder &b;
  const ProductSizes &sizes;
  const Tiling &tiling;
  MutableArrayRef<TileCopier> copiers;
  Share share;
};

} // namespace mlir::tfimp::cuda

#endif // TFIMPORT_LIB_CODEGEN_GPU_MAINLOOP_H
