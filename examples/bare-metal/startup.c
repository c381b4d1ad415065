/* What a Cortex-M needs before main, and the two functions that a model calls.
 * A vendor's SDK has its own of each. */

#include "board.h"

#include <stddef.h>

/* board.ld defines these. */
extern uint32_t dataInFlash[], dataStart[], dataEnd[];
extern uint32_t bssStart[], bssEnd[], stackTop[];

int main(void);

void reset(void) {
#if defined(__ARM_FP) || defined(__ARM_FEATURE_MVE)
  /* The FPU and Helium are off until CPACR allows coprocessors 10 and 11. */
  *(volatile uint32_t *)0xE000ED88 |= 0xFu << 20;
  __asm__ volatile("dsb\n isb");
#endif
  for (uint32_t *from = dataInFlash, *to = dataStart; to < dataEnd;)
    *to++ = *from++;
  for (uint32_t *to = bssStart; to < bssEnd;)
    *to++ = 0;
  boardExit(main());
}

static void fault(void) {
  boardPrint("the processor faulted\n");
  boardExit(2);
}

/* A program that starts the timer defines this. */
__attribute__((weak)) void onTick(void) {}

static const struct {
  uint32_t *stack;
  void (*handlers[15])(void);
} vectors __attribute__((section(".vectors"), used)) = {
    stackTop, {reset, fault, fault, fault, fault, fault, [14] = onTick}};

/* With a C library, leave these two out. */

void *memcpy(void *to, const void *from, size_t size) {
  for (size_t i = 0; i < size; ++i)
    ((char *)to)[i] = ((const char *)from)[i];
  return to;
}

void *memset(void *to, int byte, size_t size) {
  for (size_t i = 0; i < size; ++i)
    ((char *)to)[i] = (char)byte;
  return to;
}
