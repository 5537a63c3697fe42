"""Stacks on which an unwinder can lose frames and not notice. The right frames come from the source text, from gdb or
from Go's own traceback."""

import os
import re
import struct

import pytest

import dump_writer
from crashes import crash, crash_on_arm64, functions, stacks
from dump_writer import Module, Thread, words
from support import build, marked_line, need, report, run, symbols, tool

TAIL_CALLS = """\
#define APART __attribute__((noinline))
volatile int heat, *nowhere;
void turn(void);
APART void burn(void) { *nowhere = 1; }  // @burn
APART void left(void) { heat = 2; burn(); }
APART void right(void) { heat = 3; burn(); }
APART void choose(void) { if (heat) left(); else right(); }
APART void preheat(void) { heat = 4; choose(); }  // @preheat
APART int bake(void) { turn(); return heat; }  // @bake
int main(void) { return bake() + 1; }  // @main
"""
TURN = "void preheat(void);\nvoid turn(void) { preheat(); }\n"


@pytest.mark.parametrize("compiler", ["gcc", "gcc -gdwarf-4", "gcc -gsplit-dwarf", "clang-22"])
def test_tail_calls_that_every_way_has(tmp_path, compiler):
    """Either left() or right() may have run, so neither is shown, nor the line of choose() that called it."""
    build(tmp_path, {"a.c": TAIL_CALLS, "b.c": TURN}, f"{compiler} -O2 -g a.c b.c -o program")
    core = crash(tmp_path, "./program")
    (thread,) = stacks(core)
    assert [(frame["function"], frame["line"], frame["tail_call"]) for frame in thread["frames"][:5]] == [
        ("burn", marked_line(TAIL_CALLS, "burn"), False), ("preheat", marked_line(TAIL_CALLS, "preheat"), True),
        ("turn", 2, True), ("bake", marked_line(TAIL_CALLS, "bake"), False),
        ("main", marked_line(TAIL_CALLS, "main"), False)]
    said = tool("gdb", "-batch", "-nx", "-ex", "bt", "program", core, cwd=tmp_path)
    by_gdb = re.findall(r"^#\d+ +(?:0x\w+ in )?(\w+)", said, re.M)
    assert by_gdb[-5:] == functions(thread)[:5] or compiler == "clang-22"  # gdb 13 does not read DW_AT_call_pc.


GO = """\
package main

import (
    "os"
    "runtime/debug"
    "sync"
    "unsafe"
)

//go:noinline
func rise(height int) int { return rise(height+1) + 1 }

//go:linkname systemstack runtime.systemstack
func systemstack(func())

var nowhere *int
var _ unsafe.Pointer

//go:noinline
func fault() { systemstack(func() { *nowhere = 1 }); println() }

func main() {
    debug.SetMaxStack(1 << 14)
    var group sync.WaitGroup
    group.Add(1)
    go func() {
        if len(os.Args) > 1 {
            fault()
        }
        rise(0)
    }()
    group.Wait()
}
"""


@pytest.fixture(scope="module", params=["amd64", "arm64"])
def go_program(request, tmp_path_factory):
    need("go")
    folder = tmp_path_factory.mktemp("go")
    (folder / "a.go").write_text(GO)
    (folder / "empty.s").write_text("")
    (folder / "go.mod").write_text("module oven\n")
    flags = ["-ldflags=-checklinkname=0"] if "checklinkname" in run("go", "tool", "link", "-help").stderr else []
    tool("go", "build", *flags, "-o", "program", cwd=folder, env=os.environ | {"GOARCH": request.param})
    return request.param, folder / "program"


@pytest.mark.parametrize("switch", ["morestack", "systemstack"])
def test_go_across_its_stack_switches(tmp_path, go_program, switch):
    arch, program = go_program
    command = [program] + ["fault"] * (switch == "systemstack")
    if arch == "arm64":
        core = crash(tmp_path, "qemu-aarch64", *command, pattern="qemu_*.core", GOTRACEBACK="crash")
    else:
        core = crash(tmp_path, *map(str, command), GOTRACEBACK="crash")
    (thread,) = [thread for thread in stacks(core, program) if "main.main.func1" in functions(thread)]
    after = functions(thread)[functions(thread).index(f"runtime.{switch}") + 1:]
    expected = ["main.fault"] if switch == "systemstack" else ["main.rise"] * max(100, after.count("main.rise"))
    assert [name for name in after if name.startswith("main.")] == [*expected, "main.main.func1"]
    assert (thread["stopped"], thread["gap"]) == (None, None)


SVE = """\
#include <arm_sve.h>
volatile int* nowhere;
__attribute__((noipa)) void scorch(void* unused) { *nowhere = 1; }
__attribute__((noipa)) void bake(void) { svint32_t tray = svdup_s32(1); scorch(&tray); nowhere++; }
__attribute__((noipa)) void turn(void) { bake(); nowhere++; }
int main(void) { turn(); return 1; }
"""


