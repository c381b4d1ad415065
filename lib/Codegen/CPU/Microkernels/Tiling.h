//===- Tiling.h - The cost model of contractions ----------------*- C++ -*-===//

#ifndef TFIMPORT_LIB_CODEGEN_CPU_MICROKERNELS_TILING_H
#define TFIMPORT_LIB_CODEGEN_CPU_MICROKERNELS_TILING_H

#include "../Processor.h"
#include "TFImport/Codegen/Analysis/LinalgForms.h"

namespace mlir::tfimp::cpu {

/// On a view of weights: they are stored as `[batch, panel, depth, column]`.
inline constexpr StringLiteral kPackedAttr = "tfimp.packed";

/// The part of a contraction's result that is held in registers.
struct RegisterTile {
  /// Returns the fastest tile, or the fastest that is `width` columns wide.
  static RegisterTile choose(const Contraction &form,
                             const Processor &processor,
                             std::optional<int64_t> width = std::nullopt);

  int64_t getWidth() const { return vectors * lanes; }

  int64_t rows;
  int64_t vectors;
  int64_t lanes;
};

/// Returns the width in which to pack weights that all of `processors` read.
int64_t choosePanelWidth(const Contraction &form,
                         ArrayRef<Processor> processors);

/// Returns the product of the sizes of `loops`, if they are static.
std::optional<int64_t> getStaticSize(const Contraction &form,
                                     ArrayRef<unsigned> loops);

} // namespace mlir::tfimp::cpu

#endif // TFIMPORT_LIB_CODEGEN_CPU_MICROKERNELS_TILING_H
