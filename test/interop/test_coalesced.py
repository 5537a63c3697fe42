"""`coalesced`, with each winner confirmed by linking. Every copy holds its own mark, which is sought in the output."""

import struct

import pytest
from macho_support import ARCHS, LINKERS, cc, link
from support import APPLE, build, report, run, xinspect

MSVC = "clang-22 --target=x86_64-pc-windows-msvc -c"
LLD_LINK = "lld-link-22 /nodefaultlib /subsystem:console /entry:main /out:program.exe"
# How to compile, make an archive and link.
TOOLCHAINS = {
    "ld64": (cc("", "x86_64"), f"{APPLE}libtool -static -o", link("ld64", "-o program.exe {}", "x86_64")),
    "ld64.lld": (cc("", "x86_64"), "llvm-ar-22 rcs --format=darwin", link("lld", "-o program.exe {}", "x86_64")),
    "ld64.lld-libtool": (cc("", "x86_64"), f"{APPLE}libtool -static -o", link("lld", "-o program.exe {}", "x86_64")),
    "bfd": ("gcc -c", "ar rcs", "ld.bfd -e main -o program.exe {}"),
    "ld.lld": ("clang-22 --target=x86_64-linux-gnu -c", "ar rcs", "ld.lld-22 -e main -o program.exe {}"),
    "lld-link": (MSVC, "llvm-ar-22 rcs", LLD_LINK + " {}"),
    "mingw": ("clang-22 --target=x86_64-w64-windows-gnu -c", "x86_64-w64-mingw32-ar rcs",
              "x86_64-w64-mingw32-ld -e main --defsym __main=main -o program.exe {}"),
}


def mark(name):
    return 0x7A5C3E00 + ord(name[0])


def user(name, storage="inline"):
    return f'extern "C" {storage} int shared() {{ return {mark(name)}; }}\n' \
           f'extern "C" int {name}() {{ return shared(); }}\n'


def caller(*names):
    return f'extern "C" int {", ".join(f"{name}()" for name in names)};\n' \
           f'extern "C" int main() {{ return {" + ".join(f"{name}()" for name in names)}; }}\n'


def coalesced(folder, inputs, *flags, status=0):
    document = report("coalesced", *flags, *inputs.split(), cwd=folder, status=status)
    return {symbol["name"]: symbol for symbol in document["symbols"]}, document["problems"]


def shared_symbol(folder, inputs, *flags):
    found, _ = coalesced(folder, inputs, *flags)
    return found.get("shared") or found["_shared"]


def linked_marks(folder, names):
    image = (folder / "program.exe").read_bytes()
    return [name for name in names if struct.pack("<I", mark(name)) in image]


@pytest.fixture(scope="module", params=TOOLCHAINS)
def toolchain(request, tmp_path_factory):
    compiler, archiver, linker = TOOLCHAINS[request.param]
    folder = tmp_path_factory.mktemp("link")
    files = {f"{name}.cpp": user(name) for name in ("apple", "pear", "unused")}
    build(folder, {**files, "main.cpp": caller("apple", "pear")}, f"{compiler} main.cpp {' '.join(files)}",
          f"{archiver} both.a unused.o pear.o apple.o", f"{archiver} pear.a unused.o pear.o")
    return request.param, folder, linker


@pytest.mark.parametrize("inputs", [
    "main.o apple.o pear.o", "pear.o main.o apple.o", "main.o both.a", "main.o apple.o both.a",
    "main.o pear.a apple.o"])
def test_the_winner_is_the_linkers(toolchain, inputs):
    name, folder, linker = toolchain
    build(folder, {}, linker.format(inputs))
    (winner,) = linked_marks(folder, ["apple", "pear", "unused"])
    symbol = shared_symbol(folder, inputs)
    assert f"{winner}.o" in (name == "ld64" and symbol["ld64_keeps"] or symbol["kept"])
    assert len(symbol["discarded"]) == 1 and symbol["differs"] and symbol["saved"] >= 6
    assert any("unused.o" in file for file in symbol["not_loaded"]) == (".a" in inputs)


@pytest.mark.parametrize("linker", ["ld.bfd", "ld.gold"])
def test_gnu_linkers_are_done_with_an_archive_that_they_have_passed(tmp_path, linker):
    files = {"main.cpp": caller("apple"), "apple.cpp": user("apple"),
             "pear.cpp": user("pear").replace("pear()", "apple()")}
    build(tmp_path, files, f"gcc -c {' '.join(files)}", "ar rcs early.a apple.o", "ar rcs late.a pear.o",
          f"{linker} -e main -o program.exe early.a main.o late.a")
    assert linked_marks(tmp_path, ["apple", "pear"]) == ["pear"]
    assert shared_symbol(tmp_path, "early.a main.o late.a")["kept"] == "late.a(pear.o)"
    assert shared_symbol(tmp_path, "early.a main.o")["kept"] == "early.a(apple.o)"


