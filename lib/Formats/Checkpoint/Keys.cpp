//===- Keys.cpp - Finds variables in a checkpoint of another layout -------===//
//
// The graph's saver gives each variable a key. A checkpoint that something else
// has written may have it under another path of its object graph, or under its
// name.
//
//===----------------------------------------------------------------------===//

#include "../../Runtime/Checkpoint/ObjectGraph.h"
#include "Files.h"
#include "Loaders.h"

#include "llvm/ADT/StringSet.h"

using namespace llvm;
using namespace tfimport;
using runtime::getObjectPath;
using runtime::ObjectGraph;

/// Returns an empty string if the checkpoint is not object-based.
static Expected<std::string> readObjectGraph(Checkpoint &checkpoint) {
  if (!checkpoint.contains(runtime::kObjectGraphKey))
    return "";
  Expected<Tensor> tensor = checkpoint.read(runtime::kObjectGraphKey, "");
  if (!tensor)
    return tensor.takeError();
  return tensor->strings.size() == 1 ? tensor->strings.front() : "";
}

/// The model's own checkpoint is not needed if the user has given another.
static std::string readOwnObjectGraph(const Model &model) {
  if (model.ownCheckpoint.empty())
    return "";
  auto own = expectedToOptional(Checkpoint::open(model.ownCheckpoint));
  return own ? expectedToOptional(readObjectGraph(**own)).value_or("") : "";
}

namespace {
class KeyFinder {
public:
  explicit KeyFinder(Model &model) : model(model), match(ours, theirs, error) {}

  Error run();

private:
  void identify(SavedVariable &variable) const;
  /// Returns the key that the checkpoint's object graph has for `key`.
  std::string translate(StringRef key) const;
  /// Returns the key under which the checkpoint has a variable by its name.
  std::string findByName(StringRef name, const SavedVariable &variable) const;
  void findValue(StringRef name, const SavedVariable &variable,
                 const StringSet<> &taken);

  Model &model;
  runtime::Error error;
  ObjectGraph ours, theirs;
  runtime::ObjectMatch match;
};
} // namespace

void KeyFinder::identify(SavedVariable &variable) const {
  int64_t object = ours.findKey(variable.key);
  if (object == ObjectGraph::kNone)
    return;
  variable.path = variable.key + variable.slice;
  variable.label = ours[object].label;
  variable.isUnnamed = !ours.hasOwnLabel(object);
}

std::string KeyFinder::translate(StringRef key) const {
  StringRef path = match.findPath(key);
  if (path.empty())
    return key.str();
  return (path + key.drop_front(getObjectPath(key).size())).str();
}

std::string KeyFinder::findByName(StringRef name,
                                  const SavedVariable &variable) const {
  if (model.checkpoint->isKeyedByNames())
    return name.str();
  if (variable.isUnnamed)
    return "";
  // Each of TensorFlow's two kinds of saver reads the other's files by names.
  if (!variable.path.empty())
    return variable.label;
  int64_t object = theirs.findLabel(variable.label);
  if (object == ObjectGraph::kNone)
    return "";
  return std::string(theirs[object].path) + "VARIABLE_VALUE";
}

void KeyFinder::findValue(StringRef name, const SavedVariable &variable,
                          const StringSet<> &taken) {
  const Checkpoint &checkpoint = *model.checkpoint;
  auto stored = model.variables.find(name);
  if (stored != model.variables.end()) {
    StoredValue &value = stored->second;
    value.key = translate(value.key);
    if (value.value ||
        (checkpoint.contains(value.key) && !checkpoint.isKeyedByNames()))
      return;
  }
  std::string key = findByName(name, variable);
  if (checkpoint.contains(key) &&
      (checkpoint.isKeyedByNames() || !taken.contains(key)))
    model.variables[name] = {key};
}

Error KeyFinder::run() {
  model.objectGraph = readOwnObjectGraph(model);
  std::string given;
  if (model.checkpoint)
    if (Error failure = readObjectGraph(*model.checkpoint).moveInto(given))
      return failure;
  if (!ours.read(model.objectGraph, error) || !theirs.read(given, error) ||
      !match.compute())
    return makeError("the object graph of the checkpoint is corrupt");

  StringSet<> taken;
  for (auto &[name, variable] : model.saved) {
    identify(variable);
    variable.key = translate(variable.key);
    taken.insert(variable.key);
  }
  if (model.checkpoint)
    for (const auto &[name, variable] : model.saved)
      findValue(name, variable, taken);

  // What is saved can then be read by the paths of either graph.
  if (given.empty() || given == model.objectGraph ||
      (model.objectGraph.empty() && none_of(taken.keys(), [](StringRef key) {
         return !getObjectPath(key).empty();
       })))
    return Error::success();
  for (int64_t object = 0; object < ours.size(); ++object)
    ours[object].isSaved = true;
  runtime::Encoder merged(error);
  match.merge(merged);
  model.objectGraph = merged.get();
  return error.getStatus() == TFIMP_OK ? Error::success()
                                       : makeError("{0}", error.getMessage());
}

Error tfimport::findKeys(Model &model) { return KeyFinder(model).run(); }
