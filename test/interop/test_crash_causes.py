"""The first line of `stack` on cores of real programs. What is right comes from each program's source text."""

import json
import os
import re
import struct

import pytest

from crashes import ARM64_ROOT, allow_cores, crash, crash_on_arm64
from support import XINSPECT, build, missing, need, report, run, tool, xinspect


def stack(*arguments):
    result = xinspect("stack", "--json", *arguments)
    assert result.returncode in (0, 1), result.stderr
    return json.loads(result.stdout)


def first_line(*arguments):
    return xinspect("stack", *arguments).stdout.splitlines()[0]


def picked(record, expected):
    return {key: record[key] for key in expected}


FAULTS = r"""
#include <assert.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
volatile int heat, *nowhere, *wild = (int*)0xdeadbeefdeadbeef, *stray = (int*)0x12340;
void (*volatile nothing)(void);
static void on_fault(int number) { abort(); }
static void raise_again(int number) { signal(number, SIG_DFL); raise(number); }
static void on_fault_with_info(int number, siginfo_t* info, void* context) { abort(); }
int sink(int depth) { volatile char pad[300]; pad[0] = depth; return sink(depth + 1) + pad[0]; }
int main(int count, char** words) {
  static char room[1 << 16];
  struct sigaction action = {.sa_sigaction = on_fault_with_info, .sa_flags = SA_SIGINFO | SA_ONSTACK};
  sigaltstack(&(stack_t){room, 0, sizeof room}, 0);
#define CASE(name) if (strstr(words[1], name))
  CASE("informed handler") sigaction(SIGSEGV, &action, 0);
  CASE("plain handler") signal(SIGSEGV, on_fault);
  CASE("raised again") signal(SIGSEGV, raise_again);
  CASE("other handler") signal(SIGUSR1, on_fault), raise(SIGUSR1);
  CASE("null write") *nowhere = 1;
  CASE("null read") heat = nowhere[2];
  CASE("null call") nothing();
  CASE("constant") *(volatile char*)"constant" = 1;
  CASE("stray") *stray = 1;
  CASE("wild") *wild = 1;
  CASE("overflow") sink(0);
  CASE("divide") heat = count / heat;
  CASE("assert") assert(heat > 200);
  CASE("twice") { void* volatile block = malloc(8); free(block); free(block); }
  CASE("sent") if (fork() == 0) kill(getppid(), SIGSEGV); else for (;;) pause();
  return 0;
}
"""
CRASHES = {
    "null write": {"cause": "SIGSEGV", "address": "0x0", "access": "write", "kind": "null-pointer"},
    "null read": {"address": "0x8", "access": "read", "kind": "null-pointer", "code": "SEGV_MAPERR"},
    "null call": {"address": "0x0", "access": "execute", "kind": "null-pointer", "instruction": None},
    "constant": {"access": "write", "kind": None, "code": "SEGV_ACCERR"},
    "wild": {"address": "0xdeadbeefdeadbeef", "access": "write", "kind": "wild-pointer"},
    "overflow": {"access": "write", "kind": "stack-overflow"},
    "divide": {"cause": "SIGFPE", "code": "FPE_INTDIV", "access": None},
    "twice": {"cause": "SIGABRT", "kind": None, "message": "free(): double free detected in tcache 2"},
    "sent": {"cause": "SIGSEGV", "kind": "sent", "address": None, "instruction": None},
    "other handler": {"cause": "SIGABRT", "first_fault": None}}


@pytest.fixture(scope="module")
def faults(tmp_path_factory):
    folder = tmp_path_factory.mktemp("faults")
    build(folder, {"a.c": FAULTS}, "gcc -O1 -g a.c -o program")
    return folder / "program"


def core_after_handlers(folder, *command, **environment):
    tool("gdb", "-batch", "-nx", "-ex", "handle SIGSEGV SIGUSR1 SIGURG nostop pass", "-ex", "run", "-ex", "gcore core",
         "--args", *command, cwd=folder, preexec_fn=allow_cores, env=os.environ | environment)
    return folder / "core"


@pytest.mark.parametrize("name", CRASHES)
def test_faults(tmp_path, faults, name):
    core = (core_after_handlers if "handler" in name else crash)(tmp_path, str(faults), name)
    document = stack(core)
    assert picked(document["crash"], CRASHES[name]) == CRASHES[name]
    assert document["command_line"].startswith(str(faults)[:60])
    assert (document["crash"]["sender"] not in (None, document["pid"])) == (name == "sent")


