"""Dumps of real programs that crash. Cores are held to gdb's frames, and minidumps to the source text."""

import json
import os
import re
import shutil
from pathlib import Path

import pytest

from crashes import (OVEN, OVEN_FRAMES, allow_cores, arm64_stacks, assert_agrees, crash, crash_on_arm64, frames_by_gdb,
                     own_frames, rows, stacks)
from support import base_name, build, marked_line, missing, need, report, run, tool, xinspect

PROGRAMS = {
    "c++": ("a.cpp", "g++ -O2 -g a.cpp -o program", """
#include <algorithm>
#include <functional>
#include <stdexcept>
#include <thread>
#include <vector>
int main(int count, char**) {
  std::vector<int> numbers(100, count);
  std::function<bool(int, int)> order = [](int a, int b) { if (a == b) throw std::logic_error("tie"); return a < b; };
  std::thread([&] { std::sort(numbers.begin(), numbers.end(), order); }).join();
}"""),
    "rust": ("a.rs", "rustc -O -g -C panic=abort a.rs -o program", """
#[inline(never)] fn pick(v: &[usize], i: usize) -> usize { v[i] }
fn main() { let v: Vec<usize> = (0..std::env::args().count() + 2).collect();
            println!("{}", v.iter().map(|i| pick(&v, i * 7)).sum::<usize>()); }"""),
    "signal handler": ("a.c", "gcc -O2 -g -pthread a.c -o program", OVEN),
    "stack overflow": ("a.c", "gcc -O2 -g a.c -o program", """
volatile int depth;
int ping(int n);
__attribute__((noinline)) int pong(int n) { volatile char pad[200]; pad[0] = n; return ping(n + 1) + pad[0]; }
__attribute__((noinline)) int ping(int n) { depth = n; return pong(n) + depth; }
int main(void) { return ping(0) + 1; }"""),
    "vdso": ("a.c", "gcc -O2 -g a.c -o program", """
#include <time.h>
int main(void) { return clock_gettime(CLOCK_MONOTONIC_COARSE, (struct timespec*)8) + 1; }"""),
}
GO = """\
package main

var nowhere *int

func scorch() { *nowhere = 1 } // @scorch

//go:noinline
func burn() { scorch(); println() } // @burn

func main() { burn() } // @main
"""


@pytest.mark.parametrize("name", PROGRAMS)
def test_cores_agree_with_gdb(tmp_path, name):
    source, command, text = PROGRAMS[name]
    build(tmp_path, {source: text}, command)
    core = crash(tmp_path, "./program")
    threads = stacks(core)
    assert_agrees(threads, frames_by_gdb(tmp_path, core))
    assert threads[0]["crashed"] and own_frames(threads[0], source)
    if name == "stack overflow":
        assert len(threads[0]["frames"]) > 1000 and len(xinspect("stack", core).stdout.splitlines()) < 15


@pytest.mark.parametrize("flags", ["", "-ldflags=-s"])
def test_go(tmp_path, flags):
    build(tmp_path, {"a.go": GO}, f"go build {flags} -o program a.go")
    core = crash(tmp_path, "./program", GOTRACEBACK="crash")
    threads = stacks(core)
    assert own_frames(threads[0], "a.go") == [(f"main.{name}", marked_line(GO, name))
                                              for name in ("scorch", "burn", "main")]
    assert [thread["stopped"] for thread in threads] == [None] * len(threads)
    if not flags:
        ours, theirs = ([row[0] for row in table if not row[2]]
                        for table in (rows(threads[0]), frames_by_gdb(tmp_path, core)[threads[0]["id"]]))
        # gdb knows the stub that handlers return to only by a name with "sigaction", which it lacked in Go 1.19.
        stub = next(frame for frame in threads[0]["frames"] if frame["signal"])
        is_known = "sigreturn__sigaction" in tool("nm", tmp_path / "program")
        compared = None if is_known else ours.index(stub["address"]) + 1
        assert ours[:compared] == theirs[:compared]


@pytest.mark.parametrize("is_child", [True, False])
def test_go_thread_caught_in_clone(tmp_path, is_child):
    """gdb stops one side just after the system call, where the child still has its parent's frame pointer."""
    build(tmp_path, {"a.go": GO}, "go build -o program a.go")
    code = tool("objdump", "--disassemble=runtime.clone.abi0", "program", cwd=tmp_path)
    address = int(re.search(r"syscall *\n *(\w+):", code)[1], 16)
    tool("gdb", "-batch", "-nx", "-ex", f"break *{address} if ($rax == 0) == {int(is_child)}",
         "-ex", "run", "-ex", "gcore core", "program", cwd=tmp_path)
    thread = stacks(tmp_path / "core")[0]
    functions = [frame["function"] for frame in thread["frames"]]
    assert int(thread["frames"][0]["address"], 16) == address and thread["stopped"] is None
    assert functions == ["runtime.clone"] if is_child else "runtime.newosproc" in functions


