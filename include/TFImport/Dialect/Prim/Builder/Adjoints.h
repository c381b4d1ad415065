//===- Adjoints.h - Gradients of single primitives --------------*- C++ -*-===//
//
// Each function takes the `gradient` for a primitive's result, and gives that
// for an operand. They serve both differentiation and TensorFlow's gradient
// ops. The caller has checked that the shapes fit.
//
//===----------------------------------------------------------------------===//

#ifndef TFIMPORT_DIALECT_PRIM_BUILDER_ADJOINTS_H
#define TFIMPORT_DIALECT_PRIM_BUILDER_ADJOINTS_H

#include "TFImport/Dialect/Prim/Builder/Builder.h"

namespace mlir::tfimp::prim {

/// Returns the derivative of `lgamma`.
Tensor digamma(Tensor x);

/// For `y = unary(kind, x)`. `x` may be absent for `exp`, `sqrt`, `rsqrt`,
/// `tanh` and `logistic`, whose derivatives follow from `y`.
Tensor unaryGradient(UnaryKind kind, Tensor x, Tensor y, Tensor gradient);

/// For `y = 1 / x`.
Tensor reciprocalGradient(Tensor y, Tensor gradient);

/// For a slice of a tensor of `shape`.
Tensor sliceGradient(Tensor gradient, ShapeRef shape, ShapeRef offsets,
                     ShapeRef strides);

//===----------------------------------------------------------------------===//
// Windows
//===----------------------------------------------------------------------===//

/// Windows that lie within their input, with an entry for each of its axes.
struct Sliding {
  Shape sizes, strides, dilations;
};

/// Returns, for each element of an input of `shape`, the sum of `term` over the
/// windows that hold it. `term` gets the window's indices and the element's
/// row-major place in it, whose shapes end in `shape`. It must give zero for
/// indices that are out of bounds, as `gather` does.
Tensor sumOverWindows(
    TensorBuilder &b, ShapeRef shape, const Sliding &sliding,
    function_ref<Tensor(ArrayRef<Tensor> window, Tensor place)> term);

/// For the sums of windows on a tensor of `shape`.
Tensor windowSumGradient(Tensor gradient, ShapeRef shape,
                         const Sliding &sliding);

/// For the `extrema` of windows on `x`, which start `lowPadding` before it. Of
/// equal elements the first counts, and so does a NaN that begins its window.
Tensor windowExtremumGradient(Tensor gradient, Tensor x, Tensor extrema,
                              const Sliding &sliding, ShapeRef lowPadding);

//===----------------------------------------------------------------------===//
// Convolutions. Their gradients are convolutions too.
//===----------------------------------------------------------------------===//

/// A convolution of a zero-padded input. The lists are for the spatial axes.
struct ConvolutionSpec {
  Shape lowPadding;
  SmallVector<int64_t> strides, dilations;
  int64_t groups;
};

/// For an input of `shape`, before padding.
Tensor convolutionInputGradient(Tensor gradient, Tensor filter, ShapeRef shape,
                                const ConvolutionSpec &spec);

/// For a filter of `shape` on `x`, which has not been padded.
Tensor convolutionFilterGradient(Tensor gradient, Tensor x, ShapeRef shape,
                                 const ConvolutionSpec &spec);

} // namespace mlir::tfimp::prim

#endif // TFIMPORT_DIALECT_PRIM_BUILDER_ADJOINTS_H
