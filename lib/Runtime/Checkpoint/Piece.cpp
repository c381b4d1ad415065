//===- Piece.cpp - A tensor of a checkpoint, or a part of one -------------===//

#include "Piece.h"

#include "TFImport/Runtime/DataType.h"

#include <bit>

using namespace tfimport;
using namespace tfimport::runtime;
using std::string_view;

namespace {
// The numbers of the fields in TensorFlow's messages.
enum { kShapeDim = 2 };
enum { kDimSize = 1 };
enum { kSliceExtent = 1 };
enum { kExtentStart = 1, kExtentLength };
} // namespace

/// No disk holds more, and the size of so many in bytes cannot overflow.
static constexpr int64_t kMaxElements = int64_t(1) << 56;
/// TensorFlow's limit.
static constexpr size_t kMaxRank = 254;

bool Piece::isValid() const {
  if (shape.size() > kMaxRank ||
      (!slice.empty() && slice.size() != shape.size()))
    return false;
  int64_t count = 1;
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    int64_t whole = shape[axis];
    if (whole < 0 || getStart(axis) < 0 ||
        getLength(axis) > whole - getStart(axis) ||
        __builtin_mul_overflow(count, std::max<int64_t>(whole, 1), &count))
      return false;
  }
  return count <= kMaxElements;
}

int64_t Piece::countElements() const { return countCommon(*this, *this); }

int64_t Piece::getElementBytes() const {
  return dtype == TFIMP_STRING ? sizeof(tfimp_string)
                               : getInfo(DataType(dtype)).bytes;
}

bool Piece::isLike(const Piece &other) const {
  return dtype == other.dtype && std::ranges::equal(shape, other.shape);
}

//===----------------------------------------------------------------------===//
// Shapes and slices in files
//===----------------------------------------------------------------------===//

bool Piece::readShape(string_view message, Pool &pool, Error &error) {
  Array<int64_t> sizes;
  bool isRead = forEachNested(message, kShapeDim, [&](string_view dim) {
    return append(sizes, int64_t(findField(dim, kDimSize).integer), error);
  });
  shape = pool.copy(sizes);
  return isRead && error.getStatus() == TFIMP_OK;
}

bool Piece::readSlice(string_view message, Pool &pool, Error &error) {
  Array<Extent> extents;
  bool isRead = forEachNested(message, kSliceExtent, [&](string_view extent) {
    Field length = findField(extent, kExtentLength);
    return append(extents,
                  {int64_t(findField(extent, kExtentStart).integer),
                   length.number ? int64_t(length.integer) : -1},
                  error);
  });
  slice = pool.copy(extents);
  return isRead && error.getStatus() == TFIMP_OK;
}

bool Piece::parseSlice(const char *text, Pool &pool, Error &error) {
  auto takeNumber = [&] {
    char *end;
    int64_t number = strtoll(text, &end, 10);
    text = *end ? end + 1 : end;
    return number;
  };
  Array<int64_t> sizes;
  while (strchr(text, ' '))
    if (!append(sizes, takeNumber(), error))
      return false;
  Array<Extent> extents;
  while (*text) {
    Extent extent;
    if (*text == '-')
      text += text[1] ? 2 : 1;
    else
      extent = {takeNumber(), takeNumber()};
    if (!append(extents, extent, error))
      return false;
  }
  shape = pool.copy(sizes);
  slice = pool.copy(extents);
  return error.getStatus() == TFIMP_OK && isValid();
}

void Piece::writeShape(Encoder &message, Error &error) const {
  for (int64_t whole : shape) {
    Encoder dim(error);
    dim.addField(kDimSize, whole);
    message.addField(kShapeDim, dim.get());
  }
}

void Piece::writeSlice(Encoder &message, Error &error) const {
  for (auto [start, length] : slice) {
    Encoder extent(error);
    if (length >= 0) {
      extent.addField(kExtentStart, start);
      extent.addField(kExtentLength, length);
    }
    message.addField(kSliceExtent, extent.get());
  }
}

/// Adds `value` in TensorFlow's order-preserving code: big-endian, with its
/// length in unary over its leading bits.
static void addOrdered(Encoder &bytes, int64_t value) {
  int length = std::bit_width(uint64_t(value < 0 ? ~value : value)) / 7 + 1;
  __int128 code = value ^ (((__int128(1) << length) - 1) << 7 * length);
  for (int byte = length - 1; byte >= 0; --byte)
    bytes.addByte(char(code >> 8 * byte));
}

void Piece::writeSliceKey(Encoder &bytes) const {
  bytes.addByte(0);
  for (char c : key) {
    bytes.addByte(c);
    if (c == '\0' || c == '\xff')
      bytes.addByte(~c);
  }
  bytes.addBytes({"\0\1", 2});
  // The rank, as a count of bytes and then those.
  bytes.addByte(!slice.empty());
  if (!slice.empty())
    bytes.addByte(slice.size());
  for (auto [start, length] : slice) {
    addOrdered(bytes, start);
    addOrdered(bytes, length);
  }
}

//===----------------------------------------------------------------------===//
// Overlaps
//===----------------------------------------------------------------------===//

static Extent intersect(const Piece &a, const Piece &b, size_t axis) {
  int64_t start = std::max(a.getStart(axis), b.getStart(axis));
  int64_t end = std::min(a.getStart(axis) + a.getLength(axis),
                         b.getStart(axis) + b.getLength(axis));
  return {start, std::max<int64_t>(end - start, 0)};
}

int64_t runtime::countCommon(const Piece &a, const Piece &b) {
  int64_t count = 1;
  for (size_t axis = 0; axis < a.shape.size(); ++axis)
    count *= intersect(a, b, axis).length;
  return count;
}

void runtime::copyCommon(const Piece &source, const Piece &target,
                         void *elements) {
  size_t rank = source.shape.size();
  int64_t count = countCommon(source, target);
  int64_t rowLength = rank ? intersect(source, target, rank - 1).length : 1;
  int64_t width = source.getElementBytes();

  // Returns where the common element `index` is in the data of `piece`.
  auto locate = [&](const Piece &piece, int64_t index) {
    int64_t position = 0, stride = width;
    for (size_t axis = rank; axis-- > 0;) {
      auto [start, length] = intersect(source, target, axis);
      position += (start + index % length - piece.getStart(axis)) * stride;
      index /= length;
      stride *= piece.getLength(axis);
    }
    return position;
  };
  for (int64_t index = 0; index < count; index += rowLength)
    memcpy(static_cast<char *>(elements) + locate(target, index),
           static_cast<const char *>(source.data) + locate(source, index),
           rowLength * width);
}
