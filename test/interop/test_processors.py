"""Each processor on a dump of a real program, held to gdb's frames and to the source text."""

import json
import subprocess
import time

import pytest

import dump_writer
from crashes import (GDB_SCRIPT, OVEN, OVEN_FRAMES, assert_agrees, crash, frames_by_gdb, functions,
                     own_frames, rows, stacks)
from support import build, marked_line, need, symbols, tool, xinspect

TRIPLES = {"arm": "arm-linux-gnueabihf", "ppc64le": "powerpc64le-linux-gnu", "s390x": "s390x-linux-gnu"}
# In QEMU's cores gdb does not get past a signal handler on most processors.
OVEN_WITHOUT_SIGNAL = OVEN.replace("raise(SIGALRM)", "on_alarm(heat + 9)")


def emulated_core(folder, cpu, source, flags):
    build(folder, {"a.c": source}, f"{TRIPLES[cpu]}-gcc -O2 -pthread {flags} a.c -o program")
    return crash(folder, f"qemu-{cpu}", "-L", f"/usr/{TRIPLES[cpu]}", "./program", pattern="qemu_*.core")


@pytest.mark.parametrize("cpu", TRIPLES)
def test_agrees_with_gdb(tmp_path, cpu):
    core = emulated_core(tmp_path, cpu, OVEN_WITHOUT_SIGNAL, "-g -static")
    assert_agrees(stacks(core, tmp_path / "program"), frames_by_gdb(tmp_path, core, "gdb-multiarch"))


@pytest.mark.parametrize("flags", ["", "-static"])
@pytest.mark.parametrize("cpu", TRIPLES)
def test_through_a_signal_handler(tmp_path, cpu, flags):
    core = emulated_core(tmp_path, cpu, OVEN, f"-g {flags}")
    crashed, idle = stacks(core, tmp_path / "program", "--sysroot", f"/usr/{TRIPLES[cpu]}")
    assert (own_frames(crashed), own_frames(idle)) == (OVEN_FRAMES, [("idle", marked_line(OVEN, "idle"))])
    # Arm's stripped libc has neither rules nor a symbol for start_thread().
    is_unknown = (cpu, flags) == ("arm", "")
    assert (crashed["stopped"], idle["stopped_code"]) == (None, "no-unwind-info" if is_unknown else None)


ARM_FRAMES = """\
#include <stdlib.h>
#define KEPT __attribute__((noipa))
volatile int heat;
volatile double weight;
KEPT void burn(void) { if (heat == 0) abort(); }
KEPT void vectors(void) { double a = weight, b = weight; burn(); weight = a, weight = b; }
KEPT void large(int n) { volatile char pad[5000]; pad[n] = 0; vectors(); heat = pad[n]; }
KEPT void variable(int n) { volatile char pad[n]; pad[0] = 0; large(n); heat = pad[0]; }
static void tidy(int* n) { heat = *n; }
void (*volatile next)(int) = variable;
KEPT void cleaned(int n) { __attribute__((cleanup(tidy))) int kept = n; next(n); }
int main(int count, char** words) { cleaned(count); return heat; }
"""


@pytest.mark.parametrize("instructions", ["-mthumb", "-marm"])
def test_arm_index(tmp_path, instructions):
    """With no debug info only .ARM.exidx describes the frames. It leaves out abort(), whose prologue is read."""
    core = emulated_core(tmp_path, "arm", ARM_FRAMES, f"-static -fexceptions -funwind-tables {instructions}")
    (thread,) = stacks(core, tmp_path / "program")
    own = thread["frames"][functions(thread).index("abort") + 1:][:6]
    assert [(frame["function"], frame["found_by"]) for frame in own[1:]] == [
        (name, "unwind-info") for name in ("vectors", "large", "variable", "cleaned", "main")]
    assert_agrees([thread], frames_by_gdb(tmp_path, core, "gdb-multiarch"))


SAVE_THREAD = """
names = gdb.selected_frame().architecture().registers("general")
registers = {name.name: int(gdb.selected_frame().read_register(name)) % 2**64 for name in names}
page = registers["sp"] & -4096
stack = b""
try:
    while True:
        stack += bytes(gdb.selected_inferior().read_memory(page + len(stack), 4096))
except gdb.MemoryError:
    pass
stub = gdb.newest_frame()
while stub.type() != gdb.SIGTRAMP_FRAME and stub.name() != "_start":
    stub = stub.older()
code = bytes(gdb.selected_inferior().read_memory(stub.pc(), 8))
json.dump([gdb.selected_thread().ptid[1], registers, page, stack.hex(), stub.pc(), code.hex()],
          open("thread.json", "w"))
"""


