"""Cores of programs that map their images in unusual ways. The right frames come from the source text."""

import json
import os
import sys

import pytest

import dump_writer
from support import XINSPECT, build, report, symbols, tool, xinspect

OVEN = """\
volatile int heat, *nowhere;
__attribute__((noinline)) void scorch(void) { *nowhere = 1; }
__attribute__((noinline)) void serve(void) { scorch(); heat++; }
"""
HEADERS = """\
#define _GNU_SOURCE
#include <dlfcn.h>
#include <fcntl.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
"""
MAIN = "void serve(void);\nint main(void) { serve(); return 1; }\n"
MAPS_AS_DATA = HEADERS + """\
int main(void) {
  void (*serve)(void) = dlsym(OPEN, "serve");
  Dl_info where;
  dladdr(serve, &where);
  mmap((char*)where.dli_fbase - 0x4000, 0x4000, PROT_READ, MAP_PRIVATE | MAP_FIXED_NOREPLACE,
       open("liboven.so", O_RDONLY), 0);
  serve();
  return 1;
}
"""
FILLS_GAP = HEADERS + """\
extern char etext[];
void serve(void);
int main(void) {
  char* gap = (char*)(((uintptr_t)etext & -4096) + 0x4000);
  if (mmap(gap, 4096, PROT_READ, MAP_PRIVATE | MAP_FIXED_NOREPLACE, open("oven.c", O_RDONLY), 0) == gap) serve();
  return 1;
}
"""
MOVES_CODE = HEADERS + """\
extern char __executable_start[], etext[];
void serve(void);
int main(void) {
  size_t size = (etext - __executable_start + 4095) & -4096;
  void* copy = mmap(0, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  memcpy(copy, __executable_start, size);
  mprotect(copy, size, PROT_READ | PROT_EXEC);
  if (mremap(copy, size, size, MREMAP_FIXED | MREMAP_MAYMOVE, __executable_start) != MAP_FAILED) serve();
  return 1;
}
"""
LIBRARY = "gcc -O1 -g -fPIC -shared oven.c -o liboven.so"
PROGRAMS = {
    "mapped again as data": (MAPS_AS_DATA, LIBRARY,
                             "gcc -g '-DOPEN=dlopen(\"./liboven.so\", RTLD_NOW)' a.c -o program"),
    "in another namespace": (MAPS_AS_DATA, LIBRARY + " -fuse-ld=lld",
                             "gcc -g '-DOPEN=dlmopen(LM_ID_NEWLM, \"./liboven.so\", RTLD_NOW)' a.c -o program"),
    "a file in its gap": (FILLS_GAP, "gcc -O1 -g -no-pie -Wl,-z,max-page-size=0x10000 a.c oven.c -o program"),
    "code in anonymous memory": (MOVES_CODE, "gcc -O1 -g a.c oven.c -o program")}


def gcore(folder, program="./program"):
    tool("gdb", "-batch", "-nx", "-ex", "run", "-ex", "gcore core", program, cwd=folder)
    return folder / "core"


def first_functions(document):
    return [frame["function"] for frame in document["threads"][0]["frames"][:3]]


@pytest.mark.parametrize("name", PROGRAMS)
def test_an_image_is_where_the_loader_put_it(tmp_path, name):
    source, *commands = PROGRAMS[name]
    build(tmp_path, {"oven.c": OVEN, "a.c": source}, *commands)
    document = report("stack", gcore(tmp_path))
    assert first_functions(document) == ["scorch", "serve", "main"]
    own = [os.path.basename(image["path"]) for image in document["images"] if image["path"].startswith(str(tmp_path))]
    assert sorted(own) == ["liboven.so", "program"][len(commands) == 1:]


PATCHED_FORMS = ["program", "program.debug", "program.sym", "index"]


@pytest.fixture(scope="module")
def patched(tmp_path_factory):
    """Each form of the program's symbols from before the patch and from after it, and a core of each program."""
    folder = tmp_path_factory.mktemp("patched")
    # At the offset of each function, the patch puts another.
    filler = 'void filler(void) { __asm__(".skip 9000, 0x90"); }\n'
    build(folder, {"a.c": OVEN + MAIN + filler}, "mkdir before after cores",
          "gcc -O1 -g -no-pie -fno-toplevel-reorder a.c -o before/program",
          "patchelf --set-rpath /a/long/way/to/look/for/libraries before/program --output after/program")
    for side in "before", "after":
        tool("objcopy", "--only-keep-debug", "program", "program.debug", cwd=folder / side)
        tool(XINSPECT, "export", "--format", "sym", "program", "-o", "program.sym", cwd=folder / side)
        tool(XINSPECT, "store", "add", folder / f"store-{side}", folder / side / "program")
        next((folder / f"store-{side}").rglob("index")).rename(folder / side / "index")
        tool("strip", folder / side / "program", "-o", folder / "cores/program")
        gcore(folder / "cores").rename(folder / "cores" / side)
        (folder / "cores/program").rename(folder / side / "stripped")
    return folder


@pytest.mark.parametrize("ran, kept", [("after", "before"), ("before", "after"), ("after", "after")])
def test_patchelf_moves_the_start_and_not_the_code(patched, ran, kept):
    for form in PATCHED_FORMS:
        document = json.loads(xinspect("stack", "--json", patched / "cores" / ran, patched / kept / form).stdout)
        expected = ["scorch", "serve", "main"][:3 if form in ("program", "program.sym") else 1]
        assert first_functions(document)[:len(expected)] == expected, form
    address = hex(symbols(patched / "before/program")["serve"])
    assert "serve" in tool(XINSPECT, "symbolize", "-e", patched / ran / "stripped", "--debug-file",
                           patched / kept / "program.sym", address)


