//===- Schedules.cpp - What a schedule must be, whatever its kernel -------===//

#include "TFImport/Dialect/Kernel/KernelOps.h"

using namespace mlir;
using namespace mlir::tfimp::kernel;

using ErrorEmitter = function_ref<InFlightDiagnostic()>;

// These bound the code and the scratch that a schedule can ask for.
static constexpr int64_t kMaxLanes = 256;
static constexpr int64_t kMaxUnrolled = 32;
static constexpr int64_t kMaxBlockSize = 1 << 16;
/// The threads of a block on a GPU.
static constexpr int64_t kMaxTeam = 256;
/// Tensor cores take so many rows at once, and a warp's sums fill its registers
/// at so many columns.
static constexpr int64_t kFragmentLines = 16, kMaxWarpColumns = 128;
/// The same for a warpgroup.
static constexpr int64_t kWarpgroupLines = 64, kMaxWarpgroupLines = 256;

static LogicalResult verifyRange(ErrorEmitter emitError, StringRef name,
                                 int64_t value, int64_t min, int64_t max) {
  if (value >= min && value <= max)
    return success();
  return emitError() << "'" << name << "' is " << value << ", expected " << min
                     << " to " << max;
}

static LogicalResult verifyPowerOfTwo(ErrorEmitter emitError, StringRef name,
                                      int64_t value, int64_t max = kMaxLanes) {
  if (value > 0 && value <= max && llvm::isPowerOf2_64(value))
    return success();
  return emitError() << "'" << name << "' is " << value
                     << ", expected a power of two up to " << max;
}

static LogicalResult verifyBlock(ErrorEmitter emitError, StringRef name,
                                 int64_t block, int64_t tile) {
  if (failed(verifyRange(emitError, name, block, tile, kMaxBlockSize)))
    return failure();
  if (block % tile == 0)
    return success();
  return emitError() << "'" << name << "' is " << block
                     << ", expected a multiple of " << tile;
}

LogicalResult CPUElementwiseScheduleAttr::verify(ErrorEmitter emitError,
                                                 int64_t lanes) {
  return verifyPowerOfTwo(emitError, "lanes", lanes);
}

LogicalResult CPUTranspositionScheduleAttr::verify(ErrorEmitter emitError,
                                                   int64_t lanes) {
  return success(
      succeeded(verifyRange(emitError, "lanes", lanes, 2, kMaxUnrolled)) &&
      succeeded(verifyPowerOfTwo(emitError, "lanes", lanes)));
}

LogicalResult CPUReductionScheduleAttr::verify(ErrorEmitter emitError,
                                               int64_t resultLanes,
                                               int64_t termLanes,
                                               int64_t parts) {
  if (resultLanes > 1 && termLanes > 1)
    return emitError() << "expected lanes along the results or along the "
                          "terms, but not both";
  return success(
      succeeded(verifyPowerOfTwo(emitError, "result_lanes", resultLanes)) &&
      succeeded(verifyPowerOfTwo(emitError, "term_lanes", termLanes)) &&
      succeeded(verifyPowerOfTwo(emitError, "parts", parts)));
}

LogicalResult CPUWindowScheduleAttr::verify(ErrorEmitter emitError,
                                            int64_t pixels, int64_t lanes,
                                            StringRef, int64_t channels) {
  return success(
      succeeded(verifyRange(emitError, "channels", channels, 0, INT32_MAX)) &&
      succeeded(verifyRange(emitError, "pixels", pixels, 1, kMaxUnrolled)) &&
      succeeded(verifyPowerOfTwo(emitError, "lanes", lanes)));
}

LogicalResult CPUContractionScheduleAttr::verify(ErrorEmitter emitError,
                                                 StringRef, int64_t tileM,
                                                 int64_t tileN, int64_t blockM,
                                                 int64_t blockN, int64_t blockK,
                                                 bool) {
  return success(
      succeeded(verifyRange(emitError, "tile_m", tileM, 1, kMaxUnrolled)) &&
      succeeded(verifyRange(emitError, "tile_n", tileN, 1, kMaxLanes)) &&
      succeeded(verifyBlock(emitError, "block_m", blockM, tileM)) &&
      succeeded(verifyBlock(emitError, "block_n", blockN, tileN)) &&
      succeeded(verifyRange(emitError, "block_k", blockK, 1, kMaxBlockSize)));
}

