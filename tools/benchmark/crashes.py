"""The crashes that the benchmark reads: cores of real programs, and logs."""

import shutil
import subprocess
from pathlib import Path

from inputs import CACHE, output_of

LOGS = Path(__file__).resolve().parents[2] / "testdata/logs"

# It makes a handle, which connects to nothing, and passes the library a bad pointer.
PROGRAM = """
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
int rados_create(void** cluster, const char* id);
int rados_conf_set(void* cluster, const char* option, const char* value);
pthread_barrier_t ready;
char* volatile heap;
void* idle(void* unused) { pthread_barrier_wait(&ready); for (;;) pause(); }
int main(void) {
  pthread_t thread;
  pthread_attr_t small;
  void* cluster;
  heap = memset(malloc(HEAP + 1), 1, HEAP + 1);
  pthread_attr_init(&small);
  pthread_attr_setstacksize(&small, 1 << 17);
  pthread_barrier_init(&ready, 0, THREADS + 1);
  for (int n = 0; n < THREADS; n++) pthread_create(&thread, &small, idle, 0);
  pthread_barrier_wait(&ready);
  rados_create(&cluster, 0);
  return rados_conf_set(cluster, "keyring", (const char*)8);
}
"""


def librados_core(threads: int, heap_megabytes: int) -> Path:
    """The program is beside it."""
    folder = CACHE / f"core-{threads}-{heap_megabytes}"
    if not (folder / "core").exists():
        folder.mkdir(parents=True, exist_ok=True)
        (folder / "program.c").write_text(PROGRAM)
        output_of("gcc", "-g", "-O1", f"-DTHREADS={threads}", f"-DHEAP={heap_megabytes << 20}L", "program.c",
                  "-pthread",
                  "-l:librados.so.2", "-o", "program", cwd=folder)
        output_of("gdb", "-batch", "-nx", "--readnever", "-ex", "run", "-ex", "gcore core", "./program", cwd=folder)
    return folder / "core"


# The argument chooses which of ten bugs it has.
BUGGY_PROGRAM = "#include <stdlib.h>\n#include <string.h>\nchar* volatile nowhere;\n" + "".join(
    f"int read{n}(void) {{ return strlen(nowhere); }}\nint serve{n}(void) {{ return read{n}() + 1; }}\n"
    for n in range(10)) + f"""
int (*jobs[])(void) = {{{", ".join(f"serve{n}" for n in range(10))}}};
int main(int count, char** words) {{ return jobs[atoi(words[1])](); }}
"""


BREAKPAD = CACHE.with_name("xinspect-tools") / "breakpad/node_modules/minidump/deps/breakpad/src"
HANDLER = """
#include "client/linux/handler/exception_handler.h"
using namespace google_breakpad;
ExceptionHandler handler(MinidumpDescriptor("new"), nullptr, nullptr, nullptr, true, -1);
"""


def build_breakpad_handler(home: Path) -> None:
    """A library that, when preloaded, writes a minidump into the folder `new`."""
    names = """crash_generation_client thread_info ucontext_reader log exception_handler minidump_descriptor pe_file
        microdump_writer linux_dumper linux_ptrace_dumper minidump_writer minidump_file_writer convert_UTF file_id
        string_conversion breakpad_getcontext elfutils guid_creator linux_libc_support memory_mapped_file
        safe_readlink""".split()
    patterns = "client/*.cc", "client/linux/*/*.cc", "common/*.cc", "common/linux/*.cc", "common/linux/*.S"
    sources = [path for pattern in patterns for path in BREAKPAD.glob(pattern) if path.stem in names]
    (home / "handler.cpp").write_text(HANDLER)
    # The handler's constructor must run after those of Breakpad's own globals.
    output_of("g++", "-w", "-shared", "-fPIC", "-znoexecstack", f"-I{BREAKPAD}", f"-I{BREAKPAD.parents[1]}",
              *sources, "handler.cpp", "-o", "handler.so", cwd=home)


def minidumps(count: int, xinspect: Path) -> tuple[Path, Path] | None:
    """A folder of one program's dumps, and a store with Breakpad files of it and of libc. Breakpad's client writes the
    dumps, since minidump_stackwalk finds no frame in lldb's."""
    if not BREAKPAD.exists():
        return None
    home = CACHE / "breakpad-dumps"
    if not (home / "store").exists():
        home.mkdir(parents=True, exist_ok=True)
        (home / "program.c").write_text(BUGGY_PROGRAM)
        output_of("gcc", "-g", "-Wl,--build-id", "program.c", "-o", "program", cwd=home)
        build_breakpad_handler(home)
        (home / "new").mkdir(exist_ok=True)
        for bug in range(10):
            subprocess.run(["./program", str(bug)], cwd=home, env={"LD_PRELOAD": "./handler.so"})
            next((home / "new").iterdir()).rename(home / f"{bug}.dmp")
        output_of(xinspect, "store", "add", "--breakpad", "store", "program", "/lib/x86_64-linux-gnu/libc.so.6",
                  cwd=home)
    folder = home / str(count)
    if not folder.exists():
        folder.mkdir()
        for number in range(count):
            (folder / f"{number}.dmp").hardlink_to(home / f"{number % 10}.dmp")
    return folder, home / "store"


def long_log(megabytes: int) -> Path:
    """A server's chatter, with a sanitizer's report in each megabyte."""
    path = CACHE / f"log-{megabytes}"
    if not path.exists():
        CACHE.mkdir(parents=True, exist_ok=True)
        lines = (f"2026-01-05T10:{n % 60:02}:07.{n:06}Z INFO [worker-{n % 8}] GET /orders/{n * 7919} in {n % 90} ms"
                 f"{f' from buffer {0x7fa293227000 + 64 * n:#x}' if n % 20 == 0 else ''}\n" for n in range(12_000))
        path.write_text(("".join(lines)[:1_000_000] + "\n" + (LOGS / "asan.log").read_text()) * megabytes)
    return path


def reports(count: int) -> Path:
    folder = CACHE / f"reports-{count}"
    if not folder.exists():
        folder.mkdir(parents=True)
        for number in range(count):
            name = ("apple.ips", "apple.crash", "asan.log")[number % 3]
            shutil.copy(LOGS / name, folder / f"{number}-{name}")
    return folder
