//===- FoldedTile.h - Two rows in one vector of sums ------------*- C++ -*-===//
//
// With 24 columns and 16 lanes, half of each row's last vector would be wasted.
// A folded tile gives that half to the next row.
//
//===----------------------------------------------------------------------===//

#ifndef TFIMPORT_LIB_CODEGEN_CPU_MICROKERNELS_FOLDEDTILE_H
#define TFIMPORT_LIB_CODEGEN_CPU_MICROKERNELS_FOLDEDTILE_H

#include "RegisterTile.h"

namespace mlir::tfimp::cpu {

class FoldedTile {
public:
  /// Tells whether an even number of rows of `tile` gain, in a product of
  /// `numColumns`.
  static bool suits(const RegisterTile &tile, const Index &numColumns,
                    const Processor &processor);

  FoldedTile(LaneBuilder &b, const Microkernel &microkernel, int64_t rows,
             int64_t vectors)
      : b(b), microkernel(microkernel), rows(rows), vectors(vectors) {}

  /// Each two rows have their whole vectors, and then the one that they share.
  int64_t getNumSums() const { return rows / 2 * (2 * vectors - 1); }
  /// Does what the microkernel's step does.
  Values step(const StepOperands &operands, ValueRange sums);
  /// Returns the sums of the plain tile. Lanes with no column have any value.
  Values unfold(ValueRange sums);

private:
  /// Returns one half of `vector`, twice.
  Value repeatHalf(Value vector, int64_t half);

  LaneBuilder &b;
  const Microkernel &microkernel;
  int64_t rows, vectors;
};

} // namespace mlir::tfimp::cpu

#endif // TFIMPORT_LIB_CODEGEN_CPU_MICROKERNELS_FOLDEDTILE_H
