//===- Example.cpp - Parses tf.Example messages ---------------------------===//
//
// One call finds the wanted features in all the examples and counts their
// values. Then a call for each feature fills its results.
//
// The context of a `tf.SequenceExample` is read as a `tf.Example`, and its
// feature lists in the same two stages.
//
//===----------------------------------------------------------------------===//

#include "Text.h"

#include "TFImport/Runtime/KeyIndex.h"

#include <cinttypes>
#include <memory>
#include <pb_decode.h>

using namespace tfimport;
using namespace tfimport::runtime;
using std::string_view;

namespace {
/// Where one example has the list of values of one feature.
struct Place {
  int64_t offset, size;
  /// The number of values, or of steps for a feature list, or `kMissing`.
  int64_t count;
};

/// The values of a `Feature`. One that has no list has no type.
struct List {
  std::optional<DataType> type;
  string_view bytes;
};

constexpr int64_t kMissing = -1;

/// The fields of a `Feature`, from number 1.
constexpr std::array kKinds = {DataType::String, DataType::Float32,
                               DataType::Int64};
} // namespace

//===----------------------------------------------------------------------===//
// Reading messages. These functions and their visitors return false if one is
// malformed.
//===----------------------------------------------------------------------===//

static pb_istream_t openStream(string_view bytes) {
  return pb_istream_from_buffer(
      reinterpret_cast<const pb_byte_t *>(bytes.data()), bytes.size());
}

/// Calls `visit(number, wireType, bytes)` for each field of `message`.
template <typename Visit>
static bool forEachField(string_view message, Visit visit) {
  while (!message.empty()) {
    // Most fields are nested messages, with a byte each for the tag and size.
    if (size_t size = message.size() > 1 ? uint8_t(message[1]) : SIZE_MAX;
        size < 0x80 && size + 2 <= message.size() && int8_t(message[0]) >= 8 &&
        message[0] % 8 == PB_WT_STRING) {
      if (!visit(message[0] / 8, PB_WT_STRING, message.substr(2, size)))
        return false;
      message.remove_prefix(size + 2);
      continue;
    }
    pb_istream_t stream = openStream(message);
    pb_wire_type_t type;
    uint32_t number, size;
    bool hasEnded;
    if (!pb_decode_tag(&stream, &type, &number, &hasEnded) || number == 0 ||
        (type == PB_WT_STRING && !pb_decode_varint32(&stream, &size)))
      return false;
    const char *begin = message.end() - stream.bytes_left;
    if (!(type == PB_WT_STRING ? pb_read(&stream, nullptr, size)
                               : pb_skip_field(&stream, type)) ||
        !visit(number, type,
               string_view(begin, message.end() - stream.bytes_left)))
      return false;
    message.remove_prefix(message.size() - stream.bytes_left);
  }
  return true;
}

/// Calls `visit(bytes)` for each time that `message` has the field `wanted`.
template <typename Visit>
static bool forEachNested(string_view message, uint32_t wanted, Visit visit) {
  return forEachField(
      message, [&](uint32_t number, pb_wire_type_t type, string_view bytes) {
        return number != wanted || (type == PB_WT_STRING && visit(bytes));
      });
}

/// Calls `visit` on each value of `list`: a `string_view`, `float` or
/// `uint64_t`. Numbers may be packed or not.
template <typename Visit>
static bool forEachValue(string_view list, DataType kind, Visit visit) {
  if (kind == DataType::String)
    return forEachNested(list, 1, visit);
  bool isFloat = kind == DataType::Float32;
  auto readNumbers = [&](uint32_t number, pb_wire_type_t type,
                         string_view bytes) {
    if (number != 1)
      return true;
    if (type != PB_WT_STRING && type != (isFloat ? PB_WT_32BIT : PB_WT_VARINT))
      return false;
    if (isFloat) {
      for (float real; bytes.size() >= sizeof real;
           bytes.remove_prefix(sizeof real)) {
        memcpy(&real, bytes.data(), sizeof real);
        if (!visit(real))
          return false;
      }
      return bytes.empty();
    }
    for (pb_istream_t stream = openStream(bytes); stream.bytes_left;)
      if (uint64_t integer;
          !pb_decode_varint(&stream, &integer) || !visit(integer))
        return false;
    return true;
  };
  return forEachField(list, readNumbers);
}

/// Updates `list` from a `Feature` message.
static bool readFeature(string_view feature, List &list) {
  return forEachField(
      feature, [&](uint32_t number, pb_wire_type_t type, string_view bytes) {
        if (number > kKinds.size())
          return true;
        list = {kKinds[number - 1], bytes};
        return type == PB_WT_STRING;
      });
}

/// Calls `visit(key, entry)` for each entry of the map in `field` of `example`.
template <typename Visit>
static bool forEachEntry(string_view example, uint32_t field, Visit visit) {
  auto readEntry = [&](string_view entry) {
    string_view key;
    auto readKey = [&](string_view bytes) {
      key = bytes;
      return true;
    };
    return forEachNested(entry, 1, readKey) && visit(key, entry);
  };
  return forEachNested(example, field, [&](string_view map) {
    return forEachNested(map, 1, readEntry);
  });
}

