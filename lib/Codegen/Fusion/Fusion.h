//===- Fusion.h - Which tensors are stored ----------------------*- C++ -*-===//

#ifndef TFIMPORT_LIB_CODEGEN_FUSION_FUSION_H
#define TFIMPORT_LIB_CODEGEN_FUSION_FUSION_H

#include "TFImport/Codegen/Fusion/Passes.h"

#include "mlir/IR/Operation.h"
#include "llvm/ADT/DenseSet.h"

namespace mlir::tfimp {

/// How the tensors of a function are divided among kernels.
struct FusionPlan {
  /// Takes time linear in the size of `function`.
  static FusionPlan of(Operation *function,
                       const FormKernelsPassOptions &options);

  /// Merges the kernels that work on the same rows, as those of a softmax do.
  void fuseRows();

  /// The tensors that a kernel stores, each with a kernel of its own, in order.
  SmallVector<OpResult> roots;
  /// The tensors that are computed by every kernel that reads them.
  DenseSet<Value> fused;
  /// The reductions in the kernels that `fuseRows` has made. Each becomes a
  /// stage.
  DenseSet<Operation *> rowReductions;
};

} // namespace mlir::tfimp

#endif // TFIMPORT_LIB_CODEGEN_FUSION_FUSION_H
