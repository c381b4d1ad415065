//===- Restore.cpp - Sets variables from a checkpoint ---------------------===//

#include "../Core/Validation.h"
#include "Checkpoint.h"
#include "Keys.h"

#include "TFImport/Runtime/Checksum.h"

using namespace tfimport;
using namespace tfimport::runtime;

namespace {
class Restorer {
public:
  Restorer(const CompiledModel &model, State &state, const char *prefix,
           Error &error)
      : model(model), state(state), prefix(prefix), error(error),
        bundle(prefix, error), keys(model, bundle, error) {}

  bool run();

private:
  bool reportMissing(int64_t index);
  bool restore(int64_t index);
  /// Fails if the checkpoint has other values than the code was compiled with.
  bool checkConstant(int64_t index);
  /// Puts the elements of `wanted` together from the pieces that have them.
  bool gather(Piece &wanted, Pool &memory);

  const CompiledModel &model;
  State &state;
  const char *prefix;
  Error &error;
  Bundle bundle;
  Keys keys;
};
} // namespace

bool Restorer::reportMissing(int64_t index) {
  const CompiledVariable &variable = model.getVariable(index);
  error.set(TFIMP_INVALID_ARGUMENT, "checkpoint '%s' has no variable '%s'",
            prefix, variable.name);
  return strcmp(variable.name, variable.key) != 0 &&
         error.append(", whose key is '%s'", variable.key);
}

bool Restorer::gather(Piece &wanted, Pool &memory) {
  int64_t count = wanted.countElements(), found = 0;
  char *elements = nullptr;
  for (Piece piece : bundle.find(wanted.key)) {
    int64_t common = piece.isLike(wanted) ? countCommon(piece, wanted) : 0;
    if (common == count && common == piece.countElements()) {
      bool isLoaded = bundle.load(piece, memory);
      wanted.data = piece.data;
      return isLoaded;
    }
    if (common == 0)
      continue;
    if (!bundle.load(piece, memory))
      return false;
    if (!elements) {
      int64_t bytes = count * wanted.getElementBytes();
      if (!(elements = memory.allocate<char>(bytes)))
        return false;
      memset(elements, 0, bytes);
    }
    copyCommon(piece, wanted, elements);
    found += common;
  }
  wanted.data = elements;
  return found == count ||
         error.set(TFIMP_INVALID_ARGUMENT,
                   "checkpoint '%s' has only some parts of a tensor", prefix);
}

bool Restorer::restore(int64_t index) {
  const CompiledVariable &variable = model.getVariable(index);
  const Place &place = keys.ofVariable(index);
  const Piece &stored = bundle.find(place.storedKey).front();
  Pool memory(error);
  Piece wanted = {stored.key, stored.dtype, stored.shape};
  if (*place.storedSlice &&
      !(wanted.parseSlice(place.storedSlice, memory, error) &&
        wanted.isLike(stored)))
    return error.set(TFIMP_INVALID_ARGUMENT,
                     "variable '%s' is the slice \"%s\" of '%s', which has "
                     "another shape in checkpoint '%s'",
                     variable.name, place.storedSlice, variable.key, prefix);

  Array<int64_t> sizes;
  for (size_t axis = 0; axis < wanted.shape.size(); ++axis)
    if (!append(sizes, wanted.getLength(axis), error))
      return false;
  TensorView view = {nullptr, sizes.begin(), int32_t(sizes.size()),
                     DataType(stored.dtype)};
  if (!checkType({"the checkpoint's variable", variable}, view, error))
    return false;
  if (!gather(wanted, memory))
    return error.append(" (restoring variable '%s')", variable.name);
  view.data = const_cast<void *>(wanted.data);
  view.type = DataType(variable.dtype);

  // Those who start from one checkpoint are not to draw the same numbers.
  if (variable.flags & TFIMP_VARIABLE_UNSEEDED)
    return state.stageCounter(index, *static_cast<uint64_t *>(view.data));
  Tensor *next = state.stage(index);
  return next && next->copy(view, error);
}

static std::string_view getElement(const Piece &piece, int64_t index) {
  int64_t width = piece.getElementBytes();
  if (piece.dtype != TFIMP_STRING)
    return {static_cast<const char *>(piece.data) + index * width,
            size_t(width)};
  tfimp_string text = static_cast<const tfimp_string *>(piece.data)[index];
  return {text.data, text.size};
}

/// `a` and `b` are the same part of tensors that are alike.
static bool haveEqualElements(const Piece &a, const Piece &b) {
  // TensorFlow saves the entries of a table in any order.
  bool isTable = a.key.ends_with("-keys") || a.key.ends_with("-values");
  uint64_t difference = 0;
  for (int64_t i = 0, count = a.countElements(); i < count; ++i) {
    std::string_view x = getElement(a, i), y = getElement(b, i);
    if (x == y)
      continue;
    if (!isTable)
      return false;
    difference += Checksum().add(x).getMasked();
    difference -= Checksum().add(y).getMasked();
  }
  return difference == 0;
}

bool Restorer::checkConstant(int64_t index) {
  const CompiledVariable &constant = *model.constants[index];
  std::string_view key = keys.ofConstant(index).storedKey;
  if (key.empty())
    return true;
  for (const char *slice = constant.slice, *end; (end = strchr(slice, ';'));
       slice = end + 1) {
    Pool memory(error);
    Piece whole = viewConstant(constant, key, memory), own = whole;
    if (!whole.data)
      return false;
    if (slice != end) {
      Path text("%.*s", int(end - slice), slice);
      if (!own.parseSlice(text.text, memory, error) || !own.isLike(whole))
        continue;
      char *elements =
          memory.allocate<char>(own.countElements() * own.getElementBytes());
      if (!elements)
        return false;
      copyCommon(whole, own, elements);
      own.data = elements;
    }
    // A save of only the state lacks the other parts.
    int64_t held = 0;
    bool isAlike = bundle.find(key).front().isLike(own);
    for (const Piece &piece : bundle.find(key))
      held += isAlike ? countCommon(piece, own) : 0;
    if (isAlike && held != own.countElements())
      continue;
    Piece stored = own;
    if (isAlike && !gather(stored, memory))
      return false;
    if (!isAlike || !haveEqualElements(own, stored))
      return error.set(
          TFIMP_INVALID_ARGUMENT,
          "checkpoint '%s' has another value for '%s', which is compiled into "
          "the model since nothing writes it; compile with that checkpoint, or "
          "with --keep-variable '*'",
          prefix, constant.key);
  }
  return error.getStatus() == TFIMP_OK;
}

bool Restorer::run() {
  if (!(bundle.hasIndex() ? bundle.readIndex() : bundle.readV1()) ||
      !keys.compute())
    return false;
  for (int64_t index = 0; index < state.size(); ++index) {
    if (!keys.ofVariable(index).storedKey.empty()) {
      if (!restore(index))
        return false;
    } else if (!(model.getVariable(index).flags & TFIMP_VARIABLE_LOCAL)) {
      return reportMissing(index);
    }
  }
  for (int64_t index = 0; index < model.constantCount; ++index)
    if (!checkConstant(index))
      return false;
  return true;
}

bool runtime::restoreVariables(const tfimp_model &model, State &state,
                               const char *prefix, Error &error) {
  return Restorer(static_cast<const CompiledModel &>(model), state, prefix,
                  error)
      .run();
}
