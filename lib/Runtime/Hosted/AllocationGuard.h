//===- AllocationGuard.h - Survives a library's failed malloc ---*- C++ -*-===//
//
// Eigen and the containers of the C++ library cannot report a lack of memory
// without exceptions, which models do not have.
//
//===----------------------------------------------------------------------===//

#ifndef TFIMPORT_LIB_RUNTIME_HOSTED_ALLOCATIONGUARD_H
#define TFIMPORT_LIB_RUNTIME_HOSTED_ALLOCATIONGUARD_H

#include "TFImport/Runtime/ABI.h"

#include <cstddef>

namespace tfimport::runtime {

/// Like `malloc`, `realloc` and `free`. Within `guardAllocations`, a failure
/// does not return. `operator new` and `operator delete` use them.
extern "C" void *tfimpGuardedMalloc(size_t bytes);
extern "C" void *tfimpGuardedRealloc(void *memory, size_t bytes);
extern "C" void tfimpGuardedFree(void *memory);

bool guardAllocations(Call *call, void (*body)(void *), void *closure);

/// Runs `body`. If one of its allocations fails, or finds the call interrupted,
/// it is abandoned where it is, all the others are freed, and the call fails.
/// So `body` may own nothing but such memory: no `Scratch`, and no lock.
template <typename Body>
bool guardAllocations(Call *call, Body body) {
  return guardAllocations(
      call, [](void *closure) { (*static_cast<Body *>(closure))(); }, &body);
}

} // namespace tfimport::runtime

#endif // TFIMPORT_LIB_RUNTIME_HOSTED_ALLOCATIONGUARD_H
