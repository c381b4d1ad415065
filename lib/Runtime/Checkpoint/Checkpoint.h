//===- Checkpoint.h - Variables in TensorFlow's checkpoints -----*- C++ -*-===//

#ifndef TFIMPORT_LIB_RUNTIME_CHECKPOINT_CHECKPOINT_H
#define TFIMPORT_LIB_RUNTIME_CHECKPOINT_CHECKPOINT_H

#include "../Hosted/State.h"

namespace tfimport::runtime {

/// Writes all the variables, and keeps whatever else the checkpoint holds. At
/// every moment, the files of `prefix` are either the whole earlier checkpoint
/// or the whole new one.
bool saveVariables(const tfimp_model &model, State &state, const char *prefix,
                   Error &error);

/// Stages a value for each of the variables.
bool restoreVariables(const tfimp_model &model, State &state,
                      const char *prefix, Error &error);

} // namespace tfimport::runtime

#endif // TFIMPORT_LIB_RUNTIME_CHECKPOINT_CHECKPOINT_H
