//===- Machine.h - The machine that a module is compiled for ----*- C++ -*-===//

#ifndef TFIMPORT_TARGET_MACHINE_MACHINE_H
#define TFIMPORT_TARGET_MACHINE_MACHINE_H

#include "TFImport/Runtime/CPUFeatures.h"

#include "mlir/IR/BuiltinOps.h"

namespace mlir::tfimp {

/// What can run a model's kernels.
inline constexpr StringLiteral kCPUTarget = "cpu";
inline constexpr StringLiteral kCUDATarget = "cuda";
inline constexpr StringLiteral kEmulatedCUDATarget = "cuda-emulated";

/// A machine in LLVM's terms. The strings belong to the context.
struct Machine {
  StringRef triple;
  StringRef cpu;
  /// As in `+avx2,-avx512f`. Every feature that the machine has is listed.
  StringRef features;
  /// The GPU target that the processor is the host of, or empty.
  StringRef device;

  /// Returns the machine of the module that is or holds `op`. Its strings are
  /// empty if `--tfimp-set-target` has not run.
  static Machine of(Operation *op);

  /// Tells whether the machine has a feature, such as `avx2`.
  bool has(StringRef feature) const;

  /// Tells whether it is a Cortex-M, which runs a model with no system under
  /// it.
  bool isMicrocontroller() const { return has("mclass"); }

  /// Returns what a processor must have to run code for this machine.
  tfimport::runtime::FeatureSet getNeededFeatures() const;

  /// Returns each machine that `module` is compiled for.
  static std::vector<Machine> listVariants(ModuleOp module);
};

} // namespace mlir::tfimp

#endif // TFIMPORT_TARGET_MACHINE_MACHINE_H
