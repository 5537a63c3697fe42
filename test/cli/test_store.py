"""`xinspect store`, and lookups through what it writes."""

import json
import os
import re
import resource
import shutil
import struct
import subprocess
import zlib

import pytest

from homes import HOMES, INLINED, where
from stores import add, alone, code_addresses, index_of, real_files, views
from support import LIST_SEPARATOR, TESTDATA, XINSPECT, frames, report, symbolize, xinspect

LINKED = HOMES / "linked"
TILL = TESTDATA / "pdb/till.exe"
SHAPES = TESTDATA / "debugmap/shapes"
BINARIES = [LINKED, HOMES / "embedded", HOMES / "shared", HOMES / "split", HOMES / "greet", TILL, SHAPES]


def identity(binary):
    return report("info", binary)["files"][0]["id"]


def greet(binary, *flags):
    return symbolize(binary, ["greet"], *flags)[0]


def lines(binary, *flags):
    return [frames(answer) for answer in symbolize(binary, code_addresses(binary), *flags)]


def index_homes(binary, *flags, **options):
    return [home for home in where(binary, *flags, **options)["homes"] if home["kind"] == "index"]


def patched(path, old, new, count=1):
    contents = path.read_bytes()
    assert contents.count(old) >= count and len(old) == len(new)
    path.write_bytes(contents.replace(old, new))


def tables(index):
    """{id: (offset of its first page, stored size)}, as docs/store-format.md says."""
    contents = index.read_bytes()
    entries = struct.iter_unpack("<IIIIQQ", contents[24:24 + 32 * struct.unpack_from("<I", contents, 12)[0]])
    return {number: (offset + 8 * -(-size >> shift), stored) for number, _, shift, size, offset, stored in entries}


def flip(path, offset):
    contents = bytearray(path.read_bytes())
    contents[offset] ^= 0x10
    path.write_bytes(contents)


@pytest.mark.parametrize("binary", BINARIES, ids=lambda path: path.name)
def test_an_index_answers_as_its_source_does(binary, tmp_path):
    add(tmp_path / "store", "--index-only", binary)
    assert sorted(map(os.path.basename, real_files(tmp_path / "store"))) == sorted(
        ["index", "manifest", f"{binary.name}.keys", "xinspect-store", *["till.pdb.keys"] * (binary == TILL)])
    addresses = code_addresses(binary)
    expected = views(binary, addresses)
    assert any('"line":0' not in line for line in expected[0])
    copy = alone(binary, tmp_path / "elsewhere")
    assert [home["status"] for home in index_homes(copy, "--debug-dir", tmp_path / "store")] == ["found"]
    assert views(copy, addresses, "--debug-dir", tmp_path / "store") == expected
    which = [["symbolize", "--json"], ["llvm-symbolizer", "--verbose", "-e"]]
    assert views(index_of(tmp_path / "store"), addresses, which=which) == views(binary, addresses, which=which)


@pytest.mark.parametrize("binary", BINARIES[:-1], ids=lambda path: path.name)
def test_a_whole_store_does_without_its_index(binary, tmp_path):
    add(tmp_path / "store", binary)
    copy = alone(binary, tmp_path / "elsewhere")
    assert lines(copy, "--debug-dir", tmp_path / "store", "--no-index") == lines(binary)
    assert xinspect("store", "verify", tmp_path / "store").returncode == 0


def test_the_layouts_and_each_file_once(tmp_path):
    add(tmp_path, LINKED, TILL, HOMES / "split")
    elf, guid = identity(LINKED), identity(TILL)
    image = TILL.read_bytes()
    header = struct.unpack_from("<I", image, 0x3c)[0]
    key = "%08X%x" % (struct.unpack_from("<I", image, header + 8) + struct.unpack_from("<I", image, header + 80))
    for path, original in {f".build-id/{elf[:2]}/{elf[2:]}.debug": HOMES / "linked.debug",
                           f".build-id/{elf[:2]}/{elf[2:]}": LINKED,
                           f"buildid/{elf}/debuginfo": HOMES / "linked.debug",
                           f"buildid/{elf}/executable": LINKED,
                           f"buildid/{identity(HOMES / 'split')}/executable": HOMES / "split",
                           f"till.pdb/{guid}/till.pdb": TILL.with_suffix(".pdb"),
                           f"till.exe/{key}/till.exe": TILL}.items():
        assert (tmp_path / path).read_bytes() == original.read_bytes(), path
    before = real_files(tmp_path)
    stored = [contents for path, contents in before.items() if not path.endswith(".keys")]
    assert len(set(stored)) == len(stored)
    assert {item["status"] for item in add(tmp_path, LINKED, TILL, TILL.with_suffix(".pdb"))} == {"present"}
    assert real_files(tmp_path) == before


