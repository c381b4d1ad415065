//===- StringTable.h - The strings of one call ------------------*- C++ -*-===//

#ifndef TFIMPORT_LIB_RUNTIME_HOSTED_STRINGTABLE_H
#define TFIMPORT_LIB_RUNTIME_HOSTED_STRINGTABLE_H

#include "Budget.h"
#include "Memory.h"

#include "TFImport/Runtime/ABI.h"

#include <span>
#include <string_view>

namespace tfimport::runtime {

/// Gives equal strings one handle, and the empty string 0.
class StringTable {
public:
  explicit StringTable(Budget &budget) : budget(budget) {}

  [[nodiscard]] bool intern(std::string_view text, int64_t &handle,
                            Error &error);

  /// Likewise for many, whose misses of the cache then overlap.
  [[nodiscard]] bool internAll(const tfimp_string *texts, int64_t size,
                               int64_t *handles, Error &error);

  /// Returns the string, followed by a NUL. A handle that is not given out, as
  /// in memory that nothing has written, is the empty string.
  std::string_view get(int64_t handle) const {
    return handle > 0 && handle <= count ? strings[handle - 1].text : "";
  }

  /// Forgets the strings, and keeps their memory.
  void clear();
  /// Forgets the strings, and gives their memory back to the system.
  void release();

  /// Starts a scope, which holds the strings that are added from now on. That
  /// ends those at the same `depth` or deeper.
  [[nodiscard]] bool beginScope(int64_t depth, Error &error);

  /// If a scope has grown enough to pay for it, frees those of its strings that
  /// are in none of `roots`. These may hold other numbers than handles too.
  [[nodiscard]] bool collect(int64_t depth, std::span<const TensorView> roots,
                             Error &error);

private:
  struct Entry {
    std::string_view text;
    uint64_t hash;
    /// The handle before it in the list of `newest` or of `newestFree`, or 0.
    int64_t older;
    bool isGarbage;
  };

  /// The table as it was when a scope began.
  struct Scope {
    int64_t newest, chunksInUse, bytesInLastChunk, totalBytes;
    /// What the last collection has left in the scope.
    int64_t survivingBytes;
  };

  static int64_t getCost(std::string_view text);

  /// Returns the bucket that holds `entry`, or else the free one for it.
  int64_t &findBucket(const Entry &entry);
  bool growBuckets(Error &error);
  char *allocateBytes(int64_t size, Error &error);
  /// Makes `text` point to a copy in the chunks.
  bool store(std::string_view &text, Error &error);
  void remove(int64_t handle);
  bool compact(const Scope &scope, int64_t textBytes, Error &error);

  Budget &budget;
  /// The first `count` are strings or free.
  Array<Entry> strings;
  int64_t count = 0;
  int64_t newest = 0, newestFree = 0;
  /// The cost of all the strings.
  int64_t totalBytes = 0;
  Array<Scope> scopes;

  /// Handles, by open addressing, each under the top bits of its hash. The
  /// first `bucketCount` are in use: none, or a power of two.
  Array<int64_t> buckets;
  int64_t bucketCount = 0;
  /// The next call likely has as many strings as the last one had.
  int64_t lastCount = 0;

  /// The bytes. Only a collection moves strings, so a full chunk is followed by
  /// another.
  Array<Buffer> chunks;
  Buffer survivors;
  int64_t chunksInUse = 0;
  int64_t bytesInLastChunk = 0;
};

} // namespace tfimport::runtime

#endif // TFIMPORT_LIB_RUNTIME_HOSTED_STRINGTABLE_H
