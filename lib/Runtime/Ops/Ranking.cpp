//===- Ranking.cpp - The highest keys of each row -------------------------===//
//
// Generated code turns elements of any type into integer keys, and provides the
// room to work in, so these need no heap.
//
//===----------------------------------------------------------------------===//

#include "../Core/BareMetal.h"
#include "Vectors.h"

#include "TFImport/Runtime/Functions.h"
#include "TFImport/Runtime/OpSupport.h"

#include <algorithm>
#include <limits>
#include <numeric>

using namespace tfimport::runtime;

using Positions = std::span<int64_t>;

/// A count for each digit is on the stack.
static constexpr int kDigitBits = kIsBareMetal ? 4 : 8,
                     kDigits = 1 << kDigitBits;
/// In a row up to this length, every key is compared with every other, if
/// there are vectors for that.
static constexpr int kMaxCompared = 32;

/// Returns a number that rises as `key` falls.
template <typename Key>
static std::make_unsigned_t<Key> getRank(Key key) {
  return key ^ std::numeric_limits<Key>::max();
}

/// A key's place is the number of keys before it, and that needs no branch.
template <int width, typename Key>
TFIMP_INLINE static void rankByCounting(std::span<const Key> keys,
                                        Positions highest) {
  using Vector = Key __attribute__((ext_vector_type(width)));
  Vector all = 0, lanes, places = 0;
  for (int i = 0; i < width; ++i)
    lanes[i] = i;
  for (size_t i = 0; i < keys.size(); ++i)
    all = lanes == Key(i) ? Vector(keys[i]) : all;
  for (size_t i = 0; i < keys.size(); ++i)
    places -= (all < keys[i]) | ((all == keys[i]) & (lanes > Key(i)));
  uint8_t order[width];
  for (size_t i = 0; i < keys.size(); ++i)
    order[places[i]] = i;
  for (size_t i = 0; i < highest.size(); ++i)
    highest[i] = order[i];
}

/// Keeps a heap of the highest so far. Most blocks have no key that enters it.
template <typename Key>
TFIMP_INLINE static void rankByHeap(std::span<const Key> keys,
                                    Positions highest) {
  constexpr size_t kBlock = 64;
  auto precedes = [keys](int64_t x, int64_t y) {
    return keys[x] != keys[y] ? keys[x] > keys[y] : x < y;
  };
  std::iota(highest.begin(), highest.end(), 0);
  std::ranges::make_heap(highest, precedes);
  Key lowest = keys[highest.front()];
  for (size_t start = highest.size(); start < keys.size(); start += kBlock) {
    size_t end = std::min(start + kBlock, keys.size());
    if (end - start == kBlock) {
      Key most = lowest;
#pragma clang loop unroll(disable)
      for (size_t i = 0; i < kBlock; ++i)
        most = std::max(most, keys[start + i]);
      if (most == lowest)
        continue;
    }
    for (size_t next = start; next < end; ++next) {
      if (keys[next] <= lowest)
        continue;
      std::ranges::pop_heap(highest, precedes);
      highest.back() = next;
      std::ranges::push_heap(highest, precedes);
      lowest = keys[highest.front()];
    }
  }
  std::ranges::sort(highest, precedes);
}

/// A radix sort of the whole row, in `room` for four keys for each.
template <typename Key>
static void rankBySorting(std::span<const Key> keys, Positions highest,
                          Key *room) {
  struct Item {
    std::make_unsigned_t<Key> rank, position;
  };
  size_t count = keys.size();
  Item *from = reinterpret_cast<Item *>(room), *to = from + count;
  std::make_unsigned_t<Key> varying = 0;
  for (size_t i = 0; i < count; ++i) {
    from[i].rank = getRank(keys[i]);
    from[i].position = i;
    varying |= keys[i] ^ keys[0];
  }
  for (unsigned shift = 0; shift < 8 * sizeof(Key); shift += kDigitBits) {
    if ((varying >> shift) % kDigits == 0)
      continue;
    uint32_t starts[kDigits] = {};
    for (const Item &item : std::span(from, count))
      ++starts[(item.rank >> shift) % kDigits];
    std::exclusive_scan(starts, starts + kDigits, starts, uint32_t(0));
    for (const Item &item : std::span(from, count))
      to[starts[(item.rank >> shift) % kDigits]++] = item;
    std::swap(from, to);
  }
  for (size_t i = 0; i < highest.size(); ++i)
    highest[i] = from[i].position;
}

extern "C" bool tfimpFindHighest(Call *call,
                                 const FindHighestOperands &operands,
                                 const FindHighestResults &results) {
  Positions positions = getElements<int64_t>(results.positions);
  size_t width = getDim(operands.keys, -1);
  size_t count = getDim(results.positions, -1);
  bool sorts =
      width <= UINT32_MAX && size_t(getNumElements(results.room)) >= 4 * width;
  return dispatch(call, operands.keys.type, Indices(), [&]<typename Key>() {
    withWidestVectors([&]<int>() TFIMP_INLINE {
      const Key *next = getElements<const Key>(operands.keys).data();
      for (size_t at = 0; at < positions.size(); at += count, next += width) {
        std::span keys(next, width);
        Positions highest = positions.subspan(at, count);
        if (!kIsBareMetal && width <= kMaxCompared / 4)
          rankByCounting<kMaxCompared / 4>(keys, highest);
        else if (!kIsBareMetal && width <= kMaxCompared)
          rankByCounting<kMaxCompared>(keys, highest);
        else if (sorts)
          rankBySorting(keys, highest, getElements<Key>(results.room).data());
        else
          rankByHeap(keys, highest);
      }
    });
    return true;
  });
}

/// Returns the key that has `place` others before it, from the highest down.
/// Each digit from the top keeps only the keys that share it with that one.
template <typename Key>
static Key selectKey(std::span<const Key> keys, size_t place, Key *room) {
  constexpr size_t kMinCounted = 64;
  for (int shift = 8 * sizeof(Key) - kDigitBits;
       shift >= 0 && keys.size() >= kMinCounted; shift -= kDigitBits) {
    size_t counts[kDigits] = {}, digit = 0, kept = 0;
    for (Key key : keys)
      ++counts[(getRank(key) >> shift) % kDigits];
    for (; place >= counts[digit]; ++digit)
      place -= counts[digit];
    for (Key key : keys) {
      room[kept] = key;
      kept += (getRank(key) >> shift) % kDigits == digit;
    }
    keys = {room, kept};
  }
  if (keys.data() != room)
    std::ranges::copy(keys, room);
  std::nth_element(room, room + place, room + keys.size(), std::greater());
  return room[place];
}

extern "C" bool tfimpFindNthHighest(Call *call,
                                    const FindNthHighestOperands &operands,
                                    const FindNthHighestResults &results) {
  size_t width = getDim(operands.keys, -1);
  return dispatch(call, operands.keys.type, Indices(), [&]<typename Key>() {
    const Key *row = getElements<const Key>(operands.keys).data();
    for (int64_t &position : getElements<int64_t>(results.positions)) {
      Key key = selectKey<Key>({row, width}, getInteger(operands.place),
                               getElements<Key>(results.room).data());
      position = std::find(row, row + width, key) - row;
      row += width;
    }
    return true;
  });
}