@pytest.mark.parametrize("name", ["bfd", "ld.lld"])
def test_the_largest_common_symbol_beats_a_weak_one(tmp_path, name):
    files = {"apple.c": f"__attribute__((weak)) int shared = {mark('apple')};\nint main() {{ return shared; }}\n",
             "small.c": "int shared;\n", "large.c": "int shared[2];\n"}
    inputs = "apple.o small.o large.o"
    build(tmp_path, files, f"gcc -fcommon -c {' '.join(files)}", TOOLCHAINS[name][2].format(inputs))
    assert "0000000000000008 B shared" in run("nm", "-S", "program.exe", cwd=tmp_path).stdout
    assert shared_symbol(tmp_path, inputs)["kept"] == "large.o"


@pytest.mark.parametrize("compiler", ["g++", "clang++-22"])
def test_bitcode_is_not_passed_over_in_silence(tmp_path, compiler):
    build(tmp_path, {"apple.cpp": user("apple"), "pear.cpp": user("pear")}, f"{compiler} -flto -c apple.cpp pear.cpp",
          "ar rcs pear.a pear.o")
    for name in ("apple.o", "pear.a"):
        result = xinspect("coalesced", name, cwd=tmp_path)
        assert name in result.stderr and "bitcode" in result.stderr
        assert result.returncode == 2 or name == "pear.a"


def test_whole_archives(toolchain):
    _, folder, _ = toolchain
    assert shared_symbol(folder, "both.a")["discarded"] == ["both.a(pear.o)", "both.a(apple.o)"]
    assert shared_symbol(folder, "main.o both.a", "--whole-archive")["kept"] == "both.a(unused.o)"


@pytest.mark.parametrize("name", ["ld64", "ld64.lld", "bfd", "ld.lld"])
def test_strong_beats_an_earlier_weak(tmp_path, name):
    compiler, _, linker = TOOLCHAINS[name]
    files = {"main.cpp": caller("apple", "pear"), "apple.cpp": user("apple"), "pear.cpp": user("pear", "")}
    build(tmp_path, files, f"{compiler} {' '.join(files)}", linker.format("main.o apple.o pear.o"))
    symbol = shared_symbol(tmp_path, "main.o apple.o pear.o")
    assert (symbol["kept"], symbol["discarded"]) == ("pear.o", ["apple.o"])
    # ELF keeps the group's bytes although its symbol lost.
    assert linked_marks(tmp_path, ["apple", "pear"]) == (["pear"] if symbol["saved"] else ["apple", "pear"])


@pytest.mark.parametrize("name", ["ld64", "ld64.lld"])
@pytest.mark.parametrize("directive", ["", ".subsections_via_symbols"])
def test_bytes_are_saved_only_if_they_leave_the_link(tmp_path, name, directive):
    compiler, _, linker = TOOLCHAINS[name]
    files = {f"{fruit}.s": f".globl _{fruit}, _shared\n_{fruit}: ret\n.weak_definition _shared\n"
                           f"_shared: movl ${mark(fruit)}, %eax\nret\n{directive}\n" for fruit in ("apple", "pear")}
    build(tmp_path, {"main.cpp": caller("apple", "pear"), **files}, f"{compiler} main.cpp apple.s pear.s",
          linker.format("main.o apple.o pear.o"))
    symbol = shared_symbol(tmp_path, "main.o apple.o pear.o", "--linker", name)
    assert symbol["saved"] == (0 if "pear" in linked_marks(tmp_path, ["apple", "pear"]) else 6)


def test_ld64_prefers_the_copy_that_stays_exported(tmp_path):
    compiler, _, linker = TOOLCHAINS["ld64"]
    files = {"main.cpp": caller("apple", "pear"),
             "apple.cpp": user("apple", '__attribute__((visibility("hidden"))) inline'),
             "pear.cpp": user("pear", "__attribute__((weak))")}
    build(tmp_path, files, f"{compiler} {' '.join(files)}", linker.format("main.o apple.o pear.o"))
    symbol = shared_symbol(tmp_path, "main.o apple.o pear.o")
    assert (symbol["kept"], symbol["ld64_keeps"]) == ("apple.o", "pear.o")
    assert linked_marks(tmp_path, ["apple", "pear"]) == ["pear"]


