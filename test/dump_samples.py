"""Threads of testdata/dumps/oven, and builds of testdata/dumps/frames.c for each system."""

import gzip
from pathlib import Path

import dump_writer
from dump_writer import Crash, Module, Thread, words
from support import TESTDATA, tool

FOLDER = TESTDATA / "dumps"
BUILD_ID = "00112233445566778899aabbccddeeff01020304"
BASE, STACK = 0x400000, 0x7ffe0000
# The addresses that oven.s gives in its comments.
AFTER_BAKE, AFTER_BARE, AFTER_TURN, AFTER_POINTER, IN_BARE, TURN, AFTER_SELF = (
    BASE + 0x1000 + offset for offset in (0x5, 0x19, 0x1e, 0x20, 0x34, 0x40, 0x45))


def under_bake(pc, *slots, id=7, name=""):
    """A thread at `pc`, with `slots` on its stack below the frame of bake()."""
    stack = STACK + id * 0x100000
    return Thread(id, {"rip": pc, "rsp": stack, "rbp": stack + 8 * len(slots)}, stack, words(*slots, 0, AFTER_BAKE),
                  name)


def oven_minidump(*threads, path="/gone/oven", record=dump_writer.build_id_record(BUILD_ID)):
    return dump_writer.minidump("x86_64", "linux", threads, [Module(path, BASE, 0x3000, record)],
                                Crash(threads[0], 11, 1, 0x20))


def oven_core(*threads, arch="x86_64", first_page=None):
    first_page = (FOLDER / "oven").read_bytes()[:4096] if first_page is None else first_page
    return dump_writer.core(arch, threads, "/gone/oven", BASE, 0x3000, first_page)


def build_frames(folder, arch, system, *flags):
    """Returns the program. On Windows its PDB is beside it."""
    target = {"windows": "pc-windows-msvc", "apple": "apple-macos11", "linux": "linux-gnu"}[system]
    program, unit = Path(folder) / f"frames-{arch}-{system}", Path(folder) / "frames.o"
    own_flags = ["-g", "-gcodeview", "-gno-codeview-command-line",
                 "-mno-stack-arg-probe", "-Xclang",
                 "-object-file-name=frames.o"] if system == "windows" else []
    if arch == "arm":
        target, own_flags = "linux-gnueabi", ["-march=armv7-a", "-mfloat-abi=soft"]
    tool("clang-22", f"--target={arch}-{target}", "-O2", "-fno-stack-protector", "-fno-stack-check", "-fno-pic",
         "-fasynchronous-unwind-tables", "-fdebug-compilation-dir=.", *own_flags, *flags, "-c", "frames.c", "-o", unit,
         cwd=FOLDER)
    if system == "windows":
        program = program.with_suffix(".exe")
        tool("lld-link-22", "/nodefaultlib", "/subsystem:console", "/entry:_start", "/debug", "/Brepro",
             "/pdbaltpath:%_PDB%", "/pdbsourcepath:C:\\src", unit.name, f"/out:{program.name}", cwd=folder)
    elif system == "apple":
        tool("ld64.lld-22", "-arch", arch, "-platform_version", "macos", "11.0", "11.0", "-e", "__start", unit, "-o",
             program)
    else:
        tool("ld.lld-22", "--build-id", "--eh-frame-hdr", "--unresolved-symbols=ignore-all", unit, "-o", program)
    unit.unlink()
    return program


def write_fuzzing_seeds(thread):
    module = Module("oven", BASE, 0x3000, dump_writer.build_id_record(BUILD_ID))
    (FOLDER / "oven.microdump").write_text("\n".join(dump_writer.microdump(thread, [module])) + "\n")
    (FOLDER / "oven.core.gz").write_bytes(gzip.compress(oven_core(thread), mtime=0))
    notes = [("load binary", lambda _: words(1, size=4) + bytes(range(16)) + words(BASE, 0) + b"oven\0"),
             ("all image infos", lambda at: words(1, 1, size=4) + words(at + 24, 48, at, 1, 2, 0x9000, 0, 1)),
             ("process metadata", lambda _: b'{"threads": [{"thread_id": 7}]}')]
    (FOLDER / "oven.macho-core").write_bytes(dump_writer.macho_core(
        Thread(0, {"pc": BASE, "sp": STACK}), [(STACK, 3, thread.stack)], notes, (0x20, 0x92000046)))


def write_all():
    threads = [under_bake(TURN, AFTER_SELF, AFTER_TURN, name="baker"), under_bake(0, AFTER_POINTER, id=8)]
    (FOLDER / "oven.dmp").write_bytes(oven_minidump(*threads))
    (FOLDER / "oven.core").write_bytes(oven_core(*threads))
    write_fuzzing_seeds(threads[0])
    for arch in "x86_64", "arm64":
        build_frames(FOLDER, arch, "apple", "-fomit-frame-pointer")
        build_frames(FOLDER, arch, "windows").with_suffix(".pdb").unlink()
    build_frames(FOLDER, "i386", "windows").unlink()
    build_frames(FOLDER, "arm", "linux", "-mthumb")
