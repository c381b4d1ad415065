//===- KernelBody.h - A kernel whose contract has been checked --*- C++ -*-===//

#ifndef TFIMPORT_CODEGEN_ANALYSIS_KERNELBODY_H
#define TFIMPORT_CODEGEN_ANALYSIS_KERNELBODY_H

#include "TFImport/Dialect/Kernel/KernelOps.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace mlir::tfimp {

/// The tensor ops of a bufferized kernel, before loops take their place.
struct KernelBody {
  /// Returns the ops, or reports that the kernel does not store one tensor, or
  /// the results of one cell.
  static FailureOr<KernelBody> of(func::FuncOp function);

  /// Finds the anchor and the stages. Reports whatever loops could not compute
  /// an element at a time, since the evaluator takes that for granted.
  LogicalResult verify();

  /// Reports why the kernel cannot have the schedule that it was given.
  InFlightDiagnostic refuseSchedule() const;
  /// Refuses it unless the kernel has no stages, and has a reduction if and
  /// only if the schedule `reduces`.
  LogicalResult expectSingleStage(bool reduces) const;
  /// Notes why the kernel falls to general loops, and remarks on it if asked.
  void noteFallback(const Twine &reason, bool isReported) const;

  /// Erases what has been added after the ops.
  void eraseAdditions();
  /// Erases the ops, and what was emitted in vain.
  void erase();

  func::FuncOp function;
  SmallVector<Operation *> ops;
  /// The first tensor that is to be stored, and the memref for each.
  Value result;
  SmallVector<Value, 1> destinations;
  /// The last of the ops that say so.
  Operation *store = nullptr;
  /// The op whose results they all are, if there are several.
  kernel::CellOp cell;

  /// The result of the reduction or the transform that gives the kernel its
  /// loops, or null. `result` follows from it elementwise.
  OpResult anchor;
  SmallVector<kernel::StageOp> stages;
  /// The stage that follows elementwise from each other reduction or transform,
  /// and the same the other way round.
  DenseMap<Value, kernel::StageOp> stageOf{0};
  DenseMap<Value, OpResult> anchors{0};
};

} // namespace mlir::tfimp

#endif // TFIMPORT_CODEGEN_ANALYSIS_KERNELBODY_H