def test_a_frame_whose_size_depends_on_sve(tmp_path):
    """QEMU's cores lack the kernel's note with the vectors' length."""
    build(tmp_path, {"a.c": SVE},
          "aarch64-linux-gnu-gcc -static -g -O2 -fomit-frame-pointer -march=armv8.2-a+sve a.c -o program")
    core = crash_on_arm64(tmp_path, "-cpu", "max,sve-default-vector-length=48", "./program")
    (thread,) = report("stack", core, tmp_path / "program", status=1)["threads"]
    assert functions(thread)[:2] == ["scorch", "bake"] and "vg" in (thread["gap"] or thread["stopped"])

    contents = bytearray(core.read_bytes())
    offset, _, _, size = struct.unpack_from("<4Q", contents, 64 + 8)
    notes = contents[offset:offset + size] + struct.pack("<III8s8xH6x", 6, 16, 0x405, b"LINUX", 48)
    struct.pack_into("<4Q", contents, 64 + 8, len(contents), 0, 0, len(notes))
    core.write_bytes(contents + notes)
    (thread,) = report("stack", core, tmp_path / "program")["threads"]
    assert functions(thread)[:4] == ["scorch", "bake", "turn", "main"]


def test_a_swift_async_frame_and_a_new_opcode(tmp_path):
    """Swift sets bit 60 of the frame pointer that it saves. 0x2b is DW_CFA_AARCH64_set_ra_state."""
    need("aarch64-linux-gnu-gcc")
    build(tmp_path, {"a.c": """
__attribute__((noinline)) void scorch(volatile int* tray) { *tray = 1; }
__attribute__((noinline, swiftasynccall)) void bake(__attribute__((swift_async_context)) void* task) {
  __asm__ volatile(".cfi_escape 0x2b, 0, 0");
  scorch(task);
  *(volatile int*)task = 2;
}
__attribute__((noinline)) int run_job(void* task) { bake(task); return *(volatile int*)task; }
int main(int count, char** words) { return run_job(words[count]) + 1; }
"""}, "clang-22 --target=aarch64-linux-gnu -fuse-ld=lld -static -g -O1 -fno-omit-frame-pointer a.c -o program")
    (thread,) = report("stack", crash_on_arm64(tmp_path, "./program"), tmp_path / "program")["threads"]
    assert [(frame["function"], frame["found_by"]) for frame in thread["frames"][1:4]] == [
        (name, "unwind-info") for name in ("bake", "run_job", "main")]


@pytest.mark.parametrize("is_fiber", [True, False])
def test_a_return_address_of_zero(tmp_path, is_fiber):
    """It ends a fiber's stack, and is damage where memset() wrote it."""
    build(tmp_path, {"a.c": """
#include <stdlib.h>
#include <string.h>
volatile int size = 48, *nowhere;
__attribute__((noipa)) void scorch(void) { *nowhere = 1; }
__attribute__((noipa)) void serve(void) { char name[16]; if (!FIBER) memset(name, 0, size); scorch(); size = *name; }
int main(void) {
  if (FIBER) __asm__("mov %0, %%rsp; xor %%ebp, %%ebp; push $0; jmp serve" :: "r"((char*)calloc(1, 65536) + 65472));
  serve();
  return size;
}"""}, f"gcc -O1 -g -fno-stack-protector -U_FORTIFY_SOURCE -DFIBER={is_fiber:d} a.c -o program")
    (thread,) = stacks(crash(tmp_path, "./program"))
    assert (functions(thread), thread["stopped_code"]) == (["scorch", "serve"], None if is_fiber else "bad-stack")


CARVED = """
#include <string.h>
#define APART __attribute__((noipa))
volatile int size = 1, *nowhere;
APART void scorch(void) { *nowhere = 1; }
APART void serve(void) { char name[32] = ""; __asm__("" :: "r"(name) : "memory"); scorch(); size++; }
APART void start(char* top) { __asm__("mov %0, %%rsp; xor %%ebp, %%ebp; push $0; jmp serve" :: "r"(top)); }
APART void host(void) { _Alignas(16) char room[16384]; memset(room, 0, 16384); start(room + sizeof room); size++; }
APART void slip(void) { ((void* volatile*)__builtin_frame_address(0))[size] = 0; scorch(); size++; }
APART void tidy(void) { slip(); size++; }
int main(int count, char** words) {
  _Alignas(16) char room[16384] = "";
  if (*words[1] == 'm') start(room + sizeof room);
  if (*words[1] == 'h') host();
  tidy();
  return size;
}"""


@pytest.mark.parametrize("level", ["-O0", "-O2"])
def test_a_fiber_whose_stack_is_in_another_frame(tmp_path, level):
    """The owner's callers are above it, as they are above a return address that one stray store has cleared."""
    build(tmp_path, {"a.c": CARVED}, f"gcc {level} -g -fno-stack-protector a.c -o program")
    for name, expected in ("main", ("serve", None)), ("host", ("serve", None)), ("slip", ("slip", "bad-stack")):
        (tmp_path / name).mkdir()
        (thread,) = stacks(crash(tmp_path / name, str(tmp_path / "program"), name))
        assert (functions(thread)[-1], thread["stopped_code"]) == expected, name


