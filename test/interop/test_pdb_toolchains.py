"""PDBs from clang and lld-link, for each machine."""

import json
import shutil

import pytest
from support import TESTDATA, base_name, build, frames, hex_lines, marked_line, symbolize, symbols, tool

LINK = "lld-link-22 /nodefaultlib /subsystem:console /entry:start"
SOURCE = (TESTDATA / "pdb/till.cpp").read_text()


def compile_for(target, debug="-gcodeview"):
    return f"clang-22 --target={target} -O2 -g {debug} -ffunction-sections -c"


@pytest.fixture
def folder(tmp_path):
    for name in "till.h", "till.cpp":
        shutil.copy(TESTDATA / "pdb" / name, tmp_path)
    return tmp_path


@pytest.mark.parametrize("target, link_flags", [
    ("x86_64-pc-windows-msvc", "/pdbpagesize:16384"),
    ("i686-pc-windows-msvc", ""),
    ("aarch64-pc-windows-msvc", ""),
    ("i686-w64-windows-gnu", "/safeseh:no"),
])
def test_every_byte_has_the_lines_that_dwarf_gives_it(folder, target, link_flags):
    build(folder, {}, f"{compile_for(target, '-gdwarf')} till.cpp -o dwarf.obj",
          f"{LINK} {link_flags} /debug:dwarf dwarf.obj /out:dwarf.exe",
          f"{compile_for(target)} -gcolumn-info till.cpp -o till.obj",
          f"{LINK} {link_flags} /debug till.obj /out:till.exe")
    table = symbols(folder / "dwarf.exe", "--demangle")
    (ring,) = [address for name, address in table.items() if "Till::ring" in name]
    (close,) = [address for name, address in table.items() if "close_shop" in name]
    addresses = [*range(ring, ring + 128), *range(close, close + 64)]
    replies = tool("llvm-symbolizer-22", "--output-style=JSON", "-e", folder / "dwarf.exe", input=hex_lines(addresses))
    expected = [[(base_name(f["FileName"]), f["Line"]) for f in json.loads(reply)["Symbol"]]
                for reply in replies.splitlines()]
    answers = symbolize(folder / "till.exe", addresses)
    assert {answer["source"] for answer in answers} == {"pdb"}
    assert [[frame[1:] for frame in frames(answer)] for answer in answers] == expected
    assert "shop::Till::ring(int)" in frames(answers[40])[-1][0]
    assert frames(answers[-1]) == [("close_shop", "till.cpp", marked_line(SOURCE, "close"))]
    assert answers[-1]["frames"][0]["column"] == 3


def test_a_static_variable_inside_a_function(folder):
    build(folder, {}, f"{compile_for('x86_64-pc-windows-msvc')} till.cpp -o till.obj",
          f"{LINK} /debug till.obj /out:till.exe", f"{LINK} /debug:symtab till.obj /out:names.exe")
    (visits,) = [address for name, address in symbols(folder / "names.exe").items() if "visits" in name]
    (answer,) = symbolize(folder / "till.exe", [visits + 5], "--data")
    assert (answer["frames"][0]["function"], answer["size"]) == ("visits", 6)


TWIN = '#include "till.h"\n{}void {}() {{\n  PAD;  // @twin\n}}\n'


@pytest.mark.parametrize("order", ["a.obj b.obj", "b.obj a.obj"])
def test_folded_functions_keep_name_and_line_together(folder, order):
    sources = {"a.cpp": TWIN.format("", "zebra"), "b.cpp": TWIN.format("\n\n", "apple"),
               "main.cpp": 'void zebra(); void apple();\nextern "C" void start() { zebra(); apple(); zebra(); }\n'}
    build(folder, sources, *(f"{compile_for('x86_64-pc-windows-msvc')} {name} -o {name[:-4]}.obj" for name in sources),
          f"{LINK} /debug /opt:icf {order} main.obj /out:twins.exe")
    (answer,) = symbolize(folder / "twins.exe", ["zebra+40"], "--no-demangle")
    zebra = ("?zebra@@YAXXZ", "a.cpp", marked_line(sources["a.cpp"], "twin"))
    apple = ("?apple@@YAXXZ", "b.cpp", marked_line(sources["b.cpp"], "twin"))
    assert (frames(answer), answer["folded"]) in [([zebra], [apple[0]]), ([apple], [zebra[0]])]


@pytest.mark.parametrize("machine", ["x86_64", "i686", "aarch64"])
def test_a_public_does_not_name_the_static_function_after_it(folder, machine):
    source = """#include "till.h"
void other();
static void hidden();
extern "C" void start() { PAD; hidden(); other(); PAD; }
__attribute__((noinline)) static void hidden() { PAD; other(); PAD; }
__attribute__((noinline)) void other() { PAD; }
__attribute__((used)) static void unused_leaf() { PAD; }
"""
    build(folder, {"bare.cpp": source}, f"clang-22 --target={machine}-pc-windows-msvc -O1 -c bare.cpp -o bare.obj",
          f"{LINK} /debug bare.obj /out:bare.exe", f"{LINK} /debug:symtab bare.obj /out:names.exe")
    table = symbols(folder / "names.exe")
    addresses = [address + 40 for word in ("start", "hidden", "other", "unused_leaf")
                 for name, address in table.items() if word in name]
    answers = symbolize(folder / "bare.exe", addresses, "--no-demangle")
    assert list(map(frames, answers)) == [[("start", None, 0)], [], [("?other@@YAXXZ", None, 0)], []]
