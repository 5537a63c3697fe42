"""`triage` on a generated set of bugs, each labelled by the argument that causes it, in three builds and three kinds
of report."""

import itertools
import os
import re
from collections import defaultdict

from support import need, report, run, tool

FAULTS = {
    "null": "*nowhere = n;",
    "assert": "assert(n < 0);",
    "free": "char* volatile p = (char*)malloc(n); free(p); free(p);",
    "divide": "sink = n / zero;",
    "throw": 'if (n) throw std::runtime_error("no rye");',
    "range": "sink = std::vector<int>(1).at(n + 7);",
    "strlen": "sink = strlen((const char*)nowhere);",
    "trap": "if (n) __builtin_trap();",
}
PRELUDE = """
#include <assert.h>
#include <execinfo.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <stdexcept>
#include <vector>
int* volatile nowhere;
volatile int sink, zero;
static void on_signal(int number) {
  void* frames[100];
  fprintf(stderr, "caught signal %d\\n", number);
  backtrace_symbols_fd(frames, backtrace(frames, 100), 2);
  _exit(1);
}
"""


def program():
    """Four bugs for each fault: two that share a helper, one in a method, and one behind a template and a lambda."""
    text, calls = PRELUDE, []
    for name, fault in FAULTS.items():
        text += f"""
static void {name}_helper(int n) {{ {fault} sink++; }}
void {name}_first(int n) {{ {name}_helper(n); sink++; }}
__attribute__((noinline)) void {name}_second(int n) {{ {name}_helper(n + 1); sink++; }}
namespace shop {{ struct {name}_till {{ virtual void ring(int n) {{ {fault} sink++; }} }}; }}
template <typename Job> void {name}_run(Job job) {{ job(); sink++; }}
void {name}_deferred(int n) {{ {name}_run([n] {{ {fault} sink++; }}); sink++; }}
"""
        calls += [f"{name}_first(n)", f"{name}_second(n)", f"shop::{name}_till().ring(n)", f"{name}_deferred(n)"]
    for name in "parse", "layout":
        text += f"""
void {name}_even(int n);
__attribute__((noinline)) void {name}_odd(int n) {{ volatile char pad[{len(name)}000]; {name}_even(n); pad[1]++; }}
__attribute__((noinline)) void {name}_even(int n) {{ if (n) {name}_odd(n); sink++; }}
"""
        calls.append(f"{name}_even(n)")
    text += "".join(f"void job{number}(int n) {{ {call}; sink++; }}\n" for number, call in enumerate(calls))
    # GCC folds functions that are the same to the byte, and its DWARF then has only one of them.
    steps = itertools.count(1)
    text = re.sub(r"sink\+\+", lambda _: f"sink += {next(steps)}", text)
    return text + f"""
void (*volatile jobs[])(int) = {{{", ".join(f"job{number}" for number in range(len(calls)))}}};
int main(int n, char** words) {{
  static char room[1 << 16];
  stack_t stack = {{room, 0, sizeof room}};
  struct sigaction action = {{}};
  action.sa_handler = on_signal;
  action.sa_flags = SA_ONSTACK;
  sigaltstack(&stack, 0);
  if (n > 2) for (int number : {{SIGSEGV, SIGABRT, SIGFPE, SIGILL, SIGTRAP}}) sigaction(number, &action, 0);
  jobs[atoi(words[1])](n);
  return sink;
}}
""", len(calls)


def test_no_two_bugs_merge_and_few_split(tmp_path):
    need("g++", "clang++", "gdb")
    text, count = program()
    (tmp_path / "crashes").mkdir()
    for index, compiler in enumerate([["g++", "-O0"], ["g++", "-O2"], ["clang++", "-O1"]]):
        # Each build has other lines and addresses.
        (tmp_path / f"{index}.cpp").write_text("\n" * index + text)
        tool(*compiler, "-g", "-w", f"{index}.cpp", "-o", f"shop{index}", cwd=tmp_path)
        steps = [word for bug in range(count) for step in (f"run {bug}", f"gcore crashes/{bug}-{index}.core")
                 for word in ("-ex", step)]
        run("bash", "-c", 'ulimit -s 512 && exec "$@"', "-", "gdb", "-batch", "-nx", "--readnever", "-ex",
            "set startup-with-shell off", *steps, f"./shop{index}", cwd=tmp_path, timeout=600)
        for bug in range(index, count, 3):
            handled = run(tmp_path / f"shop{index}", bug, "handled")
            (tmp_path / f"crashes/{bug}-{index}.log").write_text(handled.stderr)
    tool("g++", "-O1", "-g", "-w", "-fsanitize=address", "0.cpp", "-o", "sanitized", cwd=tmp_path)
    for bug in range(count):
        options = f"symbolize={bug % 2}:handle_abort=1:handle_sigill=1:handle_sigtrap=1"
        found = run(tmp_path / "sanitized", bug, env=dict(os.environ, ASAN_OPTIONS=options))
        (tmp_path / f"crashes/{bug}-asan.log").write_text(found.stderr)

    groups = report("triage", "crashes", cwd=tmp_path, timeout=600)["groups"]
    assert sum(group["count"] for group in groups) == count * 5
    signatures = defaultdict(set)
    for group in groups:
        bugs = {re.search(r"/(\d+)-", path)[1] for path in group["inputs"]}
        assert len(bugs) == 1, group
        signatures[bugs.pop()].add(group["signature"])
    split = {bug: found for bug, found in signatures.items() if len(found) > 1}
    print(f"{count} bugs in {count * 5} crashes: {len(split)} split", split)
    assert len(signatures) == count >= 30 and len(split) <= count // 10, split
