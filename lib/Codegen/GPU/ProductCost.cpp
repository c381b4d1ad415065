//===- ProductCost.cpp - The time that a tiled product takes --------------===//
//
// A multiprocessor is limited by the work of all its blocks, and by the time
// that each waits for its own copies and instructions. The second matters less
// as more blocks fit at once.
//
// The rates are fitted to the times of the listed tiles on an H100, for the
// products of the benchmark's models. Those of `mma.sync` are estimates.
//
//===----------------------------------------------------------------------===//

#include "Tiling.h"

#include <algorithm>
#include <cmath>

using namespace mlir::tfimp::cuda;

namespace {
/// How fast one multiprocessor is, at one way to multiply.
struct Rates {
  /// For each cycle: multiplications times the bytes of a factor, and bytes
  /// that all warps can copy, and one.
  double products, copies, warpCopies;
  /// Cycles: of a step's copies, and to start and end a block.
  double latency, overhead;
  /// Cycles for each byte that a warp reads of shared memory.
  double reads;
  /// Cycles to launch the join of a split depth.
  double join;
  /// The registers that a thread takes for each of its sums.
  double registersPerSum;
};
} // namespace

static constexpr Rates kScalarRates = {320,  20,    5.1, 300,
                                       3600, 0.006, 730, 1.5};
static constexpr Rates kWarpRates = {2000, 22, 20, 300, 3500, 0, 4000, 1.5};
static constexpr Rates kWarpgroupRates = {2900, 100, 13, 580, 1800, 0, 800, 1};

/// The cycles to pass a sum through shared memory and store it, and for each
/// instruction of its epilogue. So many warps overlap that work.
static constexpr double kSumCycles = 0.18, kEpilogueCycles = 0.006;
static constexpr double kEpilogueWarps = 2.5;
/// What it adds to the copy of a row to round it to TF32 in shared memory.
static constexpr double kRoundingCopies = 3.8;
/// What a warpgroup loses in each step if it waits for its product to end.
static constexpr double kDrainCycles = 350;
/// The bytes that the join of a split depth adds in a cycle.
static constexpr double kJoinBytes = 750;

static constexpr double kRegisters = 1 << 16, kOtherRegistersPerThread = 40;

static const Rates &getRates(const ProductSizes &sizes) {
  if (sizes.usesWarpgroups)
    return kWarpgroupRates;
  return sizes.usesTensorCores ? kWarpRates : kScalarRates;
}

/// Returns how many blocks a multiprocessor has room for.
static double countResidentBlocks(const Tiling &tiling,
                                  const ProductSizes &sizes) {
  double area = tiling.rows * tiling.columns;
  double ring =
      tiling.buffers * (tiling.rows + tiling.columns) * sizes.getStepBytes();
  double bytes = std::max(ring, area * sizes.getSumBytes());
  double registers = area * getRates(sizes).registersPerSum +
                     tiling.getNumThreads() * kOtherRegistersPerThread;
  return std::max(1.0, std::floor(std::min(kMaxHopperSharedBytes / bytes,
                                           kRegisters / registers)));
}

double Tiling::estimateCycles(const ProductSizes &sizes) const {
  const Rates &rates = getRates(sizes);
  double area = rows * columns, steps = countSteps(sizes);
  double stepBytes = (rows + columns) * sizes.getStepBytes();
  double roundedBytes = 0;
  if (sizes.usesWarpgroups && sizes.elementBytes == sizeof(float))
    roundedBytes = kRoundingCopies * rows * sizes.getStepBytes();
  double readBytes =
      getNumWarps() * (warpRows + warpColumns) * sizes.getStepBytes();
  double step = std::max(area * sizes.getStepBytes() / rates.products +
                             readBytes * rates.reads,
                         (stepBytes + roundedBytes) / rates.copies);
  double epilogue =
      area * (kSumCycles + (splits > 1 ? 0 : sizes.cost * kEpilogueCycles));

  // A block's steps and its epilogue use different units, so they partly
  // overlap those of other blocks. So does its waiting.
  double blocks = std::ceil(countBlocks(sizes) / kMultiprocessors);
  double working = blocks * std::hypot(steps * step, epilogue);
  double ahead = sizes.areCopiesAsync ? countStepsAhead(sizes) : 1;
  double stepWait =
      rates.latency / ahead + stepBytes / getNumWarps() / rates.warpCopies;
  if (sizes.usesWarpgroups && !overlapsProducts(sizes))
    stepWait += kDrainCycles;
  double waiting = std::ceil(blocks / countResidentBlocks(*this, sizes)) *
                   (rates.overhead + steps * stepWait +
                    epilogue * kEpilogueWarps / getNumWarps());
  double cycles = std::hypot(working, waiting);
  if (splits > 1)
    cycles += rates.join + getPartialBytes(sizes) / kJoinBytes;
  return cycles;
}
