//===- Warpgroup.cpp - Hopper's `wgmma` -----------------------------------===//
//
// Both operands are in shared memory, so each thread can make its own sums. The
// layouts are those that the PTX manual gives for the swizzle of 128 bytes.
//
//===----------------------------------------------------------------------===//

#include "Factors.h"
#include "Grid.h"

using namespace tfimport;
using namespace tfimport::emulator;

static constexpr int kRows = 64, kPartBytes = 32;
static constexpr uint64_t kVectorBytes = 16, kRowBytes = 128, kPatternRows = 8;

namespace {

/// What a matrix descriptor says.
class Operand {
public:
  Operand(uint64_t descriptor, bool isTransposed, int elementBytes);

  /// Returns where an element is.
  const char *locate(int line, int at) const;
  /// Visits the vectors that `thread` is taken to read, of `lines` lines.
  void forEachVector(int thread, int lines, VectorVisitor visit) const;

private:
  uint64_t start, leading, stride;
  bool isTransposed;
  int elementBytes;
};

} // namespace

Operand::Operand(uint64_t descriptor, bool isTransposed, int elementBytes)
    : isTransposed(isTransposed), elementBytes(elementBytes) {
  static constexpr uint64_t kFieldMask = (1 << 14) - 1;
  if (descriptor >> 62 != 1)
    fault("describes a matrix with a swizzle that is not modelled");
  // The field has the low bits of what is an address of the host here.
  uint64_t base = reinterpret_cast<uintptr_t>(tfimpEmulatedShared);
  start = ((descriptor - base / kVectorBytes) & kFieldMask) * kVectorBytes;
  leading = (descriptor >> 16 & kFieldMask) * kVectorBytes;
  stride = (descriptor >> 32 & kFieldMask) * kVectorBytes;
}

const char *Operand::locate(int line, int at) const {
  uint64_t row = isTransposed ? at : line;
  uint64_t byte = uint64_t(isTransposed ? line : at) * elementBytes;
  uint64_t offset = start + row / kPatternRows * stride +
                    row % kPatternRows * kRowBytes +
                    byte / kRowBytes * leading + byte % kRowBytes;
  offset ^= offset / kRowBytes % kPatternRows * kVectorBytes;
  if (offset >= kMaxHopperSharedBytes)
    fault("describes a matrix outside shared memory");
  return tfimpEmulatedShared + offset;
}

void Operand::forEachVector(int thread, int lines, VectorVisitor visit) const {
  int lanes = kVectorBytes / elementBytes, depth = kPartBytes / elementBytes;
  for (int i = thread; i < lines * depth / lanes; i += kWarpgroupSize)
    visit(isTransposed ? locate(i / depth * lanes, i % depth)
                       : locate(i % lines, i / lines * lanes));
}

template <int elementBytes, auto widenA, auto widenB = widenA>
static void multiply(const WarpgroupProduct &product, int thread,
                     VectorVisitor visit, uint32_t *words) {
  static constexpr int kDepth = kPartBytes / elementBytes;
  using Sum = decltype(widenA(0, 0));
  Operand left(product.left, product.isLeftTransposed, elementBytes);
  Operand right(product.right, product.isRightTransposed, elementBytes);
  left.forEachVector(thread, kRows, visit);
  right.forEachVector(thread, product.columns, visit);

  auto read = [](const Operand &operand, int line, auto widen) {
    std::array<Sum, kDepth> numbers;
    for (int at = 0; at < kDepth; ++at) {
      uint32_t word = 0;
      memcpy(&word, operand.locate(line, at), elementBytes);
      numbers[at] = widen(word, 0);
    }
    return numbers;
  };
  // Of each 16 by 8 sums of its warp, a thread has what `mma.sync` gives it.
  int row = thread / kWarpSize * 16 + thread % kWarpSize / 4;
  std::array rows = {read(left, row, widenA), read(left, row + 8, widenA)};
  for (int block = 0; block < product.columns / 8; ++block) {
    for (int side = 0; side < 2; ++side) {
      auto column = read(right, 8 * block + thread % 4 * 2 + side, widenB);
      for (int half = 0; half < 2; ++half) {
        uint32_t &word = words[4 * block + 2 * half + side];
        auto sum = std::bit_cast<Sum>(word);
        for (int at = 0; at < kDepth; ++at)
          sum += rows[half][at] * column[at];
        word = std::bit_cast<uint32_t>(sum);
      }
    }
  }
}

void emulator::runWarpgroupProduct(const WarpgroupProduct &product, int thread,
                                   VectorVisitor visit, uint32_t *words) {
  auto run = [&](auto function) { function(product, thread, visit, words); };
  switch (product.kind) {
  case WarpOp::MultiplyF16:
    return run(multiply<2, widenF16>);
  case WarpOp::MultiplyBF16:
    return run(multiply<2, widenBF16>);
  case WarpOp::MultiplyTF32:
    return run(multiply<4, widenTF32>);
  case WarpOp::MultiplyS8S8:
    return run(multiply<1, widenByte<int8_t>>);
  case WarpOp::MultiplyS8U8:
    return run(multiply<1, widenByte<int8_t>, widenByte<uint8_t>>);
  case WarpOp::MultiplyU8S8:
    return run(multiply<1, widenByte<uint8_t>, widenByte<int8_t>>);
  case WarpOp::MultiplyU8U8:
    return run(multiply<1, widenByte<uint8_t>>);
  default:
    fault("starts a product of an unknown kind");
  }
}