/// Calls `visit(key, list)` for each feature of `example`.
template <typename Visit>
static bool forEachFeature(string_view example, Visit visit) {
  return forEachEntry(example, 1, [&](string_view key, string_view entry) {
    List list;
    auto read = [&](string_view bytes) { return readFeature(bytes, list); };
    return forEachNested(entry, 2, read) && visit(key, list);
  });
}

/// Calls `visit(list)` for each step of an entry of the feature lists.
template <typename Visit>
static bool forEachStep(string_view entry, Visit visit) {
  return forEachNested(entry, 2, [&](string_view steps) {
    return forEachNested(steps, 1, [&](string_view feature) {
      List list;
      return readFeature(feature, list) && visit(list);
    });
  });
}

//===----------------------------------------------------------------------===//
// Runtime functions
//===----------------------------------------------------------------------===//

extern "C" bool tfimpExampleLocate(Call *call,
                                   const ExampleLocateOperands &operands,
                                   const ExampleLocateResults &results) {
  Strings examples(call, operands.examples), keys(call, operands.keys);
  auto *places = static_cast<Place *>(results.places.data);
  auto totals = getElements<int64_t>(results.totals);
  auto maxima = getElements<int64_t>(results.maxima);
  std::ranges::fill(totals, 0);
  std::ranges::fill(maxima, 0);

  Scratch scratch(call);
  auto *lists = scratch.allocate<List>(keys.size());
  auto *buckets = scratch.allocate<int32_t>(2 * keys.size() + 1);
  if (!lists || !buckets)
    return false;
  std::span<int32_t> index(buckets, 2 * keys.size() + 1);
  buildIndex(index, keys);
  // As in any map, the last entry of a key counts.
  auto noteList = [&](string_view key, const List &list) {
    if (int32_t k = findBucket(index, keys, key); k != kNoKey)
      lists[k] = list;
    return true;
  };

  for (int64_t row = 0; row < examples.size(); ++row) {
    std::fill_n(lists, keys.size(), List());
    bool isValid = forEachFeature(examples[row], noteList);
    for (int64_t k = 0; isValid && k < keys.size(); ++k) {
      Place &place = places[k * examples.size() + row] = {0, 0, kMissing};
      auto [type, list] = lists[findBucket(index, keys, keys[k])];
      if (!type)
        continue;
      auto wanted = DataType(getInteger(operands.types, k));
      if (type != wanted)
        return fail(call, "feature '%s' of example %" PRId64 " is %s, not %s",
                    keys[k].data(), row, getInfo(*type).name.data(),
                    getInfo(wanted).name.data());
      place = {list.data() - examples[row].data(), int64_t(list.size()), 0};
      isValid =
          forEachValue(list, wanted, [&](auto) { return ++place.count > 0; });
      totals[k] += place.count;
      maxima[k] = std::max(maxima[k], place.count);
    }
    if (!isValid)
      return fail(call, "cannot parse example %" PRId64 ": it is no tf.Example",
                  row);
  }
  return true;
}

namespace {
/// One feature of all the examples.
class Feature {
public:
  Feature(Call *call, const auto &operands)
      : examples(call, operands.examples), call(call) {
    int64_t number = getInteger(operands.index);
    key = Strings(call, operands.keys)[number].data();
    type = DataType(getInteger(operands.types, number));
    places =
        static_cast<Place *>(operands.places.data) + number * examples.size();
  }

  string_view getBytes(int64_t row) const {
    return examples[row].substr(places[row].offset, places[row].size);
  }

  /// Writes the values of `list` to `next`, and moves that on, or fails.
  bool copyValues(string_view list, char *&next) const {
    auto write = [&](auto value) {
      memcpy(next, &value, sizeof value);
      next += sizeof value;
      return true;
    };
    return forEachValue(list, type, [&]<typename T>(T value) {
      if constexpr (std::is_arithmetic_v<T>) {
        return write(value);
      } else {
        int64_t handle;
        return internString(call, value, handle) && write(handle);
      }
    });
  }

  Strings examples;
  const char *key;
  const Place *places;

private:
  Call *call;
  DataType type;
};
} // namespace

extern "C" bool tfimpExampleRagged(Call *call,
                                   const ExampleRaggedOperands &operands,
                                   const ExampleRaggedResults &results) {
  Feature feature(call, operands);
  auto splits = getElements<int64_t>(results.splits);
  auto *next = static_cast<char *>(results.values.data);
  splits[0] = 0;
  for (int64_t row = 0; row < feature.examples.size(); ++row) {
    splits[row + 1] =
        splits[row] + std::max<int64_t>(feature.places[row].count, 0);
    if (!feature.copyValues(feature.getBytes(row), next))
      return false;
  }
  return true;
}

