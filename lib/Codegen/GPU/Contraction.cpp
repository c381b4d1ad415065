//===- Contraction.cpp - Matrix products and convolutions -----------------===//
//
// A block makes one tile of the result:
//
//   multiply its share of the depth, in steps (MainLoop.cpp)
//   pass the sums through shared memory, and run the epilogue along their rows
//
// The depth is K, and a step is as much of it as one copy to shared memory
// brings. A convolution is the same product, whose left operand is gathered
// from the image as it is copied.
//
// A product may have other tiles for Hopper. It is then emitted twice, and each
// call launches the one that suits its device.
//
//===----------------------------------------------------------------------===//

#include "MainLoop.h"
#include "Schedules.h"
#include "TiledProduct.h"
#include "Tiling.h"

using namespace mlir;
using namespace mlir::tfimp;
using namespace mlir::tfimp::cuda;

/// A split that only the run decides must leave each block this many steps.
static constexpr int64_t kMinStepsPerShare = 16;
/// Narrower copies could not keep up with a warpgroup.
static constexpr int64_t kMinRunBytes = 8;

namespace {

class ContractionEmitter {
public:
  ContractionEmitter(Kernel &kernel, const Contraction &form,
                     bool usesTensorCores, bool usesWarpgroups);

  /// Returns nothing if the product is not worth tiles, or cannot have these.
  std::optional<Tiling> chooseTiling();
  double estimateCycles(const Tiling &chosen) const {
    return chosen.estimateCycles(sizes);
  }
  /// Reports it if `chosen`, which may have been written by hand, does not
  /// suit.
  LogicalResult verify(const Tiling &chosen);
  void emit(const Tiling &chosen);

private:
  int64_t getStepSize() const {
    return sizes.getStepBytes() / sizes.elementBytes;
  }

  TileCopier probeCopier(OpOperand *operand);
  bool suitsWarpgroups();
  void splitDepth();
  TileCopier makeCopier(OpOperand *operand, const LoopGroup &lines,
                        const Index &first, int64_t count);
  Share findShare(const Index &split);
  void finish(const Index &split);

