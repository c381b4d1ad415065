//===- Fourier.cpp - Fourier transforms along the last axis ---------------===//

#include "TFImport/Dialect/TFImp/Ops/Fourier.h"

#include "Expansion.h"

#include "TFImport/Dialect/Prim/Builder/Gradients.h"
#include "TFImport/Support/RuntimeFunctions.h"

using namespace mlir;
using namespace mlir::tfimp;
using namespace mlir::tfimp::prim;

static Tensor transform(Tensor x, int orders = kCallGradientOrders) {
  TensorBuilder &b = x.builder();
  x = convert(x, ComplexType::get(b.f64()));
  Tensor y = b.call(RuntimeFunction::FFT, x, {{x.type(), Shape(x.shape())}})[0];
  if (orders == 0)
    return y;
  return withGradient(x, y, [&](Tensor, Tensor gradient) {
    return conj(transform(conj(gradient), orders - 1));
  });
}

static Tensor transformBack(Tensor x) {
  Tensor sum = transform(conj(x));
  return makeComplex(real(sum) / x.dim(-1), -imag(sum) / x.dim(-1));
}

static Dim getLength(Expander &b, Tensor length) {
  Dim value = asDim(length);
  b.check(value >= 0, "fft_length is {0}, which is negative", value);
  return value;
}

/// Returns the first `count` elements along the last axis, or zeros for none.
static Tensor takeFirst(Expander &b, Tensor x, Dim count) {
  b.check(
      x.dim(-1) >= count || x.dim(-1) == 0,
      "fft_length needs {0} elements along the last axis, but there are {1}",
      count, x.dim(-1));
  return take(x, b.iota(count), x.rank() - 1);
}

static Tensor expand(Expander &, FFTOp, Tensor x) {
  return convert(transform(x), x.type());
}

static Tensor expand(Expander &, IFFTOp, Tensor x) {
  return convert(transformBack(x), x.type());
}

static Tensor expand(Expander &b, RFFTOp op, Tensor x, Tensor fftLength) {
  Dim length = getLength(b, fftLength);
  Tensor spectrum = transform(takeFirst(b, x, length));
  Dim half = min(floorDiv(length, 2) + 1, length);
  return convert(sliceAxis(spectrum, x.rank() - 1, 0, half), b.typeOf(op));
}

static Tensor expand(Expander &b, IRFFTOp op, Tensor x, Tensor fftLength) {
  Dim length = getLength(b, fftLength);
  Dim half = floorDiv(length, 2) + 1;
  // The second half of a real signal's spectrum mirrors the first.
  Tensor frequency = b.iota(length);
  Tensor mirrored = take(takeFirst(b, x, half),
                         minimum(frequency, length - frequency), x.rank() - 1);
  Tensor spectrum = select(frequency < half, mirrored, conj(mirrored));
  return convert(real(transformBack(spectrum)), b.typeOf(op));
}

#include "TFImport/Conversion/TFImpToPrim/Fourier.inc"
