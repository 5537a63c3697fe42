import os
import shutil

import pytest
from homes import HOMES, home, readers, verdicts, where
from support import WINDOWS, report, xinspect


@pytest.fixture
def linked(tmp_path):
    """A stripped binary, away from its debug file."""
    return shutil.copy(HOMES / "linked", tmp_path)


@pytest.mark.parametrize("name, kind, compression, travels", [
    ("embedded", "embedded", None, True),
    ("linked", "debuglink", "zlib", False),
    ("shared", "dwz", None, False),
    ("split", "dwo", None, False),
    ("greet", "dsym", None, False),
])
def test_each_home_is_found(name, kind, compression, travels):
    item = where(HOMES / name)
    assert home(item, kind, "found")["compression"] == compression
    assert item["usable"] and item["complete"]
    assert item["travels"] == travels
    assert item["homes"][0]["kind"] == "embedded"


def test_every_tool_has_a_verdict_with_evidence():
    item = where(HOMES / "greet")
    assert list(readers(item)) == ["xinspect", "lldb", "atos", "dwarfdump", "gdb", "addr2line", "llvm-symbolizer",
                                   "perf", "delve", "windbg"]
    assert all(reader["why"] and reader["evidence"] for reader in item["readers"])


def test_sections_have_both_sizes():
    plain, packed = ({s["name"]: s for s in where(HOMES / name)["sections"]} for name in ("embedded", "linked"))
    assert packed[".debug_info"]["stored_size"] < packed[".debug_info"]["size"] == plain[".debug_info"]["stored_size"]


def test_minidebuginfo_gives_names_and_no_lines():
    item = where(HOMES / "mini", status=1)
    assert home(item, "minidebuginfo", "found")["compression"] == "xz"
    assert item["answers"] == {"names": True, "lines": False, "inlined_calls": False}
    assert any("-g" in fix for fix in item["fixes"])


def test_the_report_opens_with_the_cause(linked):
    result = xinspect("where-is-dwarf", linked)
    assert result.returncode == 1
    assert "linked.debug, which was not found" in result.stdout.splitlines()[1]


@pytest.mark.parametrize("make", [
    lambda path: path.write_bytes(b""),
    lambda path: path.write_text("Not Found\n"),
    lambda path: path.write_bytes((HOMES / "linked.debug").read_bytes()[:300]),
    lambda path: shutil.copy(HOMES / "greet", path),
    os.mkfifo,
    os.mkdir,
], ids=["empty", "text", "cut short", "mach-o", "fifo", "folder"])
def test_a_bad_candidate_is_skipped_with_its_reason(linked, tmp_path, make):
    make(tmp_path / "linked.debug")
    (tmp_path / ".debug").mkdir()
    shutil.copy(HOMES / "linked.debug", tmp_path / ".debug")
    item = where(linked)
    assert verdicts(item, "debuglink") == ["unreadable", "found"]
    assert home(item, "debuglink", "unreadable")["detail"]


def test_debug_dir_matches_whatever_the_file_is_called(linked, tmp_path):
    (tmp_path / "store/a/b").mkdir(parents=True)
    (tmp_path / "store/a/loop.app").symlink_to(tmp_path / "store")
    shutil.copy(HOMES / "another.debug", tmp_path / "store/a/first")
    assert where(linked, "--debug-dir", tmp_path / "store", status=1)["usable"] is False
    shutil.copy(HOMES / "linked.debug", tmp_path / "store/a/b/second")
    assert home(where(linked, "--debug-dir", tmp_path / "store"), "build-id", "found")["path"].endswith("second")


def test_debug_file_is_checked(linked):
    assert where(linked, "--debug-file", HOMES / "linked.debug")["usable"]
    ids = [item["id"] for item in report("info", linked, HOMES / "another.debug")["files"]]
    refused = xinspect("symbolize", "--debug-file", HOMES / "another.debug", linked, "0")
    assert all(identity in refused.stderr for identity in ids)
    assert verdicts(where(linked, "--debug-file", HOMES / "another.debug", status=1), "debuglink")[0] == "mismatch"


def test_allow_mismatch_warns_and_still_prefers_the_right_file(linked, tmp_path):
    shutil.copy(HOMES / "another.debug", tmp_path / "linked.debug")
    forced = xinspect("where-is-dwarf", "--allow-mismatch", linked)
    assert forced.returncode == 0 and "another build" in forced.stderr
    right = xinspect("where-is-dwarf", "--allow-mismatch", "--debug-dir", HOMES, linked)
    assert right.returncode == 0 and right.stderr == ""


@pytest.mark.parametrize("name, part, kind", [("shared", "shared.dwz", "dwz"), ("split", "split.dwo", "dwo")])
def test_a_missing_part_fails_only_a_strict_check_and_can_be_named(tmp_path, name, part, kind):
    binary = shutil.copy(HOMES / name, tmp_path)
    assert where(binary, "--strict", status=1, cwd=tmp_path)["usable"]
    assert "found" in verdicts(where(binary, "--strict", "--debug-file", HOMES / part), kind)


def test_a_folder_gets_one_line_for_each_program(linked, tmp_path):
    shutil.copy(HOMES / "embedded", tmp_path)
    shutil.copy(HOMES / "another.debug", tmp_path)
    # Wine does not say which of two names is the link, so there the first is kept.
    (tmp_path / ("other" if WINDOWS else "alias")).symlink_to("embedded")
    (tmp_path / "README").write_text("MZ is how a Windows program starts.\n")
    result = xinspect("where-is-dwarf", ".", cwd=tmp_path)
    starts = [line.split()[:2] for line in result.stdout.splitlines()]
    assert starts == [["ok", "./embedded:"], ["MISSING", "./linked:"]]
    assert result.returncode == 1
    os.remove(linked)
    assert xinspect("where-is-dwarf", tmp_path).returncode == 0


def test_a_gate_does_not_pass_an_empty_folder_or_a_damaged_program(tmp_path):
    assert xinspect("where-is-dwarf", tmp_path).returncode == 2
    shutil.copy(HOMES / "embedded", tmp_path)
    (tmp_path / "cut").write_bytes((HOMES / "embedded").read_bytes()[:30])
    result = xinspect("where-is-dwarf", tmp_path)
    assert result.returncode == 2 and "cut" in result.stderr and "embedded" in result.stdout


def test_a_path_in_a_fix_is_quoted(tmp_path):
    shutil.copy(HOMES / "split", tmp_path / "a; b")
    shutil.copy(HOMES / "split.dwo", tmp_path)
    quoted = '-e "a; b" -o "a; b.dwp"' if WINDOWS else "-e 'a; b' -o 'a; b.dwp'"
    assert quoted in where("a; b", cwd=tmp_path)["fixes"][0]
