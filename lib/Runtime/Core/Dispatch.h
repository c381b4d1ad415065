//===- Dispatch.h - Picks the code that this CPU can run --------*- C++ -*-===//

#ifndef TFIMPORT_LIB_RUNTIME_CORE_DISPATCH_H
#define TFIMPORT_LIB_RUNTIME_CORE_DISPATCH_H

#include "Error.h"

#include "TFImport/Runtime/CPUFeatures.h"
#include "TFImport/Runtime/CompiledModel.h"

namespace tfimport::runtime {

/// Returns the extensions that this CPU has.
FeatureSet getCPUFeatures();

/// Returns the first variant of `entry` that this CPU can run. If there is
/// none, it names what the last one lacks in `error`, and returns null.
EntryPoint chooseVariant(const CompiledEntry &entry, Error &error);

} // namespace tfimport::runtime

#endif // TFIMPORT_LIB_RUNTIME_CORE_DISPATCH_H
