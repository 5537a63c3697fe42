"""Lookups in lld-link's PDB of testdata/pdb/till.cpp, and the search for it."""

import os
import shutil
from struct import pack, pack_into, unpack_from

import pytest
from pdb_writer import read_msf, write_msf
from support import TESTDATA, frames, marked_line, report, symbolize, xinspect

FOLDER = TESTDATA / "pdb"
EXE, PDB = FOLDER / "till.exe", FOLDER / "till.pdb"
RING = "?ring@Till@shop@@QEAAXH@Z"
IMAGE_BASE = 0x140000000
IN_BEEP = 0x1000 + 40  # ring is the first function


def at(function, file, mark):
    return (function, file, marked_line(FOLDER / file, mark))


CHAIN = [at("shop::beep", "till.h", "beep"), at("shop::Drawer::open", "till.h", "open"), at(RING, "till.cpp", "ring")]


def look(binary, *flags):
    (answer,) = symbolize(binary, [IN_BEEP], "--offset", "--no-demangle", *flags)
    return answer


def place(path, data):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(data)
    return path


def with_field(stream, offset, value):
    streams = read_msf(PDB.read_bytes())
    streams[stream] = streams[stream][:offset] + pack("<I", value) + streams[stream][offset + 4:]
    return write_msf(streams)


@pytest.fixture
def lone_exe(tmp_path):
    return place(tmp_path / "bin/till.exe", EXE.read_bytes())


@pytest.mark.parametrize("binary", [EXE, PDB])
def test_inlined_calls_have_qualified_names_and_lines(binary):
    answer = look(binary)
    assert (answer["source"], frames(answer)) == ("pdb", CHAIN)
    assert answer["frames"][0]["file"] == "C:\\shop\\till.h"


def test_names_lead_to_functions_whether_public_or_static():
    answers = symbolize(EXE, [f"{RING}+104", "shop::Till::ring+104", "count+40", "close_shop+40"], "--no-demangle")
    after = [at(RING, "till.cpp", "after")]
    assert list(map(frames, answers)) == [after, after, [at("count", "till.cpp", "count")],
                                          [at("close_shop", "till.cpp", "close")]]


def test_padding_has_no_name():
    (answer,) = symbolize(EXE, ["shop::Till::ring+130"])
    assert answer["frames"] == [] and answer["reason"]


@pytest.mark.parametrize("request_, name, size", [("tills+47", "tills", 48), ("spare+23", "spare", 24)])
def test_a_variable_reaches_as_far_as_its_type(request_, name, size):
    (answer,) = symbolize(EXE, [request_], "--data")
    assert (answer["frames"][0]["function"], answer["size"]) == (name, size)


def test_info_shows_a_pdb_with_its_images_identity_and_sections():
    image, pdb = report("info", "--symbols", EXE, PDB)["files"]
    assert (pdb["format"], pdb["arch"], pdb["id"]) == ("pdb", "x86_64", image["id"])
    assert [(s["name"], int(s["address"], 16) + IMAGE_BASE, s["size"]) for s in pdb["sections"]] == [
        (s["name"], int(s["address"], 16), s["size"]) for s in image["sections"]]
    assert (RING, "0x1000") in [(symbol["name"], symbol["address"]) for symbol in pdb["symbols"]]


@pytest.mark.parametrize("block_size", [512, 1024, 32768])
def test_any_block_size_in_any_order(lone_exe, block_size):
    place(lone_exe.with_name("till.pdb"), write_msf(read_msf(PDB.read_bytes()), block_size, scatter=True))
    assert frames(look(lone_exe)) == CHAIN


def test_a_directory_whose_block_list_fills_several_blocks(lone_exe):
    streams = read_msf(PDB.read_bytes()) + [b""] * 20000
    place(lone_exe.with_name("till.pdb"), write_msf(streams, scatter=True))
    assert frames(look(lone_exe)) == CHAIN


def store_key():
    guid = read_msf(PDB.read_bytes())[1][12:28]
    return "{:08X}{:04X}{:04X}".format(*unpack_from("<IHH", guid)) + guid[8:].hex().upper() + "1"


