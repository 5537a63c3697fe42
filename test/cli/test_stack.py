"""`stack`, and `info` and `where-is-dwarf` on dumps. The stacks are written by hand for testdata/dumps/oven.s."""

import gzip
import json
import lzma
import random
import shutil

import pytest

import dump_writer
from dump_samples import (AFTER_BAKE, AFTER_BARE, AFTER_POINTER, AFTER_SELF, AFTER_TURN, BASE, BUILD_ID, FOLDER,
                          IN_BARE,
                          TURN, oven_core, oven_minidump, under_bake)
from dump_writer import Crash, Module, Thread, words
from support import STRIDE, TESTDATA, frames, report, symbolize, xinspect

OVEN, SYMBOLS = FOLDER / "oven", FOLDER / "oven.sym"
IN_TURN = under_bake(TURN, AFTER_SELF, AFTER_TURN)
TURN_FRAMES = ["turn", "turn", "bake", "_start"]


def first_thread(*arguments, status=0):
    return report("stack", *arguments, status=status)["threads"][0]


def column(thread, key):
    return [frame[key] for frame in thread["frames"]]


@pytest.mark.parametrize("pack", [bytes, gzip.compress, lzma.compress])
@pytest.mark.parametrize("write", [oven_core, oven_minidump])
def test_a_dump_gives_its_frames(saved, write, pack):
    document = report("stack", saved(pack(write(IN_TURN))), OVEN)
    (thread,) = document["threads"]
    assert (thread["id"], thread["crashed"], thread["stopped"]) == (7, True, None)
    assert column(thread, "function") == TURN_FRAMES
    assert column(thread, "found_by") == ["context"] + ["unwind-info"] * 3
    assert [(image["id"], image["start"], image["status"])
            for image in document["images"]] == [(BUILD_ID, hex(BASE), "found")]


def test_the_text_view():
    assert xinspect("stack", FOLDER / "oven.dmp", SYMBOLS, "--thread", 7).stdout == """\
oven: SIGSEGV at 0x20, a null pointer
  instruction  call 0x401040
Thread 7 "baker" (crashed)
  #0  turn        oven.c:30               oven
  #1  turn        oven.c:30               oven
  #2  warm(int)   heat up.h:7  (inlined)  oven
      bake()      oven.c:21               oven
  #3  _start+0x5                          oven
"""


def test_recursion_and_equal_threads_are_collapsed(saved):
    threads = [under_bake(TURN, *[AFTER_SELF] * 500, AFTER_TURN, id=number) for number in (1, 2, 3, 4)]
    dump = saved(oven_minidump(*threads))
    text = xinspect("stack", dump, OVEN).stdout
    assert text.count("... #1 499 more times, up to #500") == 2 and "#502  _start" in text
    assert "Thread 1 (crashed)" in text and "Threads 2, 3, 4 (3 with this stack)" in text
    assert xinspect("stack", dump, OVEN, "--expand").stdout.count("turn") == 4 * 501
    assert [len(thread["frames"]) for thread in report("stack", dump, OVEN)["threads"]] == [503] * 4


def in_bare(return_address):
    thread = under_bake(IN_BARE, 0, 0, return_address)
    thread.stack = words(0, thread.registers["rbp"]) + thread.stack[16:]
    thread.registers["rbp"] = thread.stack_address + 8
    return thread


def test_the_frame_pointer_is_followed_only_to_just_after_a_call(saved):
    thread = first_thread(saved(oven_minidump(in_bare(AFTER_BARE))), OVEN)
    assert column(thread, "function") == ["bare", "bake", "_start"]
    assert column(thread, "found_by") == ["context", "frame-pointer", "unwind-info"]
    thread = first_thread(saved(oven_minidump(in_bare(AFTER_BARE + 1))), OVEN, status=1)
    assert (column(thread, "function"), thread["stopped_code"]) == (["bare"], "no-unwind-info")


def test_without_the_code_a_listed_function_confirms_the_frame_pointer(saved):
    dump = saved(oven_minidump(in_bare(AFTER_BARE)))
    assert column(first_thread(dump, SYMBOLS, status=1), "found_by") == ["context", "frame-pointer", "unwind-info"]
    thread = first_thread(dump, status=1)
    assert len(thread["frames"]) == 1 and f"oven with build ID {BUILD_ID}" in thread["stopped"]
    thread = first_thread(dump, "--scan", status=1)
    assert (column(thread, "found_by")[:2], column(thread, "guess")[:2]) == (["context", "scan"], [False, True])


