//===- StringTable.cpp - The strings of one call --------------------------===//

#include "StringTable.h"

#include "TFImport/Runtime/KeyIndex.h"
#include "TFImport/Runtime/OpSupport.h"

#include <bit>

using namespace tfimport::runtime;

static constexpr int64_t kChunkBytes = 64 << 10;
static constexpr int64_t kMinBuckets = 64;
/// A scope with less garbage is not collected.
static constexpr int64_t kMinGarbageBytes = 256 << 10;

/// The bits of a bucket that are its handle. The others tell most strings apart
/// without a look at them.
static constexpr int64_t kHandleBits = (int64_t(1) << 40) - 1;

static int64_t makeBucket(uint64_t hash, int64_t handle) {
  return int64_t(hash & ~kHandleBits) | handle;
}

/// Returns the memory that a string takes, with its share of the buckets.
int64_t StringTable::getCost(std::string_view text) {
  return text.size() + 1 + sizeof(Entry) + 4 * sizeof(int64_t);
}

int64_t &StringTable::findBucket(const Entry &entry) {
  for (uint64_t probe = entry.hash;; ++probe) {
    int64_t &bucket = buckets[probe & (bucketCount - 1)];
    int64_t handle = bucket & kHandleBits;
    if (handle == 0 || (bucket == makeBucket(entry.hash, handle) &&
                        strings[handle - 1].text == entry.text))
      return bucket;
  }
}

bool StringTable::growBuckets(Error &error) {
  int64_t wanted = bucketCount
                       ? 2 * bucketCount
                       : std::bit_ceil<uint64_t>(kMinBuckets + 2 * lastCount);
  if (!buckets.growTo(wanted, error))
    return false;
  bucketCount = wanted;
  memset(buckets.begin(), 0, bucketCount * sizeof(int64_t));
  for (int64_t i = 0; i < count; ++i)
    if (!strings[i].text.empty())
      findBucket(strings[i]) = makeBucket(strings[i].hash, i + 1);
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
      int64_t known = *getBucket(i + kAhead) & kHandleBits;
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

bool StringTable::store(std::string_view &text, Error &error) {
  char *copy = allocateBytes(text.size() + 1, error);
  if (!copy)
    return false;
  copy[text.copy(copy, text.size())] = '\0';
  text = {copy, text.size()};
  return true;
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
    if (!budget.charge(getCost(text)) || !store(text, error) ||
        !strings.growTo(count + 1, error))
      return false;
    totalBytes += getCost(text);
    handle = newestFree
                 ? std::exchange(newestFree, strings[newestFree - 1].older)
                 : ++count;
    strings[handle - 1] = {text, hash, std::exchange(newest, handle)};
    bucket = makeBucket(hash, handle);
  }
  handle = bucket & kHandleBits;
  return true;
}

void StringTable::clear() {
  lastCount = count;
  count = newest = newestFree = totalBytes = bucketCount = chunksInUse = 0;
}

void StringTable::release() {
  clear();
  lastCount = 0;
  for (Buffer &chunk : chunks)
    chunk.release();
  chunks.release();
  survivors.release();
  strings.release();
  buckets.release();
}

//===----------------------------------------------------------------------===//
// Freeing the strings of a loop
//===----------------------------------------------------------------------===//

bool StringTable::beginScope(int64_t depth, Error &error) {
  if (!scopes.growTo(depth + 1, error))
    return false;
  scopes[depth] = {newest, chunksInUse, bytesInLastChunk, totalBytes};
  return true;
}

/// Frees a string that has been taken out of the list of `newest`.
void StringTable::remove(int64_t handle) {
  Entry &entry = strings[handle - 1];
  // Strings that have probed past its bucket move up, so that they are found.
  uint64_t mask = bucketCount - 1, hole = &findBucket(entry) - buckets.begin();
  for (uint64_t at = (hole + 1) & mask; buckets[at]; at = (at + 1) & mask) {
    uint64_t probes =
        (at - strings[(buckets[at] & kHandleBits) - 1].hash) & mask;
    if (probes >= ((at - hole) & mask))
      buckets[std::exchange(hole, at)] = buckets[at];
  }
  buckets[hole] = 0;
  budget.refund(getCost(entry.text));
  totalBytes -= getCost(entry.text);
  entry = {"", 0, std::exchange(newestFree, handle)};
}

/// Moves the strings of `scope` to the start of its part of the chunks.
bool StringTable::compact(const Scope &scope, int64_t textBytes, Error &error) {
  auto *next = static_cast<char *>(survivors.reserve(textBytes, error));
  if (!next)
    return false;
  for (int64_t at = newest; at != scope.newest; at = strings[at - 1].older) {
    std::string_view &text = strings[at - 1].text;
    text = {next, text.copy(next, text.size())};
    next += text.size();
  }
  chunksInUse = scope.chunksInUse;
  bytesInLastChunk = scope.bytesInLastChunk;
  for (int64_t at = newest; at != scope.newest; at = strings[at - 1].older)
    if (!store(strings[at - 1].text, error))
      return false;
  return true;
}

bool StringTable::collect(int64_t depth, std::span<const TensorView> roots,
                          Error &error) {
  Scope &scope = scopes[depth];
  int64_t work = 2 * scope.survivingBytes + kMinGarbageBytes;
  for (const TensorView &root : roots)
    work += getNumElements(root) * sizeof(int64_t);
  if (totalBytes - scope.totalBytes < work)
    return true;

  for (int64_t at = newest; at != scope.newest; at = strings[at - 1].older)
    strings[at - 1].isGarbage = true;
  for (const TensorView &root : roots)
    for (int64_t handle : getElements<const int64_t>(root))
      if (handle > 0 && handle <= count)
        strings[handle - 1].isGarbage = false;

  int64_t textBytes = 0;
  for (int64_t *link = &newest; *link != scope.newest;) {
    Entry &entry = strings[*link - 1];
    if (entry.isGarbage) {
      remove(std::exchange(*link, entry.older));
    } else {
      textBytes += entry.text.size();
      link = &entry.older;
    }
  }
  scope.survivingBytes = totalBytes - scope.totalBytes;
  return compact(scope, textBytes, error);
}
