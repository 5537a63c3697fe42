"""Building Mach-O files with no SDK: by real toolchains, or byte by byte where no assembler still writes the thing."""

import struct

from support import APPLE, TESTDATA, report

LINKERS = ["ld64", "lld"]
ARCHS = ["arm64", "x86_64"]
FUN, BNSYM, SLINE, ENSYM, SO, SOL = 0x24, 0x2E, 0x44, 0x4E, 0x64, 0x84


def cc(arguments, arch="arm64"):
    return f"clang-22 --target={arch}-apple-macos11 -g -c -fno-exceptions -fno-rtti {arguments}"


def link(linker, arguments, arch="arm64"):
    program = {"ld64": f"{APPLE}ld -Z", "lld": "ld64.lld-22"}[linker]
    system = f"'{TESTDATA}/debugmap/libSystem.tbd'"
    return f"{program} -arch {arch} -platform_version macos 11.0 11.0 {arguments} {system}"


def statuses(binary, status=0):
    """What `debugmap` says of each object, after checking its exit status."""
    return [entry["status"] for entry in report("debugmap", binary, status=status)["files"][0]["objects"]]


def function_stabs(line, start=0):
    """What GCC wrote for a six-byte function `co`: (name, type, section, description, value) for each stab."""
    return [
        ("/src/", SO, 1, 0, 0), ("co.c", SO, 1, 0, 0),
        ("", BNSYM, 1, 0, start), ("co:F(0,1)", FUN, 1, line, 0),
        ("", SLINE, 1, line, 0), ("co.h", SOL, 1, 0, 5), ("", SLINE, 1, line + 1, 5),
        ("", FUN, 0, 0, 6), ("", ENSYM, 1, 0, 6), ("", SO, 1, 0, 6),
    ]


def write_stabs_object(path, stabs):
    """An x86-64 object with `_co`, a weak `mov $1, %eax; ret` in a coalesced section, and these stabs."""
    code = bytes([0xB8, 1, 0, 0, 0, 0xC3])
    names, table = b"\0", b""
    for name, *fields in [*stabs, ("_co", 0x0F, 1, 0x80, 0)]:
        table += struct.pack("<IBBHQ", len(names) if name else 0, *fields)
        names += name.encode() + b"\0"
    code_at = 32 + 152 + 24 + 80
    table_at = code_at + 8
    path.write_bytes(
        struct.pack("<8I", 0xFEEDFACF, 0x1000007, 3, 1, 3, code_at - 32, 0x2000, 0)
        + struct.pack("<2I16s4Q4I", 0x19, 152, b"", 0, 6, code_at, 6, 7, 7, 1, 0)
        + struct.pack("<16s16s2Q8I", b"__textcoal_nt", b"__TEXT", 0, 6, code_at, 0, 0, 0, 0x8000040B, 0, 0, 0)
        + struct.pack("<6I", 0x2, 24, table_at, len(stabs) + 1, table_at + len(table), len(names))
        + struct.pack("<8I48x", 0xB, 80, 0, len(stabs), len(stabs), 1, len(stabs) + 1, 0)
        + code.ljust(8, b"\0") + table + names
    )
    return path
