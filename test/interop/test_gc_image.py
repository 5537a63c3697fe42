"""Links that succeed and are broken. Each fault is seen in the real image first, and is gone once it is mended."""

import shlex

import pytest

from random_links import explain
from support import build, need, run, symbols, tool

ARM = "arm-none-eabi-gcc -mthumb -mcpu=cortex-m4 -Os -ffunction-sections -fdata-sections -fno-exceptions"
MAC = "ld64.lld-22 -platform_version macos 11.0 11.0 -dead_strip -undefined dynamic_lookup"
VECTOR_RULE = "  .isr_vector : { KEEP(*(.isr_vector)) } >FLASH\n"
SCRIPT = f"""ENTRY(Reset_Handler)
MEMORY {{ FLASH (rx) : ORIGIN = 0x8000000, LENGTH = 16K  RAM (rwx) : ORIGIN = 0x20000000, LENGTH = 8K }}
SECTIONS {{
{VECTOR_RULE}  .text : {{ *(.text*) *(.rodata*) }} >FLASH
  .init_array : {{ __init_array_start = .; KEEP(*(.init_array)) __init_array_end = .; }} >FLASH
  .stamp : {{ *(.stamp) }} >FLASH
  .bss : {{ *(.bss*) }} >RAM
}}
"""
START = """
extern void (*__init_array_start[])(void), (*__init_array_end[])(void);
void Reset_Handler(void) { for (void (**f)(void) = __init_array_start; f != __init_array_end; ++f) (*f)(); for (;;); }
void Default_Handler(void) { for (;;); }
void SysTick_Handler(void) __attribute__((weak, alias("Default_Handler")));
__attribute__((used, section(".isr_vector")))
void (*const vectors[])(void) = { (void (*)(void))0x20002000, Reset_Handler, SysTick_Handler };
"""
APP = """
volatile int ticks;
struct Uart { Uart() { ticks = 5; } } uart;
extern "C" void SysTick_Handler() { ticks = 0; }
"""


def firmware(folder, lto, *edits):
    files = {"board.ld": SCRIPT, "start.c": START, "app.cpp": APP}
    for name, old, new in edits:
        assert old in files[name]
        files[name] = files[name].replace(old, new)
    command = f"{ARM} {lto} -nostdlib -Tboard.ld -Wl,--gc-sections start.o app.o"
    build(folder, files, f"{ARM} {lto} -c start.c app.cpp", command + " -o fw.elf")
    return shlex.split(command), symbols(folder / "fw.elf")


def only_finding(folder, command, *flags):
    document, status = explain(folder, command, *flags)
    (finding,) = document["image"]
    assert status == finding["problem"]
    return finding


def is_default(found):
    return found.get("SysTick_Handler") in (None, found.get("Default_Handler"))


FAULTS = {
    "entry-undefined": ([("board.ld", "ENTRY(Reset", "ENTRY(reset")], lambda found: "reset_Handler" not in found),
    "vectors-missing": ([("start.c", ', section(".isr_vector")', "")], lambda found: "vectors" not in found),
    "vectors-misplaced": ([("board.ld", VECTOR_RULE, ""), ("board.ld", "  .stamp", VECTOR_RULE + "  .stamp")],
                          lambda found: found["vectors"] > 0x8000000),
    "handler-mangled": ([("app.cpp", 'extern "C" ', "")], is_default),
    "handler-misspelt": ([("app.cpp", "SysTick", "Systick")], is_default),
    "constructors-never-run": ([("start.c", "f != __init_array_end", "0")],
                               lambda found: any(name.startswith("_GLOBAL__") for name in found)),
    "section-emptied": ([("app.cpp", "volatile", '__attribute__((used, section(".stamp"))) int stamp = 4; volatile')],
                        lambda found: "stamp" not in found),
}


@pytest.mark.parametrize("lto", ["", "-flto"])
def test_sound_firmware_raises_nothing(lto, tmp_path):
    command, found = firmware(tmp_path, lto)
    assert found["vectors"] == 0x8000000 and not is_default(found)
    document, status = explain(tmp_path, command, "--strict")
    assert (status, document["image"]) == (0, [])


@pytest.mark.parametrize("lto", ["", "-flto"])
@pytest.mark.parametrize("kind", FAULTS)
def test_a_fault_of_firmware_is_found_with_a_fix(kind, lto, tmp_path):
    edits, is_broken = FAULTS[kind]
    command, found = firmware(tmp_path, lto, *edits)
    assert is_broken(found)
    finding = only_finding(tmp_path, command)
    assert (finding["kind"], finding["problem"]) == (kind, kind != "section-emptied") and finding["fixes"]
    if kind in ("entry-undefined", "vectors-misplaced", "section-emptied"):
        assert finding["fixes"][-1]["verified"]
    if not lto:
        by_model = only_finding(tmp_path, command, "--no-verify")
        assert by_model["kind"] == kind and not any(fix["verified"] for fix in by_model["fixes"])


