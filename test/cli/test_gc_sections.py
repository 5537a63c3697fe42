"""gc-sections and start-stop on testdata/link, with linkers modelled rather than run."""

import shutil

import pytest

from support import TESTDATA, report, xinspect

OBJECTS = ["start.o", "apple.o", "pear.o"]


@pytest.fixture
def folder(tmp_path):
    return shutil.copytree(TESTDATA / "link", tmp_path / "link")


def explain(folder, *arguments, linker="lld", status=1, flags=()):
    return report("gc-sections", "--linker", linker, *flags, "--", "ld", "--gc-sections", *arguments,
                  status=status, cwd=folder, env={"PATH": ""})


def table(folder, *arguments, **options):
    (meta,) = explain(folder, *arguments, **options)["sections"]
    return meta


def test_names_the_lost_entry_and_the_precise_fix_first(folder):
    meta = table(folder, *OBJECTS)
    assert (meta["links"], meta["kept_bytes"], meta["cause"]) == (True, 8, "partially-collected")
    assert [(e["file"], e["size"], e["kept"]) for e in meta["inputs"]] == [("apple.o", 8, True), ("pear.o", 16, False)]
    assert meta["readers"][0]["why"] == "table_bytes <- _start"
    assert meta["fixes"][0]["text"] == "mark pear __attribute__((used, retain))"
    assert [fix["link_flags"] for fix in meta["fixes"]] == [None, None, ["-z", "nostart-stop-gc"]]


@pytest.mark.parametrize("linker, switch, kept", [
    ("lld-12", [], 24), ("lld-13", [], 8), ("LLD", ["-z", "nostart-stop-gc"], 24), ("gold", [], 24), ("mold", [], 24),
    ("bfd-2.25", [], 0), ("bfd-2.36", ["-zstart-stop-gc"], 24), ("ld.bfd-2.37", ["-zstart-stop-gc"], 8)])
def test_rules_follow_the_version(folder, linker, switch, kept):
    assert table(folder, *OBJECTS, *switch, linker=linker, status=int(kept < 24))["kept_bytes"] == kept


def test_looks_inside_members_that_were_never_extracted(folder):
    meta = table(folder, "start.o", "-L", ".", "-lfruit", linker="bfd")
    assert (meta["links"], meta["cause"]) == (False, "archive-member-not-extracted")
    assert [entry["file"] for entry in meta["inputs"]] == ["./libfruit.a(apple.o)", "./libfruit.a(pear.o)"]
    assert [fix["link_flags"] for fix in meta["fixes"]] == [["--whole-archive", "./libfruit.a", "--no-whole-archive"]]


def test_an_archive_of_objects_that_are_already_linked_loses_nothing(folder):
    shutil.copy(folder / "libfruit.a", folder / "libagain.a")
    arguments = ["start.o", "--whole-archive", "libfruit.a", "--no-whole-archive", "libfruit.a", "libagain.a"]
    assert table(folder, *arguments, linker="bfd", status=0)["kept_bytes"] == 24


def test_finds_libraries_and_script_inputs_in_a_sysroot(folder):
    (folder / "root/lib").mkdir(parents=True)
    (folder / "pear.o").rename(folder / "root/lib/pear.o")
    (folder / "root/lib/libpear.so").write_text("GROUP ( /lib/pear.o )")
    meta = table(folder, "--sysroot=root", "-L=/lib", "start.o", "-lpear", linker="bfd", status=0)
    assert [entry["file"] for entry in meta["inputs"]] == ["root/lib/pear.o"]


@pytest.mark.parametrize("save", [str, lambda text: "\ufeff" + text.replace("\n", "\r\n\r\n")])
def test_scripts_and_nested_response_files_however_they_were_saved(folder, save):
    files = {"outer.rsp": "start.o\n'apple.o'\n@inner.rsp\n", "inner.rsp": '"pear.o"\n-T\ntop.ld\n',
             "top.ld": "INCLUDE firmware.ld\n", "firmware.ld": (folder / "firmware.ld").read_text()}
    for name, text in files.items():
        (folder / name).write_bytes(save(text).encode())
    meta = table(folder, "@outer.rsp", status=0)
    assert [entry["why"] for entry in meta["inputs"]] == ["marked retain", "KEEP in the linker script"]