@pytest.mark.parametrize("frame_pointer", ["-fomit-frame-pointer", "-fno-omit-frame-pointer"])
def test_a_frame_pointer_that_passes_over_a_caller(tmp_path, frame_pointer):
    """bake() has no unwind info, and both it and its caller are called through pointers."""
    build(tmp_path, {"b.c": "void bake(void (*next)(void)) { volatile int tray[9]; next(); tray[0] = 1; }\n", "a.c": """
volatile int* nowhere;
void bake(void (*)(void));
void scorch(void) { *nowhere = 1; }
void (*volatile to_bake)(void (*)(void)) = bake;
void turn(void) { to_bake(scorch); }
void (*volatile to_turn)(void) = turn;
int main(void) { to_turn(); }"""}, f"gcc -O1 {frame_pointer} -fno-asynchronous-unwind-tables -c b.c",
          "gcc -g a.c b.o -o program")
    (thread,) = stacks(crash(tmp_path, "./program"))
    assert ("turn" in functions(thread), thread["gap"] is None) == ("-fno-" in frame_pointer,) * 2


LEAF = """\
volatile int sink;
unsigned long strlen(const char*);
__attribute__((noinline)) void scorch(const char* text) { sink = strlen(text); }
__attribute__((noinline)) void bake(const char* text) { scorch(text); sink++; }
void serve(void) { bake(0); sink++; }
"""


def return_addresses(binary):
    """{function: the address after its last call}."""
    listing = tool("llvm-objdump-22", "-d", "--no-show-raw-insn", binary)
    return {name: int(found[-1], 16) for name, code in re.findall(r"<(\w+)>:\n(.*?)(?:\n\n|\Z)", listing, re.S)
            if (found := re.findall(r"\s(?:bl|callq)\s.*\n *(\w+):", code))}


@pytest.mark.parametrize("frame_pointer", ["-fomit-frame-pointer", "-fno-omit-frame-pointer"])
@pytest.mark.parametrize("arch", ["arm64", "x86_64"])
def test_a_leaf_in_a_missing_library(tmp_path, arch, frame_pointer):
    """The program called it through the PLT. Each of these functions has a frame of 16 bytes."""
    build(tmp_path, {"a.c": LEAF}, f"clang-22 --target={arch}-linux-gnu -O1 -g -fPIC {frame_pointer} -c a.c",
          "ld.lld-22 -shared -Bsymbolic --eh-frame-hdr --build-id=0x" + "22" * 16 + " a.o -o liba.so")
    base, sp = 0x7000000000, 0x7ff0000000
    scorch, bake, serve = (base + return_addresses(tmp_path / "liba.so")[name] for name in ("scorch", "bake", "serve"))
    if arch == "x86_64":
        thread = Thread(1, {"rip": 0x7100001234, "rsp": sp - 8, "rbp": sp}, sp - 8,
                        words(scorch, sp + 16, bake, sp + 32, serve, 0, 0))
    else:
        has_records = frame_pointer == "-fno-omit-frame-pointer"
        thread = Thread(1, {"pc": 0x7100001234, "sp": sp, "x29": sp * has_records, "x30": scorch}, sp,
                        words(sp + 16, bake, sp + 32, serve, 0, 0) if has_records else words(bake, 0, serve, 0, 0, 0))
    modules = [Module("/gone/liba.so", base, 0x40000, dump_writer.build_id_record("22" * 16)),
               Module("/gone/libc.so", 0x7100000000, 0x40000, dump_writer.build_id_record("11" * 16))]
    (tmp_path / "dump").write_bytes(dump_writer.minidump(arch, "linux", [thread], modules))
    (thread,) = stacks(tmp_path / "dump")
    assert (functions(thread), thread["stopped"]) == ([None, "scorch", "bake", "serve"], None)


@pytest.mark.parametrize("flags", ["", "-s"])
def test_a_stack_overflow_in_mingws_probe(tmp_path, flags):
    """___chkstk_ms has no unwind entry, and has pushed two registers."""
    command = "x86_64-w64-mingw32-gcc -O1 -nostdlib -e serve a.c -lgcc -Wl,--no-insert-timestamp"
    build(tmp_path, {"a.c": "__attribute__((noipa)) int dive(int n) { volatile char pad[70000]; return pad[n]; }\n"
                            "int serve(void) { return dive(1) + 1; }\n"},
          f"{command} -o named.exe", f"{command} {flags} -o program.exe")
    returns = return_addresses(tmp_path / "named.exe")
    expected = [symbols(tmp_path / "named.exe")["___chkstk_ms"] + 22, returns["dive"], returns["serve"]]
    thread = Thread(1, {"rip": expected[0], "rsp": 0x5ffe00}, 0x5ffe00, words(70000, 0, *expected[1:], *[0] * 8))
    size = int(re.search(r"SizeOfImage: (\d+)", tool("llvm-readobj-22", "--file-headers", tmp_path / "program.exe"))[1])
    module = Module("program.exe", 0x140000000, size)
    (tmp_path / "dump").write_bytes(dump_writer.minidump("x86_64", "windows", [thread], [module]))
    (thread,) = stacks(tmp_path / "dump", tmp_path / "program.exe")
    assert [int(frame["address"], 16) for frame in thread["frames"]] == expected
