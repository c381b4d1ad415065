//===- Contraction.cpp - Matrix products and convolutions -----------------===//
//
// A block makes one tile of the result:
//
//   start to copy the first steps of the depth to shared memory
//   for each step:
//     add its product to the sums, which are in registers
//     once its tiles are read, wait for the next step, and copy a later one
//   pass the sums through shared memory, and run the epilogue along their rows
//
// The depth is K, and a step is as much of it as one copy to shared memory
// brings. A convolution is the same product, whose left operand is gathered
// from the image as it is copied.
//
//===----------------------------------------------------------------------===//

#include "Schedules.h"
#include "TiledProduct.h"
#include "Tiling.h"

#include "mlir/Dialect/LLVMIR/LLVMAttrs.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

using namespace mlir;
using namespace mlir::tfimp;
using namespace mlir::tfimp::cuda;

/// A split that only the run decides must leave each block this many steps.
static constexpr int64_t kMinStepsPerShare = 16;

namespace {

class ContractionEmitter {
public:
  ContractionEmitter(Kernel &kernel, const Contraction &form)
      : kernel(kernel), b(kernel.b), product(kernel, form),
        type(getTileType(form)) {}

  ContractionSchedule select(bool allowTF32);
  LogicalResult emit(ContractionSchedule schedule);

private:
  int64_t getStepSize() const {
    return kStepBytes * 8 / type.getIntOrFloatBitWidth();
  }

  ProductSizes estimateSizes(bool tensorCores);
  bool isCopiedAsync(OpOperand *operand, const LoopGroup &lines);
  LogicalResult setTiling(ContractionSchedule schedule);
  void splitDepth();
  TileCopier makeCopier(OpOperand *operand, const LoopGroup &lines,
                        const Index &first, int64_t count);
  Index getSlot(const Index &step);
  Values multiply(WarpProduct &warp, MutableArrayRef<TileCopier> copiers,
                  const Index &split);
  void finish(const Index &split);

  Kernel &kernel;
  KernelBuilder &b;
  TiledProduct product;
  Type type;
  bool hasTensorCores = false;
  Tiling tiling;
  /// How many blocks share the depth of a tile, and their sums if several do.
  Index splits;
  Value partials;
};

} // namespace

//===----------------------------------------------------------------------===//
// A block
//===----------------------------------------------------------------------===//

TileCopier ContractionEmitter::makeCopier(OpOperand *operand,
                                          const LoopGroup &lines,
                                          const Index &first, int64_t count) {
  TileCopier copier(
      kernel, {operand, product.loopSizes, lines, product.depth},
      describeTile(product.form, operand, count, getStepSize(), hasTensorCores),
      tiling.buffers, tiling.getNumThreads());
  copier.aim(product.iteration, first);
  return copier;
}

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
Index ContractionEmitter::getSlot(const Index &step) {
  Value number = b.materialize(step);
  Value slot =
      b.createOrFold<arith::RemUIOp>(number, b.materialize(tiling.buffers));
  return b.getIndex(getAsOpFoldResult(slot), {0, tiling.buffers - 1});
}

