//===- ABI.h - What generated code calls ------------------------*- C++ -*-===//
//
// Every model carries its own copy of the runtime, so this interface is private
// and may change between releases.
//
// A call owns all the memory that it is given here. Generated code need free
// nothing, and reports a failure by returning false at once.
//
//===----------------------------------------------------------------------===//

#ifndef TFIMPORT_RUNTIME_ABI_H
#define TFIMPORT_RUNTIME_ABI_H

#include "TFImport/Runtime/DataType.h"

namespace tfimport::runtime {

/// One call of an entry point: its buffers, its outputs and its error.
class Call;

/// A dense row-major tensor. A bool is a byte, 0 or 1. A string is a handle
/// that is equal for equal strings, and 0 for the empty one.
struct TensorView {
  void *data;
  const int64_t *shape;
  int32_t rank;
  DataType type;
};

/// A compiled entry point. The runtime has checked the types, ranks, static
/// sizes and named sizes of `inputs`. They are read-only, and aligned only to
/// their element.
using EntryPoint = bool (*)(Call *call, const TensorView *inputs);

/// What a thread's scratch starts with, when the thread joins a parallel loop.
struct LoopNotes {
  /// 0 at first. A task may note here what the rest of its scratch holds.
  int64_t memo;
  /// How often the loop has just been run, if always by this thread alone.
  int64_t repeats;
  /// How many threads the items are divided among, in equal runs at first.
  int64_t threads;
};

/// Runs the items `[begin, end)` of a parallel loop. No other thread is using
/// the memory at `scratch`, which keeps its contents until the loop ends.
using Task = void (*)(void *closure, void *scratch, int64_t begin, int64_t end);

/// Buffers from `tfimpReserve`, and scratch, start at a multiple of this.
inline constexpr int64_t kBufferAlignment = 64;

extern "C" {

/// Gives `slot` a buffer of at least `bytes`, in the place of the one that it
/// had. The memory lasts from call to call, so a warm call allocates nothing.
/// Fails, and returns null, if `bytes` is negative or too many.
void *tfimpReserve(Call *call, int64_t slot, int64_t bytes);

/// Lets other slots use the memory of `slot`, if it has any.
void tfimpRelease(Call *call, int64_t slot);

/// Exchanges the buffers of two slots. Pointers to them stay valid.
void tfimpSwapSlots(Call *call, int64_t first, int64_t second);

/// Returns where to write output `index`, aligned only to its element, or
/// fails and returns null.
void *tfimpAllocateOutput(Call *call, int64_t index, const int64_t *shape);

/// Returns the state variable `index`, or fails and returns null if it has no
/// value. The view is read-only, and does not change during the call.
const TensorView *tfimpReadState(Call *call, int64_t index);

/// Likewise, but the view need have no elements. Strings then get no handles.
const TensorView *tfimpReadStateSizes(Call *call, int64_t index);

/// Copies `value`, to become the state variable `index` if the call succeeds.
bool tfimpWriteState(Call *call, int64_t index, const TensorView *value);

/// Returns where to compute the value that the state variable `index` will have
/// if the call succeeds, or fails and returns null. It must not hold strings.
void *tfimpAllocateState(Call *call, int64_t index, const int64_t *shape);

/// Gives a value for the next of `{0}`, `{1}`... in the next `tfimpFail`.
void tfimpNoteValue(Call *call, int64_t value);

/// Records why the call fails.
void tfimpFail(Call *call, const char *message);

/// Puts the description of a node before the message of the failure.
void tfimpBlame(Call *call, const char *node);

/// Tell a profiler of the work that a step does, and then that it has ended.
void tfimpCountFlops(Call *call, int64_t flops);
void tfimpEndStep(Call *call, const char *node, const char *symbol,
                  const char *schedule);

/// Runs `task` on disjoint ranges that cover `[0, count)`, and waits for them.
/// It gives up if the call is interrupted, or if there is no memory for each
/// thread's `scratchBytes`. So its results count only if `tfimpPoll` then
/// holds.
void tfimpParallelFor(Call *call, Task task, void *closure, int64_t count,
                      int64_t scratchBytes);

/// Returns whether the call goes on. It fails if it has been cancelled, or is
/// past its deadline.
bool tfimpPoll(Call *call);

} // extern "C"

} // namespace tfimport::runtime

#endif // TFIMPORT_RUNTIME_ABI_H