def test_lto_drops_a_vector_table_that_is_not_marked_used(tmp_path):
    command, found = firmware(tmp_path, "-flto", ("start.c", "used, ", ""))
    finding = only_finding(tmp_path, command)
    assert "vectors" not in found and finding["kind"] == "vectors-dropped-by-lto"
    assert finding["fixes"][0]["text"] == "mark vectors __attribute__((used))" and finding["fixes"][1]["verified"]
    tool(*command, *finding["fixes"][1]["link_flags"], "-o", "fw.elf", cwd=tmp_path)
    assert symbols(tmp_path / "fw.elf")["vectors"] == 0x8000000


THUMB = ".syntax unified\n.thumb\n.globl SysTick_Handler\n{}SysTick_Handler: bx lr\n"


@pytest.mark.parametrize("name, source, kind, is_problem", [
    ("tick.c", "void SysTick_IRQHandler(void) {}", "handler-misspelt", True),
    ("tick.c", "__attribute__((used)) static void SysTick_Handler(void) {}", "handler-static", True),
    ("tick.c", "__attribute__((weak)) void SysTick_Handler(void) {}", "handler-weak", False),
    ("tick.s", THUMB.format(""), "vector-not-thumb", True), ("tick.s", THUMB.format(".thumb_func\n"), None, False)])
def test_a_handler_in_a_file_of_its_own(name, source, kind, is_problem, tmp_path):
    command, _ = firmware(tmp_path, "", ("app.cpp", 'extern "C" void SysTick_Handler', "void spare"))
    build(tmp_path, {name: source}, f"{ARM} -c {name}", shlex.join(command) + " tick.o -o fw.elf",
          "arm-none-eabi-objcopy -O binary -j .isr_vector fw.elf vectors")
    vector = int.from_bytes((tmp_path / "vectors").read_bytes()[8:12], "little")
    assert (vector % 2 == 1 and not is_default(symbols(tmp_path / "fw.elf"))) == (kind is None)
    document, status = explain(tmp_path, command + ["tick.o"])
    assert ([finding["kind"] for finding in document["image"]], status) == ([kind] if kind else [], is_problem)


def test_a_static_handler_and_a_build_id_ahead_of_the_vectors(tmp_path):
    command, found = firmware(tmp_path, "", ("app.cpp", 'extern "C" ', "__attribute__((used)) static "))
    assert is_default(found) and only_finding(tmp_path, command)["kind"] == "handler-static"
    note_first = "SECTIONS { .note.gnu.build-id : { *(.note*) } >FLASH"
    command, _ = firmware(tmp_path, "", ("board.ld", "SECTIONS {", note_first))
    finding = only_finding(tmp_path, command + ["-Wl,--build-id"])
    assert "0x8000024" in finding["summary"] and finding["fixes"][0]["verified"]


DLSYM = {"a.c": 'void *dlsym(void *, const char *);\nint main(void) { return !dlsym(0, "total"); }\n'
                'const char *spare(void) { return "other"; }\nint other(void) { return 1; }',
         "b.c": "int total(void) { return 4; }"}
PROBE = """.text\n.globl main\nmain: site: ret
.section .note.stapsdt,"",@note\n.long 8, 26, 3\n.asciz "stapsdt"\n.quad site, _.stapsdt.base, 0\n.byte 0, 0, 0, 0
.section .stapsdt.base,"aG",@progbits,.stapsdt.base,comdat\n.weak _.stapsdt.base\n.hidden _.stapsdt.base
_.stapsdt.base: .byte 0\n"""
WINDOWS = "clang-22 --target=x86_64-pc-windows-msvc -O1 -ffunction-sections -fdata-sections -c a.c b.c"
PE = "lld-link-22 /entry:entry /subsystem:console /nodefaultlib /opt:ref a.o b.o"
TLS = """int _tls_index, count __attribute__((section(".tls$B"))) = 1;
const struct { void *fields[5]; } _tls_used __attribute__((section(".rdata$T"))) = {{0, 0, &_tls_index}};
int entry(void) { return count; }"""
COLLECTED = {
    "no ENTRY": ("entry-not-named", {"k.ld": "SECTIONS { .text : { *(.text*) } }", "k.c": "void _start(void) {}"},
                 "gcc -c k.c", "ld.bfd --gc-sections -T k.ld k.o", "_start"),
    "probe": ("probe-base-collected", {"a.s": PROBE}, "gcc -c a.s", "gcc -fuse-ld=lld -Wl,--gc-sections a.o",
              "_.stapsdt.base"),
    "dlsym": ("looked-up-name-removed", DLSYM, "gcc -ffunction-sections -c a.c b.c", "gcc -Wl,--gc-sections a.o b.o",
              "total"),
    "dlsym with LTO": ("looked-up-name-removed", DLSYM, "gcc -O1 -flto -c a.c b.c", "gcc -O1 -flto a.o b.o", "total"),
    "dlsym in Mach-O": ("looked-up-name-removed", DLSYM, "clang-22 --target=arm64-apple-macos11 -c a.c b.c",
                        MAC + " -arch arm64 a.o b.o", "_total"),
    "dllimport": ("local-import-collected",
                  {"a.c": "__declspec(dllimport) int helper(void);\nint entry(void) { return helper(); }",
                   "b.c": "int helper(void) { return 1; }"}, WINDOWS, PE, "helper"),
    "TLS": ("tls-directory-missing", {"a.c": TLS}, "x86_64-w64-mingw32-gcc -c a.c",
            "x86_64-w64-mingw32-gcc -nostdlib -Wl,--gc-sections -e entry a.o", "_tls_used"),
}


