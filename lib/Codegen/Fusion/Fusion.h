//===- Fusion.h - Which tensors are stored ----------------------*- C++ -*-===//

#ifndef TFIMPORT_LIB_CODEGEN_FUSION_FUSION_H
#define TFIMPORT_LIB_CODEGEN_FUSION_FUSION_H

#include "TFImport/Codegen/Fusion/Passes.h"

#include "mlir/IR/Operation.h"
#include "llvm/ADT/DenseSet.h"
#include "llvm/ADT/SetVector.h"

namespace mlir::tfimp {

/// How the tensors of a function are divided among kernels.
struct FusionPlan {
  /// Takes time linear in the size of `function`.
  static FusionPlan of(Operation *function,
                       const FormKernelsPassOptions &options);

  /// Merges the kernels that work on the same rows, as those of a softmax do.
  void fuseRows(bool forGPU);
  /// Merges the kernels between which a large image would leave the cache.
  void fuseChains();

  /// Returns `last` and the ops that are fused into it.
  SetVector<Operation *> listOps(Operation *last) const;

  /// The tensors that a kernel stores, each with a kernel of its own, in order.
  /// The kernel of a cell's first result stores its others too.
  SmallVector<OpResult> roots;
  /// The tensors that are computed by every kernel that reads them.
  DenseSet<Value> fused;
  /// Those of them that become stages, and how many axes their tiles span.
  DenseMap<Value, unsigned> stages;
  /// For a root that only one kernel reads, the root of that one.
  DenseMap<Value, Value> onlyReaders;
};

} // namespace mlir::tfimp

#endif // TFIMPORT_LIB_CODEGEN_FUSION_FUSION_H
