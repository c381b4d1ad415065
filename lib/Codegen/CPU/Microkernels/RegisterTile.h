//===- RegisterTile.h - The cost model of contractions ----------*- C++ -*-===//

#ifndef TFIMPORT_LIB_CODEGEN_CPU_MICROKERNELS_REGISTERTILE_H
#define TFIMPORT_LIB_CODEGEN_CPU_MICROKERNELS_REGISTERTILE_H

#include "Microkernel.h"

namespace mlir::tfimp::cpu {

/// The part of a contraction's result that is held in registers.
struct RegisterTile {
  /// Returns the fastest tile, or the fastest for panels of that `width` and
  /// depth `group`, if there is any. It may span only a part of a panel. It is
  /// paired only if the weights `canPair`.
  static std::optional<RegisterTile>
  choose(const Contraction &form, const Processor &processor,
         std::optional<int64_t> width = std::nullopt,
         std::optional<int64_t> group = std::nullopt, bool canPair = false);

  int64_t getWidth() const { return vectors * lanes; }
  int64_t getDepthGroup() const { return microkernel->getDepthGroup(); }
  bool isPaired() const { return microkernel == getPairedMicrokernel(); }

  const Microkernel *microkernel;
  int64_t rows;
  /// The registers of each row, and the sums in each.
  int64_t vectors, lanes;
};

/// The columns of a panel, and the elements of the depth that lie side by side.
struct PanelFormat {
  int64_t width, group;
};

/// A product that reads packed weights: directly, or through ops that widen
/// them.
struct PanelReader {
  Contraction form;
  bool isDirect;
  bool canPair;
};

/// Returns the format in which to pack weights for all of `readers` on all of
/// `processors`, or nothing if one has no microkernel.
std::optional<PanelFormat> choosePanelFormat(ArrayRef<PanelReader> readers,
                                             ArrayRef<Processor> processors);

/// Returns the product of the sizes of `loops`, if they are static.
std::optional<int64_t> getStaticSize(const Contraction &form,
                                     ArrayRef<unsigned> loops);

} // namespace mlir::tfimp::cpu

#endif // TFIMPORT_LIB_CODEGEN_CPU_MICROKERNELS_REGISTERTILE_H
