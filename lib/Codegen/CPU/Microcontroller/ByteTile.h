//===- ByteTile.h - Microkernels for bytes on a Cortex-M --------*- C++ -*-===//

#ifndef TFIMPORT_LIB_CODEGEN_CPU_MICROCONTROLLER_BYTETILE_H
#define TFIMPORT_LIB_CODEGEN_CPU_MICROCONTROLLER_BYTETILE_H

#include "../Kernel.h"
#include "../Microkernels/RegisterTile.h"

namespace mlir::tfimp::cpu {

/// A register tile of a product of bytes, and the loop that takes it through
/// the whole depth. The loop is assembly: it needs all of a core's registers,
/// and LLVM would spill some of them.
struct ByteTile {
  enum class Instruction { Helium, Smlad, Mla, Muls };

  /// How the tile's rows of the left operand must lie in memory.
  enum class RowLayout {
    /// Each row is a run of bytes at an address of its own.
    Runs,
    /// `[step][row]`.
    InterleavedBytes,
    /// `[step][row][4]` in 16 bits, with each four in the order 0, 2, 1, 3 that
    /// `sxtb16` leaves them in.
    InterleavedHalves,
  };

  /// Returns the tiles that `processor` has for these types.
  static std::vector<ByteTile> list(ProductTypes types,
                                    const Processor &processor);

  /// Returns the tile with the fewest instructions for `form`, among those that
  /// read weights in `format` if that is given.
  static std::optional<ByteTile>
  choose(const Contraction &form, const Processor &processor,
         std::optional<PanelFormat> format = std::nullopt);

  StringRef getName() const;
  PanelFormat getFormat() const { return {columns, group}; }
  /// Returns the scratch that the rows take, if they are copied there.
  int64_t getRowBytes(int64_t depth) const;

  struct Result {
    /// In row-major order.
    Values sums;
    /// The address of the next panel of weights.
    Value nextWeights;
  };
  /// Addresses are `i32`. `rowAddresses` has one for each row if they are
  /// `Runs`, and else just one.
  Result multiply(KernelBuilder &b, ValueRange rowAddresses, Value weights,
                  int64_t depth) const;

  Instruction instruction;
  ProductTypes types;
  int64_t rows, columns;
  /// How much of the depth one step takes.
  int64_t group;
  RowLayout layout;
};

} // namespace mlir::tfimp::cpu

#endif // TFIMPORT_LIB_CODEGEN_CPU_MICROCONTROLLER_BYTETILE_H
