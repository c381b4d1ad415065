//===- Channels.h - What layers apply to each channel -----------*- C++ -*-===//

#ifndef TFIMPORT_DIALECT_PRIM_LIBRARY_CHANNELS_H
#define TFIMPORT_DIALECT_PRIM_LIBRARY_CHANNELS_H

#include "TFImport/Dialect/Prim/Builder/Builder.h"

namespace mlir::tfimp {

/// Checks that `vector`, called `name`, has a value for each channel of `x`,
/// and repeats it along the other axes.
prim::Tensor perChannel(prim::Tensor vector, prim::Tensor x, int64_t axis,
                        StringRef name);

struct BatchNorm {
  prim::Tensor scale, offset, mean, variance;
  float epsilon;

  /// Normalises `x`, whose channels are along `axis`.
  prim::Tensor apply(prim::Tensor x, int64_t axis) const;
};

/// The ops that an optimiser has fused into a convolution or a matrix product.
struct Epilogue {
  ArrayAttr ops;
  prim::TensorList args;
  float epsilon, leakyAlpha;

  template <typename Op>
  static Epilogue of(Op op, prim::TensorList args) {
    return {op.getFusedOps(), std::move(args), op.getEpsilon(),
            op.getLeakyreluAlpha()};
  }

  /// Applies the ops to `x`, whose channels are along `axis`.
  prim::Tensor apply(prim::Tensor x, int64_t axis) const;
};

inline prim::Tensor prelu(prim::Tensor x, prim::Operand alpha) {
  return select(x < 0, x * alpha, x);
}

} // namespace mlir::tfimp

#endif // TFIMPORT_DIALECT_PRIM_LIBRARY_CHANNELS_H
