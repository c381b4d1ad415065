//===- Save.cpp - Writes variables to a checkpoint ------------------------===//
//
// A save has three layers. The model's variables lie over what the checkpoint
// has held, and that over the constants that the model was compiled with.
//
//===----------------------------------------------------------------------===//

#include "Checkpoint.h"
#include "Keys.h"

using namespace tfimport;
using namespace tfimport::runtime;
using std::string_view;

using Pieces = std::span<const Piece>;

static Pieces sortByKey(Array<Piece> &pieces) {
  std::ranges::sort(pieces, {}, [](const Piece &piece) {
    return std::pair(piece.key, piece.slice.empty() ? 0 : piece.getStart(0));
  });
  return {pieces.begin(), pieces.end()};
}

namespace {
class Saver {
public:
  Saver(const CompiledModel &model, State &state, const char *prefix,
        Error &error)
      : model(model), state(state), prefix(prefix), error(error), pool(error),
        bundle(prefix, error), keys(model, bundle, error) {}

  bool run();

private:
  bool addVariable(int64_t index);
  bool addValue(int64_t index, string_view key, const char *slice);
  bool addConstant(int64_t index);
  bool addObjectGraph();
  bool addAll(Pieces pieces);
  bool addOver(Pieces own, Pieces base);
  bool refuse(string_view key, const char *reason);

  const CompiledModel &model;
  State &state;
  const char *prefix;
  Error &error;
  Pool pool;
  Bundle bundle;
  Keys keys;
  Array<Piece> values, constants;
  /// The keys that `values` have by TensorFlow's rules, sorted.
  Array<string_view> ownKeys;
  tfimp_string objectGraph = {};
  /// What the new checkpoint holds.
  Array<Piece> contents;
};
} // namespace

bool Saver::refuse(string_view key, const char *reason) {
  return error.set(TFIMP_INVALID_ARGUMENT, "cannot save '%.*s' to '%s': %s",
                   int(key.size()), key.data(), prefix, reason);
}

bool Saver::addValue(int64_t index, string_view key, const char *slice) {
  const TensorView *value = state.read(index);
  if (!value)
    return false;
  std::span<const int64_t> shape(value->shape, value->rank);
  Piece piece = {key, int32_t(value->type), shape, {}, value->data};
  if (*slice) {
    bool fits = piece.parseSlice(slice, pool, error) &&
                piece.shape.size() == shape.size();
    for (size_t axis = 0; fits && axis < shape.size(); ++axis)
      fits = piece.getLength(axis) == shape[axis];
    if (!fits)
      return refuse(key, "a variable has another shape than its slice");
  }
  return append(values, piece, error);
}

bool Saver::addVariable(int64_t index) {
  const CompiledVariable &variable = model.getVariable(index);
  if ((variable.flags & TFIMP_VARIABLE_LOCAL) && !state.hasValue(index))
    return true;
  const Place &place = keys.ofVariable(index);
  keys.markSaved(variable.key);
  if (!addValue(index, place.key, place.slice))
    return false;
  // Whoever reads the variable under its name is not to get the old value.
  return place.storedKey.empty() ||
         std::ranges::binary_search(ownKeys, place.storedKey) ||
         addValue(index, place.storedKey, place.storedSlice);
}

bool Saver::addConstant(int64_t index) {
  const CompiledVariable &constant = *model.constants[index];
  keys.markSaved(constant.key);
  Piece piece = viewConstant(constant, keys.ofConstant(index).key, pool);
  return piece.data && append(constants, piece, error);
}

bool Saver::addObjectGraph() {
  string_view merged = keys.mergeGraphs();
  objectGraph = {merged.data(), merged.size()};
  return merged.empty() ||
         append(values, {kObjectGraphKey, TFIMP_STRING, {}, {}, &objectGraph},
                error);
}

