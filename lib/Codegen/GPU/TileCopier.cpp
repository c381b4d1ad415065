//===- TileCopier.cpp - From global memory to a shared tile ---------------===//
//
// A block covers a tile in passes, with a run of neighbours for each thread.
// What is stored goes by `cp.async`, also through views, windows and padding.
// What has to be computed, such as narrow weights, goes through registers, and
// so does what is not aligned.
//
//===----------------------------------------------------------------------===//

#include "TileCopier.h"

#include "TFImport/Codegen/Analysis/LinalgForms.h"

#include "mlir/Dialect/NVGPU/IR/NVGPUDialect.h"

#include <numeric>

using namespace mlir;
using namespace mlir::tfimp;
using namespace mlir::tfimp::cuda;

/// The least that `cp.async` moves.
static constexpr int64_t kMinCopyBytes = 4;
/// What shared memory leaves of the first level of cache holds this much.
static constexpr int64_t kMaxCachedBytes = 16 << 10;
/// More passes than these are a loop, or they would fill the registers: with
/// addresses, or with what has been fetched.
static constexpr int64_t kMaxUnrolledCopies = 8, kMaxFetchedRuns = 4;

LoopGroup::LoopGroup(KernelBuilder &b, ArrayRef<Index> loopSizes,
                     ArrayRef<unsigned> members)
    : loops(llvm::filter_to_vector(
          members, [&](unsigned loop) { return loopSizes[loop] != 1; })) {
  if (loops.empty())
    llvm::append_range(loops, members.take_back());
  sizes = pick(loopSizes, loops);
  count = b.product(sizes);
}

void LoopGroup::set(KernelBuilder &b, Indices &iteration, const Index &number,
                    int64_t run) const {
  if (loops.empty())
    return;
  Indices runs = sizes;
  runs.back() = b.floorDiv(runs.back(), run);
  Indices indices = b.delinearize(number, runs);
  indices.back() = indices.back() * run;
  place(iteration, loops, indices);
}

//===----------------------------------------------------------------------===//
// How the operand lies in memory
//===----------------------------------------------------------------------===//

Indices TileCopier::translate(const Indices &loops) const {
  return factor.translate ? factor.translate(loops) : loops;
}

/// Returns where in memory an element is, unless it has to be computed.
std::optional<Source> TileCopier::findSource(const Indices &loops) {
  Value tensor = factor.operand->get();
  if (!isa<TensorType>(tensor.getType()) ||
      getElementTypeOrSelf(tensor) != tile.type)
    return std::nullopt;
  return kernel.findSource(
      tensor, {kernel.getIndices(*factor.operand, translate(loops))});
}

/// Returns an iteration with the lanes along a group. Placeholders stand for
/// any iteration, so what is found for this one holds for them all.
Indices TileCopier::spreadLanes(const LoopGroup &along) {
  Indices loops(factor.loopSizes.size());
  for (auto [loop, size] : llvm::zip_equal(loops, factor.loopSizes))
    if (size != 1)
      loop = b.getIndex(
          UnrealizedConversionCastOp::create(b, b.getIndexType(), ValueRange())
              .getResult(0),
          kAnySize);
  Index &inner = loops[along.loops.back()];
  inner = inner * b.getNumLanes() + b.getLane();
  return loops;
}

/// Tells whether every run of `lanes` along a group reads neighbours in memory,
/// as `cp.async` needs. If so, returns where a run starts, which is only good
/// for asking about its alignment.
std::optional<Index> TileCopier::findRunStart(const LoopGroup &along,
                                              int64_t lanes) {
  KernelBuilder::LaneScope scope(b, lanes);
  std::optional<Source> source = findSource(spreadLanes(along));
  // A run must be padding as a whole, or not at all.
  if (!source || llvm::any_of(ValueRange(source->conditions).getTypes(),
                              llvm::IsaPred<VectorType>))
    return std::nullopt;
  std::optional<LaneLayout> layout = b.getLaneLayout(source->offset);
  if (!layout || (lanes > 1 && layout->stride != 1))
    return std::nullopt;
  return layout->first;
}

/// Tells whether neighbours along a group come from neighbours in memory.
bool TileCopier::isStoredAlong(const LoopGroup &group) {
  if (findRunStart(group, /*lanes=*/1))
    return findRunStart(group, /*lanes=*/2).has_value();
  auto type = dyn_cast<ShapedType>(factor.operand->get().getType());
  if (!type)
    return false;
  std::optional<unsigned> axis = findStoredInnerAxis(factor.operand->get());
  axis = axis ? axis : getInnerAxis(type.getShape());
  KernelBuilder::LaneScope scope(b, 2);
  Indices indices =
      kernel.getIndices(*factor.operand, translate(spreadLanes(group)));
  std::optional<LaneLayout> layout =
      axis ? b.getLaneLayout(indices[*axis]) : std::nullopt;
  return layout && layout->stride == 1;
}

