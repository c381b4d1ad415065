//===- Strips.h - Copies rows to where a byte tile reads them ---*- C++ -*-===//

#ifndef TFIMPORT_LIB_CODEGEN_CPU_MICROCONTROLLER_STRIPS_H
#define TFIMPORT_LIB_CODEGEN_CPU_MICROCONTROLLER_STRIPS_H

#include "ByteTile.h"

namespace mlir::tfimp::cpu {

/// Returns the address of a byte of `buffer`, as an `i32`.
Value getAddress(KernelBuilder &b, Value buffer, const Index &offset);

/// The rows of a product's left operand that one register tile multiplies. For
/// a convolution they are the windows of a few pixels, padding included, so the
/// padded image is never stored.
class Strip {
public:
  Strip(Kernel &kernel, const Contraction &form, const ByteTile &tile);

  /// Tells whether the rows are copied. If so, `allocate` must start each task.
  bool needsScratch() const { return !isReadInPlace; }
  void allocate();

  /// Returns the addresses that the tile takes. `getIteration` gives the
  /// iteration of the product at which each of its rows starts.
  Values fetch(function_ref<Indices(const Index &)> getIteration);

private:
  bool canReadInPlace() const;
  int64_t chooseLanes() const;
  bool dependsOnInnerLoop(unsigned axis) const;
  /// `start` is the place in the depth of what `remaining` loops walk.
  void copyLoops(Indices loops, ArrayRef<unsigned> remaining, const Index &row,
                 const Index &start);
  void copyRun(Indices loops, const Index &row, const Index &start);
  void store(Value bytes, const Index &row, const Index &place);

  Kernel &kernel;
  KernelBuilder &b;
  const ByteTile &tile;
  OpOperand &lhs;
  AffineMap map;
  /// Set if `lhs` is padded with a constant, which is `padding`.
  tensor::PadOp pad;
  IntegerAttr padding;
  Indices loopSizes;
  /// The loops of the depth that have more than one iteration, or else one.
  SmallVector<unsigned> depthLoops;
  int64_t depth;
  bool isReadInPlace;
  /// How many bytes are copied at once.
  int64_t lanes;
  Value scratch;
};

} // namespace mlir::tfimp::cpu

#endif // TFIMPORT_LIB_CODEGEN_CPU_MICROCONTROLLER_STRIPS_H
