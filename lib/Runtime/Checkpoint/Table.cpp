//===- Table.cpp - Uncompressed LevelDB tables ----------------------------===//
//
// A table is a run of blocks and a footer, which locates a block that lists the
// others. A block is its entries, the offsets of those whose keys share nothing
// with the one before, their number, a compression code and a checksum.
//
//===----------------------------------------------------------------------===//

#include "Table.h"

#include "TFImport/Runtime/Checksum.h"

using namespace tfimport;
using namespace tfimport::runtime;
using std::string_view;

static constexpr string_view kMagic = "\x57\xfb\x80\x8b\x24\x75\x47\xdb";
static constexpr size_t kFooterBytes = 48;
static constexpr string_view kUncompressed("\0", 1);

//===----------------------------------------------------------------------===//
// Writing
//===----------------------------------------------------------------------===//

/// Writes a block, and adds to `handle` where it is.
static void writeBlock(std::span<const Row> rows, PendingFile &file,
                       Encoder &handle, Error &error) {
  Encoder block(error), starts(error);
  starts.addFixed32(0);
  for (auto [key, value] : rows) {
    if (!block.get().empty())
      starts.addFixed32(block.get().size());
    for (size_t size : {size_t(0), key.size(), value.size()})
      block.addVarint(size);
    block.addBytes(key);
    block.addBytes(value);
  }
  block.addBytes(starts.get());
  block.addFixed32(starts.get().size() / sizeof(uint32_t));
  handle.addVarint(file.getSize());
  handle.addVarint(block.get().size());
  block.addBytes(kUncompressed);
  block.addFixed32(Checksum().add(block.get()).getMasked());
  file.write(block.get());
}

bool runtime::writeTable(std::span<const Row> rows, PendingFile &file,
                         Error &error) {
  Encoder handle(error), footer(error);
  writeBlock(rows, file, handle, error);
  // The block of metadata is empty.
  writeBlock({}, file, footer, error);
  Row directory = {rows.empty() ? "" : rows.back().key, handle.get()};
  writeBlock({&directory, 1}, file, footer, error);
  char padded[kFooterBytes - kMagic.size()] = {};
  footer.get().copy(padded, sizeof padded);
  file.write({padded, sizeof padded});
  file.write(kMagic);
  return error.getStatus() == TFIMP_OK && file.finish();
}

//===----------------------------------------------------------------------===//
// Reading
//===----------------------------------------------------------------------===//

/// Adds the rows of the block that the front of `handle` locates.
static bool readBlock(string_view table, Decoder handle, Array<Row> &rows,
                      Pool &pool, Error &error) {
  Decoder file{table};
  file.takeBytes(handle.takeVarint());
  string_view block = file.takeBytes(handle.takeVarint());
  if (file.takeBytes(1) != kUncompressed || block.size() < sizeof(uint32_t) ||
      file.takeFixed32() !=
          Checksum().add(block).add(kUncompressed).getMasked())
    return false;
  uint64_t starts =
      Decoder{block.substr(block.size() - sizeof(uint32_t))}.takeFixed32();
  uint64_t trailerBytes = (starts + 1) * sizeof(uint32_t);
  if (trailerBytes > block.size())
    return false;

  string_view key;
  for (Decoder entries{block.substr(0, block.size() - trailerBytes)};
       !entries.rest.empty();) {
    uint64_t shared = entries.takeVarint(), added = entries.takeVarint();
    uint64_t valueSize = entries.takeVarint();
    string_view suffix = entries.takeBytes(added);
    string_view value = entries.takeBytes(valueSize);
    if (!entries.isValid || shared > key.size())
      return false;
    key = shared ? pool.copy(key.substr(0, shared), suffix) : suffix;
    if (error.getStatus() != TFIMP_OK || !append(rows, {key, value}, error))
      return false;
  }
  return true;
}

bool runtime::readTable(string_view table, Array<Row> &rows, Pool &pool,
                        Error &error) {
  if (table.size() < kFooterBytes || !table.ends_with(kMagic))
    return false;
  // The handle of the metadata comes first.
  Decoder footer{table.substr(table.size() - kFooterBytes)};
  footer.takeVarint();
  footer.takeVarint();
  Array<Row> directory;
  return readBlock(table, footer, directory, pool, error) &&
         std::ranges::all_of(directory, [&](const Row &block) {
           return readBlock(table, {block.value}, rows, pool, error);
         });
}
