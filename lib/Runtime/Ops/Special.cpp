//===- Special.cpp - Special functions that iterate until they converge ---===//

#include "TFImport/Runtime/Functions.h"
#include "TFImport/Runtime/OpSupport.h"

#include <unsupported/Eigen/SpecialFunctions>

using namespace tfimport::runtime;

/// Applies `function` to the elements of `operands`.
static bool map(Call *call, const TensorView &result, auto function,
                const auto &...operands) {
  return dispatch(call, result.type, Floats(), [&]<typename T>() {
    std::span<T> values = getElements<T>(result);
    parallelFor(call, values.size(), [&](int64_t begin, int64_t end) {
      for (int64_t i = begin; i < end; ++i)
        values[i] = function(static_cast<const T *>(operands.data)[i]...);
    });
    return true;
  });
}

/// Eigen adds the terms one by one until `q + n` is positive, which may take
/// very long. Those negative terms are a difference of two zeta functions.
template <typename T>
static T zeta(T x, T q) {
  using Eigen::numext::zeta;
  T fraction = q - std::floor(q);
  if (q < 0 && fraction > 0 && fraction < 1 && x > 1 && x == std::floor(x))
    return zeta(x, fraction) +
           std::pow(T(-1), x) * (zeta(x, std::ceil(q) - q) - zeta(x, 1 - q));
  return zeta(x, q);
}

template <typename T>
static T polygamma(T order, T x) {
  if (order < 0 || order != std::floor(order))
    return NAN;
  if (order == 0)
    return Eigen::numext::digamma(x);
  return std::pow(T(-1), order + 1) * std::tgamma(order + 1) *
         zeta(order + 1, x);
}

extern "C" bool tfimpIgamma(Call *call, const IgammaOperands &operands,
                            const IgammaResults &results) {
  return map(
      call, results.values,
      [](auto a, auto x) { return Eigen::numext::igamma(a, x); }, operands.a,
      operands.x);
}

extern "C" bool tfimpIgammac(Call *call, const IgammacOperands &operands,
                             const IgammacResults &results) {
  return map(
      call, results.values,
      [](auto a, auto x) { return Eigen::numext::igammac(a, x); }, operands.a,
      operands.x);
}

extern "C" bool tfimpBetainc(Call *call, const BetaincOperands &operands,
                             const BetaincResults &results) {
  return map(
      call, results.values,
      [](auto a, auto b, auto x) { return Eigen::numext::betainc(a, b, x); },
      operands.a, operands.b, operands.x);
}

extern "C" bool tfimpZeta(Call *call, const ZetaOperands &operands,
                          const ZetaResults &results) {
  return map(
      call, results.values, [](auto x, auto q) { return zeta(x, q); },
      operands.x, operands.q);
}

extern "C" bool tfimpPolygamma(Call *call, const PolygammaOperands &operands,
                               const PolygammaResults &results) {
  return map(
      call, results.values,
      [](auto order, auto x) { return polygamma(order, x); }, operands.order,
      operands.x);
}
