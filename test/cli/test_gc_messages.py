"""A CI log whose objects are gone: the linker's errors alone are explained, as far as they go."""

import pytest

from support import TESTDATA, report, xinspect

# The lines are laid out as each linker prints them, around made-up names.
LOGS = {
    "bfd": ("/usr/bin/ld: warning: a.o: missing .note.GNU-stack section implies executable stack\n"
            "/usr/bin/ld: obj/wave.o: in function `main':\nwave.c:(.text+0x21): undefined reference to `cos'\n"
            "collect2: error: ld returned 1 exit status\n", "library-not-named", "cos", "obj/wave.o"),
    "newlib": ("/opt/arm/bin/../arm-none-eabi/bin/ld: /opt/arm/lib/libc.a(sbrkr.o): in function `_sbrk_r':\n"
               "sbrkr.c:(.text+0xc): undefined reference to `_sbrk'\n", "system-call", "_sbrk",
               "/opt/arm/lib/libc.a(sbrkr.o)"),
    "region": ("ld: fw.elf section `.text' will not fit in region `FLASH'\nld: region `FLASH' overflowed by 2 bytes\n",
               "region-full", "FLASH", None),
    "lld": ("ld.lld-17: error: undefined symbol: vtable for Oven\n>>> referenced by key.cpp:3\n"
            ">>>               key.o:(main)\n", "key-function", "vtable for Oven", "key.o"),
    "mold": ("mold: error: duplicate symbol: b.o: a.o: count\n", "duplicate-symbol", "count", None),
    "ld64": ('Undefined symbols for architecture arm64:\n  "operator new(unsigned long)", referenced from:\n'
             "      _main in new.o\nld: symbol(s) not found for architecture arm64\n",
             "cxx-runtime-not-named", "operator new(unsigned long)", "new.o"),
    "apple's write": ('Undefined symbols for architecture arm64:\n  "_write", referenced from:\n      _main in a.o\n',
                      "undefined", "_write", "a.o"),
    "link.exe": ("a.obj : error LNK2019: unresolved external symbol help referenced in function main\n"
                 "a.exe : fatal error LNK1120: 1 unresolved externals\n", "undefined", "help", "a.obj"),
    "MSBuild": ('3>a.obj : error LNK2001: unresolved external symbol "__declspec(dllimport) public: void __cdecl '
                'Oven::heat(void)" (__imp_?heat@Oven@@QEAAXXZ) [C:\\b\\a.vcxproj]\n',
                "undefined", "public: void __cdecl Oven::heat(void)", "a.obj"),
    "link.exe's cos": ("a.obj : error LNK2001: unresolved external symbol cos [C:\\b\\a.vcxproj]\n",
                       "undefined", "cos", "a.obj"),
    "in French": ('u.lib(a.obj) : error LNK2019: symbole externe non résolu "int __cdecl f(void)" (?f@@YAHXZ) '
                  "référencé dans la fonction main\n", "undefined", "int __cdecl f(void)", "u.lib(a.obj)"),
    "LNK2005": ('b.obj : error LNK2005: "int count" (?count@@3HA) already defined in a.obj\n',
                "duplicate-symbol", "int count", "b.obj"),
    "LNK1181": ("LINK : fatal error LNK1181: cannot open input file 'z.lib'\n", "missing-input", "z.lib", None),
    "LNK2038": ("b.obj : error LNK2038: mismatch detected for 'RuntimeLibrary': value 'MT_StaticRelease' doesn't match "
                "value 'MD_DynamicRelease' in a.obj\n", "other", None, "b.obj"),
    "Xcode 15": ("ld: Undefined symbols:\n  Oven::heat() const, referenced from:\n      _main in libu.a[2](a.o)\n",
                 "undefined", "Oven::heat() const", "libu.a[2](a.o)"),
    "its duplicate": ("duplicate symbol '_count' in:\n    /b/y.o\n    /b/x.o\nld: 1 duplicate symbols\n",
                      "duplicate-symbol", "_count", "/b/y.o"),
    "its option": ("ld: unknown option: --as-needed\n", "rejected-option", "--as-needed", None),
    "its options": ("ld: unknown options: --as-needed\n", "rejected-option", "--as-needed", None),
    "its framework": ("ld: framework 'Gone' not found\n", "missing-input", "-framework Gone", None),
    "its file": ("ld: file cannot be open()ed, errno=2 path=x.o in 'x.o'\n", "missing-input", "x.o", None),
    "its relocation": ("Illegal text-relocations:\n  text-relocation in '_f'+0x10 (/b/a.o) to '_g'\n"
                       "ld: Found illegal text-relocations\n", "not-position-independent", "_g", "/b/a.o"),
    "unheard of": ("ld: section .data LMA [0, 7] overlaps section .text LMA [0, 9]\n"
                   "collect2: error: ld returned 1 exit status\n", "other", None, None),
}


