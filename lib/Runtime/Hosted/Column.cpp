//===- Column.cpp - Changes and searches the rows of a value --------------===//

#include "Column.h"

#include "TFImport/Runtime/KeyIndex.h"
#include "TFImport/Runtime/OpSupport.h"

#include <cinttypes>

using namespace tfimport;
using namespace tfimport::runtime;

//===----------------------------------------------------------------------===//
// Keys
//===----------------------------------------------------------------------===//

namespace {
struct IntegerKeys {
  size_t size() const { return view.shape[0]; }
  int64_t operator[](int64_t at) const { return getInteger(view, at); }

  const TensorView &view;
};

struct StringKeys {
  size_t size() const { return view.shape[0]; }
  std::string_view operator[](int64_t at) const {
    tfimp_string text = static_cast<const tfimp_string *>(view.data)[at];
    return {text.data, text.size};
  }

  const TensorView &view;
};
} // namespace

template <typename Visit>
static void visitKeys(const TensorView &keys, Visit visit) {
  if (keys.type == DataType::String)
    visit(StringKeys{keys});
  else
    visit(IntegerKeys{keys});
}

template <typename Keys>
static void removeKey(std::span<int32_t> buckets, const Keys &keys,
                      int64_t position) {
  size_t count = buckets.size();
  size_t hole = &findBucket(buckets, keys, keys[position]) - buckets.data();
  if (buckets[hole] != position)
    return;
  // Keys that have probed past its bucket move up, so that they are found.
  for (size_t at = (hole + 1) % count; buckets[at] != kNoKey;
       at = (at + 1) % count) {
    size_t first = scaleHash(hashKey(keys[buckets[at]]), count);
    if ((at + count - first) % count >= (at + count - hole) % count)
      buckets[std::exchange(hole, at)] = buckets[at];
  }
  buckets[hole] = kNoKey;
}

static std::span<const int64_t> getPositions(const RowChange &change) {
  return getElements<const int64_t>(change.positions.getView());
}

/// Takes out of the index the keys that `change` overwrites or cuts off.
void Column::removeKeys(const TensorView &view, const RowChange &change) {
  visitKeys(view, [&](auto keys) {
    for (int64_t position : getPositions(change))
      if (position >= 0 && position < view.shape[0])
        removeKey(getBuckets(), keys, position);
    for (int64_t position = change.length; position < view.shape[0]; ++position)
      removeKey(getBuckets(), keys, position);
  });
}

void Column::addKeys(const TensorView &view, const RowChange &change) {
  visitKeys(view, [&](auto keys) {
    for (int64_t position : getPositions(change))
      if (position >= 0 && position < change.length)
        findBucket(getBuckets(), keys, keys[position]) = position;
  });
}

bool Column::find(const TensorView &keys, std::span<const int64_t> wanted,
                  const StringTable &strings, int64_t *positions,
                  Error &error) {
  if (bucketCount == 0) {
    if (keys.shape[0] > INT32_MAX)
      return error.set(TFIMP_MODEL_ERROR,
                       "a table of %" PRId64 " entries is too large",
                       keys.shape[0]);
    // It serves until it is half full.
    int64_t count = 3 * keys.shape[0] + 64;
    if (!index.reserve(count * sizeof(int32_t), error))
      return false;
    bucketCount = count;
    visitKeys(keys, [&](auto own) { buildIndex(getBuckets(), own); });
  }
  for (int64_t key : wanted)
    *positions++ =
        keys.type == DataType::String
            ? findBucket(getBuckets(), StringKeys{keys}, strings.get(key))
            : findBucket(getBuckets(), IntegerKeys{keys}, key);
  return true;
}

//===----------------------------------------------------------------------===//
// The buckets of a dense table
//===----------------------------------------------------------------------===//

bool runtime::isSameRow(const TensorView &keys, int64_t row,
                        const int64_t *other, const StringTable &strings) {
  for (int64_t width = keys.shape[1], part = 0; part < width; ++part)
    if (keys.type == DataType::String
            ? StringKeys{keys}[row * width + part] != strings.get(other[part])
            : IntegerKeys{keys}[row * width + part] != other[part])
      return false;
  return true;
}

bool Column::isUsed(const TensorView &view, int64_t row) const {
  bool isUnused = false;
  visitKeys(view, [&](auto keys) {
    decltype(keys) unused = {unusedRows.getView()};
    for (int64_t width = view.shape[1], which = 0; which < 2; ++which) {
      int64_t part = 0;
      while (part < width &&
             keys[row * width + part] == unused[which * width + part])
        ++part;
      isUnused |= part == width;
    }
  });
  return !isUnused;
}

int64_t Column::countUsed(const TensorView &keys, const TensorView &unused,
                          const StringTable &strings, Error &error) {
  const auto *given = static_cast<const int64_t *>(unused.data);
  if (usedRows >= 0 && isSameRow(unusedRows.getView(), 0, given, strings) &&
      isSameRow(unusedRows.getView(), 1, given + keys.shape[1], strings))
    return usedRows;
  usedRows = -1;
  if (!(keys.type == DataType::String
            ? unusedRows.copyFromHandles(
                  {unused.data, unused.shape, unused.rank, keys.type}, strings,
                  error)
            : unusedRows.copy(unused, error)))
    return -1;
  usedRows = 0;
  for (int64_t row = 0; row < keys.shape[0]; ++row)
    usedRows += isUsed(keys, row);
  return usedRows;
}

