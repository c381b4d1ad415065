//===- BundleV1.cpp - The files of a V1 checkpoint ------------------------===//
//
// Each file is a table. Its first row lists the tensors, and each of the others
// holds a part of one, as a `TensorProto`.
//
//===----------------------------------------------------------------------===//

#include "Bundle.h"

#include "TFImport/Runtime/DataType.h"

using namespace tfimport;
using namespace tfimport::runtime;
using std::string_view;

namespace {
// The numbers of the fields in TensorFlow's messages.
enum { kDirectory = 1, kPart };
enum { kDirectoryEntry = 1 };
enum { kEntryName = 1, kEntryShape, kEntryType };
enum { kPartName = 1, kPartSlice, kPartTensor };
enum {
  kFloats = 5,
  kDoubles,
  kInts,
  kStrings,
  kComplexFloats,
  kLongs,
  kBools,
  kComplexDoubles,
  kHalves,
  kUnsignedInts = 16,
  kUnsignedLongs
};
} // namespace

/// Adds the elements in one field of a `TensorProto`, which packs its lists.
static bool addElements(const Field &field, const Piece &piece,
                        Encoder &elements) {
  auto add = [&](const auto &value) {
    elements.addBytes(string_view(reinterpret_cast<const char *>(&value),
                                  piece.getElementBytes()));
  };
  bool isString = piece.dtype == TFIMP_STRING;
  switch (field.number) {
  case kStrings:
    if (isString)
      add(tfimp_string{field.bytes.data(), field.bytes.size()});
    return isString;
  case kFloats:
  case kDoubles:
  case kComplexFloats:
  case kComplexDoubles:
    elements.addBytes(field.bytes);
    return !isString;
  case kInts:
  case kLongs:
  case kBools:
  case kHalves:
  case kUnsignedInts:
  case kUnsignedLongs: {
    Decoder numbers{field.bytes, piece.getElementBytes() <= sizeof(uint64_t)};
    while (numbers.isValid && !numbers.rest.empty())
      add(numbers.takeVarint());
    return numbers.isValid;
  }
  default:
    return true;
  }
}

static bool readElements(string_view tensor, Piece &piece, Pool &pool,
                         Error &error) {
  Encoder elements(error);
  if (!dataTypeFromNumber(piece.dtype) ||
      !forEachField(tensor, [&](const Field &field) {
        return addElements(field, piece, elements);
      }))
    return false;
  piece.data = pool.copy(elements.get()).data();
  return piece.data && elements.get().size() ==
                           piece.countElements() * piece.getElementBytes();
}

bool Bundle::readV1Rows(std::span<const Row> rows) {
  Array<Piece> declared;
  auto declare = [&](string_view entry) {
    Piece piece = {findField(entry, kEntryName).bytes,
                   int32_t(findField(entry, kEntryType).integer)};
    return piece.readShape(findField(entry, kEntryShape).bytes, pool, error) &&
           append(declared, piece, error);
  };
  if (rows.empty() ||
      !forEachNested(findField(rows.front().value, kDirectory).bytes,
                     kDirectoryEntry, declare))
    return false;
  std::ranges::sort(declared, {}, &Piece::key);

  for (const Row &row : rows.subspan(1)) {
    string_view part = findField(row.value, kPart).bytes;
    std::span<const Piece> found = findPieces(
        {declared.begin(), declared.end()}, findField(part, kPartName).bytes);
    if (found.empty())
      return false;
    Piece piece = found.front();
    if (!piece.readSlice(findField(part, kPartSlice).bytes, pool, error) ||
        !piece.isValid() ||
        !readElements(findField(part, kPartTensor).bytes, piece, pool, error) ||
        !append(pieces, piece, error))
      return false;
  }
  return true;
}

bool Bundle::readV1File(const Path &path) {
  Buffer *buffer = pool.addBuffer();
  string_view table;
  Array<Row> rows;
  if (buffer && readFile(path, *buffer, table, error) &&
      readTable(table, rows, pool, error) &&
      readV1Rows({rows.begin(), rows.end()}))
    return true;
  return error.getStatus() == TFIMP_OK &&
         error.set(TFIMP_FILE_ERROR,
                   "'%s' is corrupt, or not a V1 checkpoint; a V2 checkpoint "
                   "is named by its prefix",
                   path.text);
}

/// Whether `text` is like "-00001-of-00002". A sharded saver returns its prefix
/// with question marks for the first number.
static bool isShardSuffix(string_view text) {
  return std::ranges::equal(
      text, string_view("-#####-of-#####"), [](char c, char expected) {
        return expected == '#' ? (c >= '0' && c <= '9') || c == '?'
                               : c == expected;
      });
}

bool Bundle::readV1() {
  if (system::getFileKind(prefix) == system::FileKind::Regular) {
    if (!readV1File(Path("%s", prefix)))
      return false;
  } else {
    string_view name = prefix;
    if (size_t marks = name.rfind("-?????");
        marks != name.npos && isShardSuffix(name.substr(marks)))
      name = name.substr(0, marks);
    size_t folderSize = getFolderSize(name);
    Path folder("%.*s", int(folderSize), prefix);
    name.remove_prefix(folderSize);
    bool isRead = true;
    auto readShard = [&](const char *file) {
      if (string_view own = file;
          own.starts_with(name) && isShardSuffix(own.substr(name.size())))
        isRead = readV1File(Path("%s%s", folder.text, file));
      return isRead;
    };
    system::listFolder(
        folderSize ? folder.text : ".",
        [](void *closure, const char *file) {
          return (*static_cast<decltype(readShard) *>(closure))(file);
        },
        &readShard);
    if (!isRead)
      return false;
    if (pieces.size() == 0)
      return readIndex();
  }
  std::ranges::sort(pieces, {}, &Piece::key);
  return true;
}
