; A coalesced section whose first instruction comes before any symbol.
        .section __TEXT,__shared_code,coalesced,pure_instructions
        .p2align 2
        nop
        .globl _stray
        .weak_definition _stray
_stray: ret
        .subsections_via_symbols