void Column::copyCountedRows(const RowChange &change, const TensorView &keys) {
  const TensorView &rows = change.rows.getView();
  int64_t bytes =
      getByteSize({nullptr, rows.shape + 1, 1, rows.type}, StringForm::Bytes);
  auto *source = static_cast<const char *>(rows.data);
  for (int64_t row : getPositions(change)) {
    if (row >= 0 && row < keys.shape[0]) {
      usedRows -= isUsed(keys, row);
      memcpy(static_cast<char *>(keys.data) + row * bytes, source, bytes);
      usedRows += isUsed(keys, row);
    }
    source += bytes;
  }
}

//===----------------------------------------------------------------------===//
// Changes
//===----------------------------------------------------------------------===//

/// Returns the size of the elements of `value` with another `length`.
static int64_t getBytes(const TensorView &value, int64_t length) {
  return length *
         getByteSize({nullptr, value.shape + 1, value.rank - 1, value.type},
                     StringForm::Bytes);
}

static int64_t countText(const TensorView &strings) {
  int64_t bytes = 0;
  for (tfimp_string text : getElements<const tfimp_string>(strings))
    bytes += text.size + 1;
  return bytes;
}

/// Makes `strings` point to copies of their text at `end`, and advances that.
static void moveText(const TensorView &strings, char *&end) {
  for (tfimp_string &text : getElements<tfimp_string>(strings)) {
    memcpy(end, text.data, text.size + 1);
    text.data = std::exchange(end, end + text.size + 1);
  }
}

/// Gives `value` the length of `change`. Rows that are added hold zeros or
/// empty strings.
static void resize(Tensor &value, const RowChange &change) {
  const TensorView &view = value.getView();
  auto *data = static_cast<char *>(view.data);
  char *begin = data + getBytes(view, view.shape[0]);
  char *end = data + getBytes(view, change.length);
  value.setLength(change.length);
  if (begin >= end)
    return;
  if (view.type == DataType::String)
    std::fill(reinterpret_cast<tfimp_string *>(begin),
              reinterpret_cast<tfimp_string *>(end), tfimp_string{"", 0});
  else
    std::fill(begin, end, 0);
}

bool Column::changeInPlace(Tensor &value, const RowChange &change) {
  const TensorView &view = value.getView(), &rows = change.rows.getView();
  int64_t bytes = getBytes(view, change.length);
  if (value.isBorrowed() || bytes > value.getBuffer().getCapacity())
    return false;
  if (view.type == DataType::String) {
    if (!room.text || bytes > room.text - static_cast<char *>(view.data) ||
        countText(rows) > room.textLimit - room.textEnd)
      return false;
    moveText(rows, room.textEnd);
  }
  if (2 * change.length > bucketCount)
    bucketCount = 0;
  if (bucketCount)
    removeKeys(view, change);
  if (usedRows >= 0 && (change.length != view.shape[0] || rows.rank != 2 ||
                        rows.shape[1] != view.shape[1]))
    usedRows = -1;
  resize(value, change);
  if (usedRows >= 0)
    copyCountedRows(change, view);
  else
    copyRows(rows, change.positions.getView(), view);
  if (bucketCount)
    addKeys(view, change);
  return true;
}

/// Returns how much to allocate for `bytes` that have grown, or may.
static int64_t addRoom(int64_t bytes) { return 2 * bytes + 1024; }

bool Column::prepareCopy(const TensorView &value, const RowChange &change,
                         Tensor &copy, Error &error) const {
  int64_t bytes = getBytes(value, change.length);
  if (value.type == DataType::String) {
    // Each string takes a NUL, also one that is added and not written.
    int64_t text = (room.text ? room.textEnd - room.text : countText(value)) +
                   countText(change.rows.getView()) +
                   bytes / sizeof(tfimp_string);
    bytes = addRoom(bytes) + addRoom(text);
  } else if (change.length > value.shape[0]) {
    bytes = addRoom(bytes);
  }
  TensorView view = value;
  view.data = copy.getBuffer().reserve(bytes, error);
  return view.data && copy.refer(view, error);
}

Column::Room Column::fillCopy(const TensorView &value, const RowChange &change,
                              Tensor &copy) {
  const TensorView &view = copy.getView();
  if (int64_t bytes = getBytes(value, std::min(value.shape[0], change.length)))
    memcpy(view.data, value.data, bytes);
  resize(copy, change);
  copyRows(change.rows.getView(), change.positions.getView(), view);
  if (view.type != DataType::String)
    return {};
  char *text =
      static_cast<char *>(view.data) + addRoom(getBytes(view, change.length));
  char *end = text;
  moveText(view, end);
  return {text, end, text + addRoom(end - text)};
}
