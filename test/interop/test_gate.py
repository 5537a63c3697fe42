"""`where-is-dwarf --strict DIR` as a release's gate, and the advice that it gives."""

import re
import shlex
from xml.etree import ElementTree

import pytest
from macho_support import cc, link
from support import XINSPECT, build, report, tool, xinspect

SOURCES = {"main.c": "int helper(int);\nint main(void) { return helper(2); }\n",
           "helper.c": "int helper(int x) { return x * 3; }\n"}
MACH_O = [cc("main.c -o build/main.o"), cc("helper.c -o build/helper.o"),
          link("lld", "build/main.o build/helper.o -o dist/app")]
WINDOWS = "clang-22 --target=x86_64-pc-windows-msvc -c"
LINK_PE = "lld-link-22 /debug /entry:main /subsystem:console /nodefaultlib main.o helper.o /out:build/app.exe"
PDB = [f"{WINDOWS} -g -gcodeview main.c helper.c", LINK_PE, "cp build/app.exe dist"]


def make(folder, commands):
    build(folder, SOURCES, "mkdir build dist", *commands)


def gate(folder, *flags, status):
    return report("where-is-dwarf", "--strict", "dist", *flags, status=status, cwd=folder)["files"]


def follow(folder, fixes):
    commands = re.findall(r"`(.*?)`", "\n".join(fixes))
    assert commands, fixes
    for program, *arguments in map(shlex.split, commands):
        tool({"xinspect": XINSPECT, "llvm-dwp": "llvm-dwp-22", "dsymutil": "dsymutil-22"}.get(program, program),
             *arguments, cwd=folder)


@pytest.mark.parametrize("commands", [
    MACH_O, PDB,
    ["gcc -g -gsplit-dwarf -c main.c -o build/main.o", "gcc -g -gsplit-dwarf -c helper.c -o build/helper.o",
     "gcc build/main.o build/helper.o -o dist/app"],
    ["gcc -g main.c helper.c -o build/app", "objcopy --only-keep-debug build/app build/app.debug",
     "objcopy -S --add-gnu-debuglink=build/app.debug build/app dist/app", "mkdir dist/.debug",
     "ln -s ../../build/app.debug dist/.debug"],
], ids=["debug map", "PDB", "dwo", "link to a debug file"])
def test_only_what_is_inside_counts(tmp_path, commands):
    make(tmp_path, commands)
    assert xinspect("where-is-dwarf", "dist", cwd=tmp_path).returncode == 0
    gate(tmp_path, "--debug-dir", "build", status=0)
    (item,) = gate(tmp_path, status=1)
    assert "outside the folders" in item["summary"]
    follow(tmp_path, item["fixes"])
    gate(tmp_path, status=0)
    build(tmp_path, {}, "rm -rf build dist/.debug")
    gate(tmp_path, status=0)


def test_a_folder_of_symbols_may_be_named_beside_the_release(tmp_path):
    make(tmp_path, [*MACH_O, "mkdir -p symbols/mac", "dsymutil-22 dist/app -o symbols/mac/app.dSYM"])
    gate(tmp_path, status=1)
    gate(tmp_path, "symbols", status=0)
    assert xinspect("where-is-dwarf", "--strict", "symbols", cwd=tmp_path).returncode == 2


@pytest.mark.parametrize("is_stripped", [False, True])
def test_a_dsym_that_lacks_an_object(tmp_path, is_stripped):
    make(tmp_path, [*MACH_O, "mv build/helper.o aside", "dsymutil-22 dist/app", "mv aside build/helper.o",
                    *["llvm-strip-22 dist/app"] * is_stripped])
    (item,) = gate(tmp_path, status=1)
    assert item["coverage"] == {"functions": 2, "uncovered": ["helper"]}
    if not is_stripped:
        follow(tmp_path, item["fixes"])
        gate(tmp_path, status=0)


@pytest.mark.parametrize("compiler, finish", [
    ("gcc -c", ["gcc main.o helper.o -o dist/app"]),
    (f"{WINDOWS} -gcodeview", [LINK_PE, "cp build/app.exe build/app.pdb dist"]),
    ("x86_64-w64-mingw32-gcc -c", ["x86_64-w64-mingw32-gcc main.o helper.o -o dist/app.exe"])],
                         ids=["ELF", "PDB", "MinGW"])
