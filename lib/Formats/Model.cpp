//===- Model.cpp - Tells a model's format, and loads it -------------------===//

#include "TFImport/Formats/Model.h"

#include "Checkpoint/Checkpoints.h"
#include "Files.h"
#include "Loaders.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/ConvertUTF.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

#include <set>

using namespace llvm;
using namespace tfimport;

StringRef tfimport::getFormatName(Format format) {
  switch (format) {
  case Format::GraphDef:
    return "GraphDef";
  case Format::MetaGraph:
    return "MetaGraph";
  case Format::SavedModel:
    return "SavedModel";
  case Format::TFJS:
    return "TensorFlow.js graph model";
  case Format::TFLite:
    return "TFLite model";
  }
  llvm_unreachable("not a format");
}

Expected<Tensor> Model::readVariable(const StoredValue &variable) const {
  if (variable.value)
    return *variable.value;
  if (checkpoint)
    return checkpoint->read(variable.key, variable.slice);
  if (format == Format::SavedModel)
    return makeError("its value should be in '{0}/variables/variables.index', "
                     "which is missing",
                     folder);
  return makeError("its value is in a checkpoint; name that with --checkpoint");
}

/// Returns the path in `folder` of the file that a graph calls `name`.
static std::string locateAsset(StringRef folder, StringRef name) {
  // A graph may still hold the path that the file had where it was built.
  if (!sys::path::is_absolute(name)) {
    std::string copy = ("assets/" + sys::path::filename(name)).str();
    bool hasMoved = !sys::fs::exists(folder + "/" + name) &&
                    sys::fs::exists(folder + "/" + copy);
    return hasMoved ? copy : name.str();
  }
  SmallString<256> realFolder, realPath;
  if (!sys::fs::real_path(folder, realFolder) &&
      !sys::fs::real_path(name, realPath))
    if (StringRef inside = realPath;
        inside.consume_front(realFolder) && inside.consume_front("/"))
      return inside.str();
  std::vector<std::string> copies = listTails(name);
  if (!copies.empty())
    copies.insert(copies.end() - 1, "assets/" + copies.back());
  for (const std::string &copy : copies)
    if (sys::fs::exists(folder + "/" + copy))
      return copy;
  return name.str();
}

Expected<Bytes> Model::readAsset(StringRef name) const {
  return readFileInside(folder, locateAsset(folder, name));
}

std::optional<std::string> Model::findAsset(StringRef name) const {
  if (errorToBool(readAsset(name).takeError()))
    return std::nullopt;
  return locateAsset(folder, name);
}

std::vector<std::string> Model::listAssets() const {
  SmallVector<ArrayRef<Node>> bodies = {graph.nodes};
  for (const auto &function : graph.functions)
    bodies.push_back(function.second.nodes);
  bool readsFiles = false;
  std::set<std::string> names;
  for (ArrayRef<Node> nodes : bodies) {
    for (const Node &node : nodes) {
      readsFiles |= node.op.starts_with("InitializeTableFromTextFile");
      if (StringRef file = node.attrs.getString("vocab_file"); !file.empty()) {
        readsFiles = true;
        names.insert(file.str());
      }
      if (const auto *value = node.attrs.get<TensorRef>("value");
          value && (*value)->strings.size() == 1)
        names.insert((*value)->strings.front());
    }
  }
  std::vector<std::string> assets = shards;
  if (!readsFiles)
    return assets;
  for (const Node &node : graph.nodes) {
    const auto *type = node.attrs.get<TypeCode>("dtype");
    if (!node.isVariable() || !type || type->get() != DataType::String)
      continue;
    if (auto value = expectedToOptional(
            readVariable(variables.lookup(node.getSharedName())));
        value && value->strings.size() == 1)
      names.insert(value->strings.front());
  }
  for (StringRef name : names)
    if (std::optional<std::string> asset = findAsset(name))
      assets.push_back(*asset);
  return assets;
}

/// Says what `contents` is, if it is a format that people mistake for ours.
static std::optional<StringRef> describeForeignFormat(StringRef contents) {
  if (contents.starts_with("\x89HDF"))
    return "a Keras HDF5 file, which holds no graph; load it in Keras and "
           "write a SavedModel with model.export()";
  if (contents.starts_with("PK\3\4") && contents.contains("model.weights."))
    return "a .keras file, which holds no graph; load it in Keras and write a "
           "SavedModel with model.export()";
  if (contents.starts_with("PK\3\4") || contents.starts_with("\x1f\x8b"))
    return "a zip or gzip archive; unpack it, and give the TensorFlow model "
           "in it";
  if (isONNX(contents))
    return "an ONNX model; give the TensorFlow model that it was converted "
           "from, or use an ONNX compiler";
  if (isTable(contents) || contents.starts_with("model_checkpoint_path:"))
    return "part of a checkpoint, which holds no graph; give the graph or the "
           ".meta file as the model, and the checkpoint with --checkpoint";
  return std::nullopt;
}

