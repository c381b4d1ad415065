//===- Microkernel.h - The innermost step of a product ----------*- C++ -*-===//
//
// A microkernel adds one step of the depth to a register tile. The loops around
// it, the packing of weights and the choice of tiles know nothing of its types
// and instructions but what this interface says.
//
//===----------------------------------------------------------------------===//

#ifndef TFIMPORT_LIB_CODEGEN_CPU_MICROKERNELS_MICROKERNEL_H
#define TFIMPORT_LIB_CODEGEN_CPU_MICROKERNELS_MICROKERNEL_H

#include "../Processor.h"
#include "TFImport/Codegen/Analysis/LinalgForms.h"
#include "TFImport/Codegen/Emit/LaneBuilder.h"

namespace mlir::tfimp::cpu {

class Microkernel {
public:
  /// Returns those that can compute `form` on `processor`.
  static SmallVector<const Microkernel *> list(const Contraction &form,
                                               const Processor &processor);

  /// What a schedule calls it.
  virtual StringRef getName() const = 0;
  /// Tells whether it multiplies and sums these element types on `processor`.
  virtual bool accepts(Type lhs, Type rhs, Type sum,
                       const Processor &processor) const = 0;
  /// Returns how many sums a register holds.
  virtual int64_t getLanes(const Processor &processor) const = 0;

  /// Returns how many registers a tile of `rows` by `vectors` registers needs.
  virtual int64_t countRegisters(int64_t rows, int64_t vectors) const = 0;
  /// Returns the cycles of one step of that tile, if its operands are in cache.
  virtual double estimateStep(int64_t rows, int64_t vectors) const = 0;

  /// Returns the type in which a right operand is copied to a panel, if it is
  /// not a packed weight.
  virtual Type getPanelType(Builder &b) const = 0;
  /// Converts elements of the right operand to that type.
  virtual Value pack(LaneBuilder &b, Value elements) const = 0;

  /// Returns `sums`, which are in row-major order, plus the product of an
  /// element for each row and the vectors of `rhs`. Those come from a panel or
  /// from packed weights. `readLhs` loads a row's element, and is to be called
  /// just before that is needed.
  virtual Values step(LaneBuilder &b, function_ref<Value(int64_t)> readLhs,
                      ValueRange rhs, ValueRange sums) const = 0;

protected:
  ~Microkernel() = default;
};

/// Returns the microkernels that multiply and add element by element. They run
/// on any processor.
ArrayRef<const Microkernel *> getMultiplyAddMicrokernels();

} // namespace mlir::tfimp::cpu

#endif // TFIMPORT_LIB_CODEGEN_CPU_MICROKERNELS_MICROKERNEL_H
