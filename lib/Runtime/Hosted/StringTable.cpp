//===- StringTable.cpp - The strings of one call --------------------------===//

#include "StringTable.h"

#include "TFImport/Runtime/KeyIndex.h"

using namespace tfimport::runtime;

static constexpr int64_t kChunkBytes = 64 << 10;
static constexpr int64_t kMinBuckets = 64;

int64_t &StringTable::findBucket(const Entry &entry) {
  for (uint64_t probe = entry.hash;; ++probe) {
    int64_t &handle = buckets[probe & (bucketCount - 1)];
    if (handle == 0 || (strings[handle - 1].hash == entry.hash &&
                        strings[handle - 1].text == entry.text))
      return handle;
  }
}

bool StringTable::growBuckets(Error &error) {
  int64_t wanted = bucketCount ? 2 * bucketCount : kMinBuckets;
  if (!buckets.growTo(wanted, error))
    return false;
  bucketCount = wanted;
  memset(buckets.begin(), 0, bucketCount * sizeof(int64_t));
  for (int64_t i = 0; i < count; ++i)
    findBucket(strings[i]) = i + 1;
  return true;
}

bool StringTable::internAll(const tfimp_string *texts, int64_t size,
                            int64_t *handles, Error &error) {
  constexpr int64_t kAhead = 8;
  constexpr size_t kMaxHashedTwice = 64;
  while (2 * size > bucketCount)
    if (!growBuckets(error))
      return false;
  // Until its turn, a handle holds the hash.
  for (int64_t i = 0; i < size; ++i)
    handles[i] = hashKey(
        {texts[i].data, texts[i].size <= kMaxHashedTwice ? texts[i].size : 0});
  auto getBucket = [&](int64_t i) {
    return &buckets[handles[i] & (bucketCount - 1)];
  };
  for (int64_t i = 0; i < size; ++i) {
    if (i + 2 * kAhead < size) {
      __builtin_prefetch(getBucket(i + 2 * kAhead));
      int64_t known = *getBucket(i + kAhead);
      __builtin_prefetch(strings.begin() + (known - (known > 0)));
    }
    if (!intern({texts[i].data, texts[i].size}, handles[i], error))
      return false;
  }
  return true;
}

char *StringTable::allocateBytes(int64_t size, Error &error) {
  if (chunksInUse == 0 ||
      size > chunks[chunksInUse - 1].getCapacity() - bytesInLastChunk) {
    if (!chunks.growTo(chunksInUse + 1, error) ||
        !chunks[chunksInUse].reserve(size > kChunkBytes ? size : kChunkBytes,
                                     error))
      return nullptr;
    ++chunksInUse;
    bytesInLastChunk = 0;
  }
  auto *chunk = static_cast<char *>(chunks[chunksInUse - 1].getData());
  return chunk + std::exchange(bytesInLastChunk, bytesInLastChunk + size);
}

bool StringTable::intern(std::string_view text, int64_t &handle, Error &error) {
  if (text.empty()) {
    handle = 0;
    return true;
  }
  if (2 * count >= bucketCount && !growBuckets(error))
    return false;
  uint64_t hash = hashKey(text);
  int64_t &bucket = findBucket({text, hash});
  if (bucket == 0) {
    char *copy = allocateBytes(text.size() + 1, error);
    if (!copy || !strings.growTo(count + 1, error))
      return false;
    memcpy(copy, text.data(), text.size());
    copy[text.size()] = '\0';
    strings[count] = {{copy, text.size()}, hash};
    bucket = ++count;
  }
  handle = bucket;
  return true;
}

void StringTable::clear() { count = bucketCount = chunksInUse = 0; }
