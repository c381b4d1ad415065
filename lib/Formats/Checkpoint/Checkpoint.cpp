//===- Checkpoint.cpp - What the two checkpoint formats share -------------===//

#include "Checkpoints.h"
#include "Files.h"

#include "llvm/Support/DataExtractor.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Regex.h"

#include <leveldb/env.h>
#include <leveldb/options.h>
#include <leveldb/table.h>

using namespace llvm;
using namespace tfimport;

namespace {
struct FileInMemory : leveldb::RandomAccessFile {
  explicit FileInMemory(StringRef contents) : contents(contents) {}

  leveldb::Status Read(uint64_t offset, size_t size, leveldb::Slice *result,
                       char *) const override {
    StringRef part = contents.substr(offset, size);
    *result = {part.data(), part.size()};
    return leveldb::Status::OK();
  }

  StringRef contents;
};
} // namespace

bool tfimport::isTable(StringRef contents) {
  return contents.ends_with("\x57\xfb\x80\x8b\x24\x75\x47\xdb");
}

/// LevelDB allocates for a block before it checks where that is, and the
/// footer, which gives the first two, has no checksum.
static bool isFooterPlausible(StringRef contents) {
  constexpr size_t footerSize = 48;
  DataExtractor footer(contents.take_back(footerSize), /*IsLittleEndian=*/true,
                       /*AddressSize=*/0);
  uint64_t position = 0;
  // An offset and a size for each block.
  for (int i = 0; i < 4; ++i)
    if (footer.getULEB128(&position) > contents.size())
      return false;
  return true;
}

Error tfimport::readTable(StringRef path,
                          function_ref<bool(StringRef, StringRef)> visit) {
  Expected<Bytes> contents = readFile(path);
  if (!contents)
    return contents.takeError();
  auto corrupt = [&](const std::string &reason) {
    return makeError("'{0}' is truncated, corrupt or no checkpoint ({1})", path,
                     reason);
  };
  if (!isTable(contents->data) || !isFooterPlausible(contents->data))
    return corrupt("it does not end as a table does");
  FileInMemory file(contents->data);
  leveldb::Options options;
  options.paranoid_checks = true;
  leveldb::Table *opened = nullptr;
  leveldb::Status status =
      leveldb::Table::Open(options, &file, contents->data.size(), &opened);
  std::unique_ptr<leveldb::Table> table(opened);
  if (!status.ok())
    return corrupt(status.ToString());

  leveldb::ReadOptions readOptions;
  readOptions.verify_checksums = true;
  std::unique_ptr<leveldb::Iterator> entry(table->NewIterator(readOptions));
  for (entry->SeekToFirst(); entry->Valid(); entry->Next())
    if (!visit({entry->key().data(), entry->key().size()},
               {entry->value().data(), entry->value().size()}))
      return corrupt("an entry cannot be read");
  if (!entry->status().ok())
    return corrupt(entry->status().ToString());
  return Error::success();
}

Slice tfimport::convert(const proto::Slice &slice) {
  Slice result;
  for (const proto::Slice::Extent &extent : slice.extent())
    result.push_back(
        {extent.start(), extent.has_length() ? extent.length() : -1});
  return result;
}

/// A sharded V1 saver gives its prefix as a pattern.
static std::string dropShardPattern(StringRef prefix) {
  return Regex(R"(-\?{5}-of-[0-9]{5}$)").sub("", prefix);
}

static std::vector<std::string> findV1Shards(StringRef given) {
  std::string prefix = dropShardPattern(given);
  Regex pattern("^" + Regex::escape(sys::path::filename(prefix)) +
                "-[0-9]{5}-of-[0-9]{5}$");
  std::vector<std::string> shards;
  std::error_code error;
  for (sys::fs::directory_iterator file(getFolderOf(prefix), error), end;
       !error && file != end; file.increment(error))
    if (pattern.match(sys::path::filename(file->path())))
      shards.push_back(file->path());
  sort(shards);
  return shards;
}

bool Checkpoint::exists(StringRef prefix) {
  return !prefix.empty() &&
         (sys::fs::exists(prefix + ".index") ||
          sys::fs::is_regular_file(prefix) || !findV1Shards(prefix).empty());
}

Expected<std::unique_ptr<Checkpoint>> Checkpoint::open(StringRef path) {
  std::string prefix =
      Regex(R"(\.(index|meta|data-[0-9]+-of-[0-9]+)$)").sub("", path);
  if (!sys::fs::exists(prefix + ".index") && sys::fs::is_directory(prefix))
    if (Error error = findLatestCheckpoint(prefix).moveInto(prefix))
      return error;
  if (sys::fs::exists(prefix + ".index"))
    return openV2(prefix);
  if (sys::fs::is_regular_file(prefix))
    return openV1(prefix, prefix);
  std::vector<std::string> shards = findV1Shards(prefix);
  if (shards.empty())
    return makeError("cannot find the checkpoint: neither '{0}.index' nor "
                     "'{0}' exists",
                     prefix);
  return openV1(dropShardPattern(prefix), shards);
}

Expected<Tensor> Checkpoint::read(StringRef key, StringRef slice) {
  if (!contains(key))
    return makeError("the checkpoint has no variable '{0}'", key);
  auto explain = [&](Error error) {
    return makeError("cannot read '{0}' from the checkpoint: {1}", key,
                     toString(std::move(error)));
  };
  auto found = tensors.find(key);
  if (found == tensors.end()) {
    Expected<Tensor> whole = readWhole(key);
    if (!whole)
      return explain(whole.takeError());
    found = tensors.try_emplace(key, std::move(*whole)).first;
  }
  if (slice.empty())
    return found->second;
  Expected<Tensor> part = extractSlice(found->second, slice);
  if (!part)
    return explain(part.takeError());
  return part;
}
