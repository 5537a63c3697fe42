"""Each key that a report has finds its file in each kind of place, and no report's doubts reach another."""

import io
import json
import os
import re
import shutil
import subprocess
import tarfile
import time
import zipfile

import pytest
from dump_samples import FOLDER, TURN, AFTER_TURN, oven_minidump, under_bake
from dump_writer import build_id_record
from logs import STACK, log, named, rewrite
from stand_ins import LOGS, SYMBOLS
from support import XINSPECT, report, xinspect
from log_samples import BASE, BUILD_ID, FILES, FORMATS, OUTER, USE

TRACE = "".join(log("glibc.log").splitlines(True)[1:3])
NAMELESS = re.sub(r" \(BuildId.*", "", FORMATS["tombstone"][0])


def shifted(text):
    """The same frames, none of which follows a call."""
    return re.sub(r"0x\w+", lambda number: hex(int(number[0], 16) + 1), text)


def matches(text, *flags, **options):
    return [json.loads(line).get("match") for line in rewrite(text, "--json", *flags, **options).stdout.splitlines()]


def test_a_frame_says_how_well_its_file_matches():
    assert matches(FORMATS["tombstone"][0]) == ["proven"] * 3
    assert matches(TRACE, *FILES) == ["unverified"] * 2
    assert matches(shifted(TRACE), *FILES) == ["doubtful"] * 2
    other = FORMATS["coredumpctl"][0].replace(BUILD_ID, "1" * 40)
    assert matches(other, *FILES, "--allow-mismatch") == ["doubtful"] * 3
    assert rewrite(other, *FILES, "--allow-mismatch").returncode == 1


def test_a_doubt_stays_with_its_report(tmp_path):
    (tmp_path / "in").mkdir()
    (tmp_path / "in/a.log").write_text(shifted(TRACE))
    (tmp_path / "in/b.log").write_text(TRACE)
    result = xinspect("symbolize", "--log", tmp_path / "in", "--output-dir", tmp_path / "out", *FILES)
    assert result.returncode == 1 and "b.log" not in result.stderr
    assert (tmp_path / "out/b.log").read_text() == rewrite(TRACE, *FILES).stdout
    another_run = TRACE.replace(f"{BASE:#x}"[:-5], "0x5611111")
    assert matches(shifted(TRACE) + another_run, *FILES)[2] == "unverified"


@pytest.mark.parametrize("age, stack", [(3600, []), (-3600, STACK[2:])])
def test_a_file_at_the_recorded_path_must_be_older_than_the_log(age, stack, tmp_path):
    shutil.copy(LOGS / "crash", tmp_path)
    (tmp_path / "crash.log").write_text(TRACE)
    os.utime(tmp_path / "crash.log", (time.time() - age,) * 2)
    result = xinspect("symbolize", "--log", "crash.log", "--debug-dir", SYMBOLS, cwd=tmp_path)
    assert (named(result.stdout), result.returncode) == (stack, 0 if stack else 1)
    assert ("after the report" in result.stderr) == (not stack)
    assert named(xinspect("symbolize", "--log", "crash.log", "crash", "--debug-dir", SYMBOLS,
                          cwd=tmp_path).stdout) == STACK[2:]


def deb(path, members):
    data = io.BytesIO()
    with tarfile.open(fileobj=data, mode="w:xz") as package:
        for name, source in members.items():
            package.add(source, name)
    parts = {"debian-binary": b"2.0\n", "data.tar.xz": data.getvalue()}
    path.write_bytes(b"!<arch>\n" + b"".join(
        f"{name:<16}{0:<12}{0:<6}{0:<6}{644:<8}{len(body):<10}`\n".encode() + body + b"\n" * (len(body) % 2)
        for name, body in parts.items()))
    return path


def place_in(kind, folder):
    """The flags that lead to the program and its debug file."""
    if kind == "named folder":
        return [folder / "tree"]
    if kind == "folder":
        return ["--debug-dir", folder / "tree"]
    if "deb" in kind:
        (folder / "debs").mkdir()
        package = deb(folder / "debs/crash.deb", {"./usr/bin/crash": FILES[0], "./usr/lib/debug/x.debug": FILES[1]})
        return [package] if kind == "deb" else ["--debug-dir", folder / "debs"]
    assert xinspect("store", "add", folder / "store", folder / "tree/bin/crash", "--debug-dir", SYMBOLS).returncode == 0
    return ["--debug-dir" if kind == "store" else "--symbol-server", folder / "store"]


