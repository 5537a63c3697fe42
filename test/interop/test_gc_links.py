"""gc-sections and start-stop, held to what real linkers do."""

import json
import re
import shlex
import shutil
from collections import Counter

import pytest

from random_links import elf_link, explain, linked_bytes, macho_link
from support import APPLE, ROOT, build, need, report, tool

CASES = ROOT / "test/cases/gc"
LINKERS = {  # run directly, and chosen through a compiler driver
    "lld": ("ld.lld", "-fuse-ld=lld"),
    "bfd": ("ld.bfd", "-fuse-ld=bfd"),
    "bfd-start-stop-gc": ("ld.bfd -z start-stop-gc", "-fuse-ld=bfd -Wl,-z,start-stop-gc"),
    "gold": ("ld.gold", "-fuse-ld=gold"),
    "mold": ("mold", "-fuse-ld=mold"),
    "ld64": (APPLE + "ld", ""),
    "ld64.lld": ("ld64.lld-22", ""),
}
GCC_LLD = ["gcc", "-fuse-ld=lld", "-Wl,--gc-sections"]


def build_case(name, folder):
    case = json.loads((CASES / name / "case.json").read_text())
    shutil.copytree(CASES / name, folder, dirs_exist_ok=True)
    build(folder, {}, *case["build"])
    return case


def check_flag_fixes(table, command, folder):
    whole = sum(entry["size"] for entry in table["inputs"] if entry["kept"] or entry["lost"])
    for flags in filter(None, (fix["link_flags"] for fix in table["fixes"])):
        assert linked_bytes(command + flags, table["name"], folder) >= whole, flags


@pytest.mark.parametrize("name", sorted(path.name for path in CASES.iterdir()))
def test_recorded_case(name, tmp_path):
    """`observed` was measured by linking. `cause` is model-labelled, and describes the first linker."""
    case = build_case(name, tmp_path)
    for number, (linker, seen) in enumerate(case["observed"].items()):
        direct, driven = LINKERS[linker]
        need(direct.split()[0])
        command = shlex.split(case["link"].replace("{ld}", direct if case["link"].startswith("{ld}") else driven))
        document, status = explain(tmp_path, command, *([] if "-flto" in command else ["--no-verify"]))
        (table,) = document["sections"]
        assert (table["name"], table["links"], table["kept_bytes"]) == (case["section"], seen["links"], seen["bytes"])
        assert table["cause"] != "unknown" and not list(tmp_path.glob("out*"))
        if number == 0:
            is_problem = case["cause"] != "none" and not case.get("intended")
            assert (table["cause"], status, bool(table["fixes"])) == (case["cause"], is_problem, is_problem)


@pytest.mark.parametrize("make, seed", [(elf_link, seed) for seed in [*range(16), 37, 70, 110, 220, 228, 266]] +
                         [(macho_link, seed) for seed in [*range(4), 26]])
def test_random_link(make, seed, tmp_path):
    link = make(seed)
    build(tmp_path, link.files, *link.commands)
    for linker in ["ld.lld-22", "ld.bfd", "ld.gold", "mold"] if make is elf_link else [APPLE + "ld", "ld64.lld-22"]:
        need(linker)
        command = [linker, *link.arguments]
        document, _ = explain(tmp_path, command, "--no-verify")
        assert not document["unknown"]
        for table in document["sections"]:
            assert (table["kept_bytes"] if table["links"] else None) == linked_bytes(command, link.table, tmp_path)
            if not document["other_failures"]:
                check_flag_fixes(table, command, tmp_path)


@pytest.mark.parametrize("compiler", ["g++ -static", "clang++-22 -fsanitize=address -fprofile-instr-generate"])
def test_a_real_program_loses_what_lld_says_and_raises_no_alarm(compiler, tmp_path):
    need("ld.lld")
    source = "#include <iostream>\nint main(int, char** words) { std::cout << std::stod(words[0]); }\n"
    build(tmp_path, {"main.cpp": source}, f"{compiler} -ffunction-sections -fdata-sections -c main.cpp")
    command = [*compiler.split(), *GCC_LLD[1:], "main.o"]
    printed = tool(*command, "-Wl,--print-gc-sections", cwd=tmp_path)
    expected = Counter(re.findall(r"removing unused section (\S+):\((.*)\)", printed))
    document, status = explain(tmp_path, command, "--all")
    assert len(expected) > 500 and Counter((gone["file"], gone["section"]) for gone in document["removed"]) == expected
    assert status == 0 and not document["other_failures"]


