"""Binaries as they arrive: compressed, in a package, in a bundle, or not binaries at all."""

import gzip
import json
import lzma
import plistlib
import shutil
import subprocess
import zipfile

import pytest
from homes import HOMES
from logs import STACK, log, named, rewrite
from stand_ins import SYMBOLS
from support import SLOWDOWN, TESTDATA, XINSPECT, not_on_windows, report, symbolize, xinspect

LINUX = TESTDATA / "hello/hello-linux"


def zipped(path, members):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as package:
        for name, source in members.items():
            package.write(source, name)
    return path


@pytest.mark.parametrize("pack", [gzip.compress, lzma.compress])
def test_a_compressed_binary(tmp_path, pack):
    (tmp_path / "packed").write_bytes(pack(LINUX.read_bytes()))
    assert symbolize(tmp_path / "packed", ["greet+4"]) == symbolize(LINUX, ["greet+4"])
    assert [path.name for path in tmp_path.iterdir()] == ["packed"]


def test_a_zipped_dsym(tmp_path):
    files = {path.relative_to(SYMBOLS): path for path in (SYMBOLS / "Release.dSYM").rglob("*") if path.is_file()}
    package = zipped(tmp_path / "dSYMs.zip", files)
    for flags in [package], ["--debug-dir", package], ["--debug-dir", tmp_path]:
        assert named(rewrite(log("apple.crash"), *flags, symbols=None, cwd=tmp_path).stdout)[-4:] == STACK


def test_a_renamed_app_with_a_binary_plist(tmp_path):
    app = tmp_path / "Renamed.app"
    app.mkdir()
    shutil.copy(TESTDATA / "hello/hello-macos", app / "Oven")
    (app / "Info.plist").write_bytes(plistlib.dumps({"CFBundleExecutable": "Oven"}, fmt=plistlib.FMT_BINARY))
    assert {item["path"] for item in report("info", app)["files"]} == {str(app / "Oven")}


def test_the_gate_looks_inside_packages_and_counts_what_it_skips(tmp_path):
    shutil.copy(LINUX, tmp_path)
    (tmp_path / "notes.txt").write_text("notes\n")
    passing = xinspect("where-is-dwarf", tmp_path)
    assert passing.returncode == 0 and "skipped 1 file" in passing.stderr
    zipped(tmp_path / "app.apk", {"lib/x86_64/libgreet.so": HOMES / "linked"})
    failing = xinspect("where-is-dwarf", tmp_path)
    assert failing.returncode == 1 and "libgreet.so" in failing.stdout
    listed = json.loads(xinspect("info", "--json", tmp_path).stdout)["files"]
    assert {item["id"] for item in listed} == {item["id"] for item in report("info", LINUX, HOMES / "linked")["files"]}


@pytest.mark.parametrize("size", [20, 100, 2000])
def test_the_gate_fails_on_a_program_that_is_cut_off(tmp_path, size):
    shutil.copy(LINUX, tmp_path)
    (tmp_path / "cut").write_bytes(LINUX.read_bytes()[:size])
    result = xinspect("where-is-dwarf", tmp_path)
    assert result.returncode == 2 and "cut" in result.stderr


def test_a_package_that_unpacks_to_too_much_is_refused(tmp_path):
    (tmp_path / "bomb").write_bytes(lzma.compress(b"\x7fELF" + bytes(300 << 20), preset=1))
    result = xinspect("info", tmp_path / "bomb")
    assert result.returncode == 2 and "bomb" in result.stderr and "unpack" in result.stderr


@pytest.mark.parametrize("start, kind", [
    (b"dyld_v1  arm64e\0", "dyld shared cache"), ((TESTDATA / "hello/libSystem.tbd").read_bytes(), ".tbd"),
    (b'{"tapi_tbd_version": 5}', ".tbd"), (b"\0asm\1\0\0\0", "WebAssembly"), (b":020000040800F2\n", "firmware")])
def test_what_is_not_read_is_named(tmp_path, start, kind):
    (tmp_path / "file").write_bytes(start)
    result = xinspect("symbolize", tmp_path / "file", "0")
    assert result.returncode == 2 and kind in result.stderr


@not_on_windows("Windows has no /dev/stdin")
def test_a_foreign_pipe_is_refused_while_it_is_still_open():
    with subprocess.Popen([XINSPECT, "info", "/dev/stdin"], stdin=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdin.write(b"y\n" * 8192)
        process.stdin.flush()
        assert process.wait(10 * SLOWDOWN) == 2 and b"not an ELF" in process.stderr.read()
