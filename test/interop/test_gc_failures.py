"""Links that fail, each in one known way: the verdict, the cause, and that a verified fix works when it is applied."""

import shlex

import pytest

from support import APPLE, build, missing, need, report, run, xinspect

CALLER = "int help(void);\nint main(void) { return help(); }\n"
HELP = "int help(void) { return 0; }\n"
ELF_LINKERS = ["bfd", "gold", "lld", "mold"]


def failure_of(folder, command, *options):
    """The first failure, after checking it against a run of the linker and applying each verified flag fix."""
    words = shlex.split(command)
    need(words[0], *(f"ld.{word[9:]}" for word in words if word.startswith("-fuse-ld=")))
    before = set(folder.rglob("*"))
    document = report("gc-sections", *options, "--", *words, status=1, cwd=folder)
    assert set(folder.rglob("*")) == before and document["verdict"] == {"links": False, "by": "linker"}
    real = run(*words, cwd=folder)
    failure = document["failures"][0]
    assert real.returncode != 0 and failure["message"] and "collect2" not in failure["message"]
    assert "xinspect-" not in str(document)
    for fix in failure["fixes"]:
        if fix["verified"] and fix["link_flags"]:
            assert run(*words, *fix["link_flags"], cwd=folder).returncode == 0, fix
    return failure


def verified(failure):
    return [fix["link_flags"] or fix["text"] for fix in failure["fixes"] if fix["verified"]]


# By cause: the sources, how to build them, the inputs of the link, the symbol, and the fixes that must be verified.
ELF = {
    "undefined": ({"main.c": CALLER}, ["gcc -c main.c"], "main.o", "help", []),
    "library-not-named": ({"main.c": "double cos(double);\nint main(int n, char** w) { return cos(n); }\n"},
                          ["gcc -c main.c"], "main.o", "cos", [["-lm"]]),
    "object-not-named": ({"main.c": CALLER, "help.c": HELP}, ["gcc -c main.c help.c"], "main.o", "help", [["help.o"]]),
    "cxx-runtime-not-named": ({"main.cpp": "void* operator new(unsigned long);\nint main() { return !new int; }\n"},
                              ["gcc -c main.cpp"], "main.o", "operator new(unsigned long)", [["-lstdc++"]]),
    "instrumented": ({"main.c": "int main(int n, char** w) { return n + 7; }\n"},
                     ["gcc -fsanitize=undefined -c main.c"], "main.o", "__ubsan_handle_add_overflow",
                     [["-fsanitize=undefined"]]),
    "key-function": ({"main.cpp": "struct Oven { virtual void heat(); };\nint main() { Oven oven; }\n"},
                     ["gcc -c main.cpp"], "main.o", "vtable for Oven", []),
    "static-definition": ({"main.c": CALLER, "help.c": "__attribute__((used)) static " + HELP},
                          ["gcc -c main.c help.c"], "main.o help.o", "help", []),
    "hidden-definition": ({"main.c": CALLER, "help.c": HELP},
                          ["gcc -c main.c", "gcc -shared -fvisibility=hidden help.c -o libhelp.so"],
                          "main.o libhelp.so", "help", []),
    "other-linkage": ({"main.c": CALLER, "help.cpp": HELP}, ["gcc -c main.c help.cpp"], "main.o help.o", "help", []),
    "other-signature": ({"main.cpp": CALLER, "help.cpp": "int help(long) { return 0; }\n"},
                        ["gcc -c main.cpp help.cpp"], "main.o help.o", "help()", []),
    "other-abi": ({"main.cpp": CALLER, "help.cpp": '[[gnu::abi_tag("v2")]] ' + HELP},
                  ["gcc -c main.cpp help.cpp"], "main.o help.o", "help()", []),
    "other-version": ({"main.c": CALLER, "v.map": "V1 { global: help; local: *; };",
                       "help.c": 'int old(void) { return 0; }\n__asm__(".symver old, help@V1");\n'},
                      ["gcc -c main.c", "gcc -shared help.c -Wl,--version-script=v.map -o libhelp.so"],
                      "main.o libhelp.so", "help", []),
    "dead-code": ({"main.c": "int help(void);\nint spare(void) { return help(); }\nint main(void) { return 0; }\n"},
                  ["gcc -ffunction-sections -c main.c"], "main.o", "help", [["-Wl,--gc-sections"]]),
    "dead-code, in a shared section": (
        {"main.c": "int help(void);\nint spare(void) { return help(); }\nint main(void) { return 0; }\n"},
        ["gcc -c main.c"], "main.o -Wl,--gc-sections", "help", []),
    "duplicate-symbol": ({"main.c": CALLER + "int count = 1;\n", "help.c": HELP + "int count = 2;\n"},
                         ["gcc -c main.c help.c", "ar rcs libhelp.a help.o"], "main.o libhelp.a", "count",
                         [["-Wl,--allow-multiple-definition"]]),
    "not-position-independent": ({"main.s": ".globl main, count\nmain: mov $count, %eax\n.data\ncount: .long 0\n"},
                                 ["gcc -c main.s"], "-pie main.o", "count", [["-no-pie"]]),
    "relocation-out-of-range": ({"main.c": "extern char last;\nint main(void) { return last; }\n",
                                 "large.s": ".bss\n.zero 0x90000000\n.globl last\nlast: .zero 1\n"},
                                ["gcc -c main.c large.s -Wa,--noexecstack"], "main.o large.o", None, []),
    "missing-input": ({"main.c": CALLER, "help.c": HELP}, ["gcc -c main.c help.c", "ar rcs libhelp.a help.o"],
                      "main.o -lhelp", "-lhelp", [["-L."]]),
    "rejected-option": ({"main.c": CALLER + HELP}, ["gcc -c main.c"], "main.o -Wl,--frobnicate", "--frobnicate", []),
}


