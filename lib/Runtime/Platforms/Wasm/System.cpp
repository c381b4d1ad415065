//===- System.cpp - A system with one thread and no files -----------------===//

#include "../../Hosted/System.h"
#include "../../Checkpoint/Checkpoint.h"
#include "../../Core/Platform.h"
#include "../../Hosted/ThreadPool.h"
#include "Imports.h"

namespace tfimport::runtime {

// An engine that lacks an instruction refuses the whole module.
FeatureSet tfimpPlatformDetectFeatures() { return 0; }
const char *tfimpPlatformGetFeatureName(int) { return ""; }

// Browsers make their clocks coarse.
uint64_t tfimpPlatformReadTicks() { return js::random(); }

int64_t system::readNanoseconds() { return js::now() * 1e6; }
int64_t system::readCoarseNanoseconds() { return readNanoseconds(); }

int32_t system::getProcessId() { return 1; }
uintptr_t system::getThreadId() { return 1; }
void system::yield() {}
void system::sleepWhile(std::atomic<uint32_t> &, uint32_t) {}
void system::wake(std::atomic<uint32_t> &) {}

constinit const tfimp_thread_pool kModelsThreadPool = {
    .count_threads = [](void *) { return 1; },
    .run =
        [](void *, void (*job)(void *, int32_t), void *closure, int32_t count) {
          for (int32_t i = 0; i < count; ++i)
            job(closure, i);
        },
    .context = nullptr};

// A module's memory never shrinks.
void system::preferHugePages(void *, int64_t) {}
void system::discardPages(void *, int64_t) {}

static constinit void *attemptContext = nullptr;

bool system::attempt(void (*body)(void *), void *closure, void *context) {
  // An exception leaves the stack pointer where it was thrown. `volatile` gives
  // this function a frame, so its return puts the pointer back.
  void *volatile outer = std::exchange(attemptContext, context);
  bool succeeded = js::attempt(body, closure);
  attemptContext = outer;
  return succeeded;
}

void *system::getAttemptContext() { return attemptContext; }
void system::abandonAttempt() { js::abandon(); }
void system::die(const char *reason) { js::die(reason); }

static bool refuseFiles(Error &error) {
  return error.set(TFIMP_FILE_ERROR, "WebAssembly has no files");
}

bool saveVariables(const tfimp_model &, State &, const char *, Error &error) {
  return refuseFiles(error);
}

bool restoreVariables(const tfimp_model &, State &, const char *,
                      Error &error) {
  return refuseFiles(error);
}

} // namespace tfimport::runtime
