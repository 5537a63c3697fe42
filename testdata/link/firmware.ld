/* The constructs that firmware scripts use. */
ENTRY(_start)
MEMORY {
  FLASH (rx) : ORIGIN = 0x08000000, LENGTH = 64K
  RAM (rwx)  : ORIGIN = 0x20000000, LENGTH = 20K
}
stack_top = ORIGIN(RAM) + LENGTH(RAM);
SECTIONS {
  .text : ALIGN(4) {
    KEEP(*(SORT_BY_NAME(.vectors*)))
    *(EXCLUDE_FILE(*crtend.o) .text .text.*)
    . = ALIGN(4);
    PROVIDE_HIDDEN(text_end = .);
  } >FLASH =0xff
  meta : {
    KEEP(*(meta))
  } >FLASH
  .data : { *(.data .data.*) } >RAM AT>FLASH
  .bss (NOLOAD) : { *(.bss .bss.* COMMON) } >RAM
  /DISCARD/ : { *(.comment) }
}
ASSERT(stack_top > ADDR(.bss), "no room for the stack")
