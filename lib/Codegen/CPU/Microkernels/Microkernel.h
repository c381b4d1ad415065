//===- Microkernel.h - The innermost step of a product ----------*- C++ -*-===//
//
// A microkernel adds one step of the depth to a register tile. The loops around
// it, the packing of weights and the choice of tiles know nothing of its types
// and instructions but what this interface says.
//
// A step takes a group of neighbours along the depth: one float, two halves or
// four bytes. A group of several comes as one `i32`, the first in its low bits.
//
//===----------------------------------------------------------------------===//

#ifndef TFIMPORT_LIB_CODEGEN_CPU_MICROKERNELS_MICROKERNEL_H
#define TFIMPORT_LIB_CODEGEN_CPU_MICROKERNELS_MICROKERNEL_H

#include "../Processor.h"
#include "TFImport/Codegen/Analysis/LinalgForms.h"
#include "TFImport/Codegen/Emit/LaneBuilder.h"

namespace mlir::tfimp::cpu {

/// The operands of one step.
struct StepOperands {
  ProductTypes types;
  /// Loads the group of a row, or a group for each lane. It is to be called
  /// just before that is needed.
  function_ref<Value(int64_t)> readLhs;
  /// A group for each column, from a panel or from packed weights.
  ValueRange rhs;
};

class Microkernel {
public:
  /// Returns those that can multiply `types` on `processor`.
  static SmallVector<const Microkernel *> list(const ProductTypes &types,
                                               const Processor &processor);

  /// What a schedule calls it.
  virtual StringRef getName() const = 0;
  virtual bool accepts(const ProductTypes &types,
                       const Processor &processor) const = 0;
  /// Returns how many sums a register holds.
  virtual int64_t getLanes(const Processor &processor) const = 0;
  /// Returns how many elements of the depth a step takes.
  virtual int64_t getDepthGroup() const = 0;

  /// Returns how many registers a tile of `rows` by `vectors` registers needs.
  virtual int64_t countRegisters(int64_t rows, int64_t vectors) const = 0;
  /// Returns the cycles of one step of that tile, if its operands are in cache.
  virtual double estimateStep(int64_t rows, int64_t vectors) const = 0;

  /// Returns the type in which a right operand is copied to a panel, if it is
  /// not a packed weight.
  virtual Type getPanelType(Builder &b) const = 0;
  /// Converts groups of the right operand to that type.
  virtual Value pack(LaneBuilder &b, const ProductTypes &types,
                     Value groups) const = 0;

  /// Returns `sums`, which are in row-major order, plus one step's products.
  virtual Values step(LaneBuilder &b, const StepOperands &operands,
                      ValueRange sums) const = 0;

protected:
  ~Microkernel() = default;
};

/// A microkernel whose groups, and whose sums, have 32 bits.
class WordMicrokernel : public Microkernel {
public:
  int64_t getLanes(const Processor &processor) const final {
    return processor.vectorBytes / 4;
  }
  Type getPanelType(Builder &b) const final { return b.getI32Type(); }
  Value pack(LaneBuilder &, const ProductTypes &, Value groups) const final {
    return groups;
  }

protected:
  ~WordMicrokernel() = default;
};

// What the cores of the last decade have in common, in cycles.
inline constexpr double kMultiplyCycles = 0.5, kLoadCycles = 0.5;

/// Return the microkernels that multiply and add element by element, on any
/// processor; those that have an instruction for a group's dot product; and
/// those that take a group apart, so that any processor reads the same weights.
ArrayRef<const Microkernel *> getMultiplyAddMicrokernels();
ArrayRef<const Microkernel *> getDotProductMicrokernels();
ArrayRef<const Microkernel *> getUnpackingMicrokernels();

/// Returns the one that does a third of its work as additions, by Winograd's
/// inner product. PairedRows.h has those steps; its own are the plain ones, for
/// data that is not safe to pair. `getMultiplyAddMicrokernels` includes it.
const Microkernel *getPairedMicrokernel();

/// Returns the bits of `vector` as elements of another type.
Value reinterpretLanes(LaneBuilder &b, Value vector, Type element);

/// Emits an instruction of AVX-512 that adds to `sum`, in that one's register
/// and in the order of the code. Left to itself, LLVM may load too far ahead or
/// overwrite a factor, and then spills the sums.
Value accumulateInPlace(LaneBuilder &b, StringRef mnemonic, Value x, Value y,
                        Value sum);

/// Calls one of LLVM's intrinsics, which has a result of `type`.
Value callIntrinsic(LaneBuilder &b, const Twine &name, Type type,
                    ValueRange operands);

} // namespace mlir::tfimp::cpu

#endif // TFIMPORT_LIB_CODEGEN_CPU_MICROKERNELS_MICROKERNEL_H
