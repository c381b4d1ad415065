//===- Bundle.cpp - The files of a V2 checkpoint --------------------------===//
//
// The index says where each tensor is, or lists its slices, which have entries
// of their own. A data file holds tensors one after another. One of strings is
// their lengths, a checksum of those, and their bytes.
//
//===----------------------------------------------------------------------===//

#include "Bundle.h"

#include "TFImport/Runtime/Checksum.h"

#include <cinttypes>

using namespace tfimport;
using namespace tfimport::runtime;
using std::string_view;

namespace {
// The numbers of the fields in TensorFlow's messages.
enum { kHeaderShards = 1, kHeaderIsBigEndian, kHeaderVersion };
enum { kVersionProducer = 1 };
enum { kType = 1, kShape, kShard, kOffset, kSize, kChecksum, kSlices };
} // namespace

std::span<const Piece> runtime::findPieces(std::span<const Piece> pieces,
                                           string_view key) {
  return std::ranges::equal_range(pieces, key, {}, &Piece::key);
}

Path Bundle::getIndexPath() const { return Path("%s.index", prefix); }

Path Bundle::getDataPath(int64_t shard, int64_t count) const {
  return Path("%s.data-%05" PRId64 "-of-%05" PRId64, prefix, shard, count);
}

//===----------------------------------------------------------------------===//
// Reading the index
//===----------------------------------------------------------------------===//

bool Bundle::hasIndex() const {
  return system::getFileKind(getIndexPath().text) != system::FileKind::Missing;
}

/// Reads where the elements of `piece` are.
bool Bundle::readEntry(string_view message, Piece &piece) {
  Field offset = findField(message, kOffset);
  statesZeroOffset |= offset.number && offset.integer == 0;
  piece.offset = offset.integer;
  piece.shard = findField(message, kShard).integer;
  piece.size = findField(message, kSize).integer;
  piece.checksum = findField(message, kChecksum).integer;
  return piece.isValid() && piece.shard >= 0 && piece.offset >= 0 &&
         piece.size >= 0 && piece.size <= INT64_MAX - piece.offset &&
         append(pieces, piece, error);
}

bool Bundle::readRows(std::span<const Row> rows) {
  if (rows.empty() || !rows.front().key.empty() ||
      !std::ranges::is_sorted(rows, {}, &Row::key) ||
      findField(rows.front().value, kHeaderIsBigEndian).integer)
    return false;
  shardCount = int32_t(findField(rows.front().value, kHeaderShards).integer);
  for (auto [key, message] : rows.subspan(1)) {
    // The keys of slices start so.
    if (key.starts_with('\0'))
      continue;
    Piece piece = {key, int32_t(findField(message, kType).integer)};
    auto readSlice = [&](string_view slice) {
      if (!piece.readSlice(slice, pool, error))
        return false;
      Encoder sliceKey(error);
      piece.writeSliceKey(sliceKey);
      auto own = std::ranges::equal_range(rows, sliceKey.get(), {}, &Row::key);
      return !own.empty() && readEntry(own.front().value, piece);
    };
    if (!piece.readShape(findField(message, kShape).bytes, pool, error) ||
        !forEachNested(message, kSlices, readSlice) ||
        (!findField(message, kSlices).number && !readEntry(message, piece)))
      return false;
  }
  return true;
}

bool Bundle::readIndex() {
  Path path = getIndexPath();
  string_view table;
  Array<Row> rows;
  Buffer *buffer = pool.addBuffer();
  if (buffer && readFile(path, *buffer, table, error) &&
      readTable(table, rows, pool, error) &&
      readRows({rows.begin(), rows.end()}))
    return true;
  return error.getStatus() == TFIMP_OK &&
         error.set(TFIMP_FILE_ERROR,
                   "'%s' is corrupt, or not the index of a little-endian V2 "
                   "checkpoint",
                   path.text);
}

//===----------------------------------------------------------------------===//
// Reading tensors
//===----------------------------------------------------------------------===//

/// Points `strings` into `stored`, and returns false if that does not add up.
static bool splitStrings(string_view stored, std::span<tfimp_string> strings,
                         Checksum &checksum) {
  Decoder decoder{stored};
  for (tfimp_string &text : strings)
    checksum.addLength(text.size = decoder.takeVarint());
  checksum.add(decoder.rest);
  decoder.takeFixed32();
  for (tfimp_string &text : strings)
    text.data = decoder.takeBytes(text.size).data();
  return decoder.isValid;
}

bool Bundle::load(Piece &piece, Pool &memory) const {
  if (piece.shard < 0)
    return true;
  Path path = getDataPath(piece.shard, shardCount);
  Buffer *buffer = memory.addBuffer();
  string_view stored;
  if (!buffer ||
      !readFile(path, *buffer, stored, error, piece.offset, piece.size))
    return false;
  int64_t count = piece.countElements();
  Checksum checksum;
  bool isIntact = false;
  if (piece.dtype != TFIMP_STRING) {
    piece.data = stored.data();
    checksum.add(stored);
    isIntact = count * piece.getElementBytes() == piece.size;
  } else if (count <= piece.size) {
    auto *strings = memory.allocate<tfimp_string>(count);
    if (!strings)
      return false;
    piece.data = strings;
    isIntact = splitStrings(stored, {strings, size_t(count)}, checksum);
  }
  piece.shard = -1;
  return (isIntact && checksum.getMasked() == piece.checksum) ||
         error.set(TFIMP_FILE_ERROR,
                   "'%s' is corrupt: the checksum does not match", path.text);
}