/// Takes the widest copy whose runs are all whole and aligned, if there is one.
void TileCopier::chooseRunSize() {
  const LoopGroup &inner = tile.isDepthInner ? factor.depth : factor.lines;
  int64_t widest =
      std::gcd(tile.getVectorSize(), inner.sizes.back().getDivisor());
  for (runSize = widest; runSize * tile.getElementBytes() >= kMinCopyBytes;
       runSize /= 2) {
    std::optional<Index> first = findRunStart(inner, runSize);
    isAsync = first && first->getDivisor() % runSize == 0;
    if (isAsync)
      return;
  }
  runSize = kernel.needsScalars() ? 1 : widest;
}

static bool isWidenedHalf(linalg::GenericOp op) {
  Value element = op.getBody()->getTerminator()->getOperand(0);
  return op.getNumResults() == 1 && element.getDefiningOp<arith::ExtFOp>();
}

TileCopier::TileCopier(Kernel &kernel, Factor source, const SharedTile &shape,
                       int64_t slots, int64_t threads)
    : kernel(kernel), b(kernel.b), factor(std::move(source)), tile(shape),
      threads(threads) {
  tile.isDepthInner = factor.wantsDepthInner || !isStoredAlong(factor.lines) ||
                      isStoredAlong(factor.depth);
  tile.isSwizzled &= tile.canSwizzle();
  chooseRunSize();
  // What is widened from halves has few bits anyway.
  if (auto op = factor.operand->get().getDefiningOp<linalg::GenericOp>())
    tile.needsRounding &= !isWidenedHalf(op);
  tile.start = b.reserveShared(slots * tile.getBytes());
}

//===----------------------------------------------------------------------===//
// Runs
//===----------------------------------------------------------------------===//

int64_t TileCopier::countPasses() const {
  return llvm::divideCeil(tile.lines * tile.depth / runSize, threads);
}

/// Neighbouring threads get neighbouring runs.
TileCopier::Run TileCopier::locateRun(const Index &pass) {
  int64_t count = tile.lines * tile.depth / runSize;
  int64_t width = (tile.isDepthInner ? tile.depth : tile.lines) / runSize;
  Index number = b.getThread() + pass * threads;
  Value isNeeded = b.isInRange(number, count);
  number = b.min(number, count - 1);
  Index outer = b.floorDiv(number, width);
  Index inner = b.mod(number, width) * runSize;
  return tile.isDepthInner ? Run{outer, inner, isNeeded}
                           : Run{inner, outer, isNeeded};
}

/// Returns the iteration of a run, but for its depth.
Indices TileCopier::locateLine(const Run &run) {
  int64_t size = tile.isDepthInner ? 1 : runSize;
  Index number = b.floorDiv(firstLine + run.line, size);
  if (factor.lines.count.getDivisor() % tile.lines != 0)
    number = b.min(number, b.floorDiv(factor.lines.count, size) - 1);
  Indices loops = iteration;
  factor.lines.set(b, loops, number, size);
  return loops;
}

/// Returns the iteration of a run's first element.
Indices TileCopier::locate(const Run &run, const Index &step) {
  const LoopGroup &depth = factor.depth;
  Indices loops = locateLine(run);
  if (depth.sizes.back().getDivisor() % tile.depth == 0) {
    // All threads are then at the same place in a convolution's window.
    depth.set(b, loops, step, tile.depth);
    loops[depth.loops.back()] = loops[depth.loops.back()] + run.at;
    return loops;
  }
  int64_t size = tile.isDepthInner ? runSize : 1;
  Index number = b.floorDiv(step * tile.depth + run.at, size);
  // Unlike `cp.async`, a load cannot be told to read nothing.
  if (!isAsync && depth.count.getDivisor() % tile.depth != 0)
    number = b.min(number, b.floorDiv(depth.count, size) - 1);
  depth.set(b, loops, number, size);
  return loops;
}

Value TileCopier::isWithinLines(const Run &run) {
  if (factor.lines.count.getDivisor() % tile.lines == 0)
    return b.getBool(true);
  return b.isInRange(firstLine + run.line, factor.lines.count);
}

Value TileCopier::isWithinDepth(const Run &run, const Index &step) {
  if (factor.depth.count.getDivisor() % tile.depth == 0)
    return b.getBool(true);
  return b.isInRange(step * tile.depth + run.at, factor.depth.count);
}

void TileCopier::aim(const Indices &batch, const Index &line) {
  iteration = batch;
  firstLine = line;
  // The builder reuses these in each step. It also adds up the terms of an
  // address in the order that it met them, so the step's own come last.
  if (countPasses() <= kMaxUnrolledCopies)
    for (int64_t pass : llvm::seq(countPasses()))
      locateLine(locateRun(pass));
}