@pytest.mark.parametrize("path, flags", [
    ("bin/TILL.Pdb", []),
    ("any/name", ["--debug-file", "{}/any/name"]),
    ("symbols/deep/renamed.bin", ["--debug-dir", "{}/symbols"]),
    (f"store/till.pdb/{store_key()}/till.pdb", ["--debug-dir", "{}/store"]),
    (f"store/ti/till.pdb/{store_key()}/till.pdb", ["--debug-dir", "{}/store"]),
    ("build/out/till.pdb", ["--prefix-map", "C:\\shop={}/build"]),
])
def test_the_pdb_is_found(tmp_path, lone_exe, path, flags):
    assert "till.pdb" in look(lone_exe)["reason"]
    place(tmp_path / path, PDB.read_bytes())
    assert frames(look(lone_exe, *(flag.format(tmp_path) for flag in flags))) == CHAIN


def test_the_pdb_is_found_beside_the_target_of_a_link(tmp_path):
    (tmp_path / "link.exe").symlink_to(EXE)
    assert frames(look(tmp_path / "link.exe")) == CHAIN


def test_a_pair_that_was_renamed_is_found(tmp_path):
    shutil.copy(PDB, tmp_path / "v2.pdb")
    assert frames(look(shutil.copy(EXE, tmp_path / "v2.exe"))) == CHAIN


@pytest.mark.parametrize("stream, offset", [(1, 12), (3, 8)], ids=["GUID", "age"])
def test_a_pdb_from_another_build_is_refused_unless_allowed(lone_exe, stream, offset):
    place(lone_exe.with_name("till.pdb"), with_field(stream, offset, 2))
    answer = look(lone_exe)
    assert answer["frames"] == [] and "till.pdb is from another build" in answer["reason"]
    allowed = xinspect("symbolize", "--allow-mismatch", "--offset", lone_exe, hex(IN_BEEP))
    assert "shop::beep" in allowed.stdout and "another build" in allowed.stderr


def test_source_indexing_raises_only_the_info_streams_age(lone_exe):
    place(lone_exe.with_name("till.pdb"), with_field(1, 8, 7))
    assert frames(look(lone_exe)) == CHAIN


def test_a_stale_pdb_does_not_hide_the_right_one(tmp_path, lone_exe):
    place(lone_exe.with_name("till.pdb"), with_field(1, 12, 2))
    assert frames(look(lone_exe, "--debug-dir", FOLDER)) == CHAIN


def test_a_list_of_compilands_that_lost_its_step_leaves_the_publics_and_says_so(lone_exe):
    streams = read_msf(PDB.read_bytes())
    (size,) = unpack_from("<I", streams[3], 24)
    streams[3] = streams[3][:64] + bytes(64) + b"x" * (size - 66) + bytes(2) + streams[3][64 + size:]
    place(lone_exe.with_name("till.pdb"), write_msf(streams))
    answer = look(lone_exe)
    assert frames(answer) == [(RING, None, 0)] and "the list of compilands is damaged" in answer["reason"]


def test_a_portable_pdb_beside_the_binary_is_named(lone_exe):
    place(lone_exe.with_name("till.pdb"), b"BSJB" + bytes(60))
    assert ".NET portable PDB" in look(lone_exe)["reason"]


@pytest.mark.parametrize("flags, is_managed", [(0x1, True), (0xc, True), (0x10, False)],
                         ids=["bytecode", "ReadyToRun", "mixed"])
def test_a_net_assembly_gets_no_advice_for_native_code(lone_exe, flags, is_managed):
    # ECMA-335 II.25.3.3: data directory 14 points to a header with its flags at 16. It takes the first code's place.
    image = bytearray(EXE.read_bytes())
    optional_header = unpack_from("<I", image, 0x3c)[0] + 24
    first_section = optional_header + unpack_from("<H", image, optional_header - 4)[0]
    rva, _, offset = unpack_from("<III", image, first_section + 12)
    pack_into("<II", image, optional_header + 112 + 8 * 14, rva, 72)
    pack_into("<I", image, offset + 16, flags)
    place(lone_exe, image)
    text = xinspect("where-is-dwarf", lone_exe).stdout
    assert (".NET assembly" in text, "/Zi" in text) == (is_managed, not is_managed)
    assert (".NET assembly" in look(lone_exe)["reason"]) == is_managed


def test_a_pipe_in_the_pdbs_place_does_not_block(lone_exe):
    os.mkfifo(lone_exe.with_name("till.pdb"))
    assert "not a regular file" in look(lone_exe)["reason"]
