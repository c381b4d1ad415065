//===- Philox.h - The generator of random numbers ---------------*- C++ -*-===//
//
// Which numbers each sample takes, and how far a sampler moves the counter, is
// as in TensorFlow's CPU kernels, so that equal seeds give equal samples.
//
//===----------------------------------------------------------------------===//

#ifndef TFIMPORT_LIB_RUNTIME_OPS_PHILOX_H
#define TFIMPORT_LIB_RUNTIME_OPS_PHILOX_H

#include "Vectors.h"

#include "TFImport/Runtime/Functions.h"
#include "TFImport/Runtime/OpSupport.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <numbers>

namespace tfimport::runtime {

/// Philox-4x32-10 (Salmon et al., "Parallel random numbers: as easy as 1, 2,
/// 3"), which makes a block of four words from each value of its counter.
class Philox {
public:
  static constexpr int kWordsPerBlock = 4;
  /// What is set aside for each sample, which may take any number of tries.
  static constexpr uint64_t kBlocksPerSample = 256;

  Philox(uint64_t key, uint64_t counterLow, uint64_t counterHigh)
      : key(key), counter(Counter(counterHigh) << 64 | counterLow) {}

  /// The generator that a sampler is given.
  Philox(const TensorView &key, const TensorView &counter)
      : Philox(getScalar<uint64_t>(key), getInteger(counter, 0),
               getInteger(counter, 1)) {}

  /// Returns the generator that starts `blocks` later.
  Philox after(uint64_t blocks) const {
    Counter later = counter + blocks;
    return {key, uint64_t(later), uint64_t(later >> 64)};
  }

  /// Gives a sampler's caller the counter that follows `blocks`.
  void reserve(const TensorView &result, uint64_t blocks) const {
    Counter later = counter + blocks;
    std::span<uint64_t> halves = getElements<uint64_t>(result);
    halves[0] = later;
    halves[1] = later >> 64;
  }

  /// Returns a `uint32_t` or a `uint64_t`.
  template <typename T = uint32_t>
  T drawBits() {
    T low = drawWord();
    if constexpr (sizeof(T) == sizeof(uint64_t))
      return low | T(drawWord()) << 32;
    return low;
  }

  /// Writes the `count` blocks that come next, and stays where it is. They do
  /// not wait for each other, so the loop is vectorised.
  TFIMP_INLINE void peekBlocks(uint32_t *__restrict words,
                               int64_t count) const {
    uint64_t low = counter, high = counter >> 64;
    for (int64_t i = 0; i < count; ++i) {
      Block next = encrypt(low + i, high + (low + i < low));
      for (int word = 0; word < kWordsPerBlock; ++word)
        words[i * kWordsPerBlock + word] = next[word];
    }
  }

  /// Returns a `float` or a `double` in [0, 1).
  template <typename T>
  T drawUniform() {
    constexpr int64_t kSteps = int64_t(1)
                               << (std::numeric_limits<T>::digits - 1);
    uint64_t bits = drawWord();
    if constexpr (sizeof(T) == sizeof(uint64_t))
      bits = bits << 32 | drawWord();
    return T(int64_t(bits & (kSteps - 1))) / T(kSteps);
  }

  /// Returns two standard normal numbers, by the Box-Muller transform.
  template <typename T>
  std::array<T, 2> drawNormals() {
    T radius = std::sqrt(-2 * std::log(std::max(drawUniform<T>(), T(1e-7))));
    T angle = 2 * std::numbers::pi * drawUniform<T>();
    return {radius * std::sin(angle), radius * std::cos(angle)};
  }

private:
  using Counter = __uint128_t;
  using Block = std::array<uint32_t, kWordsPerBlock>;

  uint32_t drawWord() {
    if (wordsUsed == kWordsPerBlock) {
      block = encrypt(counter, counter >> 64);
      ++counter;
      wordsUsed = 0;
    }
    return block[wordsUsed++];
  }

  TFIMP_INLINE Block encrypt(uint64_t low, uint64_t high) const {
    Block x = {uint32_t(low), uint32_t(low >> 32), uint32_t(high),
               uint32_t(high >> 32)};
    uint32_t keyLow = key, keyHigh = key >> 32;
#pragma unroll
    for (int round = 0; round < 10; ++round) {
      uint64_t first = uint64_t(0xD2511F53) * x[0];
      uint64_t second = uint64_t(0xCD9E8D57) * x[2];
      x = {uint32_t(second >> 32) ^ x[1] ^ keyLow, uint32_t(second),
           uint32_t(first >> 32) ^ x[3] ^ keyHigh, uint32_t(first)};
      keyLow += 0x9E3779B9;
      keyHigh += 0xBB67AE85;
    }
    return x;
  }

  uint64_t key;
  Counter counter;
  Block block = {};
  int wordsUsed = kWordsPerBlock;
};

/// Like `parallelFor`, for items that are too quick to share out one by one.
/// Each range starts at a multiple of `Philox::kWordsPerBlock`.
template <typename Body>
void sampleInParallel(Call *call, int64_t count, Body body) {
  constexpr int64_t kBatch = 4096;
  parallelFor(call, (count + kBatch - 1) / kBatch,
              [&](int64_t begin, int64_t end) {
                body(begin * kBatch, std::min(end * kBatch, count));
              });
}

} // namespace tfimport::runtime

#endif // TFIMPORT_LIB_RUNTIME_OPS_PHILOX_H
