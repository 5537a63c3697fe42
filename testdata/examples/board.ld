ENTRY(reset)
SECTIONS {
  .text 0x08000000 : { KEEP(*(.isr_vector)) *(.text*) }
  .bss 0x20000000 : { *(.bss*) }
}
