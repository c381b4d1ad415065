//===- RegisterTile.h - The cost model of contractions ----------*- C++ -*-===//

#ifndef TFIMPORT_LIB_CODEGEN_CPU_MICROKERNELS_REGISTERTILE_H
#define TFIMPORT_LIB_CODEGEN_CPU_MICROKERNELS_REGISTERTILE_H

#include "Microkernel.h"

namespace mlir::tfimp::cpu {

/// The part of a contraction's result that is held in registers.
struct RegisterTile {
  /// Returns the fastest tile, or the fastest that is `width` columns wide, if
  /// there is any.
  static std::optional<RegisterTile>
  choose(const Contraction &form, const Processor &processor,
         std::optional<int64_t> width = std::nullopt);

  int64_t getWidth() const { return vectors * lanes; }

  const Microkernel *microkernel;
  int64_t rows;
  /// The registers of each row, and the sums in each.
  int64_t vectors, lanes;
};

/// Returns the width in which to pack weights that all of `processors` read, or
/// nothing if one of them has no microkernel for `form`.
std::optional<int64_t> choosePanelWidth(const Contraction &form,
                                        ArrayRef<Processor> processors);

/// Returns the product of the sizes of `loops`, if they are static.
std::optional<int64_t> getStaticSize(const Contraction &form,
                                     ArrayRef<unsigned> loops);

} // namespace mlir::tfimp::cpu

#endif // TFIMPORT_LIB_CODEGEN_CPU_MICROKERNELS_REGISTERTILE_H