def test_a_command_too_long_for_an_argument_list(tmp_path):
    build_case("retain", tmp_path)
    (tmp_path / "many.rsp").write_text(("./" * 200 + "apple.o\n") * 6000)
    (table,) = explain(tmp_path, ["gcc", "-Wl,--gc-sections", "main.o", "@many.rsp"])[0]["sections"]
    assert table["kept_bytes"] == 8 * 6000


def test_the_suggested_relocation_works_and_is_then_recognised(tmp_path):
    need("ld.lld")
    build_case("retain-on-some", tmp_path)
    command = [*GCC_LLD, "main.o", "apple.o", "pear.o"]
    (table,) = explain(tmp_path, command)[0]["sections"]
    statement = re.search(r"__asm__\(.*\)", table["fixes"][1]["text"])[0]
    build(tmp_path, {"pear.c": (tmp_path / "pear.c").read_text() + statement + ";\n"}, "gcc -O1 -c pear.c")
    assert linked_bytes(command, "meta", tmp_path) == 24
    assert ".reloc" in explain(tmp_path, command)[0]["sections"][0]["inputs"][1]["why"]


def test_gold_needs_the_library_to_hide_its_bounds(tmp_path):
    need("ld.gold")
    command = shlex.split(build_case("other-module-borrowed-bounds", tmp_path)["link"].format(ld="-fuse-ld=gold"))
    (fix,) = explain(tmp_path, command)[0]["sections"][0]["fixes"]
    assert fix["text"].startswith("rebuild ./libfruit.so with its bounds declared")
    source = (tmp_path / "table.c").read_text() + '__asm__(".hidden __start_meta, __stop_meta");\n'
    build(tmp_path, {"table.c": source}, "gcc -fuse-ld=gold -fPIC -shared pear.o table.c -o libfruit.so")
    assert linked_bytes(command, "meta", tmp_path) == 8


def test_verify_tries_the_flags_and_touches_none_of_the_users_files(tmp_path):
    need("ld.lld")
    build_case("retain-on-some", tmp_path)
    build(tmp_path, {"out": "old", "out.map": "old"})
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    outputs = ["-o", "out", "-Wl,-Map,out.map", "-Xlinker", "--dependency-file=out.d", "-Wl,--reproduce=out.tar"]
    (table,) = explain(tmp_path, [*GCC_LLD, "main.o", "apple.o", "pear.o", *outputs], "--verify")[0]["sections"]
    assert table["verification"] == "the real link keeps 8 bytes"
    assert [fix["link_flags"] for fix in table["fixes"] if fix["verified"]] == [["-Wl,-z,nostart-stop-gc"]]
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


@pytest.mark.parametrize("compiler, linker", [
    ("gcc -flto", "-Wl,-z,start-stop-gc"), ("clang-22 -flto=thin", "-fuse-ld=lld")])
def test_bitcode_needs_the_real_linker(compiler, linker, tmp_path):
    build_case("retain-on-some", tmp_path)
    build(tmp_path, {}, f"{compiler} -O1 -c main.c apple.c pear.c")
    before = set(tmp_path.iterdir())
    command = [*compiler.split(), linker, "-Wl,--gc-sections", "main.o", "apple.o", "pear.o"]
    document, status = explain(tmp_path, command, "--no-verify")
    assert (status, document["sections"][0]["cause"]) == (2, "unknown") and "bitcode" in document["unknown"][0]
    (table,) = explain(tmp_path, command)[0]["sections"]
    assert [(entry["name"], entry["kept"]) for entry in table["inputs"]] == [("apple", True), ("pear", False)]
    assert set(tmp_path.iterdir()) == before


