/* What a Cortex-M needs before main, and the two functions that a model calls.
 * A vendor's SDK has its own of each. */

#include "board.h"

#include <stddef.h>

/* board.ld defines these. */
extern uint32_t data_in_flash[], data_start[], data_end[];
extern uint32_t bss_start[], bss_end[], stack_top[];

int main(void);

void reset(void) {
#if defined(__ARM_FP) || defined(__ARM_FEATURE_MVE)
  /* The FPU and Helium are off until CPACR allows coprocessors 10 and 11. */
  *(volatile uint32_t *)0xE000ED88 |= 0xFu << 20;
  __asm__ volatile("dsb\n isb");
#endif
  for (uint32_t *from = data_in_flash, *to = data_start; to < data_end;)
    *to++ = *from++;
  for (uint32_t *to = bss_start; to < bss_end;)
    *to++ = 0;
  board_exit(main());
}

static void fault(void) {
  board_print("the processor faulted\n");
  board_exit(2);
}

/* A program that starts the timer defines this. */
__attribute__((weak)) void on_tick(void) {}

static const struct {
  uint32_t *stack;
  void (*handlers[15])(void);
} vectors __attribute__((section(".vectors"), used)) = {
    stack_top, {reset, fault, fault, fault, fault, fault, [14] = on_tick}};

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
