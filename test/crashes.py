"""Makes real programs crash, and asks xinspect and gdb for their frames."""

import json
import os
import resource

from support import base_name, marked_line, need, run, tool, xinspect

ARM64_ROOT = "/usr/aarch64-linux-gnu"
# Frames for tail calls are left out: they come from debug info, and gdb follows those through more images.
GDB_SCRIPT = """
import json
gdb.execute("set backtrace past-main on")
gdb.execute("set backtrace past-entry on")
threads = {}
for thread in gdb.selected_inferior().threads():
    thread.switch()
    rows, frame = threads.setdefault(thread.ptid[1], []), gdb.newest_frame()
    while frame is not None and frame.pc() != 0:
        if frame.type() != gdb.TAILCALL_FRAME:
            rows.append([hex(frame.pc()), frame.find_sal().line or None, frame.type() == gdb.INLINE_FRAME])
        frame = frame.older()
json.dump(threads, open("gdb.json", "w"))
"""
OVEN = """\
#include <pthread.h>
#include <signal.h>
#define KEPT __attribute__((noinline))
volatile int heat, *nowhere;
pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
pthread_cond_t ready = PTHREAD_COND_INITIALIZER, never = PTHREAD_COND_INITIALIZER;
static inline __attribute__((always_inline)) void scorch(void) { *nowhere = 1; }  // @scorch
KEPT void burn(void) { scorch(); heat++; }  // @burn
KEPT void on_alarm(int n) { volatile char pad[n]; pad[0] = 0; burn(); heat += pad[0]; }  // @on_alarm
KEPT void bake(void) { raise(SIGALRM); heat++; }  // @bake
// main cannot go on until this thread gives up the lock, so the crash always finds it in its last call.
KEPT void* idle(void* unused) {
  pthread_mutex_lock(&lock);
  pthread_cond_signal(&ready);
  for (;;) pthread_cond_wait(&never, &lock);  // @idle
}
int main(void) {
  static char other_stack[1 << 16];
  pthread_t thread;
  pthread_mutex_lock(&lock);
  pthread_create(&thread, 0, idle, 0);
  pthread_cond_wait(&ready, &lock);
  sigaltstack(&(stack_t){.ss_sp = other_stack, .ss_size = sizeof other_stack}, 0);
  sigaction(SIGALRM, &(struct sigaction){.sa_handler = on_alarm, .sa_flags = SA_ONSTACK}, 0);
  bake();  // @main
  return heat;
}
"""
OVEN_FRAMES = [(name, marked_line(OVEN, name)) for name in ("scorch", "burn", "on_alarm", "bake", "main")]


def allow_cores():
    resource.setrlimit(resource.RLIMIT_CORE, (resource.getrlimit(resource.RLIMIT_CORE)[1],) * 2)
    resource.setrlimit(resource.RLIMIT_STACK, (256 << 10, resource.getrlimit(resource.RLIMIT_STACK)[1]))


def crash(folder, *command, pattern="core*", **environment):
    """The kernel's core, or gdb's where the kernel sends cores elsewhere."""
    need(command[0] if "/" not in command[0] else "gdb")
    run(*command, cwd=folder, preexec_fn=allow_cores, env=os.environ | environment)
    if not list(folder.glob(pattern)):
        tool("gdb", "-batch", "-ex", "handle SIGALRM SIGURG nostop pass", "-ex", "run", "-ex", "gcore core", "--args",
             *command, cwd=folder, preexec_fn=allow_cores, env=os.environ | environment)
    return next(folder.glob(pattern))


def stacks(*arguments):
    result = xinspect("stack", "--json", *arguments)
    assert result.returncode in (0, 1), result.stderr
    return json.loads(result.stdout)["threads"]


def crash_on_arm64(folder, *command):
    return crash(folder, "qemu-aarch64", "-L", ARM64_ROOT, *command, pattern="qemu_*.core")


def arm64_stacks(core, *binaries):
    return stacks(core, *binaries, "--sysroot", ARM64_ROOT)


def frames_by_gdb(folder, core, debugger="gdb", *settings):
    (folder / "frames.py").write_text(GDB_SCRIPT)
    tool(debugger, "-batch", "-nx", *settings, "program", core, "-x", "frames.py", cwd=folder)
    return {int(thread): rows for thread, rows in json.loads((folder / "gdb.json").read_text()).items()}


def rows(thread):
    return [[frame["address"], frame["line"], frame["inlined"]] for frame in thread["frames"]
            if not frame["tail_call"]]


def own_frames(thread, source="a.c"):
    return [(frame["function"], frame["line"]) for frame in thread["frames"] if base_name(frame["file"]) == source]


def assert_agrees(threads, expected):
    """gdb takes a thread that stopped at the start of an inlined call not to have entered it, so it may show fewer."""
    assert len(threads) == len(expected)
    for thread in threads:
        ours, theirs = rows(thread), expected[thread["id"]]
        assert [row[0] for row in ours if not row[2]] == [row[0] for row in theirs if not row[2]]
        assert [row for row in ours if row[0] != ours[0][0]] == [row for row in theirs if row[0] != ours[0][0]]
        assert thread["stopped"] is None


def functions(thread):
    return [frame["function"] for frame in thread["frames"]]