def test_an_entry_that_the_optimiser_drops_is_named(tmp_path):
    case = build_case("macho-dead-strip", tmp_path)
    build(tmp_path, {}, case["build"][0] + " -flto")
    (table,) = explain(tmp_path, shlex.split(case["link"].format(ld="ld64.lld-22")), "--verify")[0]["sections"]
    assert [entry["name"] for entry in table["inputs"] if entry["lost"]] == ["_apple", "_pear"]
    assert [fix["text"] for fix in table["fixes"]] == ["mark _apple and _pear __attribute__((used))"]


@pytest.mark.parametrize("name, protections", [
    ("link-order", ["link order to called", "link order to idle"]),
    ("comdat-group", ["a group with called", "a group with idle"]),
    ("reloc-none", ["a .reloc from .init_array"] * 2),
    ("partly-referenced", ["a relocation from main in main.o", ""]),
    ("macho-no-dead-strip", ["no_dead_strip"] * 2),
    ("macho-live-support", ["live_support for _called", "live_support for _idle"])])
def test_start_stop_shows_what_protects_each_input(name, protections, tmp_path):
    case = build_case(name, tmp_path)
    (section,) = report("start-stop", *sorted(path.name for path in tmp_path.glob("*.o")), cwd=tmp_path)["sections"]
    assert (section["name"], section["readers"]) == (case["section"], ["main.o"])
    assert ["; ".join(entry["protected_by"]) for entry in section["inputs"]] == protections


@pytest.mark.parametrize("name, linker, flaw", [
    ("retain", "-fuse-ld=lld", None), ("weak-bounds", "-fuse-ld=lld", "weak"),
    ("shared-hidden-entries", "-fuse-ld=lld", "undefined"), ("retain-empty-anchor", "-fuse-ld=lld", "equal"),
    ("macho-dead-strip", APPLE + "ld", "equal")])
def test_start_stop_flags_the_bounds_of_an_image(name, linker, flaw, tmp_path):
    need("ld.lld")
    build(tmp_path, {}, build_case(name, tmp_path)["link"].format(ld=linker))
    document = report("start-stop", *tmp_path.glob("out*"), status=int(flaw is not None))
    assert [section["flaw"] for section in document["sections"]] == [flaw] and "cannot show" in document["note"]


@pytest.mark.parametrize("section, flaws", [("__gosymtab", []), ("__plugins", ["equal"])])
def test_only_gos_old_symbol_table_may_be_empty(section, flaws, tmp_path):
    text = f".globl _main\n_main: ret\n.section __DATA_CONST,{section}\n_table:\n"
    build(tmp_path, {"a.s": text}, "clang-22 -target arm64-apple-macos12 -c a.s",
          "ld64.lld-22 -arch arm64 -platform_version macos 12.0 12.0 a.o -o app")
    document = report("start-stop", tmp_path / "app", status=len(flaws))
    assert [entry["flaw"] for entry in document["sections"] if entry["flaw"]] == flaws


def test_start_stop_lists_segment_bounds_and_grouped_sections(tmp_path):
    build(tmp_path, {
        "segment.c": 'extern char first __asm__("segment$start$__DATA");\nchar* place = &first;\n',
        "walk.c": '__attribute__((section("tab$A"))) long long first = 1;\n'
                  '__attribute__((section("tab$Z"))) long long last = 1;\nint size(void) { return &last - &first; }\n',
        "entry.c": '__attribute__((section("tab$M"))) __declspec(selectany) int entry = 1;\n',
    }, "clang-22 -target arm64-apple-macos12 -c segment.c", "clang-22 -target x86_64-windows-msvc -c walk.c entry.c")
    segment, group = report("start-stop", "segment.o", "walk.o", "entry.o", cwd=tmp_path)["sections"]
    assert (segment["name"], segment["readers"], segment["inputs"][0]["name"]) == ("__DATA", ["segment.o"], "_place")
    assert (group["name"], group["readers"]) == ("tab", ["walk.o"])
    assert [(entry["section"], entry["retained"]) for entry in group["inputs"]] == [
        ("tab$A", True), ("tab$M", False), ("tab$Z", True)]