extern "C" bool tfimpExampleDense(Call *call,
                                  const ExampleDenseOperands &operands,
                                  const ExampleDenseResults &results) {
  Feature feature(call, operands);
  const TensorView &fallback = operands.fallback;
  int64_t width = getDim(results.rows, -1);
  auto *next = static_cast<char *>(results.rows.data);
  for (int64_t row = 0; row < feature.examples.size(); ++row) {
    int64_t count = feature.places[row].count;
    if (count == kMissing && getNumElements(fallback) == width)
      next = std::copy_n(static_cast<const char *>(fallback.data),
                         width * getInfo(fallback.type).bytes, next);
    else if (count == kMissing)
      return fail(call,
                  "feature '%s' is required, but example %" PRId64 " lacks it",
                  feature.key, row);
    else if (count != width)
      return fail(call,
                  "feature '%s' of example %" PRId64 " has %" PRId64
                  " values, but must have %" PRId64,
                  feature.key, row, count, width);
    else if (!feature.copyValues(feature.getBytes(row), next))
      return false;
  }
  return true;
}

extern "C" bool tfimpSequenceLocate(Call *call,
                                    const SequenceLocateOperands &operands,
                                    const SequenceLocateResults &results) {
  Strings examples(call, operands.examples), keys(call, operands.keys);
  auto *places = static_cast<Place *>(results.places.data);
  auto steps = getElements<int64_t>(results.steps);
  auto totals = getElements<int64_t>(results.totals);
  std::ranges::fill(steps, 0);
  std::ranges::fill(totals, 0);

  Scratch scratch(call);
  auto *entries = scratch.allocate<std::optional<string_view>>(keys.size());
  auto *buckets = scratch.allocate<int32_t>(2 * keys.size() + 1);
  if (!entries || !buckets)
    return false;
  std::span<int32_t> index(buckets, 2 * keys.size() + 1);
  buildIndex(index, keys);
  auto noteEntry = [&](string_view key, string_view entry) {
    if (int32_t k = findBucket(index, keys, key); k != kNoKey)
      entries[k] = entry;
    return true;
  };

  for (int64_t row = 0; row < examples.size(); ++row) {
    std::uninitialized_fill_n(entries, keys.size(), std::nullopt);
    bool isValid = forEachEntry(examples[row], 2, noteEntry), fits = true;
    for (int64_t k = 0; isValid && k < keys.size(); ++k) {
      Place &place = places[k * examples.size() + row] = {0, 0, 0};
      std::optional<string_view> entry =
          entries[findBucket(index, keys, keys[k])];
      if (!entry && getInteger(operands.mayBeMissing, k))
        continue;
      if (!entry)
        return fail(call,
                    "feature list '%s' is required, but example %" PRId64
                    " lacks it",
                    keys[k].data(), row);
      place = {entry->data() - examples[row].data(), int64_t(entry->size()), 0};
      auto wanted = DataType(getInteger(operands.types, k));
      int64_t width = getInteger(operands.widths, k);
      isValid = forEachStep(*entry, [&](const List &list) {
        if (list.type && list.type != wanted)
          return fits = fail(
                     call,
                     "feature list '%s' of example %" PRId64 " has %s, not %s",
                     keys[k].data(), row, getInfo(*list.type).name.data(),
                     getInfo(wanted).name.data());
        int64_t count = 0;
        if (!forEachValue(list.bytes, wanted,
                          [&](auto) { return ++count > 0; }))
          return false;
        if (width >= 0 && count != width)
          return fits = fail(call,
                             "step %" PRId64 " of feature list '%s' of example "
                             "%" PRId64 " has %" PRId64
                             " values, but must have %" PRId64,
                             place.count, keys[k].data(), row, count, width);
        totals[k] += count;
        ++place.count;
        return true;
      });
      steps[k] += place.count;
    }
    if (!isValid)
      return fits && fail(call,
                          "cannot parse example %" PRId64
                          ": it is no tf.SequenceExample",
                          row);
  }
  return true;
}

extern "C" bool tfimpSequenceRagged(Call *call,
                                    const SequenceRaggedOperands &operands,
                                    const SequenceRaggedResults &results) {
  Feature feature(call, operands);
  auto stepSplits = getElements<int64_t>(results.stepSplits);
  auto valueSplits = getElements<int64_t>(results.valueSplits);
  auto *values = static_cast<char *>(results.values.data), *next = values;
  int64_t step = stepSplits[0] = valueSplits[0] = 0;
  auto copyStep = [&](const List &list) {
    if (!feature.copyValues(list.bytes, next))
      return false;
    valueSplits[++step] = (next - values) / getInfo(results.values.type).bytes;
    return true;
  };
  for (int64_t row = 0; row < feature.examples.size(); ++row) {
    if (!forEachStep(feature.getBytes(row), copyStep))
      return false;
    stepSplits[row + 1] = step;
  }
  return true;
}
