//===- Processor.h - What kernels are tuned to ------------------*- C++ -*-===//

#ifndef TFIMPORT_LIB_CODEGEN_CPU_PROCESSOR_H
#define TFIMPORT_LIB_CODEGEN_CPU_PROCESSOR_H

#include "TFImport/Target/Machine/Machine.h"

namespace mlir::tfimp::cpu {

struct Processor {
  /// Asks LLVM about the module's `host.target`, or reports that it has none.
  static FailureOr<Processor> of(ModuleOp module);
  /// Likewise for each processor that the module is compiled for.
  static FailureOr<std::vector<Processor>> listVariants(ModuleOp module);

  /// Returns how many elements of `type` a vector register holds.
  int64_t getLanes(Type type) const {
    return vectorBytes * 8 / type.getIntOrFloatBitWidth();
  }

  bool isMicrocontroller() const { return machine.isMicrocontroller(); }
  /// Without them, kernels compute one element at a time.
  bool hasVectors() const { return !isMicrocontroller() || machine.has("mve"); }
  /// Without them, a kernel is one task.
  bool hasThreads() const { return !isMicrocontroller(); }

  bool canPrefetch() const {
    return !isMicrocontroller() && !machine.has("simd128");
  }

  /// Tells whether a core ignores some of a burst of prefetches into the second
  /// level of cache, though not of those into the first.
  bool dropsOuterPrefetches() const { return machine.cpu == "znver5"; }

  /// Returns how much can stay in the first level of cache while other data
  /// streams through it.
  int64_t getNearBytes() const { return l1Bytes * 3 / 4; }

  /// Tells whether a core adds two vectors in the cycle in which it also does
  /// two multiply-adds. LLVM's models do not say.
  bool hasSeparateAdders() const { return machine.cpu == "znver5"; }

  /// Tells whether the code is compiled again by V8, which may do all the loads
  /// of a loop's body before any of its arithmetic. Each then needs a register.
  bool hoistsLoads() const { return machine.has("simd128"); }

  Machine machine;
  int64_t vectorBytes;
  int64_t numVectorRegisters;
  int64_t cacheLineBytes;
  int64_t l1Bytes;
  int64_t l2Bytes;
};

} // namespace mlir::tfimp::cpu

#endif // TFIMPORT_LIB_CODEGEN_CPU_PROCESSOR_H
