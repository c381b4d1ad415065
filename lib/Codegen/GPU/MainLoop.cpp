//===- MainLoop.cpp - A block's steps along the depth ---------------------===//
//
// The tiles in shared memory are a ring: one is multiplied while the others
// fill.
//
//   start to copy the first steps
//   for each step:
//     add its product to the sums, which are in registers
//     once its tiles are read, wait for the next step, and copy a later one
//
//===----------------------------------------------------------------------===//

#include "MainLoop.h"
#include "WarpgroupProduct.h"

#include "mlir/Dialect/LLVMIR/LLVMAttrs.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

using namespace mlir;
using namespace mlir::tfimp;
using namespace mlir::tfimp::cuda;

/// Keeps the driver from unrolling the loop that gives `result`, if one does.
static void keepRolled(Value result) {
  auto loop = result.getDefiningOp<scf::ForOp>();
  if (!loop)
    return;
  MLIRContext *context = loop.getContext();
  auto unroll = LLVM::LoopUnrollAttr::get(
      context, /*disable=*/BoolAttr::get(context, true), {}, {}, {}, {}, {},
      {});
  loop->setAttr("loop_annotation", LLVM::LoopAnnotationAttr::get(
                                       context, {}, {}, {}, unroll, {}, {}, {},
                                       {}, {}, {}, {}, {}, {}, {}, {}));
}

/// Returns the slot of the ring that a step takes. Unlike `mod`, this stays one
/// instruction whatever LLVM multiplies it by.
Index MainLoop::getSlot(const Index &step) {
  Value number = b.materialize(step);
  Value slot =
      b.createOrFold<arith::RemUIOp>(number, b.materialize(tiling.buffers));
  return b.getIndex(getAsOpFoldResult(slot), {0, tiling.buffers - 1});
}

/// Each step is one group of copies, even if it is past the end and has none.
void MainLoop::startCopies(const Index &step, const Index &slot) {
  b.when(b.isInRange(step, share.steps), [&] {
    for (TileCopier &copier : copiers)
      copier.copy(share.first + step, slot);
  });
  b.commitCopies();
}

ThreadSums MainLoop::multiplyInWarps() {
  std::unique_ptr<WarpProduct> warp = WarpProduct::create(
      b, {copiers[0].getTile(), copiers[1].getTile(), tiling.warpRows,
          tiling.warpColumns, sizes.usesTensorCores});
  const auto &[first, steps] = share;
  int64_t slots = tiling.buffers;
  b.repeat(slots, [&](const Index &step) { startCopies(step, /*slot=*/step); });
  b.awaitCopies(/*groupsLeft=*/slots - 1);

  Values carried = warp->getZeros();
  size_t numSums = carried.size();
  carried.append(warp->loadAhead(/*slot=*/0));
  // `refillers` give the step's slot to a later one.
  auto multiplyStep = [&](const Index &step, ValueRange current,
                          MutableArrayRef<TileCopier> refillers) {
    Index slot = getSlot(step), later = first + step + slots;
    // What goes through registers is loaded first, and stored last.
    auto fetched = llvm::map_to_vector(refillers, [&](TileCopier &copier) {
      return copier.canFetch() ? copier.fetch(later) : Values();
    });
    Values ahead = current.drop_front(numSums);
    Values next = warp->multiply(slot, current.take_front(numSums), ahead, [&] {
      // The barrier also frees this step's slot.
      b.awaitCopies(/*groupsLeft=*/slots - 2);
      for (TileCopier &copier : refillers)
        if (!copier.canFetch())
          copier.copy(later, slot);
      b.commitCopies();
      return getSlot(step + 1);
    });
    for (auto [copier, runs] : llvm::zip_equal(refillers, fetched))
      copier.store(runs, slot);
    next.append(ahead);
    return next;
  };
  // The last steps have a loop of their own, so the main one needs no branch.
  Index mainSteps = b.max(steps - slots, 0);
  carried =
      b.repeat(mainSteps, carried, [&](const Index &step, ValueRange now) {
        return multiplyStep(step, now, copiers);
      });
  carried = b.repeat(b.min(steps, slots), carried,
                     [&](const Index &step, ValueRange now) {
                       return multiplyStep(mainSteps + step, now, {});
                     });
  keepRolled(carried.front());
  carried.truncate(numSums);
  return warp->getSums(carried);
}

/// On Hopper, a product runs while the threads go on to start the next copies.
ThreadSums MainLoop::multiplyInWarpgroups() {
  WarpgroupProduct group(b, copiers[0].getTile(), copiers[1].getTile());
  int64_t ahead = tiling.countStepsAhead(sizes);
  int64_t running = tiling.overlapsProducts(sizes) ? 1 : 0;
  b.repeat(ahead, [&](const Index &step) { startCopies(step, /*slot=*/step); });
  auto multiplyStep = [&](const Index &step, ValueRange sums) {
    Index slot = getSlot(step);
    b.awaitOwnCopies(/*groupsLeft=*/ahead - 1);
    for (TileCopier &copier : copiers)
      if (copier.getTile().needsRounding)
        copier.roundInPlace(slot);
    group.publishTiles();
    b.barrier();
    Values next = group.start(slot, sums);
    startCopies(step + ahead, getSlot(step + ahead));
    group.await(/*productsLeft=*/running);
    return next;
  };
  Values sums = b.repeat(share.steps, group.getZeros(), multiplyStep);
  keepRolled(sums.front());
  group.await(/*productsLeft=*/0);
  return group.getSums(sums);
}