def stopped_riscv_thread(folder, emulator):
    need(emulator)
    (folder / "frames.py").write_text(GDB_SCRIPT + SAVE_THREAD)
    with subprocess.Popen([emulator, "-g", "socket", "./program"], cwd=folder) as qemu:
        try:
            while not (folder / "socket").exists() and qemu.poll() is None:
                time.sleep(0.01)
            tool("gdb-multiarch", "-batch", "-nx", "-ex", "target remote socket", "-ex", "handle SIGALRM nostop pass",
                 "-ex", "continue", "-x", "frames.py", "program", cwd=folder)
        finally:
            qemu.kill()
    return json.loads((folder / "thread.json").read_text())


def crash_in(*arguments):
    return json.loads(xinspect("stack", "--json", *arguments).stdout)["crash"]


def test_riscv_agrees_with_gdb(tmp_path):
    """Debian 12's QEMU writes no core for RISC-V, and its gdb writes one with too few registers. So the core is put
    together from the live process, and lldb vouches for its layout."""
    build(tmp_path, {"a.c": OVEN.replace(", .sa_flags = SA_ONSTACK", "")},
          "riscv64-linux-gnu-gcc -O2 -g -pthread -static -Wl,--build-id a.c -o program")
    number, registers, page, stack, stub, code = stopped_riscv_thread(tmp_path, "qemu-riscv64")
    (tmp_path / "core").write_bytes(dump_writer.core(
        "riscv64", [dump_writer.Thread(number, registers, page, bytes.fromhex(stack))], str(tmp_path / "program"),
        0x10000, 0x100000, (tmp_path / "program").read_bytes()[:4096], code=[(stub, bytes.fromhex(code))]))
    (thread,) = stacks(tmp_path / "core")
    assert own_frames(thread) == OVEN_FRAMES
    assert_agrees([thread], {number: json.loads((tmp_path / "gdb.json").read_text())[str(number)]})
    said = tool("lldb-22", "-b", "-c", "core", "program", "-o", "register read pc ra sp s11", cwd=tmp_path)
    for name in "pc", "ra", "sp", "s11":
        assert f"{name} = {registers[name]:#018x}" in said


BARE = """\
#define KEPT __attribute__((noipa))
volatile int heat, *volatile nowhere;
KEPT void burn(void) { ACCESS; }
KEPT void bake(int n) { volatile char pad[n]; pad[0] = 0; burn(); heat = pad[0]; }
KEPT void turn(void (*next)(int)) { next(heat + 9); heat++; }
void _start(void) { turn(bake); for (;;) heat++; }
"""


@pytest.mark.parametrize("instructions, statement, address, access", [
    ("rv32imac", "nowhere[17] = heat", "0x44", "write"), ("rv32ima", "heat = nowhere[300]", "0x4b0", "read")])
def test_riscv32_agrees_with_gdb(tmp_path, instructions, statement, address, access):
    """Debian has no C library for it. gdb reads the core as well as the live process."""
    build(tmp_path, {"a.c": BARE.replace("ACCESS", statement)},
          f"riscv64-linux-gnu-gcc -march={instructions} -mabi=ilp32 -O2 -g -nostdlib -static -mno-relax a.c -o program")
    number, registers, page, stack, _, _ = stopped_riscv_thread(tmp_path, "qemu-riscv32")
    (tmp_path / "core").write_bytes(dump_writer.riscv32_core(
        dump_writer.Thread(number, registers, page, bytes.fromhex(stack)), symbols(tmp_path / "program")["_start"]))
    (thread,) = stacks(tmp_path / "core", tmp_path / "program")
    assert functions(thread) == ["burn", "bake", "turn", "_start"]
    (expected,) = frames_by_gdb(tmp_path, "core", "gdb-multiarch").values()
    assert rows(thread) == expected[:4]
    found = crash_in(tmp_path / "core", tmp_path / "program")
    assert (found["address"], found["access"], found["kind"]) == (address, access, "null-pointer")


CAUSES = """\
#include <signal.h>
#include <stdlib.h>
volatile int heat, *volatile nowhere;
static void on_fault(int number, siginfo_t* info, void* context) { abort(); }
int main(int count, char** words) {
  if (*words[1] == 'h') sigaction(SIGSEGV, &(struct sigaction){.sa_sigaction = on_fault, .sa_flags = SA_SIGINFO}, 0);
  if (*words[1] == 'r') heat = nowhere[2];
  nowhere[3] = 1;
}
"""


