//===- Decompositions.cpp - Factors and spectra of matrices ---------------===//

#include "TFImport/Dialect/Prim/Library/Decompositions.h"

#include "TFImport/Support/RuntimeFunctions.h"

using namespace mlir;
using namespace mlir::tfimp;
using namespace mlir::tfimp::prim;

TensorList tfimp::decompose(RuntimeFunction function, Tensor x,
                            ArrayRef<Shape> resultSizes) {
  Tensor wide = toDouble(x);
  auto specs = llvm::map_to_vector(resultSizes, [&](const Shape &sizes) {
    return ResultSpec{wide.type(), join(getBatch(x), sizes)};
  });
  TensorList results = x.builder().call(function, wide, specs);
  for (Tensor &result : results)
    result = convert(result, x.type());
  return results;
}

Tensor tfimp::choleskyGradient(Tensor lower, Tensor gradient) {
  Tensor inverse = invert(lower, Triangle::Lower);
  Tensor middle = matmul(adjoint(lower), gradient);
  Tensor depths = getDepths(middle);
  middle = select(depths > 0, middle, select(depths == 0, middle * 0.5, 0));
  Tensor half = matmul(matmul(adjoint(inverse), middle), inverse);
  return (half + adjoint(half)) * 0.5;
}

Tensor tfimp::cholesky(Tensor x) {
  Tensor square = prepareSquare(x);
  Tensor factor = decompose(RuntimeFunction::Cholesky, square,
                            Shape(square.shape().take_back(2)))[0];
  return withGradient(square, factor, choleskyGradient);
}

TensorList tfimp::findSingularValues(Tensor x, bool wantsVectors,
                                     bool wantsAll) {
  Dim rows = x.dim(-2), columns = x.dim(-1), least = min(rows, columns);
  auto getVectorsShape = [&](Dim length) -> Shape {
    return {length, !wantsVectors ? 0 : wantsAll ? length : least};
  };
  return decompose(RuntimeFunction::SVD, x,
                   {{least}, getVectorsShape(rows), getVectorsShape(columns)});
}

static Tensor asRow(Tensor vectors) {
  return expandDims(vectors, vectors.rank() - 1);
}

/// Returns the eigenvalues and the eigenvectors, which have no columns unless
/// they are wanted.
static TensorList callSolver(Tensor matrix, bool isHermitian,
                             bool wantsVectors) {
  TensorBuilder &b = matrix.builder();
  Type type = isHermitian ? matrix.type() : ComplexType::get(b.f64());
  Shape rows(matrix.shape().drop_back());
  return b.call(
      isHermitian ? RuntimeFunction::HermitianEig : RuntimeFunction::Eig,
      matrix,
      {{type, rows}, {type, join(rows, wantsVectors ? rows.back() : Dim(0))}});
}

/// Returns the gradient for the matrix, from the `gradients` for the `values`
/// and, if there are two, for the `vectors`.
static Tensor eigenGradient(Tensor values, Tensor vectors,
                            ArrayRef<Tensor> gradients, bool isHermitian) {
  Tensor depths = getDepths(vectors), transposed = adjoint(vectors);
  Tensor middle = select(depths == 0, asRow(gradients[0]), 0);
  if (gradients.size() == 2) {
    Tensor overlaps = matmul(transposed, gradients[1]);
    // The vectors keep their lengths. Orthogonal ones make this term diagonal.
    if (!isHermitian) {
      Tensor stretches =
          reduce(Combiner::Add, real(conj(vectors) * gradients[1]), -2,
                 /*keepDims=*/true);
      overlaps = overlaps - matmul(transposed, vectors) *
                                convert(stretches, vectors.type());
    }
    // As in TensorFlow, equal eigenvalues contribute nothing.
    constexpr double kTinyGapSquared = 1e-20;
    Tensor gaps = asRow(values) - expandDims(values, values.rank());
    middle = middle + overlaps * gaps / (gaps * conj(gaps) + kTinyGapSquared);
  }
  middle = matmul(middle, transposed);
  if (!isHermitian)
    return solve(transposed, std::nullopt, middle);
  // Only the lower triangle is read.
  Tensor full = matmul(vectors, middle);
  full = full + adjoint(full);
  return select(depths > 0, full, select(depths == 0, full * 0.5, 0));
}

TensorList tfimp::findEigenvalues(Tensor matrix, bool isHermitian,
                                  bool wantsVectors, int orders) {
  TensorList results = callSolver(matrix, isHermitian, wantsVectors);
  results.truncate(wantsVectors ? 2 : 1);
  if (orders == 0)
    return results;
  return withGradient(
      matrix, results, [&](ArrayRef<Tensor> own, ArrayRef<Tensor> gradients) {
        Tensor vectors = wantsVectors ? own[1]
                                      : findEigenvalues(matrix, isHermitian,
                                                        true, orders - 1)[1];
        return TensorList{
            eigenGradient(own[0], vectors, gradients, isHermitian)};
      });
}