@pytest.mark.parametrize("linker", ELF_LINKERS)
@pytest.mark.parametrize("cause", ELF)
def test_elf(cause, linker, tmp_path):
    sources, steps, inputs, symbol, fixes = ELF[cause]
    build(tmp_path, sources, *steps)
    failure = failure_of(tmp_path, f"gcc -fuse-ld={linker} {inputs}")
    assert (failure["cause"], verified(failure)) == (cause.split(",")[0], fixes)
    assert symbol in (None, failure["symbol"])


@pytest.mark.parametrize("compiler, link", [
    ("clang-22 -target arm64-apple-macos12", "ld64.lld-22 -arch arm64 -platform_version macos 12 12 -L."),
    ("clang-22 -target arm64-apple-macos12", APPLE + "ld -arch arm64 -platform_version macos 12.0 12.0 -dylib -L."),
    ("clang-22 -target x86_64-windows-msvc", "lld-link-22 /entry:main /subsystem:console /nodefaultlib /libpath:."),
    ("x86_64-w64-mingw32-gcc", "x86_64-w64-mingw32-gcc -L.")])
@pytest.mark.parametrize("cause, sources, inputs", [
    ("static-definition", {"help.c": "__attribute__((used)) static " + HELP}, "help.o"),
    ("other-linkage", {"help.cpp": HELP}, "help.o"),
    ("object-not-named", {"help.c": HELP}, ""),
    ("duplicate-symbol", {"help.c": HELP, "more.c": HELP}, "help.o more.o")])
def test_macho_and_pe(compiler, link, cause, sources, inputs, tmp_path):
    any_language = "clang-22 -target x86_64-w64-mingw32" if "mingw" in compiler else compiler
    build(tmp_path, {"main.c": CALLER, **sources}, f"{compiler} -c main.c -o main.o",
          *(f"{any_language} -c {name} -o {name.split('.')[0]}.o" for name in sources))
    failure = failure_of(tmp_path, f"{link} main.o {inputs}")
    assert (failure["cause"], failure["symbol"].lstrip("_")) == (cause, "help")
    assert failure["chain"][0]["file"] == "main.o"


def test_a_linker_that_is_not_installed_is_named(tmp_path):
    build(tmp_path, {"main.c": CALLER + HELP}, "clang-22 -c main.c")
    command = "--", "clang-22", "main.o", "--ld-path=/nowhere/ld.lld"
    assert report("gc-sections", *command, cwd=tmp_path)["absent_linker"] == "/nowhere/ld.lld"
    assert "/nowhere/ld.lld, cannot be started" in xinspect("gc-sections", *command, cwd=tmp_path).stdout


