//===- Reduction.cpp - Reductions that are not tiled products -------------===//
//
// A team of threads makes each group of results. If the teams are too few to
// fill the chip, several split the terms, and a second launch joins their
// totals.
//
// A team of one thread runs the loops in order. That suits the small windows of
// pooling and depthwise convolutions, and reductions that cannot be reordered.
//
//===----------------------------------------------------------------------===//

#include "Schedules.h"
#include "TFImport/Codegen/Analysis/LinalgForms.h"
#include "Teams.h"

#include <numeric>

using namespace mlir;
using namespace mlir::tfimp;
using namespace mlir::tfimp::cuda;

/// What a reduction loop of unknown size is taken to have.
static constexpr int64_t kAssumedTerms = 1024;
/// Fewer steps than these do not pay for another launch.
static constexpr int64_t kMinStepsPerSplit = 16;
/// A thread makes up to `kMaxPixels` neighbouring outputs whose windows
/// overlap, and unrolls a row of the window if it is short.
static constexpr int64_t kMaxUnrolledTaps = 7;
static constexpr int64_t kMaxPixels = 4;

//===----------------------------------------------------------------------===//
// A thread for each group of results
//===----------------------------------------------------------------------===//

/// Returns the axis of `reduced` along which neighbours' windows overlap.
static std::optional<unsigned> findPixelAxis(OpResult reduced) {
  auto op = cast<linalg::GenericOp>(reduced.getOwner());
  ArrayRef<int64_t> shape = cast<ShapedType>(reduced.getType()).getShape();
  std::optional<unsigned> axis =
      getInnerAxis(shape.take_front(getInnerAxis(shape).value_or(0)));
  AffineMap map = op.getIndexingMapMatchingResult(reduced);
  if (!axis || !map.isProjectedPermutation())
    return std::nullopt;
  for (AffineMap operandMap : op.getIndexingMapsArray())
    for (AffineExpr expr : operandMap.getResults())
      if (expr.getKind() == AffineExprKind::Add &&
          expr.isFunctionOfDim(map.getDimPosition(*axis)))
        return axis;
  return std::nullopt;
}

/// Runs the reduction loops from `level` on, for each of some iterations.
/// Windows are unrolled, so that pixels share their loads.
static Values reduceSerially(Kernel &kernel, linalg::GenericOp op,
                             const Terms &terms, size_t level,
                             MutableArrayRef<Indices> pixels, Values totals) {
  if (level == terms.depth.size()) {
    Values next;
    for (const Indices &loops : pixels)
      next.append(kernel.accumulate(
          op, loops,
          ValueRange(totals).slice(next.size(), op.getNumResults())));
    return next;
  }
  auto step = [&](const Index &index, ValueRange current) {
    for (Indices &loops : pixels)
      loops[terms.depth[level]] = index;
    return reduceSerially(kernel, op, terms, level + 1, pixels, current);
  };
  const Index &size = terms.sizes[level];
  bool isLast = level + 1 == terms.depth.size();
  if (pixels.size() == 1 || !isLast ||
      size.getConstant().value_or(INT64_MAX) > kMaxUnrolledTaps)
    return kernel.b.repeat(size, totals, step);
  for (int64_t tap : llvm::seq(size.constant))
    totals = step(tap, totals);
  return totals;
}

