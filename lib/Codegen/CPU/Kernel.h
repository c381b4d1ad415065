//===- Kernel.h - What the schedules of a CPU build with --------*- C++ -*-===//

#ifndef TFIMPORT_LIB_CODEGEN_CPU_KERNEL_H
#define TFIMPORT_LIB_CODEGEN_CPU_KERNEL_H

#include "Lookahead.h"
#include "Processor.h"
#include "TFImport/Codegen/Emit/Evaluator.h"

namespace mlir::tfimp::cpu {

/// Adds threads, scratch memory and caches to the lanes of a vector.
class KernelBuilder : public LaneBuilder {
public:
  /// Builds at the end of the kernel.
  KernelBuilder(KernelBody &body, const Processor &processor);

  /// A task of this many vector instructions outweighs handing it to a thread.
  static constexpr int64_t kMinTaskCost = 8192;

  /// Loops over `[0, count)`, on several threads if that pays and this is not
  /// already in such a loop. An iteration costs about `cost` vector
  /// instructions. `prepare` starts each task. Only a loop that has one may
  /// `allocate`.
  void distribute(const Index &count, const Index &cost,
                  function_ref<void(const Index &)> body,
                  function_ref<void()> prepare = {});

  /// Returns a buffer for one task. `--tfimp-outline-tasks` moves it from the
  /// stack to the thread's scratch.
  Value allocate(Type type, int64_t count);

  /// Runs `fill`, unless the last that this thread ran in the same parallel
  /// loop had the same `number`. What that one put in scratch is then still
  /// there.
  void fillScratch(const Index &number, function_ref<void()> fill);
  /// That number is -1 at first.
  Index getScratchNumber();
  void setScratchNumber(const Index &number);
  /// Returns how often this thread has just run the same loop alone.
  Index countRepeats();
  /// Returns among how many threads the parallel loop is divided.
  Index countThreads();

  /// Starts to bring an element, which need not exist, into the cache.
  void prefetch(Value buffer, const Index &offset, bool isWrite = false);

  const Processor &processor;

private:
  Value getLoopNotes();

  bool isDistributed = false;
};

/// The part of a kernel that makes one stored tensor: its result or a stage.
struct Layer {
  /// The reduction that `tensor` follows from elementwise, or null.
  OpResult anchor;
  /// They differ for a stage, whose source is the first.
  Value tensor, stored;
  /// If set, the image and the row of it to which the layer is confined.
  Indices row;

  /// Returns `sizes`, with 1 for the axes that `row` fixes.
  Indices confine(ArrayRef<Index> sizes) const;
  /// Returns indices within those sizes as indices of the whole.
  Indices locate(Indices indices) const;
};

/// A kernel whose loops are being emitted.
class Kernel : public Evaluator {
public:
  Kernel(KernelBuilder &builder, const KernelBody &body)
      : Evaluator(builder, body), b(builder),
        layer{body.anchor, body.result, body.result},
        lookahead(builder, output) {}

  /// Returns the lanes of so many registers, or 1 if the kernel's ops need
  /// scalars.
  int64_t getMaxLanes(int64_t vectors = 1) const;
  /// Returns the lanes of one register, which are more if the layer has only
  /// bytes or halves.
  int64_t getNarrowLanes() const;
  /// Returns `lanes`, or fewer if they are enough for `count` elements.
  int64_t fitLanes(int64_t lanes, const Index &count) const;
  /// Does both.
  int64_t pickLanes(const Index &count, int64_t vectors = 1) const {
    return fitLanes(getMaxLanes(vectors), count);
  }
  /// Refuses the kernel's schedule if its ops cannot run on `lanes` lanes.
  LogicalResult checkLanes(int64_t lanes) const;

  /// Returns about how many instructions `finish` takes for an element.
  int64_t getEpilogueCost(Value reduced) const;
  /// Starts to fetch the memory that `finish` will use for `count` elements
  /// from a position on.
  void prefetch(Value reduced, const Position &position, int64_t count);

  Value getOutput() const { return output; }

  /// Returns the tensors that `last` needs at the position that is being made.
  SetVector<Value> listEpilogue(Value last) const;

  KernelBuilder &b;
  /// What the schedules for one reduction or none are to emit.
  Layer layer;
  Lookahead lookahead;
};

/// Verifies and visits each kernel that runs on the CPU, on several threads.
LogicalResult forEachKernel(
    ModuleOp module,
    function_ref<LogicalResult(KernelBody &, const Processor &)> visit);

} // namespace mlir::tfimp::cpu

#endif // TFIMPORT_LIB_CODEGEN_CPU_KERNEL_H