@pytest.mark.parametrize("linker", ["ld64.lld-22", APPLE + "ld"])
@pytest.mark.parametrize("name", ["help.o", "libhelp.a"])
def test_an_input_of_another_architecture(linker, name, tmp_path):
    build(tmp_path, {"main.c": CALLER, "help.c": HELP}, "clang-22 -target arm64-apple-macos12 -c main.c",
          "clang-22 -target x86_64-apple-macos12 -c help.c", "llvm-ar-22 rcs libhelp.a help.o")
    command = f"{linker} -arch arm64 -platform_version macos 12.0 12.0 -dylib {name} main.o"
    by_model = report("gc-sections", "--no-verify", "--", *command.split(), status=1, cwd=tmp_path)["failures"][0]
    for failure in failure_of(tmp_path, command), by_model:
        assert failure["cause"] == "other-architecture" and f"but {name}, which defines it" in failure["summary"]


def test_a_library_that_is_skipped_as_incompatible(tmp_path):
    build(tmp_path, {"main.c": CALLER, "help.c": HELP}, "gcc -c main.c", "gcc -m32 -c help.c",
          "ar rcs libhelp.a help.o")
    failure = failure_of(tmp_path, "gcc main.o -L. -lhelp")
    assert failure["cause"] == "missing-input" and "skipping incompatible ./libhelp.a" in failure["notes"][0]


@pytest.mark.parametrize("source, advice", [
    ("template <class T> T twice(T);\nint main() { return twice(1); }", "put the definition of int twice<int>(int) in"),
    ("struct Oven { static int heat; };\nint main() { return Oven::heat; }", "define Oven::heat in one source"),
    ("struct Oven { bool operator<(int); };\nint main() { return Oven() < 1; }", "link the object or library")])
def test_the_advice_for_what_is_only_declared(source, advice, tmp_path):
    build(tmp_path, {"main.cpp": source}, "g++ -c main.cpp")
    assert failure_of(tmp_path, "g++ main.o")["fixes"][0]["text"].startswith(advice)


def test_each_member_of_a_duplicate_says_why_it_came_in(tmp_path):
    sources, steps, inputs, _, _ = ELF["duplicate-symbol"]
    build(tmp_path, sources, *steps)
    assert [(copy["file"], copy["why"]) for copy in failure_of(tmp_path, "gcc " + inputs)["culprits"]] == [
        ("main.o", "an input of the link"), ("libhelp.a(help.o)", "extracted since main.o needs help")]


@pytest.mark.parametrize("steps, inputs, cause, fix", [
    (["gcc -c main.c help.c", "ar rcS libhelp.a help.o"], "main.o libhelp.a", "archive-without-index", "ranlib"),
    (["gcc -flto -c main.c help.c", "llvm-ar-22 rcs libhelp.a help.o"], "-flto main.o -L. -lhelp",
     "archive-index-incomplete", "gcc-ranlib")])
def test_an_index_is_written_on_trial(steps, inputs, cause, fix, tmp_path):
    build(tmp_path, {"main.c": CALLER, "help.c": HELP}, *steps)
    failure = failure_of(tmp_path, "gcc " + inputs)
    (text,) = verified(failure)
    assert (failure["cause"], text.split()[1]) == (cause, fix)
    build(tmp_path, {}, text.removeprefix("run "), "gcc " + inputs)


@pytest.mark.parametrize("linker", ["bfd", "gold", "lld"])
@pytest.mark.parametrize("sources, steps, inputs, cause", [
    ({"main.c": '__attribute__((visibility("protected"))) ' + CALLER, "help.c": HELP},
     ["gcc -c main.c", "gcc -shared help.c -o libhelp.so"], "main.o libhelp.so", "hidden-reference"),
    ({"main.c": CALLER, "help.c": "int more(void);\nint help(void) { return more(); }\n"},
     ["gcc -c main.c", "gcc -shared -fPIC help.c -o libhelp.so"], "main.o libhelp.so", "needed-by-library")])
def test_shared_libraries(linker, sources, steps, inputs, cause, tmp_path):
    build(tmp_path, sources, *steps)
    if (linker, cause) == ("gold", "hidden-reference"):
        (tmp_path / "main.c").write_text(sources["main.c"].replace("protected", "hidden"))
        build(tmp_path, {}, steps[0])
    assert failure_of(tmp_path, f"gcc -fuse-ld={linker} {inputs}")["cause"] == cause


def test_a_function_that_only_assembly_calls(tmp_path):
    source = 'void on_fault(void) {}\nint main(void) { __asm__("call on_fault"); }\n'
    build(tmp_path, {"main.c": source}, "gcc -O2 -flto -c main.c")
    failure = failure_of(tmp_path, "gcc -O2 -flto main.o")
    assert (failure["cause"], failure["fixes"][0]["text"]) == ("dropped-by-lto", "mark on_fault __attribute__((used))")
    assert verified(failure) == [["-Wl,-u,on_fault"]]


