//===- Spectral.cpp - Eigenvalues, and functions of matrices --------------===//

#include "TFImport/Dialect/TFImp/Ops/Spectral.h"

#include "Expansion.h"

#include "TFImport/Dialect/Prim/Library/Decompositions.h"
#include "TFImport/Support/RuntimeFunctions.h"

using namespace mlir;
using namespace mlir::tfimp;
using namespace mlir::tfimp::prim;

//===----------------------------------------------------------------------===//
// Eigenvalues
//===----------------------------------------------------------------------===//

/// The eigenvectors' signs depend on how many steps the solver takes, so it
/// needs TensorFlow's precision to give TensorFlow's signs.
static Tensor prepareHermitian(Tensor x) {
  return withShape(widen(x), prepareSquare(x).shape());
}

template <OneOf<EigOp, SelfAdjointEigV2Op, BatchSelfAdjointEigV2Op> Op>
static TensorList expand(Expander &b, Op op, Tensor x) {
  Type type = b.typeOf(op.getE());
  bool isHermitian = !OneOf<Op, EigOp>;
  TensorList results =
      findEigenvalues(isHermitian ? prepareHermitian(x) : prepareSquare(x),
                      isHermitian, op.getComputeV());
  return {convert(results[0], type),
          op.getComputeV() ? convert(results[1], type) : b.scalar(0, type)};
}

static Tensor expand(Expander &,
                     OneOf<SelfAdjointEigOp, BatchSelfAdjointEigOp> auto,
                     Tensor x) {
  TensorList results =
      findEigenvalues(prepareHermitian(x), /*isHermitian=*/true,
                      /*wantsVectors=*/true);
  return convert(
      concat({expandDims(results[0], x.rank() - 2), results[1]}, x.rank() - 2),
      x.type());
}

//===----------------------------------------------------------------------===//
// Functions of matrices
//===----------------------------------------------------------------------===//

static Tensor applyFunction(RuntimeFunction function, Tensor matrix,
                            int orders = kCallGradientOrders) {
  TensorBuilder &b = matrix.builder();
  Tensor y =
      b.call(function, matrix, {{matrix.type(), Shape(matrix.shape())}})[0];
  if (orders == 0)
    return y;
  // The function of `[[A, E], [0, A]]` has the derivative at `A` in the
  // direction `E` as its upper right block.
  return withGradient(matrix, y, [&](Tensor, Tensor gradient) {
    int64_t rows = matrix.rank() - 2, columns = rows + 1;
    // A large direction would cost the other blocks their digits.
    Tensor scale = reduce(Combiner::Max, abs(gradient), {rows, columns}, true);
    scale = convert(stopGradient(maximum(scale, 1)), matrix.type());
    Tensor point = adjoint(matrix);
    Tensor blocks =
        concat({concat({point, gradient / scale}, columns),
                concat({b.zeros(point.shape(), point.type()), point}, columns)},
               rows);
    Dim size = matrix.dim(-1);
    blocks = applyFunction(function, blocks, orders - 1);
    return sliceAxis(sliceAxis(blocks, rows, 0, size), columns, size, size) *
           scale;
  });
}

static Tensor expand(Expander &b, MatrixExponentialOp, Tensor x) {
  Tensor matrix = convert(prepareSquare(x), ComplexType::get(b.f64()));
  return convert(applyFunction(RuntimeFunction::MatrixExponential, matrix),
                 x.type());
}

static Tensor expand(Expander &, MatrixLogarithmOp, Tensor x) {
  return convert(
      applyFunction(RuntimeFunction::MatrixLogarithm, prepareSquare(x)),
      x.type());
}

static Tensor expand(Expander &, MatrixSquareRootOp, Tensor x) {
  return convert(
      applyFunction(RuntimeFunction::MatrixSquareRoot, prepareSquare(x)),
      x.type());
}

#include "TFImport/Conversion/TFImpToPrim/Spectral.inc"
