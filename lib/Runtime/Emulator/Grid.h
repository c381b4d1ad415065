//===- Grid.h - Runs the threads of a launch --------------------*- C++ -*-===//
//
// Nothing here is thread-safe: the emulated driver holds one lock throughout.
//
//===----------------------------------------------------------------------===//

#ifndef TFIMPORT_LIB_RUNTIME_EMULATOR_GRID_H
#define TFIMPORT_LIB_RUNTIME_EMULATOR_GRID_H

#include "../Core/Error.h"

#include "TFImport/Runtime/EmulatorABI.h"

#include <array>
#include <span>

namespace tfimport::emulator {

inline constexpr int kWarpSize = 32, kWarpgroupSize = 128;

/// What memory holds before it is written: a NaN as any float, and -1.
inline constexpr int kPoison = 0xff;

struct Launch {
  const Kernel *kernel;
  std::array<uint32_t, 3> grid, block;
  uint32_t sharedBytes;
};

/// Runs a kernel, whose tensors are given by addresses that the host can use.
/// Returns false, with the reason in `error`, at the first fault.
bool runGrid(const Launch &launch, std::span<const Parameter> parameters,
             runtime::Error &error);

/// Ends the launch, and blames the running thread.
[[noreturn, gnu::format(printf, 1, 2)]] void fault(const char *format, ...);

/// Carries out `op` on the words of each lane.
void runWarpOp(WarpOp op, std::span<uint32_t *const, kWarpSize> lanes);

using VectorVisitor = void (*)(const void *address);

/// Adds to the sums of one `thread` of a warpgroup. `visit` gets its share of
/// the vectors of shared memory that the product reads.
void runWarpgroupProduct(const WarpgroupProduct &product, int thread,
                         VectorVisitor visit, uint32_t *words);

} // namespace tfimport::emulator

#endif // TFIMPORT_LIB_RUNTIME_EMULATOR_GRID_H