SCRIPT = """ENTRY(reset)
MEMORY { FLASH : ORIGIN = 0, LENGTH = 2K
         RAM : ORIGIN = 0x20000000, LENGTH = 64K }
SECTIONS { .text : { *(.text*) *(.rodata*) } > FLASH
           .data : { *(.data*) } > RAM AT> FLASH
           .bss : { *(.bss*) } > RAM
           /DISCARD/ : { *(.exit.text) } }
"""


@pytest.mark.parametrize("linker", ["ld.bfd", "ld.gold", "ld.lld"])
def test_a_full_region_shows_what_fills_it(linker, tmp_path):
    source = ("char first[3000] = {1}, zeros[9000];\nconst char spare[500] = {1};\n"
              "int reset(int n) { return first[n] + zeros[n]; }\n")
    build(tmp_path, {"a.c": source, "a.ld": SCRIPT},
          "gcc -fno-pic -fno-asynchronous-unwind-tables -fdata-sections -c a.c")
    failure = failure_of(tmp_path, f"{linker} -T a.ld a.o")
    assert (failure["cause"], failure["symbol"], verified(failure)) == ("region-full", "FLASH", [])
    assert [(row["name"], row["size"]) for row in failure["culprits"][:2]] == [("first", 3000), ("spare", 500)]


@pytest.mark.parametrize("linker", ["ld.bfd", "ld.lld-22"])
def test_a_reference_into_a_discarded_section(linker, tmp_path):
    source = '__attribute__((section(".exit.text"))) static void bye(void) {}\nvoid* reset(void) { return bye; }\n'
    build(tmp_path, {"a.c": source, "a.ld": SCRIPT}, "gcc -fno-asynchronous-unwind-tables -c a.c")
    failure = failure_of(tmp_path, f"{linker} -T a.ld a.o")
    assert failure["cause"] == "discarded-section"
    assert verified(failure) == ["take .exit.text out of /DISCARD/ at a.ld:7"]


@pytest.mark.parametrize("linker", ["ld.bfd", "ld.gold", "ld.lld"])
def test_a_reference_into_a_group_that_loses(linker, tmp_path):
    group = '.section .text.pick,"axG",@progbits,pick,comdat\n.weak pick\npick: nop\ninside: ret\n'
    build(tmp_path, {"a.s": group, "b.s": group + ".text\n.globl _start\n_start: call inside\n"}, "gcc -c a.s b.s")
    failure = failure_of(tmp_path, f"{linker} a.o b.o")
    assert failure["cause"] == "losing-group" and "group pick, which loses to that of a.o" in failure["summary"]


ARM = "arm-none-eabi-gcc -mthumb -mcpu=cortex-m4 -mfpu=fpv4-sp-d16"


@pytest.mark.parametrize("source, options, inputs, cause, fixes", [
    ("void* malloc(unsigned);\nint main(void) { return !malloc(1); }\n", "", "", "system-call",
     [["--specs=nosys.specs"]]),
    ("extern int _estack;\nint* reset(void) { return &_estack; }\n", "", "-nostdlib -Ta.ld", "script-symbol", []),
    ("int main(void) { return 0; }\n", "-mfloat-abi=hard", "--specs=nosys.specs", "float-abi", [["-mfloat-abi=hard"]])])
def test_firmware(source, options, inputs, cause, fixes, tmp_path):
    build(tmp_path, {"a.c": source, "a.ld": SCRIPT}, f"{ARM} {options} -c a.c")
    if "-nostdlib" not in inputs and "/" not in run(*ARM.split(), "-print-file-name=nosys.specs").stdout:
        missing("newlib is not installed")
    failure = failure_of(tmp_path, f"{ARM} {inputs} a.o")
    assert (failure["cause"], verified(failure)) == (cause, fixes)


def test_a_command_that_compiles_and_links_names_its_sources(tmp_path):
    build(tmp_path, {"main.c": CALLER, "help.c": "__attribute__((used)) static " + HELP})
    failure = failure_of(tmp_path, "gcc -MMD -Werror main.c help.c -lm")
    assert failure["summary"] == "help is undefined: main.c needs it, but it is static in help.c"


