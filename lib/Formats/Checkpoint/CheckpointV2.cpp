//===- CheckpointV2.cpp - TensorFlow's tensor bundles ---------------------===//
//
// `prefix.index` is a table that says where in which of the files
// `prefix.data-00000-of-00002` each tensor is, and gives its checksum.
//
//===----------------------------------------------------------------------===//

#include "Checkpoints.h"
#include "Files.h"

#include "TFImport/Runtime/Checksum.h"

#include "llvm/ADT/APInt.h"
#include "llvm/ADT/Sequence.h"
#include "llvm/Support/DataExtractor.h"

#include <map>

using namespace llvm;
using namespace tfimport;

namespace {
class CheckpointV2 : public Checkpoint {
public:
  explicit CheckpointV2(StringRef prefix) : Checkpoint(prefix) {}

  Error readIndex();
  bool contains(StringRef key) const override { return entries.contains(key); }
  std::vector<std::string> getKeys() const override {
    return listKeys(entries);
  }
  bool isKeyedByNames() const override { return statesZeroOffset; }

private:
  Expected<Tensor> readWhole(StringRef key) override;
  Expected<Tensor> readEntry(const proto::BundleEntry &entry);

  proto::BundleHeader header;
  StringMap<proto::BundleEntry> entries;
  std::map<int32_t, Bytes> shards;
  /// TensorFlow leaves out the fields that are zero.
  bool statesZeroOffset = false;
};
} // namespace

Error CheckpointV2::readIndex() {
  auto add = [&](StringRef key, StringRef value) {
    if (key.empty())
      return header.ParseFromArray(value.data(), value.size());
    proto::BundleEntry &entry = entries[key];
    bool isParsed = entry.ParseFromArray(value.data(), value.size());
    statesZeroOffset |= entry.has_offset() && entry.offset() == 0;
    return isParsed;
  };
  if (Error error = readTable(getPrefix().str() + ".index", add))
    return error;
  if (header.big_endian())
    return makeError("the checkpoint '{0}' is big-endian, which is not "
                     "supported",
                     getPrefix());
  return Error::success();
}

/// Splits `stored`: a varint length for each string, a checksum of those, and
/// the strings. Returns false if that does not add up.
static bool readStrings(StringRef stored, Tensor &tensor, Checksum &checksum) {
  int64_t count = expectedToOptional(tensor.shape.countElements()).value_or(0);
  DataExtractor data(stored, /*IsLittleEndian=*/true, /*AddressSize=*/0);
  DataExtractor::Cursor cursor(0);
  std::vector<uint64_t> lengths;
  while (cursor && lengths.size() < count)
    checksum.addLength(lengths.emplace_back(data.getULEB128(cursor)));
  checksum.add(stored.substr(cursor.tell()));
  data.skip(cursor, sizeof(uint32_t));
  for (uint64_t length : lengths)
    tensor.strings.push_back(data.getBytes(cursor, length).str());
  return !errorToBool(cursor.takeError());
}

Expected<Tensor> CheckpointV2::readEntry(const proto::BundleEntry &entry) {
  std::string path = formatv("{0}.data-{1,0+5}-of-{2,0+5}", getPrefix(),
                             entry.shard_id(), header.num_shards());
  Bytes &shard = shards[entry.shard_id()];
  if (!shard.owner)
    if (Error error = readFile(path).moveInto(shard))
      return error;
  StringRef stored = shard.data.substr(entry.offset(), entry.size());
  if (stored.size() != entry.size())
    return makeError("'{0}' is truncated: it has {1} bytes, but the tensor "
                     "takes {2} from offset {3}",
                     path, shard.data.size(), entry.size(), entry.offset());

  Tensor tensor{.type = {entry.dtype()}, .shape = convert(entry.shape())};
  Checksum checksum;
  bool isIntact = true;
  if (tensor.type.get() == DataType::String) {
    isIntact = readStrings(stored, tensor, checksum);
  } else {
    tensor.bytes = {stored, shard.owner};
    checksum.add(stored);
  }
  if (!isIntact || checksum.getMasked() != entry.crc32c())
    return makeError("'{0}' is corrupt: the checksum does not match", path);
  if (Error error = tensor.verify())
    return error;
  return tensor;
}

/// Appends `value` in TensorFlow's order-preserving code: big-endian, with its
/// length in unary over its leading bits.
static void appendOrdered(std::string &key, int64_t value) {
  int magnitudeBits = bit_width(uint64_t(value < 0 ? ~value : value));
  int length = magnitudeBits / 7 + 1;
  APInt code(8 * length, value, /*isSigned=*/true);
  code ^= APInt::getHighBitsSet(8 * length, length);
  for (int byte : reverse(seq(length)))
    key += static_cast<char>(code.extractBitsAsZExtValue(8, 8 * byte));
}

/// Returns the key of the entry that holds `slice` of the tensor `name`.
static std::string getSliceKey(StringRef name, const Slice &slice) {
  std::string key(1, '\0');
  for (char c : name) {
    key += c;
    if (c == '\0' || c == '\xff')
      key += static_cast<char>(~c);
  }
  key += {'\0', '\1'};
  // The rank, as a count of bytes and then those.
  key += slice.empty() ? std::string(1, '\0')
                       : std::string{'\1', static_cast<char>(slice.size())};
  for (Extent extent : slice) {
    appendOrdered(key, extent.start);
    appendOrdered(key, extent.length);
  }
  return key;
}

Expected<Tensor> CheckpointV2::readWhole(StringRef key) {
  const proto::BundleEntry &entry = entries.at(key);
  if (entry.slices().empty())
    return readEntry(entry);
  std::vector<std::pair<Slice, Tensor>> parts;
  for (const proto::Slice &stored : entry.slices()) {
    Slice slice = convert(stored);
    auto found = entries.find(getSliceKey(key, slice));
    if (found == entries.end())
      return makeError("'{0}.index' lacks one of its parts", getPrefix());
    Expected<Tensor> part = readEntry(found->second);
    if (!part)
      return part.takeError();
    parts.emplace_back(slice, std::move(*part));
  }
  return joinSlices({entry.dtype()}, convert(entry.shape()), parts);
}

Expected<std::unique_ptr<Checkpoint>> tfimport::openV2(StringRef prefix) {
  auto checkpoint = std::make_unique<CheckpointV2>(prefix);
  if (Error error = checkpoint->readIndex())
    return error;
  return checkpoint;
}