LogicalResult CPUWinogradScheduleAttr::verify(ErrorEmitter emitError,
                                              int64_t lanes,
                                              CPUContractionScheduleAttr) {
  return verifyPowerOfTwo(emitError, "lanes", lanes);
}

LogicalResult CPURowsScheduleAttr::verify(ErrorEmitter emitError,
                                          int64_t lanes) {
  return verifyPowerOfTwo(emitError, "lanes", lanes);
}

LogicalResult CPUAttentionScheduleAttr::verify(ErrorEmitter emitError,
                                               StringRef microkernel,
                                               int64_t tileM, int64_t tileN,
                                               int64_t blockM, int64_t blockN) {
  return CPUContractionScheduleAttr::verify(
      emitError, microkernel, tileM, tileN, blockM, blockN, /*block_k=*/1,
      /*columns_outer=*/false);
}

LogicalResult CPUChainScheduleAttr::verify(ErrorEmitter emitError,
                                           ArrayAttr layers) {
  for (Attribute layer : layers)
    if (!isa<CPUContractionScheduleAttr, CPUWindowScheduleAttr,
             CPUReductionScheduleAttr, CPUElementwiseScheduleAttr>(layer))
      return emitError() << "a layer of a chain cannot have the schedule "
                         << layer;
  return success();
}

LogicalResult GPUReductionScheduleAttr::verify(ErrorEmitter emitError,
                                               int64_t team) {
  return verifyPowerOfTwo(emitError, "team", team, kMaxTeam);
}

LogicalResult GPURowsScheduleAttr::verify(ErrorEmitter emitError,
                                          int64_t team) {
  return verifyPowerOfTwo(emitError, "team", team, kMaxTeam);
}

LogicalResult GPUWarpgroupsScheduleAttr::verify(ErrorEmitter emitError,
                                                int64_t tileM, int64_t tileN,
                                                int64_t splits,
                                                int64_t buffers) {
  auto holds = [&](StringRef name, int64_t size) {
    return succeeded(verifyRange(emitError, name, size, kWarpgroupLines,
                                 kMaxWarpgroupLines)) &&
           succeeded(verifyBlock(emitError, name, size, kWarpgroupLines));
  };
  return success(holds("tile_m", tileM) && holds("tile_n", tileN) &&
                 succeeded(verifyRange(emitError, "splits", splits, 1, 32)) &&
                 succeeded(verifyRange(emitError, "buffers", buffers, 2, 8)));
}

LogicalResult GPUContractionScheduleAttr::verify(ErrorEmitter emitError,
                                                 int64_t tileM, int64_t tileN,
                                                 int64_t warpM, int64_t warpN,
                                                 int64_t splits,
                                                 int64_t buffers, bool,
                                                 GPUWarpgroupsScheduleAttr) {
  return success(succeeded(verifyPowerOfTwo(emitError, "warp_m", warpM)) &&
                 succeeded(verifyPowerOfTwo(emitError, "warp_n", warpN)) &&
                 succeeded(verifyBlock(emitError, "tile_m", tileM, warpM)) &&
                 succeeded(verifyBlock(emitError, "tile_n", tileN, warpN)) &&
                 succeeded(verifyRange(emitError, "splits", splits, 1, 32)) &&
                 succeeded(verifyRange(emitError, "buffers", buffers, 2, 8)));
}

LogicalResult GPUAttentionScheduleAttr::verify(ErrorEmitter emitError,
                                               int64_t queries, int64_t keys,
                                               int64_t channels, bool) {
  auto holds = [&](StringRef name, int64_t size) {
    return succeeded(verifyRange(emitError, name, size, kFragmentLines,
                                 kMaxWarpColumns)) &&
           succeeded(verifyBlock(emitError, name, size, kFragmentLines));
  };
  return success(holds("queries", queries) && holds("keys", keys) &&
                 holds("channels", channels));
}