def test_registers_and_the_instruction_agree_with_gdb(tmp_path, faults):
    core = crash(tmp_path, str(faults), "null write")
    said = tool("gdb", "-batch", "-nx", faults, core, "-ex", "set disassembly-flavor intel", "-ex", "x/i $pc", "-ex",
                "info registers")
    document = stack(core)
    registers = dict(re.findall(r"^(r\w+) +(0x\w+)", said, re.M))
    assert len(registers) == 17 and picked(document["threads"][0]["registers"], registers) == registers
    instruction = re.search(r"=> .*:\t(.*)", said)[1].lower().replace("0x", "")
    assert re.sub(r"\s", "", instruction) == re.sub(r"\s|0x", "", document["crash"]["instruction"])
    text = xinspect("stack", core, "--registers", "--source", "0").stdout
    assert re.search(rf"rip +0x0*{registers['rip'][2:]}\b", text) and 'CASE("null write")' in text


def test_a_failed_assert(tmp_path, faults):
    assert first_line(crash(tmp_path, str(faults), "assert")).endswith("main: Assertion `heat > 200' failed.")


@pytest.mark.parametrize("name, expected", [
    ("informed handler, stray", {"cause": "SIGSEGV", "address": "0x12340", "access": "write", "code": "SEGV_MAPERR"}),
    ("plain handler, null read", {"cause": "SIGSEGV", "address": "0x8", "access": "read", "kind": "null-pointer"}),
    ("informed handler, overflow", {"cause": "SIGSEGV", "kind": "stack-overflow"})])
def test_the_fault_whose_handler_aborts(tmp_path, faults, name, expected):
    found = stack(core_after_handlers(tmp_path, faults, name))["crash"]
    assert found["cause"] == "SIGABRT" and picked(found["first_fault"], expected) == expected


def test_the_fault_whose_handler_raises_it_again(tmp_path, faults):
    tool("gdb", "-batch", "-nx", "-ex", "run", "-ex", "continue", "-ex", "gcore core", "--args", faults,
         "raised again, null read", cwd=tmp_path)
    found = stack(tmp_path / "core")["crash"]
    first = found["first_fault"]
    assert (found["code"], first["address"], first["access"]) == ("SI_TKILL", "0x8", "read")


@pytest.mark.parametrize("flags", ["", "-static"])
@pytest.mark.parametrize("handler, is_shown", [("siglongjmp(back, 1)", False), ("abort()", True)])
def test_the_message_of_an_assert_that_was_survived(tmp_path, flags, handler, is_shown):
    build(tmp_path, {"a.c": f"""#include <assert.h>
#include <setjmp.h>
#include <signal.h>
#include <stdlib.h>
sigjmp_buf back;
void on_abort(int number) {{ signal(number, SIG_DFL); {handler}; }}
int main(int count, char** words) {{ signal(SIGABRT, on_abort); if (!sigsetjmp(back, 1)) assert(count == 7); abort(); }}
"""}, f"gcc -g {flags} a.c -o program")
    tool("gdb", "-batch", "-nx", "-ex", "run", "-ex", "continue", "-ex", "gcore core", "./program", cwd=tmp_path)
    assert ("count == 7" in first_line(tmp_path / "core")) == is_shown


def test_a_pure_virtual_call(tmp_path):
    build(tmp_path, {"a.cpp": """
struct Oven { Oven() { heat(); } void heat() { bake(); } virtual void bake() = 0; };
struct Kiln : Oven { void bake() override {} };
int main() { Kiln kiln; }"""}, "g++ a.cpp -o program")
    assert stack(crash(tmp_path, "./program"))["crash"]["kind"] == "pure-virtual-call"


def test_a_thread_that_is_not_joined(tmp_path):
    source = "#include <thread>\n#include <unistd.h>\nint main() { std::thread idle(pause); }"
    build(tmp_path, {"a.cpp": source}, "g++ -pthread a.cpp -o program")
    assert first_line(crash(tmp_path, "./program")).endswith("SIGABRT, from std::terminate")


def test_a_breakpoint_is_no_crash_and_a_trap_is_one(tmp_path):
    build(tmp_path, {"a.c": 'int main(void) { __asm__("nop; nop; int3"); }'}, "gcc -g a.c -o program")
    tool("gdb", "-batch", "-nx", "-ex", "break main", "-ex", "run", "-ex", "gcore stopped", "-ex", "continue", "-ex",
         "gcore trapped", "./program", cwd=tmp_path)
    stopped = stack(tmp_path / "stopped")
    assert (stopped["crash"], stopped["threads"][0]["crashed"]) == (None, False)
    assert stack(tmp_path / "trapped")["crash"]["cause"] == "SIGTRAP"


