//===- Fourier.cpp - Fourier transforms along the last axes ---------------===//

#include "TFImport/Dialect/Prim/Library/Fourier.h"

#include "TFImport/Dialect/Prim/Builder/Gradients.h"
#include "TFImport/Support/RuntimeFunctions.h"

using namespace mlir;
using namespace mlir::tfimp;
using namespace mlir::tfimp::prim;

/// Transforms along `axis`, which counts from the end.
static Tensor transform(Tensor x, int64_t axis, bool isInverse,
                        int orders = kCallGradientOrders) {
  TensorBuilder &b = x.builder();
  if (b.hasFailed())
    return x;
  Shape lines = {product(x.shape().drop_back(-axis)), x.dim(axis),
                 product(x.shape().take_back(-axis - 1))};
  Tensor y = b.call(RuntimeFunction::FFT,
                    {reshape(x, lines), b.scalar(int64_t(isInverse), b.i64())},
                    {{x.type(), lines}})[0];
  y = reshape(y, x.shape());
  if (orders == 0)
    return y;
  return withGradient(x, y, [&](Tensor, Tensor gradient) {
    return conj(transform(conj(gradient), axis, isInverse, orders - 1));
  });
}

/// Transforms along the axes `[begin, end)`, which count from the end.
static Tensor transformAlong(Tensor x, int64_t begin, int64_t end,
                             bool isInverse) {
  for (int64_t axis : llvm::reverse(llvm::seq(begin, end)))
    x = transform(x, axis, isInverse);
  return x;
}

/// Returns how often each frequency is in the whole spectrum of `length` real
/// numbers, whose second half mirrors the first.
static Tensor countMirrored(Tensor spectrum, Dim length) {
  TensorBuilder &b = spectrum.builder();
  Tensor frequency = b.iota(spectrum.dim(-1));
  return convert((frequency > 0) & (frequency * 2 < length),
                 real(spectrum).type()) +
         1;
}

static Tensor scale(Tensor z, Tensor factor) {
  return makeComplex(real(z) * factor, imag(z) * factor);
}

static Tensor transformToReals(Tensor x, Dim length,
                               int orders = kCallGradientOrders);

static Tensor transformReals(Tensor x, int orders = kCallGradientOrders) {
  if (x.builder().hasFailed())
    return x;
  Dim length = x.dim(-1), half = min(floorDiv(length, 2) + 1, length);
  Tensor y = x.builder().call(
      x.type().isF32() ? RuntimeFunction::RealFFT32
                       : RuntimeFunction::RealFFT64,
      x, {{ComplexType::get(x.type()), join(x.shape().drop_back(), half)}})[0];
  if (orders == 0)
    return y;
  return withGradient(x, y, [&](Tensor, Tensor gradient) {
    return transformToReals(
        scale(gradient, length / countMirrored(gradient, length)), length,
        orders - 1);
  });
}

static Tensor transformToReals(Tensor x, Dim length, int orders) {
  if (x.builder().hasFailed())
    return x;
  Type type = cast<ComplexType>(x.type()).getElementType();
  Tensor y =
      x.builder().call(type.isF32() ? RuntimeFunction::InverseRealFFT32
                                    : RuntimeFunction::InverseRealFFT64,
                       x, {{type, join(x.shape().drop_back(), length)}})[0];
  if (orders == 0)
    return y;
  return withGradient(x, y, [&](Tensor, Tensor gradient) {
    Tensor spectrum = transformReals(gradient, orders - 1);
    spectrum = scale(spectrum, countMirrored(spectrum, length) / length);
    // A signal of no length has a frequency, but its gradient has none.
    return padTo(spectrum, Shape(x.rank(), 0), x.shape());
  });
}

Tensor tfimp::fft(Tensor x, int64_t axes) {
  return transformAlong(x, -axes, 0, /*isInverse=*/false);
}

Tensor tfimp::inverseFft(Tensor x, int64_t axes) {
  return transformAlong(x, -axes, 0, /*isInverse=*/true);
}

Tensor tfimp::realFft(Tensor x, int64_t axes) {
  return transformAlong(transformReals(widen(x)), -axes, -1,
                        /*isInverse=*/false);
}

Tensor tfimp::inverseRealFft(Tensor x, int64_t axes, Dim length) {
  // The runtime reads this many, whatever a caller has checked.
  x.builder().check(length == 0 || x.dim(-1) == floorDiv(length, 2) + 1,
                    "a signal of length {0} cannot have {1} frequencies",
                    length, x.dim(-1));
  return transformToReals(transformAlong(x, -axes, -1, /*isInverse=*/true),
                          length);
}