/// Gives a thread all the terms of a vector of results, or of several pixels.
static void emitSerialReduction(Kernel &kernel, OpResult reduced,
                                const Terms &terms) {
  KernelBuilder &b = kernel.b;
  auto op = cast<linalg::GenericOp>(reduced.getOwner());
  const Indices &sizes = kernel.getSizes(reduced);
  int64_t lanes =
      terms.areContiguous ? 1 : kernel.pickLanesForAll(reduced, sizes);

  // Take as many pixels at once as leave enough threads.
  Indices threads = sizes;
  std::optional<unsigned> pixelAxis = findPixelAxis(reduced);
  int64_t pixelCount = 1;
  if (pixelAxis) {
    pixelCount = std::gcd(sizes[*pixelAxis].getDivisor(), kMaxPixels);
    while (pixelCount > 1 &&
           4 * estimate(sizes) / (lanes * pixelCount) < kBusyThreads)
      pixelCount /= 2;
    threads[*pixelAxis] = b.floorDiv(sizes[*pixelAxis], pixelCount);
  }

  Groups groups(b, threads, lanes);
  b.launchThreads(groups.count, [&](const Index &number) {
    KernelBuilder::LaneScope scope(b, lanes);
    SmallVector<Position, kMaxPixels> positions = {groups.locate(b, number)};
    if (pixelCount > 1) {
      // The position is in the grid of threads. Expand it to one position in
      // the result for each pixel.
      size_t innerAxis = trimUnitAxes(sizes).size() - 1;
      Indices indices = b.delinearize(positions[0].indices[0],
                                      ArrayRef(threads).take_front(innerAxis));
      indices.push_back(positions.pop_back_val().indices[1]);
      indices.resize(sizes.size());
      Index first = indices[*pixelAxis] * pixelCount;
      for (int64_t pixel : llvm::seq(pixelCount)) {
        indices[*pixelAxis] = first + pixel;
        positions.push_back({indices, sizes});
      }
    }

    SmallVector<Indices> pixels;
    Values totals;
    for (const Position &position : positions) {
      pixels.push_back(
          kernel.getIteration(reduced, kernel.resolve(reduced, position)));
      for (OpOperand &initial : op.getDpsInitsMutable())
        totals.push_back(b.vary(kernel.read(initial, pixels.back())));
    }
    totals = reduceSerially(kernel, op, terms, /*level=*/0, pixels, totals);
    for (auto [pixel, position] : llvm::enumerate(positions))
      kernel.finish(
          reduced,
          totals[pixel * op.getNumResults() + reduced.getResultNumber()],
          position);
  });
}

//===----------------------------------------------------------------------===//
// A team for each group of results
//===----------------------------------------------------------------------===//

/// Runs a member's share of `count` steps, and returns its total.
static Value takeTurns(KernelBuilder &b, Teams teams, const Member &member,
                       const Index &count, const Index &splits,
                       Operation *combiner,
                       function_ref<Value(const Index &, Value)> accumulate) {
  Index steps = b.ceilDiv(b.ceilDiv(count, teams.size), splits);
  Index first = b.mul(member.split, steps) * teams.size + member.number;
  // The last members may get fewer steps, or none.
  if (b.mul(steps, splits) * teams.size != count)
    steps = b.min(steps, b.ceilDiv(b.max(count - first, 0), teams.size));
  return b
      .repeat(steps, b.getNeutral(combiner),
              [&](const Index &step, ValueRange total) {
                return Values{accumulate(first + step * teams.size, total[0])};
              })
      .front();
}

/// Runs `body` in one member of each team that has a group of its own.
static void whenLeading(KernelBuilder &b, const Member &member,
                        function_ref<void()> body) {
  b.when(b.allOf({member.isNeeded, b.isInRange(member.number, 1)}), body);
}

/// Reduces the partial totals over the splits, and runs the epilogue.
static void launchJoin(Kernel &kernel, OpResult reduced, Value partials,
                       const Index &count) {
  KernelBuilder &b = kernel.b;
  Operation *combiner =
      getCombiner(cast<linalg::GenericOp>(reduced.getOwner()));
  const Indices &sizes = kernel.getSizes(reduced);
  Groups groups(b, sizes, kernel.pickLanesForAll(reduced, sizes));
  Teams teams =
      Teams::choose(estimate(sizes, 1) / groups.lanes, b.getBounds(count).max,
                    /*areTermsContiguous=*/false);
  launchTeams(b, teams, groups.count, /*splits=*/1, [&](const Member &member) {
    KernelBuilder::LaneScope scope(b, groups.lanes);
    auto accumulate = [&](const Index &split, Value total) {
      Index group = b.mul(split, groups.count) + member.group;
      return b.combine(combiner, total,
                       b.load(partials, group * groups.lanes + b.getLane(),
                              getElementTypeOrSelf(reduced)));
    };
    Value total =
        takeTurns(b, teams, member, count, /*splits=*/1, combiner, accumulate);
    total = joinTeam(b, teams, combiner, total);
    whenLeading(b, member, [&] {
      Position position = groups.locate(b, member.group);
      kernel.finish(reduced, addInitial(kernel, reduced, total, position),
                    position);
    });
  });
}