  Kernel &kernel;
  KernelBuilder &b;
  TiledProduct product;
  Type type;
  ProductSizes sizes;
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
  SharedTile tile = describeTile(product.form, operand, count, getStepSize(),
                                 sizes.usesTensorCores);
  TileCopier copier(kernel, {operand, product.loopSizes, lines, product.depth},
                    tile, tiling.buffers, tiling.getNumThreads());
  copier.aim(product.iteration, first);
  return copier;
}

Share ContractionEmitter::findShare(const Index &split) {
  Index allSteps = b.ceilDiv(product.depth.count, getStepSize());
  Index steps = b.ceilDiv(allSteps, splits);
  Index first = b.mul(split, steps);
  // The last splits may get fewer steps, or none.
  if (b.mul(steps, splits) != allSteps)
    steps = b.max(b.min(steps, allSteps - first), 0);
  return {first, steps};
}

/// Runs the epilogue, or stores partial sums if the depth is split.
void ContractionEmitter::finish(const Index &split) {
  auto storePartials = [&] {
    Index count = b.product(kernel.getSizes(product.reduced));
    product.storeSums(partials, b.mul(split, count));
    return Values();
  };
  b.choose(b.isInRange(1, splits), storePartials, [&] {
    product.finishSums();
    return Values();
  });
}

//===----------------------------------------------------------------------===//
// The schedule
//===----------------------------------------------------------------------===//

ContractionEmitter::ContractionEmitter(Kernel &kernel, const Contraction &form,
                                       bool usesTensorCores,
                                       bool usesWarpgroups)
    : kernel(kernel), b(kernel.b), product(kernel, form),
      type(getTileType(form)) {
  bool isStatic = b.product(kernel.getSizes(product.reduced)).getConstant() &&
                  product.depth.count.getConstant();
  sizes = {estimate(product.batch.sizes),
           TiledProduct::estimateSize(product.rows),
           TiledProduct::estimateSize(product.columns),
           TiledProduct::estimateSize(product.depth),
           type.getIntOrFloatBitWidth() / 8,
           usesTensorCores,
           isStatic,
           kernel.getCost()};
  sizes.usesWarpgroups = usesWarpgroups;
}

/// Returns a copier to ask how an operand moves, which is the same for any
/// tile.
TileCopier ContractionEmitter::probeCopier(OpOperand *operand) {
  const LoopGroup &lines =
      operand == product.form.lhs ? product.rows : product.columns;
  SharedTile tile{type, kFragmentLines, getStepSize()};
  return {kernel,
          {operand, product.loopSizes, lines, product.depth},
          tile,
          /*slots=*/0,
          kWarpThreads};
}

bool ContractionEmitter::suitsWarpgroups() {
  auto suits = [&](OpOperand *operand) {
    TileCopier copier = probeCopier(operand);
    // `wgmma` transposes only elements of 16 bits.
    return copier.usesAsyncCopies() && copier.getRunBytes() >= kMinRunBytes &&
           (copier.getTile().isDepthInner || sizes.elementBytes == 2);
  };
  return sizes.usesTensorCores && suits(product.form.lhs) &&
         suits(product.form.rhs);
}

std::optional<Tiling> ContractionEmitter::chooseTiling() {
  if (!isWorthTiles(sizes.rows, sizes.columns, sizes.depth) ||
      (sizes.usesWarpgroups && !suitsWarpgroups()))
    return std::nullopt;
  sizes.areCopiesAsync = probeCopier(product.form.lhs).usesAsyncCopies() &&
                         probeCopier(product.form.rhs).usesAsyncCopies();
  return Tiling::choose(sizes);
}

LogicalResult ContractionEmitter::verify(const Tiling &chosen) {
  if (product.rows.loops.empty())
    return kernel.body.refuseSchedule() << "its product has no rows";
  if (failed(verifyTensorCores(kernel.body, type, sizes.usesTensorCores)))
    return failure();
  if (sizes.usesWarpgroups && !suitsWarpgroups())
    return kernel.body.refuseSchedule()
           << "warpgroups cannot read its operands";
  if (!chosen.isListed(sizes))
    return kernel.body.refuseSchedule()
           << "no tile of these sizes is listed for " << type;
  if (int64_t most = chosen.getMaxBuffers(sizes); chosen.buffers > most)
    return kernel.body.refuseSchedule()
           << "such a tile may have " << most << " buffers";
  if (chosen.splits > 1 && !chosen.canSplit(sizes))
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

void ContractionEmitter::emit(const Tiling &chosen) {
  tiling = chosen;
  splitDepth();
  auto emitBlock = [&](const Index &split) {
    std::array copiers = {makeCopier(product.form.lhs, product.rows,
                                     product.firstRow, tiling.rows),
                          makeCopier(product.form.rhs, product.columns,
                                     product.firstColumn, tiling.columns)};
    MainLoop loop(b, sizes, tiling, copiers, findShare(split));
    product.shareSums(loop.emit());
    finish(split);
  };
  product.launch(tiling.rows, tiling.columns, splits, tiling.getNumThreads(),
                 emitBlock);
  emitJoin(kernel, product.reduced, partials, splits);
}

ContractionSchedule cuda::selectContraction(Kernel &kernel, bool allowTF32) {
  std::optional<Contraction> form =
      Contraction::match(kernel.body.anchor.getOwner());
  if (!form)
    return nullptr;
  bool tensorCores = usesTensorCores(getTileType(*form), allowTF32);
  ContractionEmitter warps(kernel, *form, tensorCores,
                           /*usesWarpgroups=*/false);
  ContractionEmitter warpgroups(kernel, *form, tensorCores,
                                /*usesWarpgroups=*/true);
  std::optional<Tiling> best = warps.chooseTiling();
  if (!best)
    return nullptr;
  MLIRContext *context = kernel.b.getContext();
  WarpgroupsSchedule hopper;
  if (std::optional<Tiling> other = warpgroups.chooseTiling();
      other && warpgroups.estimateCycles(*other) < warps.estimateCycles(*best))
    hopper = WarpgroupsSchedule::get(context, other->rows, other->columns,
                                     other->splits, other->buffers);
  return ContractionSchedule::get(
      context, best->rows, best->columns, best->warpRows, best->warpColumns,
      best->splits, best->buffers, tensorCores, hopper);
}

static Tiling getTiling(ContractionSchedule schedule) {
  return {schedule.getTileM(), schedule.getTileN(),  schedule.getWarpM(),
          schedule.getWarpN(), schedule.getSplits(), schedule.getBuffers()};
}

static Tiling getTiling(WarpgroupsSchedule schedule) {
  return {schedule.getTileM(), schedule.getTileN(),  kFragmentLines,
          schedule.getTileN(), schedule.getSplits(), schedule.getBuffers()};
}

LogicalResult cuda::emitContraction(Kernel &kernel,
                                    ContractionSchedule schedule) {
  std::optional<Contraction> form =
      Contraction::match(kernel.body.anchor.getOwner());
  if (!form)
    return kernel.body.refuseSchedule() << "its reduction is not a product";
  ContractionEmitter warps(kernel, *form, schedule.getTensorCores(),
                           /*usesWarpgroups=*/false);
  if (failed(warps.verify(getTiling(schedule))))
    return failure();
  WarpgroupsSchedule hopper = schedule.getHopper();
  if (!hopper) {
    warps.emit(getTiling(schedule));
    return success();
  }

  ContractionEmitter warpgroups(kernel, *form, schedule.getTensorCores(),
                                /*usesWarpgroups=*/true);
  if (failed(warpgroups.verify(getTiling(hopper))))
    return failure();
  kernel.b.chooseByDevice([&] { warpgroups.emit(getTiling(hopper)); },
                          [&] { warps.emit(getTiling(schedule)); });
  return success();
}
