"""Lookups through a debug map, held against the dSYM that dsymutil makes from the same map."""

import re
import shutil

import pytest
from macho_support import ARCHS, LINKERS, cc, link, statuses
from support import build, frames, marked_line, symbolize, symbols, tool, xinspect

HEADER = """
extern "C" { int puts(const char*); [[noreturn]] void abort(); extern int errno; }
extern int table[64];
extern thread_local int depth;
struct Pair { long first, second; };
extern Pair pair;
template <typename T> struct Stack {
  T items[16];
  int size = 0;
  void push(T item) {
    if (size == 16) abort();
    items[size++] = item;
  }
  T pop() { return size ? items[--size] : T(); }
  __attribute__((noinline)) T sum() const {
    T total = 0;
    for (int i = 0; i < size; ++i) total += items[i] * table[i];
    return total;
  }
};
struct Shape {
  virtual int sides() const { return 0; }
  virtual double area(double x) const { return x * 2.5 + pair.second; }
};
inline int mix(int a, int b) { return (a << 3) ^ (b * 7) ^ depth; }
inline int twice_mixed(int a) { return mix(mix(a, 1), table[3]); }
__attribute__((noinline)) inline int same_one(int x) { return x * 7 + 1; }
__attribute__((noinline)) inline int same_two(int x) { return x * 7 + 1; }
int parse(const char*), evaluate(int), choose(int, int);
"""
PROGRAM = {
    "common.h": HEADER,
    "main.cpp": """#include "common.h"
int table[64] = {1, 2, 3};
thread_local int depth = 2;
Pair pair = {3, 4};
static Pair own = {5, 6};
__attribute__((noinline)) static int helper(int x) { own.second += x; return same_one(x) + own.first++; }
int never_called(int x) { return twice_mixed(x) - 1; }
int main(int count, char** words) {
  Stack<int> stack;
  for (int i = 0; i < count; ++i) stack.push(parse(words[i]));
  if (errno) puts("failed");
  return evaluate(stack.sum()) + helper(count);
}
""",
    "parse.cpp": """#include "common.h"
__attribute__((noinline)) static int helper(char c) { return c >= '0' && c <= '9' ? c - '0' : same_two(c); }
int parse(const char* text) {
  Stack<int> digits;
  for (++depth; *text; ++text) digits.push(twice_mixed(helper(*text)));
  pair.second = digits.pop();
  return digits.sum() + table[9];
}
""",
    "evaluate.cpp": """#include "common.h"
struct Square : Shape {
  int sides() const override { return 4; }
};
Shape* volatile shape;
int evaluate(int x) {
  static Square square;
  shape = &square;
  Stack<double> values;
  for (int i = 0; i < x; ++i) values.push(shape->area(choose(i, x)));
  return values.sum() + shape->sides();
}
""",
    "choose.cpp": """#include "common.h"
int choose(int kind, int x) {
  switch (kind) {
    case 0: return twice_mixed(x);
    case 1: return puts("one") + 1;
    case 2: return pair.second / x;
    case 3: return table[x & 63];
    case 4: abort();
    case 5: return same_one(x) - same_two(kind);
  }
  return errno;
}
""",
}


