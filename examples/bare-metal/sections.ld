ENTRY(reset)

SECTIONS {
  .vectors : { KEEP(*(.vectors)) } > VECTORS
  /* The model's weights are read-only data, and stay in flash. */
  .text : { *(.text .text.*) *(.rodata .rodata.*) } > FLASH
  .ARM.exidx : { *(.ARM.exidx*) } > FLASH

  .data : ALIGN(4) { dataStart = .; *(.data .data.*) . = ALIGN(4); dataEnd = .; } > RAM AT> FLASH
  dataInFlash = LOADADDR(.data);
  .bss : ALIGN(8) { bssStart = .; *(.bss .bss.* COMMON) . = ALIGN(8); bssEnd = .; } > RAM

  stackTop = ORIGIN(RAM) + LENGTH(RAM);
  ASSERT(stackTop - bssEnd >= 2K, "too little RAM is left for the stack")
}
