//===- Layers.h - The ops that narrow types change --------------*- C++ -*-===//

#ifndef TFIMPORT_DIALECT_PRIM_NARROW_LAYERS_H
#define TFIMPORT_DIALECT_PRIM_NARROW_LAYERS_H

#include "TFImport/Dialect/Prim/PrimOps.h"

namespace mlir::tfimp::prim {

/// A product, a convolution or a gather that the passes may narrow.
struct Layer {
  Operation *op;
  /// The operand that is weights. It is null for a product of two activations.
  Value weights;
  /// The range that int8 takes for the other operand, if there is one.
  RangeOp range;
  /// The ops that lead from that range to `op`.
  SmallVector<Operation *> views;
  /// Whether int8 leaves it wide by its own choice.
  bool isFragile = false;
};

/// Returns the layers of `module` in order, but for those that `keep` names.
FailureOr<SmallVector<Layer>> listLayers(ModuleOp module,
                                         ArrayRef<std::string> keep);

} // namespace mlir::tfimp::prim

#endif // TFIMPORT_DIALECT_PRIM_NARROW_LAYERS_H