@pytest.mark.parametrize("command", ["", "/opt/ci/bin/gcc obj/gone.o -o app\n"])
@pytest.mark.parametrize("linker", LOGS)
def test_the_errors_alone(linker, command, tmp_path):
    text, cause, symbol, file = LOGS[linker]
    lines = ("-- Configuring done\nb.c:3: warning: unused\n" + command + text).splitlines()
    log = "".join(f"2026-01-02T03:04:05.1234567Z \x1b[31m{line}\x1b[0m\r\n" for line in lines)
    (link,) = report("gc-sections", "--log", "-", input=log, status=1, cwd=tmp_path)["links"]
    (failure,) = link["failures"]
    assert link["verdict"] == {"links": False, "by": "log"}
    assert (failure["cause"], failure["symbol"], failure["file"]) == (cause, symbol, file)
    assert failure["message"].splitlines()[0] in text and "warning" not in failure["message"]
    assert not any(fix["verified"] for fix in failure["fixes"])


def test_a_failed_compilation_is_not_laid_to_the_next_link():
    log = "FAILED: b.o\ncc -c b.c\nb.c:1: error: expected ;\n[3/4] ld.lld start.o apple.o -o app\n"
    (link,) = report("gc-sections", "--linker", "lld", "--log", "-", input=log, cwd=TESTDATA / "link")["links"]
    assert link["verdict"] == {"links": True, "by": "model"}


def test_an_error_that_only_make_shows_to_be_one():
    log = "ld start.o apple.o -o app\nld: section .a overlaps section .b\nmake: *** [Makefile:2: all] Error 1\n"
    (link,) = report("gc-sections", "--linker", "bfd", "--log", "-", input=log, status=1,
                     cwd=TESTDATA / "link")["links"]
    assert link["failures"][0]["message"] == "ld: section .a overlaps section .b"


@pytest.mark.parametrize("ending", [
    "make: *** [Makefile:2: app] Killed", "make: *** [Makefile:2\uff1aapp] \u9519\u8bef 1",
    "ld : start.o : dans la fonction \u00ab _start \u00bb :\nmake[1] : *** [Makefile:2 : app] Erreur 1",
    "collect2: Fehler: ld gab 1 als Ende-Status zur\u00fcck", "lto-wrapper: fatal error: gcc returned 1 exit status"])
def test_a_link_that_is_killed_or_fails_in_another_language(ending):
    log = f"ld start.o apple.o -o app\n{ending}\n"
    (link,) = report("gc-sections", "--linker", "bfd", "--log", "-", input=log, encoding="utf-8", status=1,
                     cwd=TESTDATA / "link")["links"]
    assert link["verdict"] == {"links": False, "by": "log"}


def test_other_programs_errors_are_no_failed_link(tmp_path):
    log = "ImportError: a.so: undefined symbol: help\ncp: cannot find x\nIndexError: list index out of range\n"
    assert "no line is a link" in xinspect("gc-sections", "--log", "-", input=log, cwd=tmp_path).stderr
