//===- Complex.cpp - C's functions of complex numbers ---------------------===//
//
// Windows passes complex numbers in another way than kernels and ops do, and
// not every C library there has these.
//
//===----------------------------------------------------------------------===//

#include <algorithm>
#include <cmath>
#include <numbers>

using Complex = __complex__ double;

/// A product in which a zero outweighs an infinity or a NaN.
static double scale(double a, double b) {
  if (a == 0 || b == 0)
    return std::signbit(a) == std::signbit(b) ? 0.0 : -0.0;
  return a * b;
}

extern "C" {

double cabs(Complex z) { return std::hypot(__real__ z, __imag__ z); }

float cabsf(__complex__ float z) {
  return float(cabs(Complex{__real__ z, __imag__ z}));
}

Complex csqrt(Complex z) {
  double x = __real__ z, y = __imag__ z;
  if (std::isinf(y))
    return {INFINITY, y};
  if (x == 0 && y == 0)
    return {0, y};
  if (std::isinf(x)) {
    double zeroOrNaN = std::isnan(y) ? y : 0;
    return x > 0 ? Complex{x, std::copysign(zeroOrNaN, y)}
                 : Complex{zeroOrNaN, std::copysign(x, y)};
  }
  // The factor keeps the sum from overflowing, or from losing digits.
  double factor = std::max(std::abs(x), std::abs(y)) > 1 ? 0x1p-2 : 0x1p60;
  double sum = std::abs(x * factor) + std::hypot(x * factor, y * factor);
  double larger = std::sqrt(sum / 2) / std::sqrt(factor);
  double smaller = std::abs(y) / larger / 2;
  return x >= 0 ? Complex{larger, std::copysign(smaller, y)}
                : Complex{smaller, std::copysign(larger, y)};
}

Complex cexp(Complex z) {
  double x = __real__ z, y = __imag__ z;
  if (y == 0)
    return {std::exp(x), y};
  if (std::isinf(x) && !std::isfinite(y))
    return x < 0 ? Complex{0, 0} : Complex{x, NAN};
  // The result may be finite where the exponential alone is not.
  double root = x > 700 ? std::exp(x / 2) : 1;
  double rest = x > 700 ? root : std::exp(x);
  return {std::cos(y) * root * rest, std::sin(y) * root * rest};
}

Complex clog(Complex z) {
  double x = __real__ z, y = __imag__ z, angle = std::atan2(y, x);
  double length = std::hypot(x, y);
  if (std::isinf(length))
    return {std::log(std::hypot(x / 2, y / 2)) + std::numbers::ln2, angle};
  if (!(length > 0.75 && length < 1.5))
    return {std::log(length), angle};
  // Near the unit circle, the length has lost the digits that matter.
  double a = std::max(std::abs(x), std::abs(y));
  double b = std::min(std::abs(x), std::abs(y));
  return {std::log1p((a - 1) * (a + 1) + b * b) / 2, angle};
}

Complex cpow(Complex base, Complex exponent) {
  Complex logarithm = clog(base);
  double a = __real__ exponent, b = __imag__ exponent;
  double c = __real__ logarithm, d = __imag__ logarithm;
  return cexp(Complex{a * c - b * d, a * d + b * c});
}

Complex csin(Complex z) {
  double x = __real__ z, y = __imag__ z;
  return {scale(std::sin(x), std::cosh(y)), scale(std::cos(x), std::sinh(y))};
}

Complex ccos(Complex z) {
  double x = __real__ z, y = __imag__ z;
  return {scale(std::cos(x), std::cosh(y)), -scale(std::sin(x), std::sinh(y))};
}

Complex ctanh(Complex z) {
  double x = __real__ z, y = __imag__ z;
  if (y == 0)
    return {std::tanh(x), y};
  // From here on, the real part rounds to one.
  if (std::abs(x) > 22 && (std::isfinite(y) || std::isinf(x)))
    return {std::copysign(1, x),
            scale(4 * std::sin(y) * std::cos(y), std::exp(-2 * std::abs(x)))};
  // Kahan's form, in which nothing cancels.
  double t = std::tan(y), s = std::sinh(x), beta = 1 + t * t;
  double divisor = 1 + beta * s * s;
  return {scale(beta * std::sqrt(1 + s * s) / divisor, s), t / divisor};
}

Complex ctan(Complex z) {
  Complex turned = ctanh(Complex{-__imag__ z, __real__ z});
  return {__imag__ turned, -__real__ turned};
}

} // extern "C"
