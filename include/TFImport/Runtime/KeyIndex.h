//===- KeyIndex.h - Finds keys by their hashes ------------------*- C++ -*-===//
//
// The compiler builds the index of a constant table, and the runtime searches
// it. An index is a vector of buckets, longer than the vector of keys: each has
// the position of a key, or `kNoKey`.
//
//===----------------------------------------------------------------------===//

#ifndef TFIMPORT_RUNTIME_KEYINDEX_H
#define TFIMPORT_RUNTIME_KEYINDEX_H

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <span>
#include <string_view>

namespace tfimport::runtime {

inline constexpr int32_t kNoKey = -1;

inline uint64_t hashKey(int64_t key) {
  // Folding the full product spreads every bit over the low ones.
  __uint128_t product = __uint128_t(uint64_t(key)) * 0x9e3779b97f4a7c15;
  return uint64_t(product) ^ uint64_t(product >> 64);
}

inline uint64_t hashKey(std::string_view key) {
  auto read = [&]<typename Word>(Word word, size_t at) -> uint64_t {
    memcpy(&word, &key[at], sizeof word);
    return word;
  };
  size_t size = key.size(), at = 0;
  uint64_t hash = hashKey(size);
  // The last word overlaps the one before, so that none is partial.
  if (size < 4) {
    for (char byte : key)
      hash = hash << 8 ^ uint8_t(byte);
    return hashKey(hash);
  }
  if (size < 8)
    return hashKey(hash ^ read(uint32_t(), 0) ^
                   read(uint32_t(), size - 4) << 32);
  if (size > 32) {
    // The multiplications of four hashes overlap.
    uint64_t hashes[4] = {};
    for (; at + sizeof hashes < size; at += sizeof hashes)
      for (int i = 0; i < 4; ++i)
        hashes[i] = hashKey(hashes[i] ^ read(uint64_t(), at + 8 * i));
    for (uint64_t part : hashes)
      hash = hashKey(hash ^ part);
  }
  for (; at + 8 < size; at += 8)
    hash = hashKey(hash ^ read(uint64_t(), at));
  return hashKey(hash ^ read(uint64_t(), size - 8));
}

/// Maps a hash to `[0, count)` without a division.
inline size_t scaleHash(uint64_t hash, size_t count) {
  return __uint128_t(hash * 0x9e3779b97f4a7c15) * count >> 64;
}

/// Returns the bucket that holds `key`, or else the free one for it.
template <typename Bucket, typename Keys, typename Key>
Bucket &findBucket(std::span<Bucket> buckets, const Keys &keys, Key key) {
  size_t probe = scaleHash(hashKey(key), buckets.size());
  while (buckets[probe] != kNoKey && keys[buckets[probe]] != key)
    probe = probe + 1 < buckets.size() ? probe + 1 : 0;
  return buckets[probe];
}

/// Fills `buckets`. Of equal keys, the last is found.
template <typename Keys>
void buildIndex(std::span<int32_t> buckets, const Keys &keys) {
  std::ranges::fill(buckets, kNoKey);
  for (size_t position = 0; position < keys.size(); ++position)
    findBucket(buckets, keys, keys[position]) = position;
}

} // namespace tfimport::runtime

#endif // TFIMPORT_RUNTIME_KEYINDEX_H
