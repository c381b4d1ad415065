//===- Complex.cpp - libm's complex functions, on pairs of doubles --------===//
//
// Generated code passes a complex number as two doubles, and C for WebAssembly
// passes its address.
//
//===----------------------------------------------------------------------===//

using Complex = _Complex double;

#define TFIMP_UNARY(Result, name)                                              \
  extern "C" Result tfimpParts_##name(double real, double imaginary) {         \
    return __builtin_##name(Complex{real, imaginary});                         \
  }

// NOLINTBEGIN(readability-identifier-naming)
TFIMP_UNARY(double, cabs)
TFIMP_UNARY(Complex, ccos)
TFIMP_UNARY(Complex, cexp)
TFIMP_UNARY(Complex, clog)
TFIMP_UNARY(Complex, csin)
TFIMP_UNARY(Complex, csqrt)
TFIMP_UNARY(Complex, ctan)
TFIMP_UNARY(Complex, ctanh)

extern "C" Complex tfimpParts_cpow(double a, double b, double c, double d) {
  return __builtin_cpow(Complex{a, b}, Complex{c, d});
}
// NOLINTEND(readability-identifier-naming)
