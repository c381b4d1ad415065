//===- Factors.h - The numbers that tensor cores multiply -------*- C++ -*-===//

#ifndef TFIMPORT_LIB_RUNTIME_EMULATOR_FACTORS_H
#define TFIMPORT_LIB_RUNTIME_EMULATOR_FACTORS_H

#include <bit>
#include <cstdint>

namespace tfimport::emulator {

// Each returns element `index` of those in a register.

inline float widenF16(uint32_t word, int index) {
  uint32_t bits = word >> (16 * index);
  uint32_t magnitude = (bits & 0x7fff) << 13;
  // The product corrects the exponent's bias, of denormals too.
  float value = (bits & 0x7c00) == 0x7c00
                    ? std::bit_cast<float>(magnitude | 0x7f800000)
                    : std::bit_cast<float>(magnitude) * 0x1p112F;
  return bits & 0x8000 ? -value : value;
}

inline float widenBF16(uint32_t word, int index) {
  return std::bit_cast<float>(word >> (16 * index) << 16);
}

/// Tensor cores ignore the low 13 bits.
inline float widenTF32(uint32_t word, int) {
  return std::bit_cast<float>(word & ~0x1fffU);
}

/// The result is unsigned so that sums of it wrap, as the instruction's do.
template <typename Byte>
uint32_t widenByte(uint32_t word, int index) {
  return int32_t{Byte(word >> (8 * index))};
}

} // namespace tfimport::emulator

#endif // TFIMPORT_LIB_RUNTIME_EMULATOR_FACTORS_H
