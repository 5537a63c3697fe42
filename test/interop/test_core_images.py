"""Cores of programs that map their images in unusual ways. The right frames come from the source text."""

import json
import os
import sys

import pytest

from support import XINSPECT, build, report, tool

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


def test_patchelf_moves_the_start_and_not_the_code(tmp_path):
    build(tmp_path, {"a.c": OVEN + MAIN}, "gcc -O1 -g -no-pie a.c -o unpatched", "strip unpatched -o program",
          "patchelf --set-rpath /a/long/way/to/look/for/libraries program")
    core = gcore(tmp_path)
    (tmp_path / "program").unlink()
    assert first_functions(report("stack", core, tmp_path / "unpatched")) == ["scorch", "serve", "main"]


def test_the_package_note(tmp_path):
    note = {"type": "deb", "name": "oven", "version": "1.2-3"}
    build(tmp_path, {"a.c": OVEN + MAIN}, f"gcc -g a.c -Xlinker '--package-metadata={json.dumps(note)}' -o program")
    images = report("info", gcore(tmp_path))["files"][0]["images"]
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
