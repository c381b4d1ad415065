//===- Matrices.cpp - The transforms along one axis -----------------------===//

#include "Winograd.h"

#include <numeric>

using namespace mlir;
using namespace mlir::tfimp::cpu;

/// Returns points whose powers stay near 1, which loses the fewest bits. Each
/// is followed by its negative, with which it shares most of the arithmetic.
static SmallVector<double> getPoints(int64_t count) {
  switch (count) {
  case 3:
    return {0, 1, -1};
  case 4:
    return {0.375, -0.375, 1.25, -1.25};
  case 5:
    return {0, 0.625, -0.625, 1.5, -1.5};
  case 6:
    return {0.25, -0.25, 0.875, -0.875, 1.75, -1.75};
  case 7:
    return {0, 0.5, -0.5, 1, -1, 2, -2};
  case 8:
    return {0.25, -0.25, 0.625, -0.625, 1.125, -1.125, 2.5, -2.5};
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

/// Each product is rounded in proportion to its size, independently.
double WinogradMatrices::estimateError() const {
  auto sumSquares = [](ArrayRef<double> row) {
    return std::inner_product(row.begin(), row.end(), row.begin(), 0.0);
  };
  double worst = 0;
  for (ArrayRef<double> factors : output) {
    double variance = 0;
    for (auto [factor, data, taps] : llvm::zip_equal(factors, input, filter))
      variance += factor * factor * sumSquares(data) * sumSquares(taps);
    worst = std::max(worst, variance);
  }
  return std::sqrt(worst / filter.front().size());
}
