//===- Validation.h - Checks what callers pass ------------------*- C++ -*-===//
//
// Each check returns false, with the reason in `error`.
//
//===----------------------------------------------------------------------===//

#ifndef TFIMPORT_LIB_RUNTIME_CORE_VALIDATION_H
#define TFIMPORT_LIB_RUNTIME_CORE_VALIDATION_H

#include "Error.h"
#include "Views.h"

namespace tfimport::runtime {

/// A tensor of the model, as messages name it: "input 'x'".
struct Subject {
  const char *kind;
  const tfimp_tensor_info &info;
  /// Whether it is an input or an output of a model for a GPU.
  bool hasDevice = false;
};

/// Checks that `entry` is one of `model`, and takes so many tensors.
bool checkEntry(const tfimp_model &model, const tfimp_entry *entry,
                int32_t inputCount, int32_t outputCount, Error &error);

/// Returns the index of a variable, or -1. The search starts after `previous`,
/// and leaves it at what it finds: a caller that visits all the variables in
/// order takes linear time.
int64_t findVariable(const tfimp_model &model, const char *name,
                     int64_t &previous);

/// Like `findVariable`, for a caller who gets or sets `value`.
int64_t checkVariable(const tfimp_model &model, const char *name,
                      const tfimp_tensor *value, int64_t &previous,
                      Error &error);

bool reportUninitialized(const tfimp_tensor_info &variable, Error &error);

/// Returns the input that has memory among the `bytes` at `data`, or null.
const tfimp_tensor_info *findOverlappingInput(const void *data, int64_t bytes,
                                              const tfimp_entry &entry,
                                              const TensorView *inputs);

/// Checks that the `bytes` at `data`, which hold `output`, overlap no input.
bool checkApart(const tfimp_tensor_info &output, const void *data,
                int64_t bytes, const tfimp_entry &entry,
                const TensorView *inputs, Error &error);

/// Checks that `value`, which `output` holds, does not reach `start`, where
/// `other` begins.
bool checkEndsBefore(const tfimp_tensor_info &output, const TensorView &value,
                     const tfimp_tensor_info &other, const void *start,
                     Error &error);

/// Checks that the header's function had a place for `output`.
bool checkPresent(const tfimp_tensor_info &output,
                  const tfimp_tensor &destination, Error &error);

/// Checks the type, the rank and the static sizes.
bool checkType(Subject subject, const TensorView &tensor, Error &error);

/// Checks all of a tensor that the runtime is to read.
bool checkSource(Subject subject, const tfimp_tensor &tensor, Error &error);

/// Checks each input, and that sizes of one name are equal.
bool checkInputs(const tfimp_entry &entry, const tfimp_tensor *inputs,
                 bool hasDevice, Error &error);

/// Checks that `tensor` can receive a result with the type and shape of
/// `value`.
bool checkDestination(Subject subject, const tfimp_tensor &tensor,
                      const TensorView &value, Error &error);

/// Checks and copies options, which may be null or from another release.
bool readOptions(const tfimp_options *given, tfimp_options &options,
                 bool hasDevice, Error &error);
bool readOptions(const tfimp_run_options *given, tfimp_run_options &options,
                 bool hasDevice, Error &error);

} // namespace tfimport::runtime

#endif // TFIMPORT_LIB_RUNTIME_CORE_VALIDATION_H
