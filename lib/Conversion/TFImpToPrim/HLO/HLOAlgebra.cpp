//===- HLOAlgebra.cpp - Products, transforms and triangles ----------------===//

#include "HLOExpansion.h"

#include "TFImport/Dialect/Prim/Library/Channels.h"
#include "TFImport/Dialect/Prim/Library/Decompositions.h"
#include "TFImport/Dialect/Prim/Library/Fourier.h"
#include "TFImport/Dialect/Prim/Library/Xla/Indexing.h"
#include "TFImport/Dialect/Prim/Library/Xla/Products.h"

using namespace mlir;
using namespace mlir::tfimp;
using namespace mlir::tfimp::prim;
using namespace mlir::tfimp::hlo;

static Tensor expand(Expander &b, DotOp op, Tensor lhs, Tensor rhs) {
  return xla::dot(lhs, {{}, lhs.rank() - 1}, rhs, {{}, int64_t(0)},
                  b.typeOf(op));
}

static Tensor expand(Expander &b, DotGeneralOp op, Tensor lhs, Tensor rhs) {
  return xla::dot(
      lhs, {op.getLhsBatchingDimensions(), op.getLhsContractingDimensions()},
      rhs, {op.getRhsBatchingDimensions(), op.getRhsContractingDimensions()},
      b.typeOf(op));
}

static SmallVector<int64_t> joinAxes(ArrayRef<ArrayRef<int64_t>> parts) {
  SmallVector<int64_t> axes;
  for (ArrayRef<int64_t> part : parts)
    llvm::append_range(axes, part);
  return axes;
}

static Tensor convolveAs(auto op, Tensor x, Tensor filter, Shape padding) {
  xla::Convolution convolution = {
      {joinAxes({op.getInputBatchDimension(), op.getInputSpatialDimensions(),
                 op.getInputFeatureDimension()}),
       joinAxes({op.getKernelSpatialDimensions(),
                 op.getKernelInputFeatureDimension(),
                 op.getKernelOutputFeatureDimension()}),
       joinAxes({op.getOutputBatchDimension(), op.getOutputSpatialDimensions(),
                 op.getOutputFeatureDimension()})},
      {.strides = toShape(op.getWindowStrides()),
       .baseDilations = toShape(op.getLhsDilation()),
       .dilations = toShape(op.getRhsDilation()),
       .padding = std::move(padding)},
      op.getFeatureGroupCount(),
      op.getBatchGroupCount(),
      op.getWindowReversal()};
  return convolution.apply(x, filter, Expander::typeOf(op));
}

static Tensor expand(Expander &, ConvolutionOp op, Tensor x, Tensor filter) {
  return convolveAs(op, x, filter, toShape(op.getPadding()));
}

static Tensor expand(Expander &, DynamicConvOp op, Tensor x, Tensor filter,
                     Tensor padding) {
  return convolveAs(op, x, filter, asDims(padding));
}

static Tensor expand(Expander &b, BatchNormInferenceOp op, Tensor x,
                     Tensor scale, Tensor offset, Tensor mean,
                     Tensor variance) {
  if (!xla::getOtherAxes(b, op.getFeatureIndex(), x.rank(),
                         "the feature index"))
    return x;
  return BatchNorm{scale, offset, mean, variance, op.getEpsilon()}.apply(
      x, op.getFeatureIndex());
}

static TensorList expand(Expander &b, BatchNormTrainingOp op, Tensor x,
                         Tensor scale, Tensor offset) {
  int64_t axis = op.getFeatureIndex();
  auto others = xla::getOtherAxes(b, axis, x.rank(), "the feature index");
  if (!others)
    return b.giveUp();
  auto average = [&](Tensor values) {
    return reduce(Combiner::Add, values, *others) /
           product(xla::getSizes(x.shape(), *others));
  };
  Tensor mean = average(widen(x));
  Tensor centred = widen(x) - broadcastInDims(mean, x.shape(), axis);
  Tensor variance = average(centred * centred);
  return {
      BatchNorm{scale, offset, mean, variance, op.getEpsilon()}.apply(x, axis),
      convert(mean, x.type()), convert(variance, x.type())};
}

static Tensor expand(Expander &b, FftOp op, Tensor x) {
  Shape lengths = toShape(op.getFftLength());
  int64_t axes = lengths.size();
  StringRef kind = op.getFftType();
  if (!b.check(axes > 0 && axes <= x.rank() && op.getFftLength().back() >= 0,
               "the lengths {0} do not suit the shape {1}", lengths, x.shape()))
    return x;
  if (kind == "RFFT" ? !x.isFloat() : !x.isComplex())
    return b.fail("the input has the wrong type for {0}", kind);
  Dim length = lengths.back();
  if (kind == "IRFFT")
    lengths.back() = min(floorDiv(length, 2) + 1, length);
  x = ensureShape(x, join(x.shape().drop_back(axes), lengths), "the input");
  Tensor y = kind == "FFT"    ? fft(x, axes)
             : kind == "IFFT" ? inverseFft(x, axes)
             : kind == "RFFT" ? realFft(x, axes)
                              : inverseRealFft(x, axes, length);
  return convert(y, b.typeOf(op));
}

static Tensor expand(Expander &b, CholeskyOp op, Tensor x) {
  Tensor matrix = prepareSquare(x);
  if (b.hasFailed())
    return x;
  return convert(op.getLower() ? cholesky(matrix)
                               : adjoint(cholesky(adjoint(matrix))),
                 x.type());
}

static Tensor expand(Expander &b, TriangularSolveOp op, Tensor a, Tensor rhs) {
  Tensor matrix = prepareSquare(a);
  // `x * a = b` is `transpose(a) * transpose(x) = transpose(b)`.
  auto orient = [&](Tensor x) {
    return op.getLeftSide() ? x : moveAxis(x, -1, -2);
  };
  rhs = orient(rhs);
  if (b.hasFailed())
    return rhs;
  rhs = ensureShape(rhs, join(matrix.shape().drop_back(), rhs.dim(-1)),
                    "the right-hand side");
  if (op.getUnitDiagonal())
    matrix = select(getDepths(matrix) == 0, 1, matrix);
  if (op.getTransposeA() == "ADJOINT")
    matrix = conj(matrix);
  bool isFlipped = (op.getTransposeA() == "NO_TRANSPOSE") != op.getLeftSide();
  Tensor solution =
      solve(isFlipped ? moveAxis(matrix, -1, -2) : matrix,
            op.getLower() != isFlipped ? Triangle::Lower : Triangle::Upper,
            toDouble(rhs));
  return orient(convert(solution, a.type()));
}

#include "TFImport/Conversion/TFImpToPrim/HLOAlgebra.inc"
