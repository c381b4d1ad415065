//===- StringTable.h - The strings of one call ------------------*- C++ -*-===//

#ifndef TFIMPORT_LIB_RUNTIME_HOSTED_STRINGTABLE_H
#define TFIMPORT_LIB_RUNTIME_HOSTED_STRINGTABLE_H

#include "Memory.h"

#include <string_view>

namespace tfimport::runtime {

/// Gives equal strings one handle, and the empty string 0.
class StringTable {
public:
  [[nodiscard]] bool intern(std::string_view text, int64_t &handle,
                            Error &error);

  /// Likewise for many, whose misses of the cache then overlap.
  [[nodiscard]] bool internAll(const tfimp_string *texts, int64_t size,
                               int64_t *handles, Error &error);

  /// Returns the string, followed by a NUL. A handle that was never given out,
  /// as in memory that nothing has written, is the empty string.
  std::string_view get(int64_t handle) const {
    return handle > 0 && handle <= count ? strings[handle - 1].text : "";
  }

  /// Forgets the strings, and keeps their memory.
  void clear();

private:
  struct Entry {
    std::string_view text;
    uint64_t hash;
  };

  /// Returns the bucket that holds `entry`, or else the free one for it.
  int64_t &findBucket(const Entry &entry);
  bool growBuckets(Error &error);
  char *allocateBytes(int64_t size, Error &error);

  Array<Entry> strings;
  int64_t count = 0;

  /// Handles, by open addressing. The first `bucketCount` are in use: none, or
  /// a power of two.
  Array<int64_t> buckets;
  int64_t bucketCount = 0;

  /// The bytes. Strings never move, so a full chunk is followed by another.
  Array<Buffer> chunks;
  int64_t chunksInUse = 0;
  int64_t bytesInLastChunk = 0;
};

} // namespace tfimport::runtime

#endif // TFIMPORT_LIB_RUNTIME_HOSTED_STRINGTABLE_H