bool Saver::addAll(Pieces pieces) {
  return std::ranges::all_of(pieces, [&](const Piece &piece) {
    return append(contents, piece, error);
  });
}

/// Adds the model's pieces of one tensor, and what else `base` has of that.
bool Saver::addOver(Pieces own, Pieces base) {
  Piece whole = {own.front().key, own.front().dtype, own.front().shape};
  int64_t covered = 0;
  for (const Piece &piece : own) {
    covered += piece.countElements();
    if (own.size() > 1 && (piece.slice.empty() || !piece.isLike(whole) ||
                           covered > whole.countElements()))
      return refuse(whole.key, "several variables have that key");
  }
  if (covered == whole.countElements() || base.empty())
    return addAll(own);
  if (!base.front().isLike(whole))
    return refuse(whole.key, "the model has only some of its parts, and the "
                             "checkpoint has another type or shape");

  // The slices stay as the checkpoint has them.
  for (Piece piece : base) {
    void *elements = nullptr;
    for (const Piece &changed : own) {
      if (countCommon(changed, piece) == 0)
        continue;
      if (!elements) {
        int64_t bytes = piece.countElements() * piece.getElementBytes();
        if (!bundle.load(piece, pool) ||
            !(elements = pool.allocate<char>(bytes)))
          return false;
        piece.data = memcpy(elements, piece.data, bytes);
      }
      copyCommon(changed, piece, elements);
    }
    if (!append(contents, piece, error))
      return false;
  }
  for (const Piece &piece : own) {
    int64_t common = 0;
    for (const Piece &other : base)
      common += countCommon(piece, other);
    if (common == 0 && !append(contents, piece, error))
      return false;
    if (common != 0 && common != piece.countElements())
      return refuse(whole.key, "the model and the checkpoint both have only "
                               "some of its parts, which are cut differently");
  }
  return true;
}

bool Saver::run() {
  // A save that came between the reading and the writing would be lost.
  FileLock lock(Path("%s.lock", prefix));
  if (bundle.hasIndex() && !bundle.readIndex())
    return error.append("; a save keeps what a checkpoint holds, so remove it "
                        "or choose another prefix");
  if (!keys.compute())
    return false;
  for (int64_t index = 0; index < state.size(); ++index)
    if (!append(ownKeys, keys.ofVariable(index).key, error))
      return false;
  std::ranges::sort(ownKeys);
  for (int64_t index = 0; index < state.size(); ++index)
    if (!addVariable(index))
      return false;
  for (int64_t index = 0; index < model.constantCount; ++index)
    if (!addConstant(index))
      return false;
  if (!addObjectGraph())
    return false;

  Pieces top = sortByKey(values), bottom = sortByKey(constants);
  for (Pieces rest = top; !rest.empty();) {
    string_view key = rest.front().key;
    Pieces own = findPieces(rest, key), held = bundle.find(key);
    if (!addOver(own, held.empty() ? findPieces(bottom, key) : held))
      return false;
    rest = rest.subspan(own.size());
  }
  for (const Piece &piece : bundle.getPieces())
    if (findPieces(top, piece.key).empty() && !append(contents, piece, error))
      return false;
  for (const Piece &piece : bottom)
    if (findPieces(top, piece.key).empty() && bundle.find(piece.key).empty() &&
        &piece == findPieces(bottom, piece.key).data() &&
        !append(contents, piece, error))
      return false;
  sortByKey(contents);
  return error.getStatus() == TFIMP_OK &&
         bundle.replace({contents.begin(), contents.end()});
}

bool runtime::saveVariables(const tfimp_model &model, State &state,
                            const char *prefix, Error &error) {
  if (state.size() == 0)
    return error.set(TFIMP_INVALID_ARGUMENT,
                     "model '%s' has no variables to save; --keep-variable "
                     "keeps those that no entry point writes",
                     model.name);
  return Saver(static_cast<const CompiledModel &>(model), state, prefix, error)
      .run();
}