THROWS = r"""
#include <cstring>
#include <exception>
#include <stdexcept>
#include <string>
#include <thread>
namespace shop {
struct Mark { virtual ~Mark() = default; long size = 1; };
struct Sold : Mark, std::runtime_error { using runtime_error::runtime_error; };
}
[[gnu::noinline]] void price(std::string bread) { throw std::out_of_range("no price for " + bread); }
int main(int, char** words) {
  try { throw std::logic_error("an earlier one"); } catch (...) {}
#define CASE(name) if (!strcmp(words[1], name))
  CASE("standard") price("rye");
  CASE("derived") throw shop::Sold("none left");
  CASE("int") throw 7;
  CASE("thread") std::thread(price, "spelt").join();
  CASE("noexcept") []() noexcept { price("oats"); }();
  CASE("pointer") std::rethrow_exception(std::make_exception_ptr(std::length_error("too long")));
  std::terminate();
}
"""
THROWN = {"standard": ("std::out_of_range", "no price for rye"), "derived": ("shop::Sold", "none left"),
          "int": ("int", None), "thread": ("std::out_of_range", "no price for spelt"),
          "noexcept": ("std::out_of_range", "no price for oats"), "pointer": ("std::length_error", "too long"),
          "none": (None, None)}


@pytest.mark.parametrize("compiler", ["g++", "g++ -static", "clang++-22 -stdlib=libc++"])
def test_uncaught_exceptions(tmp_path, compiler):
    need(compiler.split()[0])
    if "libc++" in compiler and run(*compiler.split(), "-E", "-xc++", "-", input="#include <version>").returncode:
        missing("libc++'s headers are not installed")
    build(tmp_path, {"a.cpp": THROWS}, f"{compiler} -O1 -g -pthread a.cpp -o program")
    for name, expected in THROWN.items():
        (tmp_path / name).mkdir()
        found = stack(crash(tmp_path / name, str(tmp_path / "program"), name))["crash"]
        assert (found["exception"], found["message"]) == expected, name


def test_causes_on_arm64(tmp_path):
    build(tmp_path, {"a.cpp": THROWS, "a.c": FAULTS}, "aarch64-linux-gnu-g++ -O1 -g a.cpp -o throws",
          "aarch64-linux-gnu-gcc -O1 -g a.c -o faults")
    for program, name, ending in [("throws", "standard", "from an uncaught std::out_of_range: no price for rye"),
                                  ("faults", "null read", "SIGSEGV at 0x8, a read through a null pointer"),
                                  ("faults", "twice", "double free detected in tcache 2")]:
        (tmp_path / name).mkdir()
        core = crash_on_arm64(tmp_path / name, tmp_path / program, name)
        assert first_line(core, tmp_path / program, "--sysroot", ARM64_ROOT).endswith(ending)


RUST = """\
fn main() {
    let name = std::env::args().nth(1).unwrap();
    if name == "literal" { panic!("the oven is cold") }
    panic!("no price for {}", name)
}
"""


def test_rust_panics(tmp_path):
    build(tmp_path, {"a.rs": RUST}, "rustc -O -C panic=abort a.rs -o program")
    for name, message in ("literal", "the oven is cold"), ("rye", "no price for rye"):
        (tmp_path / name).mkdir()
        found = stack(crash(tmp_path / name, str(tmp_path / "program"), name))["crash"]
        assert (found["kind"], found["message"]) == ("panic", message)


GO = """\
package main

import "os"

func main() {
    switch os.Args[1] {
    case "text":
        panic("the oven is cold")
    case "index":
        println(os.Args[len(os.Args)+1])
    }
    select {}
}
"""


def test_go_panics(tmp_path):
    need("go")
    build(tmp_path, {"a.go": GO})
    tool("go", "build", "-o", "program", "a.go", cwd=tmp_path, env=os.environ | {"CGO_ENABLED": "0"})
    for name, expected in [("text", ("panic", "the oven is cold")),
                           ("index", ("panic", "runtime error: index out of range [3] with length 2")),
                           ("stuck", ("fatal-error", "all goroutines are asleep - deadlock!"))]:
        (tmp_path / name).mkdir()
        found = stack(crash(tmp_path / name, str(tmp_path / "program"), name, GOTRACEBACK="crash"))["crash"]
        assert (found["kind"], found["message"]) == expected


GO_BUGS = """\
package main

import "os"

type till struct{ total *int }

//go:noinline
func (t *till) ring(price int) { *t.total += price }

func charge(prices []int) { (&till{}).ring(prices[0]) }

func main() {
    go func() { select {} }()
    if os.Args[1] == "text" {
        panic("the oven is cold")
    }
    charge(make([]int, len(os.Args[1])-3))
}
"""


