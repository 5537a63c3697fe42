"""The model alone, against the real linker's status and against the symbols in its output."""

import shlex

import pytest

from random_links import explain
from support import build, need, run, symbols

MAIN = "int main(void) { return 0; }"
CALL = "int helper(void);\nint main(void) { return helper(); }"
HELPER = "int helper(void) { return 1; }"
MAC_CC = "clang-22 --target=arm64-apple-macos11 -c"
MAC = "ld64.lld-22 -arch arm64 -platform_version macos 11.0 11.0 -dead_strip -no_fixup_chains"
CC = "gcc -fPIC -fcommon -ffunction-sections -fdata-sections -c"
SYMVER = 'int old(void) { return 1; }\nint gone(void) { return 2; }\n' \
         '__asm__(".symver old, open@V1\\n.symver gone, shut@V1");'
THUNK = '.section .gnu.linkonce.t.{0},"ax"\n.globl {0}\n{0}: ret\n'.format("__x86.get_pc_thunk.bx")

# The files, the commands that build the inputs, the linker's arguments, and the symbols whose fates are compared.
ELF_LINKS = {
    "common": ({"a.c": "int table[4];\nint main(void) { return *table; }", "b.c": "int table[4] = {7}, mark = 1;"},
               [f"{CC} a.c b.c", "ar rcs b.a b.o"], "a.o b.a -Wl,--no-gc-sections", ["mark"]),
    "symver": ({"a.c": SYMVER, "v": "V1 { global: open; local: *; };"}, [f"{CC} a.c"],
               "-shared a.o -Wl,--version-script=v", ["old", "gone"]),
    "old version": ({"a.c": SYMVER, "v": "V1 { open; };", "m.c": CALL + '__asm__(".symver helper, open@V1");'},
                    [f"{CC} a.c m.c", "gcc -shared a.o -Wl,--version-script=v -o a.so"], "m.o a.so", []),
    "weak twin": ({"a.c": "__attribute__((weak)) int helper(void);\nint main(void) { return helper ? helper() : 0; }",
                   "b.c": CALL.replace("main", "spare")}, [f"{CC} a.c b.c"], "a.o b.o", []),
    "thunks": ({"a.c": MAIN, "t.s": THUNK}, [f"{CC} a.c t.s", "cp t.o u.o"], "a.o t.o u.o", []),
    "warn, then error": ({"a.c": CALL}, [f"{CC} a.c"],
                         "a.o -Wl,--warn-unresolved-symbols,--error-unresolved-symbols", []),
    "cut short": ({"a.c": MAIN}, [f"{CC} a.c"], "a.o -Wl,--gc-section", []),
    "raw data": ({"a.c": "extern char _binary_a_c_start[];\nint main(void) { return *_binary_a_c_start; }"},
                 [f"{CC} a.c"], "a.o -Wl,-b,binary,a.c,-b,default", []),
    "variables": ({"a.c": MAIN + "int shown = 1;" + HELPER}, [f"{CC} a.c"], "a.o -Wl,--dynamic-list-data",
                  ["shown", "helper"]),
    "whole, twice": ({"a.c": MAIN, "b.c": HELPER}, [f"{CC} a.c b.c", "ar rcs b.a b.o"],
                     "a.o -Wl,--whole-archive b.a b.a -Wl,--no-whole-archive", []),
    "fatal, no warning": ({"a.c": MAIN}, [f"{CC} a.c"], "a.o -Wl,--fatal-warnings,--warn-common", []),
    "fatal commons": ({"a.c": MAIN + "int count;", "b.c": "int count;"}, [f"{CC} a.c b.c"],
                      "a.o b.o -Wl,--fatal-warnings,--warn-common", []),
    "fatal, common and value": ({"a.c": MAIN + "int count;", "b.c": "int count = 1;"}, [f"{CC} a.c b.c"],
                                "a.o b.o -Wl,--fatal-warnings,--warn-common", []),
    "fatal entry": ({"a.c": MAIN}, [f"{CC} a.c"], "a.o -Wl,--fatal-warnings,-e,absent", []),
    "fatal _start": ({"a.c": MAIN}, [f"{CC} a.c"], "a.o -nostartfiles -Wl,--fatal-warnings", []),
    "fatal tmpnam": ({"a.c": "char* tmpnam(char*);\nint main(void) { return !tmpnam(0); }"}, [f"{CC} a.c"],
                     "a.o -Wl,--fatal-warnings", []),
    "fatal stack": ({"a.c": MAIN, "b.s": "nop\n"}, [f"{CC} a.c b.s"], "a.o b.o -Wl,--fatal-warnings", []),
    "no longer fatal": ({"a.c": MAIN}, [f"{CC} a.c"], "a.o -Wl,--fatal-warnings,-e,absent,--no-fatal-warnings", []),
    "missing object": ({"a.c": MAIN}, [f"{CC} a.c"], "a.o gone.o", []),
    "underscore": ({"a.c": CALL.replace("helper", "_helper")}, [f"{CC} a.c"], "a.o", []),
    "linker's own": ({"a.c": "extern char _end[], __ehdr_start[];\nint main(void) { return *_end + *__ehdr_start; }"},
                     [f"{CC} a.c"], "a.o", []),
}
LIBRARY = [f"{MAC_CC} a.c b.c c.c", f"{MAC} -dylib b.o -o libb.dylib"]
MACHO_LINKS = {
    "re-export": (CALL, [f"{MAC} -dylib c.o -reexport_library libb.dylib -o libc.dylib"], "a.o libc.dylib", []),
    "no re-export": (CALL, [f"{MAC} -dylib c.o libb.dylib -o libc.dylib"], "a.o libc.dylib", []),
    "flat namespace": (CALL, [f"{MAC} -dylib c.o libb.dylib -o libc.dylib"], "a.o libc.dylib -flat_namespace", []),
    "missing library": (MAIN, [], "a.o -lgone", []),
    "missing list": (MAIN, [], "a.o -filelist gone", []),
    "fatal folder": (MAIN, [], "a.o -Lgone -fatal_warnings", []),
    "auto-linked": (CALL + '__asm__(".linker_option \\"-lb\\"");', [], "a.o -L.", []),
    "excused": (CALL, [], "a.o -U _helper", []),
    "duplicate": (MAIN + HELPER, [], "a.o b.o", []),
    "dead duplicate": (MAIN + HELPER, [], "a.o b.o --dead-strip-duplicates --error-limit=0", []),
    "no entry": (HELPER, [], "a.o", []),
    "one visible copy": ("__attribute__((weak))" + HELPER, [f"{MAC_CC} -fvisibility=hidden a.c -o h.o"],
                         "-dylib h.o a.o", ["_helper"]),
}


