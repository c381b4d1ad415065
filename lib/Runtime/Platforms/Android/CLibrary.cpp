//===- CLibrary.cpp - What Bionic lacks of glibc --------------------------===//
//
// The runtime calls these by their usual names. They stay local to the model.
//
//===----------------------------------------------------------------------===//

#include <cerrno>
#include <cstring>
#include <pthread.h>
#include <sched.h>

// NOLINTBEGIN(readability-identifier-naming)
extern "C" {

int *__errno();
pid_t pthread_gettid_np(pthread_t thread);

int *__errno_location() noexcept { return __errno(); }

int bcmp(const void *a, const void *b, size_t size) noexcept {
  return memcmp(a, b, size);
}

int pthread_setaffinity_np(pthread_t thread, size_t size,
                           const cpu_set_t *cpus) noexcept {
  return sched_setaffinity(pthread_gettid_np(thread), size, cpus) ? errno : 0;
}

} // extern "C"
// NOLINTEND(readability-identifier-naming)
