//===- Kernel.h - What the schedules of a CPU build with --------*- C++ -*-===//

#ifndef TFIMPORT_LIB_CODEGEN_CPU_KERNEL_H
#define TFIMPORT_LIB_CODEGEN_CPU_KERNEL_H

#include "Processor.h"
#include "TFImport/Codegen/Emit/Evaluator.h"

namespace mlir::tfimp::cpu {

/// Adds threads, scratch memory and caches to the lanes of a vector.
class KernelBuilder : public LaneBuilder {
public:
  KernelBuilder(Location loc, const Processor &processor)
      : LaneBuilder(loc), processor(processor) {}

  /// Loops over `[0, count)`, on several threads if that pays. An iteration
  /// costs about `cost` vector instructions. `prepare` starts each task. Only
  /// a loop that has one may `allocate`.
  void distribute(const Index &count, const Index &cost,
                  function_ref<void(const Index &)> body,
                  function_ref<void()> prepare = {});

  /// Returns a buffer for one task. `--tfimp-outline-tasks` moves it from the
  /// stack to the thread's scratch.
  Value allocate(Type type, int64_t count);

  /// Starts to bring an element, which need not exist, into the second level of
  /// cache.
  void prefetch(Value buffer, const Index &offset);

  const Processor &processor;
};

/// A kernel whose loops are being emitted.
class Kernel : public Evaluator {
public:
  Kernel(KernelBuilder &builder, const KernelBody &body)
      : Evaluator(builder, body), b(builder) {}

  /// Returns how many lanes to use for `count` elements: `vectors` registers
  /// of them, unless fewer are enough or the kernel's ops need scalars.
  int64_t pickLanes(const Index &count, int64_t vectors = 1) const;

  /// Returns about how many instructions `finish` takes for an element.
  int64_t getEpilogueCost(Value reduced) const;
  /// Starts to fetch the memory that `finish` will use at a position.
  void prefetch(Value reduced, const Position &position);

  KernelBuilder &b;
  /// Whether to use the general schedules, with one lane.
  bool isPlain = false;

private:
  /// Returns the tensors that `finish` needs at the position that it writes.
  SetVector<Value> listEpilogue() const;
};

} // namespace mlir::tfimp::cpu

#endif // TFIMPORT_LIB_CODEGEN_CPU_KERNEL_H