@pytest.mark.parametrize("linker", LINKERS)
def test_dylibs(tmp_path, linker):
    files = {"main.cpp": caller("apple", "pear"), "apple.cpp": user("apple"), "pear.cpp": user("pear"),
             "own.cpp": user("own", "")}
    build(tmp_path, files, cc(" ".join(files), "x86_64"), link(linker, "-dylib pear.o -o pear.dylib", "x86_64"),
          link(linker, "pear.dylib main.o apple.o -o program.exe", "x86_64"),
          link(linker, "-dylib own.o pear.dylib -o own.dylib", "x86_64"), f"{APPLE}strip -x program.exe")
    assert linked_marks(tmp_path, ["apple", "pear"]) == ["apple"]
    assert shared_symbol(tmp_path, "pear.dylib main.o apple.o")["kept"] == "apple.o"

    assert list(coalesced(tmp_path, "program.exe")[0]) == ["_shared"]
    symbol = shared_symbol(tmp_path, "pear.dylib program.exe")
    assert (symbol["kept"], symbol["discarded"], symbol["dynamic"]) == ("program.exe", ["pear.dylib"], True)
    assert shared_symbol(tmp_path, "program.exe pear.dylib own.dylib")["kept"] == "own.dylib"


def test_gnu_linkonce(tmp_path):
    files = {f"{name}.s": f'.section .gnu.linkonce.t.shared,"ax"\n.globl shared\n'
                          f'shared: movl ${mark(name)}, %eax\nret\n'
             for name in ("apple", "pear")}
    build(tmp_path, files, "gcc -c apple.s pear.s", "ld.bfd -e shared pear.o apple.o -o program.exe")
    symbol = shared_symbol(tmp_path, "pear.o apple.o")
    assert (symbol["kept"], symbol["rule"], symbol["saved"]) == ("pear.o", "linkonce", 6)
    assert linked_marks(tmp_path, ["apple", "pear"]) == ["pear"]


@pytest.mark.parametrize("first, second, padding", [
    ("discard", "discard", 4), ("largest", "largest", 4), ("discard", "largest", 4), ("same_size", "same_size", 0),
    ("same_size", "same_size", 4), ("same_contents", "same_contents", 0), ("one_only", "one_only", 0),
    ("discard", "same_contents", 0), ("discard", "same_size", 0), ("discard", "one_only", 0),
])
def test_coff_selection_rules(tmp_path, first, second, padding):
    def source(name, rule, extra):
        return f'.section .text,"xr",{rule},main\n.globl main\n' \
               f'main: movl ${mark(name)}, %eax\nret\n.fill {extra}, 1, 0xc3\n'
    build(tmp_path, {"apple.s": source("apple", first, 0), "pear.s": source("pear", second, padding)},
          f"{MSVC} apple.s pear.s")
    links = run(*LLD_LINK.split(), "-lldmingw", "apple.o", "pear.o", cwd=tmp_path).returncode == 0
    found, problems = coalesced(tmp_path, "apple.o pear.o", status=0 if links else 1)
    if links:
        assert [found["main"]["kept"]] == [f"{name}.o" for name in linked_marks(tmp_path, ["apple", "pear"])]
    else:
        assert [problem["kind"] for problem in problems] == ["duplicate-symbol"]


BODIES = """
int first(), second();
extern int numbers[];
__attribute__((noinline)) inline const char* same_text() { return "same"; }
__attribute__((noinline)) inline double same_number(double x) { return x * 1.75 + first() + numbers[2]; }
__attribute__((noinline)) inline const char* text() { return SIDE ? "left" : "rite"; }
__attribute__((noinline)) inline double number(double x) { return x * (SIDE ? 1.25 : 1.75); }
__attribute__((noinline)) inline int callee() { return (SIDE ? first() : second()) + 1; }
__attribute__((noinline)) inline int element() { return numbers[SIDE ? 1 : 2]; }
__attribute__((noinline)) inline int last(int x) { return x + 3; }
inline short same_variable = 1;
"""
USES = "*same_text() + same_number(x) + *text() + number(x) + callee() + element() + last(x) + same_variable"


@pytest.mark.parametrize("compiler", [
    *(cc("", arch) for arch in ARCHS), "gcc -c -fno-ipa-icf", "clang-22 --target=aarch64-linux-gnu -c", MSVC])
def test_only_real_differences_are_marked(tmp_path, compiler):
    """The second object lays its copies out differently, among literals and functions of its own."""
    extra = '__attribute__((noinline)) inline int extra(int x) { return x; }\ninline long wide = 1;\n' \
            'const char* before(double& x) { x *= 3.5; return "before"; }\n'
    files = {"a.cpp": f"#define SIDE 0\n{BODIES}int a(int x) {{ return {USES}; }}\n",
             "b.cpp": f"#define SIDE 1\n{extra}{BODIES}int b(int x) {{ return {USES} + extra(x) + wide; }}\n"}
    build(tmp_path, files, f"{compiler} -std=c++17 -O2 a.cpp b.cpp")
    found, _ = coalesced(tmp_path, "a.o b.o")
    repeated = {name: symbol for name, symbol in found.items()
                if symbol["discarded"] and not name.startswith(("??_C", "__real"))}
    assert len(repeated) == 8
    for name, symbol in repeated.items():
        assert symbol["differs"] == ("same" not in name and "last" not in name), name
    saved = [symbol["saved"] for symbol in found.values()]
    assert saved == sorted(saved, reverse=True)


