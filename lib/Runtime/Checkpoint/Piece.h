//===- Piece.h - A tensor of a checkpoint, or a part of one -----*- C++ -*-===//

#ifndef TFIMPORT_LIB_RUNTIME_CHECKPOINT_PIECE_H
#define TFIMPORT_LIB_RUNTIME_CHECKPOINT_PIECE_H

#include "Pool.h"
#include "Wire.h"

namespace tfimport::runtime {

/// A range along one axis. A `length` of -1 is the whole axis.
struct Extent {
  int64_t start = 0, length = -1;
};

struct Piece {
  int64_t getStart(size_t axis) const {
    return slice.empty() ? 0 : slice[axis].start;
  }
  int64_t getLength(size_t axis) const {
    return slice.empty() || slice[axis].length < 0 ? shape[axis]
                                                   : slice[axis].length;
  }
  /// Whether the slice lies inside the shape, and the sizes cannot overflow.
  bool isValid() const;
  int64_t countElements() const;
  /// The room that an element takes in `data`.
  int64_t getElementBytes() const;
  /// Whether `other` is a part of a tensor of the same type and shape.
  bool isLike(const Piece &other) const;

  /// These read TensorFlow's `TensorShapeProto` and `TensorSliceProto`, and a
  /// saver's notation for both, such as "10 4 0,5:-". They return false if that
  /// is malformed.
  bool readShape(std::string_view message, Pool &pool, Error &error);
  bool readSlice(std::string_view message, Pool &pool, Error &error);
  bool parseSlice(const char *text, Pool &pool, Error &error);

  void writeShape(Encoder &message, Error &error) const;
  void writeSlice(Encoder &message, Error &error) const;
  /// Writes the key under which a V2 index lists this slice.
  void writeSliceKey(Encoder &bytes) const;

  std::string_view key;
  int32_t dtype = 0;
  /// That of the whole tensor.
  std::span<const int64_t> shape;
  /// Empty if the piece is the whole tensor.
  std::span<const Extent> slice;

  /// The elements, with each string as a `tfimp_string`, unless they are in the
  /// data file `shard`.
  const void *data = nullptr;
  int64_t shard = -1, offset = 0, size = 0;
  uint32_t checksum = 0;
};

/// Returns how many elements two pieces of one tensor have in common.
int64_t countCommon(const Piece &a, const Piece &b);

/// Copies those elements from the data of `source` to `elements`, which are
/// laid out as `target`.
void copyCommon(const Piece &source, const Piece &target, void *elements);

} // namespace tfimport::runtime

#endif // TFIMPORT_LIB_RUNTIME_CHECKPOINT_PIECE_H