//===----------------------------------------------------------------------===//
// Writing
//===----------------------------------------------------------------------===//

/// Writes the data of `piece`, and returns its checksum.
static uint32_t writeElements(const Piece &piece, PendingFile &file,
                              Error &error) {
  Checksum checksum;
  auto write = [&](string_view bytes) {
    file.write(bytes);
    checksum.add(bytes);
  };
  size_t count = piece.countElements();
  if (piece.dtype != TFIMP_STRING) {
    write(string_view(static_cast<const char *>(piece.data),
                      count * piece.getElementBytes()));
    return checksum.getMasked();
  }
  std::span strings(static_cast<const tfimp_string *>(piece.data), count);
  Encoder lengths(error), guard(error);
  for (tfimp_string text : strings) {
    lengths.addVarint(text.size);
    checksum.addLength(text.size);
  }
  file.write(lengths.get());
  guard.addFixed32(checksum.getMasked());
  write(guard.get());
  for (tfimp_string text : strings)
    write({text.data, text.size});
  return checksum.getMasked();
}

static void describeTensor(const Piece &piece, Encoder &entry, Error &error) {
  Encoder shape(error);
  piece.writeShape(shape, error);
  entry.addField(kType, piece.dtype);
  entry.addField(kShape, shape.get());
}

/// Returns the row that says where the elements of `piece` are.
static Row describePiece(Piece piece, Pool &pool, Error &error) {
  Encoder key(error), entry(error);
  if (piece.slice.empty())
    key.addBytes(piece.key);
  else
    piece.writeSliceKey(key);
  Array<int64_t> sizes;
  for (size_t axis = 0; axis < piece.shape.size(); ++axis)
    if (!append(sizes, piece.getLength(axis), error))
      return {};
  piece.shape = {sizes.begin(), sizes.end()};
  describeTensor(piece, entry, error);
  if (piece.offset != 0)
    entry.addField(kOffset, piece.offset);
  entry.addField(kSize, piece.size);
  entry.addTag(kChecksum, WireType::Fixed32);
  entry.addFixed32(piece.checksum);
  return {pool.copy(key.get()), pool.copy(entry.get())};
}

/// Returns the row that lists the slices of one tensor.
static Row describeSlices(std::span<const Piece> slices, Pool &pool,
                          Error &error) {
  Encoder entry(error);
  describeTensor(slices.front(), entry, error);
  for (const Piece &piece : slices) {
    Encoder slice(error);
    piece.writeSlice(slice, error);
    entry.addField(kSlices, slice.get());
  }
  return {slices.front().key, pool.copy(entry.get())};
}

static bool writeIndex(std::span<const Piece> pieces, int64_t shardCount,
                       PendingFile &file, Error &error) {
  Encoder header(error), version(error);
  version.addField(kVersionProducer, 1);
  header.addField(kHeaderShards, shardCount);
  header.addField(kHeaderVersion, version.get());
  Pool pool(error);
  Array<Row> rows;
  if (!append(rows, {"", header.get()}, error))
    return false;
  for (const Piece &piece : pieces) {
    std::span<const Piece> all = findPieces(pieces, piece.key);
    if (!piece.slice.empty() && &piece == &all.front() &&
        !append(rows, describeSlices(all, pool, error), error))
      return false;
    if (!append(rows, describePiece(piece, pool, error), error))
      return false;
  }
  std::ranges::sort(rows, {}, &Row::key);
  return writeTable({rows.begin(), rows.end()}, file, error);
}

bool Bundle::replace(std::span<Piece> contents) const {
  PendingFile data(getDataPath(0, 1), error);
  for (Piece &piece : contents) {
    int64_t offset = data.getSize();
    if (piece.shard < 0)
      piece.checksum = writeElements(piece, data, error);
    else if (!data.writeFrom(getDataPath(piece.shard, shardCount), piece.offset,
                             piece.size))
      return error.append(" (keeping '%.*s')", int(piece.key.size()),
                          piece.key.data());
    piece.offset = offset;
    piece.size = data.getSize() - offset;
  }
  PendingFile index(getIndexPath(), error);
  if (!data.finish() || !writeIndex(contents, 1, index, error))
    return false;

  // Two files cannot be replaced at once. But the index decides the name of the
  // data, by its count of shards; so while the usual name is changing hands,
  // an index of two shards points to the new data under another.
  int64_t oldShards = shardCount;
  if (oldShards == 1) {
    oldShards = 2;
    PendingFile interim(getIndexPath(), error);
    if (!writeIndex(contents, oldShards, interim, error) ||
        !data.duplicateAs(getDataPath(0, oldShards)) || !interim.publish())
      return false;
  }
  if (!data.publish() || !index.publish())
    return false;
  for (int64_t shard = 0; shard < oldShards; ++shard)
    if (!system::removeFile(getDataPath(shard, oldShards).text))
      break;
  return true;
}
