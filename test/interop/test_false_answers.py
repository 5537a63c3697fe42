"""Layouts in which the debug info describes code or data that is not there, or not alone there."""

import pytest

from support import PAD, build, frames, marked_line, symbolize, symbols, tool

AT_ZERO = "SECTIONS { .text 0 : { KEEP(*(.vectors)) *(.text.hook) *(.text*) } /DISCARD/ : { *(.eh_frame) } }\n"
START = '.section .vectors,"ax"\n.globl _start\n_start: .fill 400,1,0x90\ncall live\n'


def dead_functions(count):
    return "".join(f"int dead{n}(int x) {{ return x * {n} + x / {n + 3}; }}\n" for n in range(count))


def test_gold_leaves_dropped_functions_over_live_ones(tmp_path):
    source = dead_functions(200) + f"int main(void) {{\n  {PAD * 4} /* @main */\n}}\n"
    build(tmp_path, {"a.c": source}, "gcc -O2 -g a.c -fuse-ld=gold -Wl,--gc-sections -o a")
    for answer in symbolize(tmp_path / "a", [f"main+{offset}" for offset in range(8, 250, 8)]):
        assert frames(answer) == [("main", "a.c", marked_line(source, "main"))]


def test_gold_leaves_dropped_variables_over_live_ones(tmp_path):
    dead = "int used(void) { return 0; }\n" + "".join(f"char dead{n}[1000] = {{1}};\n" for n in range(40))
    main = "char live[20000] = {1};\nint used(void);\nint main(int n) { return live[n] + used(); }\n"
    build(tmp_path, {"dead.c": dead, "a.c": main}, "gcc -w -g dead.c a.c -fuse-ld=gold -Wl,--gc-sections -o a")
    for answer in symbolize(tmp_path / "a", [f"live+{offset}" for offset in range(0, 20000, 1500)], "--data"):
        assert frames(answer) == [("live", "a.c", 1)]


def test_an_empty_variable_does_not_take_its_neighbours_bytes(tmp_path):
    build(tmp_path, {"a.c": "struct {} key;\nlong counter;\n"}, "gcc -g -c a.c")
    assert frames(symbolize(tmp_path / "a.o", ["counter+4"], "--data")[0]) == [("counter", "a.c", 2)]


@pytest.mark.parametrize("flags", ["-O2", "-O1 -ffunction-sections -fuse-ld=gold -Wl,--icf=all"])
def test_folded_functions_of_one_short_name(tmp_path, flags):
    source = "volatile int g;\nnamespace {\n" + "".join(
        f"struct {name} {{ __attribute__((noinline)) static int get(int x) {{ return g * x + 7; }} }};  // @{name}\n"
        for name in ("Zebra", "Apple")) + "}\nint main(int n, char**) { return Zebra::get(n) + Apple::get(n); }\n"
    build(tmp_path, {"a.cpp": source}, f"g++ -g {flags} a.cpp -o a")
    (address,) = {address for name, address in symbols(tmp_path / "a").items() if "3get" in name}
    ((name, _, line),) = frames(symbolize(tmp_path / "a", [address])[0])
    assert name == "get" or line == marked_line(source, "Zebra" if "Zebra" in name else "Apple")


def test_folded_functions_that_have_lines_and_no_entries(tmp_path):
    source = "".join(f"__attribute__((noinline)) void {name}(void) {{ {PAD} }}\n" for name in ("zebra", "apple"))
    build(tmp_path, {"a.c": source + "int main(void) { zebra(); apple(); }\n"},
          "clang-22 -O1 -gline-tables-only -ffunction-sections -fuse-ld=lld -Wl,--icf=all a.c -o a")
    (answer,) = symbolize(tmp_path / "a", ["zebra+8"])
    ((name, file, _),) = frames(answer)
    assert {name, *answer["folded"]} == {"zebra", "apple"} and file is None and "share" in answer["reason"]


def test_a_dropped_weak_default_at_zero(tmp_path):
    hook = "int hook(int x) { return x + 1; }\n"
    build(tmp_path, {"weak.c": f"__attribute__((weak)) {hook}int live(int x) {{ return hook(x); }}\n",
                     "strong.c": f"\n\n{hook}", "a.ld": AT_ZERO}, "gcc -g -ffunction-sections -c weak.c strong.c",
          "ld -e live -T a.ld --gc-sections weak.o strong.o -o a")
    (answer,) = symbolize(tmp_path / "a", ["hook+8"])
    assert frames(answer) == [("hook", None, 0)] and "several units" in answer["reason"]


@pytest.mark.parametrize("linker, flags, count", [("ld", "", 6), ("ld.gold", "", 6),
                                                  ("ld", "-ffunction-sections", 2000)])
def test_start_up_code_at_zero_takes_no_dropped_lines(tmp_path, linker, flags, count):
    files = {"dead.c": dead_functions(count) + "int live;\n", "start.s": START, "a.ld": AT_ZERO}
    build(tmp_path, files, f"gcc -g {flags} -c dead.c", "as start.s -o start.o",
          f"{linker} -T a.ld --gc-sections start.o dead.o -o a")
    for answer in symbolize(tmp_path / "a", list(range(0, 200, 10)), timeout=5):
        assert frames(answer) == [("_start", None, 0)]


def test_a_unit_at_zero_keeps_its_functions_that_have_no_symbol(tmp_path):
    source = "void _start(void) {}\nstatic int hidden(int x) { return x; }\nint last(int x) { return hidden(x); }\n"
    build(tmp_path, {"a.c": source}, "gcc -g -c a.c", "ld -Ttext=0 a.o -o full", "ld -x -Ttext=0 a.o -o a")
    assert frames(symbolize(tmp_path / "a", [symbols(tmp_path / "full")["hidden"]])[0]) == [("hidden", "a.c", 2)]


