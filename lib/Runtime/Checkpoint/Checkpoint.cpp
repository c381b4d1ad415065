//===- Checkpoint.cpp - Variables in TensorFlow's V2 checkpoints ----------===//
//
// A data file holds tensors one after another. One of strings is their lengths,
// a checksum of those, and their bytes.
//
//===----------------------------------------------------------------------===//

#include "Checkpoint.h"
#include "../Validation.h"
#include "Index.h"

#include "TFImport/Runtime/Checksum.h"
#include "TFImport/Runtime/OpSupport.h"

#include <algorithm>
#include <cinttypes>
#include <unistd.h>

using namespace tfimport;
using namespace tfimport::runtime;
using std::string_view;

static Path getIndexPath(const char *prefix) {
  return Path("%s.index", prefix);
}

static Path getDataPath(const char *prefix, int64_t shard, int64_t count) {
  return Path("%s.data-%05" PRId64 "-of-%05" PRId64, prefix, shard, count);
}

//===----------------------------------------------------------------------===//
// Saving
//===----------------------------------------------------------------------===//

static IndexEntry writeTensor(const char *name, const TensorView &tensor,
                              PendingFile &data, Error &error) {
  IndexEntry entry = {.key = name,
                      .dtype = int32_t(tensor.type),
                      .shape = getShape(tensor),
                      .offset = data.getSize()};
  Checksum checksum;
  auto write = [&](string_view bytes) {
    data.write(bytes);
    checksum.add(bytes);
  };
  if (tensor.type == DataType::String) {
    Encoder lengths(error), guard(error);
    for (tfimp_string text : getElements<const tfimp_string>(tensor)) {
      lengths.addVarint(text.size);
      checksum.addLength(text.size);
    }
    data.write(lengths.get());
    guard.addFixed32(checksum.getMasked());
    write(guard.get());
    for (tfimp_string text : getElements<const tfimp_string>(tensor))
      write({text.data, text.size});
  } else {
    write(string_view(static_cast<const char *>(tensor.data),
                      getByteSize(tensor, StringForm::Bytes)));
  }
  entry.size = data.getSize() - entry.offset;
  entry.checksum = checksum.getMasked();
  return entry;
}

/// Returns the number of shards of the checkpoint at `prefix`, or 0.
static int64_t countShards(const char *prefix) {
  Index index;
  Error ignored;
  return index.read(getIndexPath(prefix), ignored) ? index.getShardCount() : 0;
}

bool runtime::saveVariables(const tfimp_model &model, State &state,
                            const char *prefix, Error &error) {
  // An empty checkpoint would replace the one that the weights came from.
  if (state.size() == 0)
    return error.set(TFIMP_INVALID_ARGUMENT,
                     "model '%s' has no variables to save; --keep-variable "
                     "keeps those that no entry point writes",
                     model.name);
  Array<IndexEntry> storage;
  if (!storage.growTo(state.size(), error))
    return false;
  std::span<IndexEntry> entries(storage.begin(), storage.end());
  PendingFile data(getDataPath(prefix, 0, 1), error);
  for (int64_t i = 0; i < state.size(); ++i) {
    const TensorView *value = state.read(i);
    if (!value)
      return false;
    entries[i] = writeTensor(model.variables[i]->name, *value, data, error);
  }
  std::ranges::sort(entries, {}, &IndexEntry::key);
  PendingFile index(getIndexPath(prefix), error);
  if (!data.finish() || !writeIndex(entries, 1, index, error))
    return false;

  // Two files cannot be replaced at once. But the index decides the name of the
  // data, by its count of shards; so while the usual name is changing hands,
  // an index of two shards points to the new data under another.
  int64_t oldShards = countShards(prefix);
  if (oldShards == 1) {
    Path detour = getDataPath(prefix, 0, oldShards = 2);
    PendingFile interim(getIndexPath(prefix), error);
    if (!writeIndex(entries, 2, interim, error) ||
        (data.tryLinkAs(detour) && !interim.publish()))
      return false;
  }
  if (!data.publish() || !index.publish())
    return false;
  for (int64_t shard = 0; shard < oldShards; ++shard)
    if (unlink(getDataPath(prefix, shard, oldShards).text) != 0)
      break;
  return true;
}

//===----------------------------------------------------------------------===//
// Restoring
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

static bool readTensor(const Path &path, const IndexEntry &entry,
                       TensorView view, Tensor &tensor, Error &error) {
  Buffer buffer, strings;
  string_view stored;
  if (!readFile(path, buffer, stored, error, entry.offset, entry.size))
    return false;
  int64_t bytes = getByteSize(view, StringForm::Bytes);
  Checksum checksum;
  bool isIntact = false;
  if (view.type != DataType::String) {
    view.data = buffer.getData();
    checksum.add(stored);
    isIntact = bytes == entry.size;
  } else if (bytes >= 0 && getNumElements(view) <= entry.size) {
    if (!(view.data = strings.reserve(bytes, error)))
      return false;
    isIntact = splitStrings(stored, getElements<tfimp_string>(view), checksum);
  }
  if (!isIntact || checksum.getMasked() != entry.checksum)
    return error.set(TFIMP_FILE_ERROR,
                     "'%s' is corrupt: the checksum does not match", path.text);
  return tensor.copy(view, error);
}

bool runtime::restoreVariables(const tfimp_model &model, State &state,
                               const char *prefix, Error &error) {
  Index index;
  if (!index.read(getIndexPath(prefix), error))
    return false;
  for (int64_t i = 0; i < state.size(); ++i) {
    const tfimp_tensor_info &info = *model.variables[i];
    const IndexEntry *entry = index.find(info.name);
    // TensorFlow does not save the places of its random ops.
    if (!entry && string_view(info.name).ends_with(":counter"))
      continue;
    if (!entry || entry->isSliced)
      return error.set(
          TFIMP_INVALID_ARGUMENT, "checkpoint '%s' %s '%s'", prefix,
          entry ? "has only the parts of variable" : "has no variable",
          info.name);

    TensorView view = {nullptr, entry->shape.data(),
                       int32_t(entry->shape.size()), DataType(entry->dtype)};
    if (!checkType({"the checkpoint's variable", info}, view, error))
      return false;
    view.type = DataType(info.dtype);
    Tensor *next = state.stage(i);
    if (!next ||
        !readTensor(getDataPath(prefix, entry->shard, index.getShardCount()),
                    *entry, view, *next, error))
      return error.append(" (restoring variable '%s')", info.name);
  }
  return true;
}
