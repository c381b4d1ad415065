//===- Keys.cpp - Where a checkpoint has a model's tensors ----------------===//

#include "Keys.h"
#include "../Hosted/State.h"

using namespace tfimport;
using namespace tfimport::runtime;
using std::string_view;

Piece runtime::viewConstant(const CompiledVariable &constant, string_view key,
                            Pool &pool) {
  Piece piece = {key,
                 constant.dtype,
                 {constant.shape, size_t(constant.rank)},
                 {},
                 constant.initialData};
  if (constant.flags & kHasPackedStrings) {
    size_t count = piece.countElements();
    auto *strings = pool.allocate<tfimp_string>(count);
    if (strings)
      unpackStrings(constant.initialData, {strings, count});
    piece.data = strings;
  }
  return piece;
}

bool Keys::readGraphs() {
  string_view stored;
  if (std::span<const Piece> found = bundle.find(kObjectGraphKey);
      !found.empty() && found.front().dtype == TFIMP_STRING &&
      found.front().shape.empty()) {
    Piece piece = found.front();
    if (!bundle.load(piece, pool))
      return false;
    const auto *text = static_cast<const tfimp_string *>(piece.data);
    stored = {text->data, text->size};
  }
  if (ours.read({model.objectGraph.data, model.objectGraph.size}, error) &&
      theirs.read(stored, error))
    return match.compute();
  return error.getStatus() == TFIMP_OK &&
         error.set(TFIMP_FILE_ERROR,
                   "the checkpoint's object graph is corrupt");
}

Place Keys::findByKey(const CompiledVariable &tensor) {
  Place place = {tensor.key, tensor.slice, {}, tensor.slice};
  if (string_view path = match.findPath(place.key); !path.empty())
    place.key =
        pool.copy(path, place.key.substr(getObjectPath(place.key).size()));
  if (!bundle.find(place.key).empty())
    place.storedKey = place.key;
  return place;
}

string_view Keys::findByName(string_view name) {
  if (!bundle.find(name).empty())
    return name;
  // A graph's saver reads an object-based checkpoint so too.
  int64_t object = ours.size() ? ObjectGraph::kNone : theirs.findLabel(name);
  if (object == ObjectGraph::kNone)
    return {};
  string_view key = pool.copy(theirs[object].path, "VARIABLE_VALUE");
  return bundle.find(key).empty() ? string_view() : key;
}

bool Keys::compute() {
  if (!readGraphs())
    return false;
  for (int64_t i = 0; i < model.variable_count; ++i)
    if (!append(places, findByKey(model.getVariable(i)), error))
      return false;
  for (int64_t i = 0; i < model.constantCount; ++i)
    if (!append(places, findByKey(*model.constants[i]), error))
      return false;

  // A name does not lead to what is another tensor's by its key.
  Array<string_view> taken;
  for (const Place &place : places)
    if (!append(taken, place.key, error))
      return false;
  std::ranges::sort(taken);
  for (int64_t i = 0; i < model.variable_count; ++i) {
    const CompiledVariable &variable = model.getVariable(i);
    Place &place = places[i];
    if (bundle.isKeyedByNames()) {
      place.storedKey = findByName(variable.name);
      place.storedSlice = "";
    } else if (place.storedKey.empty() &&
               !(variable.flags & TFIMP_VARIABLE_UNNAMED)) {
      string_view key = findByName(variable.label);
      if (!std::ranges::binary_search(taken, key)) {
        place.storedKey = key;
        place.storedSlice = "";
      }
    }
  }
  return error.getStatus() == TFIMP_OK;
}

void Keys::markSaved(string_view key) {
  int64_t object = ours.findKey(key);
  if (object == ObjectGraph::kNone)
    return;
  ours[object].isSaved = true;
  addsObjects |= match.findPath(key).empty();
}

string_view Keys::mergeGraphs() {
  if (!addsObjects)
    return {};
  Encoder graph(error);
  match.merge(graph);
  return pool.copy(graph.get());
}
