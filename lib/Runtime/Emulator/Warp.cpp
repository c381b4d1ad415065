//===- Warp.cpp - What the lanes of a warp do together --------------------===//
//
// Fragments are laid out as the PTX manual gives them for `mma.sync` m16n8k8,
// m16n8k16 and m16n8k32: a lane's quotient by 4 picks a row, and its remainder
// columns.
//
//===----------------------------------------------------------------------===//

#include "Factors.h"
#include "Grid.h"

using namespace tfimport;
using namespace tfimport::emulator;

using Lanes = std::span<uint32_t *const, kWarpSize>;

/// The operands are the mask, the value, the distance and the clamp.
static void shuffleButterfly(Lanes lanes) {
  for (int lane = 0; lane < kWarpSize; ++lane) {
    uint32_t *words = lanes[lane];
    if (words[0] != ~0U || words[3] != kWarpSize - 1)
      fault("shuffles within a part of its warp, which is not modelled");
    words[0] = lanes[lane ^ (words[2] % kWarpSize)][1];
  }
}

/// Each lane gives the address of a row of four 8x8 matrices.
static void loadMatrices(Lanes lanes, bool isTransposed) {
  uint16_t rows[kWarpSize][8];
  for (int lane = 0; lane < kWarpSize; ++lane) {
    const void *address;
    memcpy(&address, lanes[lane], sizeof address);
    memcpy(rows[lane], address, sizeof rows[lane]);
  }
  for (int lane = 0; lane < kWarpSize; ++lane) {
    for (int matrix = 0; matrix < 4; ++matrix) {
      auto get = [&](int row, int column) -> uint32_t {
        return isTransposed ? rows[8 * matrix + column][row]
                            : rows[8 * matrix + row][column];
      };
      int row = lane / 4, column = lane % 4 * 2;
      lanes[lane][matrix] = get(row, column) | get(row, column + 1) << 16;
    }
  }
}

/// The operands are four registers of A, two of B and four of C.
template <int perRegister, auto widenA, auto widenB = widenA>
static void multiply(Lanes lanes) {
  static constexpr int kDepth = 8 * perRegister;
  decltype(widenA(0, 0)) a[16][kDepth], b[kDepth][8], c[16][8];
  for (int lane = 0; lane < kWarpSize; ++lane) {
    const uint32_t *words = lanes[lane];
    int group = lane / 4, member = lane % 4;
    for (int half = 0; half < 2; ++half) {
      for (int index = 0; index < perRegister; ++index) {
        int k = (4 * half + member) * perRegister + index;
        a[group][k] = widenA(words[2 * half], index);
        a[group + 8][k] = widenA(words[2 * half + 1], index);
        b[k][group] = widenB(words[4 + half], index);
      }
      memcpy(&c[group + 8 * half][2 * member], &words[6 + 2 * half], 8);
    }
  }
  for (int row = 0; row < 16; ++row)
    for (int k = 0; k < kDepth; ++k)
      for (int column = 0; column < 8; ++column)
        c[row][column] += a[row][k] * b[k][column];
  for (int lane = 0; lane < kWarpSize; ++lane)
    for (int half = 0; half < 2; ++half)
      memcpy(&lanes[lane][2 * half], &c[lane / 4 + 8 * half][lane % 4 * 2], 8);
}

void emulator::runWarpOp(WarpOp op, Lanes lanes) {
  switch (op) {
  case WarpOp::ShuffleButterfly:
    return shuffleButterfly(lanes);
  case WarpOp::LoadMatrices:
    return loadMatrices(lanes, /*isTransposed=*/false);
  case WarpOp::LoadMatricesTransposed:
    return loadMatrices(lanes, /*isTransposed=*/true);
  case WarpOp::MultiplyF16:
    return multiply<2, widenF16>(lanes);
  case WarpOp::MultiplyBF16:
    return multiply<2, widenBF16>(lanes);
  case WarpOp::MultiplyTF32:
    return multiply<1, widenTF32>(lanes);
  case WarpOp::MultiplyS8S8:
    return multiply<4, widenByte<int8_t>>(lanes);
  case WarpOp::MultiplyS8U8:
    return multiply<4, widenByte<int8_t>, widenByte<uint8_t>>(lanes);
  case WarpOp::MultiplyU8S8:
    return multiply<4, widenByte<uint8_t>, widenByte<int8_t>>(lanes);
  case WarpOp::MultiplyU8U8:
    return multiply<4, widenByte<uint8_t>>(lanes);
  }
}