/// Runs this block's share of the depth, and returns the thread's sums. The
/// tiles in shared memory are a ring: one is multiplied while the others fill.
Values ContractionEmitter::multiply(WarpProduct &warp,
                                    MutableArrayRef<TileCopier> copiers,
                                    const Index &split) {
  Index allSteps = b.ceilDiv(product.depth.count, getStepSize());
  Index steps = b.ceilDiv(allSteps, splits);
  Index first = b.mul(split, steps);
  // The last splits may get fewer steps, or none.
  if (b.mul(steps, splits) != allSteps)
    steps = b.max(b.min(steps, allSteps - first), 0);

  // Each step is one group of copies, even if it has none.
  int64_t slots = tiling.buffers;
  b.repeat(slots, [&](const Index &step) {
    b.when(b.isInRange(step, steps), [&] {
      for (TileCopier &copier : copiers)
        copier.copy(first + step, /*slot=*/step);
    });
    b.commitCopies();
  });
  b.awaitCopies(/*groupsLeft=*/slots - 1);

  Values carried = warp.getZeros();
  size_t numSums = carried.size();
  carried.append(warp.loadAhead(/*slot=*/0));
  // `refillers` give the step's slot to a later one.
  auto multiplyStep = [&](const Index &step, ValueRange current,
                          MutableArrayRef<TileCopier> refillers) {
    Index slot = getSlot(step), later = first + step + slots;
    // What goes through registers is loaded first, and stored last.
    auto fetched = llvm::map_to_vector(refillers, [&](TileCopier &copier) {
      return copier.canFetch() ? copier.fetch(later) : Values();
    });
    Values ahead = current.drop_front(numSums);
    Values next = warp.multiply(slot, current.take_front(numSums), ahead, [&] {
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
  return carried;
}

/// Runs the epilogue, or stores partial sums if the depth is split.
void ContractionEmitter::finish(const Index &split) {
  OpResult reduced = product.reduced;
  auto storePartials = [&] {
    Index start = b.mul(split, b.product(kernel.getSizes(reduced)));
    product.forEachSum([&](Value sum, const Position &position) {
      b.store(sum, partials, start + kernel.getOffset(reduced, position));
    });
    return Values();
  };
  b.choose(b.isInRange(1, splits), storePartials, [&] {
    product.forEachSum([&](Value sum, const Position &position) {
      kernel.finishSum(reduced, sum, position);
    });
    return Values();
  });
}

//===----------------------------------------------------------------------===//
// The schedule
//===----------------------------------------------------------------------===//

ProductSizes ContractionEmitter::estimateSizes(bool tensorCores) {
  bool isStatic = b.product(kernel.getSizes(product.reduced)).getConstant() &&
                  product.depth.count.getConstant();
  return {estimate(product.batch.sizes),
          TiledProduct::estimateSize(product.rows),
          TiledProduct::estimateSize(product.columns),
          TiledProduct::estimateSize(product.depth),
          type.getIntOrFloatBitWidth() / 8,
          tensorCores,
          isStatic};
}

/// The answer is the same for any tile.
bool ContractionEmitter::isCopiedAsync(OpOperand *operand,
                                       const LoopGroup &lines) {
  SharedTile tile{type, kFragmentLines, getStepSize()};
  return TileCopier(kernel, {operand, product.loopSizes, lines, product.depth},
                    tile, /*slots=*/0, kWarpThreads)
      .usesAsyncCopies();
}

ContractionSchedule ContractionEmitter::select(bool allowTF32) {
  ProductSizes sizes = estimateSizes(usesTensorCores(type, allowTF32));
  if (!isWorthTiles(sizes.rows, sizes.columns, sizes.depth))
    return nullptr;
  sizes.areCopiesAsync = isCopiedAsync(product.form.lhs, product.rows) &&
                         isCopiedAsync(product.form.rhs, product.columns);
  Tiling best = Tiling::choose(sizes);
  return ContractionSchedule::get(b.getContext(), best.rows, best.columns,
                                  best.warpRows, best.warpColumns, best.splits,
                                  best.buffers, sizes.usesTensorCores);
}

/// Takes the tiling from `schedule`, which may have been written by hand.
LogicalResult ContractionEmitter::setTiling(ContractionSchedule schedule) {
  if (product.rows.loops.empty())
    return kernel.body.refuseSchedule() << "its product has no rows";
  hasTensorCores = schedule.getTensorCores();
  if (failed(verifyTensorCores(kernel.body, type, hasTensorCores)))
    return failure();
  tiling = {schedule.getTileM(), schedule.getTileN(),  schedule.getWarpM(),
            schedule.getWarpN(), schedule.getSplits(), schedule.getBuffers()};
  ProductSizes sizes = estimateSizes(hasTensorCores);
  if (!tiling.isListed(sizes))
    return kernel.body.refuseSchedule()
           << "no tile of these sizes is listed for " << type;
  if (tiling.buffers > tiling.getMaxBuffers())
    return kernel.body.refuseSchedule()
           << "such a tile may have " << tiling.getMaxBuffers() << " buffers";
  if (tiling.splits > 1 && !tiling.canSplit(sizes))
    return kernel.body.refuseSchedule()
           << "its depth cannot be split among that many blocks";
  return success();
}

/// Sets `splits`, and allocates `partials` if there may be several.
void ContractionEmitter::splitDepth() {
  const Index &depth = product.depth.count;
  std::optional<int64_t> results =
      b.product(kernel.getSizes(product.reduced)).getConstant();
  // A dynamic split makes at most one block for each multiprocessor.
  int64_t numPartials = kMultiprocessors * tiling.rows * tiling.columns;
  if (results && depth.getConstant()) {
    splits = tiling.splits;
    numPartials = tiling.splits * *results;
  } else {
    // The run gives idle multiprocessors a share of the depth.
    Index tiles = b.product(product.countTiles(tiling.rows, tiling.columns));
    Index idle = b.floorDiv(kMultiprocessors, b.max(tiles, 1));
    Index useful = b.floorDiv(depth, getStepSize() * kMinStepsPerShare);
    splits = b.max(b.min(b.min(idle, useful), Tiling::kMaxSplits), 1);
  }
  if (splits != 1)
    partials =
        b.allocateScratch(getElementTypeOrSelf(product.reduced), numPartials);
}

LogicalResult ContractionEmitter::emit(ContractionSchedule schedule) {
  if (failed(setTiling(schedule)))
    return failure();
  splitDepth();
  auto emitBlock = [&](const Index &split) {
    std::array copiers = {makeCopier(product.form.lhs, product.rows,
                                     product.firstRow, tiling.rows),
                          makeCopier(product.form.rhs, product.columns,
                                     product.firstColumn, tiling.columns)};
    std::unique_ptr<WarpProduct> warp = WarpProduct::create(
        b, {copiers[0].getTile(), copiers[1].getTile(), tiling.warpRows,
            tiling.warpColumns, hasTensorCores});
    product.shareSums(*warp, multiply(*warp, copiers, split));
    finish(split);
  };
  product.launch(tiling.rows, tiling.columns, splits, tiling.getNumThreads(),
                 emitBlock);
  emitJoin(kernel, product.reduced, partials, splits);
  return success();
}

ContractionSchedule cuda::selectContraction(Kernel &kernel, bool allowTF32) {
  std::optional<Contraction> form =
      Contraction::match(kernel.body.anchor.getOwner());
  return form ? ContractionEmitter(kernel, *form).select(allowTF32) : nullptr;
}

LogicalResult cuda::emitContraction(Kernel &kernel,
                                    ContractionSchedule schedule) {
  std::optional<Contraction> form =
      Contraction::match(kernel.body.anchor.getOwner());
  if (!form)
    return kernel.body.refuseSchedule() << "its reduction is not a product";
  return ContractionEmitter(kernel, *form).emit(schedule);
}
