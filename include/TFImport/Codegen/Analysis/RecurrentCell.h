//===- RecurrentCell.h - One step of a recurrent layer ----------*- C++ -*-===//
//
// A cell multiplies its state by weights. The sums are a few gates side by
// side, each with an element for each unit of the state. A unit of the next
// state follows from its own element of each gate.
//
//===----------------------------------------------------------------------===//

#ifndef TFIMPORT_CODEGEN_ANALYSIS_RECURRENTCELL_H
#define TFIMPORT_CODEGEN_ANALYSIS_RECURRENTCELL_H

#include "TFImport/Codegen/Analysis/LinalgForms.h"
#include "TFImport/Dialect/Kernel/KernelOps.h"

namespace mlir::tfimp {

struct RecurrentCell {
  /// Matches a product of one row of `f32`, with any number of gates.
  static std::optional<RecurrentCell> matchProduct(Operation *op);
  /// Matches the product of `op`, and follows each of its states.
  static std::optional<RecurrentCell> match(kernel::CellOp op);

  /// Adds the tensors between `sums` and `state` to `tensors`. Tells whether
  /// each unit of the state needs only its own sums.
  bool follow(Value sums, Value state);

  Contraction product;
  int64_t numUnits, numGates;
  SetVector<Value> tensors;
};

/// Returns the cell whose sums `product` makes, or null.
kernel::CellOp findCellOf(Operation *product);

} // namespace mlir::tfimp

#endif // TFIMPORT_CODEGEN_ANALYSIS_RECURRENTCELL_H
