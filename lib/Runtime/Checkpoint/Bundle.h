//===- Bundle.h - The files of a checkpoint ---------------------*- C++ -*-===//
//
// The functions return false, with the reason in the error, if they fail.
//
//===----------------------------------------------------------------------===//

#ifndef TFIMPORT_LIB_RUNTIME_CHECKPOINT_BUNDLE_H
#define TFIMPORT_LIB_RUNTIME_CHECKPOINT_BUNDLE_H

#include "Piece.h"
#include "Table.h"

namespace tfimport::runtime {

/// Returns the pieces of the tensor `key` among `pieces`, which are sorted.
std::span<const Piece> findPieces(std::span<const Piece> pieces,
                                  std::string_view key);

/// The checkpoint that has a prefix. It is empty until it has been read.
class Bundle {
public:
  Bundle(const char *prefix, Error &error)
      : prefix(prefix), error(error), pool(error) {}

  bool hasIndex() const;
  /// Reads the index of a V2 checkpoint.
  bool readIndex();
  /// Reads a V1 checkpoint whole. Without one, it fails as `readIndex` does.
  bool readV1();

  /// Sorted by key.
  std::span<const Piece> getPieces() const {
    return {pieces.begin(), pieces.end()};
  }
  std::span<const Piece> find(std::string_view key) const {
    return findPieces(getPieces(), key);
  }

  /// Whether the release 969a4c9 wrote it, whose keys are the names of the
  /// model's variables whatever the graph's saver says.
  bool isKeyedByNames() const { return statesZeroOffset; }

  /// Brings the elements of `piece` into `memory`, if they are in a file.
  bool load(Piece &piece, Pool &memory) const;

  /// Makes a V2 checkpoint of `contents`, which are sorted and may be in this
  /// one's files. At every moment, the files of the prefix are either the whole
  /// earlier checkpoint or the whole new one.
  bool replace(std::span<Piece> contents) const;

private:
  Path getIndexPath() const;
  Path getDataPath(int64_t shard, int64_t count) const;

  bool readRows(std::span<const Row> rows);
  bool readEntry(std::string_view message, Piece &piece);
  bool readV1File(const Path &path);
  bool readV1Rows(std::span<const Row> rows);

  const char *prefix;
  Error &error;
  Pool pool;
  Array<Piece> pieces;
  int64_t shardCount = 0;
  /// TensorFlow leaves out the fields that are zero.
  bool statesZeroOffset = false;
};

} // namespace tfimport::runtime

#endif // TFIMPORT_LIB_RUNTIME_CHECKPOINT_BUNDLE_H
