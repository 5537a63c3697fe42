# The tables of a Go 1.26 program, written out: a real one takes over a megabyte. main.outer holds main.leaf, inlined.
# main.far is in a second run of code, and C code comes before each run.

	.text
c_code:	.fill 32, 1, 0x90
text:	.fill 48, 1, 0x90		# main.outer, of which 8 bytes are padding
	.fill 16, 1, 0x90		# C code that the linker put between the runs
text2:	.fill 16, 1, 0x90		# main.far
etext:

	.section .gopclntab, "a"
header:	.long 0xfffffff1
	.byte 0, 0, 1, 8
	.quad 2, 2, 0
	.quad names - header, units - header, files - header, programs - header, functions - header
names:
outer:	.asciz "main.outer"
leaf:	.asciz "main.leaf"
far:	.asciz "main.far"
units:	.long main_go - files, leaf_go - files
files:
main_go: .asciz "/src/main.go"
leaf_go: .asciz "/src/leaf.go"

# A value starts at -1. Each step changes it, then covers some bytes.
	.macro step change, bytes
	.if \change < 0
	.uleb128 -2 * \change - 1, \bytes
	.else
	.uleb128 2 * \change, \bytes
	.endif
	.endm
programs: .byte 0
outer_files: step 1, 16; step 1, 16; step -1, 8; .byte 0
outer_lines: step 11, 8; step 1, 8; step -7, 16; step 8, 8; .byte 0	# 10, 11, 4, 12
outer_calls: step 0, 16; step 1, 16; step -1, 8; .byte 0
far_files: step 1, 16; .byte 0
far_lines: step 201, 16; .byte 0

	.balign 8
functions:
	.long 0, 1f - functions, 48, 2f - functions, 64
1:	.long 0, outer - names, 0, 0, 0, outer_files - programs, outer_lines - programs, 3, 0, 10
	.byte 0, 0, 0, 4
	.long 0, 0, outer_calls - programs, -1, -1, -1, 0
2:	.long 48, far - names, 0, 0, 0, far_files - programs, far_lines - programs, 0, 0, 200
	.byte 0, 0, 0, 0
tree:	.long 0, leaf - names, 8, 3
runs:	.quad 0, 48, text, 48, 64, text2
end:

	.section .go.buildinfo, "aw"
	.balign 16
	.ascii "\377 Go buildinf:\10\2"
	.fill 16
	.ascii "\10go1.26.0"

	.macro slice from, to
	.quad \from, \to - \from, \to - \from
	.endm
	.section .go.module, "aw"
	.balign 8
	.quad header
	slice names, units; slice units, files; slice files, programs; slice programs, functions; slice functions, tree
	.quad functions, 3, 3
	.quad 0, text, etext, text, etext
	.fill 16, 8
	.quad tree, end
	.quad runs, 2, 2
