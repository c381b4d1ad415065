//===- Fourier.cpp - Fourier transforms along the last axes ---------------===//

#include "TFImport/Dialect/Prim/Library/Fourier.h"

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

/// Applies `function`, which works along the last axis, along each of the axes
/// `[begin, end)`. Those count from the end.
static Tensor alongAxes(Tensor x, int64_t begin, int64_t end,
                        function_ref<Tensor(Tensor)> function) {
  for (int64_t axis : llvm::reverse(llvm::seq(begin, end)))
    x = moveAxis(function(moveAxis(x, axis, -1)), -1, axis);
  return x;
}

static Tensor transformAlong(Tensor x, int64_t begin, int64_t end) {
  return alongAxes(x, begin, end, [](Tensor rows) { return transform(rows); });
}

Tensor tfimp::fft(Tensor x, int64_t axes) {
  return transformAlong(x, -axes, 0);
}

Tensor tfimp::inverseFft(Tensor x, int64_t axes) {
  return alongAxes(x, -axes, 0, transformBack);
}

Tensor tfimp::realFft(Tensor x, int64_t axes) {
  Dim half = min(floorDiv(x.dim(-1), 2) + 1, x.dim(-1));
  return transformAlong(sliceAxis(transform(x), x.rank() - 1, 0, half), -axes,
                        -1);
}

Tensor tfimp::inverseRealFft(Tensor x, int64_t axes, Dim length) {
  x = alongAxes(x, -axes, -1, transformBack);
  // The second half of a real signal's spectrum mirrors the first.
  Tensor frequency = x.builder().iota(length);
  Tensor mirrored =
      take(x, minimum(frequency, length - frequency), x.rank() - 1);
  return real(transformBack(
      select(frequency < floorDiv(length, 2) + 1, mirrored, conj(mirrored))));
}
