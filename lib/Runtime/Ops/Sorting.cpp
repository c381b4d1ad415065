//===- Sorting.cpp - Sorting and searching --------------------------------===//
//
// Generated code turns elements of any type into `int64_t` keys.
//
//===----------------------------------------------------------------------===//

#include "TFImport/Runtime/Functions.h"
#include "TFImport/Runtime/KeyIndex.h"
#include "TFImport/Runtime/OpSupport.h"

#include <algorithm>
#include <numeric>

using namespace tfimport::runtime;

using Keys = std::span<const int64_t>;

static std::span<int64_t> getRow(const TensorView &tensor, int64_t row) {
  int64_t width = getDim(tensor, -1);
  return getElements<int64_t>(tensor).subspan(row * width, width);
}

/// The number of rows that have any elements.
static int64_t countRows(const TensorView &tensor) {
  return getNumElements(tensor) / std::max<int64_t>(getDim(tensor, -1), 1);
}

/// Finds the `first` equal one of each row, in a hash table of positions. The
/// table takes more of `room` as it fills, so that few keys stay in the cache.
static void findFirsts(std::span<int64_t> first, std::span<int64_t> room,
                       auto hash, auto areEqual) {
  constexpr size_t kFirstSize = 1024, kSparseness = 4, kGrowth = 8;
  std::span<int64_t> table;
  auto find = [&](int64_t row) {
    size_t probe = scaleHash(hash(row), table.size());
    while (table[probe] != kNoKey && !areEqual(table[probe], row))
      probe = probe + 1 < table.size() ? probe + 1 : 0;
    return &table[probe];
  };
  for (size_t row = 0, distinct = 0; row < first.size(); ++row) {
    if (distinct * kSparseness >= table.size() && table.size() < room.size()) {
      table = room.first(
          std::min(std::max(table.size() * kGrowth, kFirstSize), room.size()));
      std::ranges::fill(table, kNoKey);
      for (size_t earlier = 0; earlier < row; ++earlier)
        if (first[earlier] == earlier)
          *find(earlier) = earlier;
    }
    int64_t *bucket = find(row);
    if (*bucket == kNoKey) {
      *bucket = row;
      ++distinct;
    }
    first[row] = *bucket;
  }
}

extern "C" bool tfimpFindFirstEqual(Call *,
                                    const FindFirstEqualOperands &operands,
                                    const FindFirstEqualResults &results) {
  auto first = getElements<int64_t>(results.firsts);
  auto room = getElements<int64_t>(results.room);
  const int64_t *keys = getElements<const int64_t>(operands.keys).data();
  size_t width = getDim(operands.keys, 1);
  auto hashRow = [=](int64_t row) {
    uint64_t hash = 0;
    for (int64_t key : Keys(keys + row * width, width))
      hash = hashKey(hash ^ key);
    return hash;
  };
  if (width == 1)
    findFirsts(
        first, room, [=](int64_t row) { return hashKey(keys[row]); },
        [=](int64_t x, int64_t y) { return keys[x] == keys[y]; });
  else
    findFirsts(first, room, hashRow, [=](int64_t x, int64_t y) {
      return std::ranges::equal(Keys(keys + x * width, width),
                                Keys(keys + y * width, width));
    });
  return true;
}

extern "C" bool tfimpSortRows(Call *, const SortRowsOperands &operands,
                              const SortRowsResults &results) {
  auto first = getElements<int64_t>(results.firsts);
  int64_t *order = getElements<int64_t>(results.order).data();
  auto compare = [&](int64_t x, int64_t y) {
    Keys left = getRow(operands.keys, x), right = getRow(operands.keys, y);
    return std::lexicographical_compare_three_way(left.begin(), left.end(),
                                                  right.begin(), right.end());
  };
  auto precedes = [&](int64_t x, int64_t y) {
    std::strong_ordering ordering = compare(x, y);
    return ordering != 0 ? ordering < 0 : x < y;
  };
  std::iota(order, order + first.size(), 0);
  // The indices of most sparse tensors are in order already.
  if (!std::is_sorted(order, order + first.size(), precedes))
    std::sort(order, order + first.size(), precedes);
  for (size_t i = 0; i < first.size(); ++i) {
    bool repeats = i > 0 && compare(order[i - 1], order[i]) == 0;
    first[order[i]] = repeats ? first[order[i - 1]] : order[i];
  }
  return true;
}

extern "C" bool tfimpMergeRows(Call *, const MergeRowsOperands &operands,
                               const MergeRowsResults &results) {
  auto first = getElements<int64_t>(results.firstPlaces);
  auto second = getElements<int64_t>(results.secondPlaces);
  int64_t count = 0;
  for (size_t i = 0, j = 0; i < first.size() || j < second.size(); ++count) {
    bool takesFirst = i < first.size(), takesSecond = j < second.size();
    if (takesFirst && takesSecond) {
      Keys left = getRow(operands.first, i), right = getRow(operands.second, j);
      takesFirst = !std::ranges::lexicographical_compare(right, left);
      takesSecond = !std::ranges::lexicographical_compare(left, right);
    }
    if (takesFirst)
      first[i++] = count;
    if (takesSecond)
      second[j++] = count;
  }
  getElements<int64_t>(results.count)[0] = count;
  return true;
}

template <typename Search>
static bool searchRows(const auto &operands, const TensorView &result,
                       Search search) {
  for (int64_t row = 0; row < countRows(result); ++row) {
    Keys sorted = getRow(operands.sorted, row);
    std::ranges::transform(
        getRow(operands.keys, row), getRow(result, row).begin(),
        [&](int64_t key) { return search(sorted, key) - sorted.begin(); });
  }
  return true;
}

extern "C" bool tfimpLowerBound(Call *, const LowerBoundOperands &operands,
                                const LowerBoundResults &results) {
  return searchRows(operands, results.positions, std::ranges::lower_bound);
}

extern "C" bool tfimpUpperBound(Call *, const UpperBoundOperands &operands,
                                const UpperBoundResults &results) {
  return searchRows(operands, results.positions, std::ranges::upper_bound);
}