@pytest.mark.parametrize("call, callers", [("sched_yield", []), ("getpid", ["main"])])
def test_arm64_thread_caught_in_clone(tmp_path, call, callers):
    """The first call returns 0, as clone does in the child, and the second a process ID, as it does in the parent."""
    text = (f'#include <sys/syscall.h>\n__attribute__((noinline)) void __clone3(void) {{\n'
            f'  __asm__("mov x8, %0; svc 0; udf 0" :: "i"(SYS_{call}));\n}}\n'
            'int main(void) { __clone3(); return 1; }\n')
    build(tmp_path, {"a.c": text}, "aarch64-linux-gnu-gcc -O2 -g a.c -o program")
    core = crash_on_arm64(tmp_path, "./program")
    (thread,) = arm64_stacks(core, tmp_path / "program")
    assert [name for name, _ in own_frames(thread)] == ["__clone3", *callers] and thread["stopped"] is None


@pytest.mark.parametrize("flags", ["", "-static", "-mbranch-protection=pac-ret"])
def test_arm64_under_qemu(tmp_path, flags):
    command = f"aarch64-linux-gnu-gcc -O2 -g -pthread {flags} a.c -o program"
    build(tmp_path, {"a.c": OVEN}, command)
    core = crash_on_arm64(tmp_path, "./program")
    threads = arm64_stacks(core, tmp_path / "program")
    assert own_frames(threads[0]) == OVEN_FRAMES and [thread["stopped"] for thread in threads] == [None, None]
    build(tmp_path, {"a.c": OVEN.replace("heat++;", "heat++, heat++, heat++, heat++, heat++;")}, command)
    assert own_frames(arm64_stacks(core, tmp_path / "program")[0]) == []


BINDING = """\
#include <sys/mman.h>
extern char __data_start[];
int answer(void);
__attribute__((noinline)) int ask(void) { return answer() + 1; }  // @ask
int main(int count, char** words) {
  if (count > 1) mprotect((void*)((long)__data_start & -4096), 4096, PROT_NONE);
  return ask() + 1;  // @main
}
"""
RESOLVER = """\
static void* choose(void) { return *(void* volatile*)8; }
int answer(void) __attribute__((ifunc("choose")));
"""


@pytest.mark.parametrize("place", ["loader", "stub"])
@pytest.mark.parametrize("cpu", ["aarch64", "x86_64"])
def test_a_crash_between_a_call_and_its_library(tmp_path, cpu, place):
    """The loader calls a resolver that crashes; or the PLT's stub, which has no unwind info, cannot read its slot."""
    is_emulated = cpu == "aarch64"
    compiler = "aarch64-linux-gnu-gcc" if is_emulated else "gcc -Wl,--no-ld-generated-unwind-info"
    build(tmp_path, {"b.c": RESOLVER}, f"{compiler} -O2 -g -shared -fPIC b.c -o libb.so")
    build(tmp_path, {"a.c": BINDING}, f"{compiler} -O2 -g a.c -L. -lb -Wl,-z,lazy,-rpath,{tmp_path} -o program")
    command = ["./program"] + (["protect"] if place == "stub" else [])
    if is_emulated:
        core = crash_on_arm64(tmp_path, *command)
        (thread,) = arm64_stacks(core, tmp_path / "program", tmp_path / "libb.so")
    else:
        (thread,) = stacks(crash(tmp_path, *command))
    assert own_frames(thread) == [(name, marked_line(BINDING, name)) for name in ("ask", "main")]
    assert own_frames(thread, "b.c") == ([("choose", 1)] if place == "loader" else []) and thread["stopped"] is None


def test_arm64_agrees_with_gdb(tmp_path):
    """In QEMU's cores gdb 13 misplaces a PIE, cannot take a signature off, and never gets past a signal handler."""
    build(tmp_path, {"a.c": OVEN.replace("raise(SIGALRM)", "on_alarm(heat + 9)")},
          "aarch64-linux-gnu-gcc -O2 -g -pthread -static a.c -o program")
    core = crash_on_arm64(tmp_path, "./program")
    assert_agrees(stacks(core, tmp_path / "program"), frames_by_gdb(tmp_path, core, "gdb-multiarch"))


@pytest.fixture(scope="module")
def oven(tmp_path_factory):
    folder = tmp_path_factory.mktemp("oven")
    build(folder, {"a.c": OVEN}, "gcc -O2 -g -pthread a.c -o program")
    return folder