//===----------------------------------------------------------------------===//
// Copies
//===----------------------------------------------------------------------===//

/// Tells whether the whole factor fits the first level of cache. All the blocks
/// would otherwise wait for the same few lines of the second.
bool TileCopier::isSmall() {
  auto type = cast<ShapedType>(factor.operand->get().getType());
  return type.hasStaticShape() &&
         type.getNumElements() * tile.getElementBytes() <= kMaxCachedBytes;
}

void TileCopier::startCopy(const Run &run, const Index &step,
                           const Index &slot) {
  Source source = *findSource(locate(run, step));
  // Reading the last line again for those past it would be slow: the second
  // level of cache serves the reads of one address in turn.
  Value isInside = b.allOf({isWithinLines(run), isWithinDepth(run, step)});
  // What the copy does not read, it fills with zeros.
  auto copyIf = [&](Value exists) {
    Value count;
    if (!matchPattern(exists, m_One())) {
      Value all = b.materialize(runSize);
      count = arith::SelectOp::create(b, exists, all, b.materialize(0));
    }
    Value to = b.materialize(tile.locate(b, run.line, run.at));
    Value buffer = tile.view(b, slot);
    Value from = b.materialize(source.offset);
    // Only the widest copy can bypass the first level of cache.
    bool skipsL1 = runSize == tile.getVectorSize() && !isSmall();
    nvgpu::DeviceAsyncCopyOp::create(b, buffer, to, source.buffer, from,
                                     b.getIndexAttr(runSize), count,
                                     skipsL1 ? b.getUnitAttr() : UnitAttr());
    return Values();
  };
  Value isStored = b.allOf(source.conditions);
  if (!isa_and_nonnull<IntegerAttr>(source.padding) ||
      matchPattern(source.padding, m_Zero())) {
    copyIf(b.allOf({isStored, isInside}));
    return;
  }
  // A zero point has to be written by the thread itself.
  b.choose(
      isStored, [&] { return copyIf(isInside); },
      [&] {
        Value padding = arith::ConstantOp::create(b, source.padding);
        storeRun(b.createOrFold<arith::SelectOp>(isInside, padding,
                                                 b.getZero(tile.type)),
                 {run.line, run.at, b.getBool(true)}, slot);
        return Values();
      });
}

Value TileCopier::fetchRun(const Run &run, const Index &step) {
  Indices loops = locate(run, step);
  Value isInside = isWithinDepth(run, step);
  KernelBuilder::LaneScope scope(b, runSize);
  Index &inner =
      loops[(tile.isDepthInner ? factor.depth : factor.lines).loops.back()];
  inner = inner + b.getLane();
  Value elements =
      widenFor(b, tile, kernel.read(*factor.operand, translate(loops)));
  return b.createOrFold<arith::SelectOp>(isInside, elements,
                                         b.getZero(elements.getType()));
}

void TileCopier::storeRun(Value elements, const Run &run, const Index &slot) {
  b.when(run.isNeeded, [&] {
    KernelBuilder::LaneScope scope(b, runSize);
    Value buffer = tile.view(b, slot);
    b.store(elements, buffer, tile.locate(b, run.line, run.at) + b.getLane());
  });
}

void TileCopier::roundInPlace(const Index &slot) {
  for (int64_t pass : llvm::seq(countPasses())) {
    Run run = locateRun(pass);
    KernelBuilder::LaneScope scope(b, runSize);
    Value buffer = tile.view(b, slot, b.getI32Type());
    Index offset = tile.locate(b, run.line, run.at) + b.getLane();
    Values words = b.split(b.load(buffer, offset, b.getI32Type()));
    for (size_t i = 0; i < words.size(); i += 2)
      roundToTF32(b, words[i], words[i + 1]);
    b.store(b.join(words), buffer, offset);
  }
}

bool TileCopier::canFetch() const {
  return !isAsync && countPasses() <= kMaxFetchedRuns;
}

Values TileCopier::fetch(const Index &step) {
  return llvm::map_to_vector(llvm::seq(countPasses()), [&](int64_t pass) {
    return fetchRun(locateRun(pass), step);
  });
}

void TileCopier::store(ValueRange runs, const Index &slot) {
  for (auto [pass, elements] : llvm::enumerate(runs))
    storeRun(elements, locateRun(pass), slot);
}

void TileCopier::copy(const Index &step, const Index &slot) {
  if (canFetch())
    return store(fetch(step), slot);
  auto copyRun = [&](const Index &pass) {
    Run run = locateRun(pass);
    if (isAsync)
      b.when(run.isNeeded, [&] { startCopy(run, step, slot); });
    else
      storeRun(fetchRun(run, step), run, slot);
  };
  if (!isAsync || countPasses() > kMaxUnrolledCopies)
    return b.repeat(countPasses(), copyRun);
  for (int64_t pass : llvm::seq(countPasses()))
    copyRun(pass);
}
