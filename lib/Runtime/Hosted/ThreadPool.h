//===- ThreadPool.h - A model's own threads ---------------------*- C++ -*-===//

#ifndef TFIMPORT_LIB_RUNTIME_HOSTED_THREADPOOL_H
#define TFIMPORT_LIB_RUNTIME_HOSTED_THREADPOOL_H

#include "TFImport/Runtime/tfimp.h"

namespace tfimport::runtime {

inline constexpr int32_t kMaxThreads = 256;
/// Two cache lines, which some processors fetch together.
inline constexpr int64_t kFalseSharingBytes = 128;

/// Its threads start when they are first needed, and end when the model is
/// unloaded.
extern const tfimp_thread_pool kModelsThreadPool;

} // namespace tfimport::runtime

#endif // TFIMPORT_LIB_RUNTIME_HOSTED_THREADPOOL_H
