//===- Checkpoints.h - The two checkpoint formats ---------------*- C++ -*-===//

#ifndef TFIMPORT_LIB_FORMATS_CHECKPOINT_CHECKPOINTS_H
#define TFIMPORT_LIB_FORMATS_CHECKPOINT_CHECKPOINTS_H

#include "Protobuf/Protobuf.h"
#include "Slices.h"

namespace tfimport {

/// Whether `contents` ends as a LevelDB table does. A V2 checkpoint's index and
/// a V1 checkpoint are such tables.
bool isTable(llvm::StringRef contents);

/// Calls `visit` on each key and value of the table at `path`. It returns false
/// for an entry that it cannot read.
llvm::Error
readTable(llvm::StringRef path,
          llvm::function_ref<bool(llvm::StringRef, llvm::StringRef)> visit);

/// Returns the prefix of the latest checkpoint in `folder`, by the list that a
/// saver keeps there.
llvm::Expected<std::string> findLatestCheckpoint(llvm::StringRef folder);

/// Returns the keys of `entries` that name whole tensors, sorted.
template <typename Entry>
std::vector<std::string> listKeys(const llvm::StringMap<Entry> &entries) {
  std::vector<std::string> keys;
  for (llvm::StringRef key : entries.keys())
    if (!key.starts_with('\0'))
      keys.push_back(key.str());
  llvm::sort(keys);
  return keys;
}

Slice convert(const proto::Slice &slice);

llvm::Expected<std::unique_ptr<Checkpoint>> openV2(llvm::StringRef prefix);
llvm::Expected<std::unique_ptr<Checkpoint>>
openV1(llvm::StringRef prefix, llvm::ArrayRef<std::string> paths);

} // namespace tfimport

#endif // TFIMPORT_LIB_FORMATS_CHECKPOINT_CHECKPOINTS_H
