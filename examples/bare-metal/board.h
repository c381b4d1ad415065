/* Talks to the emulator, or to a debugger, by Arm's semihosting. */

#ifndef BOARD_H
#define BOARD_H

#include <stdint.h>

static inline int32_t boardRequest(uint32_t number, const void *argument) {
  register uint32_t r0 __asm__("r0") = number;
  register const void *r1 __asm__("r1") = argument;
  __asm__ volatile("bkpt 0xAB" : "+r"(r0) : "r"(r1) : "memory");
  return (int32_t)r0;
}

static inline void boardPrint(const char *text) {
  enum { SYS_WRITE0 = 0x04 };
  boardRequest(SYS_WRITE0, text);
}

static inline void boardExit(int status) {
  enum { SYS_EXIT_EXTENDED = 0x20, APPLICATION_EXIT = 0x20026 };
  const uint32_t reason[] = {APPLICATION_EXIT, (uint32_t)status};
  boardRequest(SYS_EXIT_EXTENDED, reason);
}

#endif /* BOARD_H */