def test_a_windows_leaf_has_no_record_in_a_symbol_file(saved, tmp_path):
    guid = "0123456789ABCDEF0123456789ABCDEF"
    (tmp_path / "oven.sym").write_text(f"MODULE windows x86_64 {guid}1 oven.pdb\nFUNC 1000 7 0 scorch\n"
                                       "FUNC 1010 19 0 bake\nSTACK CFI INIT 1010 19 .cfa: $rsp 48 + .ra: 0\n")
    thread = Thread(1, {"rip": 0x401002, "rsp": 0x9000}, 0x9000, words(0x40101d))
    module = Module("oven.exe", 0x400000, 0x4000, dump_writer.guid_record(guid, 1, "oven.pdb"))
    thread = first_thread(saved(dump_writer.minidump("x86_64", "windows", [thread], [module])), tmp_path / "oven.sym")
    assert (column(thread, "function"), column(thread, "found_by")) == (["scorch", "bake"], ["context", "unwind-info"])


def test_a_call_through_a_null_pointer(saved):
    thread = first_thread(saved(oven_core(under_bake(0, AFTER_POINTER))), OVEN, status=1)
    assert column(thread, "function") == [None, "bake", "_start"] and thread["stopped"] is None


@pytest.mark.parametrize("word", [0, 0x4141414141414141, AFTER_TURN - 1, BASE + 0x40])
def test_a_smashed_stack_stops_with_the_reason_unless_it_is_scanned(saved, word):
    dump = saved(oven_core(under_bake(TURN, AFTER_SELF, word, AFTER_TURN)))
    thread = first_thread(dump, OVEN, status=1)
    assert (column(thread, "function"), thread["stopped_code"]) == (["turn", "turn"], "bad-stack")
    assert hex(word) in thread["stopped"]
    assert column(first_thread(dump, OVEN, "--scan", status=1), "function") == TURN_FRAMES
    assert "(guess, by scan)" in xinspect("stack", dump, OVEN, "--scan").stdout


def test_a_scan_passes_over_an_images_first_byte(saved):
    other = Module("/gone/other", BASE + 0x100000, 0x3000, dump_writer.build_id_record("ab" * 20))
    thread = under_bake(TURN, 0, other.base, AFTER_TURN)
    modules = [Module("/gone/oven", BASE, 0x3000, dump_writer.build_id_record(BUILD_ID)), other]
    dump = saved(dump_writer.minidump("x86_64", "linux", [thread], modules, Crash(thread, 11, 1, 0x20)))
    assert column(first_thread(dump, OVEN, "--scan", status=1), "function") == ["turn", "bake", "_start"]


def test_a_loop_ends(saved):
    thread = under_bake(AFTER_BARE)
    thread.stack = words(thread.stack_address, AFTER_TURN)
    thread = first_thread(saved(oven_core(thread)), OVEN, status=1)
    assert len(thread["frames"]) == 2 and "loops back to frame #1" in thread["stopped"]


def test_a_cut_off_core_gives_the_frames_so_far(saved):
    result = xinspect("stack", "--json", saved(oven_core(IN_TURN)[:-8]), OVEN)
    (thread,) = json.loads(result.stdout)["threads"]
    assert (column(thread, "function"), thread["stopped_code"]) == (TURN_FRAMES[:3], "memory-missing")
    assert result.returncode == 1 and "cut off: 8 bytes missing" in result.stderr


def test_another_build_is_used_for_nothing(saved):
    dump = saved(oven_minidump(IN_TURN, path=str(OVEN), record=dump_writer.build_id_record("ab" * 20)))
    document = report("stack", dump, OVEN, SYMBOLS, status=1)
    (thread,) = document["threads"]
    assert (column(thread, "function"), thread["stopped_code"]) == ([None], "other-build")
    assert document["images"][0]["status"] == "mismatch"


def test_an_image_with_no_identity_needs_the_users_word(saved, tmp_path):
    dump = saved(oven_core(IN_TURN, first_page=b""))
    shutil.copy(OVEN, tmp_path)
    assert "name its file" in first_thread(dump, status=1)["stopped"]
    result = xinspect("stack", dump, OVEN)
    assert result.returncode == 0 and "only its layout" in result.stderr