def test_overlays_are_refused(tmp_path):
    script = "SECTIONS { OVERLAY 0x8000 : AT(0x4000) { .one { a.o(.text) } .two { b.o(.text) } } }\n"
    build(tmp_path, {"a.c": "void alpha(void) {}\n", "b.c": "void beta(void) {}\n", "a.ld": script},
          "gcc -g -fno-asynchronous-unwind-tables -c a.c b.c", "ld -T a.ld a.o b.o -o a")
    (answer,) = symbolize(tmp_path / "a", ["beta+1"])
    assert answer["frames"] == [] and ".one" in answer["reason"] and ".two" in answer["reason"]


def test_top_level_assembly_does_not_take_the_line_before(tmp_path):
    source = ('void before(void) {}\n__asm__(".type hand,@function\\nhand: nop; ret\\n.size hand,.-hand");\n'
              "int main(void) {}\n")
    build(tmp_path, {"a.c": source}, "gcc -g a.c -o a")
    assert frames(symbolize(tmp_path / "a", ["hand+1"])[0]) == [("hand", None, 0)]


def test_a_return_address_just_past_its_section(tmp_path):
    build(tmp_path, {"a.c": "void abort(void);\nvoid die(void) { abort(); }\n"}, "gcc -g -O2 -c a.c")
    size = int(tool("nm", "-S", "--defined-only", tmp_path / "a.o").split()[1], 16)
    assert frames(symbolize(tmp_path / "a.o", [f"die+{size}"], "--return-address")[0]) == [("die", "a.c", 2)]


ALIASES = """\
#define APART __attribute__((noinline))
volatile int heat;
struct Oven { APART Oven(); APART ~Oven(); };
Oven::Oven() { heat = 7; }
Oven::~Oven() { heat = 9; }
APART void burn(int) { heat = 5; }
void scorch(int) __attribute__((alias("_Z4burni")));
namespace shop { void singe(int) __attribute__((weak, alias("_Z4burni"))); }
extern "C" APART void toast() { heat = 6; }
extern "C" void grill() __attribute__((alias("toast")));
void roast() __attribute__((alias("toast")));
static APART void fry() { heat = 78; }
static APART void sear() { heat = 78; }
APART int stir(int turns) { return turns * 77; }
int whisk(int);
int main() { Oven oven; scorch(1); toast(); fry(); sear(); return stir(heat) + whisk(heat); }
"""
WHISK = "int whisk(int turns) { return turns * 77; }\n"


def names_at(program, symbol):
    (answer,) = symbolize(program, [symbols(program)[symbol]])
    return {frames(answer)[0][0], *answer.get("folded", [])}


@pytest.mark.parametrize("command", ["g++", "g++ -fuse-ld=lld -Wl,--icf=all", "clang++-22 -fuse-ld=lld -Wl,--icf=all"])
def test_an_alias_is_not_the_same_code_and_a_folded_function_is(tmp_path, command):
    """GCC folds the two static functions itself, and a linker those of two files."""
    build(tmp_path, {"a.cpp": ALIASES, "b.cpp": WHISK}, f"{command} -O2 -g -ffunction-sections a.cpp b.cpp -o a")
    expected = {"_ZN4OvenC1Ev": {"Oven::Oven()"}, "_ZN4OvenD1Ev": {"Oven::~Oven()"}, "_Z6scorchi": {"burn(int)"},
                "grill": {"toast"}, "_ZL3fryv": {"fry()", "sear()"},
                "_Z4stiri": {"stir(int)", "whisk(int)"} if "icf" in command else {"stir(int)"}}
    assert {symbol: names_at(tmp_path / "a", symbol) for symbol in expected} == expected


@pytest.mark.parametrize("extension, names", [("c", {"stir", "whisk"}), ("cpp", {"stir(int)", "whisk(int)"})])
@pytest.mark.parametrize("debug", ["-g", "-g0"])
def test_a_function_with_no_debug_info_is_not_taken_for_an_alias(tmp_path, extension, names, debug):
    """It is its object's only function, and is weak, as most aliases are."""
    main = ("__attribute__((noinline)) int stir(int turns) { return turns * 77; }\nint whisk(int);\n"
            "int main(int count, char** words) { return stir(count) + whisk(count); }\n")
    build(tmp_path, {f"a.{extension}": main, f"b.{extension}": "__attribute__((weak)) " + WHISK},
          f"gcc -O2 -ffunction-sections -c b.{extension}",
          f"gcc -O2 {debug} -ffunction-sections -fuse-ld=lld -Wl,--icf=all a.{extension} b.o -o a")
    assert names_at(tmp_path / "a", "stir" if extension == "c" else "_Z4stiri") == names


@pytest.mark.parametrize("flags, storage", [("-g -fuse-ld=lld -Wl,--icf=all", ""), ("-fuse-ld=lld -Wl,--icf=all", ""),
                                            ("-g", "static"), ("", "static")])
def test_folded_functions_that_are_spelt_as_aliases_are(tmp_path, flags, storage):
    functions = "".join(f"{storage} __attribute__((noinline)) void {name}(void) {{ heat = 78; }}\n"
                        for name in ("hash", "hash64"))
    build(tmp_path, {"a.c": "volatile int heat;\n" + functions + "int main(void) { hash(); hash64(); }\n"},
          f"gcc -O2 -ffunction-sections {flags} a.c -o a")
    assert names_at(tmp_path / "a", "hash") == {"hash", "hash64"}
