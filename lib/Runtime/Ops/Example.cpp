//===- Example.cpp - Parses tf.Example messages ---------------------------===//
//
// One call finds the wanted features in all the examples and counts their
// values. Then a call for each feature fills its results.
//
//===----------------------------------------------------------------------===//

#include "Text.h"

#include "TFImport/Runtime/KeyIndex.h"

#include <cinttypes>
#include <pb_decode.h>

using namespace tfimport;
using namespace tfimport::runtime;
using std::string_view;

namespace {
/// Where one example has the list of values of one feature.
struct Place {
  int64_t offset, size;
  /// The number of values, or `kMissing`.
  int64_t count;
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
  for (pb_istream_t stream = openStream(message); stream.bytes_left;) {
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
    for (pb_istream_t stream = openStream(bytes); stream.bytes_left;) {
      float real;
      uint64_t integer;
      if (!(isFloat ? pb_decode_fixed32(&stream, &real) && visit(real)
                    : pb_decode_varint(&stream, &integer) && visit(integer)))
        return false;
    }
    return true;
  };
  return forEachField(list, readNumbers);
}

/// Calls `visit(key, type, list)` for each feature of `example`. One with no
/// list has no type.
template <typename Visit>
static bool forEachFeature(string_view example, Visit visit) {
  auto readEntry = [&](string_view entry) {
    string_view key, list;
    std::optional<DataType> kind;
    auto readKey = [&](string_view bytes) {
      key = bytes;
      return true;
    };
    auto readList = [&](uint32_t number, pb_wire_type_t type,
                        string_view bytes) {
      if (number > kKinds.size())
        return true;
      kind = kKinds[number - 1];
      list = bytes;
      return type == PB_WT_STRING;
    };
    auto readFeature = [&](string_view feature) {
      return forEachField(feature, readList);
    };
    return forEachNested(entry, 1, readKey) &&
           forEachNested(entry, 2, readFeature) && visit(key, kind, list);
  };
  return forEachNested(example, 1, [&](string_view features) {
    return forEachNested(features, 1, readEntry);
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

  struct List {
    std::optional<DataType> type;
    string_view bytes;
  };
  Scratch scratch(call);
  auto *lists = scratch.allocate<List>(keys.size());
  auto *buckets = scratch.allocate<int32_t>(2 * keys.size() + 1);
  if (!lists || !buckets)
    return false;
  std::span<int32_t> index(buckets, 2 * keys.size() + 1);
  buildIndex(index, keys);
  // As in any map, the last entry of a key counts.
  auto noteList = [&](string_view key, auto type, string_view bytes) {
    if (int32_t k = findBucket(index, keys, key); k != kNoKey)
      lists[k] = {type, bytes};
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

  /// Writes the values of an example to `next`, and moves that on, or fails.
  bool copyValues(int64_t row, char *&next) const {
    auto write = [&](auto value) {
      memcpy(next, &value, sizeof value);
      next += sizeof value;
      return true;
    };
    string_view list =
        examples[row].substr(places[row].offset, places[row].size);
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
    if (!feature.copyValues(row, next))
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
    else if (!feature.copyValues(row, next))
      return false;
  }
  return true;
}
