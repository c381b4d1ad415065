//===- Platform.h - What the core asks of a platform ------------*- C++ -*-===//
//
// The core calls these functions, `memcpy` and its kin, and nothing else. They
// are defined in lib/Runtime/Platforms. Any thread may call them.
//
//===----------------------------------------------------------------------===//

#ifndef TFIMPORT_LIB_RUNTIME_CORE_PLATFORM_H
#define TFIMPORT_LIB_RUNTIME_CORE_PLATFORM_H

#include "TFImport/Runtime/CPUFeatures.h"

#include <cstdarg>
#include <cstddef>

namespace tfimport::runtime {
extern "C" {

/// Formats as `vsnprintf` does: a text that is too long is cut short, and a NUL
/// ends it.
[[gnu::format(printf, 3, 0)]] void tfimpPlatformFormat(char *buffer,
                                                       size_t size,
                                                       const char *format,
                                                       va_list arguments);

/// Returns the rows of the architecture's table in CPUFeatures.h that this
/// processor has. The core remembers the answer, so this may be slow.
FeatureSet tfimpPlatformDetectFeatures();

/// Returns the name in a row of that table.
const char *tfimpPlatformGetFeatureName(int row);

/// Reads any counter that changes quickly. It seeds unseeded random ops.
uint64_t tfimpPlatformReadTicks();

} // extern "C"
} // namespace tfimport::runtime

#endif // TFIMPORT_LIB_RUNTIME_CORE_PLATFORM_H