@pytest.mark.parametrize("kind", ["named folder", "folder", "deb", "folder of debs", "store", "server"])
def test_each_key_in_each_kind_of_place(kind, tmp_path):
    (tmp_path / "tree/bin").mkdir(parents=True)
    shutil.copy(FILES[0], tmp_path / "tree/bin")
    shutil.copy(FILES[1], tmp_path / "tree")
    flags = place_in(kind, tmp_path)
    keys = {"identity": FORMATS["coredumpctl"], "name": (TRACE, STACK[2:]),
            "Breakpad's ID": (FORMATS["stackwalk"][0].replace("app", "crash"), STACK),
            "deleted": (TRACE.replace("./crash(", "/gone/crash (deleted)("), STACK[2:]),
            "title": (TRACE.replace("./crash(", "/gone/crash unixsocket:/run/main.sock("), STACK[2:])}
    for key, (text, stack) in keys.items():
        assert named(rewrite(text, *flags, symbols=None, cwd=tmp_path).stdout) == stack, key


def test_an_apks_offset_chooses_its_library(tmp_path):
    with zipfile.ZipFile(tmp_path / "app-release.apk", "w") as package:
        package.write(FOLDER / "oven", "lib/x86_64/libother.so")
        package.write(FILES[0], "lib/x86_64/libcrash.so")
    offset = (tmp_path / "app-release.apk").read_bytes().index(FILES[0].read_bytes())
    text = NAMELESS.replace("!libcrash.so (offset 0x4000)", f" (offset {offset:#x})")
    for flags in [tmp_path / "app-release.apk"], ["--debug-dir", tmp_path]:
        assert named(rewrite(text, *flags).stdout) == STACK
    assert named(rewrite(text.replace(f"{offset:#x}", "0x1"), tmp_path / "app-release.apk").stdout) == []


def test_the_abi_chooses_among_namesakes(tmp_path):
    for abi, source in {"x86_64": FILES[1], "arm64-v8a": FOLDER / "frames-arm64-apple"}.items():
        (tmp_path / abi).mkdir()
        shutil.copy(source, tmp_path / abi / "libcrash.so")
    assert named(rewrite("ABI: 'x86_64'\n" + NAMELESS, symbols=tmp_path).stdout) == STACK
    undecided = rewrite(NAMELESS, symbols=tmp_path)
    assert named(undecided.stdout) == [] and "several files" in undecided.stderr


def test_an_xcarchive_may_be_named(tmp_path):
    shutil.copytree(SYMBOLS / "Release.dSYM", tmp_path / "App.xcarchive/dSYMs/App.app.dSYM")
    assert named(rewrite(log("apple.crash"), tmp_path / "App.xcarchive", symbols=None).stdout)[2:6] == STACK


def test_breakpads_hash_of_a_file_with_no_build_id(tmp_path):
    image = (FOLDER / "oven").read_bytes()
    note = image.index(b"\3\0\0\0GNU\0")
    (tmp_path / "symbols").mkdir()
    (tmp_path / "symbols/renamed").write_bytes(image[:note] + b"\x7f" + image[note + 1:])
    (text,) = [each for each in report("info", FOLDER / "oven")["files"][0]["sections"] if each["name"] == ".text"]
    digest = bytearray(16)
    for index, byte in enumerate(image[0x1000:0x1000 + (text["size"] + 15) // 16 * 16]):
        digest[index % 16] ^= byte
    dump = oven_minidump(under_bake(TURN, AFTER_TURN), record=build_id_record(digest.hex()))
    (tmp_path / "oven.dmp").write_bytes(dump)
    for flags in [tmp_path / "symbols/renamed"], ["--debug-dir", tmp_path / "symbols"]:
        frame = report("stack", tmp_path / "oven.dmp", *flags)["threads"][0]["frames"][0]
        assert (frame["function"], frame["match"]) == ("turn", "proven")


def test_a_live_log_lets_go_of_deleted_builds(tmp_path):
    image, path = FILES[1].read_bytes(), tmp_path / "crash"
    with subprocess.Popen([XINSPECT, "symbolize", "--log", "-"], stdin=subprocess.PIPE, stdout=subprocess.PIPE,
                          stderr=subprocess.DEVNULL, text=True) as child:
        for number in range(1, 200):
            build = number.to_bytes(len(BUILD_ID) // 2, "big")
            (tmp_path / "next").write_bytes(image.replace(bytes.fromhex(BUILD_ID), build))
            (tmp_path / "next").rename(path)
            print(f"#1 {BASE + USE:#x} ({path}+{OUTER - 1:#x}) (BuildId: {build.hex()})", file=child.stdin, flush=True)
            assert named(child.stdout.readline()) == ["outer"]
        with open(f"/proc/{child.pid}/maps") as maps:
            assert len({line.split()[4] for line in maps if str(path) in line}) < 100