def test_the_places_of_an_images_file(saved, tmp_path):
    dump = saved(oven_core(IN_TURN))
    # This core has the page with .eh_frame, so only the names are missing.
    assert column(first_thread(dump, status=1), "reason_code") == ["image-missing"] * 4
    (tmp_path / "root/gone").mkdir(parents=True)
    shutil.copy(OVEN, tmp_path / "root/gone")
    for flag in "--sysroot", "--debug-dir":
        assert column(first_thread(dump, flag, tmp_path / "root"), "function") == TURN_FRAMES
    shutil.copy(OVEN, tmp_path)
    assert column(first_thread(dump), "function") == TURN_FRAMES


def test_breakpads_short_form_of_a_build_id(saved):
    dump = saved(oven_minidump(IN_TURN, record=b"RSDS" + bytes.fromhex(BUILD_ID[:32]) + bytes(5)))
    assert column(first_thread(dump, OVEN), "function") == TURN_FRAMES


def test_a_windows_exception_and_stack_win_records(saved, tmp_path):
    guid = "0123456789ABCDEF0123456789ABCDEF"
    store = tmp_path / f"symbols/till.pdb/{guid}2"
    store.mkdir(parents=True)
    (store / "till.sym").write_bytes(f"""\
MODULE windows x86 {guid}2 till.pdb
PUBLIC 1000 8 count
PUBLIC 1100 0 pay
PUBLIC 1200 0 shop
PUBLIC 1300 0 BaseProcessStart
PUBLIC 1400 0 end
STACK WIN 0 1000 40 3 0 8 4 8 0 0 0
STACK WIN 4 1100 40 3 0 0 0 4 0 1 $T0 .raSearch = $eip $T0 ^ = $esp $T0 4 + =
STACK WIN 4 1200 40 3 0 0 0 0 0 1 $T0 $ebp = $eip $T0 4 + ^ = $ebp $T0 ^ = $esp $T0 8 + =
""".replace("\n", "\r\n").encode())
    stack = words(1, 2, 3, 0x401110, 4, 5, 6, 0x401210, 7, 0, 0x401310, size=4)
    in_handler = Thread(5, {"eip": 0x77000000}, 0x12f000, stack, "caisse \U0001f9fe")
    at_fault = Thread(5, {"eip": 0x401010, "esp": 0x12f000, "ebp": 0x12f024})
    module = Module("C:\\shop\\till.exe", 0x400000, 0x2000, dump_writer.guid_record(guid, 2, "C:\\out\\till.pdb"),
                    0x5f000000)
    dump = saved(dump_writer.minidump("i386", "windows", [in_handler], [module],
                                      Crash(at_fault, 0xc0000005, 0, 0x401010, [1, 0x45])))
    document = report("stack", dump, "--debug-dir", tmp_path / "symbols")
    assert (document["crash"]["cause"], document["crash"]["address"]) == ("EXCEPTION_ACCESS_VIOLATION", "0x45")
    assert document["threads"][0]["name"] == in_handler.name
    assert column(document["threads"][0], "function") == ["count", "pay", "shop", "BaseProcessStart"]
    (image,) = report("where-is-dwarf", dump, status=1)["files"][0]["images"]
    assert image["fetch"] == [f"till.pdb/{guid}2/till.pdb", "till.exe/5F0000002000/till.exe"]


def test_a_signed_return_address(saved, tmp_path):
    rules = SYMBOLS.read_text().replace("x86_64", "arm64").replace("$rsp", "sp").replace("$rbp", "x29")
    (tmp_path / "oven.sym").write_text(rules)
    thread = Thread(1, {"pc": TURN, "sp": 0x9000}, 0x9000, words(0x002d_7f80_0000_0000 | AFTER_BAKE))
    module = Module("oven", BASE, 0x3000, dump_writer.build_id_record(BUILD_ID))
    thread = first_thread(saved(dump_writer.minidump("arm64", "linux", [thread], [module])), tmp_path / "oven.sym")
    assert column(thread, "address") == [hex(TURN), hex(AFTER_BAKE)]


