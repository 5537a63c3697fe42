"""--sizes, --why and --all, and the options and text stubs of Apple's linkers."""

import json
import random
import re

import pytest

from macho_support import cc
from random_links import explain
from support import build, tool, xinspect

LLD = ["ld.lld-22", "--gc-sections", "-e", "f0"]


def function(name, size, targets=()):
    lines = [f'.section .text.{name},"ax"', f".globl {name}", f"{name}: .fill {size - 8 * len(targets)},1,0x90"]
    return "\n".join(lines + [f".quad {target}" for target in targets] + [""])


def linked_size(folder, source):
    build(folder, {"cut.s": source}, "as cut.s -o cut.o")
    tool(*LLD, "cut.o", "-o", "cut", cwd=folder)
    return int(re.search(r"\.text +(\w+)", tool("llvm-objdump-22", "-h", "cut", cwd=folder))[1], 16)


@pytest.mark.parametrize("seed", range(2))
def test_retained_bytes_are_those_that_go_when_nothing_refers_to_the_symbol(seed, tmp_path):
    chance = random.Random(seed)
    calls = {f"f{n}": [f"f{other}" for other in chance.sample(range(1, 9), 2)] for n in range(9)}

    def source(cut=None):
        return "".join(function(name, 32 << n, [target for target in targets if target != cut])
                       for n, (name, targets) in enumerate(calls.items()))

    whole = linked_size(tmp_path, source())
    document, _ = explain(tmp_path, [*LLD, "cut.o"], "--sizes")
    retained = {row["symbol"]: row["retained"] for row in document["sizes"]}
    assert document["totals"]["kept_bytes"] == retained.pop("f0") == whole and len(retained) > 2
    assert list(retained.values()) == sorted(retained.values(), reverse=True)
    assert retained == {name: whole - linked_size(tmp_path, source(name)) for name in retained}


@pytest.fixture
def program(tmp_path):
    build(tmp_path, {
        "main.s": function("f0", 32, ["parse", "imported", "optional"]) + ".weak optional\n",
        "parse.s": function("parse", 64, ["scan"]) + function("parse_slowly", 16),
        "scan.s": function("scan", 128), "idle.s": function("idle", 8), "shared.s": function("imported", 8),
    }, *(f"as {name}.s -o {name}.o" for name in ("main", "parse", "scan", "idle", "shared")),
        "ar rcs libtext.a parse.o scan.o idle.o", "ld.lld-22 -shared shared.o -o libshared.so")
    return lambda *flags: xinspect("gc-sections", "--no-verify", *flags, "--", *LLD, "main.o", "libtext.a",
                                   "libshared.so", cwd=tmp_path)


def test_members_and_archives_are_ranked_too(program):
    document = json.loads(program("--sizes", "--json").stdout)
    assert {row["file"]: row["retained"] for row in document["file_sizes"] + document["archive_sizes"]} == {
        "main.o": 224, "libtext.a(parse.o)": 192, "libtext.a(scan.o)": 128, "libtext.a": 192}
    assert "224 bytes kept" in program("--all").stdout and "16 bytes (6.7%) removed" in program("--all").stdout


@pytest.mark.parametrize("question, lines", [
    ("scan", ["scan in libtext.a(scan.o) (.text.scan): kept", "  referred to by parse in libtext.a(parse.o)",
              "  referred to by f0 in main.o: the entry point"]),
    ("scan.o",
     ["libtext.a(scan.o): linked, and 128 of its 128 bytes stay", "  extracted for scan by libtext.a(parse.o)",
      "  extracted for parse by main.o: an input of the link"]),
    ("idle.o", ["libtext.a(idle.o): not linked: no undefined symbol asks for it"]),
    ("parse_s*", ["parse_slowly in libtext.a(parse.o) (.text.parse_slowly): dropped: nothing refers to it"]),
    ("imported", ["imported in libshared.so: a shared library defines it",
                  "  referred to by f0 in main.o: the entry point"]),
    ("optional", ["optional: no input defines it, and it is weak", "  referred to by f0 in main.o: the entry point"])])
def test_why_prints_one_hop_to_a_line(program, question, lines):
    assert program("--why", question).stdout.splitlines() == lines


STUB = {
    "tapi_tbd_version": 5,
    "main_library": {
        "target_info": [{"target": f"{arch}-macos", "min_deployment": "11"} for arch in ("arm64", "x86_64")],
        "install_names": [{"name": "/usr/lib/libkit.dylib"}],
        "exported_symbols": [{"data": {"objc_class": ["Kit"]}, "text": {"global": ["dyld_stub_binder"]}},
                             {"text": {"global": ["_only_x86"]}, "targets": ["x86_64-macos"]}],
    },
}
XCODE_OPTIONS = ("-dyld_env DYLD_FRAMEWORK_PATH=/x -ld_prime -no_shared_cache_eligible -add_mergeable_debug_hook "
                 "-sdk_imports out.json -no_deduplicate -objc_abi_version 2 -dependency_info out.dat")


def test_a_version_5_stub_satisfies_what_ld64_lld_says_it_does(tmp_path):
    declaration = 'extern char kit __asm__("_OBJC_CLASS_$_Kit"), only_x86;\n'
    build(tmp_path, {"libkit.tbd": json.dumps(STUB), "main.c": declaration + "int main() { return kit + only_x86; }",
                     "class.c": 'char kit __asm__("_OBJC_CLASS_$_Kit") = 1;', "x86.c": "char only_x86 = 1;"},
          cc("main.c class.c x86.c"), "llvm-ar-22 --format=darwin rcs libown.a class.o x86.o")
    command = "ld64.lld-22 -arch arm64 -platform_version macos 11.0 11.0 main.o libkit.tbd libown.a".split()
    assert re.findall(r"\((\w+\.o)\)", tool(*command, "-why_load", cwd=tmp_path)) == ["x86.o"]
    document, _ = explain(tmp_path, command + XCODE_OPTIONS.split(), "--linker", "ld64", "--why", "libown.a(*)")
    assert not document["unknown"]
    assert {item["name"]: item["kept"] for item in document["why"]} == {"libown.a(x86.o)": True,
                                                                        "libown.a(class.o)": False}
