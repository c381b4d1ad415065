//===- Random.cpp - Random bits, normal numbers and orders ----------------===//

#include "../Core/BareMetal.h"
#include "Philox.h"

#include <cstring>
#include <numeric>

using namespace tfimport::runtime;

extern "C" bool tfimpMixSeed(Call *, const MixSeedOperands &operands,
                             const MixSeedResults &results) {
  Philox mixer(0x02461E293EC8F720, getInteger(operands.seed, 0),
               getInteger(operands.seed, 1));
  getElements<uint64_t>(results.key)[0] = mixer.drawBits<uint64_t>();
  std::span<uint64_t> counter = getElements<uint64_t>(results.counter);
  counter[0] = 0;
  counter[1] = mixer.drawBits<uint64_t>();
  return true;
}

/// The samples that take as many bits as a block has.
template <typename T>
using Group =
    std::array<T, Philox::kWordsPerBlock * sizeof(uint32_t) / sizeof(T)>;

/// Makes a sampler of `drawGroup`, which may use `blocksPerGroup` blocks.
template <typename T, uint64_t blocksPerGroup = 1, typename Draw>
static bool drawGroups(Call *call, const auto &operands, const auto &results,
                       Draw drawGroup) {
  constexpr int64_t kSize = Group<T>().size();
  Philox start(operands.key, operands.counter);
  std::span<T> samples = getElements<T>(results.samples);
  start.reserve(results.counter, samples.size() * Philox::kBlocksPerSample);
  sampleInParallel(call, samples.size(), [&](int64_t begin, int64_t end) {
    for (int64_t i = begin; i < end; i += kSize) {
      Group<T> group = drawGroup(start.after(i / kSize * blocksPerGroup));
      if (end - i >= kSize)
        std::copy_n(group.begin(), kSize, &samples[i]);
      else
        std::copy_n(group.begin(), end - i, &samples[i]);
    }
  });
  return true;
}

extern "C" bool tfimpRandomBits(Call *call, const RandomBitsOperands &operands,
                                const RandomBitsResults &results) {
  constexpr int64_t kBlockBytes = Philox::kWordsPerBlock * sizeof(uint32_t);
  constexpr int64_t kBatch = kIsBareMetal ? 4 : 128;
  int64_t count = getNumElements(results.samples);
  int64_t width = getInfo(results.samples.type).bytes;
  Philox start(operands.key, operands.counter);
  start.reserve(results.counter, count * Philox::kBlocksPerSample);
  sampleInParallel(call, count, [&](int64_t begin, int64_t end) {
    // A sample of 64 bits is two words, the low one first.
    uint32_t words[kBatch * Philox::kWordsPerBlock];
    for (int64_t at = begin * width; at < end * width; at += sizeof words) {
      int64_t bytes = std::min<int64_t>(sizeof words, end * width - at);
      Philox random = start.after(at / kBlockBytes);
      withWidestVectors([&]<int>() TFIMP_INLINE {
        random.peekBlocks(words, (bytes + kBlockBytes - 1) / kBlockBytes);
      });
      memcpy(static_cast<char *>(results.samples.data) + at, words, bytes);
    }
  });
  return true;
}

/// Draws normal numbers until a group of them is in (-limit, limit).
template <typename T>
static Group<T> drawNormalsWithin(Philox random, T limit) {
  Group<T> group;
  for (size_t count = 0; count < group.size();)
    for (T x : random.drawNormals<T>())
      if (std::abs(x) < limit && count < group.size())
        group[count++] = x;
  return group;
}

extern "C" bool tfimpRandomNormal(Call *call,
                                  const RandomNormalOperands &operands,
                                  const RandomNormalResults &results) {
  return dispatch(call, results.samples.type, Floats(), [&]<typename T>() {
    return drawGroups<T>(call, operands, results, [](Philox random) {
      return drawNormalsWithin<T>(random, INFINITY);
    });
  });
}

extern "C" bool tfimpTruncatedNormal(Call *call,
                                     const TruncatedNormalOperands &operands,
                                     const TruncatedNormalResults &results) {
  return dispatch(call, results.samples.type, Floats(), [&]<typename T>() {
    constexpr uint64_t kBlocksPerGroup = Group<T>().size() * 64;
    return drawGroups<T, kBlocksPerGroup>(
        call, operands, results,
        [](Philox random) { return drawNormalsWithin<T>(random, 2); });
  });
}

/// The Fisher-Yates shuffle.
extern "C" bool tfimpRandomOrder(Call *, const RandomOrderOperands &operands,
                                 const RandomOrderResults &results) {
  Philox random(operands.key, operands.counter);
  std::span<int64_t> order = getElements<int64_t>(results.samples);
  size_t swaps = order.empty() ? 0 : order.size() - 1;
  random.reserve(results.counter,
                 (swaps + Philox::kWordsPerBlock - 1) / Philox::kWordsPerBlock);
  std::iota(order.begin(), order.end(), 0);
  for (size_t i = 0; i < swaps; ++i)
    std::swap(order[i], order[i + random.drawBits() % (order.size() - i)]);
  return true;
}

extern "C" bool tfimpRandomCorner(Call *, const RandomCornerOperands &operands,
                                  const RandomCornerResults &results) {
  Philox random(operands.key, operands.counter);
  random.reserve(results.counter, 1);
  for (int axis : {1, 0}) {
    int64_t limit = getInteger(operands.limits, axis);
    getElements<int64_t>(results.samples)[axis] =
        limit > 0 ? random.drawBits() % (limit + 1) : 0;
  }
  return true;
}
