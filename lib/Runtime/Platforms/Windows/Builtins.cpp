//===- Builtins.cpp - What LLVM's code calls on Windows -------------------===//
//
// MSVC lacks these, or has them under other names than MinGW. Nothing refers to
// them before code is generated, so every model holds them.
//
//===----------------------------------------------------------------------===//

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>

/// Returns the bits of the nearest 16-bit float, or of the even one of two.
template <int fractionBits>
static uint16_t narrow(double x) {
  constexpr int kMaxExponent = (1 << (15 - fractionBits)) - 1;
  constexpr uint64_t kInfinity = kMaxExponent << fractionBits;
  auto bits = std::bit_cast<uint64_t>(x);
  uint16_t sign = bits >> 63 << 15;
  if (x != x)
    return sign | kInfinity | 1 << (fractionBits - 1);
  int exponent = int(bits >> 52 & 0x7ff) - 1023 + kMaxExponent / 2;
  uint64_t significand = bits << 12 >> 12 | uint64_t(1) << 52;
  // A subnormal number loses more bits.
  int lost = 52 - fractionBits + std::max(1 - exponent, 0);
  if (lost > 53)
    return sign;
  uint64_t belowHalf = (uint64_t(1) << (lost - 1)) - 1;
  uint64_t kept = (significand + belowHalf + (significand >> lost & 1)) >> lost;
  // The leading bit, and any carry, add to the exponent.
  kept += uint64_t(std::max(exponent - 1, 0)) << fractionBits;
  return sign | std::min(kept, kInfinity);
}

// NOLINTBEGIN(readability-identifier-naming)
extern "C" {

[[gnu::used]] float __extendhfsf2(_Float16 x) {
  uint32_t bits = std::bit_cast<uint16_t>(x), rest = bits & 0x7fff;
  constexpr uint32_t kSmallestNormal = 0x400, kInfinity = 0x7c00;
  uint32_t wide = (rest << 13) + ((127 - 15) << 23);
  if (rest >= kInfinity)
    wide |= 0x7f800000;
  else if (rest < kSmallestNormal)
    wide = std::bit_cast<uint32_t>(float(rest) * 0x1p-24F);
  return std::bit_cast<float>(bits >> 15 << 31 | wide);
}

[[gnu::used]] _Float16 __truncdfhf2(double x) {
  return std::bit_cast<_Float16>(narrow<10>(x));
}
[[gnu::used]] _Float16 __truncsfhf2(float x) { return __truncdfhf2(x); }

[[gnu::used]] __bf16 __truncdfbf2(double x) {
  return std::bit_cast<__bf16>(narrow<7>(x));
}
[[gnu::used]] __bf16 __truncsfbf2(float x) { return __truncdfbf2(x); }

[[gnu::used]] void sincos(double x, double *sine, double *cosine) noexcept {
  *sine = sin(x);
  *cosine = cos(x);
}

[[gnu::used]] void sincosf(float x, float *sine, float *cosine) noexcept {
  *sine = sinf(x);
  *cosine = cosf(x);
}

/// Touches each page of the next %rax bytes of the stack, in order, which is
/// how it grows. It changes no register.
[[gnu::used, gnu::naked]] void tfimpProbeStack() {
  asm(R"(
  push %rcx
  push %rax
  lea 24(%rsp), %rcx
1:
  cmp $4096, %rax
  jb 2f
  sub $4096, %rcx
  test %rcx, (%rcx)
  sub $4096, %rax
  jmp 1b
2:
  sub %rax, %rcx
  test %rcx, (%rcx)
  pop %rax
  pop %rcx
  ret
)");
}

} // extern "C"
// NOLINTEND(readability-identifier-naming)