def test_a_go_traceback_has_the_signature_of_its_core(tmp_path):
    need("go")
    build(tmp_path, {"a.go": GO_BUGS})
    tool("go", "build", "-o", "program", "a.go", cwd=tmp_path, env=os.environ | {"CGO_ENABLED": "0"})
    for name, functions in [("text", "main.main"), ("few", "main.charge < main.main"),
                            ("null", "main.(*till).ring < main.charge < main.main")]:
        (folder := tmp_path / name).mkdir()
        crash(folder, str(tmp_path / "program"), name, GOTRACEBACK="crash")
        (folder / "log").write_text("".join(run(tmp_path / "program", name, env={"GOTRACEBACK": level}).stderr
                                            for level in ("single", "all", "system")))
        found = report("triage", folder)
        assert [(group["signature"], group["count"]) for group in found["groups"]] == [("panic: " + functions, 4)]


LOCKS = r"""
#include <dirent.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>
pthread_mutex_t till = PTHREAD_MUTEX_INITIALIZER, lost = PTHREAD_MUTEX_INITIALIZER;
struct { long count; pthread_mutex_t lock; } shelf = {0, PTHREAD_MUTEX_INITIALIZER};
pthread_barrier_t all;
#define LOCK pthread_mutex_lock
void* sell(void* x) { LOCK(&till); pthread_barrier_wait(&all); LOCK(&shelf.lock); return x; }
void* stock(void* x) { LOCK(&shelf.lock); pthread_barrier_wait(&all); LOCK(&till); return x; }
void* leave(void* x) { LOCK(&lost); return x; }
void* seek(void* x) { pthread_barrier_wait(&all); LOCK(&lost); return x; }
void await_sleep(int thread) {
  char path[64];
  long call = 0;
  sprintf(path, "/proc/self/task/%d/syscall", thread);
  for (FILE* file; call != 202 && (file = fopen(path, "r")); fclose(file)) fscanf(file, "%ld", &call);
}
int main(void) {
  pthread_t thread;
  pthread_barrier_init(&all, 0, 3);
  pthread_create(&thread, 0, leave, 0);
  pthread_join(thread, 0);
  void* (*jobs[])(void*) = {sell, stock, seek};
  for (int n = 0; n < 3; n++) pthread_create(&thread, 0, jobs[n], 0);
  /* A mutex's first field is 2 once a thread is about to sleep on it. */
  while (*(volatile int*)&till != 2 || *(volatile int*)&shelf.lock != 2 || *(volatile int*)&lost != 2) usleep(1000);
  DIR* tasks = opendir("/proc/self/task");
  for (struct dirent* task; (task = readdir(tasks));)
    if (atoi(task->d_name) != 0 && atoi(task->d_name) != getpid()) await_sleep(atoi(task->d_name));
  return raise(SIGQUIT);
}
"""


def test_mutexes_and_their_cycle(tmp_path):
    build(tmp_path, {"a.c": LOCKS}, "gcc -g -pthread a.c -o program")
    core = crash(tmp_path, "./program")
    document = stack(core)
    by_job = {frame["function"]: thread for thread in document["threads"] for frame in thread["frames"]}
    sell, stock, seek = (by_job[job] for job in ("sell", "stock", "seek"))
    assert picked(sell["waits_for"], ["name", "holder"]) == {"name": "shelf+0x8", "holder": stock["id"]}
    assert picked(stock["waits_for"], ["name", "holder"]) == {"name": "till", "holder": sell["id"]}
    assert (seek["waits_for"]["name"], seek["waits_for"]["holder_in_dump"]) == ("lost", False)
    assert by_job["main"]["waits_for"] is None
    assert document["deadlocks"] == [sorted([sell["id"], stock["id"]])]
    assert "deadlock" in first_line(core)


def test_a_deadlock_is_the_bug_of_a_process_that_a_watchdog_ended(tmp_path):
    source = LOCKS.replace("return raise(SIGQUIT);", "if (fork() == 0) return kill(getppid(), SIGABRT);\n  pause();")
    build(tmp_path, {"a.c": source}, "gcc -g -pthread a.c -o program")
    (group,) = json.loads(tool(XINSPECT, "triage", "--json", crash(tmp_path, "./program")))["groups"]
    assert group["signature"] == "deadlock: sell"


def test_a_deadlock_seen_from_outside_its_pid_namespace(tmp_path):
    """There a debugger gives the threads other IDs than the mutexes have."""
    build(tmp_path, {"a.c": LOCKS}, "gcc -g -pthread a.c -o program")
    core = core_after_handlers(tmp_path, "./program")
    (cycle,) = stack(core)["deadlocks"]
    contents = bytearray(core.read_bytes())
    for note in re.finditer(re.escape(struct.pack("<III8s", 5, 336, 1, b"CORE")), bytes(contents)):
        struct.pack_into("<I", contents, note.end() + 32, struct.unpack_from("<I", contents, note.end() + 32)[0] + 500)
    core.write_bytes(contents)
    assert stack(core)["deadlocks"] == [[thread + 500 for thread in cycle]]