def compare(folder, command, names):
    links = run(*command, "-o", "real", cwd=folder).returncode == 0
    questions = [word for name in names for word in ("--why", name)]
    document, _ = explain(folder, command, "--no-verify", *questions)
    assert document["verdict"] == {"links": links, "by": "model"}, document
    for name in names if links else []:
        is_kept = any(answer["kept"] and name in answer["name"].split(", ") for answer in document["why"])
        assert is_kept == (name in symbols(folder / "real")), name


@pytest.mark.parametrize("name", ELF_LINKS)
def test_elf(name, tmp_path):
    need("ld.lld", "ld.gold", "mold")
    files, commands, arguments, names = ELF_LINKS[name]
    build(tmp_path, files, *commands)
    for linker in "bfd", "gold", "lld", "mold":
        compare(tmp_path, shlex.split(f"gcc -fuse-ld={linker} -Wl,--gc-sections {arguments}"), names)


@pytest.mark.parametrize("name", MACHO_LINKS)
def test_macho(name, tmp_path):
    source, commands, arguments, names = MACHO_LINKS[name]
    binder = 'void binder(void) __asm__("dyld_stub_binder");\nvoid binder(void) {}'
    build(tmp_path, {"a.c": source, "b.c": HELPER, "c.c": binder}, *LIBRARY, *commands,
          f"{MAC} -dylib c.o -o libbinder.dylib")
    compare(tmp_path, shlex.split(f"{MAC} {arguments} libbinder.dylib"), names)