@pytest.mark.parametrize("cpu", TRIPLES)
def test_the_access_and_the_first_fault(tmp_path, cpu):
    build(tmp_path, {"a.c": CAUSES}, f"{TRIPLES[cpu]}-gcc -O1 -g -static a.c -o program")
    for name, access, address in ("read", "read", "0x8"), ("write", "write", "0xc"), ("handled", "write", "0xc"):
        (tmp_path / name).mkdir()
        found = crash_in(crash(tmp_path / name, f"qemu-{cpu}", "../program", name, pattern="qemu_*.core"),
                         tmp_path / "program")
        fault = found["first_fault"] if name == "handled" else found
        # s390x tells a handler only the page.
        expected = "0x0" if (cpu, name) == ("s390x", "handled") else address
        assert (fault["kind"], fault["access"], fault["address"]) == ("null-pointer", access, expected), name


FIRMWARE = """\
extern char stack_top;
void reset(void), on_fault(void), on_call(void);
__attribute__((section(".vectors"))) void* const vectors[12] = {&stack_top, reset, 0, on_fault, [11] = on_call};
volatile int heat;
volatile float weight;
__attribute__((noipa)) void halt(void) { while (heat >= 0) heat = 1; }
void on_fault(void) { halt(); heat++; }
__attribute__((noipa)) void scorch(int x) { *(volatile int*)0xf0000000 = x; heat++; }
void on_call(void) { scorch(heat); heat++; }
__attribute__((noipa)) void burn(int x) { volatile int odd = x; WEIGH; __asm__ volatile("svc 0"); heat = odd; }
void reset(void) { *(volatile int*)0xe000ed88 = 0xf << 20; burn(2); for (;;) heat++; }
"""
BOARD = """\
MEMORY { FLASH (rx) : ORIGIN = 0, LENGTH = 64K  RAM (rw) : ORIGIN = 0x20000000, LENGTH = 32K }
ENTRY(reset)
SECTIONS {
  .text : { KEEP(*(.vectors)) *(.text*) *(.rodata*) } >FLASH
  .bss : { *(.bss*) } >RAM
  .stack (NOLOAD) : { . = ALIGN(8) + 1K; stack_top = .; } >RAM
}
"""


@pytest.mark.parametrize("machine, flash, flags", [
    ("mps2-an385", 0, "-mcpu=cortex-m3 -DWEIGH="), ("netduino2", 0x8000000, "-mcpu=cortex-m3 -DWEIGH="),
    ("mps2-an386", 0, "-mcpu=cortex-m4 -mfloat-abi=hard -DWEIGH=weight*=3")])
def test_cortex_m_through_nested_exceptions(tmp_path, machine, flash, flags):
    need("qemu-system-arm")
    command = f"arm-none-eabi-gcc -mthumb {flags} -O1 -g -nostdlib -Tboard.ld a.c -o program"
    board = BOARD.replace("ORIGIN = 0,", f"ORIGIN = {flash},")
    # That board ignores a store to an address that it lacks.
    source = FIRMWARE.replace("*(volatile int*)0xf0000000 = x", '__asm__ volatile("udf")') if flash else FIRMWARE
    build(tmp_path, {"a.c": source, "board.ld": board, "frames.py": GDB_SCRIPT}, command)
    qemu = f"qemu-system-arm -M {machine} -nic none -display none -serial none -monitor none -kernel program"
    # gdb's status is its last command's, and `kill` fails if QEMU exits before gdb has acknowledged its reply.
    tool("gdb-multiarch", "-batch", "-nx", "-ex", f"target remote | exec {qemu} -S -gdb stdio", "-ex", "break halt",
         "-ex", "continue", "-ex", "gcore core", "-x", "frames.py", "-ex", "kill", "-ex", "echo", "program",
         cwd=tmp_path)
    (thread,) = stacks(tmp_path / "core", tmp_path / "program")
    assert functions(thread) == ["halt", "on_fault", None, "scorch", "on_call", None, "burn", "reset"]
    (expected,) = json.loads((tmp_path / "gdb.json").read_text()).values()
    assert rows(thread) == expected[:8] and thread["stopped"] is None
    build(tmp_path, {"a.c": source.replace("heat = 1", "heat = 2")}, command)
    assert own_frames(stacks(tmp_path / "core", tmp_path / "program")[0]) == []