def test_list_and_remove(tmp_path):
    add(tmp_path, LINKED, TILL, HOMES / "greet")
    builds = json.loads(xinspect("store", "list", "--json", tmp_path).stdout)["builds"]
    assert {(item["id"], item["name"], item["format"]) for item in builds} == {
        (identity(LINKED), "linked", "elf"), (identity(TILL), "till.exe", "pe"),
        (identity(HOMES / "greet"), "greet", "mach-o")}
    assert "linked.debug" in xinspect("store", "list", tmp_path, identity(LINKED).upper()).stdout
    assert xinspect("store", "list", tmp_path, "0123").returncode == 1
    assert xinspect("store", "remove", tmp_path, "../buildid", ".").returncode == 1
    assert xinspect("store", "remove", tmp_path, *(item["id"] for item in builds)).returncode == 0
    assert os.listdir(tmp_path) == ["xinspect-store"]


def test_a_folder_that_is_no_store_of_this_version(tmp_path):
    assert xinspect("store", "verify", tmp_path).returncode == 2
    (tmp_path / "xinspect-store").write_text("xinspect symbol store, version 2\n")
    result = xinspect("store", "add", tmp_path, LINKED)
    assert result.returncode == 2 and "version 2" in result.stderr and os.listdir(tmp_path) == ["xinspect-store"]


def test_a_folder_brings_each_program_with_its_debug_file(tmp_path):
    shutil.copytree(TESTDATA / "logs", tmp_path / "release")
    store = tmp_path / "release/store"
    for status in "added", "present":
        items = add(store, "--index-only", tmp_path / "release")
        assert [item["status"] for item in items] == [status] * 3  # `crash`, and the dSYM's two slices
    for log in "asan.log", "apple.crash", "apple.ips", "markup.log":
        through_index, direct = (xinspect("symbolize", "--log", TESTDATA / "logs" / log, "--debug-dir", folder).stdout
                                 for folder in (store, TESTDATA / "logs/symbols"))
        # An index has no variables.
        assert through_index == re.sub(r"counter /src/crash.c:\d+", "counter+0x0", direct) and "crash.c:" in direct


def test_a_binary_with_no_identity_is_refused(tmp_path):
    result = xinspect("store", "add", tmp_path / "store", TESTDATA / "go/tiny", LINKED)
    assert result.returncode == 2 and "no build ID" in result.stderr
    assert index_of(tmp_path / "store").parent.name == identity(LINKED)


def test_missing_debug_info_is_reported_and_can_come_later(tmp_path):
    copy = alone(LINKED, tmp_path / "elsewhere")
    (item,) = add(tmp_path / "store", copy, status=1)
    assert "linked.debug" in item["problem"]
    assert index_homes(copy, "--debug-dir", tmp_path / "store", status=1)
    add(tmp_path / "store", HOMES / "linked.debug")
    assert frames(greet(index_of(tmp_path / "store")))[-1][:2] == ("greet", "greet.c")


def test_an_incomplete_index_gives_way_to_split_dwarf_that_turns_up(tmp_path):
    copy = alone(HOMES / "split", tmp_path / "elsewhere")
    add(tmp_path / "store", "--index-only", copy, status=1)
    assert INLINED not in lines(copy, "--debug-dir", tmp_path / "store")
    shutil.copy(HOMES / "split.dwo", copy.parent)
    assert INLINED in lines(copy, "--debug-dir", tmp_path / "store")


def test_variables_come_from_the_debug_file_or_get_a_reason(tmp_path):
    add(tmp_path / "whole", LINKED)
    add(tmp_path / "index", "--index-only", LINKED)
    expected = symbolize(LINKED, ["sink"], "--data")
    assert expected[0]["frames"][0]["line"] == 2
    assert symbolize(index_of(tmp_path / "whole"), ["sink"], "--data") == expected
    (answer,) = symbolize(index_of(tmp_path / "index"), ["sink"], "--data")
    assert frames(answer) == [("sink", None, 0)] and answer["reason_code"] == "not-indexed"


