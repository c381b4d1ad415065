//===- StateLookups.cpp - Reads a few elements of a large variable --------===//

#include "Text.h"

#include "TFImport/Runtime/KeyIndex.h"

using namespace tfimport::runtime;

static int64_t findVariable(Call *call, const TensorView &name) {
  return getHosted(call).state.find(static_cast<const char *>(name.data));
}

extern "C" bool tfimpFindInState(Call *call,
                                 const FindInStateOperands &operands,
                                 const FindInStateResults &results) {
  HostedCall &hosted = getHosted(call);
  auto find = [&](const TensorView &keys, Column &column) {
    return column.find(
        keys, getElements<const int64_t>(operands.wanted), hosted.strings,
        getElements<int64_t>(results.positions).data(), call->error);
  };
  return hosted.state.useColumn(findVariable(call, operands.name), find);
}

extern "C" bool tfimpPlaceInState(Call *call,
                                  const PlaceInStateOperands &operands,
                                  const PlaceInStateResults &results) {
  HostedCall &hosted = getHosted(call);
  int64_t variable = findVariable(call, operands.name);
  int64_t &used = getElements<int64_t>(results.used)[0];
  auto count = [&](const TensorView &table, Column &column) {
    used =
        column.countUsed(table, operands.unused, hosted.strings, call->error);
    return used >= 0;
  };
  if (!hosted.state.useColumn(variable, count))
    return false;
  const TensorView &table = *hosted.state.read(variable);
  auto places = getElements<int64_t>(results.places);
  std::ranges::fill(places, kNoKey);
  int64_t size = table.shape[0], width = table.shape[1];
  if (size - used < std::ssize(places) || places.size() > INT32_MAX)
    return true;

  // This index of `places` tells which key has just been put in a bucket.
  Scratch scratch(call);
  std::span taken(scratch.allocate<int32_t>(2 * places.size() + 1),
                  2 * places.size() + 1);
  if (!taken.data())
    return false;
  std::ranges::fill(taken, kNoKey);
  const int64_t *keys = getElements<const int64_t>(operands.keys).data();
  const int64_t *unused = getElements<const int64_t>(operands.unused).data();
  auto isOpen = [&](int64_t place, const int64_t *key) {
    if (int32_t other = findBucket(taken, places, place); other != kNoKey)
      return std::equal(key, key + width, keys + other * width);
    return isSameRow(table, place, key, hosted.strings) ||
           isSameRow(table, place, unused, hosted.strings) ||
           isSameRow(table, place, unused + width, hosted.strings);
  };
  for (size_t i = 0; i < places.size(); ++i) {
    int64_t place = getElements<const int64_t>(operands.hashes)[i] & (size - 1);
    for (int64_t step = 1; !isOpen(place, keys + i * width); ++step) {
      if (step >= size)
        return fail(call, "the table has no empty bucket left");
      place = (place + step) & (size - 1);
    }
    places[i] = place;
    findBucket(taken, places, place) = i;
  }
  return true;
}

extern "C" bool tfimpTakeFromState(Call *call,
                                   const TakeFromStateOperands &operands,
                                   const TakeFromStateResults &results) {
  const TensorView *value =
      getHosted(call).state.read(findVariable(call, operands.name));
  if (!value)
    return false;
  auto strings = getElements<const tfimp_string>(*value);
  int64_t *handle = getElements<int64_t>(results.strings).data();
  for (int64_t offset : getElements<const int64_t>(operands.offsets)) {
    tfimp_string text =
        uint64_t(offset) < strings.size() ? strings[offset] : tfimp_string{};
    if (!internString(call, {text.data, text.size}, *handle++))
      return false;
  }
  return true;
}
