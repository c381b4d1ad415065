//===- NoHeap.h - An instance in the caller's memory ------------*- C++ -*-===//
//
// A model that is compiled with `--no-heap` links lib/Runtime/Core/NoHeap in
// place of lib/Runtime/Hosted. The compiler decides where everything lies.
//
//===----------------------------------------------------------------------===//

#ifndef TFIMPORT_RUNTIME_NOHEAP_H
#define TFIMPORT_RUNTIME_NOHEAP_H

#include "TFImport/Runtime/CompiledModel.h"

namespace tfimport::runtime {

/// The room for the instance itself, which comes first.
inline constexpr int64_t kPlacedInstanceBytes = 6144;
/// Likewise on a microcontroller, where its message is shorter.
inline constexpr int64_t kBareMetalInstanceBytes = 360;
/// It has no cache lines to align to, so this stands for `kBufferAlignment`.
inline constexpr int64_t kBareMetalAlignment = 16;

struct PlacedVariable {
  TensorView value;
  /// Where a write goes. The two change places if the call succeeds.
  void *next;
  bool hasValue;
  bool isStaged;
};

/// Offsets from the first multiple of `kBufferAlignment` in the memory.
struct MemoryLayout {
  /// What the caller must give, at any address.
  int64_t bytes;
  /// A pointer for each slot.
  int64_t slots;
  int64_t slotCount;
  /// A `TensorView` for each input of any one entry point.
  int64_t inputs;
  /// A `PlacedVariable` for each variable.
  int64_t variables;
  /// What the tasks of kernels work in.
  int64_t scratch;
  /// One for each slot, and then two for each variable.
  const int64_t *buffers;
};

/// Returns null if the `size` bytes at `memory` are too few.
extern "C" tfimp_instance *tfimpCreateIn(const tfimp_model *model,
                                         const MemoryLayout *layout,
                                         void *memory, size_t size);

} // namespace tfimport::runtime

#endif // TFIMPORT_RUNTIME_NOHEAP_H
