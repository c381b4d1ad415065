//===- Call.h - What every call of an entry point has -----------*- C++ -*-===//

#ifndef TFIMPORT_LIB_RUNTIME_CORE_CALL_H
#define TFIMPORT_LIB_RUNTIME_CORE_CALL_H

#include "Error.h"

#include "TFImport/Runtime/ABI.h"

namespace tfimport::runtime {

/// The part of a call that needs no heap. A model links one of two subclasses:
/// `HostedCall`, or with `--no-heap` the instance in NoHeap/Instance.cpp. Each
/// defines the functions below, and those of ABI.h that use memory or threads.
class Call {
public:
  Error error;

  /// The values for the message of the next `tfimpFail`.
  static constexpr int kMaxNotedValues = kIsBareMetal ? 8 : 64;
  int64_t notedValues[kMaxNotedValues];
  int notedCount = 0;

  /// The options of this run, and the work of its current step.
  tfimp_run_options options = {};
  int64_t flops = 0;
};

/// Tells whether there is a variable `name`, and it has a value.
bool hasState(Call *call, const char *name);

/// Does what `WriteRows` in Functions.td says.
bool writeStateRows(Call *call, const char *name, int64_t length,
                    const TensorView &positions, const TensorView &rows);

} // namespace tfimport::runtime

#endif // TFIMPORT_LIB_RUNTIME_CORE_CALL_H