@pytest.mark.parametrize("compiler", ["gcc -flto", "clang-22 -flto -fuse-ld=lld", "clang-22 -flto=thin -fuse-ld=lld"])
def test_lto_needs_no_flag_and_names_the_users_objects(compiler, tmp_path):
    build(tmp_path, {"main.c": CALLER, "help.c": HELP}, f"{compiler} -ffunction-sections -c main.c help.c")
    command = [*compiler.split(), "-ffunction-sections", "-Wl,--gc-sections", "main.o", "help.o"]
    document = report("gc-sections", "--why", "help", "--sizes", "--", *command, cwd=tmp_path)
    (answer,) = document["why"]
    assert (answer["file"], answer["chain"][0]["file"]) == ("help.o", "main.o")
    assert {row["symbol"]: row["file"] for row in document["sizes"]}["help"] == "help.o"


def test_an_entry_in_a_member_of_gccs_bitcode(tmp_path):
    entry = '__attribute__((used, section("meta"))) static long entry = 1;\n'
    reader = "extern char __start_meta[], __stop_meta[];\nint main(void) { return __stop_meta - __start_meta; }\n"
    build(tmp_path, {"main.c": reader + entry, "more.c": HELP + entry}, "gcc -flto -c main.c more.c",
          "gcc-ar rcs libmore.a more.o")
    command = ["gcc", "-flto", "main.o", "libmore.a"]
    (table,) = report("gc-sections", "--", *command, status=1, cwd=tmp_path)["sections"]
    (fix,) = table["fixes"]
    assert (table["cause"], table["kept_bytes"], fix["verified"]) == ("archive-member-not-extracted", 8, True)
    assert run(*command, *fix["link_flags"], cwd=tmp_path).returncode == 0
    assert run("./a.out", cwd=tmp_path).returncode == 16


def test_a_microsoft_name_is_matched_to_its_symbol(tmp_path):
    build(tmp_path, {"main.cpp": "struct A;\nint help(A*, long);\nint main() { return help(0, 1); }\n",
                     "help.cpp": "int help(void) { return 0; }\n"},
          "clang-22 -target x86_64-windows-msvc -c main.cpp help.cpp")
    failure = failure_of(tmp_path, "lld-link-22 /entry:main /subsystem:console main.o help.o")
    assert (failure["cause"], failure["chain"][0]["name"]) == ("other-signature", "main")


def test_who_gives_the_verdict(tmp_path):
    ninja = "rule link\n  command = gcc $in -o $out\nbuild app: link main.o\n"
    build(tmp_path, {"main.c": CALLER + HELP, "build.ninja": ninja, "log": "gcc main.o -o app"}, "gcc -c main.c")

    def witness(*arguments):
        verdict = report("gc-sections", *arguments, cwd=tmp_path)["verdict"]
        assert verdict["links"]
        return verdict["by"]

    assert [witness("--", "gcc", "main.o"), witness("--no-verify", "--", "gcc", "main.o")] == ["linker", "model"]
    assert witness("--", "aarch64-absent-ld.lld", "-e", "main", "main.o") == "model"
    assert [witness("--log", "log", "app"), witness("--verify", "--log", "log", "app")] == ["model", "linker"]
    assert witness("--build", ".", "app") == "linker"
    build(tmp_path, {}, "gcc main.o -o app")
    assert [witness("--build", ".", "app"), witness("--verify", "--build", ".", "app")] == ["output", "linker"]
    assert "by the model alone" in xinspect("gc-sections", "--no-verify", "--", "gcc", "main.o", cwd=tmp_path).stdout


def test_the_linker_overrules_the_model(tmp_path):
    lenient = '#!/bin/sh\nexec ld.bfd "$@" --unresolved-symbols=ignore-all\n'
    build(tmp_path, {"main.c": CALLER, "ld": lenient}, "gcc -c main.c", "chmod +x ld")
    document = report("gc-sections", "--", "./ld", "-e", "main", "main.o", cwd=tmp_path)
    assert not document["failures"] and "expected that help is undefined" in document["disagreement"]


OVEN = """#pragma once
namespace kitchen {
struct Appliance { virtual ~Appliance() {} virtual int power() const { return 0; } };
class Oven;  // class Oven { virtual void old(); };
class __attribute__((visibility("default"))) Oven final : public Appliance {
 public:
  static int count();
  void (*on_done)(int);
  void wipe();
  virtual int size() const { return '}'; }
  MEMBER
  virtual void cool();
};
}
"""