def test_a_pdb_that_was_stored_alone_serves_its_binary(tmp_path):
    add(tmp_path / "store", "--index-only", TILL.with_suffix(".pdb"))
    copy = alone(TILL, tmp_path / "elsewhere")
    assert lines(copy, "--debug-dir", tmp_path / "store") == lines(TILL)
    assert symbolize(copy, ["count+4"], "--debug-dir", tmp_path / "store") == symbolize(TILL, ["count+4"])


@pytest.mark.parametrize("binary, holder, old, new", [
    (HOMES / "embedded", "embedded", "greet.c", "moved.c"),
    (HOMES / "greet", "greet.dSYM/Contents/Resources/DWARF/greet", "greet.c", "moved.c"),
    (SHAPES, "area.o", "area.cpp", "aria.cpp"),
    (TILL, "till.pdb", "till.cpp", "tall.cpp")], ids=["embedded", "dsym", "debug map", "pdb"])
def test_debug_info_at_hand_that_differs_wins(binary, holder, old, new, tmp_path):
    copy = shutil.copytree(binary.parent, tmp_path / "build") / binary.name
    holder = copy.parent / holder
    store = ["--debug-dir", tmp_path / "store"]
    add(tmp_path / "store", "--index-only", copy)
    assert [home["status"] for home in index_homes(copy, *store)] == ["found"]

    # The identity, the size and the date all stay as they were.
    then = holder.stat()
    patched(holder, old.encode(), new.encode())
    os.utime(holder, ns=(then.st_atime_ns, then.st_mtime_ns))
    assert new in str(lines(copy, *store)) and lines(copy, *store) == lines(copy)
    (home,) = index_homes(copy, *store)
    assert home["status"] == "mismatch" and holder.name in home["detail"]

    before = real_files(tmp_path / "store")
    for flags in [], ["--index-only"]:
        assert [item["status"] for item in add(tmp_path / "store", *flags, copy, status=1)] == ["conflict"]
    assert real_files(tmp_path / "store") == before


def test_other_code_under_a_stored_identity_does_not_replace_it(tmp_path):
    add(tmp_path / "store", LINKED)
    before = real_files(tmp_path / "store")
    copy = alone(LINKED, tmp_path / "elsewhere")
    flip(copy, 0x120)
    result = xinspect("store", "add", tmp_path / "store", copy)
    assert result.returncode == 1 and "executable has the same identity, and other code" in result.stderr
    assert real_files(tmp_path / "store") == before


@pytest.mark.parametrize("name", [rb"..\..", b"..", b"../../../x.pdb", b"buildid", b"a\nb", b"c:x"])
def test_no_recorded_name_leads_outside_the_store(name, tmp_path):
    copy = alone(TILL, tmp_path / "in")
    recorded = rb"C:\shop\out\till.pdb"
    patched(copy, recorded, name.ljust(len(recorded), b"\0"))
    store = tmp_path / "a/b/c/store"
    add(store, copy, "--debug-file", TILL.with_suffix(".pdb"))
    assert all(path.startswith(("in/", "a/b/c/store/")) for path in real_files(tmp_path))
    assert lines(copy, "--debug-dir", store, "--no-index") == lines(TILL)


def test_a_full_disk_leaves_no_part_of_a_file(tmp_path):
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (5000, 5000))

    result = xinspect("store", "add", tmp_path, TILL, preexec_fn=limit)
    assert result.returncode == 2 and "cannot write" in result.stderr
    assert set(real_files(tmp_path).values()) == {TILL.read_bytes(), b"xinspect symbol store, version 1\n"}
    add(tmp_path, TILL)
    assert xinspect("store", "verify", tmp_path).returncode == 0


def test_writers_at_once_and_writers_that_are_killed(tmp_path):
    command = [XINSPECT, "store", "add", tmp_path, *BINARIES[2:]]
    for reported in range(4):
        with subprocess.Popen(command, stdout=subprocess.DEVNULL) as writer:
            while writer.poll() is None and len(list(tmp_path.glob("buildid/*/*"))) <= 3 * reported:
                pass
            writer.kill()
        assert "damaged  " not in xinspect("store", "verify", tmp_path).stdout
    writers = [subprocess.Popen(command, stdout=subprocess.DEVNULL) for _ in range(3)]
    assert [writer.wait() for writer in writers] == [0] * 3
    assert xinspect("store", "verify", tmp_path).stdout == "6 builds checked, 0 damaged\n"


