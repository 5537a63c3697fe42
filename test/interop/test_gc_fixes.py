"""Changes to the source that gc-sections offers, applied and linked. Also what it says of a link that fails."""

import re

import pytest

from macho_support import LINKERS, cc, link
from random_links import explain, linked_bytes
from support import build, need, run, xinspect

READER = "extern char __start_meta[], __stop_meta[];\nint main(void) { return __stop_meta - __start_meta; }\n"
GCC_LLD = ["gcc", "-fuse-ld=lld", "-Wl,--gc-sections"]


def test_every_fix_for_an_entry_with_an_odd_name(tmp_path):
    need("ld.lld")
    entry = '__attribute__((used, section("meta"))) static long pear __asm__("a pear-tree") = 1;\n'
    build(tmp_path, {"main.c": READER, "pear.c": entry}, "clang-22 -c main.c pear.c")
    command = [*GCC_LLD, "main.o", "pear.o"]
    retain, relocation, switch = explain(tmp_path, command)[0]["sections"][0]["fixes"]
    assert (linked_bytes(command, "meta", tmp_path),
            linked_bytes(command + switch["link_flags"], "meta", tmp_path)) == (
        None, 8)
    for source in (re.search("__attribute__.*", retain["text"])[0] + entry,
                   entry + re.search("__asm__.*", relocation["text"])[0] + ";"):
        build(tmp_path, {"pear.c": source}, "clang-22 -c pear.c")
        assert linked_bytes(command, "meta", tmp_path) == 8


def test_every_fix_for_an_entry_in_rust(tmp_path):
    need("ld.lld")
    entry = '#[link_section = "meta"] pub static ENTRY: u32 = 1;\n'
    build(tmp_path, {"main.c": READER, "entry.rs": entry}, "gcc -c main.c",
          "rustc --crate-type lib --emit obj entry.rs")
    command = [*GCC_LLD, "main.o", "entry.o"]
    fixes = explain(tmp_path, command)[0]["sections"][0]["fixes"]
    assert len(fixes) == 2
    for fix in fixes:
        mark = "" if fix["link_flags"] else re.search(r"#\[.*\]", fix["text"])[0]
        build(tmp_path, {"entry.rs": mark + entry}, "rustc --crate-type lib --emit obj entry.rs")
        assert linked_bytes(command + (fix["link_flags"] or []), "meta", tmp_path) == 4


def test_two_causes_are_both_named_and_both_fixed(tmp_path):
    need("ld.lld")
    entry = '__attribute__((used, section("meta"))) static const int entry = 1;\n'
    build(tmp_path, {"main.c": READER + entry, "pear.c": entry}, "gcc -c main.c pear.c", "ar rcs libpear.a pear.o")
    command = [*GCC_LLD, "main.o", "libpear.a"]
    (table,) = explain(tmp_path, command)[0]["sections"]
    assert table["causes"] == ["archive-member-not-extracted", "collected"]
    assert "never extracted, and some are collected" in table["summary"]
    (flags,) = filter(None, (fix["link_flags"] for fix in table["fixes"]))
    assert linked_bytes(command + flags, "meta", tmp_path) == 8


LOOKUPS = {
    "direct": 'int main(void) { return !getsectiondata(0, "__DATA", "__verbs", 0); }',
    "wrapped": 'void* find(const char* name) { return getsectiondata(0, "__DATA", name, 0); }\n'
               'int main(void) { return !find("__verbs"); }',
    "computed": 'int main(int count, char** words) { return !getsectiondata(0, "__DATA", words[1], 0); }',
}


@pytest.mark.parametrize("linker, arch, lookup", [
    *zip(LINKERS, ["x86_64", "arm64"], ["direct", "wrapped"]), ("lld", "x86_64", "computed")])
def test_a_section_that_is_looked_up_by_name(linker, arch, lookup, tmp_path):
    entry = '__attribute__((section("__DATA,__verbs"))) long stir = 1;\n'
    declaration = "void* getsectiondata(void*, const char*, const char*, long*);\n"
    build(tmp_path, {"main.c": declaration + LOOKUPS[lookup], "verbs.c": entry}, cc("main.c verbs.c", arch))
    command = link(linker, "-dead_strip -U _getsectiondata main.o verbs.o", arch).replace("'", "").split()
    need(command[0])
    document, status = explain(tmp_path, command)
    if lookup == "computed":
        assert (status, document["sections"]) == (0, []) and "_main in main.o looks up" in document["unchecked"][0]
        return
    (table,) = document["sections"]
    assert (status, table["kind"], linked_bytes(command, "__verbs", tmp_path)) == (1, "lookup", 0)
    used, attribute = (fix["text"] for fix in table["fixes"])
    for source in (re.search("__attribute__.*", used)[0] + entry,
                   re.sub('".*"', re.search('".*"', attribute)[0], entry)):
        build(tmp_path, {"verbs.c": source}, cc("verbs.c", arch))
        assert linked_bytes(command, "__verbs", tmp_path) == 8


@pytest.mark.parametrize("inputs, cause", [
    ("libhelp.a main.o", "help is undefined: main.o needs it, but comes after libhelp.a"),
    ("-Wl,--as-needed ./libhelp.so main.o", "help is undefined: main.o needs it, but comes after ./libhelp.so"),
    ("main.o", "help is undefined: main.o needs it, and the command does not name libhelp.a"),
    ("main.o mangled.o", 'main.o needs it, and mangled.o defines help(); declare it extern "C"'),
    ("main.o help.o help.o", "help is defined twice, in help.o and help.o")])
def test_a_link_that_fails_for_another_reason_says_so_first(inputs, cause, tmp_path):
    build(tmp_path, {"main.c": "int help(void);\nint main(void) { return help(); }\n",
                     "help.c": "int help(void) { return 0; }\n"},
          "gcc -c main.c help.c", "gcc -xc++ -c help.c -o mangled.o", "ar rcs libhelp.a help.o",
          "gcc -shared help.o -o libhelp.so")
    command = ["gcc", "-fuse-ld=bfd", *inputs.split()]
    result = xinspect("gc-sections", "--", *command, cwd=tmp_path)
    assert run(*command, cwd=tmp_path).returncode != 0
    assert result.returncode == 1 and cause in result.stdout.splitlines()[0]
