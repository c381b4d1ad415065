//===- Tables.cpp - Looks up keys -----------------------------------------===//
//
// The strings of a constant table stay in the model's weights, packed: the
// bytes of all, and the splits between them.
//
//===----------------------------------------------------------------------===//

#include "Text.h"

#include "TFImport/Runtime/KeyIndex.h"

using namespace tfimport::runtime;

namespace {
class PackedStrings {
public:
  explicit PackedStrings(const auto &operands)
      : bytes(getElements<const char>(operands.bytes).data()),
        splits(getElements<const int64_t>(operands.splits).data()) {}

  std::string_view operator[](int64_t index) const {
    return {bytes + splits[index], bytes + splits[index + 1]};
  }

private:
  const char *bytes;
  const int64_t *splits;
};
} // namespace

/// Sets `positions` to that of each of `wanted` among `keys`, or to `kNoKey`.
template <typename Keys, typename Wanted>
static bool findKeys(const TensorView &index, const Keys &keys,
                     const Wanted &wanted, const TensorView &positions) {
  auto buckets = getElements<const int32_t>(index);
  for (size_t i = 0; i < wanted.size(); ++i)
    getElements<int64_t>(positions)[i] = findBucket(buckets, keys, wanted[i]);
  return true;
}

extern "C" bool tfimpIndexIntegers(Call *,
                                   const IndexIntegersOperands &operands,
                                   const IndexIntegersResults &results) {
  buildIndex(getElements<int32_t>(results.index),
             getElements<const int64_t>(operands.keys));
  return true;
}

extern "C" bool tfimpFindIntegers(Call *, const FindIntegersOperands &operands,
                                  const FindIntegersResults &results) {
  return findKeys(operands.index, getElements<const int64_t>(operands.keys),
                  getElements<const int64_t>(operands.wanted),
                  results.positions);
}

extern "C" bool tfimpPlaceIntegers(Call *,
                                   const PlaceIntegersOperands &operands,
                                   const PlaceIntegersResults &results) {
  auto wanted = getElements<const int64_t>(operands.wanted);
  auto keys = getElements<const int64_t>(operands.keys);
  auto index = getElements<const int32_t>(operands.index);
  auto positions = getElements<int32_t>(results.positions);
  auto buckets = getElements<int64_t>(results.buckets);
  // This index of `buckets` tells which new key has just been put in one.
  auto taken = getElements<int32_t>(results.taken);
  std::ranges::fill(taken, kNoKey);
  int64_t count = getInteger(operands.count);
  for (size_t i = 0; i < wanted.size(); ++i) {
    size_t probe = scaleHash(hashKey(wanted[i]), index.size());
    for (;; probe = probe + 1 < index.size() ? probe + 1 : 0) {
      buckets[i] = probe;
      positions[i] = index[probe];
      if (positions[i] != kNoKey) {
        if (keys[positions[i]] == wanted[i])
          break;
        continue;
      }
      int32_t &other = findBucket(taken, buckets, buckets[i]);
      if (other == kNoKey)
        other = i;
      if (wanted[other] == wanted[i]) {
        positions[i] = size_t(other) == i ? count++ : positions[other];
        break;
      }
    }
  }
  getElements<int64_t>(results.newCount)[0] = count;
  return true;
}

extern "C" bool tfimpFindStrings(Call *call,
                                 const FindStringsOperands &operands,
                                 const FindStringsResults &results) {
  return findKeys(operands.index, PackedStrings(operands),
                  Strings(call, operands.wanted), results.positions);
}

extern "C" bool tfimpTakeStrings(Call *call,
                                 const TakeStringsOperands &operands,
                                 const TakeStringsResults &results) {
  PackedStrings strings(operands);
  int64_t *handle = getElements<int64_t>(results.strings).data();
  for (int64_t position : getElements<const int64_t>(operands.positions))
    if (!internString(call, position == kNoKey ? "" : strings[position],
                      *handle++))
      return false;
  return true;
}
