/* A small chip. Each board that the Makefile emulates has at least this much. */
MEMORY {
  FLASH (rx) : ORIGIN = 0x00000000, LENGTH = 128K
  RAM (rw)   : ORIGIN = 0x20000000, LENGTH = 16K
}
REGION_ALIAS("VECTORS", FLASH)

INCLUDE sections.ld
