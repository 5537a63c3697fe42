import random
import shutil

import pytest
from homes import HOMES, INLINED, SOURCE
from support import STRIDE, base_name, marked_line, report, xinspect

PROGRAMS = ["embedded", "linked", "shared", "split", "greet"]


def dwarf(binary, *flags, status=0):
    (item,) = report("dwarf", *flags, binary, status=status)["files"]
    return item


def section_span(data, name):
    """Where a section's bytes are in a 64-bit little-endian ELF file."""
    def number(at, size):
        return int.from_bytes(data[at:at + size], "little")
    headers = [number(0x28, 8) + 64 * index for index in range(number(0x3c, 2))]
    names = number(headers[number(0x3e, 2)] + 24, 8)
    (header,) = [at for at in headers if data.startswith(name + b"\0", names + number(at, 4))]
    return range(number(header + 24, 8), number(header + 24, 8) + number(header + 32, 8))


@pytest.mark.parametrize("name", PROGRAMS)
def test_units_lines_and_scopes_in_each_home(name):
    (unit,) = dwarf(HOMES / name, "--lines")["units"]
    assert (unit["name"], unit["language"], unit["version"]) == ("greet.c", "C11", 4 if name == "greet" else 5)
    assert ("clang" if name == "greet" else "GNU C") in unit["producer"]
    last_at_each_address = {row["address"]: row for row in unit["lines"]}.values()
    store = next(row for row in last_at_each_address if row["line"] == marked_line(SOURCE, "store"))
    assert base_name(store["file"]) == "greet.c"

    (unit,) = dwarf(HOMES / name, "--lookup", store["address"])["units"]
    top, greet, shout = unit["scopes"]
    assert (shout["tag"], shout["name"], shout["call_line"]) == ("inlined_subroutine", "shout", INLINED[1][2])
    assert [(v["name"], v["type"]) for v in top["variables"]] == [("sink", "volatile int")]
    # The System V ABI passes the first two arguments in rdi and rsi.
    assert [(v["kind"], v["name"], v["type"], v["location"]) for v in greet["variables"]] == [
        ("parameter", "times", "int", "DW_OP_reg5 rdi"), ("parameter", "name", "const char *", "DW_OP_reg4 rsi")]


@pytest.mark.parametrize("name", PROGRAMS)
def test_verify_passes_sound_files(name):
    item = dwarf(HOMES / name, "--verify")
    assert item["problems"] == item["libdwarf_limits"] == []
    assert item["comparisons"] > 5
    assert 0.5 < item["bytes_with_lines"] / item["code_bytes"] <= 1


def test_what_is_not_there_is_explained(tmp_path):
    assert "no DWARF" in dwarf(HOMES / "mini", status=1)["problems"][0]
    assert "covers 0x10" in dwarf(HOMES / "embedded", "--lookup", "0x10", status=1)["problems"][0]
    result = xinspect("dwarf", shutil.copy(HOMES / "split", tmp_path), cwd=tmp_path)
    assert result.returncode == 1 and "split.dwo was not found" in result.stderr


@pytest.mark.parametrize("section", [b".debug_info", b".debug_line", b".debug_abbrev"])
def test_verify_finds_damage(tmp_path, section):
    data = bytearray((HOMES / "embedded").read_bytes())
    for place in section_span(data, section)[20:]:
        data[place] = 0x7f
    (tmp_path / "damaged").write_bytes(data)
    assert dwarf(tmp_path / "damaged", "--verify", status=1)["problems"]


def test_one_damaged_file_does_not_stop_the_rest(tmp_path):
    sound = (HOMES / "embedded").read_bytes()
    places = [place for name in (b".debug_info", b".debug_abbrev", b".debug_line", b".debug_loclists")
              for place in section_span(sound, name)]
    chance = random.Random(1)
    count = 150 // STRIDE
    for number in range(count):
        data = bytearray(sound)
        for place in chance.sample(places, 3):
            data[place] = chance.randrange(256)
        (tmp_path / f"damaged{number}").write_bytes(data)
    result = xinspect("dwarf", "--verify", "--lines", "--lookup", "greet", *sorted(tmp_path.iterdir()))
    assert result.returncode in (1, 2)
    assert result.stdout.count(": ELF x86_64 executable") == count