void cuda::emitJoin(Kernel &kernel, OpResult reduced, Value partials,
                    const Index &count) {
  kernel.b.when(kernel.b.isInRange(1, count),
                [&] { launchJoin(kernel, reduced, partials, count); });
}

/// Returns how many neighbouring results a team makes.
static int64_t pickResultLanes(Kernel &kernel, const Terms &terms) {
  OpResult reduced = kernel.body.anchor;
  if (terms.areContiguous)
    return 1;
  return kernel.pickLanesForAll(reduced, kernel.getSizes(reduced),
                                kBlockThreads / kWarpThreads);
}

ReductionSchedule cuda::selectReduction(Kernel &kernel) {
  OpResult reduced = kernel.body.anchor;
  auto op = cast<linalg::GenericOp>(reduced.getOwner());
  Terms terms(kernel, op);
  Teams teams = Teams::choose(
      estimate(kernel.getSizes(reduced)) / pickResultLanes(kernel, terms),
      estimate(terms.sizes, kAssumedTerms) / terms.pickLanes(),
      terms.areContiguous);
  return ReductionSchedule::get(op.getContext(),
                                getCombiner(op) ? teams.size : 1);
}

LogicalResult cuda::emitReduction(Kernel &kernel, ReductionSchedule schedule) {
  KernelBuilder &b = kernel.b;
  OpResult reduced = kernel.body.anchor;
  auto op = cast<linalg::GenericOp>(reduced.getOwner());
  Operation *combiner = getCombiner(op);
  Terms terms(kernel, op);
  Teams teams = {schedule.getTeam(), terms.areContiguous};
  if (!combiner && teams.size > 1)
    return kernel.body.refuseSchedule()
           << "its terms must be joined in order, by one thread";
  int64_t termLanes = terms.pickLanes();
  if (!combiner || (teams.size == 1 && termLanes == 1)) {
    emitSerialReduction(kernel, reduced, terms);
    return success();
  }

  const Indices &sizes = kernel.getSizes(reduced);
  int64_t resultLanes = pickResultLanes(kernel, terms);
  Groups groups(b, sizes, resultLanes);
  Index count = terms.getCount(termLanes);
  // Split the terms until the chip is full, or the shares get too short.
  Index blocks = b.max(b.ceilDiv(groups.count, teams.getCountPerBlock()), 1);
  Index splits = b.max(b.min(b.floorDiv(kBusyBlocks, blocks),
                             b.floorDiv(count, teams.size * kMinStepsPerSplit)),
                       1);
  Value partials;
  if (splits != 1)
    partials =
        b.allocateScratch(getElementTypeOrSelf(reduced),
                          kBusyBlocks * teams.getCountPerBlock() * resultLanes);

  launchTeams(b, teams, groups.count, splits, [&](const Member &member) {
    KernelBuilder::LaneScope scope(b, resultLanes);
    Position position = groups.locate(b, member.group);
    Indices loops =
        kernel.getIteration(reduced, kernel.resolve(reduced, position));
    Value total;
    {
      KernelBuilder::LaneScope termScope(b, resultLanes * termLanes);
      total = takeTurns(b, teams, member, count, splits, combiner,
                        [&](const Index &number, Value current) {
                          return terms.accumulate(loops, number, termLanes,
                                                  current);
                        });
    }
    if (termLanes > 1)
      total = joinLanes(b, combiner, total);
    total = joinTeam(b, teams, combiner, total);
    whenLeading(b, member, [&] {
      // Dynamic sizes decide only when the kernel runs whether it is split.
      Value isWhole = b.isInRange(splits, 2);
      b.when(isWhole, [&] {
        kernel.finish(reduced, addInitial(kernel, reduced, total, position),
                      position);
      });
      b.when(b.isInRange(1, splits), [&] {
        Index group = b.mul(member.split, groups.count) + member.group;
        b.store(total, partials, group * resultLanes + b.getLane());
      });
    });
  });
  emitJoin(kernel, reduced, partials, splits);
  return success();
}