@pytest.mark.parametrize("compiler", ["g++", "g++ -flto", "clang++-22"])
@pytest.mark.parametrize("member, key, definition", [
    ("virtual void heat(int degrees = 180);", "heat", "void Oven::heat(int) {}"),
    ("~Oven() override;", "~Oven", "Oven::~Oven() {}"),
    ("int power() const override;", "power", "int Oven::power() const { return 1; }")])
def test_the_key_function_is_named(compiler, member, key, definition, tmp_path):
    header = '#include "oven.h"\nusing namespace kitchen;\n'
    build(tmp_path, {"oven.h": OVEN.replace("MEMBER", member), "key.cpp": header + definition,
                     "main.cpp": header + "void Oven::wipe() {}\nvoid Oven::cool() {}\nint main() { new Oven; }\n"},
          f"{compiler} -g -c main.cpp")
    failure = failure_of(tmp_path, f"{compiler} -g main.o")
    assert f"key function, kitchen::Oven::{key} (" in failure["summary"] and "oven.h:11)" in failure["summary"]
    assert not verified(failure)
    build(tmp_path, {}, f"{compiler} main.o key.cpp")


def test_type_information_of_a_class_that_was_compiled_without_it(tmp_path):
    base = "struct Base { virtual void run(); };\n"
    build(tmp_path, {"base.cpp": base + "void Base::run() {}\n",
                     "main.cpp": base + "struct Own : Base {};\nint main() { Own own; }\n"},
          "g++ -fno-rtti -c base.cpp", "g++ -c main.cpp")
    failure = failure_of(tmp_path, "g++ main.o base.o")
    assert (failure["cause"], failure["fixes"][0]["text"]) == (
        "no-rtti", "compile base.o without -fno-rtti, or main.o with it")
    build(tmp_path, {}, "g++ main.o base.cpp")


def test_an_entry_that_gccs_lto_drops(tmp_path):
    entry = '__attribute__(({}section("meta"))) long {} = 1;\n'
    reader = "extern char __start_meta[], __stop_meta[];\nint main(void) { return __stop_meta - __start_meta; }\n"
    command = ["gcc", "-O2", "-flto", "main.o", "more.o"]
    for mark, size in ("", 8), ("used, ", 16):
        build(tmp_path, {"main.c": reader + entry.format("used, ", "apple"),
                         "more.c": HELP + entry.format(mark, "pear")},
              "gcc -O2 -flto -c main.c more.c", shlex.join(command))
        assert run("./a.out", cwd=tmp_path).returncode == size
        (table,) = report("gc-sections", "--", *command, status=0 if mark else 1, cwd=tmp_path)["sections"]
        lost = [(row["name"], row["file"]) for row in table["inputs"] if row["lost"]]
        assert (lost, verified(table), table["notes"]) == (
            ([], [], []) if mark else ([("pear", "more.o")], [["-Wl,-u,pear"]], []))


@pytest.mark.parametrize("options", [[], ["--no-verify"]])
@pytest.mark.parametrize("driver", ["gcc", "clang-22"])
def test_a_missing_object_is_a_failed_link(driver, options, tmp_path):
    build(tmp_path, {"main.c": CALLER}, f"{driver} -c main.c")
    (failure,) = report("gc-sections", *options, "--", driver, "main.o", "gone.o", status=1, cwd=tmp_path)["failures"]
    assert (failure["cause"], failure["symbol"]) == ("missing-input", "gone.o")


@pytest.mark.parametrize("compiler, link", [
    ("clang-22 -target x86_64-windows-msvc -flto", "lld-link-22 /entry:main /subsystem:console /nodefaultlib"),
    ("clang-22 -target x86_64-windows-msvc -flto=thin", "lld-link-22 /entry:main /subsystem:console /nodefaultlib"),
    ("x86_64-w64-mingw32-gcc -flto", "x86_64-w64-mingw32-gcc -flto")])
def test_lto_in_pe(compiler, link, tmp_path):
    build(tmp_path, {"main.c": CALLER, "help.c": HELP, "fault.c": HELP + 'int main(void) { __asm__("call help"); }\n'},
          *(f"{compiler} -O1 -c {name}.c -o {name}.o" for name in ("main", "help", "fault")))
    before = set(tmp_path.rglob("*"))
    document = report("gc-sections", "--", *link.split(), "main.o", "help.o", cwd=tmp_path)
    assert set(tmp_path.rglob("*")) == before and not document["disagreement"]
    failure = failure_of(tmp_path, f"{link} fault.o")
    assert (failure["cause"], failure["file"], failure["chain"][0]["name"]) == ("dropped-by-lto", "fault.o", "main")
