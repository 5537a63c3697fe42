"""`stabs`, `debugmap` and `coalesced` on the files in testdata/debugmap, and on objects written here."""

import os
import shutil

import pytest
from macho_support import BNSYM, ENSYM, function_stabs, statuses, write_stabs_object
from support import TESTDATA, frames, marked_line, report, symbolize, xinspect

FOLDER = TESTDATA / "debugmap"


def place(function, file, mark):
    return function, file, marked_line(FOLDER / file, mark)


@pytest.fixture
def copy(tmp_path):
    return shutil.copytree(FOLDER, tmp_path / "copy")


def test_relative_objects_are_found_beside_the_binary():
    objects = report("debugmap", FOLDER / "shapes", cwd="/")["files"][0]["objects"]
    assert [(entry["path"], entry["member"], entry["source"], entry["status"]) for entry in objects] == [
        ("main.o", None, "/src/main.cpp", "ok"), ("area.o", None, "/src/area.cpp", "ok"),
        ("libscale.a", "scale.o", "/src/scale.cpp", "ok")]
    assert [symbol["name"] for symbol in objects[2]["symbols"]] == ["__Z5scalei", "_factor"]


def test_lookups_follow_the_map():
    answers = symbolize(FOLDER / "shapes", [f"_Z4areai+{offset:#x}" for offset in range(0, 20, 4)])
    assert [place("square(int)", "shape.h", "square"), place("area(int)", "area.cpp", "area")] in map(frames, answers)
    assert {answer["source"] for answer in answers} == {"debug-map"}
    assert frames(symbolize(FOLDER / "shapes", ["factor"], "--data")[0]) == [place("factor", "scale.cpp", "factor")]


@pytest.mark.parametrize("spoil, status, reason", [
    (lambda path: None, "missing", "is missing"),
    (os.mkfifo, "missing", "not a regular file"),
    (os.mkdir, "missing", "is a folder"),
    (lambda path: path.write_bytes((FOLDER / "area.o").read_bytes()[:900]), "missing", "cannot be read"),
    (lambda path: shutil.copy(FOLDER / "main.o", path), "stale", "lacks __Z4areai"),
    (lambda path: shutil.copy(FOLDER / "stabs-linux", path), "stale", "ELF"),
])
def test_one_bad_object_spoils_no_other(copy, spoil, status, reason):
    os.remove(copy / "area.o")
    spoil(copy / "area.o")
    assert statuses(copy / "shapes", 1) == ["ok", status, "ok"]
    area, scale = symbolize(copy / "shapes", ["_Z4areai", "_Z5scalei"])
    assert frames(area) == [("area(int)", None, 0)] and "area.o" in area["reason"] and reason in area["reason"]
    assert frames(scale) == [place("scale(int)", "scale.cpp", "scale")]


@pytest.mark.parametrize("name", ["main.o", "stabs-linux", "../hello/hello-macos"])
def test_no_map_is_a_problem(name):
    assert statuses(FOLDER / name, 1) == []
    assert "no debug map" in xinspect("debugmap", FOLDER / name).stdout


@pytest.mark.parametrize("name", ["stabs-linux", "stabs-windows.exe"])
def test_true_stabs(name):
    (answer,) = symbolize(FOLDER / name, ["step+8"])
    assert (answer["source"], frames(answer)) == ("stabs", [place("step", "stabs.c", "step")])
    assert "  FUN step:f" in xinspect("stabs", FOLDER / name).stdout


def test_damaged_stabs_are_listed_up_to_the_damage_and_give_no_lines(copy):
    image = bytearray((copy / "stabs-linux").read_bytes())
    last_line = image.rindex(b"\0\0\0\0\x44\0")
    image[last_line:last_line + 4] = b"\xff\xff\xff\x7f"
    (copy / "stabs-linux").write_bytes(image)
    result = xinspect("stabs", copy / "stabs-linux")
    assert result.returncode == 2 and "FUN step" in result.stdout and "outside .stabstr" in result.stderr
    (answer,) = symbolize(copy / "stabs-linux", ["step"])
    assert frames(answer) == [("step", None, 0)] and "stabs that cannot be read" in answer["reason"]


def test_nesting(tmp_path):
    listed = report("stabs", write_stabs_object(tmp_path / "a.o", function_stabs(10)))["files"][0]["stabs"]
    assert [(stab["type"], stab["depth"]) for stab in listed] == [
        ("SO", 0), ("SO", 0), ("BNSYM", 1), ("FUN", 2), ("SLINE", 3), ("SOL", 3), ("SLINE", 3), ("FUN", 2),
        ("ENSYM", 1), ("SO", 0)]
    (section,) = report("coalesced", tmp_path / "a.o")["sections"]
    assert section["atoms"] == [{"name": "_co", "offset": 0, "size": 6, "weak": True, "block": {"first": 2, "last": 8}}]


@pytest.mark.parametrize("stabs, kind", [
    ([stab for stab in function_stabs(10) if stab[1] != ENSYM], "unbalanced-block"),
    ([stab for stab in function_stabs(10) if stab[1] != BNSYM], "unbalanced-block"),
    (function_stabs(10)[:3] + function_stabs(10)[2:], "unbalanced-block"),
    (function_stabs(10)[:5], "unbalanced-block"),
    (function_stabs(10, start=2), "misplaced-block"),
    ([("", BNSYM, 1, 0, 2), ("", ENSYM, 1, 0, 6)], "misplaced-block"),
])
def test_flawed_blocks(tmp_path, stabs, kind):
    path = write_stabs_object(tmp_path / "a.o", stabs)
    assert [problem["kind"] for problem in report("stabs", path, status=1)["files"][0]["problems"]] == [kind]
    assert [problem["kind"] for problem in report("coalesced", path, status=1)["problems"]] == [kind]
    assert f"^ {kind}" in xinspect("stabs", path).stdout


def test_control_characters_in_names_are_escaped(tmp_path):
    text = xinspect("stabs", write_stabs_object(tmp_path / "a.o", [("\x1b[2J", 0x64, 0, 0, 0)])).stdout
    assert "SO \\x1b[2J" in text


def test_coalesced_keeps_the_first_copy_and_goes_on_after_a_bad_file():
    (symbol,) = report("coalesced", "area.o", "absent.o", "main.o", cwd=FOLDER, status=2)["symbols"]
    assert (symbol["name"], symbol["kept"], symbol["discarded"]) == ("__Z5clampi", "area.o", ["main.o"])
    assert symbol["differs"] is False


def test_a_block_in_a_debug_map_does_not_mean_coalesced():
    assert "BNSYM" in xinspect("stabs", FOLDER / "shapes").stdout
    assert report("coalesced", FOLDER / "shapes")["sections"] == []


def test_an_ltmp_label_hides_no_missing_symbol():
    result = xinspect("coalesced", FOLDER / "malformed.o")
    assert result.returncode == 1 and "no-symbol-at-start" in result.stdout and "first 4 bytes" in result.stdout