@pytest.mark.parametrize("name", COLLECTED)
def test_what_is_needed_and_collected_comes_back_with_the_fix(name, tmp_path):
    kind, files, compile_command, link, symbol = COLLECTED[name]
    command = shlex.split(link)
    need(command[0], "ld.lld")
    build(tmp_path, files, compile_command)
    output = ["/out:a.exe", "/debug:symtab"] if link == PE else ["-o", "a.exe"]

    def has_symbol(*flags):
        tool(*command, *flags, *output, cwd=tmp_path)
        # llvm-nm refuses an image whose TLS directory points nowhere.
        return symbol in run("llvm-nm-22", "--defined-only", "a.exe", cwd=tmp_path).stdout.split()

    finding = only_finding(tmp_path, command)
    assert finding["kind"] == kind and finding["fixes"][-1]["verified"] and not has_symbol()
    flags = finding["fixes"][-1]["link_flags"]
    assert has_symbol(*flags) and explain(tmp_path, command + flags)[0]["image"] == []


@pytest.mark.parametrize("flags", ["", "-fno-asynchronous-unwind-tables -fno-unwind-tables"])
@pytest.mark.parametrize("arch", ["x86_64", "arm64"])
def test_a_label_in_assembly_cuts_a_function(arch, flags, tmp_path):
    step = "incl %eax" if arch == "x86_64" else "add w0, w0, #1"
    command = shlex.split(f"{MAC} -arch {arch} m.o")
    for label, kinds in ("again", ["function-cut"]), ("Lagain", []):
        source = f'int main(void) {{ __asm__("{step}\\n{label}: {step}"); return 0; }}\nvoid spare(void) {{}}'
        build(tmp_path, {"m.c": source}, f"clang-22 --target={arch}-apple-macos11 {flags} -c m.c", shlex.join(command))
        assert ("\tret" in tool("llvm-objdump-22", "-d", "a.out", cwd=tmp_path)) == (not kinds)
        assert [finding["kind"] for finding in explain(tmp_path, command)[0]["image"]] == kinds


@pytest.mark.parametrize("arch, call", [("x86_64", "call"), ("arm64", "bl")])
def test_a_cut_after_a_call_is_a_note(arch, call, tmp_path):
    command = shlex.split(f"{MAC} -arch {arch} m.o")
    source = f".globl _main\n.p2align 2\n_main: {call} _puts\nagain: ret\n.subsections_via_symbols\n"
    build(tmp_path, {"m.s": source}, f"clang-22 --target={arch}-apple-macos11 -c m.s", shlex.join(command))
    assert "\tret" not in tool("llvm-objdump-22", "-d", "a.out", cwd=tmp_path)
    (finding,) = explain(tmp_path, command)[0]["image"]
    assert (finding["kind"], finding["problem"]) == ("function-cut", False)


@pytest.mark.parametrize("alignment", [2, 4, 6])
@pytest.mark.parametrize("last, kinds", [("incl %eax", ["function-cut"]), ("ret", []), ("jmp _main", [])])
def test_a_cut_at_an_aligned_label_is_a_note(last, kinds, alignment, tmp_path):
    source = f".globl _main\n_main: {last}\n.p2align {alignment}, 0x90\nagain: ret\n.subsections_via_symbols\n"
    build(tmp_path, {"m.s": source}, "clang-22 --target=x86_64-apple-macos11 -c m.s")
    findings = explain(tmp_path, shlex.split(f"{MAC} -arch x86_64 m.o"))[0]["image"]
    assert [finding["kind"] for finding in findings if not finding["problem"]] == kinds and len(findings) == len(kinds)