static Error refuse(StringRef path, StringRef contents) {
  if (Error error = checkNotLFSPointer(path, contents))
    return error;
  if (contents.trim().empty())
    return makeError("'{0}' is empty", path);
  return makeError("'{0}' is {1}", path,
                   describeForeignFormat(contents).value_or(
                       "not a GraphDef, a MetaGraph, a SavedModel, a TFLite "
                       "model or a TensorFlow.js graph model"));
}

static Error loadFormat(MemoryBufferRef file, std::optional<ProtobufKind> kind,
                        const LoadOptions &options, Model &model) {
  if (!options.tags.empty() && model.format != Format::SavedModel)
    return makeError("--tags is for SavedModels, but '{0}' is a {1}",
                     file.getBufferIdentifier(), getFormatName(model.format));
  if (!options.checkpoint.empty())
    if (Error error =
            Checkpoint::open(options.checkpoint).moveInto(model.checkpoint))
      return error;
  switch (model.format) {
  case Format::GraphDef:
    return loadGraphDef(file, *kind, model);
  case Format::MetaGraph:
    return loadMetaGraph(file, *kind, model);
  case Format::SavedModel:
    return loadSavedModel(file, *kind, options.tags, model);
  case Format::TFJS:
    return loadTFJS(file, model);
  case Format::TFLite:
    return loadTFLite(file, options.takesDefaultShapes, model);
  }
  llvm_unreachable("not a format");
}

Expected<Model> tfimport::loadModel(MemoryBufferRef file,
                                    const LoadOptions &options) {
  StringRef path = file.getBufferIdentifier();
  if (sys::fs::is_directory(path))
    return loadModel(path, options);

  StringRef contents = file.getBuffer();
  std::string converted;
  ArrayRef<char> bytes(contents.begin(), contents.end());
  if (hasUTF16ByteOrderMark(bytes) &&
      convertUTF16ToUTF8String(bytes, converted))
    contents = converted;
  contents.consume_front("\xEF\xBB\xBF");

  // A binary file's first bytes may happen to be "\n{".
  std::optional<ProtobufKind> kind = identifyProtobuf(contents);
  bool isJSON = (!kind || kind->isText) && contents.ltrim().starts_with("{");
  bool isFlatBuffer = isTFLite(contents);
  if (!kind && !isJSON && !isFlatBuffer)
    return refuse(path, contents);
  Model model{.format = isFlatBuffer ? Format::TFLite
                        : isJSON     ? Format::TFJS
                                     : kind->format,
              .path = path.str(),
              .folder = getFolderOf(path)};
  if (Error error = loadFormat({contents, path}, kind, options, model))
    return error;
  if (model.graph.nodes.empty())
    return makeError("'{0}' holds a graph with no nodes", path);
  if (Error error = findKeys(model))
    return error;
  lowerSwitchN(model.graph);
  return model;
}

/// Returns the model's file in `folder`, or an empty string.
static std::string findModelFile(StringRef folder) {
  for (StringRef name : {"saved_model.pb", "saved_model.pbtxt", "model.json"}) {
    SmallString<256> path(folder);
    sys::path::append(path, name);
    if (sys::fs::is_regular_file(path))
      return path.str().str();
  }
  return "";
}

/// Returns the folder in `folder` whose name is the largest number, as
/// TensorFlow Serving chooses a version; or an empty string.
static std::string findLatestVersion(StringRef folder) {
  std::pair<uint64_t, std::string> latest;
  std::error_code error;
  for (sys::fs::directory_iterator entry(folder, error), end;
       !error && entry != end; entry.increment(error))
    if (uint64_t version;
        !sys::path::filename(entry->path()).getAsInteger(10, version) &&
        sys::fs::is_directory(entry->path()))
      latest = std::max(latest, {version, entry->path()});
  return latest.second;
}

/// Returns the snapshot of the main branch, if `folder` is a repository in
/// Hugging Face's cache; or an empty string.
static std::string findMainSnapshot(StringRef folder) {
  std::optional<Bytes> head =
      expectedToOptional(readFileInside(folder, "refs/main"));
  StringRef commit = head ? head->data.trim() : "";
  if (commit.empty() || !all_of(commit, isHexDigit))
    return "";
  return (folder + "/snapshots/" + commit).str();
}

static Expected<std::string> findModelIn(std::string folder) {
  for (auto descend : {findMainSnapshot, findLatestVersion})
    if (findModelFile(folder).empty())
      if (std::string inner = descend(folder); !inner.empty())
        folder = inner;
  if (std::string path = findModelFile(folder); !path.empty())
    return path;
  return makeError("the folder '{0}' has no saved_model.pb, saved_model.pbtxt "
                   "or model.json; name the model's file, or the folder that "
                   "has one of those",
                   folder);
}

Expected<Model> tfimport::loadModel(StringRef path,
                                    const LoadOptions &options) {
  std::string filePath = path.str();
  if (sys::fs::is_directory(path))
    if (Error error = findModelIn(path.str()).moveInto(filePath))
      return error;
  Expected<Bytes> file = readFile(filePath);
  if (!file)
    return file.takeError();
  return loadModel(MemoryBufferRef(file->data, filePath), options);
}