def test_gdbs_core_and_systemds_packing(oven):
    tool("gdb", "-batch", "-ex", "handle SIGALRM nostop pass", "-ex", "run", "-ex", "gcore saved", "./program",
         cwd=oven,
         preexec_fn=allow_cores)
    tool("zstd", "saved", cwd=oven)
    tool("lz4", "saved", "saved.lz4", cwd=oven)
    for name in "saved", "saved.zst", "saved.lz4":
        document = report("stack", oven / name)
        assert (document["crash"]["cause"], document["crash"]["address"]) == ("SIGSEGV", "0x0")
        assert [own_frames(thread) for thread in document["threads"]] == [OVEN_FRAMES,
                                                                          [("idle", marked_line(OVEN, "idle"))]]


@pytest.mark.parametrize("style", ["stack", "full"])
def test_lldbs_minidump(oven, style):
    tool("lldb-22", "-b", "-o", "settings set target.disable-aslr false", "-o", "run", "-k",
         f"process save-core --plugin-name=minidump --style {style} {style}.dmp", "-k", "quit", "./program", cwd=oven,
         preexec_fn=allow_cores)
    crashed = stacks(oven / f"{style}.dmp")[0]
    # The smaller style saves only the stack that the thread is on, which here is the signal handler's own.
    expected = (OVEN_FRAMES, None) if style == "full" else (OVEN_FRAMES[:3], "memory-missing")
    assert (own_frames(crashed), crashed["stopped_code"]) == expected


def test_a_program_with_no_build_id_is_held_to_its_headers(tmp_path):
    command = "gcc -O2 -g -pthread -Wl,--build-id=none a.c -o program"
    build(tmp_path, {"a.c": OVEN}, command)
    core = crash(tmp_path, "./program")
    assert own_frames(stacks(core)[0]) == OVEN_FRAMES
    build(tmp_path, {"a.c": OVEN + "int more(void) { return heat; }"}, command)
    assert stacks(core)[0]["stopped_code"] == "other-build"


WINDOWS = """\
#include <windows.h>
#include <dbghelp.h>
#define KEPT __attribute__((noinline))
volatile int heat, *nowhere;
static DWORD WINAPI save(void* exception) {
  HANDLE file = CreateFileA("program.dmp", GENERIC_WRITE, 0, 0, CREATE_ALWAYS, 0, 0);
  MiniDumpWriteDump(GetCurrentProcess(), GetCurrentProcessId(), file, MiniDumpNormal, exception, 0, 0);
  ExitProcess(0);
}
static LONG WINAPI on_crash(EXCEPTION_POINTERS* pointers) {
  MINIDUMP_EXCEPTION_INFORMATION exception = {GetCurrentThreadId(), pointers, FALSE};
  return WaitForSingleObject(CreateThread(0, 0, save, &exception, 0, 0), INFINITE);
}
static inline __attribute__((always_inline)) void scorch(void) { *nowhere = 1; }  // @scorch
KEPT void burn(void) { scorch(); heat++; }  // @burn
KEPT void bake(int n) { volatile char pad[n]; pad[0] = 0; burn(); heat += pad[0]; }  // @bake
int main(int count, char** words) { SetUnhandledExceptionFilter(on_crash); bake(count); return heat; }  // @main
"""


def test_a_minidump_from_wine(tmp_path):
    need("wine")
    libraries = Path("/usr/lib/x86_64-linux-gnu/wine/x86_64-windows")
    if not libraries.is_dir():
        missing("Wine's 64-bit libraries are not installed")
    build(tmp_path, {"a.c": WINDOWS}, "x86_64-w64-mingw32-gcc -O2 -g a.c -ldbghelp -o program.exe")
    environment = os.environ | {"WINEPREFIX": str(tmp_path / "prefix"), "WINEDEBUG": "-all",
                                "WINEDLLOVERRIDES": "mscoree,mshtml="}
    # .ci/windows.sh says why Wine needs a heap that is not randomized.
    run("setarch", "-R", "wine", "program.exe", cwd=tmp_path, env=environment, timeout=600)
    run("wineserver", "--wait", env=environment)
    shutil.rmtree(tmp_path / "prefix")
    document = json.loads(xinspect("stack", "--json", tmp_path / "program.dmp", "--debug-dir", libraries).stdout)
    assert (document["crash"]["cause"], document["crash"]["address"]) == ("EXCEPTION_ACCESS_VIOLATION", "0x0")
    thread = document["threads"][0]
    assert own_frames(thread) == [(name, marked_line(WINDOWS, name)) for name in ("scorch", "burn", "bake", "main")]
    assert thread["stopped"] is None and base_name(thread["frames"][-1]["image"]) == "ntdll.dll"
