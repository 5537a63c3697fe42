"""Records that only Microsoft's tools write. pdb_writer.py describes the sample."""

import pytest
from pdb_writer import HELPER, TABLE_INC, sample, site, write_msf
from support import frames, report, symbolize, xinspect


@pytest.fixture
def pdb(tmp_path):
    def write(**options):
        (tmp_path / "sample.pdb").write_bytes(write_msf(sample(**options)))
        return tmp_path / "sample.pdb"

    return write


def outer(line):
    return ("outer", "main.c", line)


CASES = {
    "the last of two rows at one address": (0x00, [outer(11)]),
    "a run with no length": (0x10, [("util::helper", "util.h", 101), outer(12)]),
    "a nested call": (0x17, [("nested", "util.h", 201), ("util::helper", "util.h", 101), outer(12)]),
    "a run that the next one's length ends": (0x1B, [("util::helper", "util.h", 102), outer(12)]),
    "a run with a length": (0x1F, [("util::helper", "util.h", 104), outer(12)]),
    "a gap between runs": (0x20, [outer(12)]),
    "an earlier line after the gap": (0x30, [("util::helper", "util.h", 103), outer(12)]),
    "a change of file": (0x38, [("util::helper", "main.c", 303), outer(12)]),
    "a function from another compiland": (0x40, [("foreign", "util.h", 300), outer(13)]),
    "the gap after a length on its own": (0x44, [outer(13)]),
    "the run after a length on its own": (0x48, [("foreign", "util.h", 300), outer(13)]),
    "the marker 0xfeefee": (0x50, [outer(0)]),
    "the marker 0xf00f00": (0x58, [outer(0)]),
    "a second file among the rows of the first": (0x6F, [("outer", "table.inc", 500)]),
    "the first file again": (0x70, [outer(14)]),
    "padding": (0x80, []),
    "separated code": (0x410, [outer(20)]),
    "a gap in separated code": (0x420, []),
    "a call inlined in separated code": (0x450, [("nested", "util.h", 203), outer(21)]),
    "an incremental link's jump": (0x204, [("outer", None, 0)]),
    "code before the only public": (0x30F, []),
    "code after a public": (0x33F, [("bare", None, 0)]),
    "the end of the public's section": (0x340, []),
}


@pytest.mark.parametrize("case", CASES)
def test_frames(pdb, case):
    offset, expected = CASES[case]
    (answer,) = symbolize(pdb(), [0x1000 + offset], "--offset")
    assert frames(answer) == expected
    assert ("reason" in answer) == (not expected or expected[0][2] == 0)


def test_folded_functions_keep_name_and_line_together(pdb):
    (answer,) = symbolize(pdb(), [0x1108])
    assert (frames(answer), answer["folded"]) == ([("second_twin", "main.c", 40)], ["first_twin"])


def test_an_anonymous_namespace_is_spelt_out(pdb):
    (answer,) = symbolize(pdb(scope=b"?A0x8417fefe::util"), [0x1010])
    assert frames(answer)[0][0] == "`anonymous namespace'::util::helper"


def test_omap_follows_code_that_was_moved(pdb):
    answers = symbolize(pdb(omap=True), [0x5000, 0x5060, 0x5800, 0x5070, 0x1000, "outer"])
    moved = [("util::helper", "util.h", 101), outer(12)]
    assert list(map(frames, answers)) == [[outer(11)], [outer(14)], moved, [], [], [outer(11)]]


def test_the_age_is_the_dbi_streams(pdb):
    assert report("info", pdb())["files"][0]["id"] == "030201000504070608090A0B0C0D0E0F" + "1"


@pytest.mark.parametrize("damage", [site(HELPER, [99, 0]), site(0x7777, [3, 0x70, 4, 1]),
                                    site(HELPER, [5, 8 * TABLE_INC, 3, 0x70, 4, 1])])
def test_a_damaged_inline_site_leaves_the_function_and_says_so(pdb, damage):
    (answer,) = symbolize(pdb(first_site=damage), [0x1070])
    assert frames(answer) == [outer(14)]
    assert "sample.pdb: the inlined calls cannot be read" in answer["reason"]


def test_a_damaged_compiland_leaves_the_publics_and_says_so(tmp_path):
    streams = sample()
    streams[10] = streams[10][:100]
    (tmp_path / "cut.pdb").write_bytes(write_msf(streams))
    damaged, sound = symbolize(tmp_path / "cut.pdb", [0x1010, 0x1310])
    assert frames(damaged) == [("outer", None, 0)] and "cut.pdb: main.obj" in damaged["reason"]
    assert frames(sound) == [("bare", None, 0)] and "only a public name" in sound["reason"]


OTHER_KINDS = {
    "FASTLINK": write_msf(sample(features=b"MINI")),
    ".NET portable PDB": b"BSJB\1\0\1\0\0\0\0\0\x0c\0\0\0PDB v1.0\0\0\0\0",
    "Visual C++ 6": b"Microsoft C/C++ program database 2.00\r\n\x1aJG\0\0",
    "only types": write_msf(sample()[:3]),
    "cut off": write_msf(sample())[:-512],
}


@pytest.mark.parametrize("kind", OTHER_KINDS)
def test_a_pdb_that_cannot_serve_is_named_for_what_it_is(tmp_path, kind):
    (tmp_path / "other.pdb").write_bytes(OTHER_KINDS[kind])
    result = xinspect("symbolize", tmp_path / "other.pdb", "0x1000")
    assert result.returncode == 2 and "other.pdb" in result.stderr and kind in result.stderr
