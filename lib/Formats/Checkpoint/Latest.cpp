//===- Latest.cpp - The latest checkpoint of a saver's folder -------------===//

#include "Checkpoints.h"
#include "Files.h"

#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

using namespace llvm;
using namespace tfimport;
namespace path = sys::path;

static bool isAbsoluteAnywhere(StringRef name) {
  return path::is_absolute(name, path::Style::posix) ||
         path::is_absolute(name, path::Style::windows);
}

/// Finds the checkpoint that had the absolute path `latest` before its folder
/// was moved to `folder`. Returns an empty string if there is none.
static std::string findMoved(StringRef folder, StringRef latest,
                             const proto::CheckpointState &state) {
  for (const std::string &tail : listTails(latest)) {
    std::string prefix = (folder + "/" + tail).str();
    if (!Checkpoint::exists(prefix))
      continue;
    // The files may as well be those of an earlier one.
    bool isAmbiguous =
        any_of(state.all_model_checkpoint_paths(), [&](StringRef other) {
          return other != latest && is_contained(listTails(other), tail) &&
                 other.size() < latest.size();
        });
    return isAmbiguous ? "" : prefix;
  }
  return "";
}

Expected<std::string> tfimport::findLatestCheckpoint(StringRef folder) {
  std::string listPath = (folder + "/checkpoint").str();
  if (std::string own = (folder + "/variables/variables").str();
      !sys::fs::exists(listPath) && Checkpoint::exists(own))
    return own;
  Expected<Bytes> list = readFile(listPath);
  if (!list)
    return list.takeError();
  proto::CheckpointState state;
  if (errorToBool(
          parseProtobuf({list->data, listPath}, {.isText = true}, state)) ||
      state.model_checkpoint_path().empty())
    return makeError("'{0}' names no checkpoint", listPath);

  StringRef latest = state.model_checkpoint_path();
  std::string prefix = latest.str();
  if (!isAbsoluteAnywhere(latest))
    prefix = (folder + "/" + latest).str();
  if (Checkpoint::exists(prefix))
    return prefix;
  // Windows writes backslashes.
  prefix = isAbsoluteAnywhere(latest)
               ? findMoved(folder, latest, state)
               : (folder + "/" +
                  path::convert_to_slash(latest, path::Style::windows))
                     .str();
  if (Checkpoint::exists(prefix))
    return prefix;
  return makeError("cannot find the checkpoint '{0}', which '{1}' names as the "
                   "latest",
                   latest, listPath);
}