@pytest.fixture(scope="module", params=ARCHS)
def compiled(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp(request.param)
    build(folder, PROGRAM, cc("-O2 -fno-threadsafe-statics main.cpp parse.cpp evaluate.cpp choose.cpp", request.param),
          "llvm-ar-22 rcs --format=darwin libparts.a evaluate.o choose.o")
    return folder, request.param


def instructions(binary):
    listing = tool("llvm-objdump-22", "-d", "--no-show-raw-insn", "-j", "__text", binary)
    return [int(address, 16) for address in re.findall(r"^ *([0-9a-f]+): ", listing, re.M)]


def places(answer):
    return [(f["function"], f["file"], f["line"], f.get("column") or 0) for f in answer["frames"]]


def llvm_lines(binary, addresses):
    """[(file, line)] for each address, innermost first."""
    text = tool("llvm-symbolizer-22", "--functions=none", "-e", binary, input="".join(f"{a:#x}\n" for a in addresses))
    return [[(file, int(line)) for file, line in re.findall(r"^(.*):(\d+):\d+$", block, re.M) if file != "??"]
            for block in text.strip().split("\n\n")]


@pytest.mark.parametrize("linker, flags", [
    ("ld64", ""), ("ld64", "-dead_strip -no_deduplicate"), ("ld64", "-dylib"),
    ("lld", ""), ("lld", "-dead_strip --icf=all"), ("lld", "--icf=all --keep-icf-stabs"),
])
def test_every_instruction_gives_the_frames_of_the_dsym(compiled, tmp_path, linker, flags):
    folder, arch = compiled
    binary = tmp_path / "program"
    build(folder, {}, link(linker, f"{flags} main.o parse.o libparts.a -o {binary}", arch))
    assert statuses(binary) == ["ok"] * 4
    addresses = instructions(binary)
    through_map = symbolize(binary, addresses)
    assert symbolize(binary, addresses, "-j1") == through_map
    tool("dsymutil-22", binary)
    through_dsym = symbolize(binary, addresses)

    assert len(addresses) > 250 and max(len(answer["frames"]) for answer in through_map) >= 3
    assert {answer["source"] for answer in through_map if frames(answer)[0][2]} == {"debug-map"}
    assert {answer["source"] for answer in through_dsym if frames(answer)[0][2]} == {"dwarf"}
    for mapped, linked, lines in zip(through_map, through_dsym, llvm_lines(binary, addresses), strict=True):
        if "--keep-icf-stabs" in flags and mapped.get("folded"):
            continue  # the dSYM has several right answers here
        assert places(mapped) == places(linked), mapped["address"]
        assert [(f["file"], f["line"]) for f in mapped["frames"] if f["file"]] == lines, mapped["address"]


def test_folded_functions_are_named_and_aliases_are_not(tmp_path):
    source = """int first(int x) { return x * 7; }
int second(int x) { return x * 7; }
int kept(int x) { return x * 9; }
__asm__(".globl _alias\\n.set _alias, _kept");
int main(void) { return 0; }
"""
    build(tmp_path, {"a.c": source}, cc("-O1 a.c"), link("lld", "--icf=all a.o -o program"))
    folded, aliased = symbolize(tmp_path / "program", ["first", "kept"])
    assert {frames(folded)[0][0], *folded["folded"]} == {"first", "second"}
    assert frames(aliased) == [("kept", "a.c", 3)] and "folded" not in aliased


TWO = """int other(void);
int value(void) {
  return 1111;  // @value
}
int main(void) { return value() + other(); }  // @main
"""
OTHER = "int other(void) { return 2; }\n"


def link_two(folder, linker, arch="arm64", flags=""):
    build(folder, {"a.c": TWO, "b.c": OTHER}, cc("a.c b.c", arch), link(linker, f"{flags} a.o b.o -o program", arch))
    return folder / "program"


@pytest.mark.parametrize("arch", ARCHS)
@pytest.mark.parametrize("linker", LINKERS)
@pytest.mark.parametrize("old, new, flags, cause", [
    ("1111", "1112", "", "code differs"),
    ("1111", "other() * other()", "", "bytes in it"),
    ("value", "renamed", "", "lacks _value"),
    ("main", "renamed", "", "lacks _main"),
    ("", "", "-g0", "no longer has DWARF"),
])
def test_a_stale_object_gives_names_and_no_lines(tmp_path, linker, arch, old, new, flags, cause):
    program = link_two(tmp_path, linker, arch, "-reproducible")
    build(tmp_path, {"a.c": "\n\n" + TWO.replace(old, new)}, cc(f"{flags} a.c", arch))
    value, main, other = symbolize(program, ["value", "main", "other"])
    assert frames(value) == [("value", None, 0)] and frames(main) == [("main", None, 0)]
    assert "a.o is stale" in main["reason"] and cause in main["reason"]
    assert frames(other) == [("other", "b.c", 1)]
    assert statuses(program, 1) == ["stale", "ok"]


def test_allow_mismatch_still_takes_no_line_from_an_object_that_lacks_the_symbol(tmp_path):
    program = link_two(tmp_path, "lld")
    build(tmp_path, {"a.c": TWO.replace("value", "renamed")}, cc("a.c"))
    value, main = symbolize(program, ["value", "main"], "--allow-mismatch")
    assert frames(value) == [("value", None, 0)] and "lacks it" in value["reason"]
    assert frames(main) == [("main", "a.c", marked_line(TWO, "main"))]
    assert "is stale" in xinspect("symbolize", "--allow-mismatch", program, "main").stderr


def test_statics_keep_their_names_after_ld_x(tmp_path):
    build(tmp_path, {"a.c": "static int quiet(void) { return 1; }\nint main(void) { return quiet(); }\n"},
          cc("a.c"), link("ld64", "-x a.o -o program"))
    assert "_quiet" not in symbols(tmp_path / "program")
    assert frames(symbolize(tmp_path / "program", ["quiet"])[0]) == [("quiet", "a.c", 1)]


def test_an_object_that_ld64_lists_under_its_neighbour_gets_no_line(tmp_path):
    files = {"s.c": "static int own(void) { return N; }\nint F(void) { return own(); }\n",
             "m.c": "int one(void), two(void); int main(void) { return one() + two(); }\n"}
    build(tmp_path, files, cc("m.c"), cc("-DF=one -DN=1 s.c -o s1.o"), cc("-DF=two -DN=2 s.c -o s2.o"))
    for flags in "", "-reproducible":
        build(tmp_path, {}, link("ld64", f"{flags} m.o s1.o s2.o -o program"))
        one, two = symbolize(tmp_path / "program", ["one", "two"])
        assert frames(one) == [("one", "s.c", 2)]
        assert frames(two) == [("two", None, 0)] and "s1.o, which lacks it" in two["reason"]


@pytest.mark.parametrize("linker", LINKERS)
def test_variables(tmp_path, linker):
    files = {"a.c": """int global = 1;
__attribute__((visibility("hidden"))) int hidden = 2;
static long own[4];
int main(void) { return own[global]++; }
""", "b.c": "int first = 1;\nint common;\n"}
    build(tmp_path, files, cc("-fcommon a.c b.c"), link(linker, "a.o b.o -o program"))
    answers = symbolize(tmp_path / "program", ["global", "hidden", "own+8", "first", "common"], "--data")
    assert [frames(answer)[0] for answer in answers] == [
        ("global", "a.c", 1), ("hidden", "a.c", 2), ("own", "a.c", 3), ("first", "b.c", 1), ("common", "b.c", 2)]


@pytest.mark.parametrize("linker", LINKERS)
@pytest.mark.parametrize("arch", ARCHS)
def test_assembly_with_aliases_and_second_entry_points(tmp_path, linker, arch):
    source = """.globl _main, _alias, _middle, _last
.p2align 2
_alias:
_main: nop
.alt_entry _middle
_middle: nop
  ret
Lhidden:
.cfi_startproc
  ret
.cfi_endproc
_last: ret
.subsections_via_symbols
"""
    build(tmp_path, {"a.s": source}, cc("a.s", arch), link(linker, "a.o -o program", arch))
    assert statuses(tmp_path / "program") == ["ok"]
    answers = symbolize(tmp_path / "program", ["main", "middle", "last"])
    assert [frames(answer)[0][1:] for answer in answers] == [("a.s", 4), ("a.s", 6), ("a.s", 12)]


@pytest.mark.parametrize("arch", ARCHS)
def test_dtrace_probes_are_no_sign_of_staleness(tmp_path, arch):
    source = """void probe(int) __asm("___dtrace_probe$demo$tick$v1$696e74");
int enabled(void) __asm("___dtrace_isenabled$demo$tick$v1");
int main(void) { if (enabled()) probe(1); return 0; }
"""
    build(tmp_path, {"a.c": source}, cc("a.c", arch), link("lld", "a.o -o program", arch))
    assert frames(symbolize(tmp_path / "program", ["main"])[0]) == [("main", "a.c", 3)]


def test_a_moved_build_is_found_with_a_prefix_map_or_a_debug_dir(tmp_path):
    (tmp_path / "old").mkdir()
    link_two(tmp_path / "old", "lld")
    shutil.move(tmp_path / "old", tmp_path / "new")
    program = tmp_path / "new/program"
    (lost,) = symbolize(program, ["other"])
    assert frames(lost) == [("other", None, 0)] and "b.o is missing" in lost["reason"]
    for flags in ("--prefix-map", f"{tmp_path}/old={tmp_path}/new"), ("--debug-dir", tmp_path / "new"):
        assert frames(symbolize(program, ["other"], *flags)[0]) == [("other", "b.c", 1)]
