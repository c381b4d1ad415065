//===- Limits.h - How large a model may be ----------------------*- C++ -*-===//
//
// They keep a small file from taking much time or memory. docs/limits.md lists
// them, with those that only one reader or pass has.
//
//===----------------------------------------------------------------------===//

#ifndef TFIMPORT_SUPPORT_LIMITS_H
#define TFIMPORT_SUPPORT_LIMITS_H

#include <cstdint>

namespace tfimport::limits {

inline constexpr int64_t kMaxRank = 64;
inline constexpr int64_t kMaxResultsPerNode = 1 << 14;

/// For all the nodes that the outputs need. A node with several results counts
/// once for each.
inline constexpr int64_t kMaxNodes = 500'000;

/// What all the constants of a model may gain by repeating their last value.
inline constexpr int64_t kMaxRepeatedBytes = 256 << 20;

} // namespace tfimport::limits

#endif // TFIMPORT_SUPPORT_LIMITS_H
