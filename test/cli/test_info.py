"""`xinspect info` and the handling of inputs that every report shares."""

import shutil

import pytest

from support import TESTDATA, report, xinspect

HELLO = TESTDATA / "hello"
FORMATS = TESTDATA / "formats"


@pytest.mark.parametrize("path, form, arch, kind, bits, order, code", [
    (HELLO / "hello-linux", "elf", "x86_64", "executable", 64, "little", ".text"),
    (HELLO / "hello-macos", "mach-o", "arm64", "executable", 64, "little", "__text"),
    (HELLO / "hello-macos.dSYM", "mach-o", "arm64", "debug file", 64, "little", "__text"),
    (HELLO / "hello-windows.exe", "pe", "x86_64", "executable", 64, "little", ".text"),
    (FORMATS / "elf32-big.o", "elf", "ppc", "object", 32, "big", ".text"),
    (FORMATS / "elf64-big.o", "elf", "ppc64", "object", 64, "big", ".text"),
    (FORMATS / "macho32.o", "mach-o", "i386", "object", 32, "little", "__text"),
    (FORMATS / "coff32.o", "coff", "i386", "object", 32, "little", ".text"),
])
def test_each_format_is_what_it_was_built_as(path, form, arch, kind, bits, order, code):
    (item,) = report("info", "--symbols", path)["files"]
    assert (item["format"], item["arch"], item["kind"]) == (form, arch, kind)
    assert (item["bits"], item["byte_order"]) == (bits, order)
    assert code in [section["name"] for section in item["sections"]]
    assert {"greet", "greetings"} <= {symbol["name"].lstrip("_") for symbol in item["symbols"]}


@pytest.mark.parametrize("name, expected", [
    ("universal.o", [(None, "i386"), (None, "x86_64")]),
    ("universal64.o", [(None, "i386"), (None, "x86_64")]),
    ("universal.a", [("macho32.o", "i386"), ("macho64.o", "x86_64")]),
    ("gnu.a", [("elf32-big.o", "ppc"), ("a-member-with-a-long-name.o", "riscv64")]),
    ("coff.lib", [("coff32.o", "i386"), ("a-member-with-a-long-name.o", "riscv64")]),
    ("bsd.a", [("macho64.o", "x86_64")]),
    ("thin.a", [("elf32-big.o", "ppc"), ("riscv.o", "riscv64")]),
])
def test_every_slice_and_member_is_listed(name, expected):
    files = report("info", FORMATS / name)["files"]
    assert {(item.get("member"), item["arch"]) for item in files} == set(expected)


def test_arch_picks_a_slice_and_names_the_choices():
    assert [item["arch"] for item in report("info", "--arch", "X86_64", FORMATS / "universal.a")["files"]] == ["x86_64"]
    result = xinspect("info", "--arch", "arm64", FORMATS / "universal.o")
    assert result.returncode == 2 and "i386, x86_64" in result.stderr


def test_a_dsym_has_its_binarys_identity():
    binary, dsym = report("info", HELLO / "hello-macos", HELLO / "hello-macos.dSYM")["files"]
    assert binary["id"] == dsym["id"] and len(binary["id"]) == 36


@pytest.mark.parametrize("inside", ["Hi.app/Contents/MacOS/Hi", "Hi.app/Hi", "Hi.framework/Versions/A/Hi",
                                    "Renamed.app/Contents/MacOS/Hi"])
def test_a_bundle_stands_for_its_binary(tmp_path, inside):
    (tmp_path / inside).parent.mkdir(parents=True)
    shutil.copy(HELLO / "hello-macos", tmp_path / inside)
    (item,) = report("info", f"{tmp_path / inside.split('/')[0]}/")["files"]
    assert item["path"] == str(tmp_path / inside)


@pytest.mark.parametrize("content, cause", [
    (b"", "empty"), (b"#!/bin/sh\n", "script"), (b"plain text, and enough of it", "not an ELF"),
    (b"\x7fELF\x02\x01", "cut off"), (b"BC\xc0\xde....", "bitcode"), (b"\x1f\x8b\x08", "compressed"),
])
def test_a_bad_file_is_named_and_does_not_stop_the_rest(tmp_path, content, cause):
    (tmp_path / "bad").write_bytes(content)
    document = report("info", tmp_path / "bad", HELLO / "hello-linux", status=2)
    assert [item["format"] for item in document["files"]] == ["elf"]
    (error,) = document["errors"]
    assert cause in error.partition(f"{tmp_path / 'bad'}: ")[2]


def test_a_damaged_member_does_not_hide_the_others(tmp_path):
    data = bytearray((FORMATS / "gnu.a").read_bytes())
    data[data.index(b"\x7fELF") + 4] = 9
    (tmp_path / "lib.a").write_bytes(data)
    document = report("info", tmp_path / "lib.a", status=2)
    assert [item["arch"] for item in document["files"]] == ["riscv64"]
    assert "lib.a(elf32-big.o)" in document["errors"][0]


def test_a_cut_off_file_still_shows_what_is_there(tmp_path):
    (tmp_path / "cut.exe").write_bytes((HELLO / "hello-windows.exe").read_bytes()[:1200])
    document = report("info", tmp_path / "cut.exe", status=2)
    assert ".text" in [section["name"] for section in document["files"][0]["sections"]]
    assert any("cut off" in error for error in document["errors"])
