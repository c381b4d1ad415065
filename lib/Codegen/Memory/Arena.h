//===- Arena.h - Offsets for buffers in one block of memory -----*- C++ -*-===//

#ifndef TFIMPORT_LIB_CODEGEN_MEMORY_ARENA_H
#define TFIMPORT_LIB_CODEGEN_MEMORY_ARENA_H

#include <cstdint>
#include <map>
#include <set>
#include <span>
#include <tuple>

namespace mlir::tfimp {

/// Plays through the allocations of a call at compile time. It takes the
/// smallest gap that fits, which keeps the arena small, and of those the one
/// freed last, which is the likeliest to be in the cache.
class Arena {
public:
  /// Returns the offset of a new buffer.
  int64_t allocate(int64_t bytes);

  void release(int64_t offset, int64_t bytes);

  int64_t getSize() const { return size; }

private:
  struct Gap {
    int64_t bytes;
    int64_t age;
    int64_t offset;
    auto operator<=>(const Gap &) const = default;
  };

  void add(Gap gap);
  Gap remove(Gap gap);

  std::set<Gap> gapsByFit;
  std::map<int64_t, Gap> gapsByOffset;
  int64_t size = 0;
  int64_t youngestAge = 0;
};

/// A buffer that is live from `begin` to `end`, inclusive.
struct LiveBuffer {
  int64_t bytes, begin, end;
  int64_t offset = 0;
};

/// Gives each buffer an offset, and returns the bytes that they span. The
/// largest go first, which leaves fewer gaps than `Arena` does, but takes
/// quadratic time and gives no thought to caches.
int64_t packTightly(std::span<LiveBuffer> buffers);

} // namespace mlir::tfimp

#endif // TFIMPORT_LIB_CODEGEN_MEMORY_ARENA_H
