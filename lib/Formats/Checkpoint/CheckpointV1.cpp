//===- CheckpointV1.cpp - The checkpoints of TensorFlow 0.x ---------------===//
//
// Each file is a table. Its first entry lists the tensors, and each of the
// others holds a part of one.
//
//===----------------------------------------------------------------------===//

#include "Checkpoints.h"

using namespace llvm;
using namespace tfimport;

namespace {
class CheckpointV1 : public Checkpoint {
public:
  explicit CheckpointV1(StringRef prefix) : Checkpoint(prefix) {}

  bool contains(StringRef key) const override { return entries.contains(key); }
  std::vector<std::string> getKeys() const override {
    return listKeys(entries);
  }

  /// Adds an entry of a table, or returns false if it is malformed.
  bool add(StringRef value);

private:
  struct Entry {
    proto::DataType type;
    Shape shape;
    std::vector<std::pair<Slice, Tensor>> parts;
  };

  Expected<Tensor> readWhole(StringRef key) override {
    const Entry &entry = entries.at(key);
    return joinSlices({entry.type}, entry.shape, entry.parts);
  }

  StringMap<Entry> entries;
};
} // namespace

bool CheckpointV1::add(StringRef value) {
  proto::SavedSlices message;
  if (!message.ParseFromArray(value.data(), value.size()))
    return false;
  for (const auto &tensor : message.meta().tensor())
    entries.try_emplace(tensor.name(),
                        Entry{tensor.type(), convert(tensor.shape())});
  if (!message.has_data())
    return true;

  proto::SavedSlices::Part &part = *message.mutable_data();
  auto found = entries.find(part.name());
  if (found == entries.end())
    return false;
  Entry &entry = found->second;
  Slice slice = convert(part.slice());
  std::optional<Shape> shape =
      expectedToOptional(getSliceShape(slice, entry.shape));
  if (!shape)
    return false;
  // A part has only its elements.
  part.mutable_data()->set_dtype(entry.type);
  Tensor tensor = convert(*part.mutable_data());
  tensor.shape = *shape;
  tensor.abbreviated = false;
  entry.parts.emplace_back(slice, std::move(tensor));
  return true;
}

Expected<std::unique_ptr<Checkpoint>>
tfimport::openV1(StringRef prefix, ArrayRef<std::string> paths) {
  auto checkpoint = std::make_unique<CheckpointV1>(prefix);
  auto add = [&](StringRef, StringRef value) { return checkpoint->add(value); };
  for (const std::string &path : paths)
    if (Error error = readTable(path, add))
      return error;
  return checkpoint;
}
