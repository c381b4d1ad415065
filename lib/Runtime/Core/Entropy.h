//===- Entropy.h - Unpredictable bits without the system --------*- C++ -*-===//

#ifndef TFIMPORT_LIB_RUNTIME_CORE_ENTROPY_H
#define TFIMPORT_LIB_RUNTIME_CORE_ENTROPY_H

#include "Platform.h"

#include <atomic>
#include <bit>
#include <cstdint>

namespace tfimport::runtime {

/// Returns a number that differs from call to call and from process to process,
/// by the processor's clock and where the system has put the stack.
inline uint64_t readWeakEntropy() {
  static constinit std::atomic<uint64_t> calls = 0;
  uint64_t ticks = tfimpPlatformReadTicks();
  // An odd factor spreads the count over all the bits.
  constexpr uint64_t kSpread = 0x9e3779b97f4a7c15;
  return ticks ^ std::rotl(uint64_t(uintptr_t(&ticks)), 32) ^ ++calls * kSpread;
}

} // namespace tfimport::runtime

#endif // TFIMPORT_LIB_RUNTIME_CORE_ENTROPY_H
