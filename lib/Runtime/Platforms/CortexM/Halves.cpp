//===- Halves.cpp - Conversions of 16-bit floats, which libgcc lacks ------===//
//
// With no FPU in the calling convention, each float travels as its bits.
//
//===----------------------------------------------------------------------===//

#include <algorithm>
#include <bit>
#include <cstdint>

/// Rounds `value` to the nearest float of 16 bits, or to the even one.
template <int kMantissaBits>
static uint16_t roundTo16Bits(double value) {
  constexpr int kBias = (1 << (14 - kMantissaBits)) - 1;
  constexpr uint32_t kInfinity = (2 * kBias + 1) << kMantissaBits;
  constexpr uint64_t kOne = uint64_t(1) << 52;
  auto bits = std::bit_cast<uint64_t>(value);
  uint32_t sign = bits >> 63 << 15;
  int field = int(bits >> 52 & 0x7ff);
  if (field == 0x7ff && bits % kOne != 0)
    return sign | kInfinity | 1 << (kMantissaBits - 1);

  // A denormal has the exponent 1, and loses more of its bits.
  int exponent = field - 1023 + kBias;
  int dropped = std::min(52 - kMantissaBits + std::max(1 - exponent, 0), 54);
  uint64_t mantissa = kOne + bits % kOne;
  mantissa += (uint64_t(1) << (dropped - 1)) - 1 + (mantissa >> dropped & 1);
  // The leading one, and a carry out of it, add to the exponent.
  uint32_t magnitude = (std::max(exponent - 1, 0) << kMantissaBits) +
                       uint32_t(mantissa >> dropped);
  return sign | std::min(magnitude, kInfinity);
}

// NOLINTBEGIN(bugprone-reserved-identifier, readability-identifier-naming)
extern "C" {

uint16_t __aeabi_d2h(double value) { return roundTo16Bits<10>(value); }
uint16_t __aeabi_f2h(float value) { return __aeabi_d2h(value); }
uint16_t __truncdfbf2(double value) { return roundTo16Bits<7>(value); }
uint16_t __truncsfbf2(float value) { return __truncdfbf2(value); }

float __aeabi_h2f(uint32_t half) {
  // The bits in their place in a float, whose bias is 112 more.
  uint32_t sign = (half & 0x8000) << 16, bits = (half & 0x7fff) << 13;
  bool isFinite = (half & 0x7c00) != 0x7c00;
  auto moved = std::bit_cast<float>(sign | bits | (isFinite ? 0 : 0x7f800000));
  return isFinite ? moved * 0x1p112f : moved;
}

} // extern "C"
// NOLINTEND(bugprone-reserved-identifier, readability-identifier-naming)