def test_a_source_that_was_compiled_without_g(tmp_path, compiler, finish):
    make(tmp_path, [f"{compiler} -g main.c -o main.o", f"{compiler} -g0 helper.c -o helper.o", *finish])
    (item,) = gate(tmp_path, status=1)
    assert item["coverage"]["uncovered"] == ["helper"]
    assert "with -g" in item["fixes"][0] and "--min-coverage" in item["fixes"][1]
    gate(tmp_path, "--min-coverage", "50", status=0)
    build(tmp_path, {}, f"{compiler} -g helper.c -o helper.o", *finish)
    gate(tmp_path, status=0)


@pytest.mark.parametrize("command", ["g++ -O2", "clang++-22 -O0", "g++ -O0 -shared -fPIC"])
def test_what_the_toolchain_adds_raises_no_alarm(tmp_path, command):
    source = """#include <string>
struct A { virtual int a() { return 1; } };
struct B { virtual ~B() noexcept { delete new std::string(40, 'x'); } };
struct C : A, B {};
thread_local std::string text = "x";
std::string global = "y";
int main() { B* b = new C; delete b; return text.size(); }
"""
    build(tmp_path, {"a.cpp": source}, "mkdir dist", f"{command} -g a.cpp -o dist/app")
    gate(tmp_path, status=0)


def test_rusts_own_library_raises_no_alarm(tmp_path):
    build(tmp_path, {"a.rs": 'fn main() { println!("{:?}", vec![1]); }'}, "mkdir dist", "rustc -g a.rs -o dist/app")
    gate(tmp_path, status=0)
    build(tmp_path, {}, "rustc a.rs -o dist/app")
    gate(tmp_path, status=1)


def test_objects_that_moved_are_gathered_by_the_advised_commands(tmp_path):
    make(tmp_path,
         [*MACH_O[:2], link("lld", "-headerpad 0x1000 build/main.o build/helper.o -o dist/app"), "mv build moved"])
    (item,) = report("where-is-dwarf", "dist/app", f"--prefix-map={tmp_path}/build={tmp_path}/moved",
                     cwd=tmp_path)["files"]
    follow(tmp_path, item["fixes"])
    build(tmp_path, {}, "rm -r moved")
    assert [(item["path"], item["travels"]) for item in gate(tmp_path, status=0)] == [("dist/app", False),
                                                                                      ("dist/app.with-dwarf", True)]


@pytest.mark.parametrize("compiler, section", [("gcc", "str"), ("gcc", "line_str"),
                                               ("gcc", "rnglists"), ("gcc -gdwarf-4", "ranges"),
                                               ("clang-22", "str_offsets"), ("clang-22", "addr")])
def test_a_section_that_was_removed(tmp_path, compiler, section):
    source = "int twice(int n) { return 2 * n; }\nint main(int count, char** words) { return twice(count); }\n"
    build(tmp_path, {"a.c": source},
          f"{compiler} -g -O2 -ffunction-sections a.c -o whole", f"objcopy -R .debug_{section} whole cut")
    assert xinspect("where-is-dwarf", "--strict", tmp_path / "whole").returncode == 0
    assert xinspect("where-is-dwarf", "--strict", tmp_path / "cut").returncode == 1
    shown = xinspect("where-is-dwarf", tmp_path / "cut").stdout
    assert f"needs .debug_{section}, which is missing" in shown and "with -g" not in shown


def test_exclusions_and_junit(tmp_path):
    make(tmp_path, ["gcc -g main.c helper.c -o dist/app", "mkdir dist/vendor",
                    "gcc -shared helper.c -o dist/vendor/libv.so", "gcc -shared helper.c -o 'dist/a<&\"\x01.so'",
                    "dd if=dist/app of=dist/cut bs=30 count=1"])

    def results(*flags, status):
        gate(tmp_path, "--junit", "out.xml", *flags, status=status)
        cases = ElementTree.parse(tmp_path / "out.xml").iter("testcase")
        return {case.get("name").removeprefix("dist/"): case[0].tag for case in cases}

    odd = 'a<&"\\x01.so'
    assert results(status=2) == {"app": "system-out", "vendor/libv.so": "failure", odd: "failure", "cut": "error"}
    assert results("--exclude", "vendor/", "--exclude", "cut", status=1)["vendor/libv.so"] == "skipped"
    assert results("--exclude", "*.so", "--exclude", "dist/cut", status=0)[odd] == "skipped"
    gate(tmp_path, "--exclude", "*", status=2)
    assert "left out nothing" in xinspect("where-is-dwarf", tmp_path / "dist", "--exclude", tmp_path.name).stderr
