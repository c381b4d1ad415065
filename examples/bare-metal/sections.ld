ENTRY(reset)

SECTIONS {
  .vectors : { KEEP(*(.vectors)) } > VECTORS
  /* The model's weights are read-only data, and stay in flash. */
  .text : { *(.text .text.*) *(.rodata .rodata.*) } > FLASH
  .ARM.exidx : { *(.ARM.exidx*) } > FLASH

  .data : ALIGN(4) { data_start = .; *(.data .data.*) . = ALIGN(4); data_end = .; } > RAM AT> FLASH
  data_in_flash = LOADADDR(.data);
  .bss : ALIGN(8) { bss_start = .; *(.bss .bss.* COMMON) . = ALIGN(8); bss_end = .; } > RAM

  stack_top = ORIGIN(RAM) + LENGTH(RAM);
  ASSERT(stack_top - bss_end >= 2K, "too little RAM is left for the stack")
}
