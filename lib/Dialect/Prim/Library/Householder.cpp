//===- Householder.cpp - Factorisations by reflections --------------------===//

#include "TFImport/Dialect/Prim/Library/Householder.h"

#include "TFImport/Dialect/Prim/Library/Matrices.h"

using namespace mlir;
using namespace mlir::tfimp;
using namespace mlir::tfimp::prim;

namespace {
/// `v` is a matrix of one column, and `tau` one of one element.
struct Reflector {
  Tensor applyTo(Tensor a) const { return a - tau * v * matmul(adjoint(v), a); }

  Tensor v, tau;
};
} // namespace

/// Returns each row's index, as a column.
static Tensor getRows(const Tensor &a) {
  return a.builder().iota({a.dim(-2), 1});
}

static Tensor getColumn(const Tensor &a, Dim index) {
  return sliceAxis(a, a.rank() - 1, index, 1);
}

/// Returns the reflector whose adjoint clears `column` below the row `top`, and
/// the column to store.
static std::pair<Reflector, Tensor> findReflector(Tensor column, Dim top) {
  Tensor rows = getRows(column);
  Tensor head = sliceAxis(column, column.rank() - 2, top, 1);
  Tensor tail = select(rows > top, column, 0);
  Tensor rest = real(matmul(adjoint(tail), tail));
  Tensor isClear = (rest == 0) & (imag(head) == 0);
  Tensor norm = sqrt(real(head * conj(head)) + rest);
  Tensor beta = convert(select(real(head) < 0, norm, -norm), head.type());
  Tensor scaled = select(isClear, 0, tail / (head - beta));
  Tensor stored = select(rows == top, select(isClear, head, beta),
                         select(rows < top, column, scaled));
  return {{select(rows == top, 1, scaled),
           select(isClear, 0, (beta - head) / beta)},
          stored};
}

/// Clears `count` columns below the diagonal or, from both sides, below the
/// subdiagonal.
static Reflected reflect(Tensor a, Dim count, bool fromBothSides) {
  TensorBuilder &b = a.builder();
  auto step = [&](Dim k, ArrayRef<Tensor> state) -> TensorList {
    const Tensor &old = state[0];
    Tensor columns = b.iota(a.dim(-1));
    auto [reflector, stored] =
        findReflector(getColumn(old, k), k + int64_t(fromBothSides));
    auto [v, tau] = reflector;
    Tensor next = Reflector{v, conj(tau)}.applyTo(old);
    if (fromBothSides)
      next = next - tau * matmul(next, v) * adjoint(v);
    return {select(columns > k, next, select(columns == k, stored, old)),
            updateSlice(state[1], squeeze(tau, a.rank() - 1),
                        join(Shape(a.rank() - 2, 0), k))};
  };
  TensorList results =
      b.forLoop(count, {a, b.zeros(join(getBatch(a), count), a.type())}, step);
  return {results[0], results[1]};
}

Reflected tfimp::reflectToTriangle(Tensor a) {
  return reflect(a, min(a.dim(-2), a.dim(-1)), /*fromBothSides=*/false);
}

Reflected tfimp::reflectToHessenberg(Tensor a) {
  return reflect(a, max(a.dim(-1) - 1, 0), /*fromBothSides=*/true);
}

Tensor tfimp::multiplyReflectors(const Reflected &reflected) {
  Tensor a = reflected.factors;
  TensorBuilder &b = a.builder();
  Dim count = reflected.tau.dim(-1);
  Tensor scales = ensureShape(reflected.tau, join(getBatch(a), count), "tau");
  if (!b.check(count <= a.dim(-1) && a.dim(-1) <= a.dim(-2),
               "matrices of the shape {0} cannot hold {1} reflectors",
               a.shape(), count))
    return a;
  auto step = [&](Dim done, ArrayRef<Tensor> state) -> TensorList {
    Dim k = count - 1 - done;
    Tensor rows = getRows(a);
    Tensor v = select(rows == k, 1, select(rows > k, getColumn(a, k), 0));
    Tensor tau = expandDims(getColumn(scales, k), a.rank() - 1);
    return {Reflector{v, tau}.applyTo(state[0])};
  };
  return b.forLoop(count, convert(getDepths(a) == 0, a.type()), step)[0];
}
