//===- TileCopier.h - From global memory to a shared tile -------*- C++ -*-===//

#ifndef TFIMPORT_LIB_CODEGEN_GPU_TILECOPIER_H
#define TFIMPORT_LIB_CODEGEN_GPU_TILECOPIER_H

#include "SharedTile.h"

namespace mlir::tfimp::cuda {

/// Loops that are numbered together, in row-major order.
struct LoopGroup {
  LoopGroup(KernelBuilder &b, ArrayRef<Index> loopSizes,
            ArrayRef<unsigned> members);

  /// Sets these loops of `iteration` to the start of the run with this
  /// `number`. A run is `run` iterations of the last loop.
  void set(KernelBuilder &b, Indices &iteration, const Index &number,
           int64_t run = 1) const;

  SmallVector<unsigned> loops;
  Indices sizes;
  Index count;
};

/// An operand of a product, as a matrix of lines by depth.
struct Factor {
  OpOperand *operand;
  /// The loops that the groups refer to.
  Indices loopSizes;
  LoopGroup lines, depth;
  /// Turns an iteration of those into one of the operand's op, if they differ.
  std::function<Indices(const Indices &)> translate;
  /// If not, the tile keeps the order that the operand has in global memory.
  bool wantsDepthInner = false;
};

/// Builds a thread's part of the copies of a factor. Lines past the end are
/// zeros or repeat the last one, and the depth past its end is zeros.
class TileCopier {
public:
  /// Decides the order of a tile like `shape`, and allocates `slots` of them.
  TileCopier(Kernel &kernel, Factor factor, const SharedTile &shape,
             int64_t slots, int64_t threads);

  const SharedTile &getTile() const { return tile; }
  bool usesAsyncCopies() const { return isAsync; }
  int64_t getRunBytes() const { return runSize * tile.getElementBytes(); }

  /// Chooses the lines to copy. `batch` gives the loops of neither group.
  void aim(const Indices &batch, const Index &line);
  /// Copies one step of the depth. It is complete after the wait for the
  /// current group of `cp.async`, and a barrier.
  void copy(const Index &step, const Index &slot);

  /// Rounds what the thread has copied to TF32, once it has waited for that.
  void roundInPlace(const Index &slot);

  /// Tells whether a copy can be made in the two halves below, so that other
  /// work can hide the time that its loads take.
  bool canFetch() const;
  Values fetch(const Index &step);
  void store(ValueRange runs, const Index &slot);

private:
  /// A few neighbouring elements, which a thread moves at once.
  struct Run {
    /// Its place in the tile.
    Index line, at;
    /// False for a thread that is left over in the last pass.
    Value isNeeded;
  };

  Indices translate(const Indices &loops) const;
  std::optional<Source> findSource(const Indices &loops);
  Indices spreadLanes(const LoopGroup &along);
  std::optional<Index> findRunStart(const LoopGroup &along, int64_t lanes);
  bool isStoredAlong(const LoopGroup &group);
  void chooseRunSize();

  int64_t countPasses() const;
  Run locateRun(const Index &pass);
  Indices locateLine(const Run &run);
  Indices locate(const Run &run, const Index &step);
  bool isSmall();
  Value isWithinLines(const Run &run);
  Value isWithinDepth(const Run &run, const Index &step);
  void startCopy(const Run &run, const Index &step, const Index &slot);
  Value fetchRun(const Run &run, const Index &step);
  void storeRun(Value elements, const Run &run, const Index &slot);

  Kernel &kernel;
  KernelBuilder &b;
  Factor factor;
  SharedTile tile;
  int64_t threads;
  int64_t runSize = 1;
  /// Whether `cp.async` moves the runs, or they go through registers.
  bool isAsync = false;

  Indices iteration;
  Index firstLine;
};

} // namespace mlir::tfimp::cuda

#endif // TFIMPORT_LIB_CODEGEN_GPU_TILECOPIER_H
