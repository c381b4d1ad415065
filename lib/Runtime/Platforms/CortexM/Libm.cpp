//===- Libm.cpp - Lets newlib's libm do without its libc ------------------===//

// NOLINTBEGIN(bugprone-reserved-identifier, readability-identifier-naming)
extern "C" {

/// libm writes here, and nothing reads it.
int *__errno() {
  static int number;
  return &number;
}

/// Asks for IEEE 754's results at poles and outside domains, and not for those
/// of old Unix.
extern const signed char __fdlib_version = -1;

double rint(double x);
float rintf(float x);

// newlib lacks these. Its `rint` always rounds to the nearest.

double roundeven(double x) { return rint(x); }
float roundevenf(float x) { return rintf(x); }

double __ieee754_pow(double x, double y);
float __ieee754_powf(float x, float y);

// newlib's own are wrong for -1 to a power that is not finite.

double pow(double x, double y) {
  if (x == -1 && !__builtin_isfinite(y))
    return __builtin_isnan(y) ? y : 1;
  return __ieee754_pow(x, y);
}

float powf(float x, float y) {
  if (x == -1 && !__builtin_isfinite(y))
    return __builtin_isnan(y) ? y : 1;
  return __ieee754_powf(x, y);
}

double lgamma_r(double x, int *sign);
float lgammaf_r(float x, int *sign);

// newlib's own leave the sign in a thread's state.

double lgamma(double x) {
  int sign;
  return lgamma_r(x, &sign);
}

float lgammaf(float x) {
  int sign;
  return lgammaf_r(x, &sign);
}

} // extern "C"
// NOLINTEND(bugprone-reserved-identifier, readability-identifier-naming)
