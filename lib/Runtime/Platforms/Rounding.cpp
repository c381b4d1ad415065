//===- Rounding.cpp - Rounds on x86-64 without SSE4.1 ---------------------===//
//
// LLVM's code calls these, and only glibc has them.
//
//===----------------------------------------------------------------------===//

#include <cmath>

template <typename T>
static T roundToEven(T x) {
  T rounded = std::round(x);
  return std::abs(rounded - x) == T(0.5) ? 2 * std::round(x / 2) : rounded;
}

extern "C" {
[[gnu::used]] double roundeven(double x) noexcept { return roundToEven(x); }
[[gnu::used]] float roundevenf(float x) noexcept { return roundToEven(x); }
}
