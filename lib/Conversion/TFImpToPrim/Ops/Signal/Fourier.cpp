//===- Fourier.cpp - Fourier transforms along the last axes ---------------===//

#include "TFImport/Dialect/TFImp/Ops/Fourier.h"

#include "Expansion.h"

#include "TFImport/Dialect/Prim/Library/Fourier.h"
#include "TFImport/Dialect/Prim/Library/Slicing.h"

using namespace mlir;
using namespace mlir::tfimp;
using namespace mlir::tfimp::prim;

static Shape getLengths(Expander &b, Tensor fftLength, int64_t count) {
  Shape lengths = readOperand(fftLength, count, "fft_length");
  for (Dim length : lengths)
    b.check(length >= 0, "fft_length is {0}, which is negative", length);
  return lengths;
}

/// Returns the first `counts` elements along the last axes, or zeros for none.
static Tensor takeFirst(Expander &b, Tensor x, ShapeRef counts) {
  Shape shape = join(x.shape().drop_back(counts.size()), counts);
  for (int64_t axis : llvm::seq<int64_t>(x.rank() - counts.size(), x.rank()))
    b.check(x.dim(axis) >= shape[axis] || x.dim(axis) == 0,
            "fft_length needs {0} elements along axis {1}, but there are {2}",
            shape[axis], axis, x.dim(axis));
  b.checkAddressable(shape);
  return sameShape(x.shape(), shape).isTrue() ? x : gather(x, b.iotas(shape));
}

template <OneOf<FFTOp, FFT2DOp, FFT3DOp> Op>
static Tensor expand(Expander &, Op, Tensor x) {
  return fft(x, Op::kAxes);
}

template <OneOf<IFFTOp, IFFT2DOp, IFFT3DOp> Op>
static Tensor expand(Expander &, Op, Tensor x) {
  return inverseFft(x, Op::kAxes);
}

template <OneOf<RFFTOp, RFFT2DOp, RFFT3DOp> Op>
static Tensor expand(Expander &b, Op op, Tensor x, Tensor fftLength) {
  Shape lengths = getLengths(b, fftLength, Op::kAxes);
  Type type = cast<ComplexType>(b.typeOf(op)).getElementType();
  return realFft(convert(takeFirst(b, x, lengths), type), Op::kAxes);
}

template <OneOf<IRFFTOp, IRFFT2DOp, IRFFT3DOp> Op>
static Tensor expand(Expander &b, Op op, Tensor x, Tensor fftLength) {
  Shape counts = getLengths(b, fftLength, Op::kAxes);
  Dim length = counts.back();
  counts.back() = floorDiv(length, 2) + 1;
  return convert(inverseRealFft(takeFirst(b, x, counts), Op::kAxes, length),
                 b.typeOf(op));
}

#include "TFImport/Conversion/TFImpToPrim/Fourier.inc"
