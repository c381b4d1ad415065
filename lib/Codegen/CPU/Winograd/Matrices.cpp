//===- Matrices.cpp - The transforms along one axis -----------------------===//

#include "Winograd.h"

using namespace mlir;
using namespace mlir::tfimp::cpu;

/// Returns points whose powers stay near 1, which loses the fewest bits.
static SmallVector<double> getPoints(int64_t count) {
  switch (count) {
  case 3:
    return {0, 1, -1};
  case 5:
    return {0, 0.625, -0.625, 1.5, -1.5};
  case 7:
    return {0, 0.5, -0.5, 1, -1, 2, -2};
  default:
    return {};
  }
}

/// This is Toom and Cook's multiplication of polynomials, transposed.
WinogradMatrices::WinogradMatrices(int64_t tileSize, int64_t span)
    : output(tileSize) {
  SmallVector<double> points = getPoints(span - 1);
  int64_t taps = span - tileSize + 1;
  // The last point is infinity, where a polynomial is its highest coefficient.
  for (size_t i = 0; i <= points.size(); ++i) {
    bool isFinite = i < points.size();
    auto getPower = [&](int64_t exponent, int64_t count) -> double {
      return isFinite ? std::pow(points[i], exponent) : exponent == count - 1;
    };
    SmallVector<double> &polynomial =
        input.emplace_back(points.size() + 1, 0.0);
    polynomial[0] = 1;
    double scale = 1;
    for (auto [j, root] : llvm::enumerate(points)) {
      if (j == i)
        continue;
      for (size_t k = polynomial.size(); k-- > 0;)
        polynomial[k] = (k > 0 ? polynomial[k - 1] : 0) - root * polynomial[k];
      scale *= isFinite ? points[i] - root : 1;
    }
    filter.push_back(llvm::map_to_vector(llvm::seq(taps), [&](int64_t tap) {
      return getPower(tap, taps) / scale;
    }));
    for (auto [row, coefficients] : llvm::enumerate(output))
      coefficients.push_back(getPower(row, tileSize));
  }
}