@pytest.mark.parametrize("flags", ["", "-fno-pie"])
def test_private_data_is_compared_or_left_undecided(tmp_path, flags):
    source = """
    inline const char* same_text() { return "same"; }
    inline const char* text() { return SIDE ? "left" : "rite"; }
    static int counter = SIDE;
    inline int count() { return counter; }
    inline int last(int x) { return x + 3; }
    static int use() { return *same_text() + *text() + count() + last(1); }
    """
    build(tmp_path, {"a.cpp": "#define SIDE 0\n" + source, "b.cpp": "#define SIDE 1\n" + source},
          f"g++ -O0 {flags} -c a.cpp b.cpp")
    found, _ = coalesced(tmp_path, "a.o b.o")
    assert {name: symbol["differs"] for name, symbol in found.items()} == {
        "_Z9same_textv": False, "_Z4textv": True, "_Z5countv": None, "_Z4lasti": False}


@pytest.mark.parametrize("arch", [*ARCHS, "i386"])
def test_coalesced_sections(tmp_path, arch):
    section = ".section __TEXT,__mine,coalesced,pure_instructions\n"
    atoms = ".globl _one\n.weak_definition _one\n_one: .long 1, 2\n_two: .long 3\n.subsections_via_symbols\n"
    files = {"good.s": section + atoms, "bad.s": section + ".long 0\n" + atoms, "empty.s": section,
             "main.c": "int one(void); int main(void) { return one(); }\n"}
    build(tmp_path, files, cc("-w -fasynchronous-unwind-tables " + " ".join(files), arch))
    document = report("coalesced", "main.o", "good.o", "empty.o", "bad.o", cwd=tmp_path, status=1)
    assert [(problem["kind"], problem["file"]) for problem in document["problems"]] == [("no-symbol-at-start", "bad.o")]
    assert [[(atom["name"], atom["offset"], atom["size"]) for atom in entry["atoms"]]
            for entry in document["sections"]] == [
        [("_one", 0, 8), ("_two", 8, 4)], [("_one", 4, 8), ("_two", 12, 4)]]
    if arch != "i386":
        build(tmp_path, {}, link("lld", "main.o bad.o -o program", arch))
        assert report("coalesced", tmp_path / "program")["problems"] == []


@pytest.mark.parametrize("linker", ["lld", "bfd", "gold", "mold"])
def test_each_linkers_choice_from_its_name_or_its_command(tmp_path, linker):
    build(tmp_path, {"main.cpp": caller("pear", "apple"), "apple.cpp": user("apple"), "pear.cpp": user("pear")},
          "gcc -c main.cpp apple.cpp pear.cpp", "ar rcs libpear.a pear.o")
    inputs = "main.o libpear.a apple.o"
    command = f"gcc -fuse-ld={linker} {inputs} -o program"
    build(tmp_path, {}, command)
    is_apples = struct.pack("<I", mark("apple")) in (tmp_path / "program").read_bytes()
    for symbol in shared_symbol(tmp_path, inputs, "--linker", linker), shared_symbol(tmp_path, "-- " + command):
        assert symbol["kept"] == ("apple.o" if is_apples else "libpear.a(pear.o)")


def test_differing_ranks_a_vtable_and_data_before_code(tmp_path):
    source = """
struct Shape { virtual int area() { return 1; } EXTRA };
inline int table[SIZE] = {1};
inline int code() { return SIZE; }
inline int same() { return 7; }
Shape* NAME() { table[0] = code() + same(); return new Shape; }
"""
    compile_as = "clang-22 --target=thumbv7-none-eabi -std=c++17 -fno-rtti -fno-exceptions -c shape.cpp"
    build(tmp_path, {"shape.cpp": source}, f"{compile_as} -DNAME=a -DSIZE=2 -DEXTRA= -o a.o",
          f"{compile_as} -DNAME=b -DSIZE=3 '-DEXTRA=virtual void grow() {{}}' -o b.o")
    found, _ = coalesced(tmp_path, "a.o b.o", "--differing")
    assert [(name, symbol["category"], symbol["differences"][0]["kind"]) for name, symbol in found.items()] == [
        ("_ZTV5Shape", "vtable", "size"), ("table", "data", "size"), ("_Z4codev", "function", "bytes")]