def test_another_architecture_is_refused_and_its_images_are_listed(saved):
    dump = saved(oven_core(IN_TURN, arch="loongarch64"))
    result = xinspect("stack", dump)
    assert result.returncode == 2 and "loongarch64" in result.stderr and BUILD_ID in result.stdout
    assert report("info", dump)["files"][0]["images"][0]["id"] == BUILD_ID


@pytest.mark.parametrize("name", ["oven.core", "oven.dmp"])
def test_info_and_where_is_dwarf(tmp_path, name):
    (item,) = report("info", FOLDER / name)["files"]
    assert [(thread["id"], thread["crashed"]) for thread in item["threads"]] == [(7, True), (8, False)]
    assert xinspect("where-is-dwarf", FOLDER / name).stdout.splitlines()[1].startswith("ok       /gone/oven: ")
    result = xinspect("where-is-dwarf", shutil.copy(FOLDER / name, tmp_path))
    assert result.returncode == 1 and f"Fetch the debug file with build ID {BUILD_ID}" in result.stdout


@pytest.mark.parametrize("arguments, complaint", [
    ([OVEN, FOLDER / "oven.core"], "name the dump first"), ([TESTDATA / "logs/asan.log"], "symbolize --log"),
    ([FOLDER / "oven.core", "--thread", "1"], "it has 7, 8"),
    ([FOLDER / "oven.core", "--sysroot", OVEN], "not a folder")])
def test_mistakes_are_explained(arguments, complaint):
    result = xinspect("stack", *arguments)
    assert result.returncode == 2 and complaint in result.stderr


def test_names_from_a_dump_stay_text(saved):
    dump = saved(oven_minidump(under_bake(TURN, name="\x1b[2J\n"), path="/\x1b]0;x"))
    for subcommand in "stack", "info", "where-is-dwarf":
        result = xinspect(subcommand, dump)
        assert "\\x1b" in result.stdout and "\x1b" not in result.stdout + result.stderr


@pytest.mark.parametrize("name", ["oven.core", "oven.dmp"])
def test_damaged_dumps(saved, name):
    generator = random.Random(name)
    for _ in range(0, 40, STRIDE):
        contents = bytearray((FOLDER / name).read_bytes())
        for _ in range(30):
            contents[generator.randrange(len(contents))] = generator.choice([0, 0xff, generator.randrange(256)])
        result = xinspect("stack", "--json", "--scan", saved(contents[:generator.choice([None, None, 900])]), OVEN)
        assert result.returncode in (0, 1, 2)
        assert "dump" in result.stderr if result.returncode == 2 else json.loads(result.stdout)


@pytest.mark.parametrize("change", [lambda text: text, lambda text: b"\xef\xbb\xbf" + text.replace(b"\n", b"\r\n")])
def test_a_symbol_file_serves_symbolize(saved, change):
    inlined, public, gap = symbolize(saved(change(SYMBOLS.read_bytes())), [0x101a, 0x1002, 0x1030])
    assert frames(inlined) == [("warm(int)", "heat up.h", 7),
                               ("bake()", "oven.c", 21)] and inlined["source"] == "breakpad"
    assert (frames(public), frames(gap)) == ([("_start", None, 0)], [])


def test_the_thread_that_wrote_a_minidump_is_not_called_overwritten(saved):
    threads = [IN_TURN, under_bake(TURN, 0x1234, id=8), under_bake(TURN, 0x1234, id=9)]
    modules = [Module("/gone/oven", BASE, 0x3000, dump_writer.build_id_record(BUILD_ID))]
    dump = saved(dump_writer.minidump("x86_64", "linux", threads, modules, Crash(IN_TURN, 11, 1, 0), writer=8))
    _, writer, other = report("stack", dump, OVEN)["threads"]
    assert "wrote the dump" in writer["stopped"] and "overwritten" in other["stopped"]


def test_a_simulators_process_is_not_named_after_its_loader(saved):
    modules = [Module(path, BASE * (number + 1), 0x3000, b"")
               for number, path in enumerate(["/RuntimeRoot/usr/lib/dyld_sim", "/Oven.app/Oven", "/usr/lib/dyld"])]
    dump = saved(dump_writer.minidump("x86_64", "linux", [IN_TURN], modules))
    assert report("info", dump)["files"][0]["process"] == "Oven"
