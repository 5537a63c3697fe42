"""Damage that still decodes: an answer that it changes must say so."""

import os
import re
import select
import signal
import subprocess
from pathlib import Path

from support import XINSPECT, build, hex_lines, tool, xinspect

INLINE = "volatile int v;\nstatic inline __attribute__((always_inline)) void put(int x) { v = x; }\n"

PADDED_UNIT = """
.text
.globl area
area: .skip 16
.section .debug_abbrev
.byte 1, 0x11, 1, 0x25, 0x08, 0x11, 0x01, 0x12, 0x0b, 0, 0
.byte 2, 0x2e, 0, 0x03, 0x08, 0x11, 0x01, 0x12, 0x0b, 0, 0, 0
.section .debug_info
.4byte 2f - 1f
1: .2byte 4; .4byte 0; .byte 8
.byte 1; .asciz "PRODUCER"; .8byte area; .byte 16
.byte 2; .asciz "area"; .8byte area; .byte 16
.skip 500
2:
"""


def debug_info_of(binary):
    row = re.search(r"\.debug_info\s+PROGBITS\s+\w+ (\w+) (\w+)", tool("readelf", "-SW", binary))
    return int(row[1], 16), int(row[2], 16)


def count_changed(sound, copies, addresses):
    """How many of the copies answer differently, after checking that each such answer has a reason or a warning."""
    def ask(binary):
        return xinspect("symbolize", "--json", binary, input=hex_lines(addresses))

    expected, changed = ask(sound).stdout.splitlines(), 0
    for contents in copies:
        sound.with_name("damaged").write_bytes(contents)
        result = ask(sound.with_name("damaged"))
        differing = [line for line, right in zip(result.stdout.splitlines(), expected, strict=True) if line != right]
        assert result.stderr or all('"reason"' in line for line in differing)
        changed += bool(differing)
    return changed


def test_a_flipped_bit_early_in_a_large_zlib_section(tmp_path):
    files = {"a.c": INLINE + "void top(int x) { put(x); }\n", "pad.c": "".join(f"int g{n};\n" for n in range(40_000))}
    build(tmp_path, files, "gcc -g -O1 -c a.c pad.c", "ld --compress-debug-sections=zlib -e top a.o pad.o -o sound")
    sound, (start, _) = (tmp_path / "sound").read_bytes(), debug_info_of(tmp_path / "sound")
    copies = (sound[:at] + bytes([sound[at] ^ 1 << at % 8]) + sound[at + 1:] for at in range(start + 120, start + 160))
    assert count_changed(tmp_path / "sound", copies, ["top"]) > 30


def test_a_zeroed_sector_ends_the_tree_early(tmp_path):
    source = INLINE + "void top(int x) {\n" + "".join(f"put(x + {n});\n" for n in range(200)) + "}\n"
    build(tmp_path, {"a.c": source}, "gcc -g -O1 -c a.c", "ld -e top a.o -o sound")
    sound, (start, size) = (tmp_path / "sound").read_bytes(), debug_info_of(tmp_path / "sound")
    copies = [sound[:at] + bytes(512) + sound[at + 512:] for at in range(start + 512, start + size - 1024, 512)]
    assert count_changed(tmp_path / "sound", copies, [f"top+{n}" for n in range(0, 1700, 9)]) == len(copies) > 5


def test_the_libdwarf_child_ends_with_its_parent(tmp_path):
    build(tmp_path, {"a.c": "".join(f"int f{n}(int x) {{ return x; }}\n" for n in range(3000))}, "gcc -g -c a.c")
    # Nobody reads the pipe, so the child waits on it for as long as it lives.
    with subprocess.Popen([XINSPECT, "dwarf", "--lines", tmp_path / "a.o"], stdout=subprocess.PIPE) as parent:
        listing = Path(f"/proc/{parent.pid}/task/{parent.pid}/children")
        while not (children := listing.read_text().split()):
            assert parent.poll() is None
        watched = os.pidfd_open(int(children[0]))
        parent.kill()
        has_ended = bool(select.select([watched], [], [], 10)[0])
        if not has_ended:
            signal.pidfd_send_signal(watched, signal.SIGKILL)
    assert has_ended


def test_zeros_after_a_units_tree_are_padding_only_from_zig(tmp_path):
    def ask(producer):
        build(tmp_path, {"a.s": PADDED_UNIT.replace("PRODUCER", producer)}, "as a.s -o a.o", "ld -e area a.o -o a")
        result = xinspect("symbolize", tmp_path / "a", "area")
        return result.stdout + result.stderr

    assert "area" in ask("zig 0.15.2") and "damaged" not in ask("zig 0.15.2")
    assert "damaged" in ask("clang version 22")
