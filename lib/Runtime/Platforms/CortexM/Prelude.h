//===- Prelude.h - Comes before each source of this runtime -----*- C++ -*-===//

#ifndef TFIMPORT_LIB_RUNTIME_PLATFORMS_CORTEXM_PRELUDE_H
#define TFIMPORT_LIB_RUNTIME_PLATFORMS_CORTEXM_PRELUDE_H

#define TFIMP_BARE_METAL
// newlib has those functions, but its libstdc++ does not say so.
#define EIGEN_HAS_C99_MATH 1

/// Clang defines this name only for 64-bit processors.
using __uint128_t = unsigned _BitInt(128); // NOLINT

#endif // TFIMPORT_LIB_RUNTIME_PLATFORMS_CORTEXM_PRELUDE_H
