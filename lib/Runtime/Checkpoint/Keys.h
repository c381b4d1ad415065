//===- Keys.h - Where a checkpoint has a model's tensors --------*- C++ -*-===//

#ifndef TFIMPORT_LIB_RUNTIME_CHECKPOINT_KEYS_H
#define TFIMPORT_LIB_RUNTIME_CHECKPOINT_KEYS_H

#include "Bundle.h"
#include "ObjectGraph.h"

#include "TFImport/Runtime/CompiledModel.h"

namespace tfimport::runtime {

/// Where a tensor of the model goes. The slices are in a saver's notation.
struct Place {
  /// The key that TensorFlow gives it: in the checkpoint's object graph, if it
  /// is there, and else in the model's.
  std::string_view key;
  const char *slice;
  /// The key under which the checkpoint has it, which may be a name of the
  /// variable instead. Empty if there is none.
  std::string_view storedKey;
  const char *storedSlice;
};

/// Returns a constant of the model as the tensor `key`. It has no data if
/// memory is short.
Piece viewConstant(const CompiledVariable &constant, std::string_view key,
                   Pool &pool);

class Keys {
public:
  Keys(const CompiledModel &model, const Bundle &bundle, Error &error)
      : model(model), bundle(bundle), error(error), pool(error),
        match(ours, theirs, error) {}

  /// Returns false, with the reason in the error, if it fails.
  bool compute();

  const Place &ofVariable(int64_t index) const { return places[index]; }
  const Place &ofConstant(int64_t index) const {
    return places[model.variable_count + index];
  }

  /// Notes that a save writes the tensor that the model calls `key`.
  void markSaved(std::string_view key);
  /// Returns an object graph with the tensors of both the checkpoint and the
  /// save, or nothing if the checkpoint needs no other than it has.
  std::string_view mergeGraphs();

private:
  bool readGraphs();
  Place findByKey(const CompiledVariable &tensor);
  /// Returns the key under which the checkpoint has a tensor of this name.
  std::string_view findByName(std::string_view name);

  const CompiledModel &model;
  const Bundle &bundle;
  Error &error;
  Pool pool;
  ObjectGraph ours, theirs;
  ObjectMatch match;
  Array<Place> places;
  bool addsObjects = false;
};

} // namespace tfimport::runtime

#endif // TFIMPORT_LIB_RUNTIME_CHECKPOINT_KEYS_H
