/* Runs an entry point on a stack of the size that the manual promises, between
 * guard pages. */

#ifndef TFIMP_INTERFACE_VERSION
#include "TFImport/Runtime/tfimp.h"
#endif

#include <stdlib.h>
#include <sys/mman.h>
#include <ucontext.h>

enum { StackBytes = 32 << 10, GuardBytes = 1 << 20 };

static struct {
  tfimp_instance *instance;
  const tfimp_entry *entry;
  const tfimp_tensor *inputs;
  tfimp_tensor *outputs;
  tfimp_status status;
} pending;

static void runPending(void) {
  pending.status = tfimp_run(pending.instance, pending.entry, pending.inputs,
                             pending.entry->input_count, pending.outputs,
                             pending.entry->output_count, NULL);
}

/* NOLINTNEXTLINE(misc-definitions-in-headers) */
tfimp_status runOnSmallStack(tfimp_instance *instance, const tfimp_entry *entry,
                             const tfimp_tensor *inputs,
                             tfimp_tensor *outputs) {
  static char *stack;
  if (!stack)
    stack = (char *)mmap(NULL, GuardBytes + StackBytes, PROT_NONE,
                         MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) +
            GuardBytes;
  ucontext_t caller, small;
  if (mprotect(stack, StackBytes, PROT_READ | PROT_WRITE) || getcontext(&small))
    abort();
  small.uc_stack.ss_sp = stack;
  small.uc_stack.ss_size = StackBytes;
  small.uc_link = &caller;
  makecontext(&small, runPending, 0);
  pending.instance = instance;
  pending.entry = entry;
  pending.inputs = inputs;
  pending.outputs = outputs;
  swapcontext(&caller, &small);
  return pending.status;
}
