//===- RandomBits.cpp - XLA's generators of random bits -------------------===//
//
// The ciphers are Threefry-2x32-20 and Philox-4x32-10, from J. Salmon et al.,
// "Parallel random numbers: as easy as 1, 2, 3". How their words are laid out
// in the result is XLA's choice.
//
//===----------------------------------------------------------------------===//

#include "TFImport/Dialect/Prim/Library/Xla/RandomBits.h"

using namespace mlir;
using namespace mlir::tfimp;
using namespace mlir::tfimp::prim;

static Tensor toUnsigned(Tensor x, unsigned width) {
  return convert(x, x.builder().intType(width, /*isUnsigned=*/true));
}

static Tensor getLow(Tensor x) { return toUnsigned(x, 32); }
static Tensor getHigh(Tensor x) { return toUnsigned(x >> 32, 32); }

static Tensor joinWords(Tensor low, Tensor high) {
  return toUnsigned(low, 64) | (toUnsigned(high, 64) << 32);
}

static TensorList encryptThreeFry(Tensor key, Tensor counters) {
  constexpr int kRotations[2][4] = {{13, 15, 26, 6}, {17, 29, 16, 24}};
  Tensor low = getLow(key), high = getHigh(key);
  Tensor keys[] = {low, high, low ^ high ^ 0x1BD11BDA};
  Tensor x = getLow(counters) + low, y = getHigh(counters) + high;
  for (int group = 1; group <= 5; ++group) {
    for (int rotation : kRotations[(group - 1) % 2]) {
      x = x + y;
      y = x ^ ((y << rotation) | (y >> (32 - rotation)));
    }
    x = x + keys[group % 3];
    y = y + (keys[(group + 1) % 3] + group);
  }
  return {x, y};
}

static TensorList encryptPhilox(Tensor key, Tensor low, Tensor high) {
  TensorList x = {getLow(low), getHigh(low), getLow(high), getHigh(high)};
  Tensor firstKey = getLow(key), secondKey = getHigh(key);
  for (int round = 0; round < 10; ++round) {
    Tensor first = toUnsigned(x[0], 64) * 0xD2511F53;
    Tensor second = toUnsigned(x[2], 64) * 0xCD9E8D57;
    x = {getHigh(second) ^ x[1] ^ firstKey, getLow(second),
         getHigh(first) ^ x[3] ^ secondKey, getLow(first)};
    firstKey = firstKey + 0x9E3779B9;
    secondKey = secondKey + 0xBB67AE85;
  }
  return x;
}

/// Returns the next state and the bits, in words of 64 bits or else of 32.
static TensorList generateThreeFry(Tensor state, ShapeRef shape, bool isWide) {
  TensorBuilder &b = state.builder();
  auto encrypt = [&](ShapeRef blocks) {
    Dim count = product(blocks);
    Tensor counters = sliceAt(state, 0, 1) + toUnsigned(b.iota(count), 64);
    TensorList words =
        encryptThreeFry(sliceAt(state, 0, 0), reshape(counters, blocks));
    words.push_back(select(b.iota(state.shape()) == 1, state + count, state));
    return words;
  };
  if (isWide) {
    TensorList words = encrypt(shape);
    return {words[2], joinWords(words[0], words[1])};
  }

  // A block's words are neighbours along the first even axis, or the longest.
  Shape whole = shape.empty() ? Shape{1} : Shape(shape);
  Dim chosen = 0, longest = 0;
  for (auto [axis, size] : llvm::enumerate(whole)) {
    chosen = select(size > longest, axis, chosen);
    longest = max(longest, size);
  }
  for (int64_t axis : llvm::reverse(llvm::seq<int64_t>(whole.size())))
    chosen = select(floorMod(whole[axis], 2) == 0, axis, chosen);
  return b.switchOn(chosen, 0, whole.size(), [&](int64_t axis) -> TensorList {
    Dim half = ceilDiv(whole[axis], 2);
    TensorList words = encrypt(replaceDim(whole, axis, half));
    Tensor bits = reshape(stack({words[0], words[1]}, axis + 1),
                          replaceDim(whole, axis, 2 * half));
    return {words[2], reshape(sliceAxis(bits, axis, 0, whole[axis]), shape)};
  });
}

/// A state of two words has its key as the high word of the counter too.
static TensorList generatePhilox(Tensor state, ShapeRef shape, bool isWide) {
  TensorBuilder &b = state.builder();
  Dim length = state.dim(0), count = product(shape);
  Tensor key = sliceAt(state, 0, 0), low = sliceAt(state, 0, 1);
  Tensor high = sliceAt(state, 0, select(length == 2, 0, 2));
  auto advance = [&](Tensor steps) {
    Tensor sum = low + steps;
    return std::pair(sum, high + toUnsigned(sum < low, 64));
  };
  Dim blocks = ceilDiv(count, isWide ? 2 : 4);
  auto [lows, highs] = advance(toUnsigned(b.iota(blocks), 64));
  TensorList words = encryptPhilox(key, lows, highs);
  if (isWide)
    words = {joinWords(words[0], words[1]), joinWords(words[2], words[3])};
  auto [nextLow, nextHigh] = advance(b.scalar(blocks, state.type()));
  return {sliceAxis(stack({key, nextLow, nextHigh}, 0), 0, 0, length),
          reshape(sliceAxis(flatten(stack(words, 1)), 0, 0, count), shape)};
}

TensorList xla::generateBits(Tensor state, ShapeRef shape, Type type,
                             bool usesThreeFry) {
  TensorBuilder &b = state.builder();
  if (!b.check(state.rank() == 1 && state.size() >= 2 && state.size() <= 3,
               "the state must be 2 or 3 words, but has the shape {0}",
               state.shape()) ||
      !b.checkShape(type, shape))
    return b.giveUp();
  unsigned width = type.getIntOrFloatBitWidth();
  TensorList results = usesThreeFry
                           ? generateThreeFry(state, shape, width == 64)
                           : generatePhilox(state, shape, width == 64);
  if (b.hasFailed())
    return b.giveUp();
  return {results[0], bitcast(toUnsigned(results[1], width), type)};
}
