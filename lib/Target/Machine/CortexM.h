//===- CortexM.h - Which microcontroller the flags name ---------*- C++ -*-===//

#ifndef TFIMPORT_LIB_TARGET_MACHINE_CORTEXM_H
#define TFIMPORT_LIB_TARGET_MACHINE_CORTEXM_H

#include "mlir/IR/Location.h"
#include "llvm/TargetParser/Triple.h"

namespace mlir::tfimp {

/// A Cortex-M in LLVM's terms.
struct CortexM {
  /// `cpu` may be empty, or end with extensions to do without, as in
  /// `cortex-m33+nodsp`. Reports at `location` if it is no Cortex-M.
  static FailureOr<CortexM> choose(const llvm::Triple &given, StringRef cpu,
                                   Location location);

  /// Always with the calling convention that has no FPU, which the runtime has.
  llvm::Triple triple;
  std::string cpu;
  /// How the chip differs from what LLVM assumes of `cpu`.
  std::string features;
};

} // namespace mlir::tfimp

#endif // TFIMPORT_LIB_TARGET_MACHINE_CORTEXM_H
