//===- Steps.h - The steps of --tfimp-prepare-linalg ------------*- C++ -*-===//

#ifndef TFIMPORT_LIB_CODEGEN_PREPARE_STEPS_H
#define TFIMPORT_LIB_CODEGEN_PREPARE_STEPS_H

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"

namespace mlir::tfimp::prepare {

/// Inlines every call of a function that has a body and is not a kernel, and
/// erases those that are private.
LogicalResult inlineFunctions(ModuleOp module, int64_t maxInlinedOps);

/// Leaves `linalg.generic`, `linalg.fill`, `tensor.pad` and `tensor.concat` as
/// the only ops that compute tensors.
void decomposeOps(func::FuncOp function);

/// Gives each `linalg.generic` the operands, results and order of loops that
/// fusion and the schedules expect.
void normalizeGenerics(func::FuncOp function);

/// Gives images and weights the order of axes that the schedules are fast on.
void chooseLayouts(func::FuncOp function);

/// Returns the ops of a type in `function`, in order, so that a rewrite may
/// add and erase others.
template <typename OpTy>
SmallVector<OpTy> collectOps(func::FuncOp function) {
  SmallVector<OpTy> ops;
  function.walk([&](OpTy op) { ops.push_back(op); });
  return ops;
}

/// Builds a `tensor.empty` of the type and the sizes of `tensor`.
Value buildEmptyLike(OpBuilder &builder, Location loc, Value tensor);

/// Builds a generic that computes each element of `empty` from those of
/// `inputs` at the same position.
Value buildElementwise(OpBuilder &builder, Location loc, ValueRange inputs,
                       Value empty,
                       function_ref<Value(OpBuilder &, ValueRange)> compute);

void setIndexingMaps(linalg::GenericOp op, ArrayRef<AffineMap> maps);

/// Makes `outer` the first loops of `op`. The others keep their order.
void moveLoopsFirst(linalg::GenericOp op, ArrayRef<unsigned> outer);

/// Returns the loop that indexes each axis of the first result of `op`, whose
/// map must be a projected permutation.
SmallVector<unsigned> getResultLoops(linalg::GenericOp op);

} // namespace mlir::tfimp::prepare

#endif // TFIMPORT_LIB_CODEGEN_PREPARE_STEPS_H
