"""Full names: new C++ manglings, Swift, Ada, and functions that have no linkage name."""

import os
import re

import pytest
from support import build, frames, need_llvm, run, symbolize, symbols, tool, xinspect

TEMPLATES = """
template <bool B, class T> struct only_if {};
template <class T> struct only_if<true, T> { using type = T; };
template <class T> concept Small = sizeof(T) < 8;
template <class T, typename only_if<sizeof(T) == 4, int>::type = 0> T sift(T x) { return x; }
template <Small T> T pinch(T x) { return x; }
template <class T> T dash(T x) requires Small<T> { return x; }
int season() { return sift(1) + pinch(2) + dash(3); }
"""


def names_at(binary, address, *flags):
    return [name for name, _, _ in frames(symbolize(binary, [address], *flags)[0])]


def test_the_manglings_of_clang_18(tmp_path):
    need_llvm(18)
    build(tmp_path, {"t.cpp": TEMPLATES}, "clang-22 -std=c++20 -shared -nostdlib t.cpp -o t.so")
    mangled = [name for name in symbols(tmp_path / "t.so") if re.search("sift|pinch|dash", name)]
    assert all(any(mark in name for name in mangled) for mark in ("Tn", "Tk", "Q"))
    for name in mangled:
        assert names_at(tmp_path / "t.so", name) == [tool("llvm-cxxfilt-22", name).strip()] != [name]


def test_a_name_that_cannot_be_read_gives_way_to_the_qualified_one(tmp_path):
    source = 'namespace shop { struct Till { void ring() __asm__("_ZFuture"); }; void Till::ring() {} }\n'
    build(tmp_path, {"t.cpp": source}, "g++ -g -c t.cpp")
    assert names_at(tmp_path / "t.o", 0) == ["shop::Till::ring"]
    assert names_at(tmp_path / "t.o", 0, "--no-demangle") == ["_ZFuture"]


@pytest.mark.parametrize("flags", ["-gdwarf-4", "-gdwarf-5", "-g -gsplit-dwarf", "-g -flto"])
def test_an_inlined_function_with_no_linkage_name_is_qualified_as_gdb_does(tmp_path, flags):
    source = """
    volatile int pot;
    namespace stove { namespace { struct Spoon { void operator()() const { pot = 7; } }; } }
    void stir() { stove::Spoon()(); }
    """
    build(tmp_path, {"t.cpp": source}, f"g++ -O2 {flags} -fPIC -c t.cpp", f"g++ -O2 {flags} -shared t.o -o t.so")
    start = symbols(tmp_path / "t.so")["_Z4stirv"]
    address = next(at for at in range(start, start + 16) if len(names_at(tmp_path / "t.so", at)) == 2)
    assert names_at(tmp_path / "t.so", address) == ["stove::(anonymous namespace)::Spoon::operator()", "stir()"]
    assert names_at(tmp_path / "t.so", address, "--no-demangle")[0] == "operator()"
    assert xinspect("addr2line", "-fCe", tmp_path / "t.so", hex(address)).stdout.startswith("operator()\n")


# The readable forms are those of Swift 6.0.3's `swift demangle --simplified`.
SWIFT = {"$s4shop4TillC5itemsACSaySiG_tcfc": "Till.init(items:)",
         "$s4shop4TillC5totalSivgSixXEfU_": "closure #1 in Till.total.getter",
         "$s4shop4TillCMa": "type metadata accessor for Till"}


def with_functions(folder, names, target="x86_64-linux-gnu", prefix=""):
    text = "".join(f'.globl "{prefix}{name}"\n"{prefix}{name}": ret\n' for name in names)
    build(folder, {"f.s": text}, f"clang-22 --target={target} -c f.s")
    return folder / "f.o"


@pytest.mark.parametrize("target, prefix", [("x86_64-linux-gnu", ""), ("x86_64-apple-macos11", "_")])
def test_swift_names(tmp_path, target, prefix):
    binary = with_functions(tmp_path, SWIFT, target, prefix)
    assert [names_at(binary, address)[0] for address in range(3)] == list(SWIFT.values())
    assert names_at(binary, 0, "--no-demangle") == list(SWIFT)[:1]
    assert xinspect("atos", "-o", binary, "0").stdout.startswith("Till.init(items:) (in f.o)")


@pytest.mark.parametrize("body, expected", [('return snprintf(out, n, "newer()");', "newer()"),
                                            ("return 0;", "Till.init(items:)")])
def test_a_toolchains_demangler_is_asked_first(tmp_path, body, expected):
    source = ("#include <stdlib.h>\n#include <stdio.h>\n"
              f"size_t swift_demangle_getSimplifiedDemangledName(const char* name, char* out, size_t n) {{ {body} }}\n")
    build(tmp_path, {"d.c": source, "bin/swift": "", "lib/empty": ""}, "gcc -shared d.c -o lib/libswiftDemangle.so")
    environment = dict(os.environ, PATH=f"{tmp_path}/bin:{os.environ['PATH']}")
    (answer,) = symbolize(with_functions(tmp_path, SWIFT), [0], env=environment)
    assert frames(answer)[0][0] == expected


def test_a_toolchains_demangler_sees_no_name_that_may_be_costly(tmp_path):
    source = ("#include <stdio.h>\n"
              "size_t swift_demangle_getSimplifiedDemangledName(const char* name, char* out, size_t n)"
              '{ return snprintf(out, n, "asked"); }\n')
    build(tmp_path, {"d.c": source, "bin/swift": "", "lib/empty": ""}, "gcc -shared d.c -o lib/libswiftDemangle.so")
    doubling = "1m1SV" + "".join(f"SDyA{letter}A{letter}G" for letter in "CDEFGHIJKLMNOPQRSTUVWXYZ")
    # The built-in demangler reads the first prefix, and does not know the second.
    names = ["$s" + doubling, "$e" + doubling, "$e4shop4ringyyF"]
    environment = dict(os.environ, PATH=f"{tmp_path}/bin:{os.environ['PATH']}")
    answers = symbolize(with_functions(tmp_path, names), range(3), env=environment)
    assert [frames(answer)[0][0] for answer in answers] == [*names[:2], "asked"]


def test_names_that_apple_hid_are_explained(tmp_path):
    result = xinspect("symbolize", with_functions(tmp_path, ["_hidden#7_"], "x86_64-apple-macos11", "_"), "0")
    assert "hidden#7_" in result.stdout and "BCSymbolMaps" in result.stderr


@pytest.mark.parametrize("style, name", [("gnat", "kettle__boil"), ("dlang", "_D6kettle4boilFiZv")])
def test_addr2lines_styles(tmp_path, style, name):
    arguments = ["-f", f"--demangle={style}", "-e", with_functions(tmp_path, [name]), "0"]
    ours = xinspect("addr2line", *arguments).stdout.splitlines()[0]
    assert ours == run("addr2line", *arguments).stdout.splitlines()[0] and ours.startswith("kettle.boil")