def test_bounds_that_a_script_assigns_inside_another_section(folder):
    (folder / "a.ld").write_text("SECTIONS {\n .rodata : { __start_meta = .;\n *(meta)\n __stop_meta = .; } }")
    meta = table(folder, *OBJECTS, "-Ta.ld", "-e_start", linker="bfd")
    assert (meta["cause"], meta["kept_bytes"]) == ("partially-collected", 8)
    assert meta["fixes"][0]["text"] == "write KEEP(*(meta)) in place of *(meta) at a.ld:3"


@pytest.mark.parametrize("arguments, reason", [
    (["--frobnicate", "level"], "--frobnicate"), (["-T", "odd.ld"], "odd.ld:2"), (["-T", "loop.ld"], "too deeply")])
def test_what_it_cannot_read_is_unknown(folder, arguments, reason):
    (folder / "odd.ld").write_text("\nSECTIONS { CLASS(a) { *(meta) } }")
    (folder / "loop.ld").write_text("INCLUDE loop.ld")
    document = explain(folder, *OBJECTS, *arguments, status=2)
    assert reason in document["unknown"][0]
    assert [(meta["cause"], meta["links"], meta["fixes"]) for meta in document["sections"]] == [("unknown", None, [])]


@pytest.mark.parametrize("argument, message", [
    ("cut.o", "cut.o: "), ("@loop.rsp", "nested too deeply"), ("libloop.so", "nested too deeply")])
def test_bad_input_is_named(folder, argument, message):
    (folder / "cut.o").write_bytes((folder / "pear.o").read_bytes()[:200])
    (folder / "loop.rsp").write_text("@loop.rsp @loop.rsp")
    (folder / "libloop.so").write_text("INPUT(libloop.so libloop.so)")
    result = xinspect("gc-sections", "--linker", "lld", "--", "ld", "start.o", argument, cwd=folder)
    assert result.returncode == 2 and message in result.stderr


@pytest.mark.parametrize("argument, message", [
    ("absent.o", "cannot find absent.o"), ("-labsent", "cannot find -labsent"), ("-e", "-e has no value")])
def test_a_command_that_no_linker_takes_is_a_failed_link(folder, argument, message):
    result = xinspect("gc-sections", "--linker", "lld", "--", "ld", "start.o", argument, cwd=folder)
    assert result.returncode == 1 and message in result.stdout and "by the model alone" in result.stdout
    # A log's files may only be on another machine.
    result = xinspect("gc-sections", "--linker", "lld", "--log", "-", input=f"ld start.o {argument}", cwd=folder)
    assert result.returncode == 2 and message in result.stderr


def test_why_and_all(folder):
    document = explain(folder, *OBJECTS, flags=["--all", "--why", "table_bytes", "--why", "pear"])
    assert [(answer["kept"], answer["why"]) for answer in document["why"]] == [
        (True, "referred to by _start"), (False, "nothing refers to it")]
    assert [(gone["file"], gone["section"]) for gone in document["removed"] if gone["size"]] == [("pear.o", "meta")]
    assert explain(folder, *OBJECTS, flags=["--why", "plum"], status=2)["why"] == []


def test_takes_the_line_as_ninja_prints_it(folder):
    line = ": && ccache ld.lld --gc-sections start.o apple.o pear.o -o out && :"
    result = xinspect("gc-sections", "--linker", "lld", "--", line, cwd=folder)
    assert result.stdout.startswith("meta: links, but silently loses 16 of 24 bytes (lld 22)\n")


def test_start_stop_lists_readers_and_protections_past_a_bad_file(folder):
    document = report("start-stop", "absent.o", "start.o", "libfruit.a", status=2, cwd=folder)
    (meta,) = document["sections"]
    assert (meta["name"], meta["readers"]) == ("meta", ["start.o"])
    assert [(entry["file"], entry["size"], entry["retained"], entry["protected_by"]) for entry in meta["inputs"]] == [
        ("libfruit.a(apple.o)", 8, True, ["SHF_GNU_RETAIN"]), ("libfruit.a(pear.o)", 16, False, [])]


def test_an_all_clear_says_what_was_checked(folder):
    result = xinspect("gc-sections", "--linker", "lld", "--", "ld", *OBJECTS, cwd=folder)
    assert result.returncode == 0 and "No table loses an entry (lld 22)." in result.stdout
    assert "  checked  tables with __start_ or __stop_: meta\n" in result.stdout


def test_an_object_with_damaged_relocations_does_not_hide_the_others():
    damaged = TESTDATA.parent / "test/fuzz/reproducers/relocations-past-the-end.o"
    result = xinspect("start-stop", damaged, TESTDATA / "link/apple.o")
    assert result.returncode == 2 and "runs past the end" in result.stderr and "apple" in result.stdout