@pytest.mark.parametrize("has_entry", [True, False])
def test_a_minidump_of_a_patched_program(patched, tmp_path, has_entry):
    """With no entry point, only code in the first page could show that a Breakpad file is from before the patch."""
    places = symbols(patched / "before/program")
    identity = dump_writer.build_id_record(report("info", patched / "before/program")["files"][0]["id"])
    thread = dump_writer.Thread(1, {"rip": places["serve"], "rsp": 0x9000}, 0x9000, bytes(8))
    vector = {0x47670008: dump_writer.words(9, places["_start"], 0, 0)} if has_entry else {}
    (tmp_path / "dump").write_bytes(dump_writer.minidump(
        "x86_64", "linux", [thread], [dump_writer.Module("/gone/program", 0x3ff000, 0x9000, identity)],
        more_streams=lambda store, text: vector))
    for side in "before", "after":
        for form in PATCHED_FORMS:
            document = json.loads(xinspect("stack", "--json", tmp_path / "dump", patched / side / form).stdout)
            frame = document["threads"][0]["frames"][0]
            is_refused = frame["function"] is None and "patchelf" in frame["reason"]
            assert frame["function"] == "serve" or (form == "program.sym" and not has_entry and is_refused), form


@pytest.mark.parametrize("side", ["before", "after"])
@pytest.mark.parametrize("has_entry", [True, False])
def test_a_breakpad_file_that_does_not_name_the_entry(patched, tmp_path, side, has_entry):
    """Breakpad's own dump_syms leaves out `_start`. The program that ran is not patched."""
    lines = (patched / side / "program.sym").read_text().splitlines(keepends=True)
    (tmp_path / "program.sym").write_text("".join(line for line in lines if not line.endswith(" _start\n")))
    places = symbols(patched / "before/program")
    identity = dump_writer.build_id_record(report("info", patched / "before/program")["files"][0]["id"])
    # At this offset, the file from after the patch has the function too, whether that added one page or two.
    thread = dump_writer.Thread(1, {"rip": places["filler"] + 0x2010, "rsp": 0x9000}, 0x9000, bytes(8))
    vector = {0x47670008: dump_writer.words(9, places["_start"], 0, 0)} if has_entry else {}
    (tmp_path / "dump").write_bytes(dump_writer.minidump(
        "x86_64", "linux", [thread], [dump_writer.Module("/gone/program", 0x400000, 0x9000, identity)],
        more_streams=lambda store, text: vector))
    said = xinspect("stack", "--json", tmp_path / "dump", tmp_path / "program.sym")
    frame = json.loads(said.stdout)["threads"][0]["frames"][0]
    assert (frame["function"], frame["match"]) == ("filler", "proven" if side == "before" else "unverified")
    assert ("patchelf" in said.stdout + said.stderr) == (side == "after")


PATCHED_LOGS = {
    "coredumpctl": "Stack trace of thread 7:\n#0  0x{address:016x} n/a (program + {offset:#x})\n",
    "stackwalk": "Thread 0 (crashed)\n 0  program + {offset:#x}\n    Found by: given as instruction pointer\n\n"
                 "Loaded modules:\n0x003ff000 - 0x00407fff  program  ???  (main)\n",
    "glibc": "Backtrace:\n./program[{after:#x}]\n",
    "memory map": "    @     {after:#x}  (unknown)\n"
                  "00401000-00404000 r-xp 00002000 08:01 5 /gone/program\n"}


@pytest.mark.parametrize("writer", PATCHED_LOGS)
def test_a_log_of_a_patched_program(patched, tmp_path, writer):
    address = symbols(patched / "before/program")["serve"]
    (tmp_path / "log").write_text(PATCHED_LOGS[writer].format(address=address, offset=address - 0x3ff000,
                                                              after=address + 5))
    for side in "before", "after":
        for form in PATCHED_FORMS:
            said = xinspect("symbolize", "--log", tmp_path / "log", "-e", patched / side / form)
            is_refused = form == "program.sym" and said.returncode == 1 and "patchelf" in said.stderr
            assert "filler" not in said.stdout and ("serve" in said.stdout or is_refused), (side, form)


@pytest.mark.parametrize("script", ["", "-Wl,-T,late.ld"], ids=["among the headers", "in a page that cores leave out"])
def test_the_package_note(tmp_path, script):
    note = {"type": "deb", "name": "oven", "version": "1.2-3"}
    build(tmp_path, {"a.c": OVEN + MAIN,
                     "late.ld": "SECTIONS { .note.package : { *(.note.package) } } INSERT AFTER .rodata;"},
          f"gcc -g a.c {script} -Xlinker '--package-metadata={json.dumps(note)}' -o program")
    images = report("stack", gcore(tmp_path))["images"]
    assert [image["package"] for image in images if image["path"].endswith("/program")] == [note]


HOG = HEADERS + OVEN + """\
char* volatile heap;
int main(void) {
  heap = memset(malloc(256 << 20), 1, 256 << 20);
  serve();
  return 1;
}
"""


def test_a_compressed_core_needs_no_memory_for_its_heap(tmp_path):
    build(tmp_path, {"a.c": HOG}, "gcc -O1 -g a.c -o program")
    tool("zstd", "-1", "--rm", gcore(tmp_path))
    measure = ("import resource, subprocess, sys; subprocess.run(sys.argv[1:]); "
               "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)")
    document, kibibytes = tool(sys.executable, "-c", measure, XINSPECT, "stack", "--json",
                               tmp_path / "core.zst").splitlines()
    assert first_functions(json.loads(document)) == ["scorch", "serve", "main"]
    assert int(kibibytes) < 200 << 10