def test_damage_anywhere_in_an_index_is_noticed(tmp_path):
    add(tmp_path / "store", LINKED)
    index = index_of(tmp_path / "store")
    sound, copy = index.read_bytes(), alone(LINKED, tmp_path / "elsewhere")
    addresses, which = code_addresses(LINKED), [["llvm-symbolizer", "--verbose", "-e"]]
    expected = views(LINKED, addresses, which=which)
    places = [0, 20, 40, *(offset + size // 2 for offset, size in tables(index).values() if size)]
    for place in places:
        index.write_bytes(sound)
        flip(index, place)
        assert views(copy, addresses, "--debug-dir", tmp_path / "store", which=which) == expected
        assert xinspect("store", "verify", tmp_path / "store").returncode == 1
    assert "damaged" in xinspect("store", "add", tmp_path / "store", LINKED).stderr
    assert xinspect("store", "verify", tmp_path / "store").returncode == 0


def test_a_damaged_index_with_no_debug_file_gives_the_reason(tmp_path):
    add(tmp_path, "--index-only", LINKED)
    flip(index_of(tmp_path), tables(index_of(tmp_path))[4][0])
    result = xinspect("symbolize", "--json", index_of(tmp_path), "greet")
    answer = json.loads(result.stdout)
    assert frames(answer) == [("greet", None, 0)] and "checksum" in answer["reason"] and "damaged" in result.stderr


def test_an_index_of_a_later_version_is_passed_over_and_kept(tmp_path):
    add(tmp_path, LINKED)
    index = index_of(tmp_path)
    contents = bytearray(index.read_bytes())
    contents[8] = 2
    end = 24 + 32 * len(tables(index))
    contents[end:end + 4] = struct.pack("<I", zlib.crc32(contents[:end]))
    index.write_bytes(contents)
    assert "version 2" in index_homes(LINKED, "--debug-dir", tmp_path)[0]["detail"]
    assert greet(LINKED, "--debug-dir", tmp_path) == greet(LINKED)
    assert xinspect("store", "add", tmp_path, LINKED).returncode == 2 and index.read_bytes() == contents


@pytest.mark.parametrize("part", ["executable", "debuginfo"])
def test_verify_reads_the_other_files_too(part, tmp_path):
    add(tmp_path, LINKED)
    path = index_of(tmp_path).with_name(part)
    flip(path, 0x120)
    assert f"{part}: " in xinspect("store", "verify", tmp_path).stdout
    path.unlink()
    assert "is gone" in xinspect("store", "verify", tmp_path).stdout


def test_where_is_dwarf_says_what_an_index_was_made_from(tmp_path):
    add(tmp_path / "store", "--index-only", SHAPES)
    copy = alone(SHAPES, tmp_path / "elsewhere")
    item = where(copy, "--strict", env=dict(os.environ, XINSPECT_DEBUG_DIRS=f"{tmp_path}/store{LIST_SEPARATOR}"))
    assert "main.o and 2 other files (debug-map)" in item["summary"] and item["fixes"] == []
    assert where(index_of(tmp_path / "store"))["travels"]
    assert not index_homes(copy, "--debug-dir", tmp_path / "store", "--no-index", status=1)


def test_a_prefix_map_is_applied_at_the_lookup(tmp_path):
    binary = TESTDATA / "hello/hello-linux"
    add(tmp_path, "--index-only", binary, "--prefix-map", "/src=/first")
    assert greet(index_of(tmp_path))["frames"][0]["file"].startswith("/src/")
    assert greet(index_of(tmp_path), "--prefix-map", "/src=/second")["frames"][0]["file"].startswith("/second/")


@pytest.mark.parametrize("binary", [LINKED, TILL, SHAPES], ids=lambda path: path.name)
def test_the_store_of_the_first_release_is_still_read(binary, tmp_path):
    store = shutil.copytree(TESTDATA / "store/version-1", tmp_path / "store", symlinks=True)
    assert xinspect("store", "verify", store).stdout == "3 builds checked, 0 damaged\n"
    copy = alone(binary, tmp_path / "elsewhere")
    assert [home["status"] for home in index_homes(copy, "--debug-dir", store)] == ["found"]
    addresses = code_addresses(binary)
    assert views(copy, addresses, "--debug-dir", store) == views(binary, addresses)
    assert [item["status"] for item in add(store, "--index-only", binary, HOMES / "greet")] == ["present", "added"]
