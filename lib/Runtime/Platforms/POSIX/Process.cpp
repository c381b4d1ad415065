//===- Process.cpp - What Linux and macOS do alike ------------------------===//

#include "../../Hosted/System.h"

#include <csetjmp>
#include <cstdlib>
#include <cstring>
#include <initializer_list>
#include <pthread.h>
#include <sched.h>
#include <unistd.h>

namespace tfimport::runtime {

int32_t system::getProcessId() { return getpid(); }
uintptr_t system::getThreadId() { return pthread_self(); }
void system::yield() { sched_yield(); }
void system::joinThread(Thread thread) { pthread_join(thread, nullptr); }

namespace {
struct Attempt {
  void *context;
  Attempt *outer;
  /// That of glibc is the largest of all the C libraries'.
  jmp_buf escape;
};
} // namespace

static constinit thread_local Attempt *innermost = nullptr;

bool system::attempt(void (*body)(void *), void *closure, void *context) {
  Attempt own = {context, innermost};
  innermost = &own;
  if (_setjmp(own.escape) != 0) {
    innermost = own.outer;
    return false;
  }
  body(closure);
  innermost = own.outer;
  return true;
}

void *system::getAttemptContext() {
  return innermost ? innermost->context : nullptr;
}

void system::abandonAttempt() { _longjmp(innermost->escape, 1); }

void system::die(const char *reason) {
  for (const char *text : {"tfimp runtime: ", reason, "\n"})
    (void)write(STDERR_FILENO, text, strlen(text));
  abort();
}

} // namespace tfimport::runtime
