//===- Column.h - Changes and searches the rows of a value ------*- C++ -*-===//

#ifndef TFIMPORT_LIB_RUNTIME_HOSTED_COLUMN_H
#define TFIMPORT_LIB_RUNTIME_HOSTED_COLUMN_H

#include "Tensor.h"

#include <span>

namespace tfimport::runtime {

/// What `tfimpWriteRows` stages. The strings of `rows` are bytes.
struct RowChange {
  int64_t length;
  Tensor positions, rows;
};

/// What is known of one value of a variable, so that a change or a search of a
/// few rows need not go over all the others.
class Column {
public:
  /// Where a value of strings has room. Its buffer holds the elements, room for
  /// more, their text, and room for more of that.
  struct Room {
    char *text, *textEnd, *textLimit;
  };

  /// Starts on another value.
  void reset(Room newRoom = {}) {
    bucketCount = 0;
    usedRows = -1;
    room = newRoom;
  }

  void release() {
    index.release();
    unusedRows.release();
  }

  /// Applies `change` to `value`, if that has room. Returns whether it has.
  bool changeInPlace(Tensor &value, const RowChange &change);

  /// Gives `copy` the memory for `change` applied to `value`, and room to grow.
  bool prepareCopy(const TensorView &value, const RowChange &change,
                   Tensor &copy, Error &error) const;
  /// Fills what `prepareCopy` has prepared.
  static Room fillCopy(const TensorView &value, const RowChange &change,
                       Tensor &copy);

  /// Sets `positions` to the last one of each of `wanted` among `keys`, or to
  /// `kNoKey`. If they are strings, `wanted` has handles of `strings`.
  bool find(const TensorView &keys, std::span<const int64_t> wanted,
            const StringTable &strings, int64_t *positions, Error &error);

  /// Returns how many rows of the matrix `keys` are neither of the two rows of
  /// `unused`, or -1 if memory is short. `unused` is as `isSameRow` takes it.
  int64_t countUsed(const TensorView &keys, const TensorView &unused,
                    const StringTable &strings, Error &error);

private:
  bool isUsed(const TensorView &keys, int64_t row) const;
  /// Like `copyRows`, and keeps `usedRows` right.
  void copyCountedRows(const RowChange &change, const TensorView &keys);
  std::span<int32_t> getBuckets() const {
    return {static_cast<int32_t *>(index.getData()), size_t(bucketCount)};
  }
  void removeKeys(const TensorView &keys, const RowChange &change);
  void addKeys(const TensorView &keys, const RowChange &change);

  /// As in KeyIndex.h. There are no buckets until a search needs them.
  Buffer index;
  int64_t bucketCount = 0;
  Room room = {};
  /// What `countUsed` has found, or -1, and the keys that it was given.
  int64_t usedRows = -1;
  Tensor unusedRows;
};

/// Tells whether a row of the matrix `keys` of a variable equals `other`, which
/// has numbers or the handles of `strings`.
bool isSameRow(const TensorView &keys, int64_t row, const int64_t *other,
               const StringTable &strings);

} // namespace tfimport::runtime

#endif // TFIMPORT_LIB_RUNTIME_HOSTED_COLUMN_H
